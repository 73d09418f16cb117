import pytest
import torch
from torch.nn.functional import softplus

from estampage.models.detection.segmentation.config import SegmentationLossConfig
from estampage.models.detection.segmentation.loss import (
    compute_balanced_cross_entropy,
    compute_segmentation_loss,
)
from estampage.models.detection.segmentation.targets import TargetMap


def test_cross_entropy_keeps_three_hardest_negatives_per_positive():
    logits = torch.tensor([2.0, -5, 3, -4, 1, 0, 9])
    target = torch.tensor([1.0, 0, 0, 0, 0, 0, 0])
    weights = torch.tensor([1.0, 1, 1, 1, 1, 1, 0])
    expected = softplus(torch.tensor([-2.0, 3, 1, 0])).mean()
    assert compute_balanced_cross_entropy(logits, target, weights, 3) == pytest.approx(expected)


@pytest.mark.parametrize("binary_loss", ["cross-entropy", "dice"])
def test_background_pixels_get_gradients_and_ignored_pixels_do_not(binary_loss):
    torch.manual_seed(0)
    maps = torch.randn(1, 3, 20, 20, requires_grad=True)
    targets = torch.zeros(1, len(TargetMap), 20, 20)
    targets[:, TargetMap.LOSS_MASK, :10] = 1
    targets[:, TargetMap.AUXILIARY] = 0.3
    compute_segmentation_loss(maps, targets, SegmentationLossConfig(binary=binary_loss)).backward()
    assert not maps.grad[:, :, 10:].any()
    assert maps.grad[:, 0, :10].sum() > 0
