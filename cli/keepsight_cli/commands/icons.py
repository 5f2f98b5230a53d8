"""`keepsight icons`."""

import json
import textwrap
from dataclasses import dataclass
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from keepsight.analysis.icon_appeal import extract_icon, score_icon
from keepsight.domain.manifest import Appeal
from keepsight.errors import BadImageError, BadRequestError, UnsupportedImageError
from keepsight.imaging.fonts import get_font_directory
from keepsight.imaging.sniff import has_image_extension
from keepsight.inference.contract import APPEAL_SIDE
from keepsight.rendering.engine import Keepsight
from keepsight.settings import Settings
from keepsight.storage.filesystem import FileSystemStore
from keepsight_cli.console import escape_control_characters, print_error

SHEET_COLUMNS = 8
MAX_SHEET_ICONS = 400
CAPTION_WIDTH = 170  # characters


@dataclass(frozen=True)
class RankedIcon:
    path: Path
    appeal: Appeal
    icon: Image.Image


def rank_icons(paths: list[Path], settings: Settings, sheet: Path | None, *, as_json: bool) -> bool:
    """Returns True if every file was scored."""
    keepsight = Keepsight(settings)
    ranked = []
    succeeded = True
    files = [file for path in paths for file in _list_files(path)]
    for path in dict.fromkeys(files):
        if path not in paths and sheet and path.resolve() == sheet.resolve():
            continue
        try:
            image = keepsight.open(path).decode()
            ranked.append(
                RankedIcon(path, score_icon(image, keepsight.runtime), extract_icon(image))
            )
        except BadImageError as error:
            is_expected_image = path in paths or has_image_extension(path.name)
            if is_expected_image or not isinstance(error, UnsupportedImageError):
                print_error(str(error))
                succeeded = False
    if not ranked and succeeded:
        raise BadRequestError(f"{', '.join(map(str, paths))}: holds no images")
    ranked.sort(key=lambda each: -each.appeal.score)
    if sheet and ranked:
        _draw_contact_sheet(ranked[:MAX_SHEET_ICONS]).save(sheet, "png")
    if as_json:
        print(
            json.dumps([{"path": str(each.path), **dict(each.appeal)} for each in ranked], indent=2)
        )
    elif ranked:
        for each in ranked:
            print(f"{each.appeal.score:.2f}  {escape_control_characters(str(each.path))}")
        print(
            f"The model learned from {escape_control_characters(ranked[0].appeal.learned_from)}."
            f"\nContact sheet: {sheet}"
        )
    return succeeded


def _list_files(path: Path) -> list[Path]:
    return [path / key for key in FileSystemStore(path).walk()] if path.is_dir() else [path]


def _draw_contact_sheet(ranked: list[RankedIcon]) -> Image.Image:
    cell_width = APPEAL_SIDE + 32
    cell_height = APPEAL_SIDE + 64
    margin = 24
    rows = -(-len(ranked) // SHEET_COLUMNS)
    sheet = Image.new(
        "RGB", (SHEET_COLUMNS * cell_width + margin, rows * cell_height + 2 * margin), "white"
    )
    draw = ImageDraw.Draw(sheet)
    font = ImageFont.truetype(get_font_directory() / "Roboto-Regular.ttf", 14)
    learned_from = escape_control_characters(ranked[0].appeal.learned_from)
    caption = f"Best first. The model learned from {learned_from}."
    draw.text((margin, 6), textwrap.fill(caption, CAPTION_WIDTH, max_lines=2), "#444", font)
    for index, each in enumerate(ranked):
        x, y = (
            margin + index % SHEET_COLUMNS * cell_width,
            2 * margin + index // SHEET_COLUMNS * cell_height,
        )
        sheet.paste(each.icon, (x, y))
        name = escape_control_characters(each.path.name)[:19]
        label = f"{index + 1}.  {each.appeal.score:.2f}\n{name}"
        draw.text((x, y + APPEAL_SIDE + 6), label, "#222", font)
    return sheet


def train_icon_model(ratings: Path, image_directory: Path | None, out: Path) -> None:
    from keepsight.appeal.training import train_appeal_model  # ranking has no need of onnx

    report = train_appeal_model(ratings, out, image_directory)
    print(f"Cross-validated on {report.icon_count} icons:")
    for name, agreement in (("this model", report.model), ("symmetry only", report.symmetry_only)):
        print(f"  {name:14} accuracy {agreement.accuracy:.3f}  Spearman {agreement.spearman:.3f}")
    print(f"Use it with: keepsight icons rank PATH... --models {out}")
