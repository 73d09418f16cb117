import json
import os
import sys
from dataclasses import replace

import pytest
from PIL import Image

from estampage.annotations import Label, LabeledImage
from estampage.cli import main
from estampage.datasets.label_set import read_labels
from estampage.evaluation.runs.store import StoredRun, find_runs
from estampage.files import compute_sha256
from estampage.formats.coco import write_coco
from estampage.geometry import box_to_polygon
from estampage.models.registry import locate_model


@pytest.fixture
def labels_path(tmp_path, stele_path, detector):
    """Two scenes: one labeled with dra-net's output, and one with a line that does not exist."""
    result = detector.detect(stele_path)
    image_path = tmp_path / "a.jpg"
    image_path.write_bytes(stele_path.read_bytes())
    labels = tuple(Label(region.points) for region in result.regions)
    matching = LabeledImage(image_path, result.width, result.height, labels, "matching", "a")
    disjoint = replace(matching, labels=(Label(box_to_polygon(0, 0, 5, 5)),), scene="disjoint")
    write_coco(tmp_path / "test.json", [matching, disjoint], "line")
    return tmp_path / "test.json"


def test_report_has_row_per_model_and_scene(labels_path, tmp_path, capsys):
    report_path = tmp_path / "scores.json"
    model_options = ["--model", "dra-net", "--model", "rapidocr:1.2"]
    assert main(["evaluate", str(labels_path), *model_options, "--out", str(report_path)]) == 0
    scores = json.loads(report_path.read_text())["scores"]
    rows = {(row["model"], row["scene"]): row for row in scores}
    assert rows["dra-net", "matching"]["f1"] == 100
    assert rows["dra-net", "matching"]["ap"] == 100
    assert rows["dra-net", "disjoint"]["f1"] == 0
    assert rows["dra-net", "all"]["precision"] == 50
    assert rows["rapidocr:1.2", "matching"]["matches"] > 0
    assert len(capsys.readouterr().out.splitlines()) == 1 + len(rows)


def test_label_category_selects_default_model(labels_path, capsys):
    write_coco(labels_path, read_labels(labels_path), "character")
    assert main(["evaluate", str(labels_path)]) == 0
    assert "yolo-acd" in capsys.readouterr().out


def test_existing_output_file_is_not_overwritten(labels_path):
    original_content = labels_path.read_bytes()
    assert main(["evaluate", str(labels_path), "--out", str(labels_path)]) == 1
    assert labels_path.read_bytes() == original_content


def test_labels_with_wrong_image_size_are_rejected(labels_path, capsys):
    write_coco(labels_path, [replace(read_labels(labels_path)[0], width=10, height=20)], "line")
    assert main(["evaluate", str(labels_path)]) == 1
    assert "labels are for 10x20" in capsys.readouterr().err


def test_cropped_words_are_recognized_without_detection(tmp_path, render_text, pp_ocr_model_path):
    for word in ("HOTEL", "Museum"):
        image = render_text((word, 6, 2, "left-to-right"), size=(170, 56))[0]
        Image.fromarray(image).save(tmp_path / f"{word}.png")
    (tmp_path / "labels.tsv").write_bytes(
        b"\xef\xbb\xbfHOTEL.png\thotel\r\n\r\nMuseum.png\tMuseums\r\n"
    )
    options = ["--read-with", str(pp_ocr_model_path), "--out", str(tmp_path / "scores.json")]
    assert main(["evaluate", str(tmp_path / "labels.tsv"), *options]) == 0
    (row,) = json.loads((tmp_path / "scores.json").read_text())["scores"]
    assert (row["model"], row["reader"]) == ("truth", "pp-ocr")
    assert (row["word_accuracy"], row["cer"]) == (50, 50)


def test_stored_run_has_provenance_and_is_replaced_only_with_overwrite(
    labels_path, tmp_path, capsys
):
    command = ["evaluate", str(labels_path), "--store", str(tmp_path / "runs"), "--model-labelled"]
    assert main(command) == 0
    (run,) = map(StoredRun.open, find_runs(tmp_path / "runs"))
    (network,) = run.record.networks
    assert network.sha256 == compute_sha256(locate_model("dra-net") / "model.safetensors")
    assert network.parameter_count == 1_470_831
    assert network.gigaflops == pytest.approx(4.22, abs=0.01)
    assert run.record.dataset.sha256 == compute_sha256(labels_path)
    assert run.record.dataset.is_model_labeled is True
    assert (run.images.seconds > 0).all()
    assert str(tmp_path) not in (run.directory / "run.json").read_text()

    assert main(command) == 1
    assert "--overwrite" in capsys.readouterr().err
    assert main([*command, "--overwrite"]) == 0


@pytest.mark.parametrize("is_results_list", [False, True])
def test_prediction_file_is_evaluated_without_timing(bars_labels_path, tmp_path, is_results_list):
    coco = json.loads(bars_labels_path.read_text())
    coco["annotations"] = [annotation | {"score": 0.8} for annotation in coco["annotations"][::2]]
    for image in coco["images"]:
        image["file_name"] = "C:\\scans\\" + image["file_name"]
    (tmp_path / "tool.json").write_text(
        json.dumps(coco["annotations"] if is_results_list else coco)
    )
    options = [f"--predictions={tmp_path}/tool.json", f"--store={tmp_path}/runs"]
    assert main(["evaluate", str(bars_labels_path), *options]) == 0
    (run,) = map(StoredRun.open, find_runs(tmp_path / "runs"))
    (row,) = run.record.scores
    assert (row.model, row.precision, row.recall) == ("tool", 100, 50)
    assert run.record.milliseconds is None


@pytest.mark.skipif(sys.platform != "linux", reason="other systems require valid file names")
def test_own_coco_file_with_non_utf8_image_name_is_evaluated(stele_path, tmp_path):
    (tmp_path / os.fsdecode(b"st\xe8le.jpg")).write_bytes(stele_path.read_bytes())
    assert main(["detect", str(tmp_path), f"--out={tmp_path}", "--format=coco"]) == 0
    options = [f"--predictions={tmp_path}/coco.json", f"--out={tmp_path}/scores.json"]
    assert main(["evaluate", f"{tmp_path}/coco.json", *options]) == 0
    assert json.loads((tmp_path / "scores.json").read_text())["scores"][0]["f1"] == 100


def test_prediction_file_with_missing_image_is_rejected(bars_labels_path, tmp_path, capsys):
    write_coco(tmp_path / "tool.json", read_labels(bars_labels_path)[1:], "line")
    assert main(["evaluate", str(bars_labels_path), f"--predictions={tmp_path}/tool.json"]) == 1
    assert "must list 0.png" in capsys.readouterr().err
