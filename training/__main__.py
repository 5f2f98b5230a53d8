"""Train every shipped model from the data and a seed, on a GPU if there is one."""

import argparse
import time
from pathlib import Path

import torch

from keepsight.inference.model_repository import BUILT_IN_REPOSITORY
from training.stages import STAGES, TrainingRun


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m training",
        description=__doc__,
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add_option = parser.add_argument
    add_option("--stages", nargs="+", choices=STAGES, default=list(STAGES), help="what to run")
    add_option("--seed", type=int, default=0, help="seeds every random choice")
    add_option("--scale", type=float, default=1, help="multiplies the counts of images and steps")
    for name, default, description in (
        ("--initial-models", BUILT_IN_REPOSITORY, "the model repository to continue from"),
        ("--anchor-models", BUILT_IN_REPOSITORY, "the one whose attention `fast` stays close to"),
        ("--output-models", BUILT_IN_REPOSITORY, "the model repository to write"),
        ("--work-directory", Path("build/training"), "holds labels, features and checkpoints"),
        ("--font-directory", Path("/usr/share/fonts"), "holds the generators' fonts"),
    ):
        add_option(name, type=Path, default=default, help=description)
    return parser.parse_args()


def main() -> None:
    options = vars(parse_arguments())
    stage_names = options.pop("stages")
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    run = TrainingRun(device=device, **options)
    run.work_directory.mkdir(parents=True, exist_ok=True)
    for name in stage_names:
        torch.manual_seed(run.seed)
        start_time = time.monotonic()
        STAGES[name](run)
        print(f"{name}: finished in {time.monotonic() - start_time:.0f} s on {device}", flush=True)


if __name__ == "__main__":
    main()
