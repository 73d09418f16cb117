"""Rules that split a block of text lines into parts that are read one after another.

Boxes are (lines, 4) xyxy arrays in the reading frame: text runs along +x and lines follow one
another along +y. Each `rank_by_*` rule returns a rank per line. Lines of equal rank form a part,
and a rule that does not apply gives all lines the same rank.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from estampage.geometry import get_box_sizes
from estampage.layout.columns import rank_by_gutter
from estampage.layout.options import Layout
from estampage.layout.rows import (
    get_thicknesses,
    rank_by_alignment,
    rank_by_gap,
    rank_by_table_row,
    split_by_rank,
)

# Six-eight verse, in which each column has two halves
MIN_VERSE_COLUMN_COUNT = 4
MIN_VERSE_PAIRED_FRACTION = 0.8
MIN_VERSE_LENGTH_RATIO = 1.15  # of the lower half to the upper half
MAX_VERSE_GAP = 2.0  # between the halves, in line thicknesses
MAX_EQUAL_HALVES_GAP = 0.5  # the same, if the lower half is not the longer

# Plaques, couplets and steles
MIN_PLAQUE_ASPECT_RATIO = 1.5
MIN_MAIN_TEXT_THICKNESS_RATIO = 0.62  # to the thickest line; the rest is dedication or signature
MAX_MAIN_TEXT_COLUMN_COUNT = 4


def partition_block(
    boxes: NDArray, *, is_vertical: bool, layout: Layout | None = None
) -> list[NDArray]:
    """Split a block with the first rule that applies to it.

    Args:
        boxes: The lines' xyxy boxes in the reading frame, of shape (lines, 4), with lines >= 2.
        is_vertical: Whether the block consists mainly of columns.
        layout: The layout to force, or None to infer it.

    Returns:
        Two or more arrays of indices into `boxes`, in reading order.
    """
    rules: list[Callable[[NDArray], NDArray]]
    if is_vertical and layout in (None, "multi-column"):
        rules = [_rank_by_register, _rank_by_plaque, _rank_by_main_text]
    elif layout == "single-column":
        rules = []
    elif layout == "table":
        rules = [rank_by_table_row]
    else:
        rules = [partial(rank_by_gutter, is_forced=layout == "multi-column"), rank_by_table_row]
    for rank_lines in [*rules, rank_by_alignment, rank_by_gap]:
        ranks = rank_lines(boxes)
        if ranks.min() != ranks.max():
            return split_by_rank(ranks)
    return list(np.argsort(boxes[:, 0], kind="stable")[:, None])


def _rank_by_register(boxes: NDArray) -> NDArray:
    """Separate a plaque from its couplet, a heading from its text, or a stele's registers."""
    ranks = rank_by_gap(boxes)
    if ranks.max() == 1 and _is_verse(boxes[ranks == 0], boxes[ranks == 1]):
        return np.zeros(len(boxes))
    return ranks


def _is_verse(upper_boxes: NDArray, lower_boxes: NDArray) -> bool:
    """Return whether each column continues across the gap between two registers."""
    counts = len(upper_boxes), len(lower_boxes)
    if min(counts) < MIN_VERSE_PAIRED_FRACTION * max(*counts, MIN_VERSE_COLUMN_COUNT):
        return False
    upper_start, _, upper_end, _ = np.median(upper_boxes, axis=0)
    lower_start, _, lower_end, _ = np.median(lower_boxes, axis=0)
    gap = (lower_start - upper_end) / np.median(get_thicknesses(upper_boxes))
    is_lower_longer = lower_end - lower_start > MIN_VERSE_LENGTH_RATIO * (upper_end - upper_start)
    return bool(gap < (MAX_VERSE_GAP if is_lower_longer else MAX_EQUAL_HALVES_GAP))


def _rank_by_plaque(boxes: NDArray) -> NDArray:
    """Rank the horizontal lines in the upper part of a vertical block first."""
    lengths, thicknesses = get_box_sizes(boxes).T
    is_horizontal = thicknesses > MIN_PLAQUE_ASPECT_RATIO * lengths
    is_in_upper_part = boxes[:, 0] < np.median(boxes[:, [0, 2]])
    return np.where(is_horizontal & is_in_upper_part, 0, 1)


def _rank_by_main_text(boxes: NDArray) -> NDArray:
    """Rank a few thick columns before their thinner dedication and signature."""
    thicknesses = get_box_sizes(boxes).min(axis=1)
    is_thick = thicknesses > MIN_MAIN_TEXT_THICKNESS_RATIO * thicknesses.max()
    column_ranks = rank_by_alignment(boxes)
    main_column_ranks = np.unique(column_ranks[is_thick])
    if len(main_column_ranks) > MAX_MAIN_TEXT_COLUMN_COUNT:
        return np.zeros(len(boxes))
    return np.where(np.isin(column_ranks, main_column_ranks), 0, 1)  # notes stay with their column
