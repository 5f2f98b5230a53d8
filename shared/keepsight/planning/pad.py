"""Shows a window that lacks the result's aspect ratio, and selects what fills the rest."""

from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from keepsight.domain.geometry import AXES, X_AXIS, PixelSize, Rect
from keepsight.domain.manifest import Span
from keepsight.domain.sizes import Method
from keepsight.imaging.color import Color
from keepsight.imaging.placeholder import find_dominant_color
from keepsight.planning.arrays import find_runs
from keepsight.planning.context import PlanningContext
from keepsight.planning.parameters import PARAMETERS
from keepsight.planning.plan import FULL_FRAME, Fill, Placement, Plan

_PIXELS = PARAMETERS.pixels
HAIRLINE_WIDTH = 3  # in pixels of the analysis image
type Line = NDArray[np.int16]  # of RGB pixels


def plan_padded_window(
    context: PlanningContext, window: Rect[int], size: PixelSize, margin: float | None = None
) -> Plan:
    columns, rows = ([window.get_span(axis)] for axis in AXES)
    return plan_grid(context, "pad", columns, rows, size, margin)


def plan_grid(
    context: PlanningContext,
    method: Method,
    columns: list[Span],
    rows: list[Span],
    size: PixelSize,
    margin: float | None = None,
) -> Plan:
    """Joins the given columns and rows of the source, and centres them in the result."""
    offsets = [[0, *accumulate(end - start for start, end in spans)] for spans in (columns, rows)]
    joined = (offsets[0][-1], offsets[1][-1])
    target, fill = FULL_FRAME, None
    is_exact = any(
        round(joined[1 - axis] * size[axis] / size[1 - axis]) == joined[axis] for axis in AXES
    )
    if margin or not is_exact:
        scale = compute_fit_scale(joined, size, margin or 0)
        target = FULL_FRAME.expand(*((joined[axis] * scale / size[axis] - 1) / 2 for axis in AXES))
        fill = select_fill(
            context, Rect(columns[0][0], rows[0][0], columns[-1][1], rows[-1][1]), target
        )
    xs, ys = (
        [target[axis] + target.size[axis] * offset / joined[axis] for offset in offsets[axis]]
        for axis in AXES
    )
    placements = tuple(
        Placement(Rect(left, top, right, bottom), Rect(x0, y0, x1, y1))
        for (top, bottom), (y0, y1) in zip(rows, pairwise(ys), strict=True)
        for (left, right), (x0, x1) in zip(columns, pairwise(xs), strict=True)
    )
    return Plan(method, size, placements, fill)


def plan_viewport(
    context: PlanningContext, method: Method, viewport: Rect[float], size: PixelSize
) -> Plan:
    """`viewport`, in source pixels, becomes the result. Its part outside the source is filled."""
    window, target = context.bounds, FULL_FRAME
    for axis in AXES:
        start, end = viewport.get_span(axis)
        first = min(max(round(start), 0), context.size[axis] - 1)
        last = max(min(round(end), context.size[axis]), first + 1)
        window = window.with_span(axis, first, last)
        low = -start / (end - start) if start < -0.5 else 0.0
        high = (last - start) / (end - start) if end > last + 0.5 else 1.0
        target = target.with_span(axis, low, high)
    fill = None if target == FULL_FRAME else select_fill(context, window, target)
    return Plan(method, size, (Placement(window, target),), fill)


def compute_fit_scale(content: tuple[float, float], size: PixelSize, margin: float) -> float:
    """Returns the scale at which `content` fits inside `margin`, a share of the shorter side."""
    return min((size[axis] - 2 * margin * min(size)) / content[axis] for axis in AXES)


def select_fill(context: PlanningContext, window: Rect[int], target: Rect[float]) -> Fill:
    """Continues the window's padded edges only where nothing on them would become a streak."""
    sides = [side for side in range(4) if abs(target[side] - FULL_FRAME[side]) > 1e-9]
    if context.kind not in ("photo", "design") or not sides:
        return get_border_color(context.image)
    # A hairline round the image stays a frame, and the colour inside it is continued.
    for inset in (HAIRLINE_WIDTH, 0):
        edges = [_read_edge(context, window, side, inset) for side in sides]
        pixels = np.concatenate(edges)
        color = find_dominant_color(pixels.astype(np.uint8))
        contrasts = np.abs(pixels - color).max(axis=1)
        if (contrasts <= _PIXELS.flat_contrast).mean() >= _PIXELS.flat_edge_share:
            return color
    if context.kind == "photo":
        is_plain = all(np.ptp(edge, axis=0).max() <= 2 * _PIXELS.plain_contrast for edge in edges)
        if is_plain and all(map(_is_smooth, edges)):
            return "edges"
        # A portrait's blurred copy is a skin-coloured smear, so its backdrop is preferred.
        has_backdrop = (contrasts <= _PIXELS.plain_contrast).mean() >= _PIXELS.background_edge_share
        return color if has_backdrop and context.main_faces else "blur"
    if all(
        _is_smooth(edge) or _has_bands(edge, _read_edge(context, window, (side + 2) % 4))
        for side, edge in zip(sides, edges, strict=True)
    ):
        return "edges"
    background_share = (contrasts <= _PIXELS.foreground_contrast).mean()
    return color if background_share >= _PIXELS.background_edge_share else "blur"


def get_border_color(image: Image.Image) -> Color:
    """Samples a little way in too, so that a thin frame does not pass for the background."""
    pixels = np.asarray(image.resize((96, 96), Image.Resampling.NEAREST))[..., :3]
    indexes = [0, 1, 2, -3, -2, -1]
    return find_dominant_color(np.concatenate([pixels[indexes], pixels[:, indexes].swapaxes(0, 1)]))


def _read_edge(context: PlanningContext, window: Rect[int], side: int, inset: int = 0) -> Line:
    """Returns the line that is `inset` pixels inside the left, top, right or bottom `side`."""
    image, axis = context.image, side % 2
    rect = context.to_fractions(window).scale(*image.size).round()
    left, top = min(rect.left, image.width - 1), min(rect.top, image.height - 1)
    rect = Rect(left, top, max(rect.right, left + 1), max(rect.bottom, top + 1))
    inset = min(inset, rect.size[axis] - 1)
    position = rect[side] + inset if side < 2 else rect[side] - 1 - inset
    line = np.asarray(image.crop(rect.with_span(axis, position, position + 1)), np.int16)
    return line[:, 0] if axis == X_AXIS else line[0]


def _is_smooth(edge: Line) -> bool:
    """Whether it is a gradient: no steps, and nearly straight over each tenth of its length."""
    step = max(1, len(edge) // 20)
    bends = edge[: -2 * step] + edge[2 * step :] - 2 * edge[step:-step]
    if np.abs(bends).max(initial=0) > _PIXELS.foreground_contrast:
        return False
    return bool(np.abs(edge[2:] - edge[:-2]).max(initial=0) <= _PIXELS.flat_contrast)


def _has_bands(edge: Line, opposite: Line) -> bool:
    """Whether it shows a few flat bands, such as a header, that also reach the opposite edge."""
    is_flat = np.abs(np.diff(edge, axis=0)).max(axis=1) <= 1
    bands = [end - start for start, end in find_runs(is_flat) if end - start > len(edge) / 30]
    is_shared = np.abs(edge - opposite).max(axis=1) <= _PIXELS.foreground_contrast
    return len(bands) <= 5 and sum(bands) > 0.92 * len(edge) and bool(is_shared.mean() > 0.99)
