"""The shipped restorer's network."""

from torch import Tensor, nn
from torch.nn import functional

from estampage.models.layers import build_conv_norm_relu, zero_parameters
from estampage.models.restoration.config import UPSCALE_FACTOR, RestorationNetworkConfig

FEATURE_STRIDE = 2


class RestorationNetwork(nn.Module):
    """A stack of convolutions that predicts a residual for a bilinear upscaling.

    The features are at half resolution, which enlarges the receptive field. The residual has one
    channel, so it changes only brightness and preserves the colors of ink and paper.

    Args:
        config: The network's width and depth.
    """

    def __init__(self, config: RestorationNetworkConfig) -> None:
        super().__init__()
        shuffle_factor = FEATURE_STRIDE * UPSCALE_FACTOR
        output_convolution = nn.Conv2d(config.width, shuffle_factor**2, 3, padding=1)
        zero_parameters(output_convolution)
        self.first = nn.Sequential(
            nn.Conv2d(3, config.width, 6, stride=FEATURE_STRIDE, padding=2), nn.ReLU()
        )
        self.body = nn.ModuleList(
            build_conv_norm_relu(config.width, config.width, 3) for _ in range(config.depth)
        )
        self.correction = nn.Sequential(output_convolution, nn.PixelShuffle(shuffle_factor))

    def forward(self, images: Tensor) -> Tensor:
        """Map uint8 RGB, (N, H, W, 3), to RGB in 0..1, (N, 3, 2H, 2W)."""
        images = images.float().permute(0, 3, 1, 2) / 255
        features = self.first(4 * images - 2.5)
        for layer in self.body:
            features = features + layer(features)
        upscaled = functional.interpolate(images, scale_factor=UPSCALE_FACTOR, mode="bilinear")
        return upscaled + self.correction(features) / 16
