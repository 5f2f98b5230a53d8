"""Composes blocks into groups, and fits the best-scoring group to an aspect ratio."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import log
from typing import NamedTuple

import numpy as np

from keepsight.domain.geometry import AXES, PixelSize, Rect
from keepsight.domain.sizes import Method
from keepsight.planning.context import PlanningContext
from keepsight.planning.objective import Candidate, compute_scores
from keepsight.planning.pad import plan_viewport
from keepsight.planning.parameters import PARAMETERS
from keepsight.planning.plan import Fade, Placement, Plan

_LAYOUTS = PARAMETERS.layouts
FRAME_CLEARANCE = 4  # in pixels of the analysis image


class Item(NamedTuple):
    source: Rect[int]  # in source pixels
    weight: float  # its share of the zoom term
    x: float = 0.0
    y: float = 0.0
    scale: float = 1.0


@dataclass(frozen=True, slots=True)
class Group:
    """Lengths are in source pixels at scale 1."""

    size: tuple[float, float]
    items: tuple[Item, ...]
    # For the left, top, right and bottom: whether the source cuts an object off at that side.
    bleeds: tuple[bool, ...] = (False,) * 4
    cost: float = 0.0
    omitted: tuple[Rect[int], ...] = ()  # foreground that is dropped
    fades: tuple[Fade, ...] = ()
    flexible_x: float | None = None  # the gap at this position widens if there is room

    def scale(self, factor: float) -> Group:
        items = tuple(
            Item(source, weight, x * factor, y * factor, scale * factor)
            for source, weight, x, y, scale in self.items
        )
        size = (self.size[0] * factor, self.size[1] * factor)
        return Group(size, items, self.bleeds, self.cost, self.omitted, self.fades)

    def add_cost(self, cost: float, omitted: Sequence[Rect[int]] = ()) -> Group:
        omitted = (*self.omitted, *omitted)
        return Group(self.size, self.items, self.bleeds, self.cost + cost, omitted, self.fades)


def create_block(context: PlanningContext, rect: Rect[int], weight: float) -> Group:
    """`rect` is in the foreground's pixels."""
    source = context.foreground.to_source(rect)
    return Group(source.size, (Item(source, weight),), cost=_LAYOUTS.block_cost)


def stack_groups(
    groups: Sequence[Group],
    axis: int,
    gaps: Sequence[float],
    alignment: float | None = None,
    cost: float = 0.0,
) -> Group:
    """Sets `groups` one after another along `axis`, with `gaps` between them.

    `alignment` places each on the other axis, from 0 (start) to 1 (end). None keeps the offsets
    that their first blocks have in the source.
    """
    cross = 1 - axis
    breadth = max(group.size[cross] for group in groups)
    if alignment is None:
        firsts = [group.items[0] for group in groups]
        origins = [item.source[cross] - (item.x, item.y)[cross] for item in firsts]
        offsets = [origin - min(origins) for origin in origins]
        breadth = max(
            offset + each.size[cross] for offset, each in zip(offsets, groups, strict=True)
        )
    else:
        shares = [
            0 if each.bleeds[cross] else 1 if each.bleeds[cross + 2] else alignment
            for each in groups
        ]
        offsets = [
            share * (breadth - each.size[cross]) for share, each in zip(shares, groups, strict=True)
        ]
    items: list[Item] = []
    position = 0.0
    for group, offset, gap in zip(groups, offsets, [0, *gaps], strict=True):
        position += gap
        dx, dy = (position, offset)[:: 1 - 2 * axis]
        items += [
            Item(source, weight, x + dx, y + dy, scale)
            for source, weight, x, y, scale in group.items
        ]
        position += group.size[axis]
        cost += group.cost
    bleeds = [any(group.bleeds[side] for group in groups) for side in range(4)]
    bleeds[axis], bleeds[axis + 2] = groups[0].bleeds[axis], groups[-1].bleeds[axis + 2]
    exposed_count = sum(each.bleeds[axis] for each in groups[1:])
    exposed_count += sum(each.bleeds[axis + 2] for each in groups[:-1])
    if alignment is not None:  # a wider neighbour would lose its margin to the cut-off object
        widest = max(groups, key=lambda group: group.size[cross])
        exposed_count += sum(bleeds[side] > widest.bleeds[side] for side in (cross, cross + 2))
    return Group(
        (breadth, position) if axis else (position, breadth),
        tuple(items),
        tuple(bleeds),
        cost + _LAYOUTS.bleed_cost * exposed_count,
        tuple(rect for group in groups for rect in group.omitted),
        tuple(fade for group in groups for fade in group.fades),
    )


class Arrangements:
    """The candidate groups of one image, with the terms that do not depend on the result."""

    def __init__(self, context: PlanningContext, groups: list[Group]) -> None:
        self._groups = groups
        self._sizes = np.array([group.size for group in groups])
        self._margin_counts = 2 - np.array([group.bleeds for group in groups]).reshape(
            -1, 2, 2
        ).sum(axis=1)
        self._costs = np.array([group.cost for group in groups])
        self._min_scales = np.array([min(item.scale for item in each.items) for each in groups])
        self._log_scales = np.array([_compute_mean_log_scale(group) for group in groups])

    def find_best(self, context: PlanningContext, size: PixelSize, margin: float) -> Candidate:
        inset = margin * min(size)
        scales = ((size - inset * self._margin_counts) / self._sizes).min(axis=1)
        zooms = scales / min(size[axis] / context.size[axis] for axis in AXES)
        # Judged without the margin, which would otherwise rule out every candidate if it is wide.
        shortfalls = np.log(_LAYOUTS.min_zoom * (1 - 2 * margin) / (zooms * self._min_scales)).clip(
            0
        )
        scores = compute_scores(
            PARAMETERS.layout,
            importance=1.0,
            log_zoom=np.log(zooms) + self._log_scales,
            is_padded=False,
            damage=self._costs + _LAYOUTS.shortfall_cost * shortfalls,
        )
        best = int(scores.argmax())
        return Candidate(
            scores[best], lambda: _fit_group(context, self._groups[best], size, scales[best])
        )


def _compute_mean_log_scale(group: Group) -> float:
    total = sum(item.weight for item in group.items)
    return sum(item.weight * log(item.scale) for item in group.items) / total


def _fit_group(context: PlanningContext, group: Group, size: PixelSize, scale: float) -> Plan:
    """Centres the group, or aligns it with a side at which it bleeds."""
    frame = Rect(0.0, 0.0, size[0] / float(scale), size[1] / float(scale))
    if group.flexible_x is not None:
        group = _widen_gap(
            group, group.flexible_x, min((frame.width - group.size[0]) / 4, frame.width / 16)
        )
    for axis in AXES:
        slack = frame.size[axis] - group.size[axis]
        first, last = group.bleeds[axis::2]
        is_anchored = first != last and slack < frame.size[axis] * _LAYOUTS.max_anchored_slack
        start = -slack * (last if is_anchored else 0.5)
        frame = frame.with_span(axis, start, start + frame.size[axis])
    sources = [item.source for item in group.items]
    targets = [
        Rect(x, y, x + source.width * item_scale, y + source.height * item_scale)
        for source, _, x, y, item_scale in group.items
    ]
    foreground = context.foreground
    # Resampling reads a few pixels beyond a block, which must not reach a dropped frame.
    clearances = (FRAME_CLEARANCE, FRAME_CLEARANCE, -FRAME_CLEARANCE, -FRAME_CLEARANCE)
    edges = zip(foreground.interior, foreground.bounds, clearances, strict=True)
    limit = foreground.to_source(Rect(*(edge + (edge != bound) * by for edge, bound, by in edges)))
    if len(sources) == 1 and not group.omitted and limit == context.bounds:
        plan = plan_viewport(context, "reflow", frame.translate(*sources[0][:2]), size)
        if plan.fill is None:
            return replace(plan, method="crop" if context.kind == "design" else "reflow")
        method: Method = "pad" if plan.placements[0].source == context.bounds else "reflow"
        return replace(plan, method=method, fill=context.foreground.background)
    _grow_blocks(sources, targets, group.omitted, limit, frame)
    placements = tuple(
        Placement(
            source,
            target.translate(-frame.left, -frame.top).scale(1 / frame.width, 1 / frame.height),
        )
        for source, target in zip(sources, targets, strict=True)
    )
    return Plan("reflow", size, placements, context.foreground.background, fades=group.fades)


def _widen_gap(group: Group, x: float, distance: float) -> Group:
    items = tuple(item._replace(x=item.x + distance * (item.x >= x)) for item in group.items)
    return replace(group, size=(group.size[0] + distance, group.size[1]), items=items)


def _grow_blocks(
    sources: list[Rect[int]],
    targets: list[Rect[float]],
    omitted: tuple[Rect[int], ...],
    limit: Rect[int],
    frame: Rect[float],
) -> None:
    """Extends each block, in place, over the background that the result has room for.

    This retains shadows, antialiasing and marks that are too faint to count as foreground.
    """
    scales = [target.width / source.width for source, target in zip(sources, targets, strict=True)]
    for side in (1, 3, 0, 2):
        sign = 1 if side >= 2 else -1
        for index, scale in enumerate(scales):
            source, target = sources[index], targets[index]
            # Half of the way to other foreground, whose own faint surroundings must not show.
            source_room = _measure_room(source, side, limit, [*sources, *omitted], 0.5)
            target_room = _measure_room(target, side, frame, targets, 0.5 if sign < 0 else 1)
            distance = sign * int(min(source_room, target_room / scale))
            sources[index] = source._replace(**{Rect._fields[side]: source[side] + distance})
            targets[index] = target._replace(
                **{Rect._fields[side]: target[side] + distance * scale}
            )


def _measure_room[T: float](
    rect: Rect[T], side: int, limit: Rect[T], obstacles: Sequence[Rect[T]], share: float
) -> float:
    """Returns how far `side` can move out: to `limit`, or `share` of the way to an obstacle."""
    sign, cross = (1 if side >= 2 else -1), 1 - side % 2
    room: float = sign * (limit[side] - rect[side])
    for obstacle in obstacles:
        distance = sign * (obstacle[(side + 2) % 4] - rect[side])
        if (
            distance > -1e-6
            and obstacle[cross] < rect[cross + 2]
            and rect[cross] < obstacle[cross + 2]
        ):
            room = min(room, distance * share)
    return max(room, 0)
