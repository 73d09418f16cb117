"""Label rules shared by the PAGE and ALTO readers, for lines that are only partly annotated."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from estampage.annotations import Label
from estampage.errors import EstampageError
from estampage.geometry import Polygon, compute_convex_hull
from estampage.imaging.rectification import (
    COLUMN_BASELINE_FRACTION,
    ROW_BASELINE_FRACTION,
    LineRectifier,
)
from estampage.results import UNREADABLE, Level

DEFAULT_THICKNESS_RATIO = 0.05  # of a baseline's length, if no line of the page has a polygon


@dataclass(frozen=True)
class AnnotatedLine:
    """A `TextLine` element.

    Attributes:
        labels: Its labels at the requested level. Empty if it has no polygons at that level.
        polygon: The line's own polygon, if any.
        baseline: The baseline's points, of shape (N, 2). N may be 0.
    """

    labels: Sequence[Label]
    polygon: Polygon | None
    baseline: Polygon


def collect_labels(
    lines: Sequence[AnnotatedLine], level: Level, path: Path
) -> tuple[list[Label], list[int]]:
    """Concatenate the labels of a page's lines.

    Args:
        lines: The page's lines.
        level: The requested level.
        path: The label file, for error messages.

    Returns:
        The labels, and the index into `lines` of each. A line without any gives an ignored label,
        so that its text is not taken for background, or nothing if it has no coordinates.

    Raises:
        EstampageError: If the page has lines, but no coordinates at `level`.
    """
    if level != "line" and lines and not any(line.labels for line in lines):
        raise EstampageError(
            f"{path}: its lines have no {level} boxes; read it with --level line instead"
        )
    polygons = [line.polygon for line in lines if line.polygon is not None]
    labels: list[Label] = []
    line_indices: list[int] = []
    for index, line in enumerate(lines):
        if line.labels:
            labels += map(_mark_illegible, line.labels)
        elif line.polygon is not None:
            labels.append(Label(line.polygon, ignored=True))
        elif len(line.baseline) > 1:
            labels.append(Label(_expand_baseline(line.baseline, polygons), ignored=True))
        line_indices += [index] * (len(labels) - len(line_indices))
    if lines and not labels:
        raise EstampageError(f"{path}: no TextLine has a polygon or a baseline")
    return labels, line_indices


def parse_baseline(coordinates: Sequence[str]) -> Polygon:
    """Convert alternating x and y to (N, 2) points. Malformed `coordinates` give N = 0."""
    try:
        points = np.array(coordinates, np.float32).reshape(-1, 2)
    except ValueError:  # before ALTO 4.2, a baseline is one y coordinate
        return np.empty((0, 2), np.float32)
    return np.asarray(points[np.isfinite(points).all(axis=1)])


def _mark_illegible(label: Label) -> Label:
    return replace(label, text=None, is_illegible=True) if label.text == UNREADABLE else label


def _expand_baseline(baseline: Polygon, line_polygons: Sequence[Polygon]) -> Polygon:
    """Estimate a line's polygon, giving it the median thickness of `line_polygons`."""
    width, height = np.ptp(baseline, axis=0)
    is_column = bool(height > width)
    thicknesses = [
        LineRectifier(polygon, is_column=is_column).thickness for polygon in line_polygons
    ]
    thickness = np.median(thicknesses or DEFAULT_THICKNESS_RATIO * max(width, height))
    across = np.array([thickness, 0] if is_column else [0, thickness], np.float32)
    first_edge = baseline - across * (
        COLUMN_BASELINE_FRACTION if is_column else ROW_BASELINE_FRACTION
    )
    return compute_convex_hull(np.concatenate([first_edge, first_edge + across]))
