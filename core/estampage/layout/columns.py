"""The rule that ranks a block's lines by text column. `partitioning` defines boxes and ranks."""

import numpy as np
from numpy.typing import NDArray

from estampage.geometry import get_box_centers, get_box_sizes
from estampage.layout.rows import (
    compute_inset_spans,
    rank_by_alignment,
    split_by_rank,
)

MIN_COLUMN_LINE_COUNT = 3  # of running text, on each side of a gutter
MIN_RUNNING_TEXT_ASPECT_RATIO = 5  # a shorter line may be a table's cell
MIN_TABLE_CELL_FRACTION = 0.25  # of a section's lines, for it to be a table
MIN_FULL_ROW_FRACTION = 0.7  # of a section's rows, likewise
MAX_CANDIDATE_COUNT = 8  # gutter positions that are tested in one block
MIN_HEADLINE_THICKNESS_RATIO = 1.3  # to the median line
MIN_HEADLINE_LENGTH_RATIO = 1.2  # to the upper quartile of the lines


def rank_by_gutter(boxes: NDArray, *, is_forced: bool = False) -> NDArray:
    """Split text columns or facing pages at one gutter, between the lines that span it.

    Each spanning line, such as a headline or a caption, ends a section. A section has three
    ranks: its left part, its right part and that line. One without two columns is not split.

    Args:
        boxes: The lines' xyxy boxes in the reading frame, of shape (lines, 4).
        is_forced: Whether any lines that lie side by side are columns, however short or few.
    """
    lengths, thicknesses = get_box_sizes(boxes).T
    is_long = is_forced | (lengths > MIN_RUNNING_TEXT_ASPECT_RATIO * thicknesses)
    min_count = 1 if is_forced else MIN_COLUMN_LINE_COUNT
    starts, ends = compute_inset_spans(boxes)
    center_ys = get_box_centers(boxes)[:, 1]
    gutter_xs = _find_gutter_candidates(starts, ends, is_long, min_count)
    is_headline = _find_headlines(boxes) if gutter_xs.size else False
    for gutter_x in gutter_xs:
        is_spanning = is_headline | (starts < gutter_x) & (ends > gutter_x)
        section_indices = np.searchsorted(np.sort(center_ys[is_spanning]), center_ys)
        ranks = 3 * section_indices + 2 * is_spanning
        has_columns = False
        for indices in split_by_rank(ranks):
            is_right = starts[indices] >= gutter_x
            left_indices = indices[is_long[indices] & ~is_right]
            right_indices = indices[is_long[indices] & is_right]
            if _are_side_by_side(boxes[left_indices], boxes[right_indices], min_count) and (
                not _is_table(boxes[indices], is_long[indices])
            ):
                ranks[indices] += is_right
                has_columns = True
        if has_columns:
            return np.asarray(ranks)
    return np.zeros(len(boxes))


def _find_gutter_candidates(
    starts: NDArray, ends: NDArray, is_long: NDArray, min_count: int
) -> NDArray:
    """Return the local minima along x of the count of crossing lines, lowest count first."""
    xs = np.concatenate([ends, starts])
    order = np.argsort(xs, kind="stable")
    steps = np.where(order < len(ends), -1, 1)
    is_minimum = np.diff(steps, append=-1) > 0
    xs, crossing_counts = xs[order][is_minimum], steps.cumsum()[is_minimum]
    left_counts = np.searchsorted(np.sort(ends[is_long]), xs, side="right")
    right_counts = is_long.sum() - np.searchsorted(np.sort(starts[is_long]), xs)
    is_candidate = np.minimum(left_counts, right_counts) >= min_count
    best_indices = np.argsort(crossing_counts[is_candidate], kind="stable")[:MAX_CANDIDATE_COUNT]
    return np.asarray(xs[is_candidate][best_indices])


def _find_headlines(boxes: NDArray) -> NDArray[np.bool_]:
    """Return whether each line is large, wider than a column, and has no other line beside it."""
    lengths, thicknesses = get_box_sizes(boxes).T
    overlap_counts = np.searchsorted(np.sort(boxes[:, 1]), boxes[:, 3]) - np.searchsorted(
        np.sort(boxes[:, 3]), boxes[:, 1], side="right"
    )
    return np.asarray(
        (overlap_counts == 1)
        & (thicknesses > MIN_HEADLINE_THICKNESS_RATIO * np.median(thicknesses))
        & (lengths > MIN_HEADLINE_LENGTH_RATIO * np.quantile(lengths, 0.75))
    )


def _are_side_by_side(left_boxes: NDArray, right_boxes: NDArray, min_count: int) -> bool:
    """Return whether both sides have `min_count` lines, and ranges along y that overlap."""
    if min(len(left_boxes), len(right_boxes)) < min_count:
        return False
    top = max(left_boxes[:, 1].min(), right_boxes[:, 1].min())
    bottom = min(left_boxes[:, 3].max(), right_boxes[:, 3].max())
    return bool(bottom > top)


def _is_table(boxes: NDArray, is_long: NDArray) -> bool:
    """Return whether most rows have a short cell beside at least two other lines."""
    if (~is_long).mean() < MIN_TABLE_CELL_FRACTION:
        return False
    _, row_indices, counts = np.unique(
        rank_by_alignment(boxes), return_inverse=True, return_counts=True
    )
    is_full = (counts > 2) & (np.bincount(row_indices, ~is_long) > 0)
    return bool(is_full.mean() >= MIN_FULL_ROW_FRACTION)
