"""The one objective that scores every candidate: windows, padded windows and arrangements."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from keepsight.domain.geometry import Y_AXIS, Rect
from keepsight.planning.arrays import Vector
from keepsight.planning.context import PlanningContext, cache_in_context
from keepsight.planning.parameters import PARAMETERS, Weights
from keepsight.planning.plan import Plan

_FRAMING = PARAMETERS.framing
REQUIRED_COST = 1000.0  # outweighs every other term
SLICE_SATURATION = 0.1  # cutting off this share of an element incurs its whole slice cost


class Candidate(NamedTuple):
    score: float
    create_plan: Callable[[], Plan]  # only the winner pays for its blocks and fill


class Region(NamedTuple):
    """An element, in fractions of the source, with the costs of cutting it and of dropping it."""

    rect: Rect[float]
    slice_cost: float
    loss_cost: float = 0.0


def compute_scores(
    weights: Weights,
    *,
    importance: Vector | float,
    log_zoom: Vector,
    is_padded: bool,
    damage: Vector,
) -> Vector:
    """`importance` is the share kept, and `damage` the cost of what is cut, dropped or moved."""
    reward = weights.importance * importance + weights.zoom * log_zoom
    return reward - weights.padding * is_padded - damage


def compute_element_damage(
    context: PlanningContext, weights: Weights, axis: int, starts: Vector, ends: Vector
) -> Vector:
    """Returns the cost of each window, which spans `starts` to `ends` along `axis`."""
    lows, highs, slice_costs, loss_costs = _tabulate_regions(context, weights, axis)
    lengths = highs - lows
    shown = (np.minimum(ends, highs) - np.maximum(starts, lows)).clip(0) / lengths
    sliced = np.minimum(np.minimum(shown, 1 - shown) / SLICE_SATURATION, 1)
    damage: Vector = (slice_costs * sliced + loss_costs * (1 - shown)).sum(axis=0)
    if axis == Y_AXIS:
        for face in context.get_elements("face"):
            # A top edge between the brow and the chest leaves a body without its head.
            below_chin = (starts - face.bottom) / face.height
            damage += weights.neck_slice * np.interp(below_chin, [-1, -0.7, 1, 2], [0, 1, 1, 0])
    return damage


def get_facial_features(head: Rect[float]) -> Rect[float]:
    """Returns the part of a head from the forehead to the chin, and between the cheeks."""
    return head.expand(-0.15 * head.width, -0.15 * head.height).translate(0, 0.1 * head.height)


def _add_headroom(context: PlanningContext, face: Rect[float]) -> Rect[float]:
    """Returns the face with space above it, and half as much on its other sides."""
    above = _FRAMING.headroom * face.height
    beside = above * context.size[1] / context.size[0] / 2
    left, top, right, bottom = face.expand(beside, above / 2)
    return Rect(max(left, 0), max(top - above / 2, 0), min(right, 1), min(bottom, 1))


@cache_in_context
def _tabulate_regions(context: PlanningContext, weights: Weights, axis: int) -> Vector:
    """Returns an array of shape (4, region count, 1)."""
    rows = [
        (*rect.get_span(axis), *costs) for rect, *costs in _list_regions(context, weights, axis)
    ]
    return np.array(rows, np.float64).reshape(-1, 4).T[..., None]


def _list_regions(context: PlanningContext, weights: Weights, axis: int) -> list[Region]:
    faces = context.get_elements("face")
    regions = [Region(face, weights.face_slice) for face in faces]
    for face in context.main_faces:
        share = face.area / sum(each.area for each in faces)
        features = get_facial_features(face)
        regions.append(
            Region(features, weights.main_face_slice * share, weights.main_face_loss * share)
        )
        regions.append(Region(_add_headroom(context, face), weights.headroom_slice * share))
    regions += [Region(each, 0, weights.subject_loss) for each in context.get_elements("subject")]
    # Signs and credits in a photo are only text, however prominent.
    title_slice = weights.text_slice if context.kind == "photo" else weights.title_slice
    regions += [Region(each, title_slice) for each in context.get_elements("title")]
    for element_type in ("text", "notes"):
        regions += [Region(each, weights.text_slice) for each in context.get_elements(element_type)]
    if context.box:
        regions.append(Region(context.to_fractions(context.box), 0, REQUIRED_COST))
    return regions
