"""The icon-appeal network: a frozen backbone, and a head that learns generated preferences."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from training.networks.layers import create_conv_block
from training.networks.mobile import MobileBackbone

FEATURE_COUNT = 192  # the backbone's channels at strides 4, 8 and 16
WIDTH = 96
HIDDEN_WIDTH = 128
# In pixels. Without the blur, the score depends on how the icon's edges were resampled.
BLUR_SIGMA = 1.5
BLUR_RADIUS = 3


def blur_images(images: Tensor) -> Tensor:
    """Blur N x H x W x 3 values in 0..255, as if on a white background."""
    kernel = torch.exp(-0.5 * (torch.arange(-BLUR_RADIUS, BLUR_RADIUS + 1) / BLUR_SIGMA) ** 2)
    kernel = (kernel / kernel.sum()).expand(3, 1, 1, -1)
    ink = 255 - images.permute(0, 3, 1, 2).float()
    ink = functional.conv2d(ink, kernel, padding=(0, BLUR_RADIUS), groups=3)
    ink = functional.conv2d(ink, kernel.transpose(2, 3), padding=(BLUR_RADIUS, 0), groups=3)
    return (255 - ink).permute(0, 2, 3, 1)


class IconBackbone(nn.Module):
    """Returns the mean of each channel, and the feature maps at strides 8 and 16."""

    def __init__(self) -> None:
        super().__init__()
        self.backbone = MobileBackbone(pretrained=True)
        self.backbone.stages = self.backbone.stages[:3]

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        maps = self.backbone(blur_images(images))[:3]
        return torch.cat([each.mean((2, 3)) for each in maps], dim=1), maps[1], maps[2]


class PreferenceHead(nn.Module):
    """Returns a logit. Max pooling finds one local defect, which a mean would dilute."""

    def __init__(self, statistic_count: int) -> None:
        super().__init__()
        self.reduction = nn.Conv2d(64, 64, 2, stride=2)
        self.local = nn.Sequential(nn.BatchNorm2d(64 + 96), create_conv_block(64 + 96, WIDTH))
        self.context = nn.Sequential(
            nn.Conv2d(WIDTH, WIDTH, 3, stride=2, padding=1), nn.BatchNorm2d(WIDTH), nn.ReLU()
        )
        input_count = 4 * WIDTH + FEATURE_COUNT + statistic_count
        self.output = nn.Sequential(
            nn.BatchNorm1d(input_count),
            nn.Linear(input_count, HIDDEN_WIDTH),
            nn.ReLU(),
            nn.Linear(HIDDEN_WIDTH, 1),
        )

    def forward(self, means: Tensor, maps_8: Tensor, maps_16: Tensor, statistics: Tensor) -> Tensor:
        local = self.local(torch.cat([self.reduction(maps_8).relu(), maps_16], dim=1))
        pooled = [
            values
            for maps in (local, self.context(local))
            for values in (maps.mean((2, 3)), maps.amax((2, 3)))
        ]
        logits: Tensor = self.output(torch.cat([*pooled, means, statistics], dim=1))
        return logits


class AppealNetwork(nn.Module):
    """Returns the outputs `features` and `preference`."""

    def __init__(self, statistic_count: int) -> None:
        super().__init__()
        self.backbone = IconBackbone()
        self.head = PreferenceHead(statistic_count)

    def forward(self, images: Tensor, statistics: Tensor) -> tuple[Tensor, Tensor]:
        means, maps_8, maps_16 = self.backbone(images)
        return means, self.head(means, maps_8, maps_16, statistics)
