"""The `accurate` tier: frozen DINOv2-small with small heads, blended with the `fast` network."""

import timm
import torch
from torch import Tensor, nn

from keepsight.domain.kinds import KINDS
from keepsight.inference.contract import CHANNELS, MAP_SIDE
from training.networks.layers import (
    DINO_NAME,
    DINO_WIDTH,
    Prediction,
    append_coordinates,
    normalize_pixels,
    resize_maps,
)
from training.networks.mobile import FastNetwork

PATCH_SIDE = 14
DINO_SIDE = 24 * PATCH_SIDE
FEATURE_BLOCKS = [7, 11]
HEAD_WIDTH = 48
SUBPATCH_FACTOR = 3
# The share of each channel's logits that comes from its DINOv2 head. The rest, and the other
# channels, come from the `fast` network, which sees finer detail and has learned from graphics.
HEAD_SHARES = {"photo": 0.8, "design": 0.5, "chart": 0.5, "face": 0.5, "subject": 0.75}
KIND_HEAD_SHARE = 0.7


class DinoBackbone(nn.Module):
    """Returns the normalized patch features of FEATURE_BLOCKS, concatenated."""

    def __init__(self, side: int = DINO_SIDE) -> None:
        super().__init__()
        self.side = side
        self.transformer = timm.create_model(DINO_NAME, pretrained=True, img_size=side)

    def forward(self, images: Tensor) -> Tensor:
        features = self.transformer.forward_intermediates(  # type: ignore[operator]
            resize_maps(normalize_pixels(images), self.side),
            indices=FEATURE_BLOCKS,
            norm=True,
            intermediates_only=True,
        )
        return torch.cat(features, dim=1)


def _create_projection() -> nn.Sequential:
    convolution = nn.Conv2d(len(FEATURE_BLOCKS) * DINO_WIDTH, HEAD_WIDTH, 1)
    return nn.Sequential(nn.Dropout2d(0.15), convolution, nn.GELU())


def _pool_patches(features: Tensor) -> Tensor:
    pooled = [features.mean((2, 3), keepdim=True), features.amax((2, 3), keepdim=True)]
    return torch.cat(pooled, dim=1)


class KindHead(nn.Module):
    """Returns logits for KINDS, from patch features of any grid size."""

    def __init__(self) -> None:
        super().__init__()
        self.projection = _create_projection()
        self.classifier = nn.Linear(2 * HEAD_WIDTH, len(KINDS))

    def forward(self, features: Tensor) -> Tensor:
        logits: Tensor = self.classifier(_pool_patches(self.projection(features)).flatten(1))
        return logits


class PatchHead(nn.Module):
    """Returns one map of logits, from patch features of any grid size."""

    def __init__(self) -> None:
        super().__init__()
        self.projection = _create_projection()
        self.global_context = nn.Conv2d(2 * HEAD_WIDTH, HEAD_WIDTH, 1)
        self.decoder = nn.Sequential(
            nn.Conv2d(HEAD_WIDTH + 2, HEAD_WIDTH, 3, padding=1),
            nn.GELU(),
            nn.Conv2d(HEAD_WIDTH, HEAD_WIDTH, 3, padding=2, dilation=2),
            nn.GELU(),
            nn.Conv2d(HEAD_WIDTH, SUBPATCH_FACTOR**2, 3, padding=1),
            nn.PixelShuffle(SUBPATCH_FACTOR),
        )

    def forward(self, features: Tensor) -> Tensor:
        projected = self.projection(features)
        projected = projected + self.global_context(_pool_patches(projected))
        return resize_maps(self.decoder(append_coordinates(projected)), MAP_SIDE) - 2


class AccurateNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.fast = FastNetwork()
        self.backbone = DinoBackbone()
        self.heads = nn.ModuleDict({channel: PatchHead() for channel in HEAD_SHARES})
        self.kind_head = KindHead()

    def forward(self, images: Tensor) -> Prediction:
        map_logits, kind_logits = self.fast(images)
        features = self.backbone(images)
        kind_logits = kind_logits + KIND_HEAD_SHARE * (self.kind_head(features) - kind_logits)
        channels = dict(zip(CHANNELS, map_logits.split(1, dim=1), strict=True))
        # The subject head has seen only photos, and would mark a poster's text.
        photo_probability = kind_logits.softmax(dim=1)[:, KINDS.index("photo"), None, None, None]
        for name, head in self.heads.items():
            share = HEAD_SHARES[name] * (photo_probability if name == "subject" else 1)
            channels[name] = channels[name] + share * (head(features) - channels[name])
        return Prediction(torch.cat(list(channels.values()), dim=1), kind_logits)
