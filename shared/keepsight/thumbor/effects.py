"""Applies a URL's flips and filters to a drawn frame, in the URL's order."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from PIL import Image, ImageFilter, ImageOps

from keepsight.domain.geometry import PixelSize
from keepsight.imaging.color import flatten
from keepsight.imaging.resample import resample
from keepsight.planning.pad import get_border_color
from keepsight.planning.plan import Plan
from keepsight.rendering.budget import count_megapixels
from keepsight.rendering.jobs import Effect
from keepsight.rendering.padding import create_blurred_background
from keepsight.rendering.watermark import Watermark
from keepsight.settings.limits import Limits
from keepsight.thumbor import color_filters
from keepsight.thumbor.filters import FilterCall
from keepsight.thumbor.grammar import ImageRequest
from keepsight.thumbor.overlay_filters import draw_nine_patch, draw_watermark, round_corners

MAX_BLUR_RADIUS = 150  # thumbor's limit
_COLOR_FILTERS: dict[str, Callable[..., Image.Image]] = {
    "brightness": color_filters.adjust_brightness,
    "colorize": color_filters.colorize,
    "contrast": color_filters.adjust_contrast,
    "curve": color_filters.apply_curves,
    "equalize": color_filters.equalize_histogram,
    "grayscale": color_filters.convert_to_grayscale,
    "noise": color_filters.add_noise,
    "rgb": color_filters.adjust_channels,
    "round_corner": round_corners,
    "saturation": color_filters.adjust_saturation,
    "sharpen": color_filters.sharpen,
}
# Seconds per megapixel, as in `rendering.budget`.
_DEFAULT_RATE = 0.04
_RATES = {"blur": 0.1, "saturation": 0.08, "sharpen": 0.5, "watermark": 0.08, "frame": 0.1}
_KERNEL_VALUE_RATE = 0.012


@dataclass
class _Canvas:
    """The area to which `fill` extends a frame."""

    size: PixelSize
    x: float = 0.5  # the fraction of the spare width that lies left of the frame
    y: float = 0.5


def create_filter_effect(
    request: ImageRequest, canvas_size: PixelSize, overlays: Mapping[str, Watermark], limits: Limits
) -> Effect:
    def apply_filters(frame: Image.Image, plan: Plan) -> Image.Image:
        canvas = _Canvas(canvas_size if request.fit else frame.size)
        if (placed := plan.placed) and request.filters.has_effect("fill"):
            # `fill` replaces the plan's padding.
            canvas.x = placed.left / max(1, frame.width - placed.width)
            canvas.y = placed.top / max(1, frame.height - placed.height)
            frame = frame.crop(placed)
        if request.mirror:
            frame = ImageOps.mirror(frame)
            canvas.x = 1 - canvas.x
        if request.flip:
            frame = ImageOps.flip(frame)
            canvas.y = 1 - canvas.y
        for call in request.filters.effects:
            frame = _apply_filter(frame, call, canvas, overlays, limits)
        return frame

    rate = sum(map(_estimate_rate, request.filters.effects))
    return Effect(apply_filters, rate * count_megapixels(canvas_size))


def adds_transparency(call: FilterCall) -> bool:
    is_transparent_fill = call.name == "fill" and call.arguments[0] == "transparent"
    return is_transparent_fill or (call.name == "round_corner" and bool(call.arguments[-1]))


def _estimate_rate(call: FilterCall) -> float:
    kernel_size = len(call.arguments[0]) if call.name == "convolution" else 0
    return _RATES.get(call.name, _DEFAULT_RATE) + kernel_size * _KERNEL_VALUE_RATE


def _apply_filter(
    frame: Image.Image,
    call: FilterCall,
    canvas: _Canvas,
    overlays: Mapping[str, Watermark],
    limits: Limits,
) -> Image.Image:
    arguments = call.arguments
    match call.name:
        case "background_color":
            return flatten(frame, *arguments)
        case "blur":
            return _blur(frame, *arguments)
        case "convolution" if frame.mode == "RGBa":
            return color_filters.convolve(frame.convert("RGBA"), *arguments).convert("RGBa")
        case "convolution":
            return color_filters.convolve(frame, *arguments)
        case "fill":
            return _fill(frame, canvas, *arguments)
        case "frame":
            return draw_nine_patch(frame, overlays[arguments[0]], limits)
        case "proportion":
            return _scale(frame, *arguments)
        case "rotate":
            return _rotate(frame, canvas, *arguments)
        case "round_corner" if adds_transparency(call):
            return round_corners(frame, *arguments)
        case "watermark":
            return draw_watermark(frame, overlays[arguments[0]], *arguments[1:])
    return _apply_color_filter(frame, _COLOR_FILTERS[call.name], arguments)


def _apply_color_filter(
    frame: Image.Image, function: Callable[..., Image.Image], arguments: tuple[Any, ...]
) -> Image.Image:
    if frame.mode == "RGB":
        return function(frame, *arguments)
    result = function(frame.convert("RGBA").convert("RGB"), *arguments)
    result.putalpha(frame.getchannel("a"))
    return result.convert("RGBa")


def _blur(frame: Image.Image, radius: float, sigma: float | None) -> Image.Image:
    sigma = sigma or radius
    radius = min(radius, MAX_BLUR_RADIUS)
    # thumbor truncates its Gaussian at the radius, which limits the deviation to about this.
    max_sigma = (radius * (radius + 1) / 3.4) ** 0.5
    return frame.filter(ImageFilter.GaussianBlur(min(sigma, max_sigma)))


def _scale(frame: Image.Image, factor: float) -> Image.Image:
    """As in thumbor, a factor that would enlarge the frame or leave no pixels is ignored."""
    width, height = (int(side * factor) for side in frame.size)
    return resample(frame, (width, height)) if factor < 1 and min(width, height) > 0 else frame


def _rotate(frame: Image.Image, canvas: _Canvas, degrees: int) -> Image.Image:
    for _ in range(degrees // 90):
        canvas.size = canvas.size[::-1]
        canvas.x, canvas.y = canvas.y, 1 - canvas.x
    return frame.rotate(degrees, expand=True)


def _fill(
    frame: Image.Image, canvas: _Canvas, color: str, fills_transparency: bool | None
) -> Image.Image:
    size = (max(canvas.size[0], frame.width), max(canvas.size[1], frame.height))
    if color == "transparent":
        background = Image.new("RGBA", size)
    elif color == "blur":
        background = create_blurred_background(flatten(frame, "white"), size)
    elif color == "auto":
        background = Image.new("RGB", size, get_border_color(flatten(frame, "white")))
    else:
        background = Image.new("RGB", size, color)
    corner = (
        int((size[0] - frame.width) * canvas.x + 0.001),
        int((size[1] - frame.height) * canvas.y + 0.001),
    )
    if background.mode == "RGB" and (frame.mode == "RGB" or fills_transparency):
        background.paste(frame, corner, frame if frame.mode == "RGBa" else None)
        return background
    background = background.convert("RGBA")
    background.paste(frame.convert("RGBA"), corner)
    return background.convert("RGBa")
