"""The openly licensed icon sets. The model card credits each one."""

import io
import random
import re
import subprocess
import tarfile
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import resvg_py
from PIL import Image

from training.datasets import get_data_directory
from training.icons.drawing import ICON_SIDE, center_icon

type Split = Literal["training", "test"]


@dataclass(frozen=True)
class IconSet:
    name: str
    split: Split
    count: int  # the size of the sample
    pattern: str  # matches paths in the npm package, or else in the data directory
    package: str | None = None


ICON_SETS = (
    IconSet("Firefox emoji", "training", 128, "dataviz/emoji/*"),
    IconSet("Game-icons.net", "training", 96, "dataviz/icons-game/*"),
    IconSet("SVG Logos", "training", 224, "dataviz/logos/*"),
    IconSet("Mapillary signs", "training", 120, "dataviz/road-signs/*"),
    IconSet("Tabler", "training", 550, "icons/(outline|filled)/.*", "@tabler/icons@3.66.0"),
    IconSet("Material Design Icons", "training", 650, "svg/.*", "@mdi/svg@7.4.47"),
    IconSet("Bootstrap", "training", 350, "icons/.*", "bootstrap-icons@1.13.2"),
    IconSet("Phosphor", "training", 500, "assets/.*", "@phosphor-icons/core@2.1.1"),
    IconSet("Carbon pictograms", "training", 180, "svg/.*", "@carbon/pictograms@12.90.0"),
    IconSet("Fluent", "training", 200, "icons/.*_2[04]_color.svg", "@fluentui/svg-icons@1.1.343"),
    # Code points from 1f300 on, which leaves out the flags and the skin tones.
    IconSet("Twemoji", "training", 800, "2/svg/(1f[3-9]..|2...).svg", "twemoji@11.3.0"),
    IconSet("Ionicons", "training", 200, "dist/svg/.*", "ionicons@8.1.1"),
    IconSet("Lucide", "test", 60, "icons/.*", "lucide-static@1.99.0"),
    IconSet("Font Awesome", "test", 60, "svgs/solid/.*", "@fortawesome/fontawesome-free@7.3.1"),
    IconSet("Heroicons", "test", 60, "24/.*", "heroicons@2.2.0"),
    IconSet("Flat Color Icons", "test", 60, "svg/.*", "flat-color-icons@1.1.0"),
    IconSet("EmojiOne", "test", 60, "assets/svg/1f[3-9]...svg", "emojione@2.2.7"),
)


def list_icon_sets(split: Split) -> list[IconSet]:
    return [each for each in ICON_SETS if each.split == split]


def load_icons(icon_set: IconSet, count: int, cache_directory: Path) -> list[Image.Image]:
    """Return a fixed sample of at most `count` icons, each centred on a transparent canvas."""
    if icon_set.package:
        files = _read_svg_files(_download_package(icon_set.package, cache_directory), icon_set)
    else:
        files = [each.read_bytes() for each in sorted(get_data_directory().glob(icon_set.pattern))]
    random.Random(icon_set.name).shuffle(files)
    rasters = map(_rasterize_svg, files[:count]) if icon_set.package else files[:count]
    return [center_icon(Image.open(io.BytesIO(each)).convert("RGBA")) for each in rasters]


def _download_package(package: str, cache_directory: Path) -> Path:
    path = cache_directory / f"{re.sub('[/@]', '-', package.removeprefix('@'))}.tgz"
    if not path.exists():
        cache_directory.mkdir(parents=True, exist_ok=True)
        subprocess.run(["npm", "pack", "--silent", package], cwd=cache_directory, check=True)
    return path


def _read_svg_files(archive_path: Path, icon_set: IconSet) -> list[bytes]:
    files = {}
    with tarfile.open(archive_path) as archive:
        for member in archive:
            is_match = re.fullmatch(f"package/{icon_set.pattern}", member.name)
            if is_match and member.name.endswith(".svg") and (file := archive.extractfile(member)):
                files[member.name] = file.read()
    return [files[name] for name in sorted(files)]


def _rasterize_svg(data: bytes) -> bytes:
    side = ICON_SIDE * 5 // 4  # most sets leave a margin
    options = {"width": side, "height": side, "font_size": 16, "skip_system_fonts": True}
    return bytes(resvg_py.svg_to_bytes(svg_string=data.decode(), **options))  # type: ignore[arg-type]
