"""Degradations that distort an icon, remove parts of it, or spoil its rendering.

Like every degradation, each takes an `RGB` icon on white and a severity from 0 to 1.
"""

import io
import math
from random import Random

import numpy as np
from PIL import Image, ImageChops, ImageFilter

from training.icons.compositions import sample_stray_shape
from training.icons.drawing import (
    OVERLAY_SIDE,
    SIDE,
    SIZE,
    WHITE,
    X,
    Y,
    create_canvas,
    create_numpy_rng,
    draw_overlay,
    remap_pixels,
    sample_noise,
)


def warp_elastically(icon: Image.Image, rng: Random, severity: float) -> Image.Image:
    cell_count = rng.randint(3, 12)
    amplitude = (0.08 + 0.2 * severity) / cell_count**0.6
    x, y = (axis + amplitude * sample_noise(rng, cell_count) for axis in (X, Y))
    return remap_pixels(icon, x, y)


def roughen_edges(icon: Image.Image, rng: Random, severity: float) -> Image.Image:
    cell_count = rng.randint(14, 60)
    x, y = (axis + (0.012 + 0.03 * severity) * sample_noise(rng, cell_count) for axis in (X, Y))
    return remap_pixels(icon, x, y)


def add_waves(icon: Image.Image, rng: Random, severity: float) -> Image.Image:
    frequency = rng.uniform(3, 18)
    amplitude = (0.1 + 0.25 * severity) / frequency**0.6
    x_weight, y_weight = rng.choice([(1, 0), (0, 1), (1, 1)])
    x = X + x_weight * amplitude * np.sin(frequency * Y[:, :1] + rng.uniform(0, math.tau))
    y = Y + y_weight * amplitude * np.sin(frequency * X[:1] + rng.uniform(0, math.tau))
    return remap_pixels(icon, x, y)


def add_bulges(icon: Image.Image, rng: Random, severity: float) -> Image.Image:
    x = X.copy()
    y = Y.copy()
    for _ in range(rng.randint(2, 3)):
        x_offset, y_offset = (axis - rng.uniform(-0.6, 0.6) for axis in (X, Y))
        falloff = np.exp(-(x_offset**2 + y_offset**2) / rng.uniform(0.1, 0.4))
        strength = rng.choice([-0.7, 1]) * (0.4 + 0.6 * severity) * falloff
        x += strength * x_offset
        y += strength * y_offset
    return remap_pixels(icon, x, y)


def skew_icon(icon: Image.Image, rng: Random, severity: float) -> Image.Image:
    first, second = rng.sample([X, Y], 2)
    shear = rng.choice([0, 1, -1, 1, -1]) * (0.25 + 0.5 * severity)
    squash = rng.uniform(1, 1.5) if shear else 1.7 + severity
    skewed = (first * squash + shear * second) * (1 + abs(shear) / 2)
    other = second * (1 + abs(shear) / 2) + rng.uniform(-0.4, 0.4) * shear * first
    return remap_pixels(icon, *((skewed, other) if first is X else (other, skewed)))


def shift_slices(icon: Image.Image, rng: Random, severity: float) -> Image.Image:
    count = rng.randint(4, 16)
    offsets = create_numpy_rng(rng).normal(0, 0.04 + 0.14 * severity, count)
    shifts = offsets[np.arange(SIDE) * count // SIDE]
    if rng.random() < 0.5:
        return remap_pixels(icon, X + shifts[:, None], Y)
    return remap_pixels(icon, X, Y + shifts)


def displace_patches(icon: Image.Image, rng: Random, severity: float) -> Image.Image:
    result = icon.copy()
    for _ in range(2 + round(4 * severity)):
        width, height = (rng.randint(35, 85) for _ in range(2))
        left = rng.randint(10, SIDE - 10 - width)
        top = rng.randint(10, SIDE - 10 - height)
        box = (left, top, left + width, top + height)
        angle = rng.choice([0, 180, rng.uniform(-60, 60)])
        patch = icon.crop(box).rotate(angle, Image.Resampling.BICUBIC, fillcolor=WHITE)
        result.paste(WHITE, box)
        result.paste(patch, (left + rng.randint(-24, 24), top + rng.randint(-24, 24)))
    return result


def erase_shapes(icon: Image.Image, rng: Random, severity: float) -> Image.Image:
    result = icon.copy()
    radius = rng.uniform(0.15, 0.55)
    with draw_overlay(result) as draw:
        for _ in range(round((1.2 + 2 * severity) / radius**1.5)):
            sample_stray_shape(rng, radius, WHITE).draw(draw)
    return result


def erode_patches(icon: Image.Image, rng: Random, severity: float) -> Image.Image:
    noise = sample_noise(rng, rng.randint(5, 40))
    mask = ((noise - 1.1 + 0.8 * severity) * 2000).clip(0, 255).astype(np.uint8)
    return Image.composite(create_canvas(), icon, Image.fromarray(mask))


def cut_off_side(icon: Image.Image, rng: Random, severity: float) -> Image.Image:
    angle = rng.choice([rng.uniform(0, math.tau), rng.randrange(4) * math.pi / 2])
    distance = X * math.cos(angle) + Y * math.sin(angle) - 0.35 + 0.4 * severity
    mask = (distance * SIDE * 128).clip(0, 255).astype(np.uint8)
    return Image.composite(create_canvas(), icon, Image.fromarray(mask))


def blur_icon(icon: Image.Image, rng: Random, severity: float) -> Image.Image:
    return icon.filter(ImageFilter.GaussianBlur(2.8 + 6 * severity))


def pixelate_icon(icon: Image.Image, rng: Random, severity: float) -> Image.Image:
    side = round(30 - 20 * severity)
    kernel = rng.choice([Image.Resampling.BOX, Image.Resampling.NEAREST])
    return icon.resize((side, side), kernel).resize(SIZE, Image.Resampling.NEAREST)


def add_noise(icon: Image.Image, rng: Random, severity: float) -> Image.Image:
    side = rng.choice([48, 96, SIDE])
    noise = create_numpy_rng(rng).normal(128, 20 + 50 * severity, (side, side, 3))
    layer = Image.fromarray(noise.clip(0, 255).astype(np.uint8)).resize(SIZE)
    if rng.random() < 0.5:
        layer = layer.getchannel(0).convert("RGB")
    return ImageChops.add(icon, layer, offset=-128)


def compress_heavily(icon: Image.Image, rng: Random, severity: float) -> Image.Image:
    buffer = io.BytesIO()
    side = rng.randint(48, 96)
    icon.resize((side, side)).save(buffer, "jpeg", quality=round(10 - 8 * severity))
    return Image.open(buffer).resize(SIZE)


def fade_icon(icon: Image.Image, rng: Random, severity: float) -> Image.Image:
    level = rng.choice([255, rng.randint(90, 220)])
    return Image.blend(icon, create_canvas((level, level, level)), 0.8 + 0.1 * severity)


def melt_icon(icon: Image.Image, rng: Random, severity: float) -> Image.Image:
    drips = np.abs(sample_noise(rng, rng.randint(10, 24))[:1])
    return remap_pixels(icon, X, Y - drips * (0.06 + 0.12 * severity) * (Y + 1) / 2)


def add_ghost(icon: Image.Image, rng: Random, severity: float) -> Image.Image:
    x, y = (rng.choice([-1, 1]) * round(6 + 10 * severity) for _ in range(2))
    return Image.blend(icon, ImageChops.offset(icon, x, y), 0.45)


def swirl_icon(icon: Image.Image, rng: Random, severity: float) -> Image.Image:
    twist = rng.choice([-1, 1]) * (1.2 + 1.8 * severity)
    points = (X + 1j * Y) * np.exp(1j * twist * (1 - np.hypot(X, Y)).clip(0))
    return remap_pixels(icon, points.real, points.imag)


def shuffle_tiles(icon: Image.Image, rng: Random, severity: float) -> Image.Image:
    side = SIDE // (3 if severity < 0.5 else 4)
    corners = [(x, y) for x in range(0, SIDE, side) for y in range(0, SIDE, side)]
    result = create_canvas()
    for (x, y), target in zip(corners, rng.sample(corners, len(corners)), strict=True):
        result.paste(icon.crop((x, y, x + side, y + side)), target)
    return result


def add_scratches(icon: Image.Image, rng: Random, severity: float) -> Image.Image:
    result = icon.copy()
    with draw_overlay(result) as draw:
        for _ in range(8 + round(16 * severity)):
            draw.line([rng.uniform(0, OVERLAY_SIDE) for _ in range(4)], WHITE, rng.randint(4, 9))
    return result


def smear_icon(icon: Image.Image, rng: Random, severity: float) -> Image.Image:
    radius = 5 + 9 * severity
    return icon.filter(ImageFilter.BoxBlur(rng.choice([(radius, 0), (0, radius)])))
