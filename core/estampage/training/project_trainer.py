"""Fine-tuning of a project's reader in a child process, which reports its status on stdout.

The parent never imports PyTorch, and cancels a run by killing the child.
"""

import shutil
import subprocess
import sys
import threading
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import mkdtemp
from typing import Literal

import msgspec

from estampage.datasets.label_set import LabelSet
from estampage.errors import EstampageError
from estampage.extras import require_extra
from estampage.files import make_temporary_path
from estampage.projects.readers import find_newest_reader, make_next_reader_path
from estampage.training.reader_report import DEFAULT_MINUTES, READER_DIRECTORY, ReaderReport


class TrainingStatus(msgspec.Struct, frozen=True, rename="camel"):
    """The state of a project's latest run.

    Attributes:
        state: "idle" before the first run, and after a canceled one.
        progress: The completed fraction of a running run.
        report: The outcome of a finished run.
        error: The message of a failed run.
    """

    state: Literal["idle", "running", "finished", "failed"] = "idle"
    progress: float = 0
    report: ReaderReport | None = None
    error: str | None = None


class ProjectTrainer:
    """Fine-tunes a project's newest reader, or else a shipped one, on its verified lines.

    A better model is added to `list_project_readers`. The object is thread-safe.

    Args:
        project_directory: The project. Training only reads its database.
        minutes: The limit on a run's training time.
    """

    def __init__(self, project_directory: Path, minutes: float = DEFAULT_MINUTES) -> None:
        self.project_directory = project_directory
        self.minutes = minutes
        self.status = TrainingStatus()
        self._process: subprocess.Popen[bytes] | None = None
        self._monitor: threading.Thread | None = None
        self._is_canceled = False
        self._lock = threading.Lock()

    def start_run(self) -> None:
        """Start a run in the background, unless one is running.

        Raises:
            EstampageError: If PyTorch is not installed.
        """
        require_extra("torch", "training")
        with self._lock:
            if self.status.state == "running":
                return
            run_directory = Path(mkdtemp())
            arguments = self.project_directory, run_directory, self.minutes
            # -P keeps the working directory, which may be a user's data, off the import path.
            command = [sys.executable, "-P", "-m", __name__, *map(str, arguments)]
            self._process = subprocess.Popen(command, stdout=subprocess.PIPE)
            self._is_canceled = False
            self.status = TrainingStatus("running")
            self._monitor = threading.Thread(
                target=self._monitor_run, args=(self._process, run_directory), daemon=True
            )
            self._monitor.start()

    def cancel_run(self) -> None:
        """Stop the current run, if any, and return when its files are deleted."""
        with self._lock:
            if self._process and self._monitor:
                self._is_canceled = True
                self._process.kill()
                self._monitor.join()

    def _monitor_run(self, process: subprocess.Popen[bytes], run_directory: Path) -> None:
        final_status = None
        try:
            with process:
                for line in process.stdout or ():
                    status = msgspec.json.decode(line, type=TrainingStatus)
                    if status.state == "running":
                        self.status = status
                    else:
                        final_status = status
            if final_status and final_status.report and final_status.report.is_better:
                self._install_reader(run_directory / READER_DIRECTORY)
        except (OSError, msgspec.DecodeError) as error:
            final_status = TrainingStatus("failed", error=str(error))
        shutil.rmtree(run_directory, ignore_errors=True)
        crash_status = TrainingStatus(
            "failed", error=f"training ended with exit code {process.returncode}"
        )
        self.status = final_status or (TrainingStatus() if self._is_canceled else crash_status)

    def _install_reader(self, model_directory: Path) -> None:
        """Add a reader to the project atomically. It may come from another file system."""
        reader_path = make_next_reader_path(self.project_directory)
        shutil.copytree(model_directory, make_temporary_path(reader_path)).rename(reader_path)


def _run_child(project_directory: Path, run_directory: Path, minutes: float) -> None:
    """Train, and write a `TrainingStatus` per line. If the parent is gone, a write raises."""
    from estampage.training.reader_fine_tuning import plan_reader_fine_tuning

    pipe = sys.stdout.buffer

    def send_status(status: TrainingStatus) -> None:
        pipe.write(msgspec.json.encode(status) + b"\n")
        pipe.flush()

    newest_reader = find_newest_reader(project_directory)
    base_reader = str(newest_reader) if newest_reader else None
    output_name = make_next_reader_path(project_directory).name
    try:
        with redirect_stdout(sys.stderr):
            plan = plan_reader_fine_tuning(
                LabelSet(project_directory), base_reader, output_name, minutes
            )
            candidate_directory = plan.train_model(
                run_directory, lambda progress: send_status(TrainingStatus("running", progress))
            )
            report = plan.keep_if_better(candidate_directory, run_directory)
    except EstampageError as error:
        send_status(TrainingStatus("failed", error=str(error)))
    else:
        send_status(TrainingStatus("finished", 1, report))


if __name__ == "__main__":
    _run_child(Path(sys.argv[1]), Path(sys.argv[2]), float(sys.argv[3]))
