"""Separates a graphic's content from its background and frame, by pixels alone."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from keepsight.domain.geometry import X_AXIS, Y_AXIS, PixelSize, Rect
from keepsight.imaging.color import Color
from keepsight.imaging.placeholder import find_dominant_color
from keepsight.imaging.resample import fit_within, resample
from keepsight.planning.arrays import (
    Mask,
    compute_contrast,
    crop_array,
    find_mask_bounds,
    find_runs,
    reduce_squares,
)
from keepsight.planning.parameters import PARAMETERS

_PIXELS = PARAMETERS.pixels
RINGING_RADIUS = 7  # pixels; ringing stays inside an 8x8 block
SOLID_SIDE = 4  # pixels
MAX_FRAME_GAP = 6  # pixels between the lines of a double frame, or a line and its ringing


class Foreground:
    """Rectangles are in pixels of `image`: the analysis image, in the source's aspect ratio."""

    def __init__(
        self, analysis_image: Image.Image, source_size: PixelSize, box: Rect[int] | None = None
    ) -> None:
        """`box`, in source pixels, counts as solid foreground, so that nothing cuts it."""
        self._source_size = source_size
        self.image = _restore_aspect_ratio(analysis_image, source_size)
        self.bounds = Rect(0, 0, *self.image.size)
        self.box = None
        if box:
            scaled = box.scale(*np.divide(self.image.size, source_size).tolist())
            self.box = scaled.expand(0.51, 0.51).round().intersect(self.bounds)

    @cached_property
    def background(self) -> Color:
        """The commonest colour along the innermost uniform lines, which lie inside any frame."""
        insets = [max(depth - 1, 0) for depth in self._uniform_depths]
        pixels = crop_array(self.pixels, _inset_rect(self.bounds, insets))
        return find_dominant_color(
            np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
        )

    @cached_property
    def pixels(self) -> NDArray[np.uint8]:
        return np.asarray(self.image)

    @cached_property
    def contrast(self) -> NDArray[np.uint8]:
        return compute_contrast(self.image, Image.new("RGB", self.image.size, self.background))

    @cached_property
    def interior(self) -> Rect[int]:
        """The bounds inside a frame and its shadow, or inside lines along the image's edges."""
        mask = self.contrast > _PIXELS.flat_contrast
        line_ends, frame_ends = [], []
        for side, depth in enumerate(self._uniform_depths):
            lines = _get_lines_from(mask, side)[:depth]
            runs = find_runs(
                lines[:, lines.shape[1] // 3 : -lines.shape[1] // 3].any(axis=1), MAX_FRAME_GAP
            )
            start, end = runs[0] if runs and runs[0][1] < depth else (0, 0)
            # A coloured line may be data, unless it is part of a closed frame.
            pixels = _get_lines_from(self.pixels, side)[start:end, lines.shape[1] // 2]
            frame_ends.append(end)
            end = 0 if self._count_colored(pixels) else end
            line_ends.append(end if end and lines[start:end].mean(axis=1).max() > 0.97 else 0)
        interior = None
        if all(frame_ends):
            interior = self._clear_corners(_inset_rect(self.bounds, frame_ends))
        interior = interior or _inset_rect(self.bounds, line_ends)
        return interior.union(self.box) if self.box else interior

    @cached_property
    def mask(self) -> Mask:
        """The pixels of the interior that stand out by more than JPEG ringing explains."""
        is_visible = self.contrast > _PIXELS.foreground_contrast
        nearby = reduce_squares(np.pad(self.contrast, RINGING_RADIUS), 2 * RINGING_RADIUS + 1)
        is_mark = is_visible & (self.contrast > nearby // _PIXELS.ringing_ratio)
        # Ringing oscillates, so it fills no square, unlike a pale panel behind text.
        solid = reduce_squares(is_visible, SOLID_SIDE, np.minimum)
        if solid.size:
            is_mark |= reduce_squares(np.pad(solid, SOLID_SIDE - 1), SOLID_SIDE)
        mask = np.zeros_like(is_mark)
        crop_array(mask, self.interior)[:] = crop_array(is_mark, self.interior)
        if self.box:
            crop_array(mask, self.box).fill(True)
        return mask

    @cached_property
    def content(self) -> Rect[int] | None:
        """The foreground's bounds, or None if the background is not flat enough to move it on."""
        tiles = Image.fromarray(self.mask.view(np.uint8) * np.uint8(255)).reduce(8)
        levels = np.asarray(Image.fromarray(self.contrast).reduce(8))[np.asarray(tiles) == 0]
        is_shaded = (levels >= _PIXELS.flat_contrast) & (levels <= _PIXELS.foreground_contrast)
        return find_mask_bounds(self.mask) if len(levels) and is_shaded.mean() < 0.15 else None

    @property
    def has_colored_frame(self) -> bool:
        left, top, right, bottom = self.interior
        row, column = self.pixels[(top + bottom) // 2], self.pixels[:, (left + right) // 2]
        frame = np.concatenate([row[:left], row[right:], column[:top], column[bottom:]])
        return self._count_colored(frame) > 0

    def split(self, rect: Rect[int], axis: int, min_gap: float = 1) -> list[Rect[int]]:
        """Returns the tight bounds of the parts of `rect` that gutters separate along `axis`."""
        parts = []
        for start, end in find_runs(crop_array(self.mask, rect).any(axis=axis), min_gap):
            part = rect.with_span(axis, rect[axis] + start, rect[axis] + end)
            occupied = np.flatnonzero(crop_array(self.mask, part).any(axis=1 - axis))
            first, last = (rect[1 - axis] + int(occupied[index]) for index in (0, -1))
            parts.append(part.with_span(1 - axis, first, last + 1))
        return parts

    def count_colored_pixels(self, rect: Rect[int]) -> int:
        """Counts the pixels whose hue differs from the background's."""
        # The blur cancels the opposite fringes of subpixel antialiasing on grey text.
        blurred = self.image.crop(rect).filter(ImageFilter.BoxBlur((1, 0)))
        return self._count_colored(np.asarray(blurred)[crop_array(self.mask, rect)])

    def to_source(self, rect: Rect[int]) -> Rect[int]:
        width, height = self._source_size
        return rect.scale(width / self.bounds.width, height / self.bounds.height).round()

    @cached_property
    def _uniform_depths(self) -> list[int]:
        """For the left, top, right and bottom: how many outer lines are uniform between corners."""
        gray = np.asarray(self.image.convert("L"))
        depths = []
        for side in range(4):
            lines = _get_lines_from(gray, side)
            limit = round(max(gray.shape) * _PIXELS.max_frame_share)
            corner = min(limit, lines.shape[1] // 5)
            middles = lines[: min(limit, len(lines) // 4), corner : lines.shape[1] - corner]
            is_uniform = np.ptp(middles, axis=1) <= _PIXELS.foreground_contrast
            depths.append(int(np.append(is_uniform, False).argmin()))
        return depths

    def _count_colored(self, pixels: NDArray[np.uint8]) -> int:
        red, green, blue = (pixels.astype(np.int16) - np.array(self.background, np.int16)).T
        chroma = np.maximum(np.maximum(red, green), blue) - np.minimum(np.minimum(red, green), blue)
        return int((chroma > _PIXELS.color_contrast).sum())

    def _clear_corners(self, rect: Rect[int]) -> Rect[int] | None:
        """Shrinks `rect` past a frame's rounded corners. Returns None if content comes first."""
        noise = max(_PIXELS.foreground_contrast, int(self.contrast.max()) // _PIXELS.ringing_ratio)
        for _ in range(min(rect.size) // 10):
            contrast = crop_array(self.contrast, rect)
            edges = [contrast[0], contrast[-1], contrast[:, 0], contrast[:, -1]]
            if max(edge.max() for edge in edges) <= noise:
                return rect
            middles = (edge[len(edge) // 8 : -len(edge) // 8] for edge in edges)
            if max(middle.max() for middle in middles) > noise:
                break
            rect = rect.expand(-1, -1)
        return None


def _restore_aspect_ratio(image: Image.Image, source_size: PixelSize) -> Image.Image:
    """The analysis image is stretched if the source is elongated, and enlarged if it is small."""
    size = min(fit_within(source_size, image.size), source_size)
    if max(image.width - size[X_AXIS], image.height - size[Y_AXIS]) <= 1:
        return image if image.size <= source_size else image.resize(size, Image.Resampling.NEAREST)
    # Filtering an enlargement again would blur the gaps between lines and words.
    is_enlarged = size == source_size
    return image.resize(size, Image.Resampling.NEAREST) if is_enlarged else resample(image, size)


def _get_lines_from[T: np.generic](array: NDArray[T], side: int) -> NDArray[T]:
    """Returns the lines parallel to the left, top, right or bottom `side`, outermost first."""
    lines = array if side % 2 == Y_AXIS else array.swapaxes(0, 1)
    return lines[::-1] if side >= 2 else lines


def _inset_rect(rect: Rect[int], insets: list[int]) -> Rect[int]:
    left, top, right, bottom = insets
    return Rect(rect.left + left, rect.top + top, rect.right - right, rect.bottom - bottom)
