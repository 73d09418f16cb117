"""A directory of result files, with the same reading interface as a project."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from estampage.errors import EstampageError, ImageError
from estampage.formats.result_json import read_result
from estampage.imaging.loading import read_image_size
from estampage.projects.records import StoredResult
from estampage.results import Result

# Other JSON files, such as COCO labels or run.json, lack at least one of these keys.
RESULT_KEY_PATTERNS = (rb'"format_version"\s*:', rb'"image"\s*:')
DIGIT_PADDING = 20


class ResultFiles:
    """The result files in a directory and its subdirectories, or a single result file.

    Args:
        path: The directory or file.
        image_directories: The directories in which to look up `Result.image` first.

    Attributes:
        directory: The directory to which keys are relative.
    """

    def __init__(self, path: Path, image_directories: Sequence[Path] = ()) -> None:
        self._path = path
        self._image_directories = image_directories
        self._sorted_keys: dict[str, None] = {}
        self.directory = path if path.is_dir() else path.parent

    def list_versions(self) -> dict[str, str]:
        """Map each JSON file's relative path, in page order, to a token of its state."""
        if not self._path.is_dir():
            return {self._path.name: _get_version(self._path.stat())}
        versions = dict(_scan_json_files(self._path))
        if versions.keys() != self._sorted_keys.keys():
            self._sorted_keys = dict.fromkeys(sorted(versions, key=_make_natural_sort_key))
        return {key: versions[key] for key in self._sorted_keys}

    def get_stored_result(self, key: str, *, find_image: bool = True) -> StoredResult | None:
        """Read a result file.

        Args:
            key: A key of `list_versions`.
            find_image: Whether to look up the image. If not, `image_path` is None.

        Returns:
            The result, or None if the file is another kind of JSON.

        Raises:
            EstampageError: If it is a damaged result file, or has a newer format version.
        """
        path = self.directory / key
        try:
            result = read_result(path)
        except EstampageError:
            content = path.read_bytes().replace(b"\0", b"")  # UTF-16 has NUL bytes
            is_result = all(re.search(pattern, content) for pattern in RESULT_KEY_PATTERNS)
            if is_result or not content.strip() or path == self._path:
                raise
            return None
        return StoredResult(result, self._find_image(result, path) if find_image else None, key=key)

    def _find_image(self, result: Result, result_path: Path) -> Path | None:
        """Return the first candidate that has the result's size."""
        name = Path(result.image)
        is_contained = not name.is_absolute() and ".." not in name.parts
        for directory in (*self._image_directories, result_path.parent, self.directory):
            for path in (directory / (name if is_contained else name.name), directory / name.name):
                try:
                    if read_image_size(path) == (result.width, result.height):
                        return path
                except ImageError:
                    continue
        return None


def _scan_json_files(directory: Path, prefix: str = "") -> Iterator[tuple[str, str]]:
    """Yield each visible file's key and version. It runs per search, where `Path` is too slow."""
    with os.scandir(directory) as entries:
        for entry in entries:
            name = entry.name
            if name.startswith("."):
                continue
            if entry.is_dir(follow_symlinks=False):
                yield from _scan_json_files(directory / name, f"{prefix}{name}/")
            elif name.endswith(".json") and entry.is_file():
                yield prefix + name, _get_version(entry.stat())


def _get_version(status: os.stat_result) -> str:
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _make_natural_sort_key(key: str) -> list[str]:
    """Pad numbers, so that `page-2` sorts before `page-10`."""
    stem = key.removesuffix(".json").casefold()
    return re.sub(r"[0-9]+", lambda match: match[0].zfill(DIGIT_PADDING), stem).split("/")
