"""Necks that fuse four levels of features into one map at stride 4."""

import torch
from torch import Tensor, nn

from estampage.models.detection.segmentation.config import SegmentationNetworkConfig
from estampage.models.layers import build_conv_norm_relu, build_depthwise_conv, upsample_nearest


class DynamicFusionUpsampling(nn.Module):
    """Blends a coarse level into a fine one, by a gate that the coarse level predicts.

    DRA-Net, equations 4 to 6, with F_u the coarse level and F_v the fine one:

        g = sigmoid(conv(F_u))
        G = upsample(g)
        F_uv = G * upsample(F_u) + (1 - G) * F_v

    Args:
        channels: The channel count of both levels.
        activation: The gate's activation, `sigmoid` or `tanh`.
    """

    def __init__(self, channels: int, activation: str) -> None:
        super().__init__()
        activation_layer = nn.Sigmoid() if activation == "sigmoid" else nn.Tanh()
        self.gate = nn.Sequential(nn.Conv2d(channels, 1, 1), activation_layer)

    def forward(self, coarse: Tensor, fine: Tensor) -> Tensor:
        """Map (N, C, H / 2, W / 2) and (N, C, H, W) to (N, C, H, W)."""
        gate = self.gate(coarse)  # equation 4
        # Equations 5 and 6. Nearest-neighbor upsampling commutes with the product.
        return upsample_nearest(gate * coarse) + upsample_nearest(1 - gate) * fine


class SumUpsampling(nn.Module):
    """The top-down step of a plain feature pyramid network."""

    def forward(self, coarse: Tensor, fine: Tensor) -> Tensor:
        """Map (N, C, H / 2, W / 2) and (N, C, H, W) to (N, C, H, W)."""
        return upsample_nearest(coarse) + fine


class PlainUpsampling(nn.Module):
    """The ablation without multi-scale fusion, which discards the fine level."""

    def forward(self, coarse: Tensor, fine: Tensor) -> Tensor:
        """Map (N, C, H / 2, W / 2) and (N, C, H, W) to (N, C, H, W)."""
        return upsample_nearest(coarse)


class AdaptiveScaleFusion(nn.Module):
    """DBNet++'s module that weights each of four concatenated levels at each position.

    Args:
        channels: The total channel count of the four levels.
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.summarize = nn.Conv2d(channels, channels // 4, 3, padding=1)
        self.spatial_attention = nn.Sequential(
            nn.Conv2d(1, 1, 3, padding=1), nn.ReLU(), nn.Conv2d(1, 1, 1), nn.Sigmoid()
        )
        self.level_weights = nn.Sequential(nn.Conv2d(channels // 4, 4, 1), nn.Sigmoid())

    def forward(self, levels: Tensor) -> Tensor:
        """Map (N, C, H, W) to the same shape."""
        summary = self.summarize(levels)
        attention = self.spatial_attention(summary.mean(dim=1, keepdim=True))
        weights = self.level_weights(summary + attention)
        return (levels.unflatten(1, (4, -1)) * weights[:, :, None]).flatten(1, 2)


class PyramidNeck(nn.Module):
    """The papers' neck: top-down fusion, then concatenation of all four levels at stride 4.

    Args:
        channels: The backbone's channel counts at strides 4 to 32.
        config: Provides `widths`, `fusion`, `gate` and `merge`.
    """

    def __init__(self, channels: list[int], config: SegmentationNetworkConfig) -> None:
        super().__init__()
        width = config.widths[0]
        self.laterals = nn.ModuleList(nn.Conv2d(in_channels, width, 1) for in_channels in channels)
        self.fusions = _build_fusion_steps(config)
        self.narrow = nn.ModuleList(nn.Conv2d(width, width // 4, 3, padding=1) for _ in channels)
        self.reweight = AdaptiveScaleFusion(width) if config.merge == "adaptive" else nn.Identity()

    def forward(self, features: list[Tensor]) -> Tensor:
        """Map the four levels, finest first, to (N, config.widths[0], H / 4, W / 4)."""
        levels = [lateral(level) for lateral, level in zip(self.laterals, features, strict=True)]
        for index in (2, 1, 0):
            levels[index] = self.fusions[index](levels[index + 1], levels[index])
        upsampled = [
            upsample_nearest(self.narrow[index](level), 2**index)
            for index, level in enumerate(levels)
        ]
        return self.reweight(torch.cat(upsampled, dim=1))


class ContextBlock(nn.Module):
    """Enlarges the receptive field with a residual depthwise convolution, then reduces channels.

    Args:
        in_channels: The number of input channels.
        out_channels: The number of output channels.
    """

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__()
        self.look_around = nn.Sequential(
            build_depthwise_conv(in_channels, 5, 5), build_conv_norm_relu(in_channels, in_channels)
        )
        self.narrow = build_conv_norm_relu(in_channels, out_channels, 3)

    def forward(self, features: Tensor) -> Tensor:
        """Map (N, in_channels, H, W) to (N, out_channels, H, W)."""
        return self.narrow(features + self.look_around(features))


class CascadeNeck(nn.Module):
    """The compact neck: each level passes a `ContextBlock` and is fused into the next finer one.

    Args:
        channels: The backbone's channel counts at strides 4 to 32.
        config: Provides `widths`, `fusion` and `gate`.
    """

    def __init__(self, channels: list[int], config: SegmentationNetworkConfig) -> None:
        super().__init__()
        widths = config.widths
        self.laterals = nn.ModuleList(
            build_conv_norm_relu(in_channels, width)
            for in_channels, width in zip(channels, widths, strict=True)
        )
        self.refine = nn.ModuleList(
            ContextBlock(widths[index + 1], widths[index]) for index in range(3)
        )
        self.fusions = _build_fusion_steps(config)

    def forward(self, features: list[Tensor]) -> Tensor:
        """Map the four levels, finest first, to (N, config.widths[0], H / 4, W / 4)."""
        fused = self.laterals[3](features[3])
        for index in (2, 1, 0):
            fine = self.laterals[index](features[index])
            fused = self.fusions[index](self.refine[index](fused), fine)
        return fused


def _build_fusion_steps(config: SegmentationNetworkConfig) -> nn.ModuleList:
    """Return the top-down steps that produce strides 4, 8 and 16."""
    widths = config.widths[:3]
    if config.fusion == "gated":
        return nn.ModuleList(DynamicFusionUpsampling(width, config.gate) for width in widths)
    step_class = SumUpsampling if config.fusion == "sum" else PlainUpsampling
    return nn.ModuleList(step_class() for _ in widths)
