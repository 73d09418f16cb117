"""Error analysis: classification of detection and recognition failures."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple, get_args

import cv2
import numpy as np
import shapely

from estampage.annotations import Label
from estampage.evaluation.scoring import ImageEvaluation
from estampage.geometry import Polygon, compute_intersection_areas, to_valid_shapes
from estampage.metrics.signs import get_compared_texts
from estampage.metrics.text import compare_text
from estampage.results import UNREADABLE, Region

# In ascending precedence: if several types apply, the last one explains the others.
FailureType = Literal[
    "missed", "false alarm", "loose", "split", "merged", "wrong direction", "misread"
]
FAILURE_TYPES: tuple[FailureType, ...] = get_args(FailureType)
Orientation = Literal["horizontal", "vertical", "squarish"]

CONTAINMENT_THRESHOLD = 0.5  # fraction of a shape's area that lies inside another
LOOSE_OVERLAP_THRESHOLD = 0.2  # fraction of the smaller shape, above which both are the same text
CROSSING_OVERLAP_THRESHOLD = 0.1  # the same, for a row that crosses a column
MIN_ELONGATED_ASPECT_RATIO = 1.6  # from this ratio, a shape is a row or a column


class Failures(NamedTuple):
    """The failure types on one image.

    Attributes:
        by_label: By label index, for unmatched labels and for matches with a wrong reading.
        by_region: By region index, for unmatched regions outside the ignored labels.
    """

    by_label: dict[int, FailureType]
    by_region: dict[int, FailureType]


class _Overlap(NamedTuple):
    """An intersection, as fractions of the label's area and of the region's."""

    label_index: int
    region_index: int
    label_fraction: float
    region_fraction: float


class _Cause(NamedTuple):
    label_index: int
    region_index: int
    failure: FailureType


def classify_failures(evaluation: ImageEvaluation) -> Failures:
    """Assign a failure type to each incorrect label and region of an image.

    Args:
        evaluation: The image's labels and result.

    Returns:
        The failure types. Correct and ignored labels and regions have no entry.
    """
    labels, regions = evaluation.image.labels, evaluation.result.regions
    matching = evaluation.matching
    matched_or_ignored = matching.ignored_detections | set(matching.pairs.values())
    by_label: dict[int, FailureType] = {
        index: "missed"
        for index, label in enumerate(labels)
        if not label.ignored and index not in matching.pairs
    }
    by_region: dict[int, FailureType] = {
        index: "false alarm" for index in range(len(regions)) if index not in matched_or_ignored
    }
    causes = sorted(_find_causes(evaluation), key=lambda cause: FAILURE_TYPES.index(cause.failure))
    for cause in causes:
        if cause.label_index in by_label:
            by_label[cause.label_index] = cause.failure
        if cause.region_index in by_region:
            by_region[cause.region_index] = cause.failure
    for label_index, region_index in matching.pairs.items():
        if failure := _classify_match(labels[label_index], regions[region_index]):
            by_label[label_index] = failure
    return Failures(by_label, by_region)


def measure_rectangle_sides(polygon: Polygon) -> tuple[float, float]:
    """Measure the minimum-area rotated rectangle around a polygon.

    Args:
        polygon: Vertices of shape (N, 2), in pixels.

    Returns:
        The length and the thickness, each at least 1 pixel.
    """
    thickness, length = sorted(cv2.minAreaRect(polygon)[1])
    return max(length, 1), max(thickness, 1)


def classify_orientation(polygon: Polygon) -> Orientation:
    """Classify a polygon as a row, a column or neither.

    Args:
        polygon: Vertices of shape (N, 2), in pixels.

    Returns:
        "squarish" below `MIN_ELONGATED_ASPECT_RATIO`, otherwise the axis of the larger extent.
    """
    length, thickness = measure_rectangle_sides(polygon)
    if length < MIN_ELONGATED_ASPECT_RATIO * thickness:
        return "squarish"
    width, height = np.ptp(polygon, axis=0)
    return "vertical" if height > width else "horizontal"


def _find_overlaps(evaluation: ImageEvaluation) -> Iterator[_Overlap]:
    """Yield the intersections of labels and regions, except for ignored ones."""
    labels = evaluation.image.labels
    label_shapes = to_valid_shapes([label.polygon for label in labels])
    region_shapes = to_valid_shapes([region.points for region in evaluation.result.regions])
    label_areas = shapely.area(label_shapes) + 1e-9
    region_areas = shapely.area(region_shapes) + 1e-9
    intersections = compute_intersection_areas(label_shapes, region_shapes)
    for label_index, region_index, area in zip(*intersections, strict=True):
        if labels[label_index].ignored or region_index in evaluation.matching.ignored_detections:
            continue
        yield _Overlap(
            int(label_index),
            int(region_index),
            label_fraction=area / label_areas[label_index],
            region_fraction=area / region_areas[region_index],
        )


def _find_causes(evaluation: ImageEvaluation) -> Iterator[_Cause]:
    """Yield the failure type that each overlap implies for its unmatched label or region."""
    labels, regions = evaluation.image.labels, evaluation.result.regions
    pairs = evaluation.matching.pairs
    matched_regions = set(pairs.values())
    overlaps = list(_find_overlaps(evaluation))
    regions_per_label = Counter(
        overlap.label_index
        for overlap in overlaps
        if overlap.region_fraction > CONTAINMENT_THRESHOLD
    )
    labels_per_region = Counter(
        overlap.region_index
        for overlap in overlaps
        if overlap.label_fraction > CONTAINMENT_THRESHOLD
    )
    for label_index, region_index, label_fraction, region_fraction in overlaps:
        if region_fraction > CONTAINMENT_THRESHOLD and regions_per_label[label_index] > 1:
            yield _Cause(label_index, region_index, "split")
        elif label_fraction > CONTAINMENT_THRESHOLD and labels_per_region[region_index] > 1:
            yield _Cause(label_index, region_index, "merged")
        elif label_index not in pairs and region_index not in matched_regions:
            polygons = labels[label_index].polygon, regions[region_index].points
            is_crossing = set(map(classify_orientation, polygons)) == {"horizontal", "vertical"}
            max_fraction = max(label_fraction, region_fraction)
            if is_crossing and max_fraction > CROSSING_OVERLAP_THRESHOLD:
                yield _Cause(label_index, region_index, "wrong direction")
            elif max_fraction > LOOSE_OVERLAP_THRESHOLD:
                yield _Cause(label_index, region_index, "loose")


def _classify_match(label: Label, region: Region) -> FailureType | None:
    """Return the failure type of a matched pair, or None if its direction and text are correct."""
    if label.direction not in (None, region.direction):
        return "wrong direction"
    if not label.text or region.text is None:
        return None
    ground_truth, prediction = get_compared_texts(label.text, region)
    error_count = compare_text(ground_truth, prediction).error_count
    reversed_error_count = compare_text(ground_truth, prediction[::-1]).error_count
    if region.text != UNREADABLE and reversed_error_count < error_count:
        return "wrong direction"
    return "misread" if error_count else None
