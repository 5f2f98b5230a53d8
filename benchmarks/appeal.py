"""`python -m benchmarks.appeal` scores the icon-appeal model on what it did not learn from.

The icon sets come from npm, and are cached in `build/training`.
"""

import tempfile
from collections import defaultdict
from functools import cache
from pathlib import Path
from random import Random

import numpy as np
from PIL import Image

from benchmarks.datasets import get_data_directory
from benchmarks.tables import print_table, run_parts
from keepsight.analysis.icon_appeal import score_icon
from keepsight.appeal.training import train_appeal_model
from keepsight.inference.onnx_runtime import OnnxRuntime
from training.icons.degradations import DEGRADATIONS
from training.icons.drawing import OVERLAY_SIDE, create_canvas, draw_overlay, flatten_icon
from training.icons.icon_sets import list_icon_sets, load_icons
from training.icons.preferences import wrap_image

PACKAGE_DIRECTORY = Path("build/training/icon-packages")
CIRCLE_STROKE_WIDTHS = (6, 16, 32)
RUNTIME = OnnxRuntime()


def score_image(image: Image.Image) -> float:
    return score_icon(wrap_image(image), RUNTIME).score


@cache
def load_test_icons() -> list[tuple[str, Image.Image, float]]:
    """Returns the name of each icon's set, the icon and its score."""
    return [
        (icon_set.name, icon, score_image(icon))
        for icon_set in list_icon_sets("test")
        for icon in map(flatten_icon, load_icons(icon_set, icon_set.count, PACKAGE_DIRECTORY))
    ]


def measure_pairs() -> None:
    """Pairs each icon with one version for each kind of degradation. A tie counts as wrong."""
    rng = Random(0)
    outcomes: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for set_name, icon, score in load_test_icons():
        for family, degradations in DEGRADATIONS["test"].items():
            for degrade in degradations:
                is_correct = score > score_image(degrade(icon, rng, rng.random()))
                for row in ("All", f"{family}: {degrade.__name__}"):
                    for column in ("All", set_name):
                        outcomes[row][column].append(is_correct)
    rows = {
        row: {column: f"{100 * np.mean(values):.1f}" for column, values in columns.items()}
        for row, columns in outcomes.items()
    }
    print_table(f"Original preferred, % of {len(outcomes['All']['All'])} pairs", rows)


def measure_circle() -> None:
    scores = np.array([score for _, _, score in load_test_icons()])
    rows = {}
    for width in CIRCLE_STROKE_WIDTHS:
        circle = create_canvas()
        with draw_overlay(circle) as draw:
            draw.circle([OVERLAY_SIDE / 2] * 2, OVERLAY_SIDE * 0.4, outline="black", width=width)
        score = score_image(circle)
        rows[f"Stroke {width}"] = {"Score": score, "Icons above it": int((scores > score).sum())}
    print_table(f"An empty circle among {len(scores)} icons", rows)
    print("The icons' 10th, 50th and 90th percentiles:", np.percentile(scores, [10, 50, 90]))


def measure_patterns() -> None:
    with tempfile.TemporaryDirectory() as directory:
        report = train_appeal_model(get_data_directory() / "appeal/ratings.csv", Path(directory))
    agreements = {"After `icons train`": report.model, "Symmetry only": report.symmetry_only}
    rows = {
        name: {"Accuracy": f"{each.accuracy:.3f}", "Spearman": f"{each.spearman:.3f}"}
        for name, each in agreements.items()
    }
    print_table("Rated patterns", rows)


if __name__ == "__main__":
    run_parts(__doc__, measure_pairs, measure_circle, measure_patterns)
