"""Trains the `accurate` tier's heads on cached DINOv2 features."""

import random
from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from keepsight.inference.contract import MAP_SIDE
from training import losses
from training.datasets import ImageRecord
from training.features import load_features
from training.fitting import Schedule, fit_model
from training.labelling.photo_labels import get_label_path
from training.networks.accurate import PatchHead
from training.networks.layers import resize_maps
from training.samples import PLANES, read_planes, stack_arrays

LEARNING_RATE = 2e-3


def _load_target(channel: str, record: ImageRecord, work_directory: Path) -> Tensor:
    if channel == "photo":
        target = stack_arrays([record.load_fixations().resize((MAP_SIDE, MAP_SIDE))])
    else:
        planes = read_planes(get_label_path(work_directory, record))
        target = stack_arrays([planes[PLANES.index(channel)]])
    return resize_maps(target[None] / 255, MAP_SIDE)[0]


def _compute_face_loss(logits: Tensor, targets: Tensor) -> Tensor:
    everywhere, nearby = losses.MASK_WEIGHTS["face"]
    weights = everywhere + nearby * losses.dilate_masks(targets)
    return functional.binary_cross_entropy_with_logits(logits, targets, weights)


LOSS_FUNCTIONS: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "photo": losses.compute_attention_loss,
    "face": _compute_face_loss,
    "subject": functional.binary_cross_entropy_with_logits,
}


def train_head(
    channel: str, record_sets: Sequence[list[ImageRecord]], schedule: Schedule, work_directory: Path
) -> None:
    """Each of `record_sets` has one feature grid size, and an equal share of every batch."""
    head = PatchHead().to(schedule.device)
    rng = random.Random(schedule.seed)
    targets = {
        record: _load_target(channel, record, work_directory)
        for records in record_sets
        for record in records
    }

    def compute_loss(records: list[ImageRecord]) -> Tensor:
        batch = rng.choices(records, k=schedule.batch_size // len(record_sets))
        features = torch.stack([load_features(work_directory, record) for record in batch])
        expected = torch.stack([targets[record] for record in batch])
        if rng.random() < 0.5:
            features = features.flip(-1)
            expected = expected.flip(-1)
        logits = head(features.to(schedule.device))
        return LOSS_FUNCTIONS[channel](logits, expected.to(schedule.device)).mean()

    def compute_losses() -> dict[str, Tensor]:
        return {channel: torch.stack(list(map(compute_loss, record_sets))).mean()}

    weights_path = work_directory / f"{channel}-head.pt"
    fit_model(head, compute_losses, {"": LEARNING_RATE}, schedule, weights_path)
