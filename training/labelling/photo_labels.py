"""Writes the label planes of the real photos, from people's labels and the models'."""

import json
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageDraw
from torch import Tensor

from keepsight.inference.contract import FACE_CORE
from training.datasets import Box, ImageRecord
from training.features import load_features
from training.labelling.subject import segment_subjects
from training.networks.accurate import DINO_SIDE, PATCH_SIDE, PatchHead
from training.networks.layers import DINO_WIDTH, resize_maps
from training.samples import LABEL_SIDE, PLANES, stack_arrays, write_planes

SUPERSAMPLING = 4
HUMAN_ATTENTION_SHARE = 0.5  # 15 viewers are a noisy sample, so their map is mixed with the model's
# Signs and credits in photos are not labelled, so their absence is only a hint.
LOSS_WEIGHTS = {
    "attention": 1.0,
    "text": 0.1,
    "title": 0.2,
    "face": 0.7,
    "subject": 1.0,
    "plot": 0.3,
    "legend": 0.3,
    "notes": 0.1,
}
FACE_WEIGHTS_BY_SOURCE = {"eyecrowd": 1.0, "osie": 0.0}  # OSIE has no face boxes


def get_label_path(work_directory: Path, record: ImageRecord) -> Path:
    return work_directory / "labels" / f"{record.name}.png"


def _draw_head_cores(boxes: list[Box]) -> Tensor:
    side = LABEL_SIDE * SUPERSAMPLING
    mask = Image.new("L", (side, side))
    for box in boxes:
        corners = np.reshape(box, (2, 2))
        centre = corners.mean(axis=0)
        scaled = (centre + (corners - centre) * FACE_CORE) * side - 0.5
        ImageDraw.Draw(mask).rectangle(scaled.round().ravel().tolist(), 255)
    return stack_arrays([mask.reduce(SUPERSAMPLING)])[None] / 255


def _predict_attention(head: PatchHead, features: Tensor) -> Tensor:
    """The head learned on the grid of DINO_SIDE, so other features are resized to it."""
    logits = head(resize_maps(features, DINO_SIDE // PATCH_SIDE))
    attention = resize_maps(logits.sigmoid(), LABEL_SIDE)
    return attention / attention.max()


@torch.no_grad()
def write_photo_labels(photos: list[ImageRecord], work_directory: Path) -> None:
    """Requires the cached features, the face labels and the `accurate` tier's attention head."""
    attention_head = PatchHead().eval()
    attention_head.load_state_dict(torch.load(work_directory / "photo-head.pt", map_location="cpu"))
    heads = json.loads((work_directory / "faces.json").read_bytes())
    label_size = (LABEL_SIDE, LABEL_SIDE)
    for photo in photos:
        features = load_features(work_directory, photo)[None]
        attention = _predict_attention(attention_head, features)
        if photo.has_fixations:
            human = stack_arrays([photo.load_fixations().resize(label_size)])[None] / 255
            attention = attention.lerp(human, HUMAN_ATTENTION_SHARE)
        labels = {"attention": attention, "face": _draw_head_cores(heads.get(photo.key, []))}
        weights = LOSS_WEIGHTS.copy()
        weights["face"] = FACE_WEIGHTS_BY_SOURCE.get(photo.source, weights["face"])
        if photo.has_fixations:
            weights["subject"] = 0  # these are scenes and crowds, mostly without one subject
        else:
            guide = stack_arrays([photo.load_image().resize(label_size)]).permute(0, 3, 1, 2) / 255
            labels["subject"] = segment_subjects(guide, attention, features[:, -DINO_WIDTH:])
        blank = torch.zeros_like(attention)
        planes = [labels.get(name, blank) for name in PLANES]
        planes += [blank + weights[name] for name in PLANES]
        stacked = (torch.cat(planes) * 255).round().byte().numpy()
        write_planes(get_label_path(work_directory, photo), stacked)
