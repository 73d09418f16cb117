"""Outputs in temporary files. Workers stage them, and the process with the journal commits them."""

import hashlib
import re
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from estampage.errors import EstampageError
from estampage.files import TEMPORARY_FILE_GLOB, make_temporary_path, to_printable_name
from estampage.formats.crops import CROP_FILE_PATTERN
from estampage.formats.registry import EncodedOutput

SINGLE_FILE = ""  # the file name within an output that is not a directory: `path / ""` is `path`


@dataclass(frozen=True)
class StagedFile:
    """A temporary file in the output's parent directory, with the SHA-256 of its content."""

    temporary_name: str
    sha256: str


StagedOutput = dict[str, StagedFile]  # by file name within the output


def stage_output(path: Path, content: EncodedOutput) -> StagedOutput:
    """Write `content` to temporary files beside `path`.

    Raises:
        OSError: If a file cannot be written. No temporary file remains.
    """
    staged_output: StagedOutput = {}
    files = {SINGLE_FILE: content} if isinstance(content, bytes) else content
    try:
        for name, file_content in files.items():
            temporary_path = make_temporary_path(path)
            sha256 = hashlib.sha256(file_content).hexdigest()
            staged_output[name] = StagedFile(temporary_path.name, sha256)
            temporary_path.write_bytes(file_content)
    except OSError:
        discard_output(path, staged_output)
        raise
    return staged_output


def install_output(path: Path, staged_output: StagedOutput) -> None:
    """Rename the staged files to `path`. A directory loses its other crop files, and no others."""
    if SINGLE_FILE not in staged_output:
        path.mkdir(parents=True, exist_ok=True)
        for name in set(list_output_files(path)) - staged_output.keys():
            (path / name).unlink()
    for name, staged_file in staged_output.items():
        path.with_name(staged_file.temporary_name).replace(path / name)


def discard_output(path: Path, staged_output: StagedOutput) -> None:
    """Delete the staged files of `path` that have not been installed."""
    for staged_file in staged_output.values():
        path.with_name(staged_file.temporary_name).unlink(missing_ok=True)


def list_output_files(path: Path) -> list[str]:
    """List the existing files, by name within the output, that `install_output` would replace."""
    if path.is_dir():
        return [file.name for file in path.iterdir() if re.fullmatch(CROP_FILE_PATTERN, file.name)]
    return [SINGLE_FILE] if path.exists() else []


def delete_temporary_files(directories: Iterable[Path]) -> None:
    """Delete the temporary files that an interrupted run or a lost worker left in `directories`."""
    for directory in directories:
        for path in list(directory.glob(TEMPORARY_FILE_GLOB)):
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()


def describe_output_error(path: Path, error: OSError | EstampageError) -> str:
    """Return a message that names the output `path` and why it could not be written."""
    return to_printable_name(f"{path}: {getattr(error, 'strerror', None) or error}")
