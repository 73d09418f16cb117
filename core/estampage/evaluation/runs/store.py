"""Reading and atomic writing of a stored run's directory."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import msgspec
import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import parquet

from estampage.errors import EstampageError
from estampage.evaluation.failures import FAILURE_TYPES
from estampage.evaluation.report import build_score_row
from estampage.evaluation.runs.cases import (
    CASES_SCHEMA,
    IMAGES_SCHEMA,
    OPTIONAL_COLUMNS,
    SHAPE_CATEGORIES,
    build_cases_table,
    build_images_table,
    build_page_cases_table,
)
from estampage.evaluation.runs.record import RunRecord
from estampage.evaluation.scoring import ImageEvaluation, SceneMetrics
from estampage.files import read_typed_file, write_json

RECORD_FILE = "run.json"
IMAGES_FILE = "images.parquet"
CASES_FILE = "cases.parquet"
BACKUP_SUFFIX = ".backup"  # run NAME is renamed to `.NAME.backup` while it is being replaced
MAX_RUN_NAME_BYTES = 120
MAX_THRESHOLDED_RUNS = 32  # cached by `apply_threshold`
PREDICTION_COLUMNS = ("polygon", "direction", "text")  # needed only for drawing


@dataclass(frozen=True, eq=False)
class StoredRun:
    """A run on disk. Its tables load lazily, and raise `EstampageError` if they are corrupt.

    Attributes:
        directory: The run directory.
        record: The content of `run.json`.
        threshold: The minimum score of a detected region. See `apply_threshold`.
    """

    directory: Path
    record: RunRecord
    threshold: float

    @classmethod
    def open(cls, directory: Path) -> "StoredRun":
        """Read a run's record and validate the schemas of its tables.

        Args:
            directory: The run directory.

        Returns:
            The run.

        Raises:
            EstampageError: A file is missing, truncated or lacks required content.
        """
        record = read_typed_file(directory / RECORD_FILE, RunRecord)
        if not (record.scores or record.page_score):
            raise EstampageError(f"{directory / RECORD_FILE}: `scores` is empty")
        _validate_schema(directory / IMAGES_FILE, IMAGES_SCHEMA)
        _validate_schema(directory / CASES_FILE, CASES_SCHEMA)
        return cls(directory, record, record.threshold)

    @cached_property
    def images(self) -> pd.DataFrame:
        """The images table."""
        return _read_table(self.directory / IMAGES_FILE, IMAGES_SCHEMA.names).to_pandas()

    @cached_property
    def cases(self) -> pd.DataFrame:
        """The cases table without `PREDICTION_COLUMNS`, and with derived columns.

        They are `scene`; `has_label`; `has_prediction`, for a region of any score outside the
        ignored labels; `is_detected`, for such a region that meets `threshold`; and `is_compared`,
        for a case whose text counts toward the CER.
        """
        columns = [name for name in CASES_SCHEMA.names if name not in PREDICTION_COLUMNS]
        table = _read_table(self.directory / CASES_FILE, columns)
        cases = table.to_pandas(categories=["failure", *SHAPE_CATEGORIES])
        meets_threshold = cases.score >= self.threshold
        cases = cases.assign(
            scene=self.images.scene.astype("category").array.take(cases.image),
            has_label=cases.label.notna(),
            has_prediction=cases.dropped.eq(False),  # null without a region
            is_detected=cases.dropped.eq(False) & meets_threshold,
            is_compared=cases.characters.notna() & meets_threshold,
        )
        return cases.assign(failure=_reclassify_failures(cases, self.record.threshold))

    def get_predictions(self, row_indices: NDArray[np.intp]) -> list[dict[str, Any]]:
        """Return the `PREDICTION_COLUMNS` of the cases at `row_indices`, one dict per case."""
        return list(self._prediction_table.take(row_indices).to_pylist())

    @cached_property
    def _prediction_table(self) -> pa.Table:
        return _read_table(self.directory / CASES_FILE, PREDICTION_COLUMNS)


@lru_cache(maxsize=MAX_THRESHOLDED_RUNS)
def apply_threshold(run: StoredRun, threshold: float) -> StoredRun:
    """Return a view of `run` in which exactly the regions with a score from `threshold` count."""
    return run if threshold == run.threshold else StoredRun(run.directory, run.record, threshold)


def find_runs(directory: Path) -> list[Path]:
    """Find run directories recursively, including incomplete ones.

    Args:
        directory: The root of the search, which may itself be a run.

    Returns:
        The sorted directories that contain a record or a cases table, except for hidden ones.
        A run whose replacement was interrupted is found at its backup directory.
    """
    parents = {path.parent for name in (RECORD_FILE, CASES_FILE) for path in directory.rglob(name)}
    return sorted(
        path
        for path in parents
        if path == directory or not path.name.startswith(".") or _is_only_copy(path)
    )


def restore_run_backup(directory: Path) -> None:
    """Roll back an interrupted replacement of the run at `directory`, if there was one."""
    backup_directory = _get_backup_directory(directory)
    if backup_directory.exists() and not directory.exists():
        backup_directory.rename(directory)


def get_run_name(record: RunRecord) -> str:
    """Return a run's directory name, `DATASET--MODEL` or `DATASET--MODEL--READER`.

    Args:
        record: The run's metadata.

    Returns:
        A valid file name. If it had to be sanitized or truncated, a hash suffix keeps it unique.
        Names that differ only in case still collide on a case-insensitive file system.
    """
    dataset_name = record.dataset.file.rpartition(".")[0].replace("/", "-")
    if record.dataset.is_page_text:
        dataset_name += "-pages"
    name = "--".join(filter(None, (dataset_name, record.model, record.reader)))
    sanitized = re.sub(r"[^\w.-]+", "-", name).lstrip(".")
    truncated = sanitized.encode()[:MAX_RUN_NAME_BYTES].decode(errors="ignore")
    if truncated == name:
        return name
    return f"{truncated}-{hashlib.sha256(name.encode()).hexdigest()[:4]}"


def write_run(
    directory: Path,
    record: RunRecord,
    scene_metrics: Sequence[SceneMetrics],
    image_directory: Path,
) -> None:
    """Write a run under a hidden name and rename it, so that it is never seen incomplete.

    No portable system call replaces a directory. So an existing run is first renamed to a backup,
    which is restored after an exception, and which `find_runs` returns if the process is killed.

    Args:
        directory: The run directory. It is replaced if it exists.
        record: The run's metadata. Its scores and timing are computed from `scene_metrics`.
        scene_metrics: The output of `group_by_scene`, with the metrics over all images first.
        image_directory: The directory that the stored image paths are relative to.
    """
    scores = [build_score_row(record.dataset.name, record.model, row) for row in scene_metrics]
    record = msgspec.structs.replace(record, scores=scores)
    evaluations = scene_metrics[0].evaluations
    _write_files(directory, record, evaluations, image_directory, build_cases_table(evaluations))


def write_page_run(
    directory: Path,
    record: RunRecord,
    evaluations: Sequence[ImageEvaluation],
    image_directory: Path,
) -> None:
    """Write a page-level run, as `write_run` does. `record` must have its `page_score`."""
    cases_table = build_page_cases_table(evaluations)
    _write_files(directory, record, evaluations, image_directory, cases_table)


def _write_files(
    directory: Path,
    record: RunRecord,
    evaluations: Sequence[ImageEvaluation],
    image_directory: Path,
    cases_table: pa.Table,
) -> None:
    seconds = [evaluation.seconds for evaluation in evaluations if evaluation.seconds is not None]
    milliseconds = round(1000 * median(seconds), 1) if seconds else None
    record = msgspec.structs.replace(record, milliseconds=milliseconds)
    directory.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".", dir=directory.parent) as temporary_directory:
        new_directory = Path(temporary_directory, ".new")
        write_json(new_directory / RECORD_FILE, record, indent=0)
        _write_table(new_directory / IMAGES_FILE, build_images_table(evaluations, image_directory))
        _write_table(new_directory / CASES_FILE, cases_table)
        _replace_directory(new_directory, directory, Path(temporary_directory))


def _replace_directory(source: Path, destination: Path, temporary_directory: Path) -> None:
    """Rename `source` to `destination`, moving what it replaces into `temporary_directory`."""
    backup_directory = _get_backup_directory(destination)
    try:
        if destination.exists():
            if backup_directory.exists():  # from a process that was killed after its replacement
                backup_directory.rename(temporary_directory / ".stale")
            destination.rename(backup_directory)
        source.rename(destination)
    finally:
        restore_run_backup(destination)
    if backup_directory.exists():
        backup_directory.rename(temporary_directory / ".old")


def _get_backup_directory(directory: Path) -> Path:
    return directory.with_name(f".{directory.name}{BACKUP_SUFFIX}")


def _is_only_copy(hidden_directory: Path) -> bool:
    """Return whether `hidden_directory` is the backup of a run that has no directory."""
    run_name = hidden_directory.stem.removeprefix(".")
    is_backup = hidden_directory.suffix == BACKUP_SUFFIX
    return is_backup and not (hidden_directory.parent / run_name).exists()


def _reclassify_failures(cases: pd.DataFrame, stored_threshold: float) -> pd.Series:
    """Return the `failure` column, updated for the regions that another threshold adds or drops."""
    failures = cases.failure.cat.set_categories(FAILURE_TYPES)
    was_detected = cases.has_prediction & (cases.score >= stored_threshold)
    is_added, is_dropped = cases.is_detected & ~was_detected, was_detected & ~cases.is_detected
    failures[is_added | is_dropped] = None
    failures[is_added & ~cases.has_label] = "false alarm"
    failures[is_dropped & cases.has_label] = "missed"
    return failures


def _validate_schema(path: Path, schema: pa.Schema) -> None:
    try:
        columns = parquet.read_schema(path).names
    except (OSError, pa.ArrowException) as error:
        raise EstampageError(f"{path}: the file is missing or truncated") from error
    if missing_columns := set(schema.names) - {*columns, *OPTIONAL_COLUMNS}:
        raise EstampageError(f"{path}: column {min(missing_columns)!r} is missing")


def _read_table(path: Path, columns: Sequence[str]) -> pa.Table:
    try:
        with parquet.ParquetFile(path, page_checksum_verification=True) as file:
            return file.read(list(columns))
    except (OSError, pa.ArrowException) as error:
        raise EstampageError(f"{path}: the file is corrupt ({error})") from error


def _write_table(path: Path, table: pa.Table) -> None:
    parquet.write_table(table, path, compression="zstd", write_page_checksum=True)
