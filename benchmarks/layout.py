"""`python -m benchmarks.layout` measures the default method, `auto`, for docs/quality.md."""

import io
import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import cast

from PIL import Image

from benchmarks.baselines import compute_baseline_corners
from benchmarks.crops import SHAPES, create_context
from benchmarks.datasets import (
    LabelledImage,
    list_labelled_images,
    list_titled_charts,
    list_validation_images,
)
from benchmarks.tables import print_table, run_parts
from keepsight import Keepsight
from keepsight.domain.geometry import PixelSize, Rect
from keepsight.planning.methods import create_plan
from keepsight.planning.plan import Plan, create_window_plan, get_largest_window
from tests.support import layout_measures
from tests.support.layout_measures import CHART_SIZES, Scores, add_credit

PEER_NAMES = ("centre", "sharp", "smartcrop.js", "thumbor")
PEER_STEP = 3  # the peers are slow, so they get every third image
# The colours that replace black and white, and the file format.
CHART_STYLES = {
    "Unchanged": (("black", "white"), "png"),
    "JPEG, quality 75": (("black", "white"), "jpeg"),
    "Tinted": (("black", "#cddee8"), "png"),
    "Dark": (("white", "#141c2d"), "png"),
}
type Scorer = Callable[[Plan], Scores]

get_keepsight = cache(Keepsight)


def measure_charts() -> None:
    def create_news_scorer(labels: LabelledImage) -> Scorer:
        return cast(Scorer, layout_measures.create_news_chart_scorer(labels.path, labels.boxes))

    def create_scorer(labels: LabelledImage) -> Scorer:
        return cast(Scorer, layout_measures.create_chart_scorer(labels.path, labels.boxes))

    _compare("News charts", list_validation_images("news_charts"), CHART_SIZES, create_news_scorer)
    _compare("Other charts", list_titled_charts(), CHART_SIZES, create_scorer)


def measure_restyled_charts() -> None:
    """Measures every third news chart as other publishers would save or colour it."""
    rows = {}
    for name, (color_range, format_) in CHART_STYLES.items():
        scores = []
        for labels in list_validation_images("news_charts")[::PEER_STEP]:
            image = Image.open(labels.path).convert("RGB")
            black, white = (Image.new("RGB", image.size, color) for color in color_range)
            channels = map(
                Image.composite, white.split(), black.split(), image.split(), strict=True
            )
            Image.merge("RGB", list(channels)).save(file := io.BytesIO(), format_)
            context = create_context(get_keepsight(), file.getvalue())
            score_plan = layout_measures.create_news_chart_scorer(file, labels.boxes)
            scores.append([score_plan(create_plan(context, size, "auto")) for size in CHART_SIZES])
        rows[name] = {"Loses data, %": fmean(s["Loses data, %"] for each in scores for s in each)}
        for size, at_size in zip(CHART_SIZES, zip(*scores, strict=True), strict=True):
            rows[name]["{}x{}".format(*size)] = fmean(each["Zoom"] for each in at_size)
    print_table("Style", rows)


def measure_posters() -> None:
    lines = json.loads(Path(__file__).with_name("model_labelled_poster_text.json").read_bytes())

    def create_scorer(labels: LabelledImage) -> Scorer:
        boxes = [Rect(*box) for box in lines[labels.path.name]]
        return cast(
            Scorer, layout_measures.create_poster_scorer(labels.path, labels.load_map(), boxes)
        )

    _compare("Posters", list_validation_images("posters"), SHAPES, create_scorer)


def measure_products() -> None:
    def create_scorer(labels: LabelledImage) -> Scorer:
        return cast(Scorer, layout_measures.create_product_scorer(labels.path, labels.boxes[0]))

    _compare("Products", list_validation_images("products"), SHAPES, create_scorer)


def measure_photos() -> None:
    photos = [*list_labelled_images("osie"), *list_validation_images("subjects")]
    sets: dict[str, list[Path | bytes]] = {
        "Photos": [each.path for each in photos],
        "With a credit": [add_credit(each.path, seed) for seed, each in enumerate(photos)],
        "Groups": [each.path for each in list_labelled_images("eyecrowd")],
    }
    rows = {}
    for name, sources in sets.items():
        contexts = (create_context(get_keepsight(), source) for source in sources)
        plans = [create_plan(context, size, "auto") for context in contexts for size in SHAPES]
        rows[name] = {"Padded, %": 100 * fmean(plan.placed is not None for plan in plans)}
    print_table("Images", rows)


def _compare(
    title: str,
    images: list[LabelledImage],
    sizes: list[PixelSize],
    create_scorer: Callable[[LabelledImage], Scorer],
) -> None:
    """Prints each measure's mean for each peer, for `auto`, and for `auto` at each size."""
    values: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for labels, plans in zip(images, _iter_plans(images, sizes), strict=True):
        score_plan = create_scorer(labels)
        for name, plan in plans:
            columns = [name, "{}x{}".format(*plan.size)] if name == "auto" else [name]
            for measure, value in score_plan(plan).items():
                for column in columns:
                    values[measure][column].append(value)
    rows = {
        measure: {column: fmean(each) for column, each in columns.items()}
        for measure, columns in values.items()
    }
    print_table(f"{title} ({len(images)})", rows)


def _iter_plans(
    images: list[LabelledImage], sizes: list[PixelSize]
) -> Iterator[list[tuple[str, Plan]]]:
    """Yields each image's plans, named by who made them."""
    requests = [
        (each.path, get_largest_window(Image.open(each.path).size, size))
        for each in images[::PEER_STEP]
        for size in sizes
    ]
    corners = compute_baseline_corners(requests)
    for index, labels in enumerate(images):
        context = create_context(get_keepsight(), labels.path)
        plans = [("auto", create_plan(context, size, "auto")) for size in sizes]
        if index % PEER_STEP == 0:
            for position, size in enumerate(sizes, index // PEER_STEP * len(sizes)):
                for name in PEER_NAMES:
                    window = Rect(0, 0, *requests[position][1]).translate(*corners[name][position])
                    plans.append((name, create_window_plan(window, size)))
        yield plans


if __name__ == "__main__":
    run_parts(
        __doc__,
        measure_charts,
        measure_restyled_charts,
        measure_posters,
        measure_products,
        measure_photos,
    )
