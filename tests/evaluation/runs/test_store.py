import shutil
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import msgspec
import pytest
from pyarrow import parquet

from estampage import EstampageError
from estampage.evaluation.runs.record import DatasetInfo, RunRecord
from estampage.evaluation.runs.store import StoredRun, find_runs, get_run_name, restore_run_backup


def test_ground_truth_run_stores_no_polygons(generate_evaluations, create_run):
    evaluations = [
        replace(evaluation, result=msgspec.structs.replace(evaluation.result, model="truth"))
        for evaluation in generate_evaluations(0)
    ]
    polygons = parquet.read_table(create_run(evaluations).directory / "cases.parquet")["polygon"]
    assert polygons.null_count == len(polygons)


def test_failed_write_keeps_existing_run_and_leaves_no_files(
    generate_evaluations, create_run, tmp_path, monkeypatch
):
    original_record = create_run(generate_evaluations(0), "existing").record
    monkeypatch.setattr(parquet, "write_table", Mock(side_effect=OSError("disk full")))
    for name in ("existing", "new"):
        with pytest.raises(OSError, match="disk full"):
            create_run(generate_evaluations(1), name)
    assert list(tmp_path.iterdir()) == find_runs(tmp_path) == [tmp_path / "existing"]
    assert StoredRun.open(tmp_path / "existing").record == original_record


@pytest.mark.parametrize("error_type", [OSError, KeyboardInterrupt])
@pytest.mark.parametrize("failing_source", ["run", ".new"])
def test_failed_rename_keeps_existing_run(
    generate_evaluations, create_run, tmp_path, monkeypatch, failing_source, error_type
):
    original_record = create_run(generate_evaluations(0)).record
    original_rename = Path.rename

    def rename_or_fail(source, destination):
        if source.name == failing_source:
            raise error_type
        return original_rename(source, destination)

    monkeypatch.setattr(Path, "rename", rename_or_fail)
    with pytest.raises(error_type):
        create_run(generate_evaluations(1))
    assert list(tmp_path.iterdir()) == [tmp_path / "run"]
    assert StoredRun.open(tmp_path / "run").record == original_record


def test_kill_after_any_rename_leaves_exactly_one_run(
    generate_evaluations, create_run, tmp_path, monkeypatch
):
    old_record = create_run(generate_evaluations(0), "store/run").record
    original_rename = Path.rename
    snapshots = []  # what a kill after each rename would leave on disk

    def rename_and_snapshot(source, destination):
        original_rename(source, destination)
        snapshots.append(shutil.copytree(tmp_path / "store", tmp_path / str(len(snapshots))))

    with monkeypatch.context() as patch:
        patch.setattr(Path, "rename", rename_and_snapshot)
        new_record = create_run(generate_evaluations(1), "store/run").record
    assert list((tmp_path / "store").iterdir()) == [tmp_path / "store/run"]
    for snapshot, expected in zip(snapshots, [old_record, new_record, new_record], strict=True):
        assert [StoredRun.open(path).record for path in find_runs(snapshot)] == [expected]
        restore_run_backup(snapshot / "run")
        assert StoredRun.open(snapshot / "run").record == expected
        create_run(generate_evaluations(2), f"{snapshot.name}/run")
        assert not list(snapshot.glob("*.backup"))


@pytest.mark.parametrize("file_name", ["run.json", "images.parquet", "cases.parquet"])
def test_error_names_truncated_file(generate_evaluations, create_run, file_name):
    path = create_run(generate_evaluations(0)).directory / file_name
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(EstampageError, match=file_name):
        StoredRun.open(path.parent)


def test_run_names_are_valid_and_distinct_file_names():
    dataset = DatasetInfo("set/test.json", "0" * 64, "line")
    models = ["a/model", "a:model", "../..", "碑" * 200, "碑" * 201]
    names = {get_run_name(RunRecord(model=model, dataset=dataset)) for model in models}
    assert len(names) == len(models)
    assert all(Path(name).name == name and len(name.encode()) < 200 for name in names)
