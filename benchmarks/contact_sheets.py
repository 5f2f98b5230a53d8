"""`python -m benchmarks.contact_sheets DIRECTORY` draws 100 default results of each kind."""

import argparse
import io
import random
from itertools import batched
from pathlib import Path

from PIL import Image, ImageDraw, ImageOps

from benchmarks.datasets import get_data_directory
from keepsight import Keepsight

SIZES = [(1200, 630), (1200, 300), (600, 900), (600, 600), (300, 200)]
RESULT_COUNT = 100
COLUMN_COUNT, ROW_COUNT = 4, 5
CELL_HEIGHT, SOURCE_WIDTH, RESULT_WIDTH, GAP = 160, 100, 270, 6
PATTERNS = {
    "charts": ["validation/news_charts/images/*", "charts/*.webp"],
    "designs": ["validation/posters/images/*", "unlabelled/designs/*"],
    "small_charts": ["dataviz/tidytuesday/*", "dataviz/data-to-viz/*"],
    "slides": ["unlabelled/designs/*"],
    "photos": ["validation/subjects/images/*", "unlabelled/photos/*"],
    "products": ["validation/products/images/*"],
}


def draw_cell(keepsight: Keepsight, path: Path, size: tuple[int, int], label: str) -> Image.Image:
    """Draws the source, small, beside its result."""
    result = keepsight.render(path, ["{}x{}".format(*size)])
    rendition = result.manifest.renditions[0]
    cell = Image.new("RGB", (SOURCE_WIDTH + RESULT_WIDTH + 3 * GAP, CELL_HEIGHT + GAP), "gray")
    for data, left, width in (
        (result.files[result.manifest.preview], 0, SOURCE_WIDTH),
        (result[rendition.name], SOURCE_WIDTH + GAP, RESULT_WIDTH),
    ):
        image = ImageOps.contain(Image.open(io.BytesIO(data)).convert("RGB"), (width, CELL_HEIGHT))
        cell.paste(image, (left, 0))
    caption = f"{label} {result.manifest.kind} {rendition.confidence:.1f}"
    ImageDraw.Draw(cell).text((0, CELL_HEIGHT - 10), caption, "yellow")
    return cell


def draw_contact_sheets(output_directory: Path, kind: str, seed: int) -> None:
    """Takes an equal number of images from each of the kind's patterns, and cycles the sizes."""
    rng, keepsight = random.Random(seed), Keepsight()
    paths = []
    for pattern in PATTERNS[kind]:
        matches = sorted(get_data_directory().glob(pattern))
        rng.shuffle(matches)
        paths += (matches * 2)[: RESULT_COUNT // len(PATTERNS[kind])]
    cells = (
        draw_cell(keepsight, path, SIZES[index % len(SIZES)], str(index))
        for index, path in enumerate(paths)
    )
    for number, page in enumerate(batched(cells, COLUMN_COUNT * ROW_COUNT, strict=False), 1):
        width, height = page[0].size
        sheet = Image.new("RGB", (COLUMN_COUNT * width, ROW_COUNT * height), "gray")
        for index, cell in enumerate(page):
            sheet.paste(cell, (index % COLUMN_COUNT * width, index // COLUMN_COUNT * height))
        sheet.save(output_directory / f"{kind}-{number}.png", compress_level=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output_directory", type=Path)
    parser.add_argument("--only", nargs="+", choices=PATTERNS, default=list(PATTERNS))
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    arguments.output_directory.mkdir(parents=True, exist_ok=True)
    for kind in arguments.only:
        draw_contact_sheets(arguments.output_directory, kind, arguments.seed)


if __name__ == "__main__":
    main()
