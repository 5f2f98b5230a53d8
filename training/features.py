"""Caches DINOv2's patch features, the costliest part of training on a CPU."""

from itertools import batched
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from training.datasets import ImageRecord
from training.networks.accurate import DinoBackbone
from training.samples import stack_arrays

BATCH_SIZE = 4
COARSE_SIDE = 224  # under half the time of DINO_SIDE; heads trained on it work on the finer grid


def get_feature_path(work_directory: Path, record: ImageRecord) -> Path:
    return work_directory / "features" / f"{record.name}.npy"


def load_features(work_directory: Path, record: ImageRecord) -> Tensor:
    return torch.from_numpy(np.load(get_feature_path(work_directory, record))).float()


@torch.no_grad()
def write_features(
    records: list[ImageRecord], side: int, work_directory: Path, device: torch.device
) -> None:
    """Skip records whose file exists, so that an interrupted run resumes."""
    backbone = DinoBackbone(side).eval().to(device)
    missing = [each for each in records if not get_feature_path(work_directory, each).exists()]
    for batch in batched(missing, BATCH_SIZE, strict=False):
        images = [
            each.load_image().resize((side, side), Image.Resampling.LANCZOS) for each in batch
        ]
        features = backbone(stack_arrays(images).to(device)).half().cpu().numpy()
        for record, values in zip(batch, features, strict=True):
            path = get_feature_path(work_directory, record)
            path.parent.mkdir(parents=True, exist_ok=True)
            np.save(path, values)
