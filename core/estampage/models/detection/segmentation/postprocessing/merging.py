"""Merges the kernels of a line that the gaps between its words have disconnected.

Length constants are in unclip distances, each about a third of the line's thickness.
"""

from collections.abc import Sequence
from itertools import compress

import cv2
import numpy as np
from numpy.typing import NDArray

from estampage.layout.options import Layout
from estampage.models.detection.segmentation.postprocessing.kernels import TextKernel
from estampage.models.detection.segmentation.postprocessing.segments import RowGaps, RowSegments
from estampage.models.detection.segmentation.postprocessing.word_gaps import (
    MAX_GAP,
    select_probable_gaps,
    select_word_gaps,
)

MAX_ROW_THICKNESS_RATIO = 1.6
MAX_COLUMN_THICKNESS_RATIO = 1.33  # lower, because a note or a signature continues a column
MAX_CHARACTER_LENGTH = 4  # a shorter kernel has no direction of its own
MAX_CHARACTER_ASPECT_RATIO = 6
CONNECTOR_WIDTH = 0.7


def merge_line_kernels(
    kernels: Sequence[TextKernel],
    probability: NDArray,
    unclip_distance: NDArray,
    layout: Layout | None = None,
    *,
    merge_columns: bool = True,
) -> list[TextKernel]:
    """Connect the kernels that are parts of the same row or column.

    Columns are connected only on a page of mostly vertical kernels. On a page of rows, they are
    usually the stacked digits of a table, or background edges.

    Args:
        kernels: One image's kernels.
        probability: The map of kernel probabilities.
        unclip_distance: The map of unclip distances.
        layout: The layout to force, or None to infer it.
        merge_columns: Whether to connect columns as well as rows.

    Returns:
        One kernel per line.
    """
    lines = list(kernels)
    if merge_columns and sum(kernel.height - kernel.width for kernel in kernels) > 0:
        is_column = [
            not line.is_horizontal or _is_character(line, unclip_distance) for line in lines
        ]
        transposed = [line.transpose() for line in compress(lines, is_column)]
        merged = _merge_rows(
            transposed, probability.T, unclip_distance.T, layout, is_transposed=True
        )
        lines = [*compress(lines, np.logical_not(is_column)), *(row.transpose() for row in merged)]
        layout = None  # it applies only to the page's main direction
    is_row = [line.is_horizontal for line in lines]
    rows = _merge_rows(list(compress(lines, is_row)), probability, unclip_distance, layout)
    return [*compress(lines, np.logical_not(is_row)), *rows]


def _is_character(kernel: TextKernel, unclip_distance: NDArray) -> bool:
    if kernel.diagonal > MAX_CHARACTER_ASPECT_RATIO * min(kernel.width, kernel.height):
        return False
    return kernel.diagonal < MAX_CHARACTER_LENGTH * kernel.compute_mean(unclip_distance)


def _merge_rows(
    kernels: list[TextKernel],
    probability: NDArray,
    unclip_distance: NDArray,
    layout: Layout | None,
    *,
    is_transposed: bool = False,
) -> list[TextKernel]:
    if len(kernels) < 2:
        return kernels
    segments = RowSegments.from_kernels(kernels, unclip_distance)
    if layout == "single-column":
        gaps = segments.find_gaps(probability.shape[1], MAX_ROW_THICKNESS_RATIO)
        return _connect_chains(kernels, gaps, np.ones(len(gaps.left_indices), bool))
    thickness_ratio = MAX_COLUMN_THICKNESS_RATIO if is_transposed else MAX_ROW_THICKNESS_RATIO
    gaps = segments.find_gaps(MAX_GAP, thickness_ratio)
    if not gaps.left_indices.size:
        return kernels
    if is_transposed and not layout:
        is_merged = select_probable_gaps(gaps, probability)
    else:
        is_merged = select_word_gaps(gaps, probability, expects_gutters=bool(layout))
    return _connect_chains(kernels, gaps, is_merged)


def _connect_chains(
    kernels: Sequence[TextKernel], gaps: RowGaps, is_merged: NDArray[np.bool_]
) -> list[TextKernel]:
    """Return one kernel for each chain of `kernels` that the gaps with `is_merged` link."""
    endpoints, distances = gaps.segments.map_endpoints, gaps.segments.unclip_distances
    return [
        _connect_kernels([kernels[index] for index in chain], endpoints[chain], distances[chain[0]])
        for chain in gaps.find_chains(is_merged)
    ]


def _connect_kernels(
    kernels: Sequence[TextKernel], endpoints: NDArray, unclip_distance: float
) -> TextKernel:
    """Return the union of `kernels`, with lines between their (N, 2, 2) `endpoints`."""
    if len(kernels) == 1:
        return kernels[0]
    left = min(kernel.left for kernel in kernels)
    top = min(kernel.top for kernel in kernels)
    right = max(kernel.left + kernel.width for kernel in kernels)
    bottom = max(kernel.top + kernel.height for kernel in kernels)
    mask = np.zeros((bottom - top, right - left), np.uint8)
    for kernel in kernels:
        shifted = TextKernel(kernel.left - left, kernel.top - top, kernel.mask)
        shifted.crop_map(mask)[kernel.mask] = 1
    connectors = np.rint(endpoints - (left, top)).astype(np.int32).reshape(-1, 2)[1:-1]
    thickness = max(2, round(unclip_distance * CONNECTOR_WIDTH))
    cv2.polylines(
        mask, list(connectors.reshape(-1, 2, 2)), isClosed=False, color=1, thickness=thickness
    )
    return TextKernel(left, top, mask.view(bool))
