"""Trains and exports the icon-appeal model."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from keepsight.appeal.fitting import Branch, fit_fused, standardize_ratings
from keepsight.appeal.ratings import read_ratings
from keepsight.appeal.training import extract_head_inputs, replace_head
from keepsight.inference.contract import APPEAL, APPEAL_SIDE
from keepsight.inference.model_repository import write_model
from keepsight.inference.onnx_runtime import OnnxRuntime
from training.appeal_head import extract_features, train_preference_head
from training.datasets import get_data_directory
from training.export import convert_to_onnx
from training.fitting import Schedule
from training.icons.icon_sets import list_icon_sets
from training.icons.preferences import generate_groups
from training.networks.appeal import AppealNetwork

STATISTIC_COUNT = 32
# The weight of the regressions on people's ratings of patterns, beside 1 for the preferences.
PATTERN_WEIGHT = 0.2
# Those regressions give icons a mean logit of about -0.7, which this cancels.
PATTERN_OFFSET = 0.7 * PATTERN_WEIGHT


def export_appeal_model(
    repository: Path, work_directory: Path, schedule: Schedule, scale: float
) -> None:
    network = AppealNetwork(STATISTIC_COUNT).eval()
    cache_path = work_directory / f"icon-features-{schedule.seed}-{scale:g}.pt"
    if not cache_path.exists():
        groups = generate_groups(work_directory / "icon-packages", schedule.seed, scale)
        torch.save(extract_features(groups, network.backbone, work_directory), cache_path)
    features = torch.load(cache_path, mmap=True)
    train_preference_head(network.head, features, schedule, work_directory / "appeal-head.pt")

    statistics = torch.zeros(2, STATISTIC_COUNT)
    model = convert_to_onnx(network, APPEAL_SIDE, ["features", "preference"], statistics=statistics)
    write_model(repository / APPEAL, model, "generated preferences")
    rated = read_ratings(get_data_directory() / "appeal" / "ratings.csv")
    inputs = extract_head_inputs([each.path for each in rated], OnnxRuntime(repository))
    targets = standardize_ratings(np.array([each.rating for each in rated]))
    image, shape, _ = fit_fused(inputs["features"], inputs["statistics"], targets)
    branches = {
        "preference": Branch(np.array([-PATTERN_OFFSET]), scale=np.ones(1), weights=np.ones(1)),
        "features": replace(image, weights=PATTERN_WEIGHT * image.weights),
        "statistics": replace(shape, weights=PATTERN_WEIGHT * shape.weights),
    }
    icon_sets = list_icon_sets("training")
    icon_count = sum(round(each.count * scale) for each in icon_sets)
    learned_from = (
        f"generated preferences ({icon_count} icons of {len(icon_sets)} open sets and "
        f"{len(features[0]) - icon_count} generated ones, each above its damaged, cluttered, "
        f"clashing or trivial versions) and {len(rated)} black-and-white patterns rated for "
        "beauty; no person's rating of an icon"
    )
    write_model(repository / APPEAL, replace_head(model, branches), learned_from)
