"""Floors for the shipped models' scores, on samples of the validation sets."""

from statistics import fmean

import numpy as np
import pytest
from PIL import Image

from keepsight import Keepsight, Settings


def list_images(data, name, step):
    return sorted((data / "validation" / name / "images").iterdir())[::step]


def list_elements(analysis, element_type):
    return [element for element in analysis.elements if element.type == element_type]


@pytest.mark.parametrize(
    ("name", "expected_kind", "min_share"),
    [
        ("subjects", "photo", 0.95),
        ("products", "photo", 0.94),
        ("news_charts", "chart", 0.9),
        ("posters", "design", 0.7),
    ],
)
def test_kind_of_real_images(keepsight, data, name, expected_kind, min_share):
    kinds = [keepsight.analyse(path).kind for path in list_images(data, name, 3)]
    assert kinds.count(expected_kind) >= min_share * len(kinds)


@pytest.mark.parametrize(("tier", "step", "min_iou"), [("fast", 4, 0.6), ("accurate", 16, 0.68)])
def test_subject_matches_the_masks(data, tier, step, min_iou):
    keepsight = Keepsight(Settings(inference={"tier": tier}))
    scores = []
    for path in list_images(data, "subjects", step):
        predicted = keepsight.analyse(path).get_channel("subject") > 0.5
        (mask_path,) = path.parent.parent.glob(f"maps/{path.stem}.*")
        expected = np.asarray(Image.open(mask_path).convert("L").resize(predicted.shape)) > 127
        scores.append((predicted & expected).sum() / (predicted | expected).sum())
    assert fmean(scores) >= min_iou


def test_news_chart_has_a_title_above_its_plot_and_notes_below(keepsight, data):
    def has_expected_order(analysis):
        types = [element.type for element in analysis.elements]
        first_seen = [each for each in dict.fromkeys(types) if each in ("title", "plot", "notes")]
        return first_seen == ["title", "plot", "notes"]

    analyses = map(keepsight.analyse, list_images(data, "news_charts", 4))
    assert fmean(map(has_expected_order, analyses)) >= 0.8


@pytest.mark.parametrize("tier", ["fast", "accurate"])
def test_both_faces_of_a_pair_are_found(data, tier):
    keepsight = Keepsight(Settings(inference={"tier": tier}))
    analysis = keepsight.analyse(data / "large/people-two-standing.jpg")
    assert len(list_elements(analysis, "face")) == 2
