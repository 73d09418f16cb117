"""PPOCRLabel's `Label.txt`: on each line, an image name, a tab and the image's regions as JSON."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

import msgspec

from estampage.annotations import Label
from estampage.formats.label_parsing import (
    IGNORED_TEXTS,
    add_error_context,
    make_label,
    parse_polygon,
    read_numbered_lines,
)
from estampage.formats.label_record import LabelRecord
from estampage.formats.review import parse_status
from estampage.results import UNREADABLE, Direction, Level, PageResult, Rotation

SIGNATURE_PATTERN = r'[^\t]+?[\s,;]"?\[\s*(?:\{|\]"?$)'  # a line's start, for format detection
# A spreadsheet quotes either cell, and doubles the quotes of the JSON.
LINE_PATTERN = (
    r'(?P<name_quote>"?)(?P<image_name>[^\t]+?)(?P=name_quote)(?:\s+|[,;]\s*)'
    r'(?P<shapes_quote>"?)\s*(?P<shapes>\[\s*(?:\{.*)?\])\s*(?P=shapes_quote)[\s,;]*'
)
PLACEHOLDER_TEXTS = ("TEMPORARY", "待识别")  # PPOCRLabel's default text for a new box


class _PPOCRShape(msgspec.Struct):
    """A region. The fields after `difficult` are Estampage's, and other tools ignore them."""

    points: list[tuple[float, float]]
    transcription: str | None = None
    difficult: bool = False
    level: Level | None = None
    direction: Direction | None = None
    rotation: Rotation = 0
    confidence: float | None = None
    erased: bool = False
    accepted: bool = False
    accession: str | None = None  # from here on, the image's, since a line has no other fields
    review_status: str | None = None
    image_sha256: str | None = None


def read_ppocr_label(path: Path, level: Level) -> list[LabelRecord]:
    """Read a PPOCRLabel file.

    Args:
        path: The text file.
        level: Unused; only Estampage's own files state a level.

    Returns:
        One record per non-blank line.

    Raises:
        EstampageError: If a line is malformed. The message gives its number.
    """
    records = []
    for line_number, line in read_numbered_lines(path):
        with add_error_context(f"{path}, line {line_number}"):
            match = re.fullmatch(LINE_PATTERN, line)
            if match is None:
                raise ValueError("expected an image's name, a tab and a list of regions")
            content = match["shapes"]
            if match["shapes_quote"]:
                content = content.replace('""', '"')
            shapes = msgspec.json.decode(content, type=list[_PPOCRShape], strict=False)
            labels = [_shape_to_label(shape) for shape in shapes]
        first_shape = shapes[0] if shapes else _PPOCRShape([])
        records.append(
            LabelRecord(
                path,
                labels,
                match["image_name"],
                line_numbers=[line_number],
                group=first_shape.accession,
                level=first_shape.level,
                is_ordered=first_shape.direction is not None,
                status=parse_status(first_shape.review_status),
                image_sha256=first_shape.image_sha256,
            )
        )
    return records


def encode_ppocr_label(pages: Sequence[PageResult]) -> bytes:
    """Serialize `pages` as one `Label.txt`. Unreadable regions are marked `difficult`."""
    return "".join(map(_format_line, pages)).encode(errors="replace")


def _shape_to_label(shape: _PPOCRShape) -> Label:
    polygon, text = parse_polygon(shape.points), shape.transcription
    if shape.direction is None:  # the shape is another tool's
        text = None if text in PLACEHOLDER_TEXTS else text
        return make_label(polygon, text, ignored=shape.difficult)
    return Label(
        polygon,
        text or ("" if shape.erased else None),
        ignored=shape.difficult or text in IGNORED_TEXTS,
        direction=shape.direction,
        rotation=shape.rotation,
        confidence=shape.confidence,
        is_accepted=shape.accepted,
    )


def _format_line(page: PageResult) -> str:
    image_name = page.result.image
    if page.path:  # PPOCRLabel identifies an image as DIRECTORY_NAME/FILE_NAME
        image_name = f"{page.path.absolute().parent.name}/{page.path.name}"
    image_name = re.sub(r"[\t\r\n]", " ", image_name)
    accepted_indices = set(page.result.accepted_indices)
    shapes = []
    for index, region in enumerate(page.result.regions):
        optional_fields = {
            "rotation": region.rotation or None,
            "confidence": region.confidence,
            "erased": region.text == "" or None,
            "accepted": index in accepted_indices or None,
            "accession": page.result.accession,
            "review_status": page.result.status,
            "image_sha256": page.result.image_sha256,
        }
        shapes.append(
            {
                "transcription": region.text or "",
                "points": region.polygon,
                "difficult": region.text == UNREADABLE,
                "level": region.level,
                "direction": region.direction,
                **{name: value for name, value in optional_fields.items() if value is not None},
            }
        )
    return f"{image_name}\t{json.dumps(shapes, ensure_ascii=False)}\n"
