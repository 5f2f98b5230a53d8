"""Degradations that add marks to an icon, or give it clashing colours."""

import math
import string
from random import Random

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageChops, ImageFont

from keepsight.imaging.fonts import get_default_font_path
from training.icons.compositions import sample_stray_shape
from training.icons.drawing import (
    OVERLAY_SIDE,
    SIDE,
    WHITE,
    Color,
    X,
    Y,
    compute_ink_mask,
    create_canvas,
    create_numpy_rng,
    draw_overlay,
    sample_color,
    sample_neon_colors,
    sample_noise,
)


def _sample_mark_colors(icon: Image.Image, rng: Random) -> list[Color]:
    """Half of all clutter has the icon's own colours, so that colour alone does not reveal it."""
    pixels = np.asarray(icon)[::6, ::6].reshape(-1, 3)
    ink = pixels[pixels.min(axis=1) <= int(pixels.min()) + 40]
    if rng.random() < 0.5:
        return [tuple(rng.choice(ink.tolist())) for _ in range(3)]
    return [sample_color(rng) for _ in range(rng.choice([1, 8, 8]))]


def scatter_shapes(icon: Image.Image, rng: Random, severity: float) -> Image.Image:
    result = icon.copy()
    colors = _sample_mark_colors(icon, rng)
    radius = rng.uniform(0.12, 0.45)
    with draw_overlay(result) as draw:
        for _ in range(round((1.5 + 5 * severity) / radius)):
            sample_stray_shape(rng, radius, rng.choice(colors)).draw(draw)
    return result


def add_scribbles(icon: Image.Image, rng: Random, severity: float) -> Image.Image:
    result = icon.copy()
    colors = _sample_mark_colors(icon, rng)
    width = rng.randint(2, 12)
    with draw_overlay(result) as draw:
        for _ in range(3 + round(9 * severity)):
            points = create_numpy_rng(rng).uniform(10, OVERLAY_SIDE - 10, (rng.randint(2, 4), 2))
            color = rng.choice(colors)
            if rng.random() < 0.3:
                box = np.sort(points[:2], axis=0).ravel().tolist()
                rng.choice([draw.ellipse, draw.rectangle])(box, outline=color, width=width)
            else:
                draw.line(points.ravel().tolist(), color, width)
    return result


def add_speckles(icon: Image.Image, rng: Random, severity: float) -> Image.Image:
    result = icon.copy()
    colors = [*_sample_mark_colors(icon, rng), WHITE]
    with draw_overlay(result) as draw:
        for _ in range(40 + round(200 * severity)):
            center = (rng.uniform(10, OVERLAY_SIDE - 10), rng.uniform(10, OVERLAY_SIDE - 10))
            draw.circle(center, rng.uniform(2, 7), rng.choice(colors))
    return result


def pile_copies(icon: Image.Image, rng: Random, severity: float) -> Image.Image:
    result = icon.copy()
    for _ in range(2 + round(3 * severity)):
        side = rng.randint(60, SIDE)
        copy = icon.resize((side, side)).rotate(
            rng.uniform(0, 360), Image.Resampling.BILINEAR, fillcolor=WHITE
        )
        position = (rng.randint(-15, SIDE - side + 15), rng.randint(-15, SIDE - side + 15))
        result.paste(copy, position, compute_ink_mask(copy))
    return result


def add_busy_background(icon: Image.Image, rng: Random, severity: float) -> Image.Image:
    colors = [sample_color(rng) for _ in range(rng.randint(2, 6))]
    noise = sample_noise(rng, 5 + round(25 * severity))
    background = _paint_regions(np.floor(noise * rng.uniform(0.6, 2)), [*colors, WHITE])
    return Image.composite(icon, background, compute_ink_mask(icon))


def add_grid(icon: Image.Image, rng: Random, severity: float) -> Image.Image:
    result = icon.copy()
    color = rng.choice(_sample_mark_colors(icon, rng))
    with draw_overlay(result) as draw:
        for offset in range(20, OVERLAY_SIDE - 20, round(70 - 40 * severity)):
            draw.line((offset, 20, offset, OVERLAY_SIDE - 20), color, 4)
            draw.line((20, offset, OVERLAY_SIDE - 20, offset), color, 4)
    return result


def overprint_text(icon: Image.Image, rng: Random, severity: float) -> Image.Image:
    result = icon.copy()
    colors = _sample_mark_colors(icon, rng)
    with draw_overlay(result) as draw:
        for _ in range(4 + round(6 * severity)):
            font = ImageFont.truetype(get_default_font_path(is_bold=True), rng.randint(36, 70))
            text = "".join(rng.choices(string.ascii_letters, k=rng.randint(3, 7)))
            position = (rng.uniform(70, OVERLAY_SIDE - 70), rng.uniform(40, OVERLAY_SIDE - 40))
            draw.text(position, text, rng.choice(colors), font, "mm")
    return result


def add_rays(icon: Image.Image, rng: Random, severity: float) -> Image.Image:
    result = icon.copy()
    colors = _sample_mark_colors(icon, rng)
    x, y = (rng.uniform(0.3, 0.7) * OVERLAY_SIDE for _ in range(2))
    with draw_overlay(result) as draw:
        for _ in range(10 + round(20 * severity)):
            angle = rng.uniform(0, math.tau)
            length = rng.uniform(0.25, 0.5) * OVERLAY_SIDE
            end = (x + length * math.cos(angle), y + length * math.sin(angle))
            draw.line((x, y, *end), rng.choice(colors), rng.randint(3, 7))
    return result


def _paint_regions(indexes: NDArray[np.number], colors: list[Color]) -> Image.Image:
    image = Image.fromarray((indexes.astype(np.intp) % len(colors)).astype(np.uint8))
    image.putpalette([channel for color in colors for channel in color])
    return image.convert("RGB")


def _recolor_ink(icon: Image.Image, indexes: NDArray[np.number], rng: Random) -> Image.Image:
    """Each region of `indexes`, and each tone of the icon in it, gets a neon colour."""
    tones = np.asarray(icon.convert("L")) // 86
    fill = _paint_regions(indexes + tones, sample_neon_colors(rng, rng.randint(3, 6)))
    return Image.composite(fill, create_canvas(), compute_ink_mask(icon))


def paint_neon_patches(icon: Image.Image, rng: Random, severity: float) -> Image.Image:
    noise = sample_noise(rng, 2 + round(6 * severity))
    return _recolor_ink(icon, np.floor(noise * 1.5), rng)


def paint_neon_background(icon: Image.Image, rng: Random, severity: float) -> Image.Image:
    """The icon's tones and its background, or its whole canvas, get neon colours."""
    colors = sample_neon_colors(rng, rng.randint(2, 5))
    levels = np.linspace(0, 255, len(colors))
    table = [np.interp(range(256), levels, channel) for channel in zip(*colors, strict=True)]
    return icon.convert("L").convert("RGB").point(np.concatenate(table).astype(int).tolist())


def replace_colors(icon: Image.Image, rng: Random, severity: float) -> Image.Image:
    """A monochrome icon is split along a line, since one colour alone cannot clash."""
    indexes = np.asarray(icon.quantize(8, Image.Quantize.FASTOCTREE))
    angle = rng.uniform(0, math.tau)
    is_monochrome = np.ptp(np.asarray(icon)[::4, ::4], axis=2).max() < 30
    halves = X * math.cos(angle) + Y * math.sin(angle) > 0
    fill = _paint_regions(halves if is_monochrome else indexes, sample_neon_colors(rng, 8))
    return Image.composite(fill, create_canvas(), compute_ink_mask(icon))


def misregister_channels(icon: Image.Image, rng: Random, severity: float) -> Image.Image:
    limit = round(5 + 9 * severity)
    channels = [
        ImageChops.offset(channel, rng.randint(-limit, limit), rng.randint(-limit, limit))
        for channel in icon.split()
    ]
    return Image.merge("RGB", channels)


def paint_neon_stripes(icon: Image.Image, rng: Random, severity: float) -> Image.Image:
    angle = rng.uniform(0, math.tau)
    distance = X * math.cos(angle) + Y * math.sin(angle)
    return _recolor_ink(icon, np.floor(distance * (2 + 4 * severity)), rng)


def paint_neon_checks(icon: Image.Image, rng: Random, severity: float) -> Image.Image:
    frequency = 2 + 3 * severity
    return _recolor_ink(icon, np.floor(X * frequency) + 2 * np.floor(Y * frequency), rng)


def paint_neon_rings(icon: Image.Image, rng: Random, severity: float) -> Image.Image:
    radius = np.hypot(X - rng.uniform(-0.4, 0.4), Y - rng.uniform(-0.4, 0.4))
    return _recolor_ink(icon, np.floor(radius * (4 + 5 * severity)), rng)
