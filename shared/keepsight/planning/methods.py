"""The planner's entry point: every method by name."""

from dataclasses import replace

from keepsight.domain.geometry import PixelSize
from keepsight.domain.manifest import Box, Choice
from keepsight.domain.sizes import Method
from keepsight.imaging.color import Color
from keepsight.planning.auto import plan_auto, plan_reflow, plan_summary
from keepsight.planning.carve import plan_carve
from keepsight.planning.condense import plan_condense
from keepsight.planning.confidence import compute_confidence
from keepsight.planning.context import PlanningContext, cache_in_context
from keepsight.planning.crop import find_best_crop, plan_focus_crop
from keepsight.planning.pad import plan_padded_window
from keepsight.planning.parameters import PARAMETERS
from keepsight.planning.plan import Plan
from keepsight.planning.subject import plan_face, plan_subject


def create_plan(
    context: PlanningContext,
    size: PixelSize,
    method: Method,
    choice: Choice | None = None,
    *,
    margin: float | None = None,
    background: Color | None = None,
) -> Plan:
    """Only the aspect ratio of `size` affects what is shown.

    `margin` is a share of the result's shorter side, below 0.5; None is the method's default.
    `background` replaces the padding that the method would select.
    """
    if choice and choice.box:
        context = _bind_box(context, choice.box)
    plan = _run_method(context, size, method, choice, margin)
    importance, keeps_box = plan.importance_kept, plan.keeps_box
    if plan.seams is None:
        importance = context.compute_importance(source for source, _ in plan.placements)
        keeps_box = _keeps_box(context, plan) if context.box else None
    plan = replace(
        plan, background=background, importance_kept=round(importance, 4), keeps_box=keeps_box
    )
    if keeps_box is False or (choice and choice.focus):
        return replace(plan, confidence=float(keeps_box is not False))  # an editor has decided
    return replace(plan, confidence=compute_confidence(context, plan))


def get_required_scale(source: PixelSize, size: PixelSize, method: Method) -> float:
    """Estimates `Plan.scale` before analysis. A plan that zooms in further needs a larger one."""
    fit, cover = sorted((size[0] / source[0], size[1] / source[1]))
    return fit if method == "pad" else cover


def _run_method(
    context: PlanningContext,
    size: PixelSize,
    method: Method,
    choice: Choice | None,
    margin: float | None,
) -> Plan:
    if choice and choice.focus and method in ("auto", "crop"):
        crop = plan_focus_crop(context.size, size, choice)
        # A focal point asks for a crop. A box does not, and a padded icon keeps any box.
        is_boxed_icon = choice.box is not None and context.kind == "icon"
        if method == "crop" or (_keeps_box(context, crop) and not is_boxed_icon):
            return crop
    match method:
        case "auto":
            return plan_auto(context, size, margin)
        case "crop":
            return find_best_crop(context, size, PARAMETERS.crop).create_plan()
        case "subject":
            return plan_subject(context, size, margin)
        case "face":
            return plan_face(context, size, margin)
        case "reflow":
            return plan_reflow(context, size, margin)
        case "summary":
            return plan_summary(context, size, margin)
        case "pad":
            return plan_padded_window(context, context.bounds, size, margin)
        case "condense":
            return plan_condense(context, size)
        case "carve":
            return plan_carve(context, size)


@cache_in_context
def _bind_box(context: PlanningContext, box: Box) -> PlanningContext:
    return PlanningContext(context.analysis, context.image, box)


def _keeps_box(context: PlanningContext, plan: Plan) -> bool:
    """Whether one block holds the box, give or take the pixel that rounding may cost."""
    if context.box is None:
        return True
    return any(
        source.expand(1, 1).intersect(context.box) == context.box for source, _ in plan.placements
    )
