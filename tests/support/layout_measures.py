"""Measures of a plan against labels and pixels. They use nothing of the planner but its blocks."""

import io
import random
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from keepsight.domain.geometry import PixelSize, Rect
from keepsight.imaging.fonts import get_default_font_path
from keepsight.planning.plan import Plan

type Mask = NDArray[np.bool_]
type Scores = dict[str, float]

CHART_SIZES = [(300, 200), (1200, 630), (1200, 300)]
MIN_WHOLE_SHARE = 0.98
SLICED_SHARES = (0.1, 0.9)
MIN_MARKS_KEPT = 0.99
MIN_INK_KEPT = 0.9
MIN_SATURATION = 40  # between channels, relative to the background, for a coloured mark
MIN_INK_CONTRAST = 40
MIN_MARK_WIDTH = 8  # pixels; a narrower run of colour may be the fringe of a bold black letter


def create_kept_mask(plan: Plan, source_size: PixelSize) -> Mask:
    kept = np.zeros(source_size[::-1], bool)
    for left, top, right, bottom in (block.source for block in plan.blocks):
        kept[top:bottom, left:right] = True
    return kept


def compute_zoom(
    plan: Plan, source_size: PixelSize, weights: NDArray[np.floating] | Mask | None = None
) -> float:
    """Returns the blocks' mean scale over the scale of plain padding.

    `weights` has a value for each source pixel. Without it, only the largest block counts.
    """
    sources = [Rect(*block.source) for block in plan.blocks]
    scales = [
        Rect(*block.target).width / source.width
        for block, source in zip(plan.blocks, sources, strict=True)
    ]
    totals = [0 if weights is None else _crop(weights, source).sum() for source in sources]
    if not any(totals):
        totals = [source == max(sources, key=lambda each: each.area) for source in sources]
    return float(np.average(scales, weights=totals) / np.divide(plan.size, source_size).min())


def compute_share_kept(kept: Mask, weights: NDArray[np.floating] | Mask, rect: Rect[int]) -> float:
    total = _crop(weights, rect).sum()
    return float(_crop(weights, rect)[_crop(kept, rect)].sum() / total) if total else 1.0


class ChartPixels:
    """A chart's ink and coloured marks, relative to its commonest colour."""

    def __init__(self, image: Image.Image) -> None:
        self.size = image.size
        colors = image.resize((64, 64), Image.Resampling.NEAREST).getcolors(64 * 64)
        assert colors
        background = np.array(max(colors)[1], np.int16)
        offsets = np.asarray(image, np.int16) - background
        self.ink = np.abs(offsets).max(axis=2) > MIN_INK_CONTRAST
        # The blur cancels the fringes of subpixel antialiasing, which are no marks.
        blurred = np.asarray(image.filter(ImageFilter.BoxBlur(1)), np.int16) - background
        red, green, blue = blurred.transpose(2, 0, 1)
        highest = np.maximum(np.maximum(red, green), blue)
        self.marks = highest - np.minimum(np.minimum(red, green), blue) > MIN_SATURATION

    def loses_data(self, kept: Mask, data_rects: list[Rect[int]]) -> bool:
        marks_kept = compute_share_kept(kept, self.marks, Rect(0, 0, *self.size))
        return marks_kept < MIN_MARKS_KEPT or any(
            compute_share_kept(kept, self.ink, rect) < MIN_INK_KEPT for rect in data_rects
        )

    def select_data_lines(self, lines: list[Rect[int]]) -> list[Rect[int]]:
        """Returns the lines of text above the notes, for charts whose notes are flush left.

        The notes start at the first long line at the left margin below all coloured marks.
        """
        runs = np.lib.stride_tricks.sliding_window_view(self.marks, MIN_MARK_WIDTH, axis=1)
        marked_rows = np.flatnonzero(runs.all(axis=2).any(axis=1))
        bottom = max([0.55 * self.size[1], *marked_rows[-1:]])
        margin = min(line.left for line in lines) + 0.02 * self.size[0]
        notes_top = min(
            (
                line.top
                for line in lines
                if line.top + line.height / 2 > bottom
                and line.left <= margin
                and line.width > 6 * line.height
            ),
            default=self.size[1],
        )
        return [line for line in lines if line.top + line.height / 2 < notes_top]


def create_chart_scorer(path: Path, title_boxes: Sequence[Rect[float]]) -> Callable[[Plan], Scores]:
    """Boxes are fractions. Without labelled lines, only coloured marks count as data."""
    pixels = ChartPixels(Image.open(path).convert("RGB"))
    return _create_chart_scorer(pixels, _to_pixels(title_boxes, pixels.size), [])


def create_news_chart_scorer(
    path: Path | io.BytesIO, lines: Sequence[Rect[float]]
) -> Callable[[Plan], Scores]:
    """`lines` are all lines of text. The title is the topmost and those that follow it closely."""
    pixels = ChartPixels(Image.open(path).convert("RGB"))
    rects = sorted(_to_pixels(lines, pixels.size), key=lambda rect: rect.top)
    title = rects[:1]
    for rect in rects[1:]:
        if rect.top - title[-1].bottom < 0.35 * title[-1].height:
            title.append(rect)
    return _create_chart_scorer(pixels, title, pixels.select_data_lines(rects))


def create_poster_scorer(
    path: Path, attention_map: Image.Image, lines: Sequence[Rect[float]]
) -> Callable[[Plan], Scores]:
    size = Image.open(path).size
    attention = np.asarray(attention_map.resize(size, Image.Resampling.BILINEAR), np.float32)
    rects = _to_pixels(lines, size)

    def score_plan(plan: Plan) -> Scores:
        kept = create_kept_mask(plan, size)
        shares = (_crop(kept, rect).mean() for rect in rects)
        return {
            "Zoom": compute_zoom(plan, size, attention),
            "Attention kept, %": 100 * compute_share_kept(kept, attention, Rect(0, 0, *size)),
            "Slices text, %": 100
            * any(SLICED_SHARES[0] < each < SLICED_SHARES[1] for each in shares),
        }

    return score_plan


def create_product_scorer(path: Path, box: Rect[float]) -> Callable[[Plan], Scores]:
    size = Image.open(path).size
    (rect,) = _to_pixels([box], size)
    return lambda plan: {
        "Cut, %": 100 * float(_crop(create_kept_mask(plan, size), rect).mean() < MIN_WHOLE_SHARE)
    }


def add_credit(path: Path, seed: int) -> bytes:
    """Returns the photo as a JPEG with a credit in a lower corner, sometimes on a dark strip."""
    rng, image = random.Random(seed), Image.open(path).convert("RGB")
    font_size = round(image.width * rng.uniform(0.025, 0.045))
    font, draw = ImageFont.truetype(get_default_font_path(), font_size), ImageDraw.Draw(image)
    text = rng.choice(["Photo: City Press Agency", "\N{COPYRIGHT SIGN} Harbour Pictures 2027"])
    x, anchor = rng.choice([(font_size, "ld"), (image.width - font_size, "rd")])
    position = (x, image.height - font_size // 2)
    if rng.random() < 0.5:
        draw.rectangle(Rect(*draw.textbbox(position, text, font, anchor)).expand(4, 4), "black")
    draw.text(position, text, "white", font, anchor)
    image.save(output := io.BytesIO(), "jpeg", quality=90)
    return output.getvalue()


def _create_chart_scorer(
    pixels: ChartPixels, title: list[Rect[int]], data: list[Rect[int]]
) -> Callable[[Plan], Scores]:
    def score_plan(plan: Plan) -> Scores:
        kept = create_kept_mask(plan, pixels.size)
        scores = {
            "Loses data, %": 100.0 * pixels.loses_data(kept, data),
            "Zoom": compute_zoom(plan, pixels.size),
        }
        if title:
            share = min(compute_share_kept(kept, pixels.ink, line) for line in title)
            scores["Title whole, %"] = 100 * (share >= MIN_WHOLE_SHARE)
        return scores

    return score_plan


def _to_pixels(boxes: Sequence[Rect[float]], size: PixelSize) -> list[Rect[int]]:
    return [rect for box in boxes if (rect := box.scale(*size).round()).area]


def _crop[T: np.generic](array: NDArray[T], rect: Rect[int]) -> NDArray[T]:
    return array[max(rect.top, 0) : rect.bottom, max(rect.left, 0) : rect.right]
