"""Splits kernels that hold several lines: lines that touch, or a column and its notes.

Length constants are in unclip distances, each about a third of the line's thickness.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from estampage.imaging.arcs import fit_arc
from estampage.models.detection.segmentation.postprocessing.kernels import TextKernel, find_kernels

MIN_TWO_LINE_THICKNESS = 2  # a thinner kernel holds one line
MIN_PART_LENGTH = 4  # a shorter part is a fragment of a line, not another line
MIN_TOTAL_LENGTH_RATIO = 1.05  # parts this much longer in sum than their kernel lie side by side
MIN_COLUMN_ASPECT_RATIO = 3
MIN_NOTE_LENGTH = 1.5
MAX_NOTE_THICKNESS_RATIO = 0.85  # relative to the column that the note interrupts


def split_kernel(
    kernel: TextKernel, probability: NDArray, unclip_distance: NDArray, thresholds: Sequence[float]
) -> list[TextKernel]:
    """Return one kernel for each line in `kernel`. The arguments are `split_touching_lines`'s."""
    if min(kernel.rectangle_size) < MIN_TWO_LINE_THICKNESS * kernel.compute_mean(unclip_distance):
        return [kernel]
    return [
        line
        for part in split_at_interlinear_notes(kernel, unclip_distance)
        for line in split_touching_lines(part, probability, unclip_distance, thresholds)
    ]


def split_at_interlinear_notes(kernel: TextKernel, unclip_distance: NDArray) -> list[TextKernel]:
    """Cut a column above and below each double-column note, where it forks into two thin columns.

    Args:
        kernel: Any kernel. One that is not a column is returned whole.
        unclip_distance: The map of unclip distances, which measures the text's local thickness.
    """
    if kernel.height < MIN_COLUMN_ASPECT_RATIO * kernel.width:
        return [kernel]
    mean_distance = kernel.compute_mean(unclip_distance)
    runs_per_row = (np.diff(kernel.mask, axis=1, prepend=False) & kernel.mask).sum(axis=1)
    is_forked = runs_per_row > 1
    fork_ranges = np.flatnonzero(np.diff(is_forked, prepend=False, append=False)).reshape(-1, 2)
    if not len(fork_ranges):
        return [kernel]

    distance_sums = (kernel.crop_map(unclip_distance) * kernel.mask).sum(axis=1, dtype=float)
    row_distances = distance_sums / kernel.mask.sum(axis=1)
    max_note_distance = MAX_NOTE_THICKNESS_RATIO * np.quantile(row_distances, 0.9)
    cut_height = max(1, round(mean_distance))  # unclipping the parts covers the cut again
    mask = kernel.mask.copy()
    for start, end in fork_ranges:
        is_thin = row_distances[start:end].mean() < max_note_distance
        if is_thin and end - start > MIN_NOTE_LENGTH * mean_distance:
            mask[max(0, start - cut_height) : start] = False
            mask[end : end + cut_height] = False
    return list(find_kernels(mask, kernel.left, kernel.top))


def split_touching_lines(
    kernel: TextKernel, probability: NDArray, unclip_distance: NDArray, thresholds: Sequence[float]
) -> list[TextKernel]:
    """Separate neighboring lines that low-probability pixels connect.

    The kernel is split at the first threshold at which it falls into parts that lie side by side.
    Parts that lie end to end belong to one line, so they never cause a split.

    Args:
        kernel: The kernel to split.
        probability: The map of kernel probabilities.
        unclip_distance: The map of unclip distances.
        thresholds: The probability thresholds to try, in ascending order.
    """
    min_length = MIN_PART_LENGTH * kernel.compute_mean(unclip_distance)
    for index, threshold in enumerate(thresholds):
        mask = kernel.mask & (kernel.crop_map(probability) > threshold)
        components = find_kernels(mask, kernel.left, kernel.top)
        parts = [part for part in components if part.diagonal > min_length]
        if len(parts) < 2:  # skips computing `length`, which is slow
            continue
        parts = [part for part in parts if part.length > min_length]
        if len(parts) > 1 and _are_side_by_side(parts, kernel):
            higher_thresholds = thresholds[index + 1 :]
            return [
                line
                for part in parts
                for line in split_touching_lines(
                    part, probability, unclip_distance, higher_thresholds
                )
            ]
    return [kernel]


def _are_side_by_side(parts: Sequence[TextKernel], kernel: TextKernel) -> bool:
    """Return whether the `parts` of `kernel` are longer in sum than it, along its line or arc."""
    if sum(part.length for part in parts) <= MIN_TOTAL_LENGTH_RATIO * kernel.length:
        return False
    if not (arc := fit_arc(kernel.contour)):
        return True
    total_length = sum(np.ptp(arc.unwrap_points(part.contour)[:, 0]) for part in parts)
    return bool(total_length > MIN_TOTAL_LENGTH_RATIO * arc.span_radians * arc.radius)
