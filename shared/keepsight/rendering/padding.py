"""Fills the part of a result that its blocks leave uncovered."""

import numpy as np
from PIL import Image, ImageFilter

from keepsight.domain.geometry import AXES, X_AXIS, PixelSize, Rect
from keepsight.imaging.resample import resample
from keepsight.planning.plan import Plan

BLUR_GRID_SIDE = 64  # the blur is computed with this longer side, and enlarged
BLUR_RADIUS = 2.5
BLUR_SAMPLE_SIDE = 128


def pad_content(content: Image.Image, placed: Rect[int], plan: Plan) -> Image.Image:
    """Returns an image of `plan.size` with `content` at `placed`."""
    if content.size == plan.size:
        return content
    if plan.background:
        padded = Image.new(content.mode, plan.size, plan.background)
    elif content.mode == "RGBa":
        padded = Image.new("RGBa", plan.size)
    elif plan.fill == "blur":
        padded = create_blurred_background(content, plan.size)
    elif plan.fill == "edges":
        return _extend_edges(content, placed, plan.size)
    else:
        padded = Image.new("RGB", plan.size, plan.fill or 0)
    padded.paste(content, placed[:2])
    return padded


def create_blurred_background(content: Image.Image, size: PixelSize) -> Image.Image:
    """Returns the middle of `content`, enlarged to cover `size`, and blurred."""
    width, height = (max(1, round(side * BLUR_GRID_SIDE / max(size))) for side in size)
    sample = content.resize((BLUR_SAMPLE_SIDE,) * 2, Image.Resampling.NEAREST)
    aspect_ratio = (size[0] / size[1]) / (content.width / content.height)
    x, y = (
        (min(1, ratio) - 1) * BLUR_SAMPLE_SIDE / 2 for ratio in (aspect_ratio, 1 / aspect_ratio)
    )
    small = resample(sample, (width, height), Rect(0.0, 0.0, *sample.size).expand(x, y))
    return resample(small.filter(ImageFilter.GaussianBlur(BLUR_RADIUS)), size)


def _extend_edges(content: Image.Image, placed: Rect[int], size: PixelSize) -> Image.Image:
    """Repeats the outermost lines, which the planner found to be gradients or flat bands."""
    padded = Image.new("RGB", size)
    padded.paste(content, placed[:2])
    for axis in AXES:
        start, end = placed.get_span(axis)
        for position, span in ((start, (0, start)), (end - 1, (end, size[axis]))):
            margin = placed.with_span(axis, *span)
            if margin.area:
                edge = padded.crop(placed.with_span(axis, position, position + 1))
                padded.paste(
                    _remove_noise(edge, axis).resize(margin.size, Image.Resampling.NEAREST),
                    margin[:2],
                )
        placed = placed.with_span(axis, 0, size[axis])
    return padded


def _remove_noise(edge: Image.Image, axis: int) -> Image.Image:
    """A running median keeps steps and gradients, and removes the grain that would streak."""
    pixels = np.asarray(edge).reshape(-1, 3)
    radius = min(len(pixels) // 60, 20)
    padded = np.pad(pixels, ((radius, radius), (0, 0)), "edge")
    windows = np.lib.stride_tricks.sliding_window_view(padded, 2 * radius + 1, axis=0)
    medians = np.sort(windows, axis=2)[..., radius]
    return Image.fromarray(np.expand_dims(medians, 1 if axis == X_AXIS else 0))
