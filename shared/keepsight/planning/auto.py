"""`auto`, `reflow` and `summary`: lists the candidates that suit a kind, and takes the best."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from keepsight.domain.geometry import Y_AXIS, PixelSize, get_bounds
from keepsight.planning.arrangement import Arrangements
from keepsight.planning.chart_layouts import get_chart_arrangements
from keepsight.planning.condense import find_lossless_condense
from keepsight.planning.context import PlanningContext
from keepsight.planning.crop import find_best_crop, find_best_padded_window, find_free_axis
from keepsight.planning.design_layouts import get_design_arrangements
from keepsight.planning.objective import Candidate, get_facial_features
from keepsight.planning.pad import plan_padded_window
from keepsight.planning.parameters import PARAMETERS
from keepsight.planning.plan import Plan
from keepsight.planning.subject import find_plain_subject, plan_whole_subject
from keepsight.planning.summary import get_summary_arrangements

MIN_REFLOW_SIDE = 64  # in source pixels; a smaller image has no parts to separate
type Arranger = Callable[[PlanningContext], Arrangements | None]


def plan_auto(context: PlanningContext, size: PixelSize, margin: float | None) -> Plan:
    if _is_tall_page(context, size):
        return _plan_page_top(context, size)
    match context.kind:
        case "photo":
            return _plan_photo(context, size, margin)
        case "design":
            return _plan_design(context, size, margin)
        case "chart":
            return plan_reflow(context, size, margin)
        case _:
            return plan_padded_window(context, context.bounds, size, margin)


def plan_reflow(context: PlanningContext, size: PixelSize, margin: float | None) -> Plan:
    is_chart = context.kind == "chart"
    get_arrangements = get_chart_arrangements if is_chart else get_design_arrangements
    return _plan_arrangement(context, get_arrangements, size, margin)


def plan_summary(context: PlanningContext, size: PixelSize, margin: float | None) -> Plan:
    plan = _plan_arrangement(context, get_summary_arrangements, size, margin)
    return replace(plan, method="summary")


def _plan_photo(context: PlanningContext, size: PixelSize, margin: float | None) -> Plan:
    if subject := find_plain_subject(context):
        return plan_whole_subject(context, subject, size, margin)
    crop = find_best_crop(context, size, PARAMETERS.crop).create_plan()
    window = context.to_fractions(crop.placements[0].source)
    if not context.box and all(window.intersect(face) == face for face in context.main_faces):
        return crop
    may_pad = context.box or _needs_padding_for_faces(context, size)
    return _select_best(
        find_best_crop(context, size, PARAMETERS.photo),
        find_best_padded_window(context, size, PARAMETERS.photo, margin) if may_pad else None,
    )


def _needs_padding_for_faces(context: PlanningContext, size: PixelSize) -> bool:
    """Whether the main faces are large, and no crop can hold them all from forehead to chin."""
    axis, length = find_free_axis(context.size, size)
    min_height = PARAMETERS.framing.min_main_face_height * min(context.size) / context.size[Y_AXIS]
    features = get_bounds(map(get_facial_features, context.main_faces))
    is_large = any(face.height >= min_height for face in context.main_faces)
    return is_large and features.size[axis] > length


def _plan_design(context: PlanningContext, size: PixelSize, margin: float | None) -> Plan:
    crop = find_best_crop(context, size, PARAMETERS.layout)
    if find_free_axis(context.size, size)[1] > 0.99:
        return crop.create_plan()  # it was designed for this aspect ratio
    return _select_best(
        crop,
        find_best_padded_window(context, size, PARAMETERS.layout, margin),
        find_lossless_condense(context, size),
        _find_best_arrangement(context, get_design_arrangements, size, margin),
    )


def _plan_arrangement(
    context: PlanningContext, get_arrangements: Arranger, size: PixelSize, margin: float | None
) -> Plan:
    """Pads the whole image where nothing separates cleanly, or too little is gained."""
    best = _find_best_arrangement(context, get_arrangements, size, margin)
    if best and context.foreground.has_colored_frame:
        padded_score = PARAMETERS.layout.importance + PARAMETERS.charts.colored_frame_cost
        best = best if best.score > padded_score else None
    return best.create_plan() if best else plan_padded_window(context, context.bounds, size, margin)


def _find_best_arrangement(
    context: PlanningContext, get_arrangements: Arranger, size: PixelSize, margin: float | None
) -> Candidate | None:
    if margin is None:
        margin = PARAMETERS.designs.margin if context.kind == "design" else PARAMETERS.charts.margin
    arrangements = get_arrangements(context) if min(context.size) >= MIN_REFLOW_SIDE else None
    return arrangements.find_best(context, size, margin) if arrangements else None


def _select_best(*candidates: Candidate | None) -> Plan:
    return max(filter(None, candidates), key=lambda candidate: candidate.score).create_plan()


def _is_tall_page(context: PlanningContext, size: PixelSize) -> bool:
    """Whether the image is a screenshot or infographic that would pad to an illegible sliver."""
    aspect = context.size[1] / context.size[0]
    is_tall = aspect >= PARAMETERS.designs.min_page_aspect and aspect >= 2 * size[1] / size[0]
    analysis = context.analysis
    # The classifier sees so narrow an image squeezed, and may take a page for a chart.
    is_doubtful = aspect >= PARAMETERS.designs.max_chart_aspect and not analysis.chosen_kind
    is_page = analysis.kind in ("design", "other") or (is_doubtful and context.kind != "photo")
    return is_tall and is_page and not context.box


def _plan_page_top(context: PlanningContext, size: PixelSize) -> Plan:
    """Ends at the first gutter at or a little below the crop's bottom edge, if there is one."""
    length = find_free_axis(context.size, size)[1]
    crossings = context.edges.crossings[Y_AXIS]
    first = min(int(length * len(crossings)), len(crossings) - 1)
    is_clean = crossings[first : round(1.3 * first) + 1] == 0
    if offset := int(np.argmax(is_clean)):
        length = (first + offset + 0.5) / len(crossings)
    window = context.bounds.with_span(Y_AXIS, 0, round(length * context.size[Y_AXIS]))
    plan = plan_padded_window(context, window, size)
    return plan if plan.fill else replace(plan, method="crop")
