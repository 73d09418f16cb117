"""The segmentation loss: DRA-Net's (section 3.5) or the poster paper's, and an unclip term."""

import torch
from torch import Tensor
from torch.nn import functional

from estampage.models.detection.segmentation.border_loss import compute_border_loss
from estampage.models.detection.segmentation.config import AuxiliaryMapName, SegmentationLossConfig

BINARIZATION_STEEPNESS = 50  # n in DRA-Net's equation 8
MIN_NEGATIVE_FRACTION = 0.02  # of all pixels, so that a batch without text has a gradient


def compute_segmentation_loss(
    maps: Tensor,
    targets: Tensor,
    config: SegmentationLossConfig,
    second_map: AuxiliaryMapName = "threshold",
) -> Tensor:
    """Return the scalar loss of a batch.

    With a threshold map this is DRA-Net's equation 9, L_p + a * L_b + b * L_t. With a border map
    it is the poster paper's equation 4. A third map adds an L1 loss on the unclip distance.

    Args:
        maps: The network's output, (N, 2 or 3, H, W).
        targets: Maps from `build_segmentation_targets`, (N, 5, H, W).
        config: The weight of each term.
        second_map: The meaning of the network's second map.
    """
    maps = maps.float().contiguous()
    kernel_logits, auxiliary_logits, *optional_maps = maps.unbind(dim=1)
    kernel, mask, auxiliary, unclip_distance, pixel_weights = targets.unbind(dim=1)
    weights = mask * pixel_weights if config.emphasize_small_lines else mask
    negative_ratio = config.negatives_per_positive

    loss = compute_balanced_cross_entropy(kernel_logits, kernel, weights, negative_ratio)
    if second_map == "border":
        loss = loss + compute_balanced_cross_entropy(
            auxiliary_logits, auxiliary, mask, negative_ratio
        )
        loss = config.cross_entropy_weight * loss + compute_border_loss(
            maps[:, :2], torch.stack([kernel, auxiliary], dim=1), mask[:, None], config
        )
    else:
        threshold = auxiliary_logits.sigmoid()
        binary_logits = BINARIZATION_STEEPNESS * (kernel_logits.sigmoid() - threshold)  # equation 8
        if config.binary == "dice":
            binary_loss = _compute_dice_loss(binary_logits.sigmoid() * weights, kernel * weights)
        else:
            binary_loss = compute_balanced_cross_entropy(
                binary_logits, kernel, weights, negative_ratio
            )
        threshold_loss = _compute_weighted_l1_loss(threshold, auxiliary, mask * (auxiliary > 0))
        loss = loss + config.binary_weight * binary_loss + config.threshold_weight * threshold_loss
    if optional_maps:
        unclip_loss = _compute_weighted_l1_loss(optional_maps[0], unclip_distance, kernel * weights)
        loss = loss + config.unclip_distance_weight * unclip_loss
    return loss


def compute_balanced_cross_entropy(
    logits: Tensor, target: Tensor, weights: Tensor, negatives_per_positive: float
) -> Tensor:
    """Return the binary cross-entropy with hard negative mining (DRA-Net, equation 10).

    Args:
        logits: The predicted map, of any shape.
        target: 0 or 1 at each pixel.
        weights: The weight of each pixel; 0 ignores it.
        negatives_per_positive: How many of the batch's worst negative pixels are kept for each
            positive one.

    Returns:
        The mean over all positive pixels and the kept negative ones.
    """
    losses = functional.binary_cross_entropy_with_logits(logits, target, reduction="none")
    positive, negative = target * weights, (1 - target) * weights
    negative_quota = (negatives_per_positive * positive.sum()).clamp(
        min=MIN_NEGATIVE_FRACTION * target.numel()
    )
    negative_count = negative_quota.long().minimum(negative.count_nonzero())
    # `topk` needs the count on the host, which would synchronize with the device.
    negative_losses = (losses * negative).flatten().sort(descending=True).values
    is_kept = torch.arange(target.numel(), device=target.device) < negative_count
    loss_sum = (losses * positive).sum() + (negative_losses * is_kept).sum()
    return loss_sum / (positive.sum() + negative_count).clamp(min=1)


def _compute_dice_loss(prediction: Tensor, target: Tensor) -> Tensor:
    return 1 - (2 * (prediction * target).sum() + 1) / (prediction.sum() + target.sum() + 1)


def _compute_weighted_l1_loss(prediction: Tensor, target: Tensor, weights: Tensor) -> Tensor:
    return ((prediction - target).abs() * weights).sum() / weights.sum().clamp(min=1)
