"""Trains the icon-appeal network's head on the backbone's cached features."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from keepsight.analysis.icon_statistics import compute_icon_statistics
from keepsight.inference.contract import APPEAL_SIDE
from keepsight.inference.model_repository import write_model
from keepsight.inference.onnx_runtime import OnnxRuntime
from training.export import convert_to_onnx
from training.fitting import Schedule, fit_model
from training.icons.preferences import REENCODED_INDEXES, VERSION_COUNT, Example
from training.networks.appeal import IconBackbone, PreferenceHead

LEARNING_RATE = 4e-3
RANKING_SHARPNESS = 3.0  # multiplies a difference of logits in the pairwise loss
REGRESSION_WEIGHT = 0.3
CONSISTENCY_WEIGHT = 15.0
_BACKBONE_MODEL = "icon-backbone"


def extract_features(
    groups: Iterable[list[Example]], backbone: IconBackbone, work_directory: Path
) -> list[Tensor]:
    """Return the head's four inputs and the targets, each indexed by group and then by example."""
    # On a CPU, ONNX Runtime takes half of PyTorch's time.
    model = convert_to_onnx(backbone, APPEAL_SIDE, ["means", "maps_8", "maps_16"])
    write_model(work_directory / _BACKBONE_MODEL, model, "ImageNet")
    runtime = OnnxRuntime(work_directory)
    rows = []
    for group in groups:
        images = np.array([each.image for each in group])
        maps = runtime.run(_BACKBONE_MODEL, {"picture": images}).values()
        statistics = np.array([compute_icon_statistics(each.image) for each in group])
        targets = np.array([each.target for each in group], np.float32)
        rows.append([*(each.astype(np.float16) for each in maps), statistics, targets])
    return [torch.from_numpy(np.array(column)) for column in zip(*rows, strict=True)]


def train_preference_head(
    head: PreferenceHead, features: list[Tensor], schedule: Schedule, weights_path: Path
) -> None:
    """The ranking loss orders each group, and the regression loss makes groups comparable.

    The consistency loss gives two encodings of one image the same score.
    """
    generator = torch.Generator().manual_seed(schedule.seed)

    def compute_losses() -> dict[str, Tensor]:
        indexes = torch.randint(len(features[0]), (schedule.batch_size,), generator=generator)
        *inputs, targets = (each[indexes].to(schedule.device).float() for each in features)
        logits = head(*(each.flatten(0, 1) for each in inputs)).view_as(targets)
        logits, reencoded = logits.tensor_split([1 + VERSION_COUNT], dim=1)
        margins = logits[:, :1] - logits[:, 1:]
        errors = (logits - targets[:, : 1 + VERSION_COUNT]).square()
        differences = logits[:, list(REENCODED_INDEXES)] - reencoded
        return {
            "ranking": functional.softplus(-RANKING_SHARPNESS * margins).mean(),
            # The one original weighs as much as all of its versions.
            "regression": REGRESSION_WEIGHT * (errors[:, 0].mean() + errors[:, 1:].mean()),
            "consistency": CONSISTENCY_WEIGHT * differences.square().mean(),
        }

    fit_model(head.to(schedule.device), compute_losses, {"": LEARNING_RATE}, schedule, weights_path)
    head.cpu().load_state_dict(torch.load(weights_path, map_location="cpu"))
