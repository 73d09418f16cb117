"""DRA-Net's adaptive text-region focus module (section 3.1)."""

from torch import Tensor, nn

from estampage.models.layers import build_depthwise_conv

MLP_EXPANSION = 2


class AdaptiveTextRegionFocus(nn.Module):
    """Weights features by an attention map pooled from whole rows and whole columns.

    Strip convolutions adapt the map's shape to the text. DRA-Net, equations 1 to 3, with the MLP
    that section 3.1 lists and equation 3 omits:

        u = sigmoid(conv_mx1(relu(norm(conv_1xm(row_mean(v) + column_mean(v))))))
        z = conv3x3(v) * u
        H = v + mlp(norm(z))

    Args:
        channels: The number of input and output channels.
        strip_kernel_size: The m of the strip convolutions; odd.
    """

    def __init__(self, channels: int, strip_kernel_size: int) -> None:
        super().__init__()
        self.calibrate_shape = nn.Sequential(
            build_depthwise_conv(channels, 1, strip_kernel_size),
            nn.BatchNorm2d(channels),
            nn.ReLU(inplace=True),
            build_depthwise_conv(channels, strip_kernel_size, 1),
            nn.Sigmoid(),
        )
        self.local_detail = build_depthwise_conv(channels, 3, 3)
        self.mix_channels = nn.Sequential(
            nn.BatchNorm2d(channels),
            nn.Conv2d(channels, MLP_EXPANSION * channels, 1),
            nn.ReLU(inplace=True),
            nn.Conv2d(MLP_EXPANSION * channels, channels, 1),
        )

    def forward(self, features: Tensor) -> Tensor:
        """Map (N, C, H, W) to the same shape."""
        axial_context = features.mean(dim=3, keepdim=True) + features.mean(dim=2, keepdim=True)
        # Equation 2, whose second factor is equation 1.
        focused = self.local_detail(features) * self.calibrate_shape(axial_context)
        return features + self.mix_channels(focused)  # equation 3
