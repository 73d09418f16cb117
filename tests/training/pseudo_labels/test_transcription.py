from pathlib import Path

import pytest

from estampage.annotations import Label, LabeledImage
from estampage.geometry import box_to_polygon
from estampage.results import Region, Result
from estampage.training.pseudo_labels.transcription import add_predicted_texts


def label_single_line(size, direction, label_text, prediction, confidence):
    width, height = size
    label = Label(box_to_polygon(0, 0, width, height), label_text)
    image = LabeledImage(Path(), 99, 99, (label,), "stone", "a")
    polygon = ((0, 0), (width, 0), (width, height), (0, height))
    region = Region(polygon, 1, "line", direction, prediction, confidence)
    result = Result(image="", width=99, height=99, model="", regions=(region,))
    return add_predicted_texts(image, result)


@pytest.mark.parametrize(
    ("label_text", "prediction", "confidence", "expected"),
    [
        (None, "正大光明", 0.9, ("正大光明", "left-to-right")),
        (None, "正大光明", 0.5, (None, None)),
        ("正大光明", "正太光明", 0.4, ("正大光明", "left-to-right")),
        ("正大光明", "明光太正", 0.4, ("正大光明", "right-to-left")),
        ("正大光明", "\ufffd", 0.1, ("正大光明", None)),
    ],
)
def test_row_gets_only_missing_text_and_direction(label_text, prediction, confidence, expected):
    image = label_single_line((80, 20), "left-to-right", label_text, prediction, confidence)
    assert (image.labels[0].text, image.labels[0].direction) == expected
    assert image.scene == "stone, model-labelled"


@pytest.mark.parametrize(
    ("label_text", "confidence", "expected_text"),
    [("四年四", 0.9, "十四年"), ("四年四", 0.5, "四年四"), ("十五年", 0.9, "十五年")],
)
def test_confident_prediction_replaces_only_misaligned_column_text(
    label_text, confidence, expected_text
):
    image = label_single_line((20, 80), "top-to-bottom", label_text, "十四年", confidence)
    assert image.labels[0].text == expected_text
