from dataclasses import astuple

import pytest

from estampage.annotations import Label
from estampage.geometry import box_to_polygon
from estampage.metrics.average_precision import compute_box_metrics, match_boxes
from estampage.results import Region


def make_square(left, top=0):
    return box_to_polygon(left, top, left + 100, top + 100)


def compute_ap_ap50_ar(labels, scored_polygons):
    regions = [
        Region(polygon.tolist(), score, "character", "top-to-bottom")
        for polygon, score in scored_polygons
    ]
    regions.sort(key=lambda region: region.score, reverse=True)
    ground_truth_count = sum(not label.ignored for label in labels)
    return astuple(compute_box_metrics(match_boxes(labels, regions), ground_truth_count))


def test_detections_per_image_are_not_limited():
    squares = [make_square(100 * column, 100 * row) for column in range(40) for row in range(50)]
    labels = [Label(square) for square in squares]
    assert compute_ap_ap50_ar(labels, [(square, 0.9) for square in squares]) == (1, 1, 1)


def test_shifted_box_meets_only_lower_iou_thresholds():
    metrics = compute_ap_ap50_ar([Label(make_square(0))], [(make_square(16), 0.9)])
    assert metrics == pytest.approx((0.5, 1, 0.5))


@pytest.mark.parametrize(
    ("left", "score", "expected_ap"),
    [
        pytest.param(200, 0.9, 0.5, id="ranked above the match"),
        pytest.param(200, 0.1, 1, id="ranked below the match"),
        pytest.param(600, 0.9, 1, id="inside the ignored label"),
    ],
)
def test_false_positive_lowers_ap_only_above_match_and_outside_ignored_label(
    left, score, expected_ap
):
    labels = [Label(make_square(0)), Label(box_to_polygon(500, 0, 900, 400), ignored=True)]
    ap, _, _ = compute_ap_ap50_ar(labels, [(make_square(0), 0.5), (make_square(left), score)])
    assert ap == pytest.approx(expected_ap)


def test_metrics_are_zero_without_detections_or_labels():
    assert compute_ap_ap50_ar([Label(make_square(0))], []) == (0, 0, 0)
    assert compute_ap_ap50_ar([], [(make_square(0), 1)]) == (0, 0, 0)
