"""Writing results to disk in any output format."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from estampage.errors import EstampageError
from estampage.files import make_temporary_path, write_atomically
from estampage.formats.crops import CROP_FILE_PATTERN
from estampage.formats.iiif import PLACEHOLDER_BASE_URL
from estampage.formats.page_groups import group_by_object
from estampage.formats.registry import (
    CollectionFormat,
    EncodedOutput,
    GroupFormat,
    get_output_format,
)
from estampage.imaging.conversion import RGBImage
from estampage.imaging.loading import ImageSource, to_rgb_image
from estampage.results import PageResult, Result


def export(
    result: Result,
    path: str | os.PathLike[str],
    format: str = "json",
    *,
    image: ImageSource | None = None,
    iiif_base: str = PLACEHOLDER_BASE_URL,
    overwrite: bool = False,
) -> None:
    """Write one result to a file, creating parent directories as needed.

    Args:
        result: The result. For "text", "pdf", "book", "docx", "tei" and "epidoc", every region
            must have text.
        path: The output file, or the output directory for "crops".
        format: "json", "page", "alto", "iiif", "coco", "ppocrlabel", "csv", "text", "crops",
            "pdf", "book", "docx", "tei", "epidoc" or "catalog".
        image: The source image as a path, a Pillow image or a uint8 RGB array. Required for
            "crops" and "pdf", and as a path for "book". If it is a path, "coco" and "ppocrlabel"
            files refer to it, and a PDF keeps its physical size.
        iiif_base: The base URL of the ids in an "iiif" file.
        overwrite: Whether to replace `path` if it exists.

    Raises:
        EstampageError: If `format` is unknown, `path` exists without `overwrite`, required text is
            missing, or a required `image` is missing or differs in size from `result`.

    Example:
        >>> result = estampage.load(read=True).detect("stele.jpg")
        >>> estampage.export(result, "stele.page.xml", "page")
        >>> estampage.export(result, "stele.pdf", "pdf", image="stele.jpg")
    """
    path = Path(path)
    output_format = get_output_format(format, iiif_base)
    if path.exists() and not overwrite:
        raise EstampageError(f"{path} exists; overwrite=True replaces it")
    image_path = Path(image) if isinstance(image, str | os.PathLike) else None
    pages = [PageResult(result, image_path)]
    output_format.check_text(pages)
    if isinstance(output_format, CollectionFormat):
        write_output(path, output_format.encode(pages, path.parent))
    elif isinstance(output_format, GroupFormat):
        write_output(path, output_format.encode(*group_by_object(pages)))
    else:
        original = _load_original(image, result, format) if output_format.needs_image else None
        write_output(path, output_format.encode_result(result, original, image_path))


def check_output_paths(
    paths: Sequence[Path], input_paths: Iterable[Path] = (), *, overwrite: bool
) -> None:
    """Check that writing to `paths` loses no file.

    Args:
        paths: The outputs.
        input_paths: The files that no output may replace, even with `overwrite`.
        overwrite: Whether other existing files may be replaced.

    Raises:
        EstampageError: If an output would replace a file that it may not.
    """
    existing_paths = [path for path in paths if path.exists()]
    input_ids = set(map(_get_file_id, input_paths))
    for path in existing_paths:
        if _get_file_id(path) in input_ids:
            raise EstampageError(f"{path} is an input; choose another --out")
    if existing_paths and not overwrite:
        raise EstampageError(
            f"outputs that exist: {len(existing_paths)}, such as {existing_paths[0]}; "
            "choose another --out, or replace them with --overwrite"
        )


def write_output(path: Path, content: EncodedOutput) -> None:
    """Write an encoded file or directory. A file or a new directory is written atomically.

    Args:
        path: The output path.
        content: A file's bytes, or a directory's files by name. In an existing directory, crop
            files that are not in `content` are deleted, and other files are kept.
    """
    if isinstance(content, bytes):
        write_atomically(path, content)
    elif path.exists():
        _update_directory(path, content)
    else:
        _create_directory(path, content)


def _get_file_id(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def _load_original(image: ImageSource | None, result: Result, format_name: str) -> RGBImage:
    original = None if image is None else to_rgb_image(image)
    if original is None or original.shape[:2] != (result.height, result.width):
        raise EstampageError(
            f"the {format_name} format needs the {result.width}x{result.height} image"
        )
    return original


def _create_directory(directory: Path, files: Mapping[str, bytes]) -> None:
    temporary_directory = make_temporary_path(directory)
    temporary_directory.mkdir()
    for name, content in files.items():
        (temporary_directory / name).write_bytes(content)
    temporary_directory.rename(directory)


def _update_directory(directory: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        write_atomically(directory / name, content)
    for path in directory.iterdir():
        if path.name not in files and re.fullmatch(CROP_FILE_PATTERN, path.name):
            path.unlink()
