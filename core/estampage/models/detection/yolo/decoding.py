"""Postprocessing of a YOLO network's predictions. No step limits the number of boxes."""

from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import NDArray

from estampage.geometry import compute_box_iou, get_box_centers, get_box_sizes
from estampage.models.detection.yolo.config import STRIDES
from estampage.models.probabilities import sigmoid

MIN_CANDIDATE_SCORE = 0.08
BOX_VOTING_IOU = 0.65  # a suppressed box above this IoU contributes to its suppressor's position


@dataclass(frozen=True)
class ScoredBoxes:
    """Axis-aligned boxes with their scores.

    Attributes:
        xyxy: Left, top, right and bottom in pixels, (count, 4).
        scores: In 0..1, (count,).
    """

    xyxy: NDArray[np.floating]
    scores: NDArray[np.floating]

    def select(self, indices_or_mask: NDArray) -> "ScoredBoxes":
        """Return the boxes that an index array or a boolean mask selects."""
        return ScoredBoxes(self.xyxy[indices_or_mask], self.scores[indices_or_mask])

    @property
    def thicknesses(self) -> NDArray[np.floating]:
        """The shorter side of each box."""
        return get_box_sizes(self.xyxy).min(axis=1)


def decode_boxes(predictions: NDArray[np.float32], iou_threshold: float) -> ScoredBoxes:
    """Threshold one image's predictions at `MIN_CANDIDATE_SCORE` and suppress duplicates.

    Args:
        predictions: Rows of a score logit, left, top, right and bottom, (anchors, 5).
        iou_threshold: The threshold of non-maximum suppression.

    Returns:
        Boxes in pixels of the network's input, by descending score.
    """
    scores = sigmoid(predictions[:, 0])
    candidates = ScoredBoxes(predictions[:, 1:], scores).select(scores > MIN_CANDIDATE_SCORE)
    return merge_overlapping_boxes(candidates, iou_threshold, add_scores=False)


def compute_score_map(
    predictions: NDArray[np.float32], width: int, height: int
) -> NDArray[np.float32]:
    """Return the highest score that any level gives at each cell of the finest level.

    Args:
        predictions: One image's rows, (anchors, 5).
        width: The width of the network's input, in pixels.
        height: The height of the network's input, in pixels.

    Returns:
        Scores in 0..1, (height / 8, width / 8).
    """
    anchor_counts = [width * height // stride**2 for stride in STRIDES]
    level_logits = np.split(predictions[:, 0], np.cumsum(anchor_counts)[:-1])
    upsampled = []
    for logits, stride in zip(level_logits, STRIDES, strict=True):
        factor = stride // STRIDES[0]
        upsampled.append(logits.reshape(height // stride, -1).repeat(factor, 0).repeat(factor, 1))
    return sigmoid(np.max(upsampled, axis=0))


def merge_overlapping_boxes(
    boxes: ScoredBoxes, iou_threshold: float, *, add_scores: bool
) -> ScoredBoxes:
    """Apply non-maximum suppression with box voting.

    Each kept box moves to the score-weighted mean of itself and its voters: the boxes that it
    suppresses at an IoU above `BOX_VOTING_IOU`.

    Args:
        boxes: The candidates, in any order.
        iou_threshold: A box is suppressed by a higher-scoring one above this IoU.
        add_scores: Make every suppressed box a voter, and add the voters' scores to the kept
            box's, up to 1. This combines the predictions of several scales.

    Returns:
        The kept boxes, by descending original score.
    """
    boxes = boxes.select(np.argsort(-boxes.scores, kind="stable"))
    count = len(boxes.scores)
    stronger, weaker, ious = _find_overlapping_pairs(boxes.xyxy, iou_threshold)
    suppressors = _assign_suppressors(stronger, weaker, count)
    kept = np.flatnonzero(suppressors == np.arange(count))

    voting_iou = iou_threshold if add_scores else BOX_VOTING_IOU
    is_vote = (suppressors[weaker] == stronger) & (ious > voting_iou)
    # Columns: the four coordinates times the score, then the score.
    votes = boxes.scores[:, None] * np.column_stack([boxes.xyxy, np.ones(count)])
    vote_sums = votes.copy()
    np.add.at(vote_sums, stronger[is_vote], votes[weaker[is_vote]])
    coordinate_sums, score_sums = vote_sums[kept, :4], vote_sums[kept, 4]
    scores = score_sums.clip(max=1) if add_scores else boxes.scores[kept]
    return ScoredBoxes(coordinate_sums / score_sums[:, None], scores)


def _find_overlapping_pairs(
    xyxy: NDArray, iou_threshold: float
) -> tuple[NDArray, NDArray, NDArray]:
    """Return the lower index, higher index and IoU of each pair, sorted by the lower index."""
    # A box with a high IoU has its center inside the other box. Few other pairs do, so a spatial
    # index on the centers avoids comparing all pairs.
    centers = shapely.points(get_box_centers(xyxy))
    lower, higher = shapely.STRtree(centers).query(shapely.box(*xyxy.T))
    is_ordered = lower < higher
    lower, higher = lower[is_ordered], higher[is_ordered]
    ious = compute_box_iou(xyxy[lower], xyxy[higher])
    is_overlapping = ious > iou_threshold
    return lower[is_overlapping], higher[is_overlapping], ious[is_overlapping]


def _assign_suppressors(stronger: NDArray, weaker: NDArray, count: int) -> NDArray:
    """Return the index of the box that suppresses each box; a kept box gets its own index."""
    pair_starts = np.searchsorted(stronger, np.arange(count + 1))
    suppressors = np.full(count, -1)
    for index in range(count):
        if suppressors[index] < 0:
            overlapping = weaker[pair_starts[index] : pair_starts[index + 1]]
            suppressors[overlapping[suppressors[overlapping] < 0]] = index
            suppressors[index] = index
    return suppressors
