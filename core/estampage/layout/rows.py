"""Rules that rank lines by row or within a row. `partitioning` defines boxes and ranks."""

import numpy as np
from numpy.typing import NDArray

from estampage.geometry import get_box_centers, get_box_sizes

MAX_GAP_INTRUSION = 0.3  # how far a line may extend into a gap, in line thicknesses
MAX_WRAPPED_PITCH_RATIO = 0.75  # the pitch of a cell's lines, relative to that of the table's rows
MIN_TABLE_ROW_COUNT = 3


def rank_by_gap(boxes: NDArray) -> NDArray:
    """Split along x at every gap that no line crosses."""
    starts, ends = compute_inset_spans(boxes)
    order = np.argsort(starts, kind="stable")
    is_after_gap = starts[order][1:] > np.maximum.accumulate(ends[order])[:-1]
    return np.concatenate([[0], is_after_gap.cumsum()])[np.argsort(order)]


def rank_by_alignment(boxes: NDArray) -> NDArray:
    """Give collinear lines one rank: the center y of the thickest, which is their anchor."""
    starts, ends = compute_inset_spans(boxes)
    center_ys, thicknesses = get_box_centers(boxes)[:, 1], get_thicknesses(boxes)
    order = np.argsort(center_ys)
    ranges = np.searchsorted(center_ys[order], center_ys + np.outer((-0.5, 0.5), thicknesses)).T
    ranks, anchor_distances = center_ys.copy(), np.full(len(boxes), np.inf)
    for index in np.argsort(-thicknesses, kind="stable"):
        if anchor_distances[index] == np.inf:
            neighbors = order[slice(*ranges[index])]
            distances = np.abs(center_ys[neighbors] - center_ys[index])
            is_disjoint_in_x = (ends[neighbors] < starts[index]) | (starts[neighbors] > ends[index])
            is_nearer = is_disjoint_in_x & (distances < anchor_distances[neighbors])
            ranks[neighbors[is_nearer]] = center_ys[index]
            anchor_distances[neighbors[is_nearer]] = distances[is_nearer]
        anchor_distances[index] = 0  # its rank is final
    return np.asarray(ranks)


def rank_by_table_row(boxes: NDArray) -> NDArray:
    """Rank a table's cells row by row, and give the lines of a wrapped cell one rank.

    A text row continues the table row above it if it has fewer cells, and follows at a smaller
    pitch than table rows do.
    """
    row_ys, row_indices, cell_counts = np.unique(
        rank_by_alignment(boxes), return_inverse=True, return_counts=True
    )
    is_full = cell_counts == cell_counts.max()
    if cell_counts.max() < 2 or is_full.sum() < MIN_TABLE_ROW_COUNT:
        return np.asarray(row_indices)
    pitches = np.diff(row_ys, prepend=-np.inf)
    max_wrapped_pitch = MAX_WRAPPED_PITCH_RATIO * np.median(pitches[1:][is_full[1:]])
    is_new_row = is_full | (pitches > max_wrapped_pitch)
    ranks = is_new_row.cumsum()[row_indices] * len(boxes)
    for indices in split_by_rank(ranks):
        ranks[indices] += rank_by_gap(boxes[indices])
    return np.asarray(ranks)


def split_by_rank(ranks: NDArray) -> list[NDArray]:
    """Return the indices of each distinct value of `ranks`, in ascending order of the values."""
    order = np.argsort(ranks, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(ranks[order])) + 1)


def compute_inset_spans(boxes: NDArray) -> tuple[NDArray, NDArray]:
    """Return each line's start and end along x, moved inward by `MAX_GAP_INTRUSION`."""
    insets = MAX_GAP_INTRUSION * get_box_sizes(boxes).min(axis=1)
    return boxes[:, 0] + insets, boxes[:, 2] - insets


def get_thicknesses(boxes: NDArray) -> NDArray:
    """Return the size of each of (lines, 4) `boxes` along y."""
    return get_box_sizes(boxes)[:, 1]
