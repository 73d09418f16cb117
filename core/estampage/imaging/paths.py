"""Image file suffixes and page paths, such as `book.pdf#page=3`."""

import re
from pathlib import Path

from estampage.files import list_visible_files

IMAGE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".tif", ".tiff"),
    *(".jp2", ".j2k", ".jpf", ".jpx", ".heic", ".heif"),
)
DOCUMENT_SUFFIXES = (*IMAGE_SUFFIXES, ".pdf")


def find_images(directory: Path, suffixes: tuple[str, ...] = IMAGE_SUFFIXES) -> list[Path]:
    """List the non-hidden files under `directory` with one of the lowercase `suffixes`, sorted."""
    return [path for path in list_visible_files(directory) if path.suffix.lower() in suffixes]


def make_page_path(file_path: Path, page_number: int) -> Path:
    """Return the path that selects the one-based `page_number` of `file_path`."""
    return Path(f"{file_path}#page={page_number}")


def split_page_path(path: Path) -> tuple[Path, int | None]:
    """Split a page path into the file's path and the one-based page number.

    The number is None if `path` does not end in `#page=N`, or if a file has that exact name.
    """
    match = re.fullmatch(r"(.+)#page=([1-9][0-9]{0,8})", path.name, re.DOTALL)
    if match is None or path.exists():
        return path, None
    return path.parent / match[1], int(match[2])
