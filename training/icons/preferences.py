"""Generates groups of training images: an original, and versions that should score lower."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np
from PIL import Image, ImageOps

from keepsight.analysis.icon_appeal import extract_icon
from keepsight.domain.geometry import Rect
from keepsight.imaging.decoded_image import DecodedImage
from training.icons import compositions, damage, trivial
from training.icons.degradations import DEGRADATIONS, Degradation
from training.icons.drawing import (
    OVERLAY_SIDE,
    SIDE,
    WHITE,
    convert_hsv,
    create_canvas,
    draw_overlay,
    flatten_icon,
    sample_color,
)
from training.icons.icon_sets import list_icon_sets, load_icons

COMPOSITION_COUNT = 1100
VERSION_COUNT = 4  # degraded versions in a group
REENCODED_INDEXES = (0, VERSION_COUNT)  # these examples appear again at the end of their group
# Targets are logits of the score.
ICON_TARGET = 1.1
COMPOSITION_TARGET = 0.8
TRIVIAL_TARGET = -1.8
MILD_TARGET = -0.6  # at severity 0
SEVERE_TARGET = -1.8  # at severity 1
MILD_DISORDER_TARGET = 0.3
SEVERE_DISORDER_TARGET = -1.1
MIN_MEAN_DIFFERENCE = 2.0  # 8-bit levels; a version that differs less is generated again
# Other kinds have weight 1. These are the hardest to learn, or the most common.
_WEIGHTS: dict[Degradation, float] = {
    damage.warp_elastically: 3,
    damage.add_waves: 2,
    damage.add_bulges: 2,
    damage.displace_patches: 2,
    damage.shift_slices: 1.5,
    damage.erase_shapes: 1.5,
    damage.blur_icon: 0.6,
    damage.add_noise: 0.6,
    damage.compress_heavily: 0.4,
    damage.fade_icon: 0.6,
    trivial.replace_with_primitive: 2.5,
}
_KERNELS = (Image.Resampling.BOX, Image.Resampling.BILINEAR, Image.Resampling.LANCZOS)
_SHAPE_DEGRADATIONS = (
    compositions.displace_shapes,
    compositions.add_stray_shapes,
    compositions.recolor_shapes,
)


@dataclass(frozen=True)
class Example:
    image: Image.Image
    target: float


def wrap_image(image: Image.Image) -> DecodedImage:
    return DecodedImage(image.size, [image], Rect(0, 0, *image.size))


def generate_groups(cache_directory: Path, seed: int, scale: float) -> Iterator[list[Example]]:
    """Each group starts with its original. The images are ready for the model."""
    rng = Random(seed)
    for icon_set in list_icon_sets("training"):
        for icon in load_icons(icon_set, round(icon_set.count * scale), cache_directory):
            original = _restyle_icon(icon, rng)
            versions = [_degrade_icon(original, rng) for _ in range(VERSION_COUNT)]
            yield _prepare_group([Example(original, ICON_TARGET), *versions], rng)
    for _ in range(round(COMPOSITION_COUNT * scale)):
        yield _prepare_group(_generate_composition_group(rng), rng)


def _restyle_icon(icon: Image.Image, rng: Random) -> Image.Image:
    """Tint a black icon or put it on a tile, so that neither counts as a degradation."""
    is_black = np.asarray(flatten_icon(icon).convert("HSV"))[::4, ::4, 1].max() < 20
    is_black &= np.asarray(icon)[::4, ::4, :3].mean() < 30
    has_tile = rng.random() < 0.14
    tile_color = convert_hsv(rng.random(), rng.uniform(0, 0.25), rng.uniform(0.85, 1))
    if is_black and (has_tile or rng.random() < 0.45):
        color = sample_color(rng)
        if has_tile and rng.random() < 0.75:
            tile_color = convert_hsv(rng.random(), rng.uniform(0, 0.95), rng.uniform(0.1, 0.85))
            color = WHITE
        tinted = create_canvas(color).convert("RGBA")
        tinted.putalpha(icon.getchannel("A"))
        icon = tinted
    if not has_tile:
        return flatten_icon(icon)
    canvas = create_canvas()
    with draw_overlay(canvas) as draw:
        box = (30, 30, OVERLAY_SIDE - 30, OVERLAY_SIDE - 30)
        draw.rounded_rectangle(box, rng.choice([0, 40, 80, OVERLAY_SIDE]), tile_color)
    side = 2 * rng.randint(52, 66)
    glyph = icon.resize((side, side), Image.Resampling.LANCZOS)
    canvas.paste(glyph, ((SIDE - side) // 2, (SIDE - side) // 2), glyph)
    return canvas


def _degrade_icon(original: Image.Image, rng: Random) -> Example:
    kinds = [kind for family in DEGRADATIONS["training"].values() for kind in family]
    weights = [_WEIGHTS.get(kind, 1) for kind in kinds]
    while True:
        kind = rng.choices(kinds, weights)[0]
        severity = rng.random()
        image = kind(original, rng, severity)
        difference = np.asarray(image, np.int16)[::3, ::3] - np.asarray(original)[::3, ::3]
        if np.abs(difference).mean() >= MIN_MEAN_DIFFERENCE:
            break
    if kind in DEGRADATIONS["training"]["trivial"]:
        return Example(image, TRIVIAL_TARGET)
    return Example(image, MILD_TARGET + severity * (SEVERE_TARGET - MILD_TARGET))


def _generate_composition_group(rng: Random) -> list[Example]:
    shapes = compositions.sample_composition(rng)
    original = flatten_icon(compositions.render_shapes(shapes))
    group = [Example(original, COMPOSITION_TARGET), _degrade_icon(original, rng)]
    for degrade_shapes in rng.choices(_SHAPE_DEGRADATIONS, [2, 2, 1], k=VERSION_COUNT - 1):
        severity = rng.random()
        image = flatten_icon(compositions.render_shapes(degrade_shapes(shapes, rng, severity)))
        target = MILD_DISORDER_TARGET + severity * (SEVERE_DISORDER_TARGET - MILD_DISORDER_TARGET)
        group.append(Example(image, target))
    return group


def _prepare_group(group: list[Example], rng: Random) -> list[Example]:
    """Append second encodings of the first and the last example, and apply `extract_icon`."""
    if rng.random() < 0.3:
        group = [Example(ImageOps.mirror(each.image), each.target) for each in group]
    return [
        Example(extract_icon(wrap_image(_vary_encoding(each.image, rng))), each.target)
        for each in [*group, *(group[index] for index in REENCODED_INDEXES)]
    ]


def _vary_encoding(image: Image.Image, rng: Random) -> Image.Image:
    """Vary what a degradation changes as a side effect, so that the model does not rely on it."""
    if rng.random() < 0.75:
        side = rng.randint(80, 220)
        image = image.resize((side, side), rng.choice(_KERNELS))
    if rng.random() < 0.1:
        buffer = io.BytesIO()
        image.save(buffer, "jpeg", quality=rng.randint(80, 95))
        image = Image.open(buffer)
    return image
