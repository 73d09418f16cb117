"""The shipped weights reproduce the committed scores on the real test splits."""

import json

import pytest

from estampage.cli import main
from estampage.evaluation.runs.label_lookup import find_label_set
from estampage.evaluation.runs.store import StoredRun, find_runs
from estampage.files import compute_sha256
from estampage.models.registry import READER_MODELS, SIGN_MODELS, shipped_models
from estampage.resources import CHECKPOINTS_DIRECTORY, RESULTS_DIRECTORY

RECORDS = {path.name: StoredRun.open(path).record for path in find_runs(RESULTS_DIRECTORY)}
FAST_RUN_NAMES = [
    "inscriptions-line-test--dra-net",
    "woodblock-line-test--dra-net",
    "manuscripts-line-test--dbnet",
    "oracle-character-test--yolo-acd",
    "hieroglyphs-character-test--yolov8-character",
    "manuscripts-word-test--yolo-manuscript",
    "manuscripts-word-test--yolov8-word",
    "posters-line-test--poster-net",
    "posters-line-test--truth--attention-reader",
    "cute80-labels--truth--attention-reader",
]


def test_every_shipped_model_has_runs_with_its_current_weights():
    weight_paths = CHECKPOINTS_DIRECTORY.glob("*/*.safetensors")
    hashes = {path.parent.name: compute_sha256(path) for path in weight_paths}
    evaluated_networks = {
        (network.name, network.sha256)
        for record in RECORDS.values()
        for network in record.networks
        if network.name in hashes and not record.ablation
    }
    names = [*shipped_models(), *READER_MODELS, *SIGN_MODELS.values()]
    assert evaluated_networks == {(name, hashes[name]) for name in names}


@pytest.mark.parametrize("run_name", FAST_RUN_NAMES)
def test_evaluate_reproduces_committed_scores(real_data_directory, tmp_path, run_name):
    record, report_path = RECORDS[run_name], tmp_path / "scores.json"
    labels_path = find_label_set(record.dataset, [real_data_directory]).path
    command = ["evaluate", str(labels_path), f"--model={record.model}", f"--out={report_path}"]
    if record.reader:
        command.append("--read")
    assert main(command) == 0
    rows = json.loads(report_path.read_text())["scores"]
    for row, expected in zip(rows, record.scores, strict=True):
        measured = row["f1"], row["ap"], row.get("cer", 0)
        assert measured == pytest.approx((expected.f1, expected.ap, expected.cer or 0), abs=1)


def test_ablation_runs_have_their_own_datasets_claim_and_equal_steps():
    assert RECORDS["oracle-character-train--yolo-acd-both"].ablation.claimed_difference == 4.1
    assert RECORDS["hieroglyphs-character-train--yolo-acd-both"].ablation.claimed_difference == 1.7
    logs = [record.networks[0].training_log for record in RECORDS.values() if record.ablation]
    assert {log[-1].steps for log in logs} == {1875}
