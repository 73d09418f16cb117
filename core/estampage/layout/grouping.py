"""Grouping of a result's regions into lines and blocks, for the formats that nest them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from estampage.geometry import Polygon, compute_convex_hull
from estampage.layout.rotation import rotate_upright
from estampage.results import Direction, Region, Result, Rotation

MAX_LINE_GAP = 3  # between the lines of a block, in line thicknesses
# `points @ matrix` maps upright coordinates to the reading frame, in which text runs along +x and
# lines follow one another along +y.
READING_FRAME_MATRICES = {
    "left-to-right": ((1, 0), (0, 1)),
    "right-to-left": ((-1, 0), (0, 1)),
    "top-to-bottom": ((0, -1), (1, 0)),
}


@dataclass(frozen=True)
class TextLine:
    """One line region, or the consecutive word or character regions of one line."""

    regions: Sequence[Region]

    @property
    def direction(self) -> Direction:
        """The text direction, which all of the line's regions have."""
        return self.regions[0].direction

    @property
    def rotation(self) -> Rotation:
        """The text's rotation, which all of the line's regions have."""
        return self.regions[0].rotation

    @cached_property
    def points(self) -> Polygon:
        """The polygon that encloses the line's regions."""
        return _compute_enclosing_polygon(self.regions)

    @property
    def text(self) -> str | None:
        """The regions' text, with spaces between words, or None if the line was not read."""
        if self.regions[0].text is None:
            return None
        separator = " " if self.regions[0].level == "word" else ""
        return separator.join(region.text or "" for region in self.regions)


@dataclass(frozen=True)
class TextBlock:
    """Consecutive lines that have the same direction and rotation and lie close together."""

    lines: Sequence[TextLine]

    @property
    def direction(self) -> Direction:
        """The text direction, which all of the block's lines have."""
        return self.lines[0].direction

    @property
    def rotation(self) -> Rotation:
        """The text's rotation, which all of the block's lines have."""
        return self.lines[0].rotation

    @property
    def points(self) -> Polygon:
        """The polygon that encloses the block's lines."""
        return _compute_enclosing_polygon(self.lines)


def group_regions(result: Result) -> list[TextBlock]:
    """Group consecutive regions into lines, and consecutive lines into blocks.

    Args:
        result: A result of any level, with its regions in reading order.

    Returns:
        The blocks in reading order. Every region is in exactly one line.
    """
    lines = [TextLine(regions) for regions in _group_consecutive(result.regions, _is_same_line)]
    return [TextBlock(block_lines) for block_lines in _group_consecutive(lines, _is_same_block)]


def _group_consecutive[Item](
    items: Sequence[Item], is_same_group: Callable[[Item, Item], bool]
) -> list[list[Item]]:
    groups: list[list[Item]] = []
    for item in items:
        if groups and is_same_group(groups[-1][-1], item):
            groups[-1].append(item)
        else:
            groups.append([item])
    return groups


def _is_same_line(previous: Region, region: Region) -> bool:
    if previous.line_index is not None and region.line_index is not None:
        return (previous.line_index, previous.direction) == (region.line_index, region.direction)
    if region.level == "line" or (region.direction, region.rotation) != (
        previous.direction,
        previous.rotation,
    ):
        return False
    previous_left, previous_top, _, previous_bottom = _compute_reading_frame_bounds(previous)
    left, top, _, bottom = _compute_reading_frame_bounds(region)
    overlaps_in_y = min(previous_bottom, bottom) > max(previous_top, top)
    return overlaps_in_y and left > previous_left


def _is_same_block(previous: TextLine, line: TextLine) -> bool:
    if (line.direction, line.rotation) != (previous.direction, previous.rotation):
        return False
    _, previous_top, _, previous_bottom = _compute_reading_frame_bounds(previous)
    _, top, _, bottom = _compute_reading_frame_bounds(line)
    max_gap = MAX_LINE_GAP * max(previous_bottom - previous_top, bottom - top)
    return previous_top - max_gap < top < previous_bottom + max_gap


def _compute_reading_frame_bounds(element: Region | TextLine) -> list[float]:
    upright_points = rotate_upright(element.points, element.rotation)
    points = upright_points @ np.array(READING_FRAME_MATRICES[element.direction])
    return [*points.min(axis=0), *points.max(axis=0)]


def _compute_enclosing_polygon(elements: Sequence[Region] | Sequence[TextLine]) -> Polygon:
    if len(elements) == 1:
        return elements[0].points
    return compute_convex_hull(np.concatenate([element.points for element in elements]))
