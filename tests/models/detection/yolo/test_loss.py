import pytest
import torch
from torchvision.ops import complete_box_iou_loss

from estampage.annotations import Label
from estampage.geometry import box_to_polygon
from estampage.models.detection.yolo.box_losses import (
    compute_complete_iou_loss,
    compute_gaussian_wasserstein_loss,
)
from estampage.models.detection.yolo.config import YoloLossConfig, YoloNetworkConfig
from estampage.models.detection.yolo.head import BIN_COUNT, DecoupledHead
from estampage.models.detection.yolo.loss import (
    ANCHORS_PER_BOX,
    assign_anchors,
    compute_distribution_focal_loss,
    compute_yolo_loss,
)
from estampage.models.detection.yolo.targets import IGNORED_BOX, POSITIVE_BOX, build_box_targets


def make_random_boxes(seed):
    values = 50 * torch.rand(200, 2, 2, generator=torch.Generator().manual_seed(seed))
    min_xy, sizes = values.unbind(dim=1)
    return torch.cat([min_xy, min_xy + sizes + 1], dim=1)


@pytest.fixture
def predictions():
    torch.manual_seed(0)
    head = DecoupledHead(channels=8, stride=8, config=YoloNetworkConfig(head_widths=(8, 8)))
    return head(torch.randn(1, 8, 12, 12)).detach().requires_grad_()


def test_complete_iou_loss_matches_torchvision():
    boxes, ground_truth = make_random_boxes(0), make_random_boxes(1)
    expected = complete_box_iou_loss(boxes, ground_truth)
    torch.testing.assert_close(compute_complete_iou_loss(boxes, ground_truth), expected)


def test_wasserstein_loss_is_scale_invariant_and_grows_for_disjoint_boxes():
    boxes, ground_truth = make_random_boxes(0), make_random_boxes(1)
    compute_loss = compute_gaussian_wasserstein_loss
    torch.testing.assert_close(
        compute_loss(10 * boxes, 10 * ground_truth), compute_loss(boxes, ground_truth)
    )
    assert (compute_loss(ground_truth, ground_truth) == 0).all()
    near_loss = compute_loss(ground_truth + 100, ground_truth)
    assert (compute_loss(ground_truth + 200, ground_truth) > near_loss).all()


def test_distribution_focal_loss_targets_the_two_enclosing_bins():
    bin_logits = torch.zeros(1, 4 * BIN_COUNT, requires_grad=True)
    compute_distribution_focal_loss(bin_logits, torch.full((1, 4), 2.25)).sum().backward()
    target_probabilities = 1 / BIN_COUNT - 4 * bin_logits.grad[0, :BIN_COUNT]
    assert target_probabilities[1:5].tolist() == pytest.approx([0, 0.75, 0.25, 0], abs=1e-6)


def test_assignment_gives_anchors_to_a_box_thinner_than_a_cell(predictions):
    ground_truth = torch.tensor([[2.0, 2, 60, 60], [64, 70, 90, 74]])
    rows = predictions[0].detach()
    assigned_boxes, target_scores = assign_anchors(
        ground_truth, rows[:, 0].sigmoid(), rows[:, 1:5], rows[:, 5:7]
    )
    assert ((assigned_boxes == 0) & (target_scores > 0)).sum() == ANCHORS_PER_BOX
    assert ((assigned_boxes == 1) & (target_scores > 0)).any()


def test_ignored_box_has_no_gradient_except_at_a_positive_box_inside_it(predictions):
    rows = [[0.0, 0, 48, 96, IGNORED_BOX], [8, 8, 32, 32, POSITIVE_BOX], [0, 0, 0, 0, 0]]
    compute_yolo_loss(predictions, torch.tensor([rows]), YoloLossConfig()).backward()
    score_gradients = predictions.grad[0, :, 0].view(12, 12)
    assert (score_gradients[:, 6:] > 0).all()
    assert (score_gradients[5:, :6] == 0).all()
    assert (score_gradients[1:4, 1:4] < 0).any()


def test_batch_without_boxes_lowers_every_score(predictions):
    compute_yolo_loss(predictions, torch.zeros(1, 0, 5), YoloLossConfig()).backward()
    assert (predictions.grad[..., 0] > 0).all()


def test_targets_are_clipped_to_the_crop_and_mostly_hidden_boxes_are_ignored():
    labels = [Label(box_to_polygon(left, 10, left + 20, 30)) for left in (-2, 58, 70)]
    assert build_box_targets(labels, 64, 64).round(3).tolist() == [
        [0, 10, 18, 30, POSITIVE_BOX],
        [58, 10, 64, 30, IGNORED_BOX],
    ]
