from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from keepsight import Box, Choice, Point
from keepsight.domain.geometry import Rect
from keepsight.planning.context import PlanningContext
from keepsight.planning.methods import create_plan
from tests.support.planning import Graphic, create_context, keeps_box

fractions = st.floats(0, 1)
sizes = st.tuples(st.integers(1, 3000), st.integers(1, 3000))
ordinary_sizes = st.tuples(st.integers(100, 1200), st.integers(100, 1200))


def draw_product(rect, background="white"):
    product = Graphic((800, 1000), "photo", background)
    product.add_shape("marks", rect)
    return product


@given(source=sizes, size=sizes, x=fractions, y=fractions)
def test_a_crop_is_the_largest_window_and_holds_the_focal_point(source, size, x, y):
    plan = create_plan(create_context(source), size, "crop", Choice(focal_point=Point(x=x, y=y)))
    ((left, right),), ((top, bottom),) = plan.columns, plan.rows
    assert right - left == source[0] or bottom - top == source[1]
    assert left - 1 <= x * source[0] <= right + 1 and top - 1 <= y * source[1] <= bottom + 1
    assert plan.placed is None


def test_a_crop_follows_attention():
    context = create_context((3000, 1000), attention=[box := (0.75, 0.2, 0.95, 0.8)])
    assert keeps_box(create_plan(context, (100, 100), "crop"), context.size, box)


def test_a_crop_keeps_the_whole_subject_if_it_fits():
    subject = (0.25, 0.2, 2 / 3, 0.8)
    context = create_context((2000, 1000), subject=[subject], attention=[(0.25, 0.2, 0.32, 0.4)])
    assert keeps_box(create_plan(context, (100, 100), "crop"), context.size, subject)


def test_a_crop_keeps_the_top_of_a_subject_that_does_not_fit():
    subject = (0.4, 0.2, 0.6, 0.9)
    context = create_context((1000, 1000), subject=[subject], attention=[subject])
    assert 100 <= create_plan(context, (400, 100), "crop").rows[0][0] <= 210


def test_a_crop_leaves_headroom():
    context = create_context(
        (1000, 2000), face=[(0.4, 0.3, 0.6, 0.42)], attention=[(0.4, 0.42, 0.6, 0.5)]
    )
    ((top, bottom),) = create_plan(context, (200, 100), "crop").rows
    assert top <= 570 and bottom >= 840


def test_a_crop_gives_up_a_little_importance_rather_than_slice_a_face():
    subject, bystander = (0.06, 0.1, 0.48, 0.9), (0.52, 0.3, 0.62, 0.5)
    context = create_context((2000, 1000), attention=[subject], face=[bystander])
    assert not 1060 < create_plan(context, (100, 100), "crop").columns[0][1] < 1220


def test_a_crop_does_not_end_at_a_bystanders_neck():
    bystander, subject = (0.1, 0.2, 0.15, 0.25), (0.3, 0.32, 0.9, 0.64)
    context = create_context((1200, 1200), face=[bystander], attention=[subject])
    context.analysis.maps[:3, :, :18] = 0  # the bystander draws no attention
    plan = create_plan(context, (1200, 600), "crop")
    assert keeps_box(plan, context.size, bystander) and keeps_box(plan, context.size, subject)


def test_a_banner_keeps_the_head_rather_than_what_the_hands_hold():
    head, held = (0.4, 0.1, 0.6, 0.3), (0.4, 0.55, 0.6, 0.745)
    context = create_context((1200, 1200), face=[head], attention=[head, held])
    assert keeps_box(create_plan(context, (1200, 300), "crop"), context.size, head)


def test_of_two_similar_faces_a_crop_keeps_the_more_central_whatever_the_attention():
    far, near = (0.03, 0.3, 0.13, 0.6), (0.75, 0.3, 0.85, 0.6)
    context = create_context((3000, 1000), face=[far, near], attention=[(0.03, 0.6, 0.13, 0.8)])
    assert keeps_box(create_plan(context, (100, 100), "crop"), context.size, near)


def test_an_editors_box_overrides_the_model():
    context = create_context((3000, 1000), face=[(0.8, 0.2, 0.9, 0.5)])
    choice = Choice(box=Box(left=0.1, top=0, right=0.4, bottom=1), focal_point=Point(x=0.12, y=0.5))
    plan = create_plan(context, (100, 100), "auto", choice)
    assert plan.method == "crop" and keeps_box(plan, context.size, (0.1, 0, 0.4, 1))


@pytest.mark.parametrize("label", ["text", "title", "notes"])
def test_auto_does_not_pad_a_photo_for_a_credit_or_a_sign(label):
    context = create_context(
        (1500, 1000), attention=[(0.1, 0.1, 0.4, 0.6)], **{label: [(0.1, 0.9, 0.98, 0.97)]}
    )
    assert create_plan(context, (600, 900), "auto").method == "crop"


def test_auto_pads_for_two_faces_after_cropping_as_far_as_they_allow():
    faces = [(0.2, 0.2, 0.35, 0.5), (0.65, 0.2, 0.8, 0.5)]
    context = create_context((2000, 1000), face=faces)
    plan = create_plan(context, (600, 900), "auto")
    assert plan.fill == "blur" and all(keeps_box(plan, context.size, face) for face in faces)
    assert Rect(*plan.blocks[0].source).width < 1600


def test_a_portrait_is_padded_with_the_colour_of_its_backdrop():
    backdrop = (100, 140, 160)
    portrait = Graphic((500, 600), "photo", backdrop)
    portrait.add_shape("face", (130, 60, 370, 400), "tan")
    portrait.add_shape("marks", (0, 450, 500, 600), "black")
    assert create_plan(portrait.create_context(), (1200, 300), "pad").fill == backdrop


def test_auto_crops_a_crowd():
    faces = [(0.02 + 0.1 * index, 0.3, 0.07 + 0.1 * index, 0.4) for index in range(10)]
    assert create_plan(create_context((2000, 1000), face=faces), (600, 900), "auto").fill is None


def test_auto_crops_what_an_editor_set_to_be_a_photo():
    doubtful = create_context((1440, 1080), chart_probability=0.3)
    chosen = PlanningContext(replace(doubtful.analysis, chosen_kind="photo"), doubtful.image)
    assert create_plan(doubtful, (600, 600), "auto").importance_kept == 1
    assert create_plan(chosen, (600, 600), "auto").method == "crop"


@pytest.mark.parametrize("method", ["auto", "subject", "face"])
@pytest.mark.parametrize("rect", [(100, 60, 720, 900), (500, 700, 700, 950), (200, 90, 600, 1000)])
def test_a_product_is_whole_on_its_own_background(method, rect):
    product = draw_product(rect, (240, 240, 244))
    context = product.create_context()
    for size in ((1200, 300), (600, 900), (500, 500), (100, 700)):
        plan = create_plan(context, size, method)
        assert product.keeps_pixels(plan, "marks") and plan.fill in (None, (240, 240, 244))


def test_a_subject_that_the_source_cuts_off_ends_at_the_results_edge():
    plan = create_plan(draw_product((40, 90, 760, 1000)).create_context(), (300, 900), "auto")
    assert plan.placed.bottom == 900


@pytest.mark.parametrize("margin", [0, 0.08, 0.25])
def test_subject_zooms_in_to_its_margin(margin):
    context = draw_product((500, 600, 700, 900)).create_context()
    (block,) = create_plan(context, (800, 800), "subject", margin=margin).blocks
    scale = Rect(*block.target).height / Rect(*block.source).height
    assert 300 * scale == pytest.approx(800 * (1 - 2 * margin), rel=0.04)


@given(size=ordinary_sizes)
def test_face_zooms_in_on_the_largest_face(size):
    main, other = (0.6, 0.3, 0.7, 0.45), (0.2, 0.3, 0.25, 0.375)
    context = create_context((3000, 2000), face=[main, other], attention=[other])
    plan = create_plan(context, size, "face")
    assert plan.method == "face" and keeps_box(plan, context.size, main)
    assert min(Rect(*plan.blocks[0].source).size) < 700
