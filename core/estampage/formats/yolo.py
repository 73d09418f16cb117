"""YOLO label files: on each line, a class and a box or polygon in normalized coordinates."""

import re
from pathlib import Path

import numpy as np

from estampage.annotations import Label
from estampage.formats.label_parsing import add_error_context, parse_polygon, read_numbered_lines
from estampage.formats.label_record import LabelRecord
from estampage.geometry import Polygon
from estampage.results import Level

NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
MAX_COORDINATE = 1.5  # a corner may be outside the image, but larger values must be pixels


def read_yolo(path: Path, level: Level) -> list[LabelRecord]:
    """Read a YOLO label file. Classes and scores are discarded.

    Args:
        path: The text file, named after its image.
        level: Unused; the format has no levels.

    Returns:
        A list of one record, with coordinates from 0 to 1.

    Raises:
        EstampageError: If a line is malformed or not normalized. The message gives its number.
    """
    labels, line_numbers = [], []
    for line_number, line in read_numbered_lines(path):
        with add_error_context(f"{path}, line {line_number}"):
            labels.append(Label(_parse_line(line)))
        line_numbers.append(line_number)
    return [LabelRecord(path, labels, coordinate_extent=(1, 1), line_numbers=line_numbers)]


def is_normalized_line(line: str) -> bool:
    """Return whether `line` has a class and four or more values that are not pixel coordinates."""
    values = _parse_values(line)
    return len(values) >= 4 and bool(np.abs(values[:4]).max() <= MAX_COORDINATE)


def is_pixel_line(line: str) -> bool:
    """Return whether `line` may be a YOLO line in pixels. If so, it may also be an ICDAR line."""
    values = _parse_values(line)
    if len(values) < 4 or line.endswith('"') or not re.match(NUMBER, line):
        return False
    has_score = len(values) % 2 == 1 and 0 < values[-1] < 1
    is_box = len(values) - has_score == 4
    return is_box or (not re.search("[,;]", line) and (len(values) % 2 == 0 or has_score))


def _split_fields(line: str) -> list[str]:
    """Split at whitespace, semicolons and commas, except for decimal commas, which are replaced."""
    has_decimal_commas = "." not in line and re.search(r'\d"?[\s;]+"?-?\d', line)
    delimiters = r"\s;" if has_decimal_commas else r"\s;,"
    fields = re.findall(f'"[^"]*"|[^"{delimiters}]+', line)
    return [field.strip('" ').replace(",", ".") for field in fields if field != '""']


def _parse_values(line: str) -> np.ndarray:
    """Return the numbers after the class, or an empty array if `line` has another structure."""
    has_empty_field = re.search(r'[,;\t](?: *|"")[,;\t]+ *"?[-.\d]', line)
    class_field, *fields = _split_fields(line) or [""]
    if re.fullmatch(NUMBER, class_field):
        has_class = float(class_field).is_integer()
    else:
        has_class = class_field.isidentifier()
    is_numeric = all(re.fullmatch(NUMBER, field) for field in fields)
    return np.array(fields if has_class and is_numeric and not has_empty_field else [], float)


def _parse_line(line: str) -> Polygon:
    values = _parse_values(line)
    if len(values) < 4 or np.abs(values).max() > MAX_COORDINATE:
        message = f"expected a class and then four or more numbers from 0 to 1, got {line[:80]!r}"
        if is_pixel_line(line):
            message += (
                "; if this is YOLO in pixels, divide by the image's width and height; "
                "if it is ICDAR with a numeric text, pass --label-format icdar"
            )
        raise ValueError(message)
    pairs = values[: len(values) // 2 * 2].reshape(-1, 2)  # an unpaired last value is a score
    if len(pairs) == 2:
        center, size = pairs
        return parse_polygon([center - size / 2, center + size / 2])
    return parse_polygon(pairs)
