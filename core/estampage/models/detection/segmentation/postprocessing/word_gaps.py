"""Decides which gaps separate the words of one line, from the page's layout and the network.

Length constants are in unclip distances, each about a third of the line's thickness. A gap's
probability is the lowest kernel probability along it.
"""

import numpy as np
import shapely
from numpy.typing import NDArray

from estampage.models.detection.segmentation.postprocessing.gutters import (
    GutterEvidence,
    trace_channels,
)
from estampage.models.detection.segmentation.postprocessing.segments import (
    GAP_SAMPLE_COUNT,
    RowGaps,
)

MAX_GAP = 36
MAX_SHORT_GAP = 9
MAX_ENCLOSED_GAP = 19  # with running text above and below it
MIN_RUNNING_TEXT_LENGTH = 36  # a shorter segment may be a table's cell
MAX_UNSUPPORTED_GAP = 14  # if only its probability suggests a word gap
MIN_LONG_COLUMN_LENGTH = 24
MAX_LEVEL_OFFSET = 1.6  # across the row; layout alone merges only gaps with a smaller offset
MAX_COLUMN_OFFSET = 1.1
MAX_BLOCKING_DISTANCE = 18  # from a gap to text above or below it: about four rows
LOW_PROBABILITY = 0.05
MEDIUM_PROBABILITY = 0.1
HIGH_PROBABILITY = 0.25
# A page with this many word gaps is widely spaced text, in which gaps often line up by chance.
MIN_SPACED_PAGE_GAP_COUNT = 5
MIN_SPACED_PAGE_GAPS_PER_SEGMENT = 0.25
# So is a page of centered rows, such as an epitaph.
MIN_CENTERED_PAGE_GAP_COUNT = 2
MIN_CENTERED_ROW_COUNT = 3
MIN_CENTERED_ROW_FRACTION = 0.7
MAX_CENTER_DEVIATION = 2
MIN_START_RANGE = 8  # a table's rows have equal centers too, but also equal starts
MAX_ROUND_COUNT = 4


def select_word_gaps(
    gaps: RowGaps, probability: NDArray, *, expects_gutters: bool = False
) -> NDArray[np.bool_]:
    """Return whether each gap in a row separates words, and not columns or cells.

    Each round's word gaps block channels in the next round, which resolves ambiguous gaps.
    Layout alone merges gaps only on a page of widely spaced or centered text.

    Args:
        gaps: A page's gaps.
        probability: The map of kernel probabilities.
        expects_gutters: Whether the page is known to have columns or cells, so that any evidence
            of a gutter keeps a gap open.
    """
    probabilities = gaps.sample_minimum(probability)
    lengths, offsets = gaps.sizes.T
    is_level = offsets < MAX_LEVEL_OFFSET
    is_short = lengths < MAX_SHORT_GAP
    is_word_gap = np.zeros(len(lengths), bool)
    segment_count = len(gaps.segments.unclip_distances)
    min_likely_count = max(
        MIN_SPACED_PAGE_GAP_COUNT, MIN_SPACED_PAGE_GAPS_PER_SEGMENT * segment_count
    )
    is_centered = len(lengths) >= MIN_CENTERED_PAGE_GAP_COUNT and _has_centered_rows(gaps, is_level)
    for _ in range(MAX_ROUND_COUNT):
        channels = trace_channels(gaps, is_word_gap)
        evidence = channels.gutter_evidence
        if expects_gutters:
            evidence[evidence > GutterEvidence.NONE] = GutterEvidence.CERTAIN
        has_no_gutter = evidence == GutterEvidence.NONE
        is_blocked = channels.lengths[:, 0] < MAX_BLOCKING_DISTANCE

        is_likely = (evidence < GutterEvidence.CERTAIN) & (probabilities > HIGH_PROBABILITY)
        is_likely |= (
            has_no_gutter & (probabilities > MEDIUM_PROBABILITY) & (lengths < MAX_UNSUPPORTED_GAP)
        )
        likely_count = (is_level & (is_word_gap | is_likely | has_no_gutter & is_blocked)).sum()
        if likely_count >= min_likely_count or is_centered:
            is_possible = probabilities > LOW_PROBABILITY
            min_evidence = np.where(is_possible, GutterEvidence.CERTAIN, GutterEvidence.STRONG)
            is_merged = is_likely | is_level & (evidence < min_evidence)
        else:
            is_merged = is_likely & is_short

        is_new = is_merged & ~is_word_gap
        is_word_gap |= is_new
        if not is_new.any() or is_word_gap.all():
            break

    is_local_word_gap = is_short & (probabilities > MEDIUM_PROBABILITY)
    is_local_word_gap |= (lengths < MAX_ENCLOSED_GAP) & _are_enclosed_by_running_text(gaps)
    # A list's numbers and an index's words line up like cells, so only a forced layout splits them.
    is_gutter = expects_gutters & (evidence == GutterEvidence.CERTAIN)
    return np.asarray(is_word_gap | is_local_word_gap & ~is_gutter)


def select_probable_gaps(gaps: RowGaps, probability: NDArray) -> NDArray[np.bool_]:
    """Return whether each gap is short and has a high enough value in the `probability` map.

    Layout is not used: a crack makes gaps line up across a stele's columns, and the gap above a
    note is enclosed by columns. A short segment may be a heading, so its gap needs
    `HIGH_PROBABILITY`.
    """
    lengths, offsets = gaps.sizes.T
    segment_lengths = gaps.segments.lengths[[gaps.left_indices, gaps.right_indices]]
    is_long = segment_lengths.min(axis=0) > MIN_LONG_COLUMN_LENGTH
    min_probabilities = np.where(is_long, MEDIUM_PROBABILITY, HIGH_PROBABILITY)
    is_probable = gaps.sample_minimum(probability) > min_probabilities
    return np.asarray(is_probable & (lengths < MAX_UNSUPPORTED_GAP) & (offsets < MAX_COLUMN_OFFSET))


def _are_enclosed_by_running_text(gaps: RowGaps) -> NDArray[np.bool_]:
    """Return whether long segments pass both above and below the whole of each gap."""
    is_running_text = gaps.segments.lengths > MIN_RUNNING_TEXT_LENGTH
    tree = shapely.STRtree(shapely.linestrings(gaps.segments.endpoints[is_running_text]))
    starts, ends = gaps.endpoints.swapaxes(0, 1)
    points = np.linspace(starts, ends, GAP_SAMPLE_COUNT)
    steps = np.outer(gaps.unclip_distances, (0, 1))
    is_enclosed = np.ones(len(starts), bool)
    for step in (-steps, steps):
        rays = np.stack([points + step, points + MAX_BLOCKING_DISTANCE * step], axis=2)
        hit_indices = tree.query(shapely.linestrings(rays).ravel(), "intersects")[0]
        is_hit = np.isin(np.arange(points[..., 0].size), hit_indices)
        is_enclosed &= is_hit.reshape(GAP_SAMPLE_COUNT, -1).all(axis=0)
    return is_enclosed


def _has_centered_rows(gaps: RowGaps, is_level: NDArray[np.bool_]) -> bool:
    """Return whether merging the gaps with `is_level` gives centered rows of varying length."""
    xs = gaps.segments.endpoints[..., 0] / np.median(gaps.unclip_distances)
    starts, ends = np.transpose(
        [(xs[row[0], 0], xs[row[-1], 1]) for row in gaps.find_chains(is_level)]
    )
    centers = (starts + ends) / 2
    is_centered = np.abs(centers - np.median(centers)) < MAX_CENTER_DEVIATION
    if is_centered.sum() < max(MIN_CENTERED_ROW_COUNT, MIN_CENTERED_ROW_FRACTION * len(centers)):
        return False
    return bool(np.ptp(starts[is_centered]) > MIN_START_RANGE)
