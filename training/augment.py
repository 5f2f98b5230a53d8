"""Random transformations that keep a sample's labels valid."""

import io
import random

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageEnhance, ImageFilter, ImageOps

from keepsight.inference.contract import MAP_SIDE
from training.datasets import Box
from training.samples import PLANES, Sample

MIN_PHOTO_WINDOW = 0.55  # a window's side, as a fraction of the image's
MIN_GRAPHIC_WINDOW = 0.94
MAX_MARGIN = 0.12
MAX_STRIP_FACE_MEAN = 25  # of 255; a portrait's face is taller than a strip


def _draw_window(rng: random.Random, min_side: float, max_side: float = 1) -> Box:
    width, height = (rng.uniform(min_side, max_side) for _ in range(2))
    left, top = (rng.random() * (1 - side) for side in (width, height))
    return (left, top, left + width, top + height)


def _draw_strip(rng: random.Random, faces: NDArray[np.uint8]) -> Box:
    """Return a window of a panorama's shape on a face, which the square input then stretches."""
    width = rng.uniform(0.35, 1)
    height = width * rng.uniform(0.35, 0.7)
    centre = np.flip(rng.choice(np.argwhere(faces).tolist())) / len(faces)
    size = np.array([width, height])
    left, top = np.clip(centre - size * [rng.uniform(0.1, 0.9), rng.uniform(0.3, 0.6)], 0, 1 - size)
    return (left, top, left + width, top + height)


def _crop_square(image: Image.Image, window: Box, side: int) -> Image.Image:
    """Stretch `window` to a square. Beyond the image it has the colour of the top left pixel."""
    left, top, right, bottom = (float(each) for each in np.multiply(window, image.size * 2))
    margin = int(max(-left, -top, right - image.width, bottom - image.height, 0) + 0.999)
    if margin:
        image = ImageOps.expand(image, margin, image.getpixel((0, 0)))  # type: ignore[arg-type]
    box = np.clip(np.add((left, top, right, bottom), margin), 0, image.size * 2)
    is_label = image.mode == "L"
    resampling = Image.Resampling.BILINEAR if is_label else Image.Resampling.BICUBIC
    return image.resize((side, side), resampling, tuple(box))


def _darken_faces(image: Image.Image, faces: Image.Image, rng: random.Random) -> Image.Image:
    """The labels stay, so the network learns that a face's brightness changes nothing."""
    curve = 255 * rng.uniform(0.5, 1) * np.linspace(0, 1, 256) ** rng.uniform(1.2, 3)
    mask = faces.filter(ImageFilter.GaussianBlur(0.7)).point(lambda value: value * 1.6)
    split = rng.randrange(MAP_SIDE)
    mask.paste(0, rng.choice([(0, 0, split // 2, MAP_SIDE), (split, 0, MAP_SIDE, MAP_SIDE)]))
    darkened = image.point(curve.astype(int).tolist() * 3)
    return Image.composite(darkened, image, mask.resize(image.size))


def _recolour(image: Image.Image, rng: random.Random, *, keep_hues: bool) -> Image.Image:
    if rng.random() < 0.08:
        image = image.convert("L").convert("RGB")
    elif rng.random() < 0.3:
        image = ImageEnhance.Color(image).enhance(rng.uniform(0.5, 1.4))
    if not keep_hues and rng.random() < 0.3:
        image = Image.merge("RGB", rng.sample(image.split(), 3))
    if not keep_hues and rng.random() < 0.05:
        image = ImageOps.invert(image)
    if rng.random() < 0.5:
        curve = 255 * rng.uniform(0.85, 1.1) * np.linspace(0, 1, 256) ** 1.5 ** rng.uniform(-1, 1)
        image = image.point(curve.clip(0, 255).astype(int).tolist() * 3)
    return image


def _degrade(image: Image.Image, rng: random.Random) -> Image.Image:
    """The real graphics are small, so sharpness must say nothing about the kind."""
    if rng.random() < 0.15:
        image = image.filter(ImageFilter.GaussianBlur(rng.uniform(0.3, 0.9)))
    elif rng.random() < 0.2:
        image = ImageEnhance.Sharpness(image).enhance(rng.uniform(1.3, 2))
    if rng.random() < 0.15:
        compressed = io.BytesIO()
        image.save(compressed, "JPEG", quality=rng.randint(45, 90))
        image = Image.open(compressed)
    return image


def augment_sample(sample: Sample, side: int, rng: random.Random) -> Sample:
    """Return a square sample of `side` pixels, with planes of MAP_SIDE cells."""
    is_photo = sample.kind == "photo"
    face_plane = sample.planes[PLANES.index("face")]
    if is_photo and 0 < face_plane.mean() < MAX_STRIP_FACE_MEAN and rng.random() < 0.18:
        window = _draw_strip(rng, face_plane)
    elif is_photo:
        window = _draw_window(rng, MIN_PHOTO_WINDOW if rng.random() < 0.4 else 0.88)
    elif rng.random() < 0.2:
        window = _draw_window(rng, 1, 1 + 2 * MAX_MARGIN)
    else:
        window = _draw_window(rng, MIN_GRAPHIC_WINDOW) if rng.random() < 0.5 else (0, 0, 1, 1)
    image = _crop_square(sample.image, window, side)
    planes = [_crop_square(Image.fromarray(plane), window, MAP_SIDE) for plane in sample.planes]
    faces = planes[PLANES.index("face")]
    if faces.getbbox() and rng.random() < 0.45:
        image = _darken_faces(image, faces, rng)
    stacked = np.array(planes)
    if is_photo and rng.random() < 0.5:
        image = ImageOps.mirror(image)
        stacked = stacked[..., ::-1]
    image = _recolour(image, rng, keep_hues=sample.kind in ("photo", "design"))
    return Sample(_degrade(image, rng), sample.kind, stacked)
