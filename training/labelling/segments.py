"""Replaces a coarse subject mask with the union of the SAM 2 segments that lie inside it."""

from pathlib import Path

import torch
from torch import Tensor
from transformers import Sam2Config, Sam2Model

from training.datasets import ImageRecord
from training.labelling.photo_labels import get_label_path
from training.networks.layers import normalize_pixels, resize_maps
from training.samples import LABEL_SIDE, PLANES, read_planes, stack_arrays, write_planes

SAM_NAME = "facebook/sam2.1-hiera-tiny"
SAM_SIDE = 384  # the model's own 1,024 takes seven times as long
PROMPT_COUNT = 14
MIN_SEGMENT_OVERLAP = 0.65  # the share of a segment that the coarse mask must cover
MIN_AGREEMENT = 0.3  # IoU with the coarse mask, below which the segments are discarded


def load_segmenter() -> Sam2Model:
    config = Sam2Config.from_pretrained(SAM_NAME)
    config.prompt_encoder_config.image_size = SAM_SIDE
    config.vision_config.backbone_feature_sizes = [[SAM_SIDE // each] * 2 for each in (4, 8, 16)]
    model: Sam2Model = Sam2Model.from_pretrained(SAM_NAME, config=config).eval()
    return model


@torch.no_grad()
def refine_mask(segmenter: Sam2Model, image: Tensor, mask: Tensor) -> Tensor:
    """`image` is a square of SAM_SIDE. `mask` and the result are squares of LABEL_SIDE in 0..1."""
    cells = torch.multinomial(mask.flatten() ** 4 + 1e-9, PROMPT_COUNT)
    points = (torch.stack([cells % LABEL_SIDE, cells // LABEL_SIDE], dim=-1) + 0.5) / LABEL_SIDE
    outputs = segmenter(
        pixel_values=normalize_pixels(image[None]),
        input_points=points[None, :, None] * SAM_SIDE,
        input_labels=torch.ones_like(cells)[None, :, None],
    )
    segments = resize_maps(outputs.pred_masks[0], LABEL_SIDE).flatten(0, 1) > 0
    overlaps = (segments * mask).sum((1, 2)) / segments.sum((1, 2)).clamp(min=1)
    union = segments[overlaps > MIN_SEGMENT_OVERLAP].any(dim=0).float()
    agreement = union.minimum(mask).sum() / union.maximum(mask).sum()
    return union if agreement > MIN_AGREEMENT else mask


def refine_subject_labels(
    photos: list[ImageRecord], work_directory: Path, device: torch.device
) -> None:
    segmenter = load_segmenter().to(device)
    index = PLANES.index("subject")
    for photo in photos:
        path = get_label_path(work_directory, photo)
        planes = read_planes(path).copy()
        image = stack_arrays([photo.load_image().resize((SAM_SIDE, SAM_SIDE))])[0]
        mask = torch.from_numpy(planes[index]) / 255
        refined = refine_mask(segmenter, image.to(device), mask.to(device))
        planes[index] = (refined * 255).round().cpu().numpy()
        write_planes(path, planes)
