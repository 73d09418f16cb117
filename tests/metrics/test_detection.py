import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from estampage.annotations import Label
from estampage.geometry import box_to_polygon
from estampage.metrics.detection import DetectionCounts, match_detections

LINE = Label(box_to_polygon(0, 0, 10, 100))
IGNORED_LABELS = [
    Label(box_to_polygon(50, 0, 60, 10), ignored=True),
    Label(box_to_polygon(60, 0, 70, 10), ignored=True),
]
SELF_INTERSECTING_POLYGON = np.float32([[0, 0], [10, 100], [10, 0], [0, 100]])
BOX_LISTS = st.lists(
    st.builds(
        lambda x, y, width, height: (x, y, x + width, y + height),
        x=st.integers(0, 8),
        y=st.integers(0, 8),
        width=st.integers(4, 12),
        height=st.integers(4, 12),
    ),
    max_size=8,
)


@pytest.mark.parametrize(
    ("labels", "boxes", "expected_counts"),
    [
        pytest.param([], [], (0, 0, 0), id="empty"),
        pytest.param([LINE], [(0, 0, 10, 51)], (1, 1, 1), id="IoU above 0.5"),
        pytest.param([LINE], [(0, 0, 10, 50)], (0, 1, 1), id="IoU exactly 0.5"),
        pytest.param([LINE], [(0, 0, 10, 100)] * 2, (1, 1, 2), id="one to one"),
        pytest.param(IGNORED_LABELS, [(51, 1, 53, 3)], (0, 0, 0), id="inside an ignored label"),
        pytest.param(IGNORED_LABELS, [(55, 0, 65, 10)], (0, 0, 1), id="across two ignored labels"),
        pytest.param([LINE], [(5, 5, 5, 50)], (0, 1, 1), id="zero area is counted"),
        pytest.param(
            [LINE, Label(box_to_polygon(0, 30, 10, 130))],
            [(0, 15, 10, 115), (0, 0, 10, 70)],
            (1, 2, 2),
            id="greedy in input order",
        ),
    ],
)
def test_matching_follows_icdar_2015_protocol(labels, boxes, expected_counts):
    polygons = [box_to_polygon(*box) for box in boxes]
    assert match_detections(labels, polygons).counts == DetectionCounts(*expected_counts)


def test_self_intersecting_polygons_are_repaired_before_matching():
    matching = match_detections([Label(SELF_INTERSECTING_POLYGON)], [SELF_INTERSECTING_POLYGON])
    assert matching.counts == DetectionCounts(1, 1, 1)


def test_counts_are_summed_before_dividing():
    total = DetectionCounts(1, 1, 1) + DetectionCounts(2, 9, 4)
    assert (total.precision, total.recall, total.f1) == pytest.approx((0.6, 0.3, 0.4))


def rasterize_box(left, top, right, bottom):
    return {(x, y) for x in range(left, right) for y in range(top, bottom)}


@given(BOX_LISTS, BOX_LISTS)
def test_matching_agrees_with_pixel_counting(label_boxes, detection_boxes):
    unmatched = [rasterize_box(*box) for box in detection_boxes]
    for box in label_boxes:
        label = rasterize_box(*box)
        candidates = [
            pixels for pixels in unmatched if len(label & pixels) > len(label | pixels) / 2
        ]
        if candidates:
            unmatched.remove(candidates[0])
    match_count = len(detection_boxes) - len(unmatched)

    labels = [Label(box_to_polygon(*box)) for box in label_boxes]
    matching = match_detections(labels, [box_to_polygon(*box) for box in detection_boxes])
    assert matching.counts == DetectionCounts(match_count, len(labels), len(detection_boxes))
