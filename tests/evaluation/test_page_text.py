import json
from dataclasses import replace

import pytest
from PIL import Image
from pyarrow import parquet

from estampage import EstampageError
from estampage.annotations import Label, LabeledImage
from estampage.cli import main
from estampage.evaluation.job_builder import EvaluationOptions
from estampage.evaluation.page_text import read_page_dataset
from estampage.evaluation.runs.image_cases import list_image_cases
from estampage.evaluation.runs.label_lookup import find_dataset_labels
from estampage.evaluation.runs.store import StoredRun, find_runs
from estampage.formats.coco import write_coco
from estampage.geometry import box_to_polygon
from estampage.metrics.text import compare_page_text


def read_page_transcriptions(path):
    pages = read_page_dataset(path, EvaluationOptions()).pages
    return {page.path: page.labels[0].text for page in pages}


@pytest.mark.parametrize(
    ("prediction", "expected_error_count"),
    [("IN memory,\r\nof 1799", 0), ("In Memory", 6), ("In Memory of 1799 xyz", 3), ("", 14)],
)
def test_page_errors_count_only_letters_and_digits(prediction, expected_error_count):
    counts = compare_page_text("In Memory\nof 1799.", prediction)
    assert (counts.error_count, counts.character_count) == (expected_error_count, 14)


def test_lines_in_wrong_order_are_errors():
    assert compare_page_text("abc\nxyz", "xyz\nabc").error_count == 6


def test_missed_line_counts_in_page_cer_and_its_text_is_not_stored(render_text, tmp_path):
    pixels, _ = render_text(("春江花月夜", 300, 100, "top-to-bottom"))
    Image.fromarray(pixels).save(tmp_path / "poem.png")
    (tmp_path / "poem.txt").write_text("春江花月夜\r\n海上明月生", encoding="utf-8-sig")
    options = f"--out={tmp_path}/scores.json", f"--store={tmp_path}/runs"
    assert main(["evaluate", str(tmp_path), "--pages", *options]) == 0
    (row,) = json.loads((tmp_path / "scores.json").read_text())["scores"]
    assert (row["pages"], row["characters"], row["page_cer"]) == (1, 10, 50)

    (run,) = map(StoredRun.open, find_runs(tmp_path / "runs"))
    assert (run.record.metrics, run.record.get_overall_score("cer")) == (("cer",), 50)
    assert "海" not in str(parquet.read_table(run.directory / "cases.parquet").to_pylist())
    cases = list_image_cases(run, "poem.png", find_dataset_labels(run.record.dataset, [tmp_path]))
    assert [(case.failure, case.truth, case.text, case.error_count) for case in cases] == [
        (None, "春江花月夜", "春江花月夜", 0),
        ("missed", "海上明月生", None, 5),
    ]


def test_image_without_transcription_is_reported(tmp_path):
    for name in ("a.png", "b.png"):
        Image.new("RGB", (50, 50)).save(tmp_path / name)
    (tmp_path / "a.txt").write_text("In memory")
    with pytest.raises(EstampageError, match=r"b\.txt"):
        read_page_transcriptions(tmp_path)


def test_icdar_coordinates_are_not_taken_for_text(tmp_path):
    Image.new("RGB", (50, 50)).save(tmp_path / "a.png")
    (tmp_path / "a.txt").write_text("1,1,40,1,40,20,1,20,memory\n")
    assert read_page_transcriptions(tmp_path) == {tmp_path / "a.png": "memory"}


def test_partly_transcribed_page_is_left_out(tmp_path):
    line = Label(box_to_polygon(1, 1, 40, 20), "memory")
    images = []
    for name, labels in (("a.png", (line, line)), ("b.png", (line, replace(line, text=None)))):
        Image.new("RGB", (50, 50)).save(tmp_path / name)
        images.append(LabeledImage(tmp_path / name, 50, 50, labels, "stone", name))
    write_coco(tmp_path / "labels.json", images, "line")
    assert list(read_page_transcriptions(tmp_path / "labels.json").values()) == ["memory\nmemory"]
