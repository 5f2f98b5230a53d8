"""Trains the `accurate` tier's heads that need graphics: attention in them, and the kind."""

import random
from itertools import batched
from pathlib import Path

import torch
from PIL import Image
from torch import Tensor

from training import losses
from training.features import BATCH_SIZE, COARSE_SIDE
from training.fitting import Schedule, fit_model
from training.heads import LEARNING_RATE
from training.networks.accurate import DinoBackbone, KindHead, PatchHead
from training.networks.layers import resize_maps
from training.sample_source import SampleSource
from training.samples import stack_arrays

# Each group's share of the samples.
GROUP_SHARES = {
    "poster": 0.3,
    "chart": 0.19,
    "real_photo": 0.15,
    "credited_photo": 0.12,
    "product": 0.03,
    "real_design": 0.03,
    "real_chart": 0.06,
    "real_icon": 0.045,
    "real_other": 0.035,
    "lookalike": 0.025,
    "figure": 0.015,
}
ATTENTION_GROUPS = {"design": "poster", "chart": "chart"}


class FeatureSet:
    """The patch features and the labels of `count` samples, in memory."""

    @torch.no_grad()
    def __init__(self, source: SampleSource, count: int, device: torch.device, seed: int) -> None:
        rng = random.Random(seed)
        self.groups = rng.choices(list(GROUP_SHARES), list(GROUP_SHARES.values()), k=count)
        backbone = DinoBackbone(COARSE_SIDE).eval().to(device)
        size = (COARSE_SIDE, COARSE_SIDE)
        features, attention, kinds = [], [], []
        for groups in batched(self.groups, BATCH_SIZE, strict=False):
            samples = [source.draw_sample(group, rng) for group in groups]
            images = [sample.image.resize(size, Image.Resampling.LANCZOS) for sample in samples]
            features.append(backbone(stack_arrays(images).to(device)).half())
            attention += [sample.planes[:1] for sample in samples]
            kinds += [sample.kind_index for sample in samples]
        self.features = torch.cat(features)
        self.attention = stack_arrays(attention).to(device)
        self.kinds = torch.tensor(kinds, device=device)


def train_graphic_head(
    channel: str, samples: FeatureSet, schedule: Schedule, work_directory: Path
) -> None:
    """`channel` is a key of ATTENTION_GROUPS."""
    head = PatchHead().to(schedule.device)
    rng = random.Random(schedule.seed)
    indices = [i for i, group in enumerate(samples.groups) if group == ATTENTION_GROUPS[channel]]

    def compute_losses() -> dict[str, Tensor]:
        batch = rng.choices(indices, k=schedule.batch_size)
        logits = head(samples.features[batch].float())
        expected = resize_maps(samples.attention[batch] / 255, logits.shape[-1])
        return {channel: losses.compute_attention_loss(logits, expected).mean()}

    weights_path = work_directory / f"{channel}-head.pt"
    fit_model(head, compute_losses, {"": LEARNING_RATE}, schedule, weights_path)


def train_kind_head(samples: FeatureSet, schedule: Schedule, work_directory: Path) -> None:
    head = KindHead().to(schedule.device)
    rng = random.Random(schedule.seed)

    def compute_losses() -> dict[str, Tensor]:
        batch = rng.choices(range(len(samples.groups)), k=schedule.batch_size)
        logits = head(samples.features[batch].float())
        return {"kind": losses.compute_kind_loss(logits, samples.kinds[batch])}

    fit_model(head, compute_losses, {"": LEARNING_RATE}, schedule, work_directory / "kind-head.pt")
