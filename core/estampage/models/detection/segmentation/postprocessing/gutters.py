"""Tells the gutters between columns or cells from the gaps between words.

From each gap, a channel of white space extends up and down until text blocks it. A gutter's channel
passes many rows, or rows whose segments line up beside it. A word gap's does neither.
Length constants are in unclip distances, each about a third of the line's thickness.
"""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import shapely
from numpy.typing import NDArray

from estampage.models.detection.segmentation.postprocessing.segments import RowGaps

RAY_COUNT = 8  # vertical rays across a gap; the longest is its channel
RAY_INSET = 1.5  # from the gap's ends
MAX_RAY_LENGTH = 45  # in each direction: about nine rows
MIN_ROW_DISTANCE = 1.5  # a nearer segment is in the gap's own row
MAX_FLANK_DISTANCE = 8  # from the gap's ends to the segments that flank its channel
ALIGNMENT_TOLERANCE = 1.2
MAX_CELL_LENGTH = 20  # a longer segment lines up only by the end that faces the channel
MIN_GUTTER_FLANK_COUNT = 8  # a channel beside this many segments is a gutter, even if ragged


class GutterEvidence(IntEnum):
    """How strongly a page's layout shows that a gap is part of a gutter."""

    NONE = 0
    WEAK = 1
    STRONG = 2
    CERTAIN = 3


# The minimum count and fraction of aligned segments on one side of a channel
ALIGNMENT_THRESHOLDS = {
    GutterEvidence.WEAK: (2, 0.5),
    GutterEvidence.STRONG: (3, 0.85),
    GutterEvidence.CERTAIN: (4, 0.8),
}


@dataclass(frozen=True)
class Channels:
    """The channel of each gap.

    Attributes:
        lengths: The shorter and the longer of the distances up and down to text, in unclip
            distances and at most `MAX_RAY_LENGTH`, of shape (gaps, 2).
        flank_counts: The segments of other rows on the channel's left and right, (gaps, 2).
        aligned_counts: Those that line up with the gap's own segment on that side, (gaps, 2).
    """

    lengths: NDArray
    flank_counts: NDArray
    aligned_counts: NDArray

    @property
    def gutter_evidence(self) -> NDArray[np.int_]:
        """The `GutterEvidence` of each gap."""
        fractions = self.aligned_counts / np.maximum(self.flank_counts, 1)
        is_two_row_table = (self.lengths[:, 0] == MAX_RAY_LENGTH) & (fractions == 1).all(axis=1)
        is_long = self.flank_counts.max(axis=1) >= MIN_GUTTER_FLANK_COUNT
        levels = [is_two_row_table * GutterEvidence.WEAK, is_long * GutterEvidence.STRONG]
        for level, (min_count, min_fraction) in ALIGNMENT_THRESHOLDS.items():
            is_aligned = (self.aligned_counts >= min_count) & (fractions >= min_fraction)
            levels.append(is_aligned.any(axis=1) * level)
        return np.asarray(np.max(levels, axis=0))


def trace_channels(gaps: RowGaps, is_merged: NDArray[np.bool_]) -> Channels:
    """Measure the channel of each of `gaps`. Those with `is_merged` block channels like text."""
    segment_endpoints, gap_endpoints = gaps.segments.endpoints, gaps.endpoints
    gap_xs, gap_ys = gap_endpoints[..., 0], gap_endpoints[..., 1].mean(axis=1)
    distances = gaps.unclip_distances
    obstacles = np.concatenate([segment_endpoints, gap_endpoints[is_merged]])
    search_boxes = shapely.box(
        gap_xs[:, 0] - MAX_FLANK_DISTANCE * distances,
        gap_ys - MAX_RAY_LENGTH * distances,
        gap_xs[:, 1] + MAX_FLANK_DISTANCE * distances,
        gap_ys + MAX_RAY_LENGTH * distances,
    )
    gap_indices, indices = shapely.STRtree(shapely.linestrings(obstacles)).query(search_boxes)

    # Each (gap, obstacle) pair, in unclip distances from the gap's center
    origins = gap_endpoints.mean(axis=1, keepdims=True)
    points = (obstacles[indices] - origins[gap_indices]) / distances[gap_indices, None, None]
    (start_xs, start_ys), (end_xs, end_ys) = points.transpose(1, 2, 0)
    fractions = (-start_xs / np.maximum(end_xs - start_xs, 1e-6)).clip(0, 1)
    offsets = start_ys + fractions * (end_ys - start_ys)
    is_other_row = np.abs(offsets) > MIN_ROW_DISTANCE

    half_lengths = np.maximum(np.diff(gap_xs)[:, 0] / distances / 2 - RAY_INSET, 0)
    rays = np.outer(half_lengths, np.linspace(-1, 1, RAY_COUNT))
    is_hit = (start_xs[:, None] - 1 < rays[gap_indices]) & (rays[gap_indices] < end_xs[:, None] + 1)
    hits, hit_rays = np.nonzero(is_hit & is_other_row[:, None])
    sides = (offsets > 0).astype(int)
    ray_lengths = np.full((*rays.shape, 2), MAX_RAY_LENGTH, float)
    np.minimum.at(ray_lengths, (gap_indices[hits], hit_rays, sides[hits]), np.abs(offsets[hits]))
    longest_rays = np.arange(len(rays)), ray_lengths.sum(axis=2).argmax(axis=1)
    lengths, channel_xs = ray_lengths[longest_rays], rays[longest_rays]

    is_flank = (
        is_other_row
        & (indices < len(segment_endpoints))
        & (np.abs(offsets) < lengths[gap_indices, sides])
    )
    is_right = start_xs > channel_xs[gap_indices]
    own_indices = np.where(
        is_right, gaps.right_indices[gap_indices], gaps.left_indices[gap_indices]
    )
    own_points = segment_endpoints[own_indices] - origins[gap_indices]
    own_xs = own_points[..., 0] / distances[gap_indices, None]
    is_aligned = is_flank & _are_aligned(points[..., 0], own_xs, is_right)
    flank_counts, aligned_counts = (
        np.bincount((2 * gap_indices + is_right)[mask], minlength=lengths.size).reshape(-1, 2)
        for mask in (is_flank, is_aligned)
    )
    return Channels(np.sort(lengths, axis=1), flank_counts, aligned_counts)


def _are_aligned(xs: NDArray, own_xs: NDArray, is_right: NDArray) -> NDArray:
    """Compare (N, 2) x ranges by the end that faces the channel.

    Cells on its right may also be centered or right-aligned. Those on its left may be the first
    words of lines, whose centers line up by chance.
    """
    start_errors, end_errors = (xs - own_xs).T
    errors = np.abs(np.where(is_right, start_errors, end_errors))
    cell_errors = np.minimum(np.abs(start_errors + end_errors) / 2, np.abs(end_errors))
    is_cell = is_right & (np.diff(own_xs)[:, 0] < MAX_CELL_LENGTH)
    return np.asarray(
        np.where(is_cell, np.minimum(errors, cell_errors), errors) < ALIGNMENT_TOLERANCE
    )
