"""The poster paper's loss on its center and border maps (equations 1 to 5).

The paper's center map is the kernel map. Predictions and targets are in 0..1, (N, maps, H, W).
"""

import torch
from torch import Tensor
from torch.nn import functional

from estampage.models.detection.segmentation.config import SegmentationLossConfig

SSIM_WINDOW_SIZE = 8  # map pixels
SSIM_C1 = 0.01**2
SSIM_C2 = 0.03**2


def compute_border_loss(
    logits: Tensor, target: Tensor, mask: Tensor, config: SegmentationLossConfig
) -> Tensor:
    """Return the weighted sum of equation 4, without its cross-entropy term.

    Args:
        logits: The predicted kernel and border maps, (N, 2, H, W).
        target: The target kernel and border maps, (N, 2, H, W).
        mask: 0 at the pixels to ignore and 1 elsewhere, (N, 1, H, W).
        config: The weight of each term.
    """
    prediction, target = logits.sigmoid() * mask, target * mask
    return (
        config.dice_weight * compute_smooth_dice_loss(prediction, target)
        + config.ssim_weight * compute_structural_similarity_loss(prediction, target)
        + config.edge_weight * compute_laplacian_edge_loss(prediction[:, :1], target[:, :1])
    )


def compute_smooth_dice_loss(prediction: Tensor, target: Tensor) -> Tensor:
    """Return equation 5, 1 - (1 + 2 sum(P Y)) / (1 + sum(P^2 + Y^2)), averaged over the maps."""
    intersection = (prediction * target).sum(dim=(0, 2, 3))
    square_sum = (prediction.square() + target.square()).sum(dim=(0, 2, 3))
    return 1 - ((1 + 2 * intersection) / (1 + square_sum)).mean()


def compute_structural_similarity_loss(prediction: Tensor, target: Tensor) -> Tensor:
    """Return equation 2, 1 - SSIM, averaged over windows that overlap by half."""
    x, y = prediction, target
    moments = torch.cat([x, y, x * x + y * y, x * y], dim=1)
    quadrant_means = functional.avg_pool2d(moments, SSIM_WINDOW_SIZE // 2)
    window_means = functional.avg_pool2d(quadrant_means, 2, stride=1)
    mean_x, mean_y, mean_squares, mean_xy = window_means.chunk(4, dim=1)
    squared_means = mean_x.square() + mean_y.square()
    numerator = (2 * mean_x * mean_y + SSIM_C1) * (2 * (mean_xy - mean_x * mean_y) + SSIM_C2)
    denominator = (squared_means + SSIM_C1) * (mean_squares - squared_means + SSIM_C2)
    return 1 - (numerator / denominator).mean()


def compute_laplacian_edge_loss(prediction: Tensor, target: Tensor) -> Tensor:
    """Return equation 1, the cross-entropy between the Laplacian edges of the two maps."""
    predicted_edges = _compute_laplacian_edges(prediction).clamp(1e-4, 1 - 1e-4)
    return functional.binary_cross_entropy(predicted_edges, _compute_laplacian_edges(target))


def _compute_laplacian_edges(maps: Tensor) -> Tensor:
    neighbor_sum = (
        maps[..., :-2, 1:-1] + maps[..., 2:, 1:-1] + maps[..., 1:-1, :-2] + maps[..., 1:-1, 2:]
    )
    return (4 * maps[..., 1:-1, 1:-1] - neighbor_sum).clamp(0, 1)
