"""Finds lines and words in a band of foreground, by pixels alone."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from statistics import median_low

import numpy as np
from numpy.typing import NDArray

from keepsight.domain.geometry import X_AXIS, Y_AXIS, Rect
from keepsight.domain.manifest import Span
from keepsight.inference.contract import MAP_SIDE
from keepsight.planning.arrays import Mask, crop_array, find_runs, reduce_squares
from keepsight.planning.foreground import Foreground
from keepsight.planning.parameters import PARAMETERS

_TEXT = PARAMETERS.text
MAX_RULE_HEIGHT = 4  # in pixels of the analysis image
MIN_COLORED_PIXELS = 9  # the smallest swatch
MAX_SAMPLE_COUNT = 500


@dataclass(frozen=True)
class Band:
    """A row of foreground between two gutters: a rule, one or more lines of text, or a plot."""

    foreground: Foreground
    rect: Rect[int]

    @property
    def is_speck(self) -> bool:
        box = self.foreground.box
        if self.rect.height > MAX_RULE_HEIGHT or (box and box.intersect(self.rect)):
            return False
        contrasts = self._contrast[crop_array(self.foreground.mask, self.rect)]
        return int(contrasts.sum()) < PARAMETERS.pixels.min_band_contrast

    @cached_property
    def is_rule(self) -> bool:
        rect, mask = self.rect, crop_array(self.foreground.mask, self.rect)
        is_long = rect.width > self.foreground.interior.width / 2
        return is_long and rect.height <= MAX_RULE_HEIGHT and bool(mask.any(axis=0).mean() > 0.98)

    @cached_property
    def line_count(self) -> int:
        """Counts the dense zones of rows, so lines whose descenders touch are counted apart."""
        density = self._strokes.sum(axis=1)
        runs = find_runs(density > 0.22 * density.max())
        tallest = max((end - start for start, end in runs), default=0)
        return max(1, sum(end - start > 0.4 * tallest for start, end in runs))

    @property
    def line_height(self) -> float:
        return self.rect.height / self.line_count

    @cached_property
    def column_count(self) -> int:
        return len(find_runs(self._strokes.any(axis=0), _TEXT.column_gap * self.line_height))

    @cached_property
    def has_tick_labels(self) -> bool:
        """Whether it has several gaps that are too wide to lie between words."""
        return len(find_runs(self._strokes.any(axis=0), _TEXT.label_gap * self.line_height)) > 3

    @cached_property
    def is_protected(self) -> bool:
        """Whether it lies in the editor's box, or has colour, which can encode data."""
        box = self.foreground.box
        pixel_count = crop_array(self.foreground.mask, self.rect).sum()
        threshold = max(MIN_COLORED_PIXELS, PARAMETERS.pixels.colored_share * pixel_count)
        is_colored = self.foreground.count_colored_pixels(self.rect) >= threshold
        return bool(is_colored or (box and box.intersect(self.rect)))

    @cached_property
    def has_mark(self) -> bool:
        """Whether it holds a bar, a legend's key or outline, a grid line or a logo."""
        if self.is_long and self._strokes.mean(axis=1).max() > 0.95:
            return True
        is_thin = self._strokes.sum(axis=0) <= max(2, round(self.line_height / 4))
        middle = self._strokes[self.rect.height // 2 - 1 : self.rect.height // 2 + 1].any(axis=0)
        if self.line_count == 1 and _has_run(
            middle & is_thin, _TEXT.dash_length * self.line_height
        ):
            return True
        if self.column_count == 1 and _has_run(is_thin, _TEXT.leader_length * self.line_height):
            return True
        side = max(3, round(_TEXT.swatch_side * self.line_height))
        lows, highs = (
            reduce_squares(self._contrast, side, each) for each in (np.minimum, np.maximum)
        )
        return bool(((lows > PARAMETERS.pixels.foreground_contrast) & (lows > 0.85 * highs)).any())

    @property
    def is_long(self) -> bool:
        return self.rect.width >= _TEXT.min_prose_width * self.line_height

    @cached_property
    def map_cells(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The rows and columns, in a model's channel, of a sample of the band's pixels."""
        rows, columns = np.nonzero(crop_array(self.foreground.mask, self.rect))
        step, (width, height) = len(rows) // MAX_SAMPLE_COUNT + 1, self.foreground.bounds.size
        return (
            (rows[::step] + self.rect.top) * MAP_SIDE // height,
            (columns[::step] + self.rect.left) * MAP_SIDE // width,
        )

    def starts_at(self, left: float) -> bool:
        return abs(self.rect.left - left) <= self.line_height

    def is_centered_on(self, other: Band) -> bool:
        offset = sum(self.rect.get_span(X_AXIS)) - sum(other.rect.get_span(X_AXIS))
        return abs(offset) <= self.line_height

    def continues(self, above: Band) -> bool:
        """Whether it is the next line of the paragraph that holds `above`."""
        gap = self.rect.top - above.rect.bottom
        return (
            gap < _TEXT.paragraph_gap * max(above.line_height, self.line_height)
            and (self.starts_at(above.rect.left) or self.is_centered_on(above))
            and above.column_count == self.column_count == 1
            and self._has_style_of(above)
        )

    def _has_style_of(self, other: Band) -> bool:
        """Whether the two have letters of about the same size and darkness."""
        heights = sorted((self.line_height, other.line_height))
        contrasts = sorted(float(each._contrast.max()) for each in (self, other))
        # A line without descenders or capitals is lower than another in the same font.
        return heights[1] < 1.5 * heights[0] and contrasts[1] < 1.3 * contrasts[0]

    @cached_property
    def is_prose(self) -> bool:
        """Whether it is continuous lines of letters, unlike an axis, a legend or a row of data."""
        return self.column_count == 1 and not (self.has_tick_labels or self.has_mark)

    @cached_property
    def words(self) -> list[Span]:
        """In image coordinates. A band of several lines is one word, as it cannot be wrapped."""
        left, right = self.rect.get_span(X_AXIS)
        if self.line_count > 1 or not self.is_prose:
            return [(left, right)]
        occupied = self._strokes.any(axis=0)
        gaps = [after[0] - before[1] for before, after in pairwise(find_runs(occupied))]
        # Most gaps lie between letters, so a word gap must stand out from them too.
        min_gap = max(_TEXT.word_gap * self.line_height, np.median(gaps or [0]) + 1.5)
        return [(left + start, left + end) for start, end in find_runs(occupied, min_gap)]

    def wrap(self, max_width: float) -> list[Rect[int]]:
        """Splits a line between words into the fewest pieces of at most about `max_width`."""
        count = int(np.ceil(self.rect.width / max_width))
        breaks = list(pairwise(self.words))
        if count == 1 or not breaks:
            return [self.rect]
        # The narrowest gaps may lie inside a word, as after a digit 1.
        typical_gap = median_low(after[0] - before[1] for before, after in breaks)
        breaks = [
            (before, after) for before, after in breaks if after[0] - before[1] >= typical_gap
        ]
        targets = [self.rect.left + self.rect.width * index / count for index in range(1, count)]
        chosen = {min(breaks, key=lambda pair: abs(pair[1][0] - x)) for x in targets}
        # With few gaps to choose from, a short piece would look like a mistake.
        chosen = {
            pair for pair in chosen if min(abs(pair[1][0] - x) for x in targets) < max_width / 3
        }
        # A cut lies one pixel before the next word, so that the pieces align on the left.
        cuts = [self.rect.left, *sorted(after[0] - 1 for _, after in chosen), self.rect.right]
        return [self.rect.with_span(X_AXIS, start, end) for start, end in pairwise(cuts)]

    @cached_property
    def _strokes(self) -> Mask:
        """The foreground without antialiasing and compression noise."""
        strokes: Mask = self._contrast > 0.3 * self._contrast.max()
        return strokes

    @property
    def _contrast(self) -> NDArray[np.uint8]:
        return crop_array(self.foreground.contrast, self.rect)


def find_bands(foreground: Foreground, rect: Rect[int]) -> list[Band]:
    """Splits `rect` at gutters, and leaves out specks of noise."""
    bands = (Band(foreground, part) for part in foreground.split(rect, Y_AXIS))
    return [band for band in bands if not band.is_speck]


def _has_run(flags: Mask, min_length: float) -> bool:
    return any(end - start > min_length for start, end in find_runs(flags))
