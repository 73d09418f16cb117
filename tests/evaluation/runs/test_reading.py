"""Reading errors of a stored run, joined with labels that may have been edited since."""

from dataclasses import replace

import pytest
from PIL import Image

from estampage.annotations import Label, LabeledImage
from estampage.datasets.label_set import LabelSet
from estampage.evaluation.runner import describe_dataset
from estampage.evaluation.runs.image_cases import list_image_cases
from estampage.evaluation.runs.label_lookup import find_dataset_labels
from estampage.evaluation.runs.queries import count_untranscribed_labels
from estampage.evaluation.runs.reading import (
    compute_confidence_curve,
    list_character_errors,
    rank_confusions,
    rank_misread_lines,
)
from estampage.evaluation.runs.record import RunRecord
from estampage.evaluation.runs.store import StoredRun, write_run
from estampage.evaluation.scoring import ImageEvaluation, group_by_scene
from estampage.formats.coco import write_coco
from estampage.geometry import box_to_polygon
from estampage.results import UNREADABLE, Region, Result

LINES = [  # ground truth, prediction and confidence
    ("uu un", "nn nn", 0.4),
    ("right", "right", 0.9),
    (None, "unscored", 0.9),
    ("abcdeu", "xabden", 0.6),
    ("ab", UNREADABLE, 0.0),
]


@pytest.fixture
def image(tmp_path):
    (tmp_path / "set").mkdir()
    Image.new("RGB", (100, 100)).save(tmp_path / "set/a.png")
    labels = tuple(
        Label(box_to_polygon(0, 20 * index, 90, 20 * index + 15), text)
        for index, (text, _, _) in enumerate(LINES)
    )
    return LabeledImage(tmp_path / "set/a.png", 100, 100, labels, "scene", "group")


@pytest.fixture
def run(image, tmp_path):
    write_coco(tmp_path / "set/labels.json", [image], "line")
    regions = tuple(
        Region(
            tuple(map(tuple, label.polygon.astype(int).tolist())),
            1,
            "line",
            "left-to-right",
            *line[1:],
        )
        for label, line in zip(image.labels, LINES, strict=True)
    )
    result = Result(image="a.png", width=100, height=100, model="tool", regions=regions)
    record = RunRecord(
        model="tool", dataset=describe_dataset(LabelSet(tmp_path / "set/labels.json"), "line")
    )
    write_run(
        tmp_path / "run", record, group_by_scene([ImageEvaluation(image, result)]), tmp_path / "set"
    )
    return StoredRun.open(tmp_path / "run")


def test_misread_lines_and_confusions_are_ranked(run, tmp_path):
    assert rank_misread_lines(run, run.cases.has_label).label.tolist() == [0, 3, 4]
    assert count_untranscribed_labels(run.cases) == 1
    errors = list_character_errors(run, find_dataset_labels(run.record.dataset, [tmp_path]))
    confusions = rank_confusions(errors)
    assert list(confusions.itertuples(name=None)) == [("u→n", 4, 2), ("c→", 1, 1), ("→x", 1, 1)]
    assert errors.edit_type.tolist()[3:] == ["insertion", "deletion", "substitution"]


def test_confidence_curve_scores_only_accepted_transcribed_lines(run):
    curve = compute_confidence_curve(run.cases)
    assert curve.loc[0].tolist() == pytest.approx([4, 100, 100 * 8 / 17])
    assert curve.loc[0.6].tolist() == pytest.approx([2, 50, 100 * 3 / 11])
    assert (curve.index.max(), curve.cer.iloc[-1]) == (0.9, 0)


@pytest.mark.parametrize(
    ("edit_labels", "expected_truths", "expected_edited_indices"),
    [
        (
            lambda labels: (replace(labels[0], text="nn nn"), *labels[1:]),
            ["nn nn", "right", None, "abcdeu", "ab"],
            [0],
        ),
        (lambda labels: (*labels[:3], labels[4]), ["uu un", "right", None, None, None], [3, 4]),
    ],
)
def test_edited_labels_are_found_and_never_paired_with_another_line(
    run, image, tmp_path, edit_labels, expected_truths, expected_edited_indices
):
    original_labels = find_dataset_labels(run.record.dataset, [tmp_path])
    write_coco(
        tmp_path / "set/labels.json", [replace(image, labels=edit_labels(image.labels))], "line"
    )
    labels = find_dataset_labels(run.record.dataset, [tmp_path])
    assert (original_labels.is_edited, original_labels.is_up_to_date) == (False, False)
    assert (labels.is_edited, labels.is_up_to_date) == (True, True)
    cases = list_image_cases(run, "a.png", labels)
    assert [case.truth for case in cases] == expected_truths
    assert [case.label_index for case in cases if case.is_label_edited] == expected_edited_indices


def test_another_dataset_with_same_file_name_is_not_taken(run, image, tmp_path):
    write_coco(tmp_path / "set/labels.json", [replace(image, labels=())], "line")
    (tmp_path / "set").rename(tmp_path / "other")
    assert find_dataset_labels(run.record.dataset, [tmp_path]) is None
