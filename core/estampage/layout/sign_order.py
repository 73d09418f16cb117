"""Reading order of hieroglyphs, which are stacked in groups and face the start of their line.

Boxes are (signs, 4) xyxy arrays. An axis is 0 for x and 1 for y.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from estampage.geometry import get_box_centers, get_box_sizes
from estampage.results import Direction, Region

# A quadrat is the square that a tall sign, or a group of small ones, fills.
QUADRAT_QUANTILE = 0.85  # of the signs' longer sides
MAX_LINE_THICKNESS = 1.6  # quadrats
MAX_DENSE_LINE_THICKNESS = 2.1  # quadrats, for a line that has no clean cut
MIN_LINE_THICKNESS = 0.6  # quadrats
SAMPLES_PER_QUADRAT = 16  # the resolution of a projection profile
MAX_CLEAN_CUT_COST = 0.4  # coverage at a cut, relative to the block's mean coverage
CUT_COST = 1.0  # divided by the length in quadrats, since a short cut is often clean by chance
# A long and much cleaner cut across the lines separates registers, such as rows above columns.
MIN_REGISTER_LENGTH = 5  # quadrats
MAX_REGISTER_COST_RATIO = 0.3
BOX_INSET = 0.2  # of a box's size on each side, by which neighbors may overlap
SKEW_SLOPES = np.tan(np.radians(sorted(np.arange(-6, 6.1, 0.5), key=abs)))
MIN_SKEW_SIGN_COUNT = 30
MAX_PAGE_FACING_LOGIT = 8.0  # a line needs more evidence than this to oppose its page


@dataclass(frozen=True)
class SignLine:
    """A column or row of signs: their indices in reading order, and the line's direction."""

    indices: list[int]
    direction: Direction


def order_signs(
    boxes: NDArray, facing_logits: NDArray, direction: Direction | None = None
) -> list[SignLine]:
    """Group signs into columns or rows, and order them toward the side that they face away from.

    Args:
        boxes: The signs' boxes in pixels.
        facing_logits: For each sign, the log odds that it faces left.
        direction: "top-to-bottom" forces columns. The other directions force rows and the facing.

    Returns:
        The lines in reading order. Every sign is in exactly one.
    """
    if not len(boxes):
        return []
    if direction in ("left-to-right", "right-to-left"):
        facing_logits = np.full(len(boxes), 1 if direction == "left-to-right" else -1)
    cut_axes = (0, 1) if direction is None else (int(direction != "top-to-bottom"),)
    quadrat = max(np.quantile(get_box_sizes(boxes).max(axis=1), QUADRAT_QUANTILE), 1)
    boxes = _remove_skew(boxes / quadrat)
    page_logit = np.clip(facing_logits.sum(), -MAX_PAGE_FACING_LOGIT, MAX_PAGE_FACING_LOGIT)

    lines = []
    pending_blocks: list[tuple[NDArray, int | None]] = [(np.arange(len(boxes)), None)]
    while pending_blocks:
        indices, line_axis = pending_blocks.pop()
        faces_left = bool(facing_logits[indices].sum() + page_logit > 0)
        if line_axis is None:
            axis, parts, are_lines = _split_block(boxes[indices], cut_axes)
            parts = parts if axis == 1 or faces_left else parts[::-1]
            pending_blocks += [(indices[part], 1 - axis if are_lines else None) for part in parts][
                ::-1
            ]
            continue
        order = _order_line(boxes[indices] * (1 if faces_left else (-1, 1, -1, 1)), line_axis)
        row_direction: Direction = "left-to-right" if faces_left else "right-to-left"
        lines.append(
            SignLine(indices[order].tolist(), "top-to-bottom" if line_axis else row_direction)
        )
    return lines


def get_region_boxes(regions: Sequence[Region]) -> NDArray[np.float32]:
    """Return the bounding box of each of `regions`."""
    polygons = (region.points for region in regions)
    return np.array([[*points.min(axis=0), *points.max(axis=0)] for points in polygons], np.float32)


def compute_inset_intervals(boxes: NDArray, axis: int) -> tuple[NDArray, NDArray]:
    """Return the starts and ends of `boxes` along `axis`, each moved inward by `BOX_INSET`."""
    starts, ends = np.sort(boxes[:, [axis, axis + 2]], axis=1).T
    insets = BOX_INSET * (ends - starts)
    return starts + insets, ends - insets


def _remove_skew(boxes: NDArray) -> NDArray:
    """Rotate the boxes' centers by the small angle that concentrates both profiles most."""
    if len(boxes) < MIN_SKEW_SIGN_COUNT:
        return boxes
    offsets = np.tile(get_box_centers(boxes)[:, ::-1] * (1, -1), 2)

    def compute_alignment(slope: float) -> float:
        profiles = (_compute_profile(boxes + slope * offsets, axis) for axis in (0, 1))
        return math.prod(np.square(profile / profile.sum()).sum() for profile in profiles)

    return np.asarray(boxes + max(SKEW_SLOPES, key=compute_alignment) * offsets)


def _compute_profile(boxes: NDArray, axis: int) -> NDArray:
    """Return the boxes' smoothed coverage along `axis` from their minimum, with a mean of 1."""
    origin = boxes[:, axis].min()
    starts, ends = (
        ((bounds - origin) * SAMPLES_PER_QUADRAT).astype(int)
        for bounds in compute_inset_intervals(boxes, axis)
    )
    length = int((boxes[:, axis + 2].max() - origin) * SAMPLES_PER_QUADRAT) + 2
    weights = get_box_sizes(boxes)[:, 1 - axis] + 1e-6
    steps = np.bincount(starts, weights, length) - np.bincount(ends + 1, weights, length)
    profile = np.convolve(steps.cumsum(), np.hanning(9))[4:-4]
    return np.asarray(profile / profile.mean())


def _find_cuts(boxes: NDArray, axis: int) -> dict[float, float]:
    """Cut at the profile's minima until every part is thin enough; return costs by position."""
    profile = _compute_profile(boxes, axis)
    origin, centers = boxes[:, axis].min(), get_box_centers(boxes)[:, axis]
    costs = {}
    pending_parts = [np.arange(len(boxes))]
    while pending_parts:
        part = pending_parts.pop()
        start, end = boxes[part, axis].min(), boxes[part, axis + 2].max()
        low = max(start + MIN_LINE_THICKNESS, centers[part].min()) - origin
        high = min(end - MIN_LINE_THICKNESS, centers[part].max()) - origin
        first, stop = int(low * SAMPLES_PER_QUADRAT) + 2, int(high * SAMPLES_PER_QUADRAT)
        if end - start <= MAX_LINE_THICKNESS or first >= stop:
            continue
        index = first + int(profile[first:stop].argmin())
        if profile[index] < MAX_CLEAN_CUT_COST or end - start > MAX_DENSE_LINE_THICKNESS:
            position = origin + index / SAMPLES_PER_QUADRAT
            costs[position] = profile[index]
            pending_parts += [part[centers[part] < position], part[centers[part] >= position]]
    return costs


def _split_block(boxes: NDArray, cut_axes: tuple[int, ...]) -> tuple[int, list[NDArray], bool]:
    """Return the axis of a cut, the parts in ascending order, and whether each part is a line.

    A block that has both columns and rows is cut once, where it is cleanest.
    """
    costs = {axis: _find_cuts(boxes, axis) for axis in cut_axes}
    extents = boxes[:, 2:].max(axis=0) - boxes[:, :2].min(axis=0)
    if uncut_axes := [axis for axis in cut_axes if not costs[axis]]:
        return min(uncut_axes, key=extents.__getitem__), [np.arange(len(boxes))], True
    axis = min(
        cut_axes, key=lambda axis: np.mean([*costs[axis].values()]) + CUT_COST / extents[1 - axis]
    )
    are_lines = len(cut_axes) == 1 or max(costs[axis].values()) < MAX_CLEAN_CUT_COST
    if len(cut_axes) > 1 and extents[axis] > MIN_REGISTER_LENGTH:
        cross_cost = min(costs[1 - axis].values())
        if cross_cost < MAX_REGISTER_COST_RATIO * np.mean([*costs[axis].values()]):
            axis, are_lines = 1 - axis, False
    positions = sorted(costs[axis])
    if not are_lines:
        positions = [min(positions, key=costs[axis].__getitem__)]
    ranks = np.searchsorted(positions, get_box_centers(boxes)[:, axis], side="right")
    return axis, [np.flatnonzero(ranks == rank) for rank in np.unique(ranks)], are_lines


def _order_line(boxes: NDArray, axis: int, *, is_last_axis: bool = False) -> NDArray:
    """Order the signs of a line that runs along `axis`, by cutting it along alternate axes."""
    if len(boxes) == 1:
        return np.zeros(1, int)
    starts, ends = compute_inset_intervals(boxes, axis)
    order = np.argsort(starts, kind="stable")
    has_gap = starts[order][1:] > np.maximum.accumulate(ends[order])[:-1]
    if is_last_axis and not has_gap.any():
        return order
    groups = np.split(order, np.flatnonzero(has_gap) + 1)
    return np.concatenate(
        [group[_order_line(boxes[group], 1 - axis, is_last_axis=True)] for group in groups]
    )
