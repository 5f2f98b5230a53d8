"""Fine-tunes the `fast` network and the classifier, starting from their exported models."""

import random
from collections.abc import Callable, Iterator
from pathlib import Path

import torch
from torch import Tensor, nn

from keepsight.domain.kinds import KINDS
from keepsight.inference.contract import CHANNELS, CLASSIFIER_SIDE, IMPORTANCE_SIDE
from training import losses
from training.augment import augment_sample
from training.fitting import Schedule, fit_model
from training.networks.mobile import FastNetwork, KindNetwork
from training.sample_source import SampleSource
from training.samples import PLANES, UNKNOWN_KIND_INDEX, stack_arrays
from training.warm_start import load_exported_weights, open_session, predict_maps

# Each group's share of a batch.
FAST_GROUP_SHARES = {
    "labelled_photo": 0.33,
    "eyecrowd": 0.14,
    "osie": 0.04,
    "chart": 0.16,
    "bare_chart": 0.01,
    "poster": 0.13,
    "slide": 0.01,
    "infographic": 0.01,
    "credited_photo": 0.06,
    "product": 0.025,
    "lookalike": 0.01,
    "real_design": 0.04,
    "real_chart": 0.02,
    "real_icon": 0.015,
}
CLASSIFIER_GROUP_SHARES = {
    "real_photo": 0.12,
    "eyecrowd": 0.01,
    "credited_photo": 0.08,
    "product": 0.06,
    "real_design": 0.05,
    "poster": 0.15,
    "slide": 0.01,
    "infographic": 0.02,
    "real_chart": 0.14,
    "chart": 0.09,
    "bare_chart": 0.02,
    "real_icon": 0.07,
    "real_other": 0.06,
    "lookalike": 0.07,
    "figure": 0.05,
}
CALIBRATION_BATCH_COUNT = 4
KIND_WEIGHT = 0.15
# For each of ATTENTION_CHANNELS, the labels' share of the target. The anchor has the rest.
ATTENTION_LABEL_SHARES = (0.55, 0.1, 0.1)
FACE_ANCHOR_SHARE = 0.8
ATTENTION_WEIGHT = 2.5
OTHER_ATTENTION_WEIGHT = 0.25  # for the attention channels of the other kinds
MIN_ATTENTION_PEAK = 0.3  # a crop that misses the peak is not rescaled further than this
# Learning rates by parameter name prefix; the first match wins. The early layers cost the most
# time and gain the least, so they are frozen.
FAST_LEARNING_RATES = {
    "backbone.stem": 0.0,
    "backbone.stages.0": 0.0,
    "backbone.stages.1": 0.0,
    "backbone": 2.5e-4,
    "map_head": 3e-3,
    "mask_head": 5e-3,
    "global_context": 5e-4,
    "kind_head": 5e-4,
    "": 1.2e-3,
}
CLASSIFIER_LEARNING_RATES = {
    "backbone.stages.3": 4e-4,
    "backbone.stages.4": 4e-4,
    "backbone": 0.0,
    "": 1e-3,
}

type Batch = tuple[Tensor, Tensor, Tensor]  # images, planes in 0..1, kind indices


def _iter_batches(
    source: SampleSource, shares: dict[str, float], side: int, schedule: Schedule
) -> Iterator[Batch]:
    """Sample systematically, so that each small batch has nearly the expected mixture."""
    rng = random.Random(schedule.seed)
    groups = list(shares)
    boundaries = torch.tensor(list(shares.values())).cumsum(0)
    while True:
        positions = (torch.arange(schedule.batch_size) + rng.random()) / schedule.batch_size
        indices = torch.searchsorted(boundaries[:-1], positions * boundaries[-1]).tolist()
        samples = [augment_sample(source.draw_sample(groups[i], rng), side, rng) for i in indices]
        yield (
            stack_arrays([sample.image for sample in samples]).to(schedule.device),
            stack_arrays([sample.planes for sample in samples]).to(schedule.device) / 255,
            torch.tensor([sample.kind_index for sample in samples], device=schedule.device),
        )


def _build_map_targets(planes: Tensor, kinds: Tensor, anchors: Tensor) -> tuple[Tensor, Tensor]:
    """Return targets and loss weights for CHANNELS. The kind selects the attention channel.

    `anchors` are the anchor model's maps. Trained on the labels alone, the network loses 0.02 of
    its correlation with people's maps, and the small faces that the labels lack.
    """
    labels, weights = planes.chunk(2, dim=1)
    faces = labels[:, PLANES.index("face")]
    has_human_face = faces.amax((1, 2), keepdim=True) > 0.5
    faces.clamp_(min=FACE_ANCHOR_SHARE * has_human_face * anchors[:, CHANNELS.index("face")] ** 2)
    anchors = anchors[:, : losses.ATTENTION_COUNT]
    attention = labels[:, :1]
    scaled = attention / attention.amax((2, 3), keepdim=True).clamp(min=MIN_ATTENTION_PEAK)
    # A generated sample of unknown kind is a table in a chart's frame.
    kinds = torch.where(kinds == UNKNOWN_KIND_INDEX, KINDS.index("chart"), kinds)
    relevance = kinds[:, None] == torch.arange(losses.ATTENTION_COUNT, device=kinds.device)
    relevance = relevance[..., None, None].expand_as(anchors)
    label_shares = (
        labels.new_tensor(ATTENTION_LABEL_SHARES)[:, None, None] * relevance * weights[:, :1]
    )
    targets = anchors.lerp(torch.cat([scaled, attention, scaled], dim=1), label_shares)
    attention_weights = torch.where(relevance, ATTENTION_WEIGHT, OTHER_ATTENTION_WEIGHT)
    return (
        torch.cat([targets, labels[:, 1:]], dim=1),
        torch.cat([attention_weights, weights[:, 1:]], dim=1),
    )


def _fine_tune(
    network: nn.Module,
    compute_losses: Callable[[Batch], dict[str, Tensor]],
    batches: Iterator[Batch],
    learning_rates: dict[str, float],
    schedule: Schedule,
    model_path: Path,
    weights_path: Path,
) -> None:
    images = torch.cat([next(batches)[0].cpu() for _ in range(CALIBRATION_BATCH_COUNT)])
    load_exported_weights(network, model_path, images)
    network.to(schedule.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    fit_model(
        network, lambda: compute_losses(next(batches)), learning_rates, schedule, weights_path
    )


def train_fast_network(
    source: SampleSource,
    schedule: Schedule,
    model_path: Path,
    anchor_path: Path,
    weights_path: Path,
) -> None:
    network = FastNetwork()
    anchor_model = open_session(anchor_path)

    def compute_losses(batch: Batch) -> dict[str, Tensor]:
        images, planes, kinds = batch
        anchors = predict_maps(anchor_model, images)
        targets, loss_weights = _build_map_targets(planes, kinds, anchors)
        map_logits, kind_logits = network(images)
        return {
            "maps": losses.compute_map_loss(map_logits, targets, loss_weights),
            "kind": KIND_WEIGHT * losses.compute_kind_loss(kind_logits, kinds),
        }

    batches = _iter_batches(source, FAST_GROUP_SHARES, IMPORTANCE_SIDE, schedule)
    rates = FAST_LEARNING_RATES
    _fine_tune(network, compute_losses, batches, rates, schedule, model_path, weights_path)


def train_classifier(
    source: SampleSource, schedule: Schedule, model_path: Path, weights_path: Path
) -> None:
    network = KindNetwork()

    def compute_losses(batch: Batch) -> dict[str, Tensor]:
        images, _, kinds = batch
        return {"kind": losses.compute_kind_loss(network(images), kinds)}

    batches = _iter_batches(source, CLASSIFIER_GROUP_SHARES, CLASSIFIER_SIDE, schedule)
    rates = CLASSIFIER_LEARNING_RATES
    _fine_tune(network, compute_losses, batches, rates, schedule, model_path, weights_path)
