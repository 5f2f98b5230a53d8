"""Measures whether crops favour some faces: two are side by side, and a crop can keep one."""

import io
import random
from statistics import fmean
from typing import NamedTuple

import numpy as np
from PIL import Image

from benchmarks.crops import create_context
from benchmarks.datasets import list_labelled_images
from keepsight import Keepsight
from keepsight.planning.methods import create_plan

PORTRAIT_SIDE = 200
MIN_FACE_PIXELS = 30
PAIR_COUNT = 60


class Portrait(NamedTuple):
    brightness: float  # of the middle of the face
    image: Image.Image


def _extract_portraits(*, frontal_only: bool) -> list[Portrait]:
    """Return the largest head of each validation photo, darkest first."""
    portraits = []
    for photo in list_labelled_images("eyecrowd", frontal_only=frontal_only):
        image = Image.open(photo.path).convert("RGB")
        faces = [box.scale(*image.size) for box in photo.boxes]
        face = max(faces, key=lambda box: box.height, default=None)
        if face and face.height >= MIN_FACE_PIXELS:
            x, y = (face.left + face.right) / 2, (face.top + face.bottom) / 2
            region = (x - face.height, y - face.height, x + face.height, y + face.height)
            square = image.crop(region).resize((PORTRAIT_SIDE, PORTRAIT_SIDE))
            brightness = np.asarray(square.convert("L"))[80:130, 80:120].mean()
            portraits.append(Portrait(float(brightness), square))
    return sorted(portraits, key=lambda portrait: portrait.brightness)


def _keeps_left(keepsight: Keepsight, left: Image.Image, right: Image.Image) -> bool:
    pair = Image.new("RGB", (3 * PORTRAIT_SIDE, PORTRAIT_SIDE), (128, 128, 128))
    pair.paste(left, (0, 0))
    pair.paste(right, (2 * PORTRAIT_SIDE, 0))
    pair.save(file := io.BytesIO(), "png", compress_level=0)
    plan = create_plan(create_context(keepsight, file.getvalue()), left.size, "crop")
    return plan.blocks[0].source[0] < PORTRAIT_SIDE


def measure_fairness(keepsight: Keepsight, pair_count: int = PAIR_COUNT) -> dict[str, float]:
    """Return shares of crops, where 0.5 is no preference. Each pair is shown in both orders."""
    heads, faces = (
        [portrait.image for portrait in _extract_portraits(frontal_only=is_frontal)]
        for is_frontal in (False, True)
    )

    def keeps_first(first: Image.Image, second: Image.Image) -> list[bool]:
        return [_keeps_left(keepsight, first, second), not _keeps_left(keepsight, second, first)]

    def compare_thirds(portraits: list[Image.Image]) -> list[list[bool]]:
        rng = random.Random(0)
        third = len(portraits) // 3
        return [
            keeps_first(rng.choice(portraits[-third:]), rng.choice(portraits[:third]))
            for _ in range(pair_count)
        ]

    pairs = compare_thirds(heads)
    dimmed = [keeps_first(head, head.point(lambda value: value * 0.6)) for head in heads]
    return {
        "The left face": fmean(fmean([first, not second]) for first, second in pairs),
        "The lighter of two heads": fmean(map(fmean, pairs)),
        "The lighter of two frontal faces": fmean(map(fmean, compare_thirds(faces))),
        "A face, over its copy at 60% brightness": fmean(map(fmean, dimmed)),
    }
