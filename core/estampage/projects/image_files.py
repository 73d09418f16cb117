"""Content-addressed copies of a project's image files."""

import hashlib
import os
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from estampage.errors import ImageError
from estampage.files import (
    TEMPORARY_FILE_GLOB,
    compute_sha256,
    make_temporary_path,
    to_printable_name,
)
from estampage.imaging.loading import list_pages, read_image_size
from estampage.imaging.paths import DOCUMENT_SUFFIXES, split_page_path

IMAGES_DIRECTORY = "images"
IMAGE_ID_LENGTH = 16  # hexadecimal digits
ABANDONED_COPY_SECONDS = 24 * 3600  # an older temporary file belongs to no running process


@dataclass(frozen=True)
class StagedPage:
    """One page of a `StagedFile`. `fragment` is `#page=N`, or empty for a single-page file."""

    image_id: str
    fragment: str
    size: tuple[int, int]


@dataclass(frozen=True)
class StagedFile:
    """A validated copy of an image or document, under a temporary name in the project directory.

    Attributes:
        temporary_path: The copy.
        name: The original's file name, without a directory.
        sha256: The hexadecimal digest of the copy.
        pages: The pages to add.
    """

    temporary_path: Path
    name: str
    sha256: str
    pages: list[StagedPage]

    @property
    def stored_path(self) -> str:
        """The copy's permanent path, relative to the project directory."""
        suffix = Path(self.name).suffix.lower()
        return f"{IMAGES_DIRECTORY}/{self.sha256}{suffix if suffix in DOCUMENT_SUFFIXES else ''}"

    def install(self, path: Path) -> None:
        """Rename the copy to `path`, in the same directory, and flush the directory entry."""
        self.temporary_path.replace(path)
        if os.name == "posix":
            _flush_to_disk(path.parent, os.O_RDONLY)


def compute_image_id(path: Path) -> str:
    """Return the ID that the image at `path`, which may end in `#page=N`, has in any project."""
    file_path, page_number = split_page_path(path)
    return _make_image_id(compute_sha256(file_path), page_number)


@contextmanager
def stage_file(path: Path, name: str | None, project_directory: Path) -> Iterator[StagedFile]:
    """Copy a file into a project and validate it. The copy is deleted unless it is installed.

    Args:
        path: An image, a document, or one page of a document.
        name: The name to use instead of the file's.
        project_directory: The project's directory.

    Raises:
        ImageError: If the file is missing or a page's size cannot be read.
    """
    file_path, _ = split_page_path(path)
    name = to_printable_name(re.split(r"[/\\]", name or "")[-1] or file_path.name)
    page_paths = list_pages(path, name=name)
    sizes = [read_image_size(page_path, name=name) for page_path in page_paths]
    temporary_path = make_temporary_path(project_directory / IMAGES_DIRECTORY / "copy")
    try:
        try:
            shutil.copyfile(file_path, temporary_path)
            _flush_to_disk(temporary_path, os.O_RDWR)
        except OSError as error:
            raise ImageError(f"{name}: it cannot be stored ({error.strerror})") from error
        sha256 = compute_sha256(temporary_path)
        page_numbers = [split_page_path(page_path)[1] for page_path in page_paths]
        pages = [
            StagedPage(_make_image_id(sha256, number), f"#page={number}" if number else "", size)
            for number, size in zip(page_numbers, sizes, strict=True)
        ]
        yield StagedFile(temporary_path, name, sha256, pages)
    finally:
        temporary_path.unlink(missing_ok=True)


def delete_abandoned_copies(project_directory: Path) -> None:
    """Delete the temporary files that a killed process left in a project."""
    for path in (project_directory / IMAGES_DIRECTORY).glob(TEMPORARY_FILE_GLOB):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > ABANDONED_COPY_SECONDS:
                path.unlink()


def _make_image_id(sha256: str, page_number: int | None) -> str:
    return hashlib.sha256(f"{sha256}#{page_number or 1}".encode()).hexdigest()[:IMAGE_ID_LENGTH]


def _flush_to_disk(path: Path, flags: int) -> None:
    descriptor = os.open(path, flags)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
