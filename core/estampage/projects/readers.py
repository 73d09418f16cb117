"""The readers that were fine-tuned on a project, which are stored in its directory."""

import re
from pathlib import Path

READERS_DIRECTORY = "readers"
NAME_PREFIX = "my-reader-"


def list_project_readers(project_directory: Path) -> dict[str, Path]:
    """Return the model directory of each reader by its name, the oldest first."""
    paths = (project_directory / READERS_DIRECTORY).glob(f"{NAME_PREFIX}*")
    numbered_paths = [path for path in paths if re.fullmatch(rf"{NAME_PREFIX}\d+", path.name)]
    return {path.name: path for path in sorted(numbered_paths, key=_get_number)}


def find_newest_reader(project_directory: Path) -> Path | None:
    """Return the model directory of the last reader that was added, or None."""
    return next(reversed(list_project_readers(project_directory).values()), None)


def make_next_reader_path(project_directory: Path) -> Path:
    """Return the directory for a new reader. It does not exist yet."""
    numbers = map(_get_number, list_project_readers(project_directory).values())
    return project_directory / READERS_DIRECTORY / f"{NAME_PREFIX}{max(numbers, default=0) + 1}"


def _get_number(path: Path) -> int:
    return int(path.name.removeprefix(NAME_PREFIX))
