"""The poster paper's dilated convolutions, which enlarge the receptive field at equal stride."""

import torch
from torch import Tensor, nn

from estampage.models.layers import SqueezeAndExcitation, build_conv_norm_relu

MIXED_DILATION_RATES = (1, 2, 3, 5)  # coprime, which avoids gridding artifacts


def dilate_convolutions(module: nn.Module, rate: int = 2) -> None:
    """Set the dilation of every 3x3 convolution of `module` to `rate`, keeping its weights."""
    for layer in module.modules():
        if isinstance(layer, nn.Conv2d) and layer.kernel_size == (3, 3):
            layer.dilation = layer.padding = (rate, rate)


class MixedDilatedConvolution(nn.Module):
    """Parallel dilated convolutions, each with optional channel attention, as a residual block.

    Poster paper, figure 2:

        Y = X + conv1x1(concat(attention_r(conv3x3(X, dilation=r)) for r in rates))

    Args:
        channels: The number of input and output channels, divided evenly among the branches.
        rates: The dilation of each branch.
        attention: Follow each branch with squeeze-and-excitation.
    """

    def __init__(self, channels: int, rates: tuple[int, ...], *, attention: bool) -> None:
        super().__init__()
        branch_channels = channels // len(rates)
        self.branches = nn.ModuleList(
            _build_dilated_branch(channels, branch_channels, rate) for rate in rates
        )
        self.attentions = nn.ModuleList(
            SqueezeAndExcitation(branch_channels, branch_channels // 2, state_dict_key="weigh")
            if attention
            else nn.Identity()
            for _ in rates
        )
        norm = nn.BatchNorm2d(channels)
        nn.init.zeros_(norm.weight)  # the block starts as the identity after a pretrained stage
        self.mix = nn.Sequential(
            nn.Conv2d(branch_channels * len(rates), channels, 1, bias=False), norm
        )

    def forward(self, features: Tensor) -> Tensor:
        """Map (N, C, H, W) to the same shape."""
        outputs = [
            attention(branch(features))
            for branch, attention in zip(self.branches, self.attentions, strict=True)
        ]
        return features + self.mix(torch.cat(outputs, dim=1))


def _build_dilated_branch(in_channels: int, out_channels: int, rate: int) -> nn.Module:
    branch = build_conv_norm_relu(in_channels, out_channels, 3)
    dilate_convolutions(branch, rate)
    return branch
