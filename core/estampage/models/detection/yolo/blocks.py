"""YOLOv8's building blocks, and the backbone of YOLOv8s."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from estampage.models.layers import build_conv_norm_silu


class C2f(nn.Module):
    """YOLOv8's cross-stage partial block.

    Half of the channels pass through a chain of bottlenecks. Both halves and every bottleneck's
    output are concatenated and projected.

    Args:
        in_channels: The number of input channels.
        out_channels: The number of output channels.
        bottleneck_count: The length of the chain.
        residual: Add a shortcut around each bottleneck.
    """

    def __init__(
        self, in_channels: int, out_channels: int, bottleneck_count: int = 1, *, residual: bool
    ) -> None:
        super().__init__()
        hidden_channels = out_channels // 2
        self.residual = residual
        self.split = build_conv_norm_silu(in_channels, 2 * hidden_channels)
        self.links = nn.ModuleList(
            nn.Sequential(
                build_conv_norm_silu(hidden_channels, hidden_channels, 3),
                build_conv_norm_silu(hidden_channels, hidden_channels, 3),
            )
            for _ in range(bottleneck_count)
        )
        self.join = build_conv_norm_silu((2 + bottleneck_count) * hidden_channels, out_channels)

    def forward(self, features: Tensor) -> Tensor:
        """Map (N, in_channels, H, W) to (N, out_channels, H, W)."""
        outputs = list(self.split(features).chunk(2, dim=1))
        for bottleneck in self.links:
            output = bottleneck(outputs[-1])
            outputs.append(outputs[-1] + output if self.residual else output)
        return self.join(torch.cat(outputs, dim=1))


class SpatialPyramidPooling(nn.Module):
    """YOLOv8's SPPF: concatenates max pools of sizes 5, 9 and 13, computed as chained 5x5 pools.

    Args:
        channels: The number of input and output channels.
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.narrow = build_conv_norm_silu(channels, channels // 2)
        self.join = build_conv_norm_silu(2 * channels, channels)

    def forward(self, features: Tensor) -> Tensor:
        """Map (N, C, H, W) to the same shape."""
        pooled = [self.narrow(features)]
        for _ in range(3):
            pooled.append(functional.max_pool2d(pooled[-1], 5, stride=1, padding=2))
        return self.join(torch.cat(pooled, dim=1))


class C2fBackbone(nn.Module):
    """The backbone of YOLOv8s.

    Args:
        include_last_c2f: False leaves out the last stage's C2f, for a Swin block to replace.

    Attributes:
        channels: The channel count of each of the four levels.
    """

    channels = (64, 128, 256, 512)

    def __init__(self, *, include_last_c2f: bool) -> None:
        super().__init__()
        bottleneck_counts = (1, 2, 2, 1 if include_last_c2f else 0)
        self.stem = build_conv_norm_silu(3, self.channels[0] // 2, 3, stride=2)
        self.stages = nn.ModuleList(
            nn.Sequential(
                build_conv_norm_silu(width // 2, width, 3, stride=2),
                C2f(width, width, count, residual=True) if count else nn.Identity(),
            )
            for width, count in zip(self.channels, bottleneck_counts, strict=True)
        )

    def forward(self, images: Tensor) -> list[Tensor]:
        """Map RGB in 0..255, (N, 3, H, W), to feature maps at strides 4, 8, 16 and 32."""
        features = [self.stem(images / 255)]
        for stage in self.stages:
            features.append(stage(features[-1]))
        return features[1:]
