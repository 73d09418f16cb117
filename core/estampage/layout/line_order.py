"""Reading order of text lines by recursive partitioning, in the manner of an XY-cut.

The page is deskewed and then split into blocks, blocks into rows or columns, and these into their
segments and notes. `partitioning` has the rules for one split.
"""

from collections.abc import Sequence

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray

from estampage.geometry import (
    Polygon,
    compute_area_perimeter_ratio,
    compute_moment_box,
    get_box_centers,
    get_box_sizes,
)
from estampage.imaging.arcs import Arc
from estampage.layout.options import Layout
from estampage.layout.partitioning import partition_block
from estampage.layout.rows import split_by_rank

# Weight of column length against row length, so that a couplet with a plaque is a vertical block.
COLUMN_LENGTH_WEIGHT = 2
MAX_SKEW_RADIANS = 0.35
MIN_STAMP_SPAN_RADIANS = np.radians(100)  # a shorter arc is an arched line, and encloses nothing
STAMP_MARGIN = 1.5  # from an arc's centerline to the stamp's edge, in line thicknesses


def order_lines(
    polygons: Sequence[Polygon],
    is_column: NDArray[np.bool_],
    arcs: Sequence[Arc | None],
    *,
    right_to_left: bool = False,
    layout: Layout | None = None,
) -> list[int]:
    """Compute the reading order of a page's lines.

    Args:
        polygons: The lines' polygons in image pixels. At least one is required.
        is_column: Whether each line is vertical, of shape (lines,).
        arcs: The arc that each line follows, if any.
        right_to_left: Whether horizontal lines that lie side by side are ordered from the right.
            Inside a vertical block they always are.
        layout: The layout to force, or None to infer it.

    Returns:
        The indices of `polygons` in reading order.
    """
    deskew_matrix = _compute_deskew_matrix(polygons)
    boxes = np.array([_compute_line_box(polygon @ deskew_matrix) for polygon in polygons])
    for box, polygon, arc in zip(boxes, polygons, arcs, strict=True):
        if arc and arc.is_horizontal:
            apex_y = np.dot((arc.apex.real, arc.apex.imag), deskew_matrix)[1]
            box[[1, 3]] = apex_y + np.array([-1, 1]) * compute_area_perimeter_ratio(polygon)

    def order_boxes(boxes: NDArray, is_column: NDArray[np.bool_]) -> list[int]:
        return _order_boxes(boxes, is_column, right_to_left, layout)

    # A stamp is ordered on the page as one unit, which has the box of its top line.
    units = [
        indices[order_boxes(boxes[indices], is_column[indices])] if len(indices) > 1 else indices
        for indices in _group_stamps(polygons, arcs)
    ]
    first_indices = [unit[0] for unit in units]
    unit_order = order_boxes(boxes[first_indices], is_column[first_indices])
    return [int(index) for unit_index in unit_order for index in units[unit_index]]


def _group_stamps(polygons: Sequence[Polygon], arcs: Sequence[Arc | None]) -> list[NDArray]:
    """Return the indices of the lines within each stamp's circle, and of every other line alone."""
    group_indices = np.arange(len(polygons))
    stamp_arcs = [
        (arc.radius, index, arc)
        for index, arc in enumerate(arcs)
        if arc and arc.span_radians > MIN_STAMP_SPAN_RADIANS
    ]
    if stamp_arcs:
        tree = shapely.STRtree([shapely.multipoints(polygon) for polygon in polygons])
        for radius, index, arc in sorted(stamp_arcs):
            margin = STAMP_MARGIN * 2 * compute_area_perimeter_ratio(polygons[index])
            circle = shapely.Point(arc.center.real, arc.center.imag).buffer(radius + margin)
            group_indices[[index, *tree.query(circle, "contains")]] = index
    return split_by_rank(group_indices)


def _order_boxes(
    page_boxes: NDArray, is_column: NDArray[np.bool_], right_to_left: bool, layout: Layout | None
) -> list[int]:
    order = []
    pending_blocks = [(np.arange(len(page_boxes)), right_to_left)]
    while pending_blocks:
        indices, is_right_to_left = pending_blocks.pop()
        if len(indices) == 1:
            order.append(int(indices[0]))
            continue
        is_vertical = _is_vertical_block(page_boxes[indices], is_column[indices])
        boxes = _to_reading_frame(page_boxes[indices], is_vertical, is_right_to_left)
        for part in reversed(partition_block(boxes, is_vertical=is_vertical, layout=layout)):
            pending_blocks.append((indices[part], is_right_to_left or is_vertical))
    return order


def _is_vertical_block(boxes: NDArray, is_column: NDArray[np.bool_]) -> bool:
    lengths = get_box_sizes(boxes).max(axis=1)
    return bool(COLUMN_LENGTH_WEIGHT * lengths[is_column].sum() > lengths[~is_column].sum())


def _to_reading_frame(boxes: NDArray, is_vertical: bool, is_right_to_left: bool) -> NDArray:
    """Transform xyxy boxes so that text runs along +x and lines follow one another along +y."""
    left, top, right, bottom = boxes.T
    if is_vertical:
        return np.column_stack([top, -right, bottom, -left])
    if is_right_to_left:
        return np.column_stack([-right, top, -left, bottom])
    return boxes


def _compute_line_box(polygon: NDArray) -> NDArray:
    """Return an xyxy box with the length of the bounds and the thickness of the line.

    The bounding box of a sloping line would be thicker than the line.
    """
    min_xy, max_xy = polygon.min(axis=0), polygon.max(axis=0)
    size = max_xy - min_xy
    short_axis = int(size.argmin())
    half_thickness = max(0.5, cv2.contourArea(polygon) / max(size.max(), 1) / 2)
    center = get_box_centers(compute_moment_box(polygon))[short_axis]
    min_xy[short_axis], max_xy[short_axis] = center - half_thickness, center + half_thickness
    return np.concatenate([min_xy, max_xy], dtype=float)


def _compute_deskew_matrix(polygons: Sequence[Polygon]) -> NDArray[np.float32]:
    """Return the 2x2 rotation that cancels the lines' median skew, weighted by elongation."""
    rectangles = [cv2.minAreaRect(polygon) for polygon in polygons]
    angles = np.radians([angle for _, _, angle in rectangles])
    skews = (angles + np.pi / 4) % (np.pi / 2) - np.pi / 4  # relative to the nearest axis
    weights = [np.ptp(size) + 1e-6 for _, size, _ in rectangles]
    skew = np.quantile(skews, 0.5, weights=weights, method="inverted_cdf")
    skew = np.clip(skew, -MAX_SKEW_RADIANS, MAX_SKEW_RADIANS)
    return np.array([[np.cos(skew), -np.sin(skew)], [np.sin(skew), np.cos(skew)]], np.float32)
