"""The flags file: reviewers' notes on images and lines. A note is never replaced by another."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

import msgspec
from filelock import FileLock
from platformdirs import user_data_path

from estampage.errors import EstampageError
from estampage.evaluation.runs.catalog import RunCatalog, get_versioned_name
from estampage.files import read_typed_file, write_json

WORKING_DIRECTORY_FLAGS_FILE = "estampage-flags.json"
LOCK_TIMEOUT_SECONDS = 10


class Flag(msgspec.Struct, frozen=True, omit_defaults=True):
    """One note on an image, a label or a predicted region.

    A file of format version 1 has only the first four fields.

    Attributes:
        dataset: The dataset's name in a `RunCatalog`.
        model: The run that was on screen. Only a flag on a region is limited to it.
        image: A value of `StoredRun.images.file`.
        note: The reviewer's text.
        labels_sha256: The dataset's hash, which tells apart the versions of a dataset.
        label_index: The flagged label's index in its image, if a label is flagged.
        region_index: The flagged region's index in the model's result, if it has no label.
        reviewer: The name that the reviewer entered.
        created: The time of saving, in ISO 8601.
    """

    dataset: str = msgspec.field(name="set")
    model: str
    image: str
    note: str = ""
    labels_sha256: str | None = msgspec.field(default=None, name="sha256")
    label_index: int | None = msgspec.field(default=None, name="label")
    region_index: int | None = msgspec.field(default=None, name="region")
    reviewer: str = ""
    created: str = ""

    def find_dataset_name(self, catalog: RunCatalog) -> str | None:
        """Return the name of the dataset that the flag is shown under, if `catalog` has it.

        That is the version with the flag's hash or, if its runs were replaced, their successor.
        """
        for name, dataset in catalog.datasets.items():
            has_same_name = self.dataset in (dataset.name, get_versioned_name(dataset))
            if has_same_name and dataset.sha256 == self.labels_sha256:
                return name
        return self.dataset if self.dataset in catalog.datasets else None


class _FlagsFile(msgspec.Struct, forbid_unknown_fields=True):
    format_version: Literal[1, 2]
    flags: list[Flag]


def get_default_flags_path() -> Path:
    """Return the working directory's flags file if it exists, else the user's own."""
    local_path = Path(WORKING_DIRECTORY_FLAGS_FILE).absolute()
    user_path = user_data_path("estampage", appauthor=False) / "flags.json"
    return local_path if local_path.exists() else user_path


def read_flags(path: Path) -> list[Flag]:
    """Read a flags file.

    Args:
        path: The file, which need not exist.

    Returns:
        The flags, oldest first.

    Raises:
        EstampageError: The file is not a flags file.
    """
    return read_typed_file(path, _FlagsFile).flags if path.exists() else []


def add_flag(path: Path, flag: Flag) -> None:
    """Append a flag to a flags file. Several threads and processes may do so at once.

    Args:
        path: The file, which is created if it does not exist.
        flag: The flag to save.

    Raises:
        EstampageError: The file is not a flags file, or cannot be written.
    """
    _update_flags(path, lambda flags: [*flags, flag])


def remove_flag(path: Path, flag: Flag) -> None:
    """Remove the flags that equal `flag`. The file and the errors are as in `add_flag`."""
    _update_flags(path, lambda flags: [saved_flag for saved_flag in flags if saved_flag != flag])


def _update_flags(path: Path, update: Callable[[list[Flag]], list[Flag]]) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name(f".{path.name}.lock"), timeout=LOCK_TIMEOUT_SECONDS):
            write_json(path, _FlagsFile(format_version=2, flags=update(read_flags(path))))
    except OSError as error:
        reason = error.strerror or error
        raise EstampageError(f"{path}: {reason}; the change is not saved") from error
