import json
import shutil
import socket
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import estampage
from estampage.annotations import Label
from estampage.cli import main
from estampage.datasets.label_set import LabelSet, read_labels
from estampage.evaluation.runs.label_lookup import find_label_set
from estampage.evaluation.runs.store import StoredRun, find_runs
from estampage.formats.coco import write_coco
from estampage.geometry import box_to_polygon
from estampage.training.fine_tuning import infer_level, plan_fine_tuning
from estampage.training.trainer import train_model


@pytest.fixture
def data_directory(bars_labels_path, tmp_path):
    return shutil.copytree(bars_labels_path.parent, tmp_path / "bars")


def get_paths(images):
    return [image.path for image in images]


def test_two_processes_fine_tune_one_model(data_directory, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as server:
        free_port = server.getsockname()[1]
    torchrun = ["torch.distributed.run", "--nproc-per-node=2", f"--master-port={free_port}"]
    train_arguments = ["-m", "estampage", "train", "bars", "--minutes=0.08"]
    command = [sys.executable, "-m", *torchrun, "--master-addr=127.0.0.1", *train_arguments]
    stdout = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    assert stdout.count("Images to train on: 6. Held back: 2.") == 1
    assert stdout.count("before,") == 1

    run_directory = tmp_path / "runs/bars"
    log_lines = (run_directory / "log.jsonl").read_text().splitlines()
    logged_steps = [json.loads(line)["steps"] for line in log_lines]
    assert logged_steps == sorted(set(logged_steps))  # only one process wrote the log
    detector = estampage.load(run_directory / "model")
    assert detector.detect(data_directory / "0.png").model == "bars-tuned"
    records = [StoredRun.open(directory).record for directory in find_runs(run_directory)]
    assert {record.model for record in records} == {"dra-net", "bars-tuned"}
    assert find_label_set(records[0].dataset, [tmp_path]).path == data_directory

    labels_path = data_directory / "labels.json"
    write_coco(labels_path, read_labels(labels_path)[1:], "line")
    plan = plan_fine_tuning(LabelSet(Path("bars")), None, "bars-tuned", 0.08)
    with pytest.raises(estampage.EstampageError, match="other labels"):
        train_model(plan.recipe, run_directory, data_directory)


def test_plan_uses_declared_validation_split_and_excludes_test_split(data_directory):
    images = read_labels(data_directory / "labels.json")
    (data_directory / "labels.json").unlink()
    splits = {"train": images[:4], "val": images[4:6], "test": images[6:]}
    for split_name, split_images in splits.items():
        write_coco(data_directory / f"line-{split_name}.json", split_images, "line")
    plan = plan_fine_tuning(LabelSet(data_directory), None, "tuned", 1)
    assert get_paths(plan.training_images) == get_paths(splits["train"])
    assert get_paths(plan.validation_images) == get_paths(splits["val"])
    assert plan.test_image_count == 2


@pytest.mark.parametrize(
    ("width", "texts", "expected_level"),
    [
        (22, [None], "character"),
        (70, ["l'été", "Roi"], "word"),
        (70, ["par le Roi", "碑文"], "line"),
    ],
)
def test_level_is_inferred_from_shapes_and_texts(bars_labels_path, width, texts, expected_level):
    labels = tuple(Label(box_to_polygon(0, 0, width, 20), text) for text in texts)
    image = replace(read_labels(bars_labels_path)[0], labels=labels, level=None)
    assert infer_level([image]) == expected_level


def test_invalid_input_is_reported_before_training(data_directory, tmp_path, capsys):
    arguments = ["train", str(data_directory), f"--out={tmp_path}/run"]
    assert main([*arguments, "--model=restorer"]) == 1
    assert "trains from a recipe" in capsys.readouterr().err
    (data_directory / "3.png").unlink()
    assert main(arguments) == 1
    assert "the image 3.png is missing" in capsys.readouterr().err
    assert not (tmp_path / "run").exists()
