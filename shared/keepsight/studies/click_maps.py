"""Turns clicks into an attention map, and compares two maps."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from keepsight.domain.geometry import PixelSize
from keepsight.inference.contract import MAP_SIDE

# In fractions of the image's long side. One degree of visual angle, the usual spread of a
# fixation, is about 35 of the 900 pixels at which a participant sees the image.
CLICK_SIGMA = 0.04
_BINS_PER_CELL = 4
_MAX_SIGMAS = 8  # further out, the products would be denormal numbers, which are slow


def compute_click_map(
    points: ArrayLike, image_size: PixelSize, sigma: float = CLICK_SIGMA, side: int = MAP_SIDE
) -> NDArray[np.float32]:
    """Sums a Gaussian for each (x, y) of `points`, which are fractions of the upright image.

    Like the model's maps, the result is a square grid that is stretched over the image, so each
    Gaussian is round in pixels. Its maximum is 1, or it is all 0 if there are no points.
    """
    # The points are counted in fine bins first, so that each one costs only its counting.
    bin_count = _BINS_PER_CELL * side
    coordinates = np.asarray(points, np.float64).reshape(-1, 2)
    bins = (coordinates * bin_count).astype(int).clip(0, bin_count - 1)
    counts = np.bincount(bins[:, 1] * bin_count + bins[:, 0], minlength=bin_count**2)
    offsets = (np.arange(side)[:, None] + 0.5) / side - (np.arange(bin_count) + 0.5) / bin_count
    # Half a cell at least, so that a click between two cell centres is not lost.
    sigmas = np.maximum(sigma * max(image_size) / np.array(image_size), 0.5 / side)
    distances = np.abs(offsets / sigmas[:, None, None]).clip(max=_MAX_SIGMAS)
    columns, rows = np.exp(-0.5 * distances**2)
    grid = rows @ counts.reshape(bin_count, bin_count) @ columns.T
    return np.asarray(grid / (grid.max() or 1), np.float32)


def compute_correlation(first: ArrayLike, second: ArrayLike) -> float:
    """Pearson's r over the cells of two maps of one shape. It is 0 if either is constant."""
    vectors = np.array([first, second], np.float64).reshape(2, -1)
    if not np.ptp(vectors, axis=1).all():
        return 0.0
    return float(np.asarray(np.corrcoef(vectors))[0, 1])
