"""One writer for each output format. `quality` is on JPEG's scale in all of them."""

import io
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image, PngImagePlugin

from keepsight.imaging.content import is_textured
from keepsight.imaging.isobmff import write_play_count

# Each column gives about the same SSIMULACRA2 on photos; benchmarks/file_sizes.py checks it.
_JPEG_QUALITIES = (1, 20, 40, 60, 80, 90, 95, 100)
_WEBP_QUALITIES = (0, 8, 41, 64, 84, 93, 98, 100)
_AVIF_QUALITIES = (0, 26, 43, 52, 67, 82, 93, 100)
MAX_PLAY_COUNT = 0xFFFF  # WebP's field has 16 bits


@dataclass(frozen=True)
class FileOptions:
    """What a file holds besides pixels, and the encoder's settings besides quality."""

    exif: bytes
    xmp: bytes
    durations: tuple[int, ...]
    play_count: int
    full_chroma: bool
    high_effort: bool

    @property
    def subsampling(self) -> str:
        return "4:4:4" if self.full_chroma else "4:2:0"


def write_jpeg(frames: list[Image.Image], quality: int, options: FileOptions) -> bytes:
    # The standard Huffman tables suit texture: optimizing them doubles the time to save 2%.
    optimize = not is_textured(frames[0])
    return _save(
        frames, "jpeg", options, quality=quality, subsampling=options.subsampling, optimize=optimize
    )


def write_webp(frames: list[Image.Image], quality: int, options: FileOptions) -> bytes:
    # Method 3 takes 2.3 times as long as method 2, and saves 5%.
    return _save(frames, "webp", options, quality=_map_quality(quality, _WEBP_QUALITIES), method=2)


def write_avif(frames: list[Image.Image], quality: int, options: FileOptions) -> bytes:
    # Speed 8 takes 3.7 times as long as speed 9, and saves 11%.
    data = _save(
        frames,
        "avif",
        options,
        quality=_map_quality(quality, _AVIF_QUALITIES),
        speed=8 if options.high_effort else 9,
        subsampling=options.subsampling,
        max_threads=1,
    )
    is_finite = len(frames) > 1 and options.play_count > 0
    return write_play_count(data, options.play_count) if is_finite else data


def write_png(frames: list[Image.Image], options: FileOptions) -> bytes:
    text = PngImagePlugin.PngInfo()
    if options.xmp:
        text.add_itxt("XML:com.adobe.xmp", options.xmp.decode())
    level = 4 if frames[0].mode == "P" else 3  # 6 takes twice as long, and saves 1.5%
    return _save(frames, "png", options, compress_level=level, pnginfo=text)


def _map_quality(quality: int, codec_qualities: tuple[int, ...]) -> int:
    return round(float(np.interp(quality, _JPEG_QUALITIES, codec_qualities)))


def _save(
    frames: list[Image.Image], format_: str, options: FileOptions, **parameters: Any
) -> bytes:
    frames = [frame.convert("RGBA") if frame.mode == "RGBa" else frame for frame in frames]
    if len(frames) > 1:
        parameters.update(
            save_all=True,
            append_images=frames[1:],
            duration=list(options.durations[: len(frames)]),
            loop=min(options.play_count, MAX_PLAY_COUNT),
        )
    # Pillow would copy the source's own metadata, such as its ICC profile.
    frames[0].info = {}
    file = io.BytesIO()
    frames[0].save(file, format_, exif=options.exif, xmp=options.xmp, **parameters)
    return file.getvalue()
