"""Windows that span the source on one axis, scored along the other."""

import numpy as np

from keepsight.domain.geometry import X_AXIS, Y_AXIS, PixelSize, Rect
from keepsight.domain.manifest import Choice
from keepsight.planning.arrays import Vector, integrate_cells, sum_at_edges
from keepsight.planning.context import PlanningContext, cache_in_context
from keepsight.planning.mask_costs import compute_mask_damage
from keepsight.planning.objective import (
    Candidate,
    compute_element_damage,
    compute_scores,
)
from keepsight.planning.pad import plan_padded_window
from keepsight.planning.parameters import PARAMETERS, Weights
from keepsight.planning.plan import Plan, create_window_plan, get_largest_window

_FRAMING = PARAMETERS.framing
CELL_COUNT = 288
BOUNDARIES = np.linspace(0, 1, CELL_COUNT + 1)
PADDED_POSITION_COUNT = 48


def plan_focus_crop(source: PixelSize, size: PixelSize, choice: Choice) -> Plan:
    """Returns the largest window round the choice's focal point or box. It needs no model."""
    assert choice.focus
    axis, length = find_free_axis(source, size)
    start = (choice.focus.x, choice.focus.y)[axis] - length / 2
    if box := choice.box:
        low, high = Rect(box.left, box.top, box.right, box.bottom).get_span(axis)
        # Keeps the box inside the window or, if the box is larger, the window inside the box.
        earliest, latest = sorted((high - length, low))
        start = min(max(start, earliest), latest)
    return _create_crop_plan(source, size, axis, start)


def find_best_crop(context: PlanningContext, size: PixelSize, weights: Weights) -> Candidate:
    """Slides the largest window of the result's aspect ratio to its best position."""
    axis, length = find_free_axis(context.size, size)
    starts = BOUNDARIES * (1 - length)
    scores = _score_windows(
        context, weights, axis, length, starts, starts + length, is_padded=False
    )
    eligible = scores
    if face := _select_face_of_pair(context, axis, length):
        low, high = face.get_span(axis)
        shown = (np.minimum(starts + length, high) - np.maximum(starts, low)).clip(0) / (high - low)
        eligible = scores + 2 * shown
    best = int(eligible.argmax())
    return Candidate(
        scores[best], lambda: _create_crop_plan(context.size, size, axis, starts[best])
    )


def find_best_padded_window(
    context: PlanningContext, size: PixelSize, weights: Weights, margin: float | None
) -> Candidate:
    """Considers the windows that are longer than the largest crop, up to the whole source."""
    axis, length = find_free_axis(context.size, size)
    positions = _list_cut_positions(context, weights, axis)
    starts, ends = (grid.ravel() for grid in np.meshgrid(positions, positions))
    is_valid = ends - starts >= length
    starts, ends = starts[is_valid], ends[is_valid]
    scores = _score_windows(context, weights, axis, length, starts, ends, is_padded=True)
    best, side = int(scores.argmax()), context.size[axis]
    start = min(int(starts[best] * side), side - 1)
    window = context.bounds.with_span(axis, start, int(np.ceil(ends[best] * side)))
    return Candidate(scores[best], lambda: plan_padded_window(context, window, size, margin))


def find_free_axis(source: PixelSize, size: PixelSize) -> tuple[int, float]:
    """Returns the axis along which the largest window slides, and its length in fractions."""
    window = get_largest_window(source, size)
    axis = X_AXIS if window[X_AXIS] < source[X_AXIS] else Y_AXIS
    return axis, window[axis] / source[axis]


@cache_in_context
def get_framing_profile(context: PlanningContext, axis: int) -> Vector:
    """Returns the share of what a crop should keep that lies in each of `CELL_COUNT` cells."""
    attention = context.analysis.importance.sum(axis=axis, dtype=np.float64)
    profile = attention / attention.sum()
    centers = (np.arange(len(profile)) + 0.5) / len(profile)
    if context.kind == "photo":
        subject = context.analysis.get_channel("subject").sum(axis=axis)
        # The offset keeps a faint or tiny mask from counting in full.
        share = _FRAMING.subject_share
        profile = (1 - share) * profile + share * subject / (subject.sum() + len(subject))
        profile *= np.exp(-_FRAMING.center_bias * (2 * centers - 1) ** 2)
    cells = np.interp((BOUNDARIES[1:] + BOUNDARIES[:-1]) / 2, centers, profile)
    return np.asarray(cells / cells.sum())


def _create_crop_plan(source: PixelSize, size: PixelSize, axis: int, start: float) -> Plan:
    length = get_largest_window(source, size)[axis]
    first = min(max(round(start * source[axis]), 0), source[axis] - length)
    return create_window_plan(Rect(0, 0, *source).with_span(axis, first, first + length), size)


def _score_windows(
    context: PlanningContext,
    weights: Weights,
    axis: int,
    crop_length: float,
    starts: Vector,
    ends: Vector,
    *,
    is_padded: bool,
) -> Vector:
    profile = get_framing_profile(context, axis)
    importance = integrate_cells(profile, starts, ends)
    damage = compute_element_damage(context, weights, axis, starts, ends)
    crop_starts = BOUNDARIES * (1 - crop_length)
    damage += compute_mask_damage(context, weights, axis, crop_starts, starts, ends)
    if weights.crossing:
        damage += _compute_pixel_damage(context, weights, axis, starts, ends)
    else:
        # Relative to the best crop, so that an extreme aspect ratio is no reason to pad.
        best = integrate_cells(profile, crop_starts, crop_starts + crop_length).max()
        importance = np.minimum(importance / best, 1)
    focus = profile**2
    centers = integrate_cells(focus * BOUNDARIES[1:], starts, ends) / integrate_cells(
        focus, starts, ends
    )
    ideal = _FRAMING.ideal_height if context.kind == "photo" and axis == Y_AXIS else 0.5
    damage += weights.off_center * np.abs((centers - starts) / (ends - starts) - ideal)
    log_zoom = -np.log(ends - starts)
    return compute_scores(
        weights, importance=importance, log_zoom=log_zoom, is_padded=is_padded, damage=damage
    )


def _compute_pixel_damage(
    context: PlanningContext, weights: Weights, axis: int, starts: Vector, ends: Vector
) -> Vector:
    """Protects what the model did not find. The root makes even a small logo costly to drop."""
    crossings = context.edges.crossings[axis]
    lost = 1 - (integrate_cells(crossings, starts, ends) + 1) / (crossings.sum() + 1)
    crossed = sum_at_edges(_get_cut_costs(context, axis), starts, ends)
    return np.asarray(weights.crossing * crossed + weights.detail_loss * np.sqrt(lost.clip(0)))


@cache_in_context
def _get_cut_costs(context: PlanningContext, axis: int) -> Vector:
    """From 0 to 1 at each boundary between lines. Edges near a cut count too, to leave a margin."""
    crossings = np.minimum(context.edges.crossings[axis] / 3, 1)
    radius = max(1, len(crossings) // 36)
    padded = np.pad(crossings, radius)
    nearby = np.convolve(padded, np.full(2 * radius, 0.5 / radius), "valid")
    costs = np.maximum(
        nearby, np.minimum(padded[radius - 1 : -radius], padded[radius:][: len(nearby)])
    )
    costs[[0, -1]] = 0
    return np.asarray(costs)


def _list_cut_positions(context: PlanningContext, weights: Weights, axis: int) -> Vector:
    """Returns evenly spread positions; where crossings matter, the cleanest near each."""
    if not weights.crossing:
        extra = context.to_fractions(context.box).get_span(axis) if context.box else ()
        return np.append(np.linspace(0, 1, PADDED_POSITION_COUNT + 1), extra)
    costs = _get_cut_costs(context, axis)
    step = -(-len(costs) // PADDED_POSITION_COUNT)
    chunks = np.pad(costs, (0, -len(costs) % step), constant_values=np.inf).reshape(-1, step)
    cleanest = np.arange(len(chunks)) * step + chunks.argmin(axis=1)
    return np.append(cleanest / (len(costs) - 1), [0, 1])


def _select_face_of_pair(context: PlanningContext, axis: int, length: float) -> Rect[float] | None:
    """Of two similar faces that cannot both fit, returns the one nearer the centre.

    The attention model, like its viewers, favours the brighter face, so it must not decide this.
    """
    faces = context.get_elements("face")
    tallest = max((face.height for face in faces), default=0)
    pair = [face for face in faces if face.height > 0.7 * tallest]
    if len(pair) != 2 or pair[0].union(pair[1]).size[axis] < _FRAMING.pair_spread * length:
        return None
    share = context.compute_importance(face.scale(*context.size).round() for face in pair)
    if share < _FRAMING.pair_share:
        return None
    return min(pair, key=lambda face: abs(sum(face.get_span(axis)) - 1))
