"""A decoded image, and the interface of the decoders."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

from PIL import Image

from keepsight.domain.geometry import PixelSize, Rect
from keepsight.domain.manifest import Description
from keepsight.imaging.color import flatten
from keepsight.imaging.content import (
    LIGHT_BACKGROUND,
    is_heavy_as_png,
    measure_continuous_tone,
    select_background,
)
from keepsight.imaging.palette import SharedPalettes
from keepsight.imaging.resample import resample

ANALYSIS_IMAGE_SIDE = 576
MIN_ANALYSIS_IMAGE_SIDE = 288
MAX_RASTERIZATION_PIXELS = 8192**2
MAX_RASTERIZATION_SIDE = 32_000
# A result is drawn from the analysis image if that has this many pixels for each of its own.
MIN_THUMBNAIL_OVERSAMPLING = 1.3
MIN_ILLUSTRATED_TONE = 0.06  # the continuous-tone share from which a graphic may hold photos


@dataclass(frozen=True)
class DecodedImage:
    """Upright sRGB frames, `RGB` or premultiplied `RGBa`, often smaller than the source."""

    size: PixelSize  # of the source
    frames: list[Image.Image]
    extent: Rect[float]  # of the source in a frame; a reduced JPEG ends in a partial pixel
    durations: tuple[int, ...] = ()  # milliseconds
    play_count: int = 0  # 0 is forever

    @property
    def has_alpha(self) -> bool:
        return self.frames[0].mode == "RGBa"

    def resample_region(self, region: Rect[float], size: PixelSize, frame: int = 0) -> Image.Image:
        """Draws `region`, which is in source pixels, at `size`."""
        if frame == 0 and "analysis_image" in vars(self) and not self.has_alpha:
            small = self.analysis_image
            box = Rect(*region).scale(small.width / self.size[0], small.height / self.size[1])
            oversampling = min(box.width / size[0], box.height / size[1])
            if small.width < self.frames[0].width / 2 and oversampling > MIN_THUMBNAIL_OVERSAMPLING:
                return resample(small, size, box)
        return resample(self.frames[frame], size, self._map_to_frame(region))

    def resample_frame(self, size: PixelSize, frame: int = 0) -> Image.Image:
        return self.resample_region(Rect(0, 0, *self.size), size, frame)

    def crop_to(self, region: Rect[int]) -> DecodedImage:
        """A view in which `region` is the whole source."""
        size = Rect(*region).size
        if size == self.size:
            return self
        return replace(self, size=size, extent=self._map_to_frame(Rect[float](*region)))

    def _map_to_frame(self, region: Rect[float]) -> Rect[float]:
        extent = Rect(*self.extent)
        scaled = Rect(*region).scale(extent.width / self.size[0], extent.height / self.size[1])
        return scaled.translate(extent.left, extent.top)

    @cached_property
    def default_background(self) -> str:
        """The colour under transparency when the user chose none."""
        return select_background(self._small_frame) if self.has_alpha else LIGHT_BACKGROUND

    @cached_property
    def continuous_tone(self) -> float:
        return measure_continuous_tone(self.analysis_image)

    @cached_property
    def is_heavy_as_png(self) -> bool:
        return self.continuous_tone >= MIN_ILLUSTRATED_TONE and is_heavy_as_png(self.analysis_image)

    @cached_property
    def shared_palettes(self) -> SharedPalettes:
        return SharedPalettes(self.analysis_image)

    @cached_property
    def _small_frame(self) -> Image.Image:
        return self.resample_frame(get_analysis_image_size(self.size))

    @cached_property
    def analysis_image(self) -> Image.Image:
        """An opaque copy of the first frame, whose size depends on the source size alone."""
        return flatten(self._small_frame, self.default_background)

    def get_analysis_image(self, frame: int) -> Image.Image:
        small = self.resample_frame(get_analysis_image_size(self.size), frame)
        return flatten(small, self.default_background)


def get_analysis_image_size(source_size: PixelSize) -> PixelSize:
    scale = ANALYSIS_IMAGE_SIDE / max(source_size)
    width, height = (max(MIN_ANALYSIS_IMAGE_SIDE, round(side * scale)) for side in source_size)
    return width, height


def get_rasterization_size(source_size: PixelSize, scale: float) -> PixelSize:
    """The size at which to draw a vector image, capped since a thin one can need any scale."""
    width, height = source_size
    max_area_scale = (MAX_RASTERIZATION_PIXELS / (width * height)) ** 0.5
    scale = min(scale, max_area_scale, MAX_RASTERIZATION_SIDE / max(source_size))
    return max(1, round(width * scale)), max(1, round(height * scale))


class Decoder(Protocol):
    """Constructed from a file's bytes, of which it reads only the header."""

    size: PixelSize
    frame_count: int
    decoding_seconds: float  # an upper estimate

    def read_description(self) -> Description: ...

    def decode(self, scale: float) -> DecodedImage:
        """Returns at least `scale` pixels per source pixel, or the source's full resolution."""
