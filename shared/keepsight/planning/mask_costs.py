"""A window's costs from the face and subject masks, which hold more than their boxes do."""

import numpy as np

from keepsight.domain.geometry import Y_AXIS
from keepsight.planning.arrays import Vector, integrate_cells, sum_at_edges
from keepsight.planning.context import PlanningContext, cache_in_context
from keepsight.planning.objective import SLICE_SATURATION
from keepsight.planning.parameters import PARAMETERS, Weights

_FRAMING = PARAMETERS.framing


def compute_mask_damage(
    context: PlanningContext,
    weights: Weights,
    axis: int,
    crop_starts: Vector,
    starts: Vector,
    ends: Vector,
) -> Vector:
    """`crop_starts` are the positions that the largest crop can take, from 0."""
    sliced = sum_at_edges(_get_face_counts(context, axis), starts, ends)
    profile, blurred = _get_subject_profiles(context, axis)
    crop_ends = crop_starts + 1 - crop_starts[-1]
    best_share = integrate_cells(profile, crop_starts, crop_ends).max()
    fit = np.interp(best_share, [_FRAMING.min_subject_fit, 1], [0, 1])
    best_share = integrate_cells(blurred, crop_starts, crop_ends).max()
    lost = (best_share - integrate_cells(blurred, starts, ends)) / SLICE_SATURATION
    damage = weights.face_crossing * sliced + weights.subject_slice * fit * np.sqrt(lost.clip(0, 1))
    if axis == Y_AXIS and not context.main_faces:
        # Where only a part fits, the top is kept: a head, a roof or a crown is there.
        above = integrate_cells(profile, np.zeros_like(starts), starts) / _FRAMING.head_share
        damage += weights.subject_top_loss * (1 - fit) * np.sqrt(above.clip(0, 1))
    return np.asarray(damage)


@cache_in_context
def _get_face_counts(context: PlanningContext, axis: int) -> Vector:
    """Returns the expected number of faces on each boundary between lines of the mask.

    That is the sum of the mask's peaks along a line, so faces too faint or too close together to
    be elements count too.
    """
    mask = np.square(context.analysis.get_channel("face"), dtype=np.float64)
    counts = np.diff(mask, axis=axis, prepend=0).clip(0).sum(axis=axis)
    return np.pad((counts[1:] + counts[:-1]) / 2, 1)


@cache_in_context
def _get_subject_profiles(context: PlanningContext, axis: int) -> tuple[Vector, Vector]:
    """Returns each line's share of the subject, and that blurred by the mask's usual error."""
    mask = (context.analysis.get_channel("subject") - _FRAMING.subject_threshold).clip(0)
    profile = mask.sum(axis=axis, dtype=np.float64)
    profile /= max(profile.sum(), 1)
    positions = np.linspace(0, 1, len(profile))
    kernel = np.exp(-np.abs(positions[:, None] - positions) / _FRAMING.subject_error)
    return profile, profile / kernel.sum(axis=1) @ kernel
