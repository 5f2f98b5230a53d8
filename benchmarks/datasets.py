"""Reads the evaluation data, which is outside the project in KEEPSIGHT_DATA."""

import csv
import json
import os
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from keepsight.domain.geometry import Rect

MIN_FACE_HEIGHT = 0.05  # as a fraction of the image's; smaller faces are not scored


@dataclass(frozen=True)
class LabelledImage:
    """`map_path` holds people's attention or subject mask. `boxes` are fractions."""

    path: Path
    map_path: Path | None = None
    boxes: tuple[Rect[float], ...] = ()

    def load_map(self) -> Image.Image:
        assert self.map_path
        return Image.open(self.map_path).convert("L")


def get_data_directory() -> Path:
    if "KEEPSIGHT_DATA" not in os.environ:
        raise SystemExit("KEEPSIGHT_DATA is not set; docs/training.md describes the directory")
    return Path(os.environ["KEEPSIGHT_DATA"])


def read_csv_rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def list_labelled_images(name: str, *, frontal_only: bool = False) -> list[LabelledImage]:
    """List the validation split of `osie`, `eyecrowd` or `gdi`. The boxes are heads.

    `frontal_only` leaves out profiles, backs of heads and occluded faces.
    """
    directory = get_data_directory() / "importance" / name
    faces = json.loads((directory / "faces.json").read_bytes()) if name == "eyecrowd" else {}
    if frontal_only:
        faces = {
            key: [face for face in found if face["frontal"] and not face["occluded"]]
            for key, found in faces.items()
        }
    return [
        LabelledImage(
            directory / "images" / f"{row['id']}.jpg",
            directory / "maps" / f"{row['id']}.png",
            tuple(box for box in boxes if box.height >= MIN_FACE_HEIGHT),
        )
        for row in read_csv_rows(directory / "index.csv")
        if row["split"] == "validation"
        for boxes in [[Rect(*face["box"]) for face in faces.get(row["id"], ())]]
    ]


def list_validation_images(name: str) -> list[LabelledImage]:
    """List `subjects`, `products`, `posters` or `news_charts`, with their maps and boxes."""
    directory = get_data_directory() / "validation" / name
    boxes_path = directory / "boxes.json"
    boxes = json.loads(boxes_path.read_bytes()) if boxes_path.exists() else {}
    map_paths = {path.stem: path for path in directory.glob("maps/*")}
    return [
        LabelledImage(
            path, map_paths.get(path.stem), tuple(Rect(*box) for box in boxes.get(path.stem, ()))
        )
        for path in sorted(directory.glob("images/*"))
    ]


def list_titled_charts() -> list[LabelledImage]:
    """List the full-size charts. The boxes are titles, model-labelled."""
    titles = {
        row["file"]: (Rect(*(float(row[edge]) for edge in Rect._fields)),)
        for row in read_csv_rows(Path(__file__).with_name("model_labelled_titles.csv"))
    }
    paths = sorted(get_data_directory().glob("charts/*.webp"))
    return [LabelledImage(path, boxes=titles.get(path.name, ())) for path in paths]
