"""Array operations that several planners share."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageChops

from keepsight.domain.geometry import Rect
from keepsight.domain.manifest import Span

type Mask = NDArray[np.bool_]
type Vector = NDArray[np.float64]


def find_runs(flags: Mask, min_gap: float = 1) -> list[Span]:
    """Returns the spans of true values, joined across gaps shorter than `min_gap`."""
    padded = np.zeros(len(flags) + 2, bool)
    padded[1:-1] = flags
    ends = np.flatnonzero(padded[1:] != padded[:-1]).tolist()
    runs: list[Span] = []
    for start, end in zip(ends[::2], ends[1::2], strict=True):
        runs.append((runs.pop()[0] if runs and start - runs[-1][1] < min_gap else start, end))
    return runs


def find_mask_bounds(mask: Mask) -> Rect[int] | None:
    columns, rows = np.flatnonzero(mask.any(axis=0)), np.flatnonzero(mask.any(axis=1))
    if not len(rows):
        return None
    return Rect(int(columns[0]), int(rows[0]), int(columns[-1]) + 1, int(rows[-1]) + 1)


def crop_array[T: np.generic](array: NDArray[T], rect: Rect[int]) -> NDArray[T]:
    return array[rect.top : rect.bottom, rect.left : rect.right]


def compute_contrast(first: Image.Image, second: Image.Image) -> NDArray[np.uint8]:
    """Returns each pixel's largest difference among the channels of two RGB images."""
    red, green, blue = map(np.asarray, ImageChops.difference(first, second).split())
    contrast: NDArray[np.uint8] = np.maximum(np.maximum(red, green), blue)
    return contrast


def reduce_squares[T: np.generic](
    array: NDArray[T], side: int, combine: np.ufunc = np.maximum
) -> NDArray[T]:
    """Returns the maximum or minimum of every square of `side` that lies inside `array`."""
    covered = 1
    while covered < side:
        step = min(covered, side - covered)
        array = combine(array[step:], array[:-step])
        array = combine(array[:, step:], array[:, :-step])
        covered += step
    return array


def compute_coverage(start: float, end: float, cell_count: int) -> Vector:
    """Returns the share of each of `cell_count` equal cells inside a span given in fractions."""
    cells = np.arange(cell_count)
    covered = np.minimum(end * cell_count, cells + 1) - np.maximum(start * cell_count, cells)
    return np.asarray(np.maximum(covered, 0), np.float64)


def integrate_cells(cells: Vector, starts: Vector, ends: Vector) -> Vector:
    """Returns the sum of equal `cells` over each span, given in fractions. It is never 0."""
    totals = np.concatenate([[0], cells.cumsum()])
    positions = np.arange(len(totals)) / len(cells)
    sums = np.interp(ends, positions, totals) - np.interp(starts, positions, totals)
    return np.asarray(sums + 1e-18)


def sum_at_edges(boundary_values: Vector, starts: Vector, ends: Vector) -> Vector:
    """Adds the values at both ends of each span. `boundary_values` are evenly spread over 0..1."""
    positions = np.linspace(0, 1, len(boundary_values))
    return np.asarray(np.interp([starts, ends], positions, boundary_values).sum(axis=0))
