"""The assistants' search, against scoring functions that stand in for the model."""

import io
from random import Random
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from keepsight.appeal.assistants import MIN_SCORE, Assistant, search_proposals
from keepsight.appeal.icon_mutations import IconMutator
from keepsight.domain.icon_document import (
    MAX_SHAPE_COUNT,
    SHAPE_TYPES,
    IconColor,
    IconDocument,
    IconShape,
)
from keepsight.services.icon_authoring import rasterize_icon_png
from tests.support.canvas import build_icon

ICON = build_icon(("square", 256, 330, 220, 180), ("triangle", 256, 165, 300, 150))
GALLERY = [
    build_icon(("circle", 256, 256, 400, 400, "blue"), (inner, 256, 256, 200, 200, "yellow"))
    for inner in ("star", "star", "heart")
]
WARM_COLORS = ("red", "orange", "yellow", "pink")
shapes = st.builds(
    IconShape,
    type=st.sampled_from(SHAPE_TYPES),
    x=st.floats(0, 512),
    y=st.floats(0, 512),
    width=st.floats(4, 1024),
    height=st.floats(4, 1024),
    rotation=st.floats(0, 360),
    color=st.sampled_from(get_args(IconColor)),
)


def render_icon(icon):
    return Image.open(io.BytesIO(rasterize_icon_png(icon))).convert("RGB")


def get_warm_share(icon):
    return sum(shape.color in WARM_COLORS for shape in icon.shapes) / len(icon.shapes)


def propose_icons(assistant, get_score=lambda _: 0.7, seed=0):
    def evaluate_icon(icon):
        return render_icon(icon), get_score(icon)

    return [
        each.icon
        for each in search_proposals(ICON, assistant, GALLERY, evaluate_icon, Random(seed))
    ]


def get_gallery_share(icons):
    """Returns the share of the icons' shape types and colours that occur in the gallery."""
    values = [value for icon in icons for each in icon.shapes for value in (each.type, each.color)]
    return sum(each in ("circle", "star", "heart", "blue", "yellow") for each in values) / len(
        values
    )


@pytest.mark.parametrize("assistant", get_args(Assistant))
def test_no_assistant_proposes_what_is_rated_low(assistant):
    proposals = propose_icons(assistant, get_warm_share)
    assert proposals
    assert min(map(get_warm_share, proposals)) >= MIN_SCORE
    images = {render_icon(icon).tobytes() for icon in (ICON, *proposals)}
    assert len(images) == len(proposals) + 1
    assert propose_icons(assistant, lambda icon: get_warm_share(icon) * (MIN_SCORE - 0.01)) == []


def test_typical_moves_towards_the_gallery_and_novelty_away_from_it_and_from_the_icon():
    assert get_gallery_share(propose_icons("typical")) > 0.8
    novel = propose_icons("novelty")
    assert get_gallery_share(novel) < 0.25
    assert not any(shape.color == "grey" for icon in novel for shape in icon.shapes)


def test_appeal_proposes_only_improvements_the_best_first():
    scores = list(map(get_warm_share, propose_icons("appeal", get_warm_share)))
    assert scores == sorted(scores, reverse=True)
    assert scores[0] == 1
    assert propose_icons("appeal", lambda icon: 0.9 if icon == ICON else 0.8) == []


def test_random_proposes_other_icons_each_time():
    assert len({*propose_icons("random", seed=1), *propose_icons("random", seed=2)}) == 8


@given(st.lists(shapes, min_size=1, max_size=MAX_SHAPE_COUNT), st.integers())
def test_mutations_keep_any_icon_valid(shape_list, seed):
    icon = IconDocument(shapes=shape_list)
    mutator = IconMutator(Random(seed))
    for _ in range(10):
        icon = mutator.mutate_icon(icon)
        assert IconDocument.model_validate_json(icon.model_dump_json()).shapes


@pytest.mark.parametrize("shape_type", SHAPE_TYPES)
def test_a_shape_fills_its_box(shape_type):
    image = render_icon(build_icon((shape_type, 200, 300, 100, 240, "black", 90)))
    bounds = image.convert("L").point(lambda value: 255 * (value < 250)).getbbox()
    assert bounds == pytest.approx((80, 250, 320, 350), abs=3)
