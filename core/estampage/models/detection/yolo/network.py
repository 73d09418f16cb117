"""The YOLO network: a backbone, a neck, three heads and the optional modules of two papers."""

import torch
from torch import Tensor, nn

from estampage.models.backbone import TimmBackbone
from estampage.models.detection.yolo.attention import (
    ContextAwareSpatialAttention,
    HighFrequencyChannelAttention,
    HighFrequencyImage,
)
from estampage.models.detection.yolo.blocks import C2fBackbone, SpatialPyramidPooling
from estampage.models.detection.yolo.config import C2F_BACKBONE, STRIDES, YoloNetworkConfig
from estampage.models.detection.yolo.head import DecoupledHead
from estampage.models.detection.yolo.neck import PathAggregationNeck
from estampage.models.detection.yolo.swin import SwinTransformerBlock


class YoloNetwork(nn.Module):
    """A single-class, anchor-free box detector.

    Args:
        config: The architecture.
        pretrained: Load timm's pretrained weights, if `config.backbone` names a timm model.
    """

    def __init__(self, config: YoloNetworkConfig, *, pretrained: bool = False) -> None:
        super().__init__()
        self.backbone = (
            C2fBackbone(include_last_c2f=not config.swin)
            if config.backbone == C2F_BACKBONE
            else TimmBackbone(config.backbone, deformable=False, pretrained=pretrained)
        )
        channels = self.backbone.channels[1:]
        self.swin = SwinTransformerBlock(channels[-1]) if config.swin else nn.Identity()
        self.pyramid_pooling = SpatialPyramidPooling(channels[-1])
        self.high_frequency = None
        if config.high_frequency_attention:
            self.high_frequency = HighFrequencyImage()
            self.guides = nn.ModuleList(HighFrequencyChannelAttention(width) for width in channels)
        self.neck = PathAggregationNeck(channels, config)
        self.context_attention = (
            ContextAwareSpatialAttention(config.widths)
            if config.context_attention
            else nn.Identity()
        )
        self.heads = nn.ModuleList(
            DecoupledHead(width, stride, config)
            for width, stride in zip(config.widths, STRIDES, strict=True)
        )

    def forward(self, images: Tensor) -> Tensor:
        """Predict a score and a box at each anchor.

        Args:
            images: uint8 RGB, (N, H, W, 3), with H and W multiples of 32.

        Returns:
            The rows of each level's `DecoupledHead`, finest level first, (N, anchors, columns).
        """
        images = images.float().permute(0, 3, 1, 2)
        _, fine, middle, coarse = self.backbone(images)
        levels = [fine, middle, self.pyramid_pooling(self.swin(coarse))]
        if self.high_frequency is not None:
            high_frequency = self.high_frequency(images)
            levels = [
                attention(level, high_frequency)
                for attention, level in zip(self.guides, levels, strict=True)
            ]
        levels = self.context_attention(self.neck(levels))
        rows = [head(level) for head, level in zip(self.heads, levels, strict=True)]
        return torch.cat(rows, dim=1)
