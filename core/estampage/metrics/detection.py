"""Polygon matching, precision, recall and F1 under the ICDAR 2015 detection protocol."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from estampage.annotations import Label
from estampage.geometry import Polygon, compute_intersection_areas, to_valid_shapes

IOU_THRESHOLD = 0.5  # a match needs a strictly greater IoU
MAX_IGNORED_FRACTION = 0.5  # of a detection's area, inside a single ignored label


@dataclass(frozen=True)
class DetectionCounts:
    """Counts that are summed over images before the metrics, each from 0 to 1, are computed.

    The fields are integers, or arrays that broadcast together for vectorized metrics.
    """

    match_count: Any = 0
    ground_truth_count: Any = 0
    detection_count: Any = 0

    def __add__(self, addend: "DetectionCounts") -> "DetectionCounts":
        return DetectionCounts(
            self.match_count + addend.match_count,
            self.ground_truth_count + addend.ground_truth_count,
            self.detection_count + addend.detection_count,
        )

    @property
    def precision(self) -> Any:
        return self.match_count / np.maximum(self.detection_count, 1)

    @property
    def recall(self) -> Any:
        return self.match_count / np.maximum(self.ground_truth_count, 1)

    @property
    def f1(self) -> Any:
        return 2 * self.match_count / np.maximum(self.ground_truth_count + self.detection_count, 1)


@dataclass(frozen=True)
class Matching:
    """A one-to-one assignment of an image's detections to its labels.

    Attributes:
        pairs: The detection index for each matched label index.
        ignored_detections: Indices of the detections that lie in an ignored label.
        counts: Counts without the ignored labels and detections.
    """

    pairs: dict[int, int]
    ignored_detections: set[int]
    counts: DetectionCounts


def match_detections(labels: Sequence[Label], polygons: Sequence[Polygon]) -> Matching:
    """Exclude detections that lie in an ignored label, then match greedily in input order.

    Args:
        labels: The ground truth of one image, including ignored labels.
        polygons: The detections, each of shape (N, 2), in pixels.

    Returns:
        The matching, with indices into `labels` and `polygons`.
    """
    label_indices = [index for index, label in enumerate(labels) if not label.ignored]
    label_shapes = to_valid_shapes([labels[index].polygon for index in label_indices])
    ignored_shapes = to_valid_shapes([label.polygon for label in labels if label.ignored])
    detection_shapes = to_valid_shapes(polygons)

    overlapping, _, intersections = compute_intersection_areas(detection_shapes, ignored_shapes)
    is_ignored = intersections > MAX_IGNORED_FRACTION * shapely.area(detection_shapes[overlapping])
    ignored_detections = overlapping[is_ignored]
    detection_indices = np.delete(np.arange(len(detection_shapes)), ignored_detections)

    pairs: dict[int, int] = {}
    matched_detections = set()
    candidate_pairs = _find_candidate_pairs(label_shapes, detection_shapes[detection_indices])
    for label_position, detection_position in sorted(candidate_pairs):
        label_index = label_indices[label_position]
        detection_index = int(detection_indices[detection_position])
        if label_index not in pairs and detection_index not in matched_detections:
            pairs[label_index] = detection_index
            matched_detections.add(detection_index)
    counts = DetectionCounts(len(pairs), len(label_indices), len(detection_indices))
    return Matching(pairs, set(ignored_detections.tolist()), counts)


def _find_candidate_pairs(first_shapes: NDArray, second_shapes: NDArray) -> list[tuple[int, int]]:
    """Return the index pairs of the shapes whose IoU is above `IOU_THRESHOLD`."""
    first, second, intersections = compute_intersection_areas(first_shapes, second_shapes)
    unions = shapely.area(first_shapes[first]) + shapely.area(second_shapes[second]) - intersections
    is_candidate = intersections > IOU_THRESHOLD * unions
    return list(zip(first[is_candidate].tolist(), second[is_candidate].tolist(), strict=True))
