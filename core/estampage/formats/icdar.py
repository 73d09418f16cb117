"""ICDAR label files, `gt_IMAGE.txt`: on each line, a polygon's coordinates and then its text."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import shapely

from estampage.formats.label_parsing import (
    IGNORED_TEXTS,
    add_error_context,
    make_label,
    parse_polygon,
    read_numbered_lines,
)
from estampage.formats.label_record import LabelRecord
from estampage.geometry import Polygon
from estampage.results import Level

logger = logging.getLogger(__name__)

NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]\d\d?)?"
DECIMAL_COMMA_NUMBER = r"[-+]?\d+,\d+(?:[eE][-+]\d\d?)?"
DELIMITER_PATTERNS = {",": r"\s*,\s*", ";": r"\s*;\s*", "\t": r" *\t\s*", " ": r"[^\S\t]+"}
# The start of a line, for format detection.
SIGNATURE_PATTERN = rf'"?{NUMBER}(?:[\s,;"]+{NUMBER}){{3}}'
HEADER_PATTERN = r"\W*x1\W+y1\W+x2\W+y2\W+x3\W+y3\W+x4\W+y4(?:\W+\w+)?\W*"
QUOTED_TEXT_PATTERN = r'"((?:[^"]|["\\]")*)"'
BOX_VALUE_COUNT = 4
QUAD_VALUE_COUNT = 8
CURVE_VALUE_COUNT = 14  # from seven points on, a polygon is more probable than a numeric text
# Some datasets have an extra field between the coordinates and the text.
CTW_TEXT_PREFIX = "####"
MLT_SCRIPT_FIELD = "(?:Latin|Arabic|Chinese|Japanese|Korean|Bangla|Hindi|Symbols|Mixed|None)"
RCTW_DIFFICULT_FIELD = '[01](?=.".*"$)'
MIN_PADDED_ROW_COUNT = 3  # fewer texts may all end with a comma by coincidence


@dataclass(frozen=True)
class _Row:
    line_number: int
    delimiter: str
    field_count: int
    polygon: Polygon
    remainder: str  # everything after the coordinates


def read_icdar(path: Path, level: Level) -> list[LabelRecord]:
    """Read an ICDAR label file, including the 2013, MLT, RCTW and polygon variants.

    A trailing delimiter that may be either punctuation or an empty field is logged as a warning.

    Args:
        path: The text file, named after its image.
        level: Unused; the format has no levels.

    Returns:
        A list of one record.

    Raises:
        EstampageError: If a line is malformed or ambiguous. The message gives its number.
    """
    rows: list[_Row] = []
    for line_number, line in read_numbered_lines(path):
        if rows or not re.fullmatch(HEADER_PATTERN, line, re.IGNORECASE):
            with add_error_context(f"{path}, line {line_number}"):
                rows.append(_parse_row(line_number, line))
    rows = _remove_padding(rows, path)
    extra_field = _detect_extra_field(rows)
    labels = []
    for row in rows:
        field = row.remainder
        if extra_field:
            field = re.sub(_make_field_pattern(extra_field, row), "", field, count=1)
        with add_error_context(f"{path}, line {row.line_number}"):
            text = _parse_text(field)
        is_difficult = extra_field == RCTW_DIFFICULT_FIELD and row.remainder.startswith("1")
        labels.append(make_label(row.polygon, text, ignored=is_difficult))
    return [LabelRecord(path, labels, line_numbers=[row.line_number for row in rows])]


def _parse_row(line_number: int, line: str) -> _Row:
    candidates = {delimiter: _match_numbers(line, delimiter) for delimiter in DELIMITER_PATTERNS}
    # "1,2,3,4,5,6,7,8,a b" is comma-delimited: the delimiter is the one that gives most numbers.
    delimiter = max(candidates, key=lambda candidate: len(candidates[candidate]))
    matches = candidates[delimiter]
    if len(matches) < BOX_VALUE_COUNT:
        raise ValueError(f"expected the x and y of four corners and then a text, got {line[:80]!r}")
    values = np.array([match["number"].replace(",", ".") for match in matches], float)
    value_count = _count_coordinates(values, line[matches[-1].end() :])
    _require_unambiguous_numbers([match["number"] for match in matches[:value_count]], delimiter)
    polygon = parse_polygon(values[:value_count])
    if np.abs(polygon).max() <= 1 and (polygon % 1).any():
        raise ValueError("expected coordinates in pixels, but all are from 0 to 1")
    remainder = line[matches[value_count - 1].end() :]
    if value_count > QUAD_VALUE_COUNT:
        remainder = remainder.removeprefix(CTW_TEXT_PREFIX)
    field_count = re.sub(QUOTED_TEXT_PATTERN, "", line).count(delimiter) + 1
    return _Row(line_number, delimiter, field_count, polygon, remainder)


def _match_numbers(line: str, delimiter: str) -> list[re.Match[str]]:
    """Match the leading numeric fields of `line`. Each match includes its trailing delimiter."""
    number = NUMBER if delimiter == "," else f"{NUMBER}|{DECIMAL_COMMA_NUMBER}"
    quote = '"?' if line.startswith('"') else ""  # after unquoted coordinates, quotes mark the text
    field = f"{quote}(?P<number>{number}){quote}"
    inner_pattern = re.compile(f"{field}(?:{DELIMITER_PATTERNS[delimiter]}|$)")
    last_pattern = re.compile(rf"{field}(?:\s*[,;]\s*|\s+)")
    matches: list[re.Match[str]] = []
    offset = 0
    while match := inner_pattern.match(line, offset):
        if len(matches) >= QUAD_VALUE_COUNT and re.fullmatch(r"0\d+", match["number"]):
            break  # a digit group of a text such as 1,000
        matches.append(match)
        offset = match.end()
    # Another delimiter may precede the text, but "12 rue" after complete corners is a text.
    if len(matches) % 2 and (match := last_pattern.match(line, offset)):
        is_incomplete = len(matches) < QUAD_VALUE_COUNT
        if is_incomplete or len(matches) > CURVE_VALUE_COUNT - 2 or "\t" in match[0]:
            matches.append(match)
    return matches


def _require_unambiguous_numbers(numbers: Sequence[str], delimiter: str) -> None:
    """Raise `ValueError` if a comma or point in `numbers` may not be a decimal separator."""
    if all("," in number for number in numbers):
        raise ValueError(
            f"{numbers[0]!r} may be a decimal number or an x,y pair; "
            "use decimal points, and one delimiter between all coordinates"
        )
    for number in numbers if delimiter in ";\t" else ():
        match = re.fullmatch(r"[1-9]([.,])\d{3}", number)
        if match and not all(match[1] in other_number for other_number in numbers):
            raise ValueError(
                f"{match[1]!r} in {number!r} may be a thousands or a decimal separator; "
                "save the coordinates without digit grouping, and with at most two decimals"
            )


def _count_coordinates(values: np.ndarray, suffix: str) -> int:
    """Return how many of a line's leading numbers are coordinates. The others start the text.

    Args:
        values: The leading numbers, at least four.
        suffix: The rest of the line.

    Raises:
        ValueError: If the count fits no shape, or fits both four corners and a longer polygon.
    """
    even_count = len(values) // 2 * 2
    if even_count < QUAD_VALUE_COUNT:
        if len(values) == BOX_VALUE_COUNT or (even_count == BOX_VALUE_COUNT and not suffix):
            return BOX_VALUE_COUNT
        raise ValueError(f"expected the x and y of four corners, got {len(values)} numbers")
    is_paired = even_count == len(values)
    if even_count == QUAD_VALUE_COUNT or (is_paired and suffix.startswith(('"', "###"))):
        return even_count
    points = values[:even_count].reshape(-1, 2)
    # Numbers of a text, taken as points, are far from the corners at both ends of their sequence.
    gap = min(np.hypot(*(points[4] - points[3])), np.hypot(*(points[-1] - points[0])))
    is_detached = gap > np.hypot(*np.ptp(points[:4], axis=0))
    is_plausible = not is_detached and shapely.Polygon(points).is_valid
    has_text_field = is_paired and bool(re.match(r"[^\d,;]", suffix))
    if even_count >= CURVE_VALUE_COUNT:
        if not is_detached:
            return even_count
    elif has_text_field:
        if is_plausible:
            return even_count
    elif not is_plausible or re.match(r"0\d", suffix):
        return QUAD_VALUE_COUNT
    raise ValueError(
        f"the {len(values)} numbers may be a polygon of {len(points)} points, or four corners and "
        'the start of the text; put the text in double quotes, or "" if there is none'
    )


def _remove_padding(rows: Sequence[_Row], path: Path) -> list[_Row]:
    """Remove the empty fields that spreadsheets and scripts append, but not punctuation."""
    is_every_row_padded = all(
        not row.remainder or row.remainder.endswith(row.delimiter) for row in rows
    )
    is_rectangular = len({row.field_count for row in rows}) == 1
    stripped_rows, ambiguous_rows = [], []
    for row in rows:
        field = row.remainder.rstrip(f"{row.delimiter} ")
        is_padding = (
            field == row.remainder
            or field in IGNORED_TEXTS
            or row.remainder.endswith(2 * row.delimiter)
            or re.fullmatch(QUOTED_TEXT_PATTERN, field) is not None
            or (is_every_row_padded and len(rows) >= MIN_PADDED_ROW_COUNT)
        )
        if not is_padding:
            ambiguous_rows.append(row)
            is_padding = bool(field) and (is_every_row_padded or is_rectangular)
        stripped_rows.append(replace(row, remainder=field) if is_padding else row)
    if ambiguous_rows:
        first_row = ambiguous_rows[0]
        logger.warning(
            "%s, line %s: the trailing %r may be punctuation or an empty field; %r is read as %r. "
            "Put the text in double quotes to specify it.",
            path,
            ", ".join(str(row.line_number) for row in ambiguous_rows),
            first_row.delimiter,
            first_row.remainder,
            next(
                row.remainder for row in stripped_rows if row.line_number == first_row.line_number
            ),
        )
    return stripped_rows


def _make_field_pattern(field_pattern: str, row: _Row) -> str:
    delimiter = "," if row.delimiter == " " else row.delimiter
    return f'^(?:{field_pattern}|"{field_pattern}"){delimiter}'


def _detect_extra_field(rows: Sequence[_Row]) -> str | None:
    """Return the pattern of the field that precedes the text on every line, if there is one."""
    for pattern in (MLT_SCRIPT_FIELD, RCTW_DIFFICULT_FIELD):
        if all(re.match(_make_field_pattern(pattern, row), row.remainder) for row in rows):
            return pattern
    return None


def _parse_text(field: str) -> str:
    if "\t" in field or re.fullmatch(r'"[^"]*"(?:[,;]"[^"]*")+', field):
        raise ValueError(f"expected one text after the coordinates, got several fields: {field!r}")
    match = re.fullmatch('"(.*)"', field)
    return re.sub(r'["\\]"', '"', match[1]).strip() if match else field
