"""Generated icons of a few primitives: orderly ones, and disordered versions of them."""

import math
import random
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image, ImageDraw

from training.icons.drawing import (
    OVERLAY_SIDE,
    PRIMITIVES,
    SIZE,
    WHITE,
    Color,
    center_icon,
    convert_hsv,
    sample_color,
    sample_neon_colors,
)

CANVAS_RADIUS = 1.5
MONOCHROME_SHARE = 0.2
NEW_SHAPE_COLOR = (153, 153, 153)  # on the studio's canvas


@dataclass(frozen=True)
class Shape:
    """Lengths are in units of which the canvas has CANVAS_RADIUS from its centre to its edge."""

    primitive: str
    x: float
    y: float
    half_width: float
    half_height: float
    angle: float  # radians, clockwise
    color: Color

    def draw(self, draw: ImageDraw.ImageDraw) -> None:
        cosine = math.cos(self.angle)
        sine = math.sin(self.angle)
        outline = PRIMITIVES[self.primitive] * (self.half_width, self.half_height)
        points = outline @ np.array([[cosine, sine], [-sine, cosine]]) + (self.x, self.y)
        pixels = (points / CANVAS_RADIUS + 1) * OVERLAY_SIDE / 2
        draw.polygon(pixels.ravel().tolist(), self.color)


def render_shapes(shapes: list[Shape]) -> Image.Image:
    canvas = Image.new("RGBA", (OVERLAY_SIDE, OVERLAY_SIDE))
    draw = ImageDraw.Draw(canvas)
    for shape in shapes:
        shape.draw(draw)
    return center_icon(canvas.resize(SIZE, Image.Resampling.BOX))


def _sample_primitive(rng: random.Random) -> str:
    return rng.choice([*PRIMITIVES, "circle", "circle", "square", "square", "triangle"])


def _sample_palette(rng: random.Random) -> list[Color]:
    """Return a main colour, one that contrasts with it, and an accent. They may be one colour."""
    if rng.random() < MONOCHROME_SHARE:
        return [rng.choice([NEW_SHAPE_COLOR, sample_color(rng)])] * 3
    hue = rng.random()
    dark = convert_hsv(hue, rng.choice([0, rng.uniform(0.5, 1), 0.8]), rng.uniform(0.1, 0.85))
    light_hue = rng.choice([hue + rng.uniform(-0.15, 0.15), rng.uniform(0.08, 0.16), rng.random()])
    light = convert_hsv(light_hue, rng.uniform(0.4, 0.9), rng.uniform(0.85, 1))
    colors = rng.sample([dark, light], 2)
    return [*colors, rng.choice([*colors, sample_color(rng), (30, 30, 30)])]


def _sample_emblem(rng: random.Random, palette: list[Color]) -> list[Shape]:
    """A base shape, with details that are centred or mirrored."""
    base = rng.choice(["circle", "circle", "square", "hexagon", "diamond", "heart", "pentagon"])
    shapes = [Shape(base, 0, 0, 1, 1, 0, palette[0])]
    if palette[1] == palette[0]:
        palette = [palette[0], WHITE, WHITE]
    colors = rng.sample([palette[1], rng.choice([WHITE, palette[2]])], 2)
    if rng.random() < 0.6:
        radius = 1.0
        for index in range(rng.randint(1, 3)):
            radius *= rng.uniform(0.5, 0.75)
            color = palette[1] if index == 0 else [palette[0], palette[2]][index - 1]
            shapes.append(Shape(_sample_primitive(rng), 0, 0, radius, radius, 0, color))
        return shapes
    radius = rng.uniform(0.12, 0.24)
    detail = Shape(_sample_primitive(rng), 0.36, -0.25, radius, radius, 0, palette[1])
    angle = rng.choice([0, math.pi])
    lower = Shape(_sample_primitive(rng), 0, 0.35, rng.uniform(0.2, 0.45), 0.25, angle, colors[0])
    return [*shapes, detail, replace(detail, x=-detail.x), lower]


def _sample_stack(rng: random.Random, palette: list[Color]) -> list[Shape]:
    """Shapes that stand on each other, as in a house, a tree, a crown or a figure."""
    count = rng.randint(2, 4)
    shapes = []
    top = -1.0
    gap = rng.choice([0, 0, 0.07, -0.08])
    for index in range(count):
        half_height = rng.uniform(0.7, 1.2) / count
        half_width = rng.choice([half_height, rng.uniform(0.25, 0.95)])
        y = top + half_height
        primitive = _sample_primitive(rng)
        shape = Shape(primitive, 0, y, half_width, half_height, 0, palette[index % 3])
        shapes.append(shape)
        if rng.random() < 0.3:
            scale = rng.choice([1, 0.7])
            width = min(half_width, 0.35) * scale
            side = replace(shape, half_width=width, half_height=half_height * scale)
            side = replace(side, y=y + half_height - side.half_height, color=rng.choice(palette))
            shapes += [replace(side, x=sign * min(half_width + width, 1)) for sign in (-1, 1)]
        elif primitive in ("square", "circle") and rng.random() < 0.5:
            color = rng.choice([WHITE, palette[(index + 1) % 2]])
            radius = min(half_width, half_height) * 0.5
            shapes.append(Shape(_sample_primitive(rng), 0, y, radius, radius, 0, color))
        top += 2 * half_height + gap
    return shapes


def _sample_rosette(rng: random.Random, palette: list[Color]) -> list[Shape]:
    count = rng.randint(3, 8)
    primitive = _sample_primitive(rng)
    radius = rng.uniform(0.16, min(0.45, 1.9 / count))
    height = radius * rng.choice([1, 1.3])
    shapes = [
        Shape(primitive, 0.72 * math.sin(a), -0.72 * math.cos(a), radius, height, a, palette[0])
        for a in np.arange(count) * math.tau / count
    ]
    radius = rng.uniform(0.25, 0.5)
    return [*shapes, Shape(_sample_primitive(rng), 0, 0, radius, radius, 0, palette[1])]


def _sample_row(rng: random.Random, palette: list[Color]) -> list[Shape]:
    """Shapes on one baseline that grow, as in a bar chart, or of which one leads the others."""
    count = rng.randint(3, 4)
    primitive = _sample_primitive(rng)
    half_width = rng.uniform(0.8, 1) / count
    is_growing = rng.random() < 0.6
    shapes = []
    for index, x in enumerate(np.linspace(-1 + 1 / count, 1 - 1 / count, count)):
        half_height = (index + 1) / count * 0.9 if is_growing else half_width
        color = palette[is_growing and index == count - 1]
        shapes.append(Shape(primitive, x, 0.9 - half_height, half_width, half_height, 0, color))
    if not is_growing:
        shapes.append(Shape(_sample_primitive(rng), 0, -0.35, 0.5, 0.5, 0, palette[1]))
    return shapes


def _sample_scene(rng: random.Random, palette: list[Color]) -> list[Shape]:
    """A large shape beside a smaller one on one baseline, with a third above or a bar below."""
    large = rng.uniform(0.45, 0.7)
    small = 1 - large + rng.choice([-0.04, 0.1])
    primitive = _sample_primitive(rng)
    second = rng.choice([primitive, _sample_primitive(rng)])
    shapes = [
        Shape(primitive, large - 1, 0.8 - large, large, large, 0, palette[0]),
        Shape(second, 1 - small, 0.8 - small, small, small, 0, rng.choice(palette)),
    ]
    extras = [
        Shape(_sample_primitive(rng), 1 - small, -0.7, 0.26, 0.26, 0, palette[1]),
        Shape("square", 0, 0.92, 1, 0.12, 0, palette[2]),
    ]
    return shapes + rng.sample(extras, rng.randint(1, 2))


def sample_composition(rng: random.Random) -> list[Shape]:
    layouts = [_sample_emblem, _sample_stack, _sample_rosette, _sample_row, _sample_scene]
    shapes = rng.choices(layouts, [3, 5, 1.5, 1.5, 2])[0](rng, _sample_palette(rng))
    if rng.random() < 0.15:  # a quarter turn
        return [replace(s, x=-s.y, y=s.x, angle=s.angle + math.pi / 2) for s in shapes]
    return shapes


def sample_stray_shape(rng: random.Random, max_radius: float, color: Color) -> Shape:
    radius = rng.uniform(0.3, 1) * max_radius
    x, y = (rng.uniform(-1, 1) for _ in range(2))
    height = radius * rng.choice([1, rng.uniform(0.4, 1.4)])
    return Shape(_sample_primitive(rng), x, y, radius, height, rng.uniform(0, math.tau), color)


def displace_shapes(shapes: list[Shape], rng: random.Random, severity: float) -> list[Shape]:
    spread = 0.08 + 0.35 * severity
    return [
        replace(
            shape,
            x=float(np.clip(rng.gauss(shape.x, spread), -1, 1)),
            y=float(np.clip(rng.gauss(shape.y, spread), -1, 1)),
            angle=rng.gauss(shape.angle, 2 * spread),
        )
        for shape in shapes
    ]


def add_stray_shapes(shapes: list[Shape], rng: random.Random, severity: float) -> list[Shape]:
    count = 1 + round(11 * severity**2)
    return shapes + [sample_stray_shape(rng, 0.5, sample_color(rng)) for _ in range(count)]


def recolor_shapes(shapes: list[Shape], rng: random.Random, severity: float) -> list[Shape]:
    shapes = displace_shapes(shapes, rng, severity / 2)
    colors = sample_neon_colors(rng, len(shapes))
    return [replace(shape, color=color) for shape, color in zip(shapes, colors, strict=True)]
