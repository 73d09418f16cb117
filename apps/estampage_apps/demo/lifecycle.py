"""The server's temporary files, and their deletion when it stops."""

import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

DIRECTORY_PREFIX = "estampage-demo-"
LOCK_FILE_NAME = "server.lock"


@contextmanager
def redirect_temporary_files() -> Iterator[Path]:
    """Keep all temporary files of the process, Gradio's too, in one private directory.

    The directory is deleted on exit. One that a killed server left is deleted on entry.
    """
    _delete_abandoned_directories()
    previous_directory = tempfile.tempdir
    with (
        tempfile.TemporaryDirectory(prefix=DIRECTORY_PREFIX, ignore_cleanup_errors=True) as name,
        FileLock(Path(name, LOCK_FILE_NAME)),
    ):
        tempfile.tempdir = name
        os.environ["GRADIO_TEMP_DIR"] = str(Path(name, "gradio"))
        try:
            yield Path(name)
        finally:
            tempfile.tempdir = previous_directory


def interrupt_on_termination() -> None:
    """Make SIGTERM and SIGHUP raise `KeyboardInterrupt`, so that context managers exit."""
    for signal_number in signal.Signals:
        is_termination = signal_number.name in ("SIGTERM", "SIGHUP")  # Windows has no SIGHUP
        if is_termination and signal.getsignal(signal_number) != signal.SIG_IGN:  # as by nohup
            signal.signal(signal_number, signal.default_int_handler)


@contextmanager
def call_periodically(function: Callable[[], None], interval_seconds: float) -> Iterator[None]:
    """Call `function` from a daemon thread every `interval_seconds`, until the context exits."""
    stop_event = threading.Event()

    def run_loop() -> None:
        while not stop_event.wait(interval_seconds):
            function()

    threading.Thread(target=run_loop, daemon=True).start()
    try:
        yield
    finally:
        stop_event.set()


def _delete_abandoned_directories() -> None:
    for lock_path in Path(tempfile.gettempdir()).glob(f"{DIRECTORY_PREFIX}*/{LOCK_FILE_NAME}"):
        # `filelock.Timeout` is an `OSError`: that directory's server is still running.
        with suppress(OSError), FileLock(lock_path, timeout=0):
            shutil.rmtree(lock_path.parent, ignore_errors=True)
