"""Guards the figures in docs/quality.md, on every third image of each set."""

import json
from statistics import fmean

import pytest
from PIL import Image

from keepsight.domain.geometry import Rect
from keepsight.planning.context import PlanningContext
from keepsight.planning.methods import create_plan
from tests.support import layout_measures
from tests.support.layout_measures import CHART_SIZES

SIZES = [(600, 600), (1200, 300), (600, 900), (1200, 630)]


@pytest.fixture(scope="module")
def plan_auto(keepsight):
    def create_plans(source, sizes=SIZES):
        source = keepsight.open(source)
        context = PlanningContext(keepsight.analyse(source), source.decode().analysis_image)
        return [create_plan(context, size, "auto") for size in sizes]

    return create_plans


def list_images(data, name):
    """Returns paths with their boxes."""
    directory = data / "validation" / name
    boxes_path = directory / "boxes.json"
    boxes = json.loads(boxes_path.read_bytes()) if boxes_path.exists() else {}
    paths = sorted(directory.glob("images/*"))[::3]
    return [(path, [Rect(*box) for box in boxes.get(path.stem, ())]) for path in paths]


def compute_mean(scores, measure):
    return fmean(each[measure] for each in scores)


def test_news_charts_keep_their_data_and_titles_and_are_larger_than_padded(data, plan_auto):
    scores = [
        list(
            map(layout_measures.create_news_chart_scorer(path, lines), plan_auto(path, CHART_SIZES))
        )
        for path, lines in list_images(data, "news_charts")
    ]
    for at_size, min_zoom in zip(zip(*scores, strict=True), (1.25, 1.3, 1.6), strict=True):
        assert compute_mean(at_size, "Loses data, %") == 0
        assert compute_mean(at_size, "Title whole, %") >= 98
        assert compute_mean(at_size, "Zoom") >= min_zoom


def test_other_charts_keep_their_marks(data, plan_auto):
    for path in sorted(data.glob("charts/*.webp"))[::3]:
        score_plan = layout_measures.create_chart_scorer(path, [])
        assert not any(score_plan(plan)["Loses data, %"] for plan in plan_auto(path, CHART_SIZES))


def test_posters_are_larger_than_padded_and_keep_their_text(data, plan_auto, pytestconfig):
    labels_path = pytestconfig.rootpath / "benchmarks" / "model_labelled_poster_text.json"
    lines_by_name = json.loads(labels_path.read_bytes())
    scores = []
    for path, _ in list_images(data, "posters"):
        attention = Image.open(next(path.parent.parent.glob(f"maps/{path.stem}.*"))).convert("L")
        lines = [Rect(*box) for box in lines_by_name[path.name]]
        scores += map(layout_measures.create_poster_scorer(path, attention, lines), plan_auto(path))
    assert compute_mean(scores, "Slices text, %") <= 2
    assert compute_mean(scores, "Zoom") >= 1.25
    assert compute_mean(scores, "Attention kept, %") >= 88


def test_products_are_never_cut(data, plan_auto):
    for path, (box,) in list_images(data, "products"):
        score_plan = layout_measures.create_product_scorer(path, box)
        assert not any(score_plan(plan)["Cut, %"] for plan in plan_auto(path)), path.name


def test_photos_with_a_credit_are_seldom_padded(data, plan_auto):
    plans = [
        plan
        for seed, (path, _) in enumerate(list_images(data, "subjects"))
        for plan in plan_auto(layout_measures.add_credit(path, seed))
    ]
    assert fmean(plan.placed is not None for plan in plans) <= 0.03


def test_a_very_tall_page_shows_its_top(data, plan_auto):
    (plan,) = plan_auto(data / "reported" / "tall-page.png", [(1200, 630)])
    (block,) = plan.blocks
    assert block.source[:2] == (0, 0) and Rect(*block.target).width > 900
