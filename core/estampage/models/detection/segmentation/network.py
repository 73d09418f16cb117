"""The segmentation network: a backbone, the papers' optional modules, a neck and a head."""

import torch
from torch import Tensor, nn

from estampage.models.backbone import TimmBackbone
from estampage.models.detection.segmentation.config import SegmentationNetworkConfig
from estampage.models.detection.segmentation.dilation import (
    MIXED_DILATION_RATES,
    MixedDilatedConvolution,
    dilate_convolutions,
)
from estampage.models.detection.segmentation.focus import AdaptiveTextRegionFocus
from estampage.models.detection.segmentation.neck import CascadeNeck, PyramidNeck
from estampage.models.layers import build_conv_norm_relu


class DeconvolutionHead(nn.Module):
    """The papers' head: one branch for each map, with two transposed convolutions.

    Args:
        channels: The number of input channels.
        map_count: The number of output maps.
    """

    def __init__(self, channels: int, map_count: int) -> None:
        super().__init__()
        hidden_channels = channels // 4
        self.branches = nn.ModuleList(
            nn.Sequential(
                build_conv_norm_relu(channels, hidden_channels, 3),
                nn.ConvTranspose2d(hidden_channels, hidden_channels, 2, stride=2),
                nn.BatchNorm2d(hidden_channels),
                nn.ReLU(inplace=True),
                nn.ConvTranspose2d(hidden_channels, 1, 2, stride=2),
            )
            for _ in range(map_count)
        )

    def forward(self, features: Tensor) -> Tensor:
        """Map (N, C, H, W) to (N, map_count, 4H, 4W)."""
        return torch.cat([branch(features) for branch in self.branches], dim=1)


class SubpixelHead(nn.Sequential):
    """The compact head: one branch for all maps, from (N, C, H, W) to (N, map_count, 2H, 2W).

    Args:
        channels: The number of input channels.
        map_count: The number of output maps.
    """

    def __init__(self, channels: int, map_count: int) -> None:
        super().__init__(
            build_conv_norm_relu(channels, channels, 3),
            nn.Conv2d(channels, 4 * map_count, 1),
            nn.PixelShuffle(2),
        )


class SegmentationNetwork(nn.Module):
    """A text detector that predicts a map of text kernels.

    Args:
        config: The architecture.
        pretrained: Load timm's pretrained weights into the backbone.
    """

    def __init__(self, config: SegmentationNetworkConfig, *, pretrained: bool = False) -> None:
        super().__init__()
        self.backbone = TimmBackbone(
            config.backbone, deformable=config.deformable, pretrained=pretrained
        )
        channels = self.backbone.channels
        if config.dilation == "convolutions":
            dilate_convolutions(self.backbone.body.get_submodule(self.backbone.stage_names[2]))
        self.dilated = (
            MixedDilatedConvolution(channels[2], rates=(2,), attention=False)
            if config.dilation == "block"
            else nn.Identity()
        )
        self.mixed = (
            MixedDilatedConvolution(
                channels[3], MIXED_DILATION_RATES, attention=config.mixed_dilation == "attention"
            )
            if config.mixed_dilation != "none"
            else nn.Identity()
        )
        self.focus = (
            AdaptiveTextRegionFocus(channels[3], config.strip_kernel)
            if config.text_region_focus
            else nn.Identity()
        )
        neck_class = CascadeNeck if config.merge == "cascade" else PyramidNeck
        self.neck = neck_class(channels, config)
        head_class = SubpixelHead if config.head == "subpixel" else DeconvolutionHead
        self.head = head_class(config.widths[0], 3 if config.predicts_unclip_distance else 2)

    def forward(self, images: Tensor) -> Tensor:
        """Predict the maps of a batch.

        Args:
            images: uint8 RGB, (N, H, W, 3), with H and W multiples of 32.

        Returns:
            (N, 2 or 3, H / config.stride, W / config.stride): the kernel logits, the logits of
            the threshold or border map and, if configured, the unclip distance as
            `encode_unclip_distance` encodes it.
        """
        levels = self.backbone(images.float().permute(0, 3, 1, 2))
        levels[2] = self.dilated(levels[2])
        levels[3] = self.focus(self.mixed(levels[3]))
        return self.head(self.neck(levels))
