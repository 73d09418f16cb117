"""The large selective kernel (LSK) module of the manuscript paper's head (section 3.3.3)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from estampage.models.layers import build_depthwise_conv, pool_channel_mean_and_max

FEED_FORWARD_EXPANSION = 2
INITIAL_LAYER_SCALE = 0.01  # the module starts close to the identity


class DilatedDepthwiseConvolution(nn.Conv2d):
    """A dilated depthwise convolution that keeps the spatial size.

    In training mode it computes the same result by space-to-batch and an undilated convolution,
    which is about ten times as fast on a CPU.

    Args:
        channels: The number of input and output channels.
        kernel_size: An odd number.
        dilation: The spacing of the kernel's taps.
    """

    def __init__(self, channels: int, kernel_size: int, dilation: int) -> None:
        padding = kernel_size // 2 * dilation
        super().__init__(
            channels, channels, kernel_size, padding=padding, dilation=dilation, groups=channels
        )

    def forward(self, features: Tensor) -> Tensor:
        """Map (N, C, H, W) to the same shape."""
        if not self.training:
            return super().forward(features)
        batch_size, channels, height, width = features.shape
        rate = self.dilation[0]
        padded = functional.pad(features, (0, -width % rate, 0, -height % rate)).permute(0, 2, 3, 1)
        rows, columns = padded.shape[1] // rate, padded.shape[2] // rate
        # Space to batch: each of the rate x rate interleaved subgrids becomes one image.
        grids = padded.reshape(batch_size, rows, rate, columns, rate, channels)
        grids = grids.permute(0, 2, 4, 1, 3, 5).reshape(-1, rows, columns, channels)
        grids = functional.conv2d(
            grids.permute(0, 3, 1, 2),
            self.weight,
            self.bias,
            padding=self.kernel_size[0] // 2,
            groups=channels,
        )
        interleaved = grids.unflatten(0, (batch_size, rate, rate)).permute(0, 4, 1, 5, 2, 3)
        return interleaved.reshape(padded.shape)[:, :height, :width].permute(0, 3, 1, 2)


class SpatialKernelSelection(nn.Module):
    """Weights two receptive fields, 5 and 23 cells wide, at each position.

        U_1, U_2 = the features of the small and of the large receptive field
        s = sigmoid(conv7x7(channel_mean_and_max(concat(U_1, U_2))))
        Y = X * conv1x1(s_1 * U_1 + s_2 * U_2)

    Args:
        channels: The number of input and output channels.
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.near = build_depthwise_conv(channels, 5, 5)
        self.far = DilatedDepthwiseConvolution(channels, 7, dilation=3)
        self.narrow_near = nn.Conv2d(channels, channels // 2, 1)
        self.narrow_far = nn.Conv2d(channels, channels // 2, 1)
        self.select = nn.Conv2d(2, 2, 7, padding=3)
        self.widen = nn.Conv2d(channels // 2, channels, 1)

    def forward(self, features: Tensor) -> Tensor:
        """Map (N, C, H, W) to the same shape."""
        local_features = self.near(features)
        small_field = self.narrow_near(local_features)
        large_field = self.narrow_far(self.far(local_features))
        pooled = pool_channel_mean_and_max(torch.cat([small_field, large_field], dim=1))
        weights = self.select(pooled).sigmoid()
        return features * self.widen(small_field * weights[:, :1] + large_field * weights[:, 1:])


class LargeSelectiveKernel(nn.Module):
    """Kernel selection and then a feed-forward network, each a residual branch with layer scale.

    Args:
        channels: The number of input and output channels.
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        hidden_channels = FEED_FORWARD_EXPANSION * channels
        self.selection = nn.Sequential(
            nn.BatchNorm2d(channels),
            nn.Conv2d(channels, channels, 1),
            nn.GELU(),
            SpatialKernelSelection(channels),
            nn.Conv2d(channels, channels, 1),
        )
        self.feed_forward = nn.Sequential(
            nn.BatchNorm2d(channels),
            nn.Conv2d(channels, hidden_channels, 1),
            build_depthwise_conv(hidden_channels, 3, 3),
            nn.GELU(),
            nn.Conv2d(hidden_channels, channels, 1),
        )
        self.gains = nn.Parameter(torch.full((2 * channels,), INITIAL_LAYER_SCALE))

    def forward(self, features: Tensor) -> Tensor:
        """Map (N, C, H, W) to the same shape."""
        selection_scale, feed_forward_scale = self.gains.view(2, -1, 1, 1)
        features = features + selection_scale * self.selection(features)
        return features + feed_forward_scale * self.feed_forward(features)
