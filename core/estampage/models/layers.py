"""Building blocks that several networks share."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class SqueezeAndExcitation(nn.Module):
    """Scales each channel by a weight computed from the global means of all channels.

        y = x * sigmoid(W_2 relu(W_1 mean(x)))

    Args:
        channels: The number of input and output channels.
        hidden_channels: The number of channels between W_1 and W_2.
        state_dict_key: The name of the submodule that holds W_1 and W_2. The stored weights of the
            two detector families name it differently.
    """

    def __init__(self, channels: int, hidden_channels: int, *, state_dict_key: str) -> None:
        super().__init__()
        self.state_dict_key = state_dict_key
        self.add_module(state_dict_key, build_channel_gate(channels, hidden_channels, channels))

    def forward(self, features: Tensor) -> Tensor:
        """Map (N, C, H, W) to the same shape."""
        gate = getattr(self, self.state_dict_key)
        return features * gate(pool_spatial_mean(features))


def build_channel_gate(in_channels: int, hidden_channels: int, out_channels: int) -> nn.Sequential:
    """Return an MLP from pooled features, (N, in_channels, 1, 1), to channel weights in 0..1."""
    return nn.Sequential(
        nn.Conv2d(in_channels, hidden_channels, 1),
        nn.ReLU(),
        nn.Conv2d(hidden_channels, out_channels, 1),
        nn.Sigmoid(),
    )


def build_conv_norm(
    in_channels: int, out_channels: int, kernel_size: int = 1, stride: int = 1
) -> nn.Sequential:
    """Return a convolution, padded by half its kernel, followed by batch normalization."""
    return nn.Sequential(
        nn.Conv2d(in_channels, out_channels, kernel_size, stride, kernel_size // 2, bias=False),
        nn.BatchNorm2d(out_channels),
    )


def build_conv_norm_relu(
    in_channels: int, out_channels: int, kernel_size: int = 1, stride: int = 1
) -> nn.Sequential:
    """Return the layers of `build_conv_norm` followed by a ReLU."""
    layers = build_conv_norm(in_channels, out_channels, kernel_size, stride)
    return layers.append(nn.ReLU(inplace=True))


def build_conv_norm_silu(
    in_channels: int, out_channels: int, kernel_size: int = 1, stride: int = 1
) -> nn.Sequential:
    """Return the layers of `build_conv_norm` followed by a SiLU."""
    return build_conv_norm(in_channels, out_channels, kernel_size, stride).append(nn.SiLU())


def build_depthwise_conv(channels: int, kernel_height: int, kernel_width: int) -> nn.Conv2d:
    """Return a depthwise convolution that keeps the spatial size. Kernel sizes must be odd."""
    padding = (kernel_height // 2, kernel_width // 2)
    return nn.Conv2d(
        channels, channels, (kernel_height, kernel_width), padding=padding, groups=channels
    )


def zero_parameters(module: nn.Module) -> None:
    """Set every parameter of `module` to zero, in place."""
    for parameter in module.parameters():
        nn.init.zeros_(parameter)


def upsample_nearest(features: Tensor, factor: int = 2) -> Tensor:
    """Upsample (N, C, H, W) to (N, C, factor * H, factor * W) by nearest neighbor."""
    return functional.interpolate(features, scale_factor=factor, mode="nearest")


def pool_spatial_mean(features: Tensor) -> Tensor:
    """Reduce (N, C, H, W) to the mean of each channel, (N, C, 1, 1)."""
    return features.mean(dim=(2, 3), keepdim=True)


def pool_channel_mean_and_max(features: Tensor) -> Tensor:
    """Reduce (N, C, H, W) to the mean and the maximum over channels, (N, 2, H, W)."""
    return torch.cat([features.mean(dim=1, keepdim=True), features.amax(dim=1, keepdim=True)], 1)
