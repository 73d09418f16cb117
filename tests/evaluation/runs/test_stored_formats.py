"""A stored run and a flags file written by Estampage 0.4.1 load without loss."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec
import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

from estampage.evaluation.runs.bootstrap import estimate_metrics
from estampage.evaluation.runs.flags import Flag, add_flag, read_flags, remove_flag
from estampage.evaluation.runs.image_cases import list_image_cases
from estampage.evaluation.runs.record import AblationInfo, DatasetInfo, LogEntry
from estampage.evaluation.runs.store import StoredRun

FIXTURE_DIRECTORY = Path(__file__).parents[2] / "fixtures" / "0.4.1"
RUN_DIRECTORY = FIXTURE_DIRECTORY / "run"
FLAGS_PATH = FIXTURE_DIRECTORY / "flags.json"


@pytest.fixture
def run():
    return StoredRun.open(RUN_DIRECTORY)


def test_record_round_trips_every_key_and_value(run):
    expected = json.loads((RUN_DIRECTORY / "run.json").read_bytes())
    expected["data"]["pages"], expected["page_score"] = False, None  # keys that 0.4.1 lacks
    assert msgspec.to_builtins(run.record) == expected


def test_stored_keys_map_to_record_fields(run):
    assert run.record.dataset == DatasetInfo(
        "steles/test.json", "c" * 64, "line", is_model_labeled=True, is_validation_split=True
    )
    assert run.record.ablation == AblationInfo(
        study="DRA-Net",
        variant="no-gate",
        title="Without the gate",
        index=3,
        metric="f1",
        baseline="reference",
        claimed_difference=-1.2,
        note="A note",
    )
    network = run.record.networks[0]
    assert network.parameter_count == 1_234_567
    assert network.training_log == [LogEntry(100, 1.5, 0.75, f1={"steles/test": {"all": 61.5}})]
    row = run.record.scores[2]
    assert (row.dataset, row.scene) == (run.record.dataset.name, "stone")
    assert (row.match_count, row.ground_truth_count, row.detection_count) == (2, 3, 2)
    assert (row.order_accuracy, row.character_count) == (100, 6)


def test_tables_load_every_column_and_value(run):
    assert run.images.to_dict("records") == (
        parquet.read_table(RUN_DIRECTORY / "images.parquet").to_pylist()
    )
    derived_columns = ["scene", "has_label", "has_prediction", "is_detected", "is_compared"]
    cases = pa.Table.from_pandas(run.cases.drop(columns=derived_columns))
    predictions = run.get_predictions(np.arange(len(cases)))
    rows = [
        case | prediction for case, prediction in zip(cases.to_pylist(), predictions, strict=True)
    ]
    assert rows == parquet.read_table(RUN_DIRECTORY / "cases.parquet").to_pylist()


def test_tables_reproduce_stored_scores_and_failures(run):
    estimates = estimate_metrics(run)
    assert len(estimates) == 7
    for metric, estimate in estimates.items():
        assert round(estimate.value, 1) == run.record.get_overall_score(metric)
    cases = [(case.failure, case.text) for case in list_image_cases(run, "a.png", None)]
    assert cases == [(None, "正大光明"), ("misread", "山川"), ("missed", None)]


def test_flags_load_every_value():
    assert read_flags(FLAGS_PATH) == [
        Flag("steles/test, held back", "dra-net + attention-reader", "a.png", "水 is read as 川"),
        Flag("samples/line-test", "dbnet", "images/synthetic-stone-00001.jpg"),
    ]


def test_concurrent_notes_on_one_line_and_existing_flags_are_all_kept(tmp_path):
    path = shutil.copy(FLAGS_PATH, tmp_path / "flags.json")
    new_flags = [Flag("set", "model", "b.png", str(index), "c" * 64, 0) for index in range(4)]
    with ThreadPoolExecutor(4) as executor:
        list(executor.map(add_flag, [path] * 4, new_flags))
    remove_flag(path, new_flags[0])
    assert json.loads(path.read_bytes())["format_version"] == 2
    assert read_flags(path)[:2] == read_flags(FLAGS_PATH)
    assert set(read_flags(path)[2:]) == set(new_flags[1:])
