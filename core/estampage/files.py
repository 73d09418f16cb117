"""File system helpers: typed reading, atomic writing and portable file names."""

import hashlib
import os
import unicodedata
from pathlib import Path

import msgspec

from estampage.errors import EstampageError

TEMPORARY_FILE_GLOB = f".{'[0-9a-f]' * 16}.partial"  # the names that `make_temporary_path` gives


def read_text(path: Path) -> str:
    """Read a UTF-8 file, with or without a byte-order mark.

    Raises:
        EstampageError: If `path` cannot be read or is not UTF-8.
    """
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise EstampageError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        line_number = error.object.count(b"\n", 0, error.start) + 1
        raise EstampageError(
            f"{path}: not UTF-8 (line {line_number}); save it as UTF-8, which Excel calls CSV UTF-8"
        ) from error


def read_typed_file[Content](path: Path, content_type: type[Content]) -> Content:
    """Parse and validate a YAML or JSON file.

    Args:
        path: The file. It is parsed as YAML if its suffix is `.yaml` or `.yml`, else as JSON.
        content_type: Any type that msgspec can decode.

    Returns:
        The file's content as an instance of `content_type`.

    Raises:
        EstampageError: If the file is unreadable or invalid. The message names the file and field.
    """
    decode = msgspec.yaml.decode if path.suffix in (".yaml", ".yml") else msgspec.json.decode
    try:
        return decode(read_text(path), type=content_type, strict=False)
    except msgspec.DecodeError as error:
        raise EstampageError(f"{path}: {error}") from error


def make_temporary_path(path: Path) -> Path:
    """Create the parent directory of `path` and return a random hidden path in it.

    The name is not derived from `path.name`, which may already have the maximum length.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{os.urandom(8).hex()}.partial")


def write_atomically(path: Path, content: bytes) -> None:
    """Write `content` to a temporary file and rename it to `path`, creating parent directories."""
    temporary_path = make_temporary_path(path)
    try:
        temporary_path.write_bytes(content)
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


def encode_json(content: object, *, indent: int = 2) -> bytes:
    """Serialize an object as UTF-8 JSON with a trailing newline.

    Args:
        content: Any object that msgspec can encode.
        indent: Spaces per nesting level. 0 gives one line, and -1 also omits all spaces.
    """
    return msgspec.json.format(msgspec.json.encode(content), indent=indent) + b"\n"


def write_json(path: Path, content: object, *, indent: int = 2) -> None:
    """Write `content` to `path` atomically. `indent` is as in `encode_json`."""
    write_atomically(path, encode_json(content, indent=indent))


def compute_sha256(path: Path) -> str:
    """Return the hexadecimal SHA-256 digest of the file at `path`."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def to_printable_name(name: str) -> str:
    """Replace the bytes of a file `name` that are not valid UTF-8 with U+FFFD."""
    return os.fsencode(name).decode(errors="replace")


def get_relative_name(path: Path, directory: Path) -> str:
    """Return `path` relative to `directory` with forward slashes, as label files store it.

    The path is absolute if it is on another Windows drive, where no relative path exists.
    """
    try:
        name = os.path.relpath(path, directory)
    except ValueError:
        name = os.path.abspath(path)  # noqa: PTH100 - unlike resolve(), it keeps symbolic links
    return to_printable_name(name.replace(os.path.sep, "/"))


def list_visible_files(directory: Path) -> list[Path]:
    """List the files under `directory` recursively, sorted.

    Hidden directories and files, such as macOS's `._photo.jpg`, are skipped.
    """
    paths: list[Path] = []
    for parent, directory_names, file_names in os.walk(directory):
        directory_names[:] = (name for name in directory_names if not name.startswith("."))
        paths += (Path(parent, name) for name in file_names if not name.startswith("."))
    return sorted(paths)


def normalize_file_name(name: Path | str) -> str:
    """Return a comparison key for `name` that ignores case and Unicode normalization form.

    Names with the same key may refer to the same file on macOS and Windows.
    """
    return unicodedata.normalize("NFC", str(name)).casefold()


def require_empty_directory(directory: Path) -> None:
    """Check that an output directory is empty or does not exist.

    Raises:
        EstampageError: If `directory` is a file or has any content.
    """
    if directory.exists() and (directory.is_file() or any(directory.iterdir())):
        raise EstampageError(f"{directory} is not an empty directory; choose another")
