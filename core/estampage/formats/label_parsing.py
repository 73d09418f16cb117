"""Helpers shared by the label readers."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from estampage.annotations import Label
from estampage.errors import EstampageError
from estampage.files import read_text
from estampage.geometry import Polygon, box_to_polygon

IGNORED_TEXTS = ("###", "*")  # the "don't care" transcriptions of ICDAR and PaddleOCR
EMPTY_ROW_PATTERN = r'[\s,;"]*|sep=.?'  # includes Excel's delimiter declaration
SINGLE_CELL_PATTERN = r'"((?:[^"]|"")*)"'  # a line that a spreadsheet stored in one quoted cell


def split_numbered_lines(text: str) -> list[tuple[int, str]]:
    """Return the stripped lines of `text` with their one-based line numbers.

    Empty spreadsheet rows are omitted, and a line that is one quoted cell is unquoted. A byte-order
    mark is removed from every line, since concatenated files have several.
    """
    numbered_lines = []
    for line_number, raw_line in enumerate(re.split(r"\r\n?|\n", text), 1):
        line = raw_line.lstrip("\ufeff").strip()
        if match := re.fullmatch(SINGLE_CELL_PATTERN, line):
            line = match[1].replace('""', '"').strip()
        if not re.fullmatch(EMPTY_ROW_PATTERN, line):
            numbered_lines.append((line_number, line))
    return numbered_lines


def read_numbered_lines(path: Path) -> list[tuple[int, str]]:
    """Return `split_numbered_lines` of the UTF-8 file at `path`."""
    return split_numbered_lines(read_text(path))


@contextmanager
def add_error_context(location: str | Path) -> Iterator[None]:
    """Re-raise a `ValueError` as an `EstampageError` whose message starts with `location`."""
    try:
        yield
    except ValueError as error:
        raise EstampageError(f"{location}: {error}") from error


def parse_polygon(coordinates: object) -> Polygon:
    """Convert coordinates to a polygon.

    Args:
        coordinates: Alternating x and y, flat or in pairs, as numbers or numeric strings. Exactly
            two points are the opposite corners of a box.

    Returns:
        The vertices, of shape (N, 2).

    Raises:
        ValueError: If there are fewer than two points, an unpaired value or a non-finite one.
    """
    values = np.ravel(np.array(coordinates, np.float32))
    if len(values) < 4 or len(values) % 2 or not np.isfinite(values).all():
        raise ValueError("a polygon needs two or more pairs of x and y")
    points = values.reshape(-1, 2)
    if len(points) == 2:
        return box_to_polygon(*points.min(axis=0), *points.max(axis=0))
    return points


def make_label(polygon: Polygon, text: str | None, *, ignored: bool = False) -> Label:
    """Create a label. A `text` in `IGNORED_TEXTS` marks it ignored; an empty one becomes None."""
    if text in IGNORED_TEXTS:
        return Label(polygon, ignored=True)
    return Label(polygon, text or None, ignored)
