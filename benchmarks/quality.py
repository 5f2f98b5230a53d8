"""`python -m benchmarks.quality` scores `crop` beside the peers."""

from benchmarks.crops import create_cases, score_baseline_crops, score_crops
from benchmarks.datasets import list_labelled_images, list_titled_charts
from benchmarks.tables import print_table, run_parts
from keepsight import Keepsight


def crops() -> None:
    keepsight = Keepsight()
    image_sets = {
        "Photos": list_labelled_images("osie"),
        "Groups": list_labelled_images("eyecrowd"),
        "Designs": list_labelled_images("gdi"),
        "Charts": list_titled_charts(),
    }
    rows = {}
    for name, images in image_sets.items():
        cases = create_cases(keepsight, images)
        rows[name] = score_baseline_crops(cases) | {"Keepsight": score_crops(cases)}
    print_table("Missed / sliced / cut at the neck, %", rows)


if __name__ == "__main__":
    run_parts(__doc__, crops)
