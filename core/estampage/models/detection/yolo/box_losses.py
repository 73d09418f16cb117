"""Box regression losses.

Boxes are tensors of left, top, right and bottom, (..., 4). Each function compares the predicted
box and the ground truth box at the same index, and returns (...).
"""

import math

import torch
from torch import Tensor

EPSILON = 1e-7
WASSERSTEIN_UNIT = 0.25  # of the true box's geometric mean side; the loss is then close to 1 - IoU


def compute_differentiable_iou(boxes: Tensor, ground_truth: Tensor) -> Tensor:
    """Return the IoU of each pair. `geometry.compute_box_iou` is the NumPy counterpart."""
    min_xy = boxes[..., :2].maximum(ground_truth[..., :2])
    max_xy = boxes[..., 2:].minimum(ground_truth[..., 2:])
    intersection = _compute_area((max_xy - min_xy).clamp(min=0))
    union = _compute_area(get_sizes(boxes)) + _compute_area(get_sizes(ground_truth)) - intersection
    return intersection / (union + EPSILON)


def compute_complete_iou_loss(boxes: Tensor, ground_truth: Tensor) -> Tensor:
    """Return the CIoU loss: 1 - IoU, plus penalties for center distance and aspect ratio."""
    iou = compute_differentiable_iou(boxes, ground_truth)
    enclosing_max_xy = boxes[..., 2:].maximum(ground_truth[..., 2:])
    enclosing_size = enclosing_max_xy - boxes[..., :2].minimum(ground_truth[..., :2])
    center_distance = _compute_squared_norm(get_centers(boxes) - get_centers(ground_truth))
    distance_penalty = center_distance / (_compute_squared_norm(enclosing_size) + EPSILON)
    angle_difference = _compute_aspect_angle(boxes) - _compute_aspect_angle(ground_truth)
    aspect_penalty = (2 / math.pi * angle_difference) ** 2
    aspect_weight = (aspect_penalty / (1 - iou + aspect_penalty + EPSILON)).detach()
    return 1 - iou + distance_penalty + aspect_penalty * aspect_weight


def compute_gaussian_wasserstein_loss(boxes: Tensor, ground_truth: Tensor) -> Tensor:
    """Return the Gaussian Wasserstein distance loss, which treats each box as a 2-D Gaussian.

    Manuscript paper, equations 3 and 4, with tau = 1 and W in units of `WASSERSTEIN_UNIT`:

        W^2 = |center - center'|^2 + |size - size'|^2 / 4
        L = 1 - 1 / (tau + ln(1 + W^2))
    """
    center_term = _compute_squared_norm(get_centers(boxes) - get_centers(ground_truth))
    size_term = _compute_squared_norm(get_sizes(boxes) - get_sizes(ground_truth)) / 4
    squared_distance = center_term + size_term
    squared_unit = WASSERSTEIN_UNIT**2 * _compute_area(get_sizes(ground_truth))
    return 1 - 1 / (1 + torch.log1p(squared_distance / squared_unit))


def get_sizes(boxes: Tensor) -> Tensor:
    """Return each box's width and height, (..., 2)."""
    return boxes[..., 2:] - boxes[..., :2]


def get_centers(boxes: Tensor) -> Tensor:
    """Return the x and y of each box's center, (..., 2)."""
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def _compute_aspect_angle(boxes: Tensor) -> Tensor:
    widths, heights = (get_sizes(boxes) + EPSILON).unbind(dim=-1)
    return torch.atan2(widths, heights)


def _compute_area(sizes: Tensor) -> Tensor:
    return sizes[..., 0] * sizes[..., 1]


def _compute_squared_norm(vectors: Tensor) -> Tensor:
    return vectors.square().sum(dim=-1)
