"""COCO's average precision and recall for boxes, without a limit on detections per image.

Matching is separate from ranking, so that a stored run can be sliced and resampled without its
labels.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import NDArray

from estampage.annotations import Label
from estampage.geometry import Polygon, compute_box_iou
from estampage.results import Region

IOU_THRESHOLDS = np.linspace(0.5, 0.95, 10)
RECALL_POINTS = np.linspace(0, 1, 101)


@dataclass(frozen=True)
class BoxMatches:
    """The outcome of box matching, in arrays of shape (..., detections, IoU thresholds).

    The arrays are boolean, or hold counts if a row aggregates several detections.

    Attributes:
        true_positives: Detections that match a label.
        counted: True and false positives: all but the unmatched detections in an ignored label.
    """

    true_positives: NDArray
    counted: NDArray


@dataclass(frozen=True)
class BoxMetrics:
    """COCO metrics from 0 to 1. `ap` and `ar` are means over `IOU_THRESHOLDS`."""

    ap: NDArray
    ap50: NDArray
    ar: NDArray


def match_boxes(labels: Sequence[Label], regions: Sequence[Region]) -> BoxMatches:
    """Match each region, by descending score, to the unmatched label with the highest IoU.

    Polygons are reduced to their bounding boxes. An ignored label acts as a COCO crowd region.

    Args:
        labels: The ground truth of one image.
        regions: The detections on that image.

    Returns:
        Boolean arrays of shape (len(regions), len(IOU_THRESHOLDS)), in the order of `regions`.
    """
    label_boxes = _compute_bounding_boxes([label.polygon for label in labels])
    region_boxes = _compute_bounding_boxes([region.points for region in regions])
    label_tree = shapely.STRtree(shapely.box(*label_boxes.T))
    region_indices, label_indices = label_tree.query(shapely.box(*region_boxes.T))
    is_crowd = np.array([label.ignored for label in labels], bool)[label_indices]
    ious = compute_box_iou(
        region_boxes[region_indices], label_boxes[label_indices], is_crowd=is_crowd
    )
    meets_threshold = ious[:, None] >= IOU_THRESHOLDS  # (pairs, IoU thresholds)

    is_in_crowd = np.zeros((len(regions), len(IOU_THRESHOLDS)), bool)
    np.logical_or.at(is_in_crowd, region_indices[is_crowd], meets_threshold[is_crowd])

    is_region_matched = np.zeros((len(regions), len(IOU_THRESHOLDS)), bool)
    is_label_matched = np.zeros((len(labels), len(IOU_THRESHOLDS)), bool)
    scores = np.array([region.score for region in regions])
    # The last key is the primary one. Ties in IoU go to the last label, as in COCO's code.
    pair_order = np.lexsort((-label_indices, -ious, region_indices, -scores[region_indices]))
    is_candidate = meets_threshold[:, 0] & ~is_crowd
    for pair_index in pair_order[is_candidate[pair_order]]:
        region_index, label_index = region_indices[pair_index], label_indices[pair_index]
        is_available = ~is_region_matched[region_index] & ~is_label_matched[label_index]
        is_match = meets_threshold[pair_index] & is_available
        is_region_matched[region_index] |= is_match
        is_label_matched[label_index] |= is_match
    return BoxMatches(is_region_matched, is_region_matched | ~is_in_crowd)


def compute_box_metrics(ranked: BoxMatches, ground_truth_count: NDArray | int) -> BoxMetrics:
    """Compute 101-point interpolated average precision, and average recall.

    Args:
        ranked: Matches sorted by descending score. Leading axes are independent rankings.
        ground_truth_count: The number of labels that are not ignored, for each ranking.

    Returns:
        Metrics with the shape of the leading axes.
    """
    true_positives = ranked.true_positives.cumsum(axis=-2)
    ground_truth_count = np.maximum(ground_truth_count, 1)[..., None]
    precision = true_positives / np.maximum(ranked.counted.cumsum(axis=-2), 1)
    recall = true_positives / ground_truth_count[..., None]
    precision_envelope = np.maximum.accumulate(precision[..., ::-1, :], axis=-2)[..., ::-1, :]
    # Each rank supplies the precision for the recall points that it is the first to reach.
    point_counts = np.diff(RECALL_POINTS.searchsorted(recall, side="right"), axis=-2, prepend=0)
    average_precision = (precision_envelope * point_counts).sum(axis=-2) / len(RECALL_POINTS)
    final_recall = ranked.true_positives.sum(axis=-2) / ground_truth_count
    return BoxMetrics(
        ap=average_precision.mean(axis=-1),
        ap50=average_precision[..., 0],
        ar=final_recall.mean(axis=-1),
    )


def _compute_bounding_boxes(polygons: Sequence[Polygon]) -> NDArray[np.float64]:
    """Return xyxy boxes of shape (len(polygons), 4)."""
    corners = [(polygon.min(axis=0), polygon.max(axis=0)) for polygon in polygons]
    return np.array(corners, float).reshape(-1, 4)
