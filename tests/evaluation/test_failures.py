from pathlib import Path

import pytest

from estampage.annotations import Label, LabeledImage
from estampage.evaluation.failures import classify_failures
from estampage.evaluation.scoring import ImageEvaluation
from estampage.geometry import box_to_polygon
from estampage.results import Region, Result

LEFT_COLUMN = (0, 0, 20, 90)
RIGHT_COLUMN = (24, 0, 44, 90)
BOTH_COLUMNS = [LEFT_COLUMN, RIGHT_COLUMN]


def classify_boxes(label_boxes, region_boxes, *, label_text=None, region_text=None, ignored=False):
    """Return the failure types of the labels, and those of the regions."""
    labels = tuple(Label(box_to_polygon(*box), label_text, ignored) for box in label_boxes)
    regions = tuple(
        Region(box_to_polygon(*box).tolist(), 1, "line", "top-to-bottom", region_text)
        for box in region_boxes
    )
    image = LabeledImage(Path(), 99, 99, labels, "", "")
    result = Result(image="", width=99, height=99, model="", regions=regions)
    failures = classify_failures(ImageEvaluation(image, result))
    return list(failures.by_label.values()), list(failures.by_region.values())


@pytest.mark.parametrize(
    ("label_boxes", "region_boxes", "label_failures", "region_failures"),
    [
        ([LEFT_COLUMN], [LEFT_COLUMN], [], []),
        ([LEFT_COLUMN], [RIGHT_COLUMN], ["missed"], ["false alarm"]),
        ([LEFT_COLUMN], [(0, 0, 20, 30)], ["loose"], ["loose"]),
        ([LEFT_COLUMN], [(0, 0, 20, 40), (0, 50, 20, 90)], ["split"], ["split", "split"]),
        ([LEFT_COLUMN], [(0, 0, 20, 60), (0, 70, 20, 90)], [], ["split"]),
        (BOTH_COLUMNS, [(0, 0, 44, 90)], ["merged", "merged"], ["merged"]),
        (BOTH_COLUMNS, [(0, 0, 44, 20)], ["wrong direction"] * 2, ["wrong direction"]),
    ],
)
def test_detection_failures_are_classified_by_overlap(
    label_boxes, region_boxes, label_failures, region_failures
):
    assert classify_boxes(label_boxes, region_boxes) == (label_failures, region_failures)


@pytest.mark.parametrize(
    ("region_text", "label_failures"),
    [("正大光明", []), ("正太光明", ["misread"]), ("明光太正", ["wrong direction"]), (None, [])],
)
def test_recognition_failures_are_classified_by_text(region_text, label_failures):
    boxes = [LEFT_COLUMN]
    failures = classify_boxes(boxes, boxes, label_text="正大光明", region_text=region_text)
    assert failures == (label_failures, [])


def test_ignored_labels_cause_no_failures():
    assert classify_boxes(BOTH_COLUMNS, [LEFT_COLUMN], ignored=True) == ([], [])
