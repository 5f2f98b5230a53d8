"""The canvas, colours and drawing operations that the icon generators share."""

import colorsys
import math
import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from keepsight.imaging.resample import fit_within

type Color = tuple[int, int, int]
type FloatArray = NDArray[np.float64]

SIDE = 192
SIZE = (SIDE, SIDE)
ICON_SIDE = 156
# Shapes are drawn larger and then reduced, so that aliasing does not reveal what was generated.
OVERLAY_SIDE = 2 * SIDE
WHITE = (255, 255, 255)
# The coordinates of each pixel, from -1 to 1.
Y, X = np.mgrid[-1 : 1 : SIDE * 1j, -1 : 1 : SIDE * 1j]


def _create_regular_polygon(corner_count: int, inner_radius: float = 1) -> FloatArray:
    angles = np.arange(corner_count) * math.tau / corner_count
    radii = np.resize([1, inner_radius], corner_count)
    return np.stack([np.sin(angles) * radii, -np.cos(angles) * radii], axis=1)


_SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)], float)
_CIRCLE = _create_regular_polygon(48)
_CROSS_ARM = np.array([(-0.3, -0.3), (-0.3, -1), (0.3, -1)])
_HEART_ANGLES = np.linspace(0, math.tau, 48)
_HEART_HEIGHTS = np.cos(np.outer(_HEART_ANGLES, [1, 2, 3, 4])) @ [-13, 5, 2, 1] / 16
# Outlines from -1 to 1, each symmetric about the vertical axis.
PRIMITIVES: dict[str, FloatArray] = {
    "circle": _CIRCLE,
    "square": _SQUARE,
    "bar": _SQUARE * (1, 0.3),
    "triangle": np.array([(0, -1), (1, 1), (-1, 1)], float),
    "diamond": _create_regular_polygon(4),
    "pentagon": _create_regular_polygon(5),
    "hexagon": _create_regular_polygon(6),
    "star": _create_regular_polygon(10, 0.42),
    "semicircle": np.roll(_CIRCLE, 12, axis=0)[:25] + np.array([0, 0.5]),
    "cross": np.concatenate(
        [_CROSS_ARM @ np.linalg.matrix_power([[0, 1], [-1, 0]], turn) for turn in range(4)]
    ),
    "heart": np.stack([np.sin(_HEART_ANGLES) ** 3, _HEART_HEIGHTS], axis=1),
    "arrow": np.array([(0, -1), (0.8, 0), (0.3, 0), (0.3, 1), (-0.3, 1), (-0.3, 0), (-0.8, 0)]),
}


def center_icon(icon: Image.Image) -> Image.Image:
    """Scale an `RGBA` icon to ICON_SIDE, on a transparent canvas."""
    icon = icon.crop(icon.getbbox())
    icon = icon.resize(fit_within(icon.size, (ICON_SIDE, ICON_SIDE)), Image.Resampling.LANCZOS)
    canvas = Image.new("RGBA", SIZE)
    canvas.paste(icon, ((SIDE - icon.width) // 2, (SIDE - icon.height) // 2))
    return canvas


def create_canvas(color: Color = WHITE) -> Image.Image:
    return Image.new("RGB", SIZE, color)


def flatten_icon(icon: Image.Image) -> Image.Image:
    canvas = create_canvas()
    canvas.paste(icon, mask=icon)
    return canvas


def compute_ink_mask(image: Image.Image) -> Image.Image:
    """255 where an `RGB` image is clearly not white."""
    return image.convert("L").point([min(255, (255 - level) * 4) for level in range(256)])


@contextmanager
def draw_overlay(image: Image.Image) -> Iterator[ImageDraw.ImageDraw]:
    """Draw antialiased shapes onto `image`, in coordinates from 0 to OVERLAY_SIDE."""
    overlay = Image.new("RGBA", (OVERLAY_SIDE, OVERLAY_SIDE))
    yield ImageDraw.Draw(overlay)
    reduced = overlay.reduce(2)
    image.paste(reduced, mask=reduced)


def convert_hsv(hue: float, saturation: float = 1, value: float = 1) -> Color:
    red, green, blue = (
        round(255 * each) for each in colorsys.hsv_to_rgb(hue % 1, saturation, value)
    )
    return red, green, blue


def sample_color(rng: random.Random) -> Color:
    """Return a colour that is visible on white."""
    if rng.random() < 0.25:
        return convert_hsv(0, 0, rng.choice([0, rng.uniform(0, 0.7)]))
    return convert_hsv(rng.random(), rng.uniform(0.45, 1), rng.uniform(0.4, 0.97))


def sample_neon_colors(rng: random.Random, count: int) -> list[Color]:
    """Return saturated colours, of which neighbours have distant hues."""
    hue = rng.random()
    step = rng.uniform(0.28, 0.45)
    return [
        convert_hsv(hue + index * step, rng.uniform(0.85, 1), rng.uniform(0.85, 1))
        for index in range(count)
    ]


def sample_noise(rng: random.Random, cell_count: int, side: int = SIDE) -> FloatArray:
    """Return smooth noise with a standard deviation of about 1."""
    grid = create_numpy_rng(rng).standard_normal((cell_count, cell_count), np.float32)
    return np.asarray(Image.fromarray(grid).resize((side, side), Image.Resampling.BICUBIC), float)


def create_numpy_rng(rng: random.Random) -> np.random.Generator:
    return np.random.default_rng(rng.getrandbits(64))


def remap_pixels(image: Image.Image, x: FloatArray, y: FloatArray) -> Image.Image:
    """Sample an `RGB` image bilinearly at the coordinates `x` and `y`, which run from -1 to 1."""
    columns, rows = (
        ((each.astype(np.float32) + 1) * (SIDE - 1) / 2).clip(0, SIDE - 1.001) for each in (x, y)
    )
    index = rows.astype(np.intp) * SIDE + columns.astype(np.intp)
    pixels = np.asarray(image.convert("RGBX")).view(np.uint32).ravel()
    top_left, top_right, bottom_left, bottom_right = (
        Image.frombytes("RGBX", SIZE, pixels[index + offset].tobytes())
        for offset in (0, 1, SIDE, SIDE + 1)
    )
    right_weight, bottom_weight = (
        Image.fromarray(((each - np.floor(each)) * 255).astype(np.uint8))
        for each in (columns, rows)
    )
    top = Image.composite(top_right, top_left, right_weight)
    bottom = Image.composite(bottom_right, bottom_left, right_weight)
    return Image.composite(bottom, top, bottom_weight).convert("RGB")
