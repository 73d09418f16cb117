"""YOLO-ACD's attention modules (sections 3.1 to 3.3)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from estampage.models.layers import (
    SqueezeAndExcitation,
    build_channel_gate,
    pool_channel_mean_and_max,
    pool_spatial_mean,
)

REDUCTION_RATIO = 8  # of a channel gate's hidden layer
MIN_HIDDEN_CHANNELS = 8


def build_channel_attention(channels: int) -> SqueezeAndExcitation:
    """Return the squeeze-and-excitation block that YOLO-ACD uses on `channels` channels."""
    return SqueezeAndExcitation(
        channels, _compute_hidden_channels(channels), state_dict_key="weights"
    )


class HighFrequencyImage(nn.Module):
    """Stacks two learned filter responses with the downsampled grayscale image.

    YOLO-ACD, equation 1:

        I_hf = concat(conv3x3(I), average_pool(I))
    """

    def __init__(self) -> None:
        super().__init__()
        self.filters = nn.Conv2d(1, 2, 3, stride=2, padding=1)

    def forward(self, images: Tensor) -> Tensor:
        """Map RGB in 0..255, (N, 3, H, W), to (N, 3, H / 2, W / 2)."""
        gray = images.mean(dim=1, keepdim=True) / 127.5 - 1
        return torch.cat([self.filters(gray), functional.avg_pool2d(gray, 2)], dim=1)


class HighFrequencyChannelAttention(nn.Module):
    """Non-local attention whose keys come from the high-frequency image, then channel attention.

    YOLO-ACD, equations 2 to 4, with n the number of positions:

        I = bilinear(I_hf)
        X' = layer_norm(X + mu(theta(X) phi(I)^T g(X) / n))
        Y = X' + channel_attention(X')

    Args:
        channels: The number of input and output channels.
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        hidden_channels = channels // 4
        self.query = nn.Linear(channels, hidden_channels)  # theta
        self.key = nn.Linear(3, hidden_channels)  # phi
        self.value = nn.Linear(channels, hidden_channels)  # g
        self.widen = nn.Linear(hidden_channels, channels)  # mu
        self.norm = nn.LayerNorm(channels)
        self.channel_attention = build_channel_attention(channels)

    def forward(self, features: Tensor, high_frequency: Tensor) -> Tensor:
        """Map features, (N, C, H, W), and I_hf, (N, 3, H', W'), to (N, C, H, W)."""
        spatial_size = features.shape[2:]
        guide = functional.interpolate(high_frequency, spatial_size, mode="bilinear")  # equation 2
        tokens, guide_tokens = features.flatten(2).mT, guide.flatten(2).mT
        # Equation 3 has no softmax, so multiplying keys by values first avoids an n x n matrix.
        key_value_product = self.key(guide_tokens).mT @ (self.value(tokens) / tokens.shape[1])
        attended = self.norm(tokens + self.widen(self.query(tokens) @ key_value_product))
        features = attended.unflatten(1, spatial_size).permute(0, 3, 1, 2)
        return features + self.channel_attention(features)  # equation 4


class ContextAwareSpatialAttention(nn.Module):
    """Weights each level's channels by the other levels, and its positions by itself.

    YOLO-ACD, equations 5 to 7, for level i and the other levels j and k:

        F_c = F_i * channel_gate(concat(mean(F_j), mean(F_k)))
        F_s = sigmoid(conv7x7(channel_mean_and_max(F_i)))
        F'_i = F_c * F_s

    Args:
        widths: The channel count of each level.
    """

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        self.context = nn.ModuleList(
            build_channel_gate(sum(widths) - width, _compute_hidden_channels(width), width)
            for width in widths
        )
        self.spatial = nn.ModuleList(nn.Conv2d(2, 1, 7, padding=3) for _ in widths)

    def forward(self, levels: list[Tensor]) -> list[Tensor]:
        """Map each level, (N, C_i, H_i, W_i), to the same shape."""
        means = [pool_spatial_mean(level) for level in levels]
        outputs = []
        for index, level in enumerate(levels):
            context = torch.cat(means[:index] + means[index + 1 :], dim=1)
            channel_weighted = level * self.context[index](context)  # equation 5
            spatial_logits = self.spatial[index](pool_channel_mean_and_max(level))  # equation 6
            outputs.append(channel_weighted * spatial_logits.sigmoid())  # equation 7
        return outputs


def _compute_hidden_channels(channels: int) -> int:
    return max(MIN_HIDDEN_CHANNELS, channels // REDUCTION_RATIO)
