"""Reading order and text direction of a page's regions, inferred from their polygons."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from estampage.geometry import Polygon
from estampage.imaging.arcs import fit_arc
from estampage.layout.line_order import order_lines
from estampage.layout.options import Layout
from estampage.results import Direction, Level

MIN_ORIENTED_ASPECT_RATIO = 1.3  # a squarer line takes the page's dominant orientation
MAX_CHARACTER_HEIGHT_RATIO = 1.4  # to the median row's height
MAX_CHARACTER_ASPECT_RATIO = 3.5
MIN_ROW_OVERLAP = 0.4  # vertical overlap of neighbors in a row, as a fraction of the smaller height


def compute_reading_order(
    polygons: Sequence[Polygon],
    level: Level = "line",
    direction: Direction | None = None,
    layout: Layout | None = None,
) -> list[tuple[int, Direction]]:
    """Order a page's regions: columns from right to left, and rows from top to bottom.

    Args:
        polygons: The regions' polygons in image pixels, each of shape (points, 2).
        level: The regions' level. Unless `direction` is given, words form rows, characters form
            columns, and a line's aspect ratio determines its orientation.
        direction: The direction to force on every region, or None to infer it.
        layout: The layout to force on the page, or None to infer it.

    Returns:
        An (index into `polygons`, direction) pair for every polygon, in reading order.
    """
    if not polygons:
        return []
    min_xy = np.array([polygon.min(axis=0) for polygon in polygons])
    max_xy = np.array([polygon.max(axis=0) for polygon in polygons])
    is_column = _classify_columns(max_xy - min_xy, level, direction)
    is_right_to_left = direction == "right-to-left"
    (lefts, tops), (rights, bottoms) = min_xy.T, max_xy.T
    if level == "line":
        arcs = [fit_arc(polygon) for polygon in polygons]
        if not direction:
            is_column &= [not (arc and arc.is_horizontal) for arc in arcs]
        order = order_lines(
            polygons, is_column, arcs, right_to_left=is_right_to_left, layout=layout
        )
    elif is_column[0]:  # rotate the page so that its columns become rows
        order = _order_by_rows(tops=-rights, bottoms=-lefts, starts=tops)
    else:
        order = _order_by_rows(tops, bottoms, starts=-rights if is_right_to_left else lefts)
    row_direction: Direction = "right-to-left" if is_right_to_left else "left-to-right"
    return [(index, "top-to-bottom" if is_column[index] else row_direction) for index in order]


def _classify_columns(
    sizes: NDArray, level: Level, direction: Direction | None
) -> NDArray[np.bool_]:
    """Return whether each region is vertical text, given the (N, 2) widths and heights."""
    if direction:
        return np.full(len(sizes), direction == "top-to-bottom")
    if level != "line":
        return np.full(len(sizes), level == "character")
    widths, heights = sizes.T
    is_row = widths > MIN_ORIENTED_ASPECT_RATIO * heights
    is_column = heights > MIN_ORIENTED_ASPECT_RATIO * widths
    if is_row.any():  # a digit is taller than it is wide, but no taller than a row
        max_height = MAX_CHARACTER_HEIGHT_RATIO * np.median(heights[is_row])
        is_column &= heights > np.minimum(max_height, MAX_CHARACTER_ASPECT_RATIO * widths)
    if (heights - widths)[is_row | is_column].sum() >= 0:
        return np.asarray(~is_row)
    return np.asarray(is_column)


def _order_by_rows(tops: NDArray, bottoms: NDArray, starts: NDArray) -> list[int]:
    """Chain words or characters into rows, which may slope, and return their indices row by row."""
    rows: list[list[int]] = []
    row_spans = np.empty((len(tops), 2))  # moving average of each row's top and bottom
    for index in np.argsort(starts, kind="stable").tolist():
        span = np.array([tops[index], bottoms[index]])
        row_tops, row_bottoms = row_spans[: len(rows)].T
        overlaps = np.minimum(row_bottoms, span[1]) - np.maximum(row_tops, span[0])
        smaller_heights = np.minimum(row_bottoms - row_tops, span[1] - span[0])
        is_aligned = overlaps > MIN_ROW_OVERLAP * smaller_heights
        if is_aligned.any():
            distances = np.abs(row_tops + row_bottoms - span.sum())
            row_index = np.where(is_aligned, distances, np.inf).argmin()
            rows[row_index].append(index)
            row_spans[row_index] = (row_spans[row_index] + span) / 2
        else:
            row_spans[len(rows)] = span
            rows.append([index])
    rows.sort(key=lambda row: (tops[row] + bottoms[row]).mean())
    return [index for row in rows for index in row]
