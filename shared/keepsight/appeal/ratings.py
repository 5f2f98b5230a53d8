"""Reads a file of icon ratings."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from keepsight.storage.csv_table import read_csv_rows


@dataclass(frozen=True)
class RatedIcon:
    path: Path
    rating: float
    group: str  # icons of one group are never split between training and testing


def read_ratings(file: Path, image_directory: Path | None = None) -> list[RatedIcon]:
    """An icon that is rated several times gets the mean.

    Paths are relative to `image_directory`, which defaults to the directory of `file`.
    """
    ratings: dict[Path, list[float]] = defaultdict(list)
    groups = {}
    for row in read_csv_rows(file, ("path", "rating")):
        path = row.resolve_image_path("path", image_directory or file.parent)
        ratings[path].append(row.parse_number("rating"))
        groups[path] = row.get_cell("group") or str(path)
    return [RatedIcon(path, fmean(given), groups[path]) for path, given in sorted(ratings.items())]
