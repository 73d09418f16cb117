"""YOLOv8's loss: task-aligned assignment, then terms for scores, boxes and side distributions."""

import torch
from torch import Tensor
from torch.nn import functional

from estampage.models.detection.yolo.box_losses import (
    EPSILON,
    compute_complete_iou_loss,
    compute_differentiable_iou,
    compute_gaussian_wasserstein_loss,
    get_centers,
    get_sizes,
)
from estampage.models.detection.yolo.config import STRIDES, YoloLossConfig
from estampage.models.detection.yolo.head import BIN_COUNT, TRAINING_COLUMNS
from estampage.models.detection.yolo.targets import IGNORED_BOX, POSITIVE_BOX

ANCHORS_PER_BOX = 10
SCORE_EXPONENT = 0.5  # alpha in the alignment metric, score ** alpha * IoU ** beta
IOU_EXPONENT = 6  # beta
BOX_LOSSES = {"ciou": compute_complete_iou_loss, "wasserstein": compute_gaussian_wasserstein_loss}


def compute_yolo_loss(predictions: Tensor, targets: Tensor, config: YoloLossConfig) -> Tensor:
    """Return the scalar loss of a batch.

    Anchors inside an ignored box have no loss, unless they are assigned to a positive box.

    Args:
        predictions: The network's output in training mode, (N, anchors, columns).
        targets: Rows from `build_box_targets`, padded with rows of zeros, (N, boxes, 5).
        config: The box loss, and the weight of each term.
    """
    logits, boxes, anchors, strides, bin_logits = predictions.split(TRAINING_COLUMNS, dim=2)
    logits = logits[..., 0]
    target_scores, target_boxes, is_ignored = _assign_batch(logits, boxes, anchors, targets)
    is_foreground = target_scores > 0

    score_losses = functional.binary_cross_entropy_with_logits(
        logits, target_scores, reduction="none"
    )
    target_boxes, anchors = target_boxes[is_foreground], anchors[is_foreground]
    target_distances = torch.cat(
        [anchors - target_boxes[:, :2], target_boxes[:, 2:] - anchors], dim=1
    )
    box_losses = config.box_weight * BOX_LOSSES[config.box](boxes[is_foreground], target_boxes)
    box_losses += config.distribution_weight * compute_distribution_focal_loss(
        bin_logits[is_foreground], target_distances / strides[is_foreground]
    )
    score_term = config.score_weight * (score_losses * (is_foreground | ~is_ignored)).sum()
    box_term = (box_losses * target_scores[is_foreground]).sum()
    return (score_term + box_term) / target_scores.sum().clamp(min=len(targets))


def assign_anchors(
    ground_truth: Tensor, scores: Tensor, boxes: Tensor, anchors: Tensor
) -> tuple[Tensor, Tensor]:
    """Assign one image's anchors to its boxes by task alignment.

    Each box takes the `ANCHORS_PER_BOX` anchors inside it with the highest alignment metric. An
    anchor that several boxes take goes to the one with which its prediction has the highest IoU.

    Args:
        ground_truth: At least one box, as xyxy, (boxes, 4).
        scores: The predicted scores, in 0..1, (anchors,).
        boxes: The predicted boxes, as xyxy, (anchors, 4).
        anchors: The x and y of each anchor, (anchors, 2).

    Returns:
        The index of each anchor's box, and its target score; both (anchors,). An unassigned anchor
        has a target score of 0 and an arbitrary index.
    """
    box_indices, anchor_indices = _find_anchors_inside(ground_truth, anchors).nonzero(as_tuple=True)
    pair_ious = compute_differentiable_iou(boxes[anchor_indices], ground_truth[box_indices])
    ious = scores.new_zeros(len(ground_truth), len(anchors))
    ious[box_indices, anchor_indices] = pair_ious
    alignment = torch.zeros_like(ious)
    alignment[box_indices, anchor_indices] = (
        scores[anchor_indices] ** SCORE_EXPONENT * pair_ious**IOU_EXPONENT
    )

    top_anchors = alignment.topk(min(ANCHORS_PER_BOX, len(anchors)), dim=1).indices
    top_ious = torch.zeros_like(ious).scatter_(1, top_anchors, ious.gather(1, top_anchors))
    assigned_ious, assigned_boxes = top_ious.max(dim=0)
    assigned_alignment = alignment.gather(0, assigned_boxes[None])[0] * (assigned_ious > 0)

    def compute_max_per_box(values: Tensor) -> Tensor:
        maxima = values.new_zeros(len(ground_truth))
        return maxima.scatter_reduce(0, assigned_boxes, values, "amax")[assigned_boxes]

    # Rescale so that each box's highest target score is its highest IoU.
    relative_alignment = assigned_alignment / (compute_max_per_box(assigned_alignment) + EPSILON**2)
    return assigned_boxes, relative_alignment * compute_max_per_box(assigned_ious)


def compute_distribution_focal_loss(bin_logits: Tensor, target_distances: Tensor) -> Tensor:
    """Return the cross-entropy against the two bins that enclose each side's distance.

    Args:
        bin_logits: (K, 4 * BIN_COUNT).
        target_distances: From the anchor to the left, top, right and bottom, in strides, (K, 4).

    Returns:
        The mean over the four sides, (K,).
    """
    bins = torch.arange(BIN_COUNT, device=bin_logits.device)
    offsets = target_distances.clamp(0, BIN_COUNT - 1)[..., None] - bins
    target_probabilities = (1 - offsets.abs()).clamp(min=0)
    log_probabilities = bin_logits.unflatten(1, (4, BIN_COUNT)).log_softmax(dim=2)
    return -(target_probabilities * log_probabilities).sum(dim=2).mean(dim=1)


@torch.no_grad()
def _assign_batch(
    logits: Tensor, boxes: Tensor, anchors: Tensor, targets: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """Return each anchor's target score, its target box, and whether it is in an ignored box."""
    target_scores, target_boxes = torch.zeros_like(logits), torch.zeros_like(boxes)
    is_ignored = torch.zeros_like(logits, dtype=torch.bool)
    for index, rows in enumerate(targets):
        positive_boxes = rows[rows[:, 4] == POSITIVE_BOX, :4]
        ignored_boxes = rows[rows[:, 4] == IGNORED_BOX, :4]
        is_ignored[index] = _find_anchors_inside(ignored_boxes, anchors[index]).any(dim=0)
        if len(positive_boxes):
            assigned_boxes, target_scores[index] = assign_anchors(
                positive_boxes, logits[index].sigmoid(), boxes[index], anchors[index]
            )
            target_boxes[index] = positive_boxes[assigned_boxes]
    return target_scores, target_boxes, is_ignored


def _find_anchors_inside(boxes: Tensor, anchors: Tensor) -> Tensor:
    """Return a mask, (boxes, anchors). Boxes are widened to a cell, so a thin one has anchors."""
    centers = get_centers(boxes)
    half_sizes = get_sizes(boxes).clamp(min=STRIDES[0]) / 2
    is_inside_x, is_inside_y = (
        (anchors[:, axis] - centers[:, axis, None]).abs() <= half_sizes[:, axis, None]
        for axis in (0, 1)
    )
    return is_inside_x & is_inside_y
