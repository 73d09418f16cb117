import json

import numpy as np
import pytest
import shapely
from faster_coco_eval.core import mask as reference_mask
from hypothesis import given
from hypothesis import strategies as st

from estampage import EstampageError
from estampage.annotations import Label, LabeledImage
from estampage.formats.coco import read_coco, write_coco

point_lists = st.lists(st.tuples(*[st.integers(-50, 5000)] * 2), min_size=3, max_size=12)
label_strategy = st.builds(Label, point_lists.map(np.float32), st.none() | st.text(), st.booleans())


def write_single_annotation(tmp_path, annotation, encoding="utf-8"):
    image = {"id": 1, "file_name": "scans\\碑.jpg", "width": 90, "height": 80}
    content = {"images": [image], "annotations": [{"image_id": 1, **annotation}]}
    (tmp_path / "a.json").write_text(json.dumps(content, ensure_ascii=False), encoding=encoding)
    return tmp_path / "a.json"


@given(st.lists(label_strategy, max_size=5))
def test_labels_survive_round_trip(tmp_path_factory, labels):
    directory = tmp_path_factory.mktemp("coco")
    image = LabeledImage(directory / "images/a.jpg", 30, 40, tuple(labels), "stone", "temple")
    write_coco(directory / "a.json", [image], "line")
    (record,) = read_coco(directory / "a.json")
    assert (record.image_name, record.scene, record.group) == ("images/a.jpg", "stone", "temple")
    assert [(label.polygon.tolist(), label.text, label.ignored) for label in record.labels] == [
        (label.polygon.tolist(), label.text, label.ignored) for label in labels
    ]


@pytest.mark.parametrize("segmentation", [None, [], [[]], {"counts": [7200], "size": [80, 90]}])
def test_bbox_is_read_from_file_with_bom_and_backslashes(tmp_path, segmentation):
    path = write_single_annotation(
        tmp_path, {"bbox": [1, 2, 10, 20], "segmentation": segmentation}, "utf-8-sig"
    )
    (record,) = read_coco(path)
    assert record.image_path.parts == ("scans", "碑.jpg")
    assert record.labels[0].polygon.tolist() == [[1, 2], [11, 2], [11, 22], [1, 22]]


@pytest.mark.parametrize(
    ("annotation", "expected_message"),
    [
        ({}, "neither a polygon nor a bbox"),
        ({"segmentation": [[1, 2, 3, 4]]}, "three or more pairs"),
        ({"bbox": [1, 2, 3, 4], "image_id": 7}, "no image '7'"),
        ({"bbox": [1, 2, 3]}, "length 4"),
        ({"segmentation": {"counts": "abc", "size": [80, 90]}}, "not the run lengths"),
        ({"segmentation": {"counts": "é", "size": [80, 90]}}, "not a compressed RLE"),
        ({"segmentation": {"counts": [0, 10**12], "size": [10**6, 10**6]}}, "expected 1 to"),
    ],
)
def test_error_includes_file_name_and_annotation_index(tmp_path, annotation, expected_message):
    with pytest.raises(EstampageError, match=expected_message) as error:
        read_coco(write_single_annotation(tmp_path, annotation))
    assert "a.json" in str(error.value)
    assert "annotations[0]" in str(error.value)


def read_single_label(tmp_path, annotation):
    (record,) = read_coco(write_single_annotation(tmp_path, annotation))
    return record.labels[0]


def test_cvat_rotation_and_text_attributes_are_applied(tmp_path):
    attributes = {"occluded": False, "rotation": 90.0, "text": "碑"}
    label = read_single_label(
        tmp_path, {"bbox": [20, 30, 40, 10], "segmentation": [], "attributes": attributes}
    )
    assert label.polygon.round(3).tolist() == [[45, 15], [45, 55], [35, 55], [35, 15]]
    assert label.text == "碑"


@pytest.mark.parametrize(
    ("attributes", "expected_ignored"),
    [(None, True), ({"occluded": False}, False), ({"occluded": False, "text": "###"}, True)],
)
def test_iscrowd_of_cvat_mask_does_not_ignore_it(tmp_path, caplog, attributes, expected_ignored):
    mask = {"size": [80, 90], "counts": [810, 5, 75, 5, 6305]}
    label = read_single_label(
        tmp_path, {"segmentation": mask, "iscrowd": 1, "attributes": attributes}
    )
    assert shapely.Polygon(label.polygon).equals(shapely.box(10, 10, 12, 15))
    assert label.ignored == expected_ignored
    assert ("iscrowd=1" in caplog.text) == bool(attributes)


@pytest.mark.parametrize("seed", range(20))
def test_compressed_mask_gives_its_outline(tmp_path, seed):
    generator = np.random.default_rng(seed)
    mask = np.zeros((80, 90), np.uint8, order="F")
    boxes = []
    for _ in range(2):  # both boxes contain the image's center, and may be clipped by its edges
        left, top = generator.integers(-10, 35, 2).clip(0)
        right, bottom = generator.integers(50, 100, 2).clip(0, (90, 80))
        mask[top:bottom, left:right] = 1
        boxes.append(shapely.box(left, top, right, bottom))
    counts = reference_mask.encode(mask)["counts"].decode()
    label = read_single_label(tmp_path, {"segmentation": {"size": [80, 90], "counts": counts}})
    # The contour cuts half a pixel off each of at most four concave corners.
    assert shapely.Polygon(label.polygon).symmetric_difference(shapely.union_all(boxes)).area <= 2
