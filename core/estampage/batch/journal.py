"""The record of what an output directory's files were made from, and of who may replace them."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path, PurePosixPath

import msgspec
from filelock import FileLock, Timeout

from estampage.batch.record_log import RecordLog
from estampage.batch.settings import ModelSettings, RunSettings, hash_value
from estampage.batch.staging import (
    StagedOutput,
    delete_temporary_files,
    install_output,
    list_output_files,
)
from estampage.errors import EstampageError
from estampage.files import compute_sha256, get_relative_name
from estampage.results import Result

STATE_DIRECTORY = ".estampage"
JOURNAL_FILE = "journal.jsonl"
LOCK_FILE = "lock"
TIMESTAMP_RESOLUTION_NS = 2 * 10**9  # FAT's, the coarsest


@dataclass(frozen=True)
class WorkUnit:
    """One output, with what it is made from.

    Attributes:
        path: The output file or directory.
        input_key: A hash of the input images' names and content.
        format_key: A hash of the encoder's arguments other than the results.
        sources: The input files, directories or URLs, as `Journal.get_source_name` gives them.
    """

    path: Path
    input_key: str
    format_key: str
    sources: tuple[str, ...]


class OutputState(Enum):
    """How the file at a work unit's path relates to that unit."""

    MISSING = auto()
    CURRENT = auto()
    STALE = auto()  # unedited, but its input or settings have changed, or its write was interrupted
    EDITED = auto()  # it was current, and the user has since changed it
    EDITED_STALE = auto()
    FOREIGN = auto()  # unknown to the journal, or made from another input


class _OutputRecord(msgspec.Struct):
    input_key: str
    settings_key: str
    sources: tuple[str, ...]
    models: ModelSettings
    file_hashes: dict[str, list[str]]  # every content that a run may have left in each file
    is_committed: bool


class _ResultRecord(msgspec.Struct):
    settings_key: str
    result: Result


class _HashRecord(msgspec.Struct):
    stat_key: str
    sha256: str


class Journal:
    """The results and outputs of all runs into one directory. Create one with `open_journal`.

    Args:
        output_directory: The directory of the outputs.
        settings: The current run's settings.
        log: The stored records.
    """

    def __init__(self, output_directory: Path, settings: RunSettings, log: RecordLog) -> None:
        self._output_directory = output_directory
        self._resolved_directory = output_directory.resolve()
        self._models = settings.models
        self._settings_key = hash_value(settings)
        self._log = log

    def get_source_name(self, path: Path) -> str:
        """Return a name for an input that is the same from any working directory."""
        return get_relative_name(path.resolve(), self._resolved_directory)

    def hash_file(self, path: Path) -> str | None:
        """Return a file's SHA-256, or None if it is unreadable. An unchanged file is read once."""
        try:
            stat = path.stat()
        except OSError:
            return None
        key = f"hash:{hash_value(str(path.absolute()))}"
        stat_key = f"{stat.st_ino} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"
        record = self._log.read_record(key, _HashRecord)
        if record and record.stat_key == stat_key:
            return record.sha256
        # A recently changed file could change again and keep its timestamps.
        age_ns = time.time_ns() - max(stat.st_mtime_ns, stat.st_ctime_ns)
        try:
            sha256 = compute_sha256(path)
        except OSError:
            return None
        if age_ns > TIMESTAMP_RESOLUTION_NS:
            self._log.write_record(key, _HashRecord(stat_key, sha256))
        return sha256

    def read_result(self, input_key: str) -> Result | None:
        """Return the result of the image with `input_key` under the current settings, if any."""
        record = self._log.read_record(f"result:{input_key}", _ResultRecord)
        return record.result if record and record.settings_key == self._settings_key else None

    def write_result(self, input_key: str, result: Result) -> None:
        """Record the `result` of the image with `input_key` under the current settings."""
        self._log.write_record(f"result:{input_key}", _ResultRecord(self._settings_key, result))

    def get_output_state(self, unit: WorkUnit) -> OutputState:
        """Compare the file or directory at `unit.path` with its record and with `unit`."""
        if not unit.path.exists():
            return OutputState.MISSING
        record = self._read_output_record(unit)
        if record is None:
            return OutputState.FOREIGN
        if record.input_key != unit.input_key and not _contains_all(unit.sources, record.sources):
            return OutputState.FOREIGN
        file_names = list_output_files(unit.path)
        is_current = (
            record.is_committed
            and record.input_key == unit.input_key
            and record.settings_key == self._get_settings_key(unit)
        )
        for name in file_names:
            if self.hash_file(unit.path / name) not in record.file_hashes.get(name, ()):
                return OutputState.EDITED if is_current else OutputState.EDITED_STALE
        is_complete = len(file_names) == len(record.file_hashes)
        return OutputState.CURRENT if is_current and is_complete else OutputState.STALE

    def find_model_conflict(self, unit: WorkUnit) -> str | None:
        """Describe the difference, if the existing output of `unit` was made with other models."""
        record = self._read_output_record(unit)
        return self._models.find_conflict(record.models) if record and unit.path.exists() else None

    def commit_output(self, unit: WorkUnit, staged_output: StagedOutput) -> None:
        """Replace the output of `unit` with `staged_output`.

        The new hashes are recorded before the files are renamed, so that after a kill at any
        point neither the old files nor the new ones are mistaken for the user's.

        Raises:
            OSError: If the journal cannot be written or a file cannot be renamed.
        """
        new_hashes = {name: [file.sha256] for name, file in staged_output.items()}
        old_record = self._read_output_record(unit)
        old_hashes = old_record.file_hashes if old_record else {}
        all_hashes = {
            name: sorted({*old_hashes.get(name, ()), *new_hashes.get(name, ())})
            for name in old_hashes | new_hashes
        }
        self._write_output_record(unit, all_hashes, is_committed=False)
        install_output(unit.path, staged_output)
        self._write_output_record(unit, new_hashes, is_committed=True)

    def adopt_output(self, unit: WorkUnit) -> None:
        """Record an existing output of unknown origin as current, but possibly edited."""
        if unit.path.exists() and self._read_output_record(unit) is None:
            self._write_output_record(unit, {}, is_committed=True)

    def _get_settings_key(self, unit: WorkUnit) -> str:
        return hash_value((self._settings_key, unit.format_key))

    def _get_output_key(self, unit: WorkUnit) -> str:
        return f"output:{hash_value(unit.path.relative_to(self._output_directory).as_posix())}"

    def _read_output_record(self, unit: WorkUnit) -> _OutputRecord | None:
        return self._log.read_record(self._get_output_key(unit), _OutputRecord)

    def _write_output_record(
        self, unit: WorkUnit, file_hashes: dict[str, list[str]], *, is_committed: bool
    ) -> None:
        settings_key = self._get_settings_key(unit)
        record = _OutputRecord(
            unit.input_key, settings_key, unit.sources, self._models, file_hashes, is_committed
        )
        self._log.write_record(self._get_output_key(unit), record)


@contextmanager
def open_journal(output_directory: Path, settings: RunSettings) -> Iterator[Journal]:
    """Create and lock `output_directory`, and yield its journal. A kill releases the lock.

    Args:
        output_directory: The directory of the outputs.
        settings: The current run's settings.

    Raises:
        EstampageError: If another run has the lock.
    """
    state_directory = output_directory / STATE_DIRECTORY
    state_directory.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(state_directory / LOCK_FILE).acquire(blocking=False)
    except Timeout as error:
        raise EstampageError(
            f"another run is writing to {output_directory}; wait for it, or choose another --out"
        ) from error
    with lock:
        log = RecordLog(state_directory / JOURNAL_FILE)
        yield Journal(output_directory, settings, log)
        with suppress(OSError):  # on a full disk, the longer file remains valid
            log.compact_file()
        delete_temporary_files([state_directory])


def _contains_all(sources: tuple[str, ...], old_sources: tuple[str, ...]) -> bool:
    """Return whether each of `old_sources` is one of `sources`, or is inside one."""
    source_paths = set(map(PurePosixPath, sources))
    for path in map(PurePosixPath, old_sources):
        # ".." is not inside ".", and "../../a" is not inside "..".
        ancestors = [
            parent for parent in path.parents if ".." not in path.relative_to(parent).parts
        ]
        if source_paths.isdisjoint([path, *ancestors]):
            return False
    return True
