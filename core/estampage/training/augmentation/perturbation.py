"""Cheap augmentation of a whole batch on its device, for reused samples. Targets remain valid."""

import torch
from torch import Tensor
from torch.nn import functional

from estampage.models.recognition.preprocessing import INTENSITY_MEAN, INTENSITY_STD, STRIDE

MAX_DISPLACEMENT_STD_PIXELS = 0.9
DISPLACEMENT_GRID_STEP_PIXELS = 16
MAX_CUTOUT_FRACTION = 0.06
CUTOUT_INTENSITY = -0.4  # standardized; the background of a normalized line


def perturb_colors(images: Tensor) -> Tensor:
    """Return uint8 RGB `images`, (N, H, W, 3), with random gamma, tint, contrast and noise."""
    tint = _sample_uniform(images) * (_sample_uniform(images, channel_count=3) - 0.5)
    colors = (images / 255) ** torch.exp(0.5 * (_sample_uniform(images) - 0.5 + tint))
    contrast = 0.8 + 0.35 * _sample_uniform(images)
    colors = (colors - 0.5) * contrast + 0.45 + 0.1 * _sample_uniform(images)
    colors += 0.03 * _sample_uniform(images) ** 2 * torch.randn_like(colors[..., :1])
    return _convert_to_uint8(255 * colors)


def perturb_strips(images: Tensor) -> Tensor:
    """Return uint8 strips, (N, H, W, 1), with random contrast, noise, distortion and cutout."""
    count, height, width, _ = images.shape
    device = images.device
    strips = (images.permute(0, 3, 1, 2).float() - INTENSITY_MEAN) / INTENSITY_STD
    strips = strips * (0.85 + 0.3 * _sample_uniform(images))
    strips += 0.15 * _sample_uniform(images) ** 2 * torch.randn_like(strips)
    strips = _apply_elastic_distortion(strips)
    cutout_fraction = MAX_CUTOUT_FRACTION * _sample_uniform(images) ** 2
    variates = torch.rand(count, 1, height // STRIDE, width // STRIDE, device=device)
    is_cut = functional.interpolate(variates, (height, width)) < cutout_fraction
    strips = strips.masked_fill(is_cut, CUTOUT_INTENSITY)
    return _convert_to_uint8(INTENSITY_MEAN + INTENSITY_STD * strips.permute(0, 2, 3, 1))


def _apply_elastic_distortion(images: Tensor) -> Tensor:
    """Displace the pixels of float `images`, (N, C, H, W), by smooth noise."""
    count, _, height, width = images.shape
    coarse_size = [side // DISPLACEMENT_GRID_STEP_PIXELS + 1 for side in (height, width)]
    noise = torch.randn(count, 2, *coarse_size, device=images.device)
    noise *= MAX_DISPLACEMENT_STD_PIXELS * _sample_uniform(images)
    noise = functional.interpolate(noise, (height, width), mode="bilinear", align_corners=True)
    x = noise[:, 0] + torch.arange(width, device=images.device)
    y = noise[:, 1] + torch.arange(height, device=images.device)[:, None]
    grid = torch.stack([x / (width - 1), y / (height - 1)], dim=3) * 2 - 1
    return functional.grid_sample(images, grid, padding_mode="border", align_corners=True)


def _sample_uniform(images: Tensor, channel_count: int = 1) -> Tensor:
    """Return values in [0, 1) of shape (len(images), 1, 1, channel_count)."""
    return torch.rand(len(images), 1, 1, channel_count, device=images.device)


def _convert_to_uint8(intensities: Tensor) -> Tensor:
    return intensities.round().clamp(0, 255).to(torch.uint8)
