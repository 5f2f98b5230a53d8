"""`python -m benchmarks.retraining` runs `importance train` on clicks sampled from people's maps.

The models go to a temporary directory, and are scored on images that are not in the clicks file.
The `posters` part also draws the figure of docs/retraining.md.
"""

import csv
import tempfile
import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont, ImageOps

from benchmarks.datasets import LabelledImage, list_labelled_images, list_validation_images
from benchmarks.tables import print_table, run_parts
from keepsight import Keepsight, Settings
from keepsight.imaging.fonts import get_default_font_path
from keepsight.inference.contract import MAP_SIDE
from keepsight.inference.onnx_runtime import OnnxRuntime
from keepsight.retraining.training import select_training_images, train_importance_models
from keepsight.studies.click_maps import compute_correlation
from keepsight_cli.commands.demo import draw_samples

IMAGE_COUNT = 30
TEST_IMAGE_COUNT = 20
CLICK_COUNT = 200  # for each image: 10 participants with 20 clicks
FIGURE_PATH = Path("docs/images/retraining.png")
PANEL_SIDE = 260


def load_human_map(image: LabelledImage) -> NDArray[np.uint8]:
    return np.asarray(image.load_map().resize((MAP_SIDE, MAP_SIDE), Image.Resampling.BOX))


def write_sampled_clicks(images: list[LabelledImage], path: Path) -> None:
    rng = np.random.default_rng(0)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["image", "x", "y"])
        for image in images:
            density = np.asarray(image.load_map(), float)
            cells = rng.choice(density.size, CLICK_COUNT, p=density.ravel() / density.sum())
            height, width = density.shape
            for row, column in zip(*np.divmod(cells, width), strict=True):
                writer.writerow(
                    [image.path.absolute(), (column + 0.5) / width, (row + 0.5) / height]
                )


def score_runtime(runtime: OnnxRuntime, images: list[LabelledImage]) -> float:
    keepsight = Keepsight(runtime=runtime)
    correlations = [
        compute_correlation(keepsight.analyse(each.path).importance, load_human_map(each))
        for each in images
    ]
    return float(np.mean(correlations))


def draw_figure(repository: Path, output_path: Path) -> None:
    """The demo's poster, beside its importance before and after the adaptation."""
    draw_samples(repository.with_name("samples"))
    poster_path = repository.with_name("samples") / "poster.png"
    poster = ImageOps.contain(Image.open(poster_path).convert("RGB"), (PANEL_SIDE, PANEL_SIDE))
    panels = {"Source": poster}
    for label, models in (("Built-in", None), ("Adapted", repository)):
        analysis = Keepsight(runtime=OnnxRuntime(models)).analyse(poster_path)
        grey = analysis.importance_map().resize(poster.size)
        panels[label] = Image.blend(poster, ImageOps.colorize(grey, "black", "yellow", "red"), 0.75)
    pitch = poster.width + 12
    figure = Image.new("RGB", (len(panels) * pitch + 12, poster.height + 44), "white")
    font = ImageFont.truetype(get_default_font_path(), 15)
    for index, (label, panel) in enumerate(panels.items()):
        ImageDraw.Draw(figure).text((12 + index * pitch, 8), label, "#333", font)
        figure.paste(panel, (12 + index * pitch, 32))
    figure.save(output_path, optimize=True)


def measure_adaptation(
    name: str, images: list[LabelledImage], figure_path: Path | None = None
) -> None:
    shuffled = [images[index] for index in np.random.default_rng(0).permutation(len(images))]
    test_images = shuffled[IMAGE_COUNT : IMAGE_COUNT + TEST_IMAGE_COUNT]
    rows: dict[str, dict[str, str]] = {}
    with tempfile.TemporaryDirectory() as directory:
        clicks_file = Path(directory, "clicks.csv")
        repository = Path(directory, "models")
        write_sampled_clicks(shuffled[:IMAGE_COUNT], clicks_file)
        start_time = time.process_time()
        clicked_images, _ = select_training_images(clicks_file, None, Settings())
        reports = train_importance_models(clicked_images, repository, Settings())
        print(f"Training took {time.process_time() - start_time:.0f} s of CPU time.\n")
        for tier, report in reports.items():
            written = repository if report.adapted_channels else None
            scores = {
                "Built-in": report.validation.built_in_correlation,
                "Adapted, cross-validated": report.validation.adapted_correlation,
                "Built-in, other images": score_runtime(OnnxRuntime(None, tier), test_images),
                "Written, other images": score_runtime(OnnxRuntime(written, tier), test_images),
            }
            rows[tier] = {column: f"{score:.3f}" for column, score in scores.items()}
        if figure_path:
            draw_figure(repository, figure_path)
    print_table(name, rows)


def measure_posters() -> None:
    measure_adaptation("Posters", list_validation_images("posters"), FIGURE_PATH)


def measure_groups() -> None:
    measure_adaptation("Groups", list_labelled_images("eyecrowd"))


if __name__ == "__main__":
    run_parts(__doc__, measure_posters, measure_groups)
