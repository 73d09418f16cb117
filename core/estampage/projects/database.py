"""The SQLite file of a project: creation, format version and durable transactions."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from estampage.errors import EstampageError
from estampage.files import make_temporary_path

FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"ESTP")
SCHEMA_PATH = Path(__file__).with_name("schema.sql")
BUSY_TIMEOUT_SECONDS = 30  # the wait for another process's write transaction


def create_database(path: Path) -> None:
    """Create an empty project database at `path`, atomically, unless that file exists."""
    temporary_path = make_temporary_path(path)
    with FileLock(path.with_name(".lock")), _convert_errors(path):
        if path.exists():
            return
        with closing(sqlite3.connect(temporary_path, autocommit=True)) as connection:
            connection.executescript(
                f"BEGIN; {SCHEMA_PATH.read_text(encoding='utf-8')}"
                f"PRAGMA application_id = {APPLICATION_ID};"
                f"PRAGMA user_version = {FORMAT_VERSION};"
                "COMMIT; PRAGMA journal_mode = WAL;"
            )
        temporary_path.replace(path)


class Database:
    """A thread-safe connection. Every SQLite error is raised as an `EstampageError`.

    In write-ahead logging mode, other processes can read while this one writes.

    Args:
        path: An existing project database.

    Raises:
        EstampageError: If the file is damaged, is not a project or has a newer format version.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.RLock()
        with _convert_errors(path):
            self._connection = sqlite3.connect(
                path, timeout=BUSY_TIMEOUT_SECONDS, autocommit=True, check_same_thread=False
            )
        try:
            self._check_format()
        except EstampageError:
            self.close()
            raise
        # A commit returns only after fsync; macOS needs fullfsync to flush the drive's cache too.
        for pragma in ("synchronous = FULL", "fullfsync = ON", "foreign_keys = ON"):
            self.execute(f"PRAGMA {pragma}")

    def close(self) -> None:
        """Close the connection, after any transaction in another thread has ended."""
        with self._lock:
            self._connection.close()

    def execute(self, statement: str, *parameters: object) -> list[Any]:
        """Run `statement` and return its rows. Outside a transaction, it is committed at once."""
        with self._lock, _convert_errors(self._path):
            return self._connection.execute(statement, parameters).fetchall()

    def fetch_value(self, query: str, *parameters: object) -> Any:
        """Return the first column of the first row of `query`, or None if it has no rows."""
        rows = self.execute(query, *parameters)
        return rows[0][0] if rows else None

    def begin_read(self) -> AbstractContextManager[None]:
        """Return a context in which all queries read the same snapshot."""
        return self._run_transaction("DEFERRED")

    def begin_write(self) -> AbstractContextManager[None]:
        """Return a context that excludes other writers, and commits unless it raises."""
        return self._run_transaction("IMMEDIATE")

    @contextmanager
    def _run_transaction(self, mode: str) -> Iterator[None]:
        with self._lock, _convert_errors(self._path):
            if self._connection.in_transaction:  # nested in this thread's own transaction
                yield
                return
            try:
                self._connection.execute(f"BEGIN {mode}")
                yield
                self._connection.execute("COMMIT")
            finally:
                if self._connection.in_transaction:
                    self._connection.execute("ROLLBACK")

    def _check_format(self) -> None:
        if self.fetch_value("PRAGMA application_id") != APPLICATION_ID:
            raise EstampageError(f"{self._path}: not an Estampage project")
        format_version = self.fetch_value("PRAGMA user_version")
        if format_version > FORMAT_VERSION:
            raise EstampageError(
                f"{self._path}: the project has format version {format_version}, but this release "
                f"reads up to version {FORMAT_VERSION}; upgrade Estampage"
            )


@contextmanager
def _convert_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise EstampageError(f"{path}: {error}") from error
