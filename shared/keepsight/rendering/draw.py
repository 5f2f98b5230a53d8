"""Draws a plan."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from keepsight.domain.geometry import Rect, get_bounds
from keepsight.imaging.decoded_image import DecodedImage
from keepsight.planning.plan import Fade, Plan
from keepsight.rendering.padding import pad_content

# Carving resamples the source to the result's scale, in strips of at most this many pixels.
MAX_CARVE_STRIP_PIXELS = 4_000_000
# A line that is carved to a sliver is read at no more than this multiple of its final length.
MAX_CARVE_RATIO = 16


def draw_plan(image: DecodedImage, plan: Plan, frame: int = 0) -> Image.Image:
    """Returns an `RGB` or premultiplied `RGBa` image of `plan.size`."""
    if plan.seams is not None:
        return _draw_carved(image, plan, plan.seams, frame)
    tiles = [
        image.resample_region(Rect(*block.source).scale(1, 1), Rect(*block.target).size, frame)
        for block in plan.blocks
    ]
    placed = get_bounds(Rect(*block.target) for block in plan.blocks)
    content = tiles[0]
    if len(tiles) > 1:
        color = plan.fill if isinstance(plan.fill, tuple) and not image.has_alpha else 0
        if color and not plan.background:  # saves copying the content onto the same colour
            placed = Rect(0, 0, *plan.size)
        content = Image.new(content.mode, placed.size, color)
        for block, tile in zip(plan.blocks, tiles, strict=True):
            mask = _create_fade_mask(plan.fades, Rect(*block.source), tile.size)
            content.paste(tile, Rect(*block.target).translate(-placed.left, -placed.top)[:2], mask)
    return pad_content(content, placed, plan)


def _create_fade_mask(
    fades: tuple[Fade, ...], source: Rect[int], size: tuple[int, int]
) -> Image.Image | None:
    """Returns the block's opacity, or None if no fade starts at one of its edges."""
    touching = [fade for fade in fades if fade.position in source[fade.axis :: 2]]
    if not touching:
        return None
    opacities = [np.ones(side) for side in size]
    for axis, position, length in touching:
        distances = np.abs(np.linspace(source[axis], source[axis + 2], size[axis]) - position)
        opacities[axis] *= np.clip(distances / length, 0, 1)
    return Image.fromarray((np.outer(opacities[1], opacities[0]) * 255).astype(np.uint8))


def _draw_carved(
    image: DecodedImage, plan: Plan, seams: NDArray[np.float32], frame: int
) -> Image.Image:
    """Follows the seams, which were found on a small grid, smoothly at full size."""
    is_narrowed = image.size[0] * plan.size[1] > image.size[1] * plan.size[0]

    def orient[T](along: T, across: T) -> tuple[T, T]:
        """Converts between (x, y) and (along the lines, across them), in either direction."""
        return (along, across) if is_narrowed else (across, along)

    length, line_count = orient(*plan.size)
    source_length, source_line_count = orient(*image.size)
    full_length = round(line_count * source_length / source_line_count)
    full_length = max(
        length, min(full_length, length * MAX_CARVE_RATIO, max(source_length, 2 * length))
    )
    if full_length < source_length and line_count > source_line_count:
        # In one step, the resampler would multiply the lines first, at the source's length.
        shortened = image.resample_frame(orient(full_length, source_line_count), frame)
        image, frame = DecodedImage(image.size, [shortened], Rect(0.0, 0.0, *shortened.size)), 0
    strip_line_count = max(1, MAX_CARVE_STRIP_PIXELS // full_length)
    result = Image.new(image.frames[frame].mode, plan.size)
    for first in range(0, line_count, strip_line_count):
        count = min(strip_line_count, line_count - first)
        start, end = first / line_count, (first + count) / line_count
        left, top = orient(0.0, start * source_line_count)
        right, bottom = orient(float(source_length), end * source_line_count)
        strip = image.resample_region(
            Rect(left, top, right, bottom), orient(full_length, count), frame
        )
        # Interpolating the displacement, not the destination, keeps the ends from smearing.
        seam_box = (0, start * seams.shape[0], seams.shape[1], end * seams.shape[0])
        shifts = Image.fromarray(seams).resize((length, count), Image.Resampling.BILINEAR, seam_box)
        pixels = np.asarray(strip) if is_narrowed else np.asarray(strip).swapaxes(0, 1)
        carved = np.empty((count, length, pixels.shape[2]), np.uint8)
        for line, shift in enumerate(np.asarray(shifts)):
            origins = np.rint(np.arange(length) + shift * (full_length - length)).astype(np.intp)
            carved[line] = pixels[line].take(origins, axis=0, mode="clip")
        data = (carved if is_narrowed else carved.swapaxes(0, 1)).tobytes()
        tile = Image.frombytes(result.mode, orient(length, count), data)
        result.paste(tile, orient(0, first))
    return result
