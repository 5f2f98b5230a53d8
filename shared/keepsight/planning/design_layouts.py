"""Lists the ways to arrange a design's blocks on its flat background."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from math import log

from keepsight.domain.geometry import AXES, X_AXIS, Y_AXIS, Rect, get_bounds
from keepsight.planning.arrangement import Arrangements, Group, create_block, stack_groups
from keepsight.planning.arrays import crop_array
from keepsight.planning.context import PlanningContext, cache_in_context
from keepsight.planning.parameters import PARAMETERS

_LAYOUTS, _DESIGNS = PARAMETERS.layouts, PARAMETERS.designs
MAX_CUT_COUNT = 4  # only the widest gutters are considered


@cache_in_context
def get_design_arrangements(context: PlanningContext) -> Arrangements | None:
    content = context.foreground.content
    if content is None:
        return None
    groups = [_create_part(context, content)]
    interior, bounds = context.foreground.interior, context.foreground.bounds
    if any(groups[0].bleeds[side] and interior[side] != bounds[side] for side in range(4)):
        return None  # the frame is part of the artwork
    for axis in AXES:
        groups += _arrange_along(context, content, axis)
    return Arrangements(context, groups)


def _arrange_along(context: PlanningContext, content: Rect[int], axis: int) -> Iterator[Group]:
    """Yields the parts along `axis` with narrower gutters, and set along the other axis."""
    foreground = context.foreground
    parts = foreground.split(content, axis, _DESIGNS.min_gutter * foreground.bounds.area**0.5)
    if len(parts) == 1:
        return
    yield _join_parts(context, parts, axis)
    gutters = {
        index + 1: after[axis] - before[axis + 2]
        for index, (before, after) in enumerate(pairwise(parts))
        if _is_separable(context, before, after, axis)
    }
    gap = _DESIGNS.max_gutter * max(context.size)
    for cut in sorted(gutters, key=gutters.__getitem__)[-MAX_CUT_COUNT:]:
        first, second = (_join_parts(context, each, axis) for each in (parts[:cut], parts[cut:]))
        weights = [sum(item.weight for item in group.items) for group in (first, second)]
        if min(weights) < _DESIGNS.min_group_importance * sum(weights):
            continue
        # A narrow gutter is likelier than a wide one to separate a heading from its subject.
        move_cost = _LAYOUTS.move_cost * (1 + max(gutters.values()) / gutters[cut])
        for scale in _DESIGNS.group_scales:
            cost = move_cost + _DESIGNS.rescale_cost * abs(log(scale))
            yield stack_groups([first.scale(scale), second], 1 - axis, [gap], 0.5, cost)


def _is_separable(context: PlanningContext, before: Rect[int], after: Rect[int], axis: int) -> bool:
    """A gutter inside a headline or paragraph is not, nor is one between a table's columns."""
    foreground = context.foreground
    if (
        axis == X_AXIS
        and min(len(foreground.split(part, Y_AXIS, 3)) for part in (before, after)) > 3
    ):
        return False
    text = context.analysis.get_channel("text")
    middle = (before[axis + 2] + after[axis]) / 2 / foreground.bounds.size[axis]
    index = int(middle * len(text))
    gutter = Rect(0, 0, len(text), len(text)).with_span(axis, index, index + 1)
    return bool(crop_array(text, gutter).max() < 0.5)


def _join_parts(context: PlanningContext, parts: list[Rect[int]], axis: int) -> Group:
    """Keeps the parts' order and alignment, and narrows the wide gutters between them."""
    max_gutter = _DESIGNS.max_gutter * max(context.foreground.bounds.size)
    merged = parts[:1]
    for part in parts[1:]:
        is_near = part[axis] - merged[-1][axis + 2] <= max_gutter
        merged.append(get_bounds([merged.pop(), part]) if is_near else part)
    gaps = [_DESIGNS.max_gutter * max(context.size)] * (len(merged) - 1)
    return stack_groups([_create_part(context, part) for part in merged], axis, gaps)


@cache_in_context
def _create_part(context: PlanningContext, rect: Rect[int]) -> Group:
    foreground = context.foreground
    weight = context.compute_importance([foreground.to_source(rect)])
    bleeds = tuple(edge == limit for edge, limit in zip(rect, foreground.interior, strict=True))
    return replace(create_block(context, rect, weight + 1e-6), bleeds=bleeds)
