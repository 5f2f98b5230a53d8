"""Reduces a graphic to a palette, unless that would be visible.

Pillow's octree alone averages each cell, which tints a white background and merges similar fills.
Here flat colours stay exact, and the other entries are fitted by k-means. The work is done on runs
of equal pixels, which in a chart are a tenth as many as the pixels.
"""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

type Colors = NDArray[np.uint8]  # shape (count, 4), premultiplied RGBA

MIN_FLAT_SHARE = 0.0005  # of the pixels, for a colour to keep its exact value
MAX_GRAPHIC_COLOR_COUNT = 1 << 17  # with more, fitting is slow and never accurate
SAMPLE_COUNT = 2048
KMEANS_ITERATIONS = 1
MAX_BATCH_DISTANCES = 48_000
# A small palette, which saves a third of the bytes, is tried first.
MIN_PSNR_DB_BY_COLOR_COUNT = {64: 42, 256: 40}
SAMPLED_ROW_STEP = 7
MAX_ERROR = 64  # in levels; more would change the hue of a rare mark
MIN_FILL_SHARE = 0.02  # of the pixels; so common a colour may change by one level at most
# A smooth run is this long, or differs from the previous run by at most this many levels.
MIN_SMOOTH_RUN_LENGTH = 4
MAX_SMOOTH_STEP = 2
# An error of this many levels in a smooth area is visible as a band.
MIN_VISIBLE_ERROR = 3
MAX_BANDED_SHARE = 0.03  # of the pixels


class ColorRuns:
    """An `RGB` or `RGBa` image, run-length encoded over its distinct colours."""

    def __init__(self, image: Image.Image) -> None:
        raw_mode = "RGBX" if image.mode == "RGB" else "RGBa"
        pixels = np.frombuffer(image.tobytes("raw", raw_mode), np.uint32)
        starts = np.flatnonzero(np.concatenate([[True], pixels[1:] != pixels[:-1]]))
        distinct, self._color_of_run = _index_distinct(pixels[starts])
        self._shape = (image.height, image.width)
        self._lengths = np.diff(starts, append=len(pixels))
        self._counts = np.bincount(self._color_of_run, self._lengths)
        self.colors = distinct.view(np.uint8).reshape(-1, 4).copy()
        if image.mode == "RGB":
            self.colors[:, 3] = 255

    def quantize(self, color_count: int) -> Image.Image:
        """A `P` image, however visible the loss. It is not dithered, which would cost bytes."""
        return self._build_image(*self._fit(color_count))

    def quantize_faithfully(self) -> Image.Image | None:
        """A `P` image with the smallest palette that is not visible, or None if each would be."""
        if len(self.colors) > MAX_GRAPHIC_COLOR_COUNT:
            return None
        for color_count, min_psnr_db in MIN_PSNR_DB_BY_COLOR_COUNT.items():
            palette, index_of_color = self._fit(color_count)
            if self.is_faithful(palette.take(index_of_color, axis=0), min_psnr_db):
                return self._build_image(palette, index_of_color)
        return None

    def fit_palette(self, color_count: int) -> Colors:
        """Flat colours come first, from the commonest."""
        if len(self.colors) <= color_count:
            return self.colors[np.argsort(-self._counts)]
        return _fit_palette(self.colors, self._counts, color_count)

    def is_faithful(self, replacements: Colors, min_psnr_db: float) -> bool:
        """Whether `colors` can become `replacements` without visible noise, tints or bands."""
        errors = np.abs(self.colors.astype(np.int16) - replacements)
        squared_errors = np.einsum("ij,ij->i", errors, errors, dtype=np.int32)
        mean_squared_error = np.average(squared_errors, weights=self._counts) / 3
        return bool(
            mean_squared_error <= 255**2 / 10 ** (min_psnr_db / 10)
            and errors[self._counts >= MIN_FILL_SHARE * self._counts.sum()].max(initial=0) <= 1
            and errors.max() <= MAX_ERROR
            and self._measure_banding(errors) <= MAX_BANDED_SHARE
        )

    def _fit(self, color_count: int) -> tuple[Colors, NDArray[np.uint8]]:
        palette = self.fit_palette(color_count)
        return palette, _find_nearest(self.colors, palette)

    def _measure_banding(self, errors: NDArray[np.int16]) -> float:
        """The share of the pixels that are in a smooth area and have a visible error."""
        # Four booleans viewed as one integer are a fast `any` over the channels.
        is_visible = (errors >= MIN_VISIBLE_ERROR).view(np.uint32).ravel() != 0
        runs = np.flatnonzero(is_visible[self._color_of_run])
        packed = self.colors.view(np.uint32).ravel()
        current, previous = (packed[self._color_of_run[each]] for each in (runs, runs - 1))
        steps = np.abs(current.view(np.uint8).astype(np.int16) - previous.view(np.uint8))
        is_smooth = (steps > MAX_SMOOTH_STEP).view(np.uint32) == 0
        is_smooth |= self._lengths[runs] >= MIN_SMOOTH_RUN_LENGTH
        return float(self._lengths[runs[is_smooth]].sum() / self._counts.sum())

    def _build_image(self, palette: Colors, index_of_color: NDArray[np.uint8]) -> Image.Image:
        entries = Image.frombytes("RGBa", (len(palette), 1), palette.tobytes()).convert("RGBA")
        if palette[:, 3].min() == 255:
            entries = entries.convert("RGB")
        indexes = np.repeat(index_of_color[self._color_of_run], self._lengths)
        image = Image.fromarray(indexes.reshape(self._shape))
        image.putpalette(entries.tobytes(), entries.mode)
        return image


class SharedPalettes:
    """Palettes that are fitted once to an `RGB` source, and serve each of its large results.

    Fitting one to each result takes about five times as long as mapping through Pillow's cache.
    """

    def __init__(self, source: Image.Image) -> None:
        self._source_runs = ColorRuns(source)
        self._palettes: dict[int, tuple[Colors, Image.Image]] = {}

    def quantize_faithfully(self, image: Image.Image) -> Image.Image | None:
        """A `P` image, or None if each palette is visible in a sample of `image`'s rows."""
        row_count = max(1, image.height // SAMPLED_ROW_STEP)
        runs = ColorRuns(image.resize((image.width, row_count), Image.Resampling.NEAREST))
        colors = Image.fromarray(runs.colors[None, :, :3])
        for color_count, min_psnr_db in MIN_PSNR_DB_BY_COLOR_COUNT.items():
            palette, lookup = self._get_palette(color_count)
            indexes = np.asarray(colors.quantize(palette=lookup, dither=Image.Dither.NONE))[0]
            if runs.is_faithful(palette.take(indexes, axis=0), min_psnr_db):
                quantized = image.quantize(palette=lookup, dither=Image.Dither.NONE)
                quantized.putpalette(palette[:, :3].tobytes())
                return quantized
        return None

    def _get_palette(self, color_count: int) -> tuple[Colors, Image.Image]:
        """Returns the palette, and the image through which Pillow maps pixels to it."""
        if color_count not in self._palettes:
            palette, lookup = self._source_runs.fit_palette(color_count), Image.new("P", (1, 1))
            # Pillow maps each cell of 4 levels a channel to the first entry nearest to its lowest
            # corner. Moved to that corner, a flat colour wins its own cell.
            lookup.putpalette((palette[:, :3] & 0xFC).tobytes())
            self._palettes[color_count] = (palette, lookup)
        return self._palettes[color_count]


def _index_distinct(values: NDArray[np.uint32]) -> tuple[NDArray[np.uint32], NDArray[np.intp]]:
    """`np.unique` with its inverse, by one SIMD sort of (value, position) keys."""
    keys = np.sort(values.astype(np.uint64) << 32 | np.arange(len(values), dtype=np.uint64))
    ordered = (keys >> 32).astype(np.uint32)
    is_first = np.concatenate([[True], ordered[1:] != ordered[:-1]])
    inverse = np.empty(len(values), np.intp)
    inverse[(keys & 0xFFFFFFFF).astype(np.intp)] = np.cumsum(is_first) - 1
    return ordered[is_first], inverse


def _fit_palette(colors: Colors, counts: NDArray[np.float64], color_count: int) -> Colors:
    flat = np.flatnonzero(counts >= MIN_FLAT_SHARE * counts.sum())
    flat = flat[np.argsort(-counts[flat])[: color_count // 2]]
    # The square root favours rare colours, such as a thin line's, over common antialiasing.
    weights = np.sqrt(counts)
    weights[flat] = 0
    cumulative = np.cumsum(weights)
    positions = (np.arange(SAMPLE_COUNT) + 0.5) * (cumulative[-1] / SAMPLE_COUNT)
    samples = colors[np.searchsorted(cumulative, positions)]
    palette: Colors = np.concatenate(
        [colors[flat], _split_by_variance(samples, color_count - len(flat))]
    )
    for _ in range(KMEANS_ITERATIONS):
        nearest = _find_nearest(samples, palette)
        sizes = np.bincount(nearest, minlength=len(palette))
        sums = np.stack([np.bincount(nearest, each, len(palette)) for each in samples.T], axis=1)
        sizes[: len(flat)] = 0
        palette[sizes > 0] = np.rint(sums[sizes > 0] / sizes[sizes > 0, None])
    return palette


def _split_by_variance(samples: Colors, cluster_count: int) -> Colors:
    """Cluster means. Each pass halves the clusters that have the largest variance in a channel."""
    channels = np.ascontiguousarray(samples.T, np.float64)
    sample_indexes = np.arange(len(samples))
    labels = np.zeros(len(samples), np.uint8)
    while True:
        # Sorted by cluster, so that one call sums every cluster in every channel.
        order = labels.argsort(kind="stable")
        channels = channels.take(order, axis=1)
        sizes = np.bincount(labels)
        starts = sizes.cumsum() - sizes
        means = np.add.reduceat(channels, starts, axis=1) / sizes
        scatter = np.add.reduceat(channels * channels, starts, axis=1) - means * means * sizes
        max_scatter = scatter.max(axis=0)
        widest = np.argsort(-max_scatter)[: min(cluster_count - len(sizes), (len(sizes) + 1) // 2)]
        widest = widest[max_scatter[widest] > 0.25]
        if not len(widest):
            return np.rint(means.T).astype(np.uint8)
        clusters = np.arange(len(sizes), dtype=np.uint8)
        upper_clusters = clusters.copy()
        upper_clusters[widest] = len(sizes) + np.arange(len(widest))
        axes = scatter.argmax(axis=0)
        values = channels.take((axes * len(samples)).repeat(sizes) + sample_indexes)
        is_above = values > means[axes, clusters].repeat(sizes)
        labels = np.where(is_above, upper_clusters.repeat(sizes), clusters.repeat(sizes))


def _find_nearest(colors: Colors, palette: Colors) -> NDArray[np.uint8]:
    entries = palette.astype(np.float32)
    # |c - p|² without the |c|² term, as one product. Batches stay in cache and on one thread.
    coefficients = np.vstack([-2 * entries.T, np.square(entries).sum(axis=1)])
    points = np.ones((len(colors), 5), np.float32)
    points[:, :4] = colors
    nearest = np.empty(len(colors), np.intp)
    batch_size = MAX_BATCH_DISTANCES // len(palette)
    for start in range(0, len(colors), batch_size):
        batch = slice(start, start + batch_size)
        points[batch].dot(coefficients).argmin(axis=1, out=nearest[batch])
    return nearest.astype(np.uint8)
