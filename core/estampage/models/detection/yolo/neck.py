"""YOLOv8's path aggregation neck, and the manuscript paper's upsampler."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from estampage.models.detection.yolo.attention import build_channel_attention
from estampage.models.detection.yolo.blocks import C2f
from estampage.models.detection.yolo.config import YoloNetworkConfig
from estampage.models.layers import build_conv_norm_silu, zero_parameters

SAMPLING_GROUPS = 4  # the channels of a group share their offsets
OFFSET_SCALE = 0.25  # input cells per unit of predicted offset


class DynamicSampling(nn.Module):
    """DySample: bilinear upsampling whose sampling points move by predicted offsets.

    Manuscript paper, section 3.3.2. The offsets are initialized to zero:

        Y = grid_sample(X, grid + 0.25 * pixel_shuffle(linear(X)))

    Args:
        channels: The number of input and output channels, a multiple of `SAMPLING_GROUPS`.
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        # An x and a y offset for each group, at each of the 4 output cells of an input cell.
        self.offsets = nn.Conv2d(channels, 2 * SAMPLING_GROUPS * 4, 1)
        zero_parameters(self.offsets)

    def forward(self, features: Tensor) -> Tensor:
        """Map (N, C, H, W) to (N, C, 2H, 2W)."""
        batch_size, channels, height, width = features.shape
        offsets = OFFSET_SCALE * functional.pixel_shuffle(self.offsets(features), 2).float()
        offset_x, offset_y = offsets.reshape(-1, 2, 2 * height, 2 * width).unbind(dim=1)
        x = torch.arange(2 * width, device=features.device) / 2 + 0.25 + offset_x
        y = torch.arange(2 * height, device=features.device)[:, None] / 2 + 0.25 + offset_y
        grid = torch.stack([2 * x / width - 1, 2 * y / height - 1], dim=-1)
        groups = features.float().reshape(-1, channels // SAMPLING_GROUPS, height, width)
        sampled = functional.grid_sample(groups, grid, padding_mode="border", align_corners=False)
        return sampled.reshape(batch_size, channels, 2 * height, 2 * width)


class PathAggregationNeck(nn.Module):
    """Fuses three levels top-down and then bottom-up.

    Args:
        channels: The input channel counts at strides 8, 16 and 32.
        config: Provides the output `widths`, `excited_laterals` and `dynamic_upsampling`.
    """

    def __init__(self, channels: Sequence[int], config: YoloNetworkConfig) -> None:
        super().__init__()
        fine_width, middle_width, coarse_width = config.widths
        self.laterals = nn.ModuleList(
            build_channel_attention(width) if config.excited_laterals else nn.Identity()
            for width in channels
        )
        self.enlarge = nn.ModuleList(
            DynamicSampling(width) if config.dynamic_upsampling else nn.Upsample(scale_factor=2)
            for width in (middle_width, channels[2])
        )
        self.fuse_down = nn.ModuleList(
            [
                C2f(channels[0] + middle_width, fine_width, residual=False),
                C2f(channels[1] + channels[2], middle_width, residual=False),
            ]
        )
        self.reduce = nn.ModuleList(
            build_conv_norm_silu(width, width, 3, stride=2) for width in (fine_width, middle_width)
        )
        self.fuse_up = nn.ModuleList(
            [
                C2f(middle_width + fine_width, middle_width, residual=False),
                C2f(channels[2] + middle_width, coarse_width, residual=False),
            ]
        )

    def forward(self, features: list[Tensor]) -> list[Tensor]:
        """Map each level, (N, channels[i], H_i, W_i), to (N, config.widths[i], H_i, W_i)."""
        levels = [lateral(level) for lateral, level in zip(self.laterals, features, strict=True)]
        for index in (1, 0):
            coarser = self.enlarge[index](levels[index + 1])
            levels[index] = self.fuse_down[index](torch.cat([levels[index], coarser], dim=1))
        for index in (0, 1):
            finer = self.reduce[index](levels[index])
            levels[index + 1] = self.fuse_up[index](torch.cat([levels[index + 1], finer], dim=1))
        return levels
