"""Modulated deformable convolution, built from operators that every ONNX runtime has."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from estampage.models.layers import zero_parameters


class DeformableConvolution(nn.Module):
    """A convolution that predicts an offset and a modulation for each tap at each position.

    DRA-Net, section 3.4. With p_k the k-th tap of the regular grid:

        y(p) = sum_k w_k * m_k(p) * x(p + p_k + offset_k(p))

    It is initialized with zero offsets and m = 1, which equals the plain convolution, so
    pretrained weights carry over.

    Args:
        convolution: The plain convolution, with a square kernel, whose parameters are shared.
    """

    def __init__(self, convolution: nn.Conv2d) -> None:
        super().__init__()
        self.weight = convolution.weight
        self.bias = convolution.bias
        self.groups = convolution.groups
        self.stride = convolution.stride[0]
        self.kernel_size = convolution.kernel_size[0]
        self.offsets = nn.Conv2d(
            convolution.in_channels, 3 * self.kernel_size**2, 3, self.stride, padding=1
        )
        zero_parameters(self.offsets)

    def forward(self, features: Tensor) -> Tensor:
        """Map (N, C, H, W) to (N, C', H', W'), the output shape of the plain convolution."""
        offset_x, offset_y, modulation_logits = self.offsets(features).chunk(3, dim=1)
        tap_count, height, width = offset_x.shape[1:]
        device, size = features.device, self.kernel_size
        taps = torch.arange(tap_count, device=device).view(-1, 1, 1)
        columns = torch.arange(width, device=device) * self.stride + taps % size
        rows = torch.arange(height, device=device)[:, None] * self.stride + taps // size
        # Coordinates stay in float32: half precision cannot resolve pixels far from the origin.
        x = columns - size // 2 + offset_x.float()
        y = rows - size // 2 + offset_y.float()
        grid = torch.stack(
            [(2 * x + 1) / features.shape[3] - 1, (2 * y + 1) / features.shape[2] - 1], dim=-1
        )
        sampled = functional.grid_sample(features.float(), grid.flatten(1, 2), align_corners=False)
        sampled = sampled.unflatten(2, (tap_count, height))  # (N, C, taps, H', W')
        modulated = sampled * 2 * modulation_logits.sigmoid()[:, None]
        pointwise_kernel = self.weight.flatten(1)[..., None, None]
        return functional.conv2d(
            modulated.flatten(1, 2), pointwise_kernel, self.bias, groups=self.groups
        )
