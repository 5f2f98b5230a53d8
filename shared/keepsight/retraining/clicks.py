"""Reads a file of clicks, whose coordinates are fractions or pixels."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from keepsight.domain.geometry import PixelSize
from keepsight.errors import BadImageError, BadRequestError
from keepsight.storage.csv_table import CsvRow, read_csv_rows

_AXES = ("x", "y")
_FALSE_CELLS = ("", "0", "false", "no")
# Values of at most 100 on images of twice that size are more likely percentages than pixels.
_MAX_PERCENTAGE = 100


@dataclass(frozen=True, eq=False)
class ClickedImage:
    path: Path
    size: PixelSize  # upright
    points: NDArray[np.float64]  # an (x, y) for each click, as fractions of `size`


@dataclass(frozen=True, slots=True)
class _Click:
    row: CsvRow
    path: Path
    size: PixelSize
    x: float
    y: float

    @property
    def exceeds_one(self) -> bool:
        return max(self.x, self.y) > 1

    def describe_position(self) -> str:
        return f"x {self.row.get_cell('x')} and y {self.row.get_cell('y')}"


def read_clicks(
    file: Path, image_directory: Path, read_size: Callable[[Path], PixelSize]
) -> list[ClickedImage]:
    """Returns the images in the order of their paths. One file has one unit of coordinates."""
    images: dict[str, tuple[Path, PixelSize]] = {}
    clicks = []
    for row in read_csv_rows(file, ("image", *_AXES)):
        if row.get_cell("excluded").lower() not in _FALSE_CELLS:
            continue
        name = row.get_cell("image")
        if name not in images:
            path = row.resolve_image_path("image", image_directory)
            try:
                images[name] = (path, read_size(path))
            except BadImageError as error:
                raise row.create_error(str(error)) from error
        clicks.append(_Click(row, *images[name], *(_parse_coordinate(row, a) for a in _AXES)))
    is_in_pixels = 2 * sum(click.exceeds_one for click in clicks) > len(clicks)
    if is_in_pixels:
        _reject_ambiguous_pixels(clicks, file)
    points = defaultdict(list)
    for click in clicks:
        fractions = _convert_pixels(click) if is_in_pixels else _require_fractions(click)
        points[click.path, click.size].append(fractions)
    return [ClickedImage(*key, np.array(values)) for key, values in sorted(points.items())]


def _parse_coordinate(row: CsvRow, column: str) -> float:
    """A spreadsheet may format a fraction as a percentage."""
    value = row.parse_number(column, suffix="%")
    if value < 0:
        raise row.create_error(f"the {column} {row.get_cell(column)!r} is negative")
    return value / 100 if row.get_cell(column).endswith("%") else value


def _require_fractions(click: _Click) -> tuple[float, float]:
    if click.exceeds_one:
        raise click.row.create_error(
            f"{click.describe_position()} must be from 0 to 1, since most rows hold fractions"
        )
    return click.x, click.y


def _convert_pixels(click: _Click) -> tuple[float, float]:
    width, height = click.size
    if click.x > width or click.y > height:
        raise click.row.create_error(
            f"{click.describe_position()} are outside the image of {width}x{height} pixels"
        )
    if 0 < click.x < 1 and 0 < click.y < 1:
        raise click.row.create_error(
            f"{click.describe_position()} are fractions, but most rows hold pixels"
        )
    return click.x / width, click.y / height


def _reject_ambiguous_pixels(clicks: list[_Click], file: Path) -> None:
    max_value = max(max(click.x, click.y) for click in clicks)
    median_side = np.median([max(click.size) for click in clicks])
    if max_value <= _MAX_PERCENTAGE and median_side >= 2 * _MAX_PERCENTAGE:
        raise BadRequestError(
            f"{file}: x and y never exceed {_MAX_PERCENTAGE}, so they may be percentages or "
            "pixels; write them as fractions from 0 to 1, or with a % sign"
        )
    cells = [(click.row, click.row.get_cell(axis)) for click in clicks for axis in _AXES]
    non_integers = [(row, text) for row, text in cells if not text.isdecimal()]
    if non_integers and all(re.fullmatch(r"[1-9]\d?[.,]\d{3}", text) for _, text in non_integers):
        row, text = non_integers[0]
        raise row.create_error(f"{text!r} may have a thousands separator; save the file without")
