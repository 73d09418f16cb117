"""Detection of a label file's format from its content."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec

from estampage.files import read_typed_file
from estampage.formats import icdar, ppocr_label, yolo
from estampage.formats.crops import TRANSCRIPTION_SUFFIX
from estampage.formats.label_parsing import split_numbered_lines

BLANK_FORMAT = "blank"  # an empty text file: how ICDAR and YOLO label an image without text
LINE_IMAGE_FORMAT = "lines"
REQUIRED_JSON_KEYS = {
    "json": {"regions", "image"},
    "coco": {"images", "annotations"},
    "labelme": {"shapes"},
}
FORMATS_BY_XML_ROOT = {"PcGts": "page", "alto": "alto"}
LINE_PREDICATES: dict[str, Callable[[str], object]] = {
    "ppocrlabel": re.compile(ppocr_label.SIGNATURE_PATTERN).match,
    "yolo": yolo.is_normalized_line,  # precedes ICDAR, whose pattern a YOLO line also matches
    "icdar": re.compile(icdar.SIGNATURE_PATTERN).match,
}
HEADER_BYTES = 4096
MAX_LINE_BYTES = 4096


def detect_label_format(path: Path, preferred_format: str | None = None) -> str | None:
    """Detect the format of a `.json`, `.xml` or `.txt` label file.

    Args:
        path: Any file.
        preferred_format: If "icdar", a file that may be either ICDAR or YOLO in pixels is ICDAR.
            Otherwise it is YOLO, whose reader reports the ambiguity.

    Returns:
        A key of `LABEL_READERS`, `BLANK_FORMAT`, or None if the file is not a label file.

    Raises:
        EstampageError: If a `.json` file is not a valid JSON object or array.
    """
    match path.suffix.lower():
        case ".json":
            return _detect_json_format(path)
        case ".xml":
            return _detect_xml_format(_read_header(path))
        case ".txt":
            return _detect_text_format(_read_header(path), preferred_format)
    return None


def detect_directory_formats(
    paths: Sequence[Path], preferred_format: str | None = None
) -> dict[Path, str | None]:
    """Detect the format of each of a directory's files; see `detect_label_format`.

    A transcription can have any content, so the `.gt.txt` files are judged together. They are
    those of line images if most are in no other format, and no other file holds labels.
    """
    formats = {path: detect_label_format(path, preferred_format) for path in paths}
    text_paths = {path for path in paths if path.name.lower().endswith(TRANSCRIPTION_SUFFIX)}
    text_formats = [formats[path] for path in text_paths if formats[path] != BLANK_FORMAT]
    other_formats = {formats[path] for path in formats.keys() - text_paths} - {None, BLANK_FORMAT}
    has_line_images = 2 * text_formats.count(None) > len(text_formats) and not other_formats
    if preferred_format == LINE_IMAGE_FORMAT or (has_line_images and not preferred_format):
        return formats | dict.fromkeys(text_paths, LINE_IMAGE_FORMAT)
    return formats


def _detect_json_format(path: Path) -> str | None:
    content = read_typed_file(path, dict[str, msgspec.Raw] | list[msgspec.Raw])  # type: ignore[arg-type]
    if isinstance(content, dict):
        for format_name, required_keys in REQUIRED_JSON_KEYS.items():
            if required_keys <= content.keys():
                return format_name
    return None


def _detect_xml_format(header: str) -> str | None:
    without_comments = re.sub("(?s)<!--.*?-->", "", header)
    root_tag = re.search(r"<(?:\w+:)?(\w+)", without_comments)
    return FORMATS_BY_XML_ROOT.get(root_tag[1]) if root_tag else None


def _detect_text_format(header: str, preferred_format: str | None) -> str | None:
    """Only half of the lines must match, so that a damaged file is reported instead of skipped."""
    lines = [line for _, line in split_numbered_lines(header)]
    if not lines:
        return BLANK_FORMAT
    lines = [line.lstrip("\N{REPLACEMENT CHARACTER}") for line in lines]
    for format_name, is_match in LINE_PREDICATES.items():
        if 2 * sum(1 for line in lines if is_match(line)) >= len(lines):
            if format_name == "icdar" != preferred_format and all(map(yolo.is_pixel_line, lines)):
                return "yolo"
            return format_name
    return None


def _read_header(path: Path) -> str:
    """Return the start of a file. Invalid UTF-8 is replaced here, and rejected by the reader."""
    with path.open("rb") as file:
        content = file.read(HEADER_BYTES)
        if path.suffix.lower() == ".txt":
            content += file.readline(MAX_LINE_BYTES)  # a truncated line may match another format
    return content.replace(b"\0", b"").decode("utf-8-sig", "replace")
