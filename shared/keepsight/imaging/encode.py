"""Selects an output format from an image's pixels, and encodes frames within a byte budget."""

import io
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from PIL import Image

from keepsight.domain.geometry import PixelSize
from keepsight.domain.kinds import Kind
from keepsight.domain.manifest import Description
from keepsight.domain.sizes import Format
from keepsight.imaging.color import flatten
from keepsight.imaging.costs import (
    allows_high_effort,
    estimate_encoding_megabytes,
    estimate_encoding_seconds,
)
from keepsight.imaging.decoded_image import DecodedImage
from keepsight.imaging.metadata import build_credit_blocks
from keepsight.imaging.palette import ColorRuns
from keepsight.imaging.writers import FileOptions, write_avif, write_jpeg, write_png, write_webp
from keepsight.settings.limits import Limits

MIN_CONTINUOUS_TONE = 0.3  # the share from which an image is encoded as a photograph
MAX_PALETTE_PIXELS = 10_000_000  # quantizing takes up to 80 bytes a pixel
MIN_SHARED_PALETTE_PIXELS = 200_000
MAX_SEARCH_SECONDS = 8  # estimated, for all the attempts to fit `max_bytes`
_PALETTE_SIZES = (4, 8, 16, 32, 64, 128, 256)
_LOSSY_WRITERS = {"jpeg": write_jpeg, "webp": write_webp, "avif": write_avif}


@dataclass(frozen=True)
class Encoding:
    format: Format
    quality: int = 80  # on JPEG's scale
    background: str | None = None  # under transparency in a JPEG; None selects a contrasting one
    full_chroma: bool = False  # no chroma subsampling, for coloured text
    allow_palette: bool = False  # a PNG may be quantized where that is not visible
    max_bytes: int | None = None


def select_encoding(
    requested: Format | Literal["auto"],
    image: DecodedImage,
    kind: Kind,
    *,
    has_text: bool = False,
    quality: int = 80,
    background: str | None = None,
    max_bytes: int | None = None,
) -> Encoding:
    """A PNG that is requested by name, or with `quality` 100, is lossless."""
    return Encoding(
        _select_format(requested, image, kind),
        quality,
        background,
        full_chroma=has_text and kind != "photo",
        allow_palette=requested == "auto" and quality < 100,
        max_bytes=max_bytes,
    )


def _select_format(requested: Format | Literal["auto"], image: DecodedImage, kind: Kind) -> Format:
    if requested != "auto":
        return requested
    if len(image.frames) > 1:
        return "webp"
    if _is_photographic(image, kind):
        return "webp" if image.has_alpha else "jpeg"
    return "png"


def _is_photographic(image: DecodedImage, kind: Kind) -> bool:
    if kind == "photo" or (kind == "design" and not image.has_alpha):
        return True
    if kind != "chart" and image.continuous_tone >= MIN_CONTINUOUS_TONE:
        return True
    return image.is_heavy_as_png


def count_output_frames(
    image: DecodedImage, format_: Format, size: PixelSize, limits: Limits
) -> int:
    """All of the frames, or 1 if the format or the limits do not allow an animation."""
    frame_count = len(image.frames)
    fits = frame_count * size[0] * size[1] <= limits.megapixels * 1e6
    decoded_pixel_count = frame_count * image.frames[0].width * image.frames[0].height
    megabytes = estimate_encoding_megabytes(format_, size, frame_count, decoded_pixel_count)
    fits &= megabytes <= limits.memory_megabytes
    return frame_count if fits and format_ != "jpeg" else 1


def encode_frames(
    frames: list[Image.Image], encoding: Encoding, image: DecodedImage, description: Description
) -> bytes:
    """If no file fits `encoding.max_bytes`, returns the smallest: the caller compares lengths."""
    exif, xmp = build_credit_blocks(description)
    size = frames[0].size
    high_effort = allows_high_effort(encoding.format, size, len(frames))
    options = FileOptions(
        exif, xmp, image.durations, image.play_count, encoding.full_chroma, high_effort
    )
    if encoding.format == "jpeg":
        frames = [flatten(frames[0], encoding.background or image.default_background)]
    seconds = estimate_encoding_seconds(encoding.format, encoding.quality, size, len(frames))
    attempt_count = int(MAX_SEARCH_SECONDS / seconds)
    if encoding.format == "png":
        return _encode_png(frames, encoding, image, options, attempt_count)
    write = _LOSSY_WRITERS[encoding.format]
    data = write(frames, encoding.quality, options)
    if encoding.max_bytes is None or len(data) <= encoding.max_bytes:
        return data
    options = replace(options, high_effort=False)  # leaves time for more attempts
    qualities = range(1, max(2, encoding.quality))
    return _search_best_fit(
        lambda quality: write(frames, quality, options),
        qualities,
        encoding.max_bytes,
        attempt_count,
    )


def _encode_png(
    frames: list[Image.Image],
    encoding: Encoding,
    image: DecodedImage,
    options: FileOptions,
    attempt_count: int,
) -> bytes:
    if len(frames) > 1 or frames[0].width * frames[0].height > MAX_PALETTE_PIXELS:
        return write_png(frames, options)
    quantized = _quantize_faithfully(frames[0], image) if encoding.allow_palette else None
    data = write_png([quantized] if quantized else frames, options)
    if encoding.max_bytes is None or len(data) <= encoding.max_bytes:
        return data
    quantize = ColorRuns(frames[0]).quantize
    smaller = _search_best_fit(
        lambda color_count: write_png([quantize(color_count)], options),
        _PALETTE_SIZES,
        encoding.max_bytes,
        attempt_count,
    )
    return min(data, smaller, key=len)


def _quantize_faithfully(frame: Image.Image, image: DecodedImage) -> Image.Image | None:
    """A frame that has few colours, or few pixels, is quickly given a palette of its own."""
    is_large = frame.width * frame.height >= MIN_SHARED_PALETTE_PIXELS
    is_costly = frame.mode == "RGB" and is_large and frame.getcolors(_PALETTE_SIZES[-1]) is None
    quantized = image.shared_palettes.quantize_faithfully(frame) if is_costly else None
    return quantized or ColorRuns(frame).quantize_faithfully()


def _search_best_fit(
    write: Callable[[int], bytes], levels: Sequence[int], max_bytes: int, attempt_count: int
) -> bytes:
    """Bisects ascending `levels` for the highest that fits, and falls back to the lowest."""
    best = None
    low, high = 1, len(levels)
    for _ in range(attempt_count - 2):  # the caller's attempt and the fallback count too
        if low >= high:
            break
        middle = (low + high) // 2
        data = write(levels[middle])
        if len(data) <= max_bytes:
            best = data
            low = middle + 1
        else:
            high = middle
    return best or write(levels[0])


def encode_grayscale_png(image: Image.Image) -> bytes:
    file = io.BytesIO()
    image.save(file, "png", compress_level=1, compress_type=zlib.Z_RLE)
    return file.getvalue()
