"""Degradations that leave too little of an icon to mean anything."""

from random import Random

import numpy as np
from PIL import Image, ImageFilter

from training.icons.drawing import (
    OVERLAY_SIDE,
    PRIMITIVES,
    SIDE,
    SIZE,
    Color,
    compute_ink_mask,
    create_canvas,
    draw_overlay,
    sample_color,
)


def _compute_ink_color(icon: Image.Image) -> Color:
    pixels = np.asarray(icon)[::3, ::3].reshape(-1, 3)
    darkness = 255 - pixels.min(axis=1).astype(int)
    ink = pixels[darkness >= darkness.max() // 2]
    red, green, blue = np.median(ink, axis=0).astype(int).tolist()
    return red, green, blue


def _paint_mask(icon: Image.Image, mask: Image.Image) -> Image.Image:
    return Image.composite(create_canvas(_compute_ink_color(icon)), create_canvas(), mask)


def replace_with_primitive(icon: Image.Image, rng: Random, severity: float) -> Image.Image:
    """One shape, filled or outlined; or a line; or nothing."""
    result = create_canvas()
    color = rng.choice([_compute_ink_color(icon), sample_color(rng)])
    name = rng.choice([*PRIMITIVES, *["circle"] * 6, "square", "square", "line", "nothing"])
    width = rng.randint(3, 44)
    with draw_overlay(result) as draw:
        if name == "line":
            draw.line([rng.uniform(0, OVERLAY_SIDE) for _ in range(4)], color, width)
        elif name in PRIMITIVES:
            scale = np.array([rng.choice([1, 1, 1, rng.uniform(0.4, 1)]) for _ in range(2)])
            points = ((PRIMITIVES[name] * scale * 0.8 + 1) * OVERLAY_SIDE / 2).tolist()
            if rng.random() < 0.5:
                draw.polygon(points, color)
            else:
                draw.line([*points, *points[:2]], color, width, "curve")
    return result


def reduce_to_blob(icon: Image.Image, rng: Random, severity: float) -> Image.Image:
    blurred = compute_ink_mask(icon).filter(ImageFilter.GaussianBlur(10 + 10 * severity))
    levels = np.asarray(blurred, float)
    mask = ((levels - levels.max() * rng.uniform(0.25, 0.5)) * 80).clip(0, 255)
    return _paint_mask(icon, Image.fromarray(mask.astype(np.uint8)))


def enlarge_fragment(icon: Image.Image, rng: Random, severity: float) -> Image.Image:
    side = round(70 - 30 * severity)
    left, top = (rng.randint(20, SIDE - 20 - side) for _ in range(2))
    return icon.resize(SIZE, Image.Resampling.LANCZOS, (left, top, left + side, top + side))


def reduce_to_blocks(icon: Image.Image, rng: Random, severity: float) -> Image.Image:
    mask = compute_ink_mask(icon)
    cells = np.asarray(mask.resize((3, 3), Image.Resampling.BOX, mask.getbbox()))
    blocks = Image.fromarray((cells >= cells.max() / 2).astype(np.uint8) * 255)
    return _paint_mask(icon, blocks.resize(SIZE, Image.Resampling.NEAREST))


def reduce_to_hull(icon: Image.Image, rng: Random, severity: float) -> Image.Image:
    """A filled polygon through the icon's extreme points in 24 directions."""
    points = np.argwhere(np.asarray(compute_ink_mask(icon)) > 127)[:, ::-1] * 2
    angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    corners = points[(points @ np.array([np.cos(angles), np.sin(angles)])).argmax(axis=0)]
    result = create_canvas()
    with draw_overlay(result) as draw:
        draw.polygon(corners.ravel().tolist(), _compute_ink_color(icon))
    return result


def reduce_to_frame(icon: Image.Image, rng: Random, severity: float) -> Image.Image:
    """The outline of the icon's bounding box, with rounded corners."""
    box = [2 * edge for edge in compute_ink_mask(icon).getbbox() or (0, 0, *SIZE)]
    result = create_canvas()
    with draw_overlay(result) as draw:
        draw.rounded_rectangle(
            box, rng.randint(10, 70), outline=_compute_ink_color(icon), width=rng.randint(8, 28)
        )
    return result
