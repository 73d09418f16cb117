"""Finds a table's single-character cells, which the network scores low or joins into columns.

The table's confident cells give its rows. Along each row, a peak of the probability map is a cell
if it lines up with those of other rows. Length constants are in unclip distances, each about a
third of the line's thickness.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import NDArray

from estampage.geometry import Polygon, box_to_polygon
from estampage.models.detection.segmentation.postprocessing.kernels import TextKernel
from estampage.models.detection.segmentation.postprocessing.segments import RowSegments

MIN_WORD_LENGTH = 3  # a shorter kernel is one character
MAX_CELL_LENGTH = 30
MIN_COLUMN_CELL_COUNT = 3
ALIGNMENT_TOLERANCE = 1
MAX_COLUMN_NEIGHBOR_DISTANCE = 20  # up and down, within which a column's cells are counted
MAX_ROW_NEIGHBOR_DISTANCE = 150
MAX_ROW_OFFSET = 1.5
MIN_COLUMN_PEAK_COUNT = 3
MIN_WORD_DISTANCE = 3  # from a peak to the words of its row
MIN_PEAK_PROBABILITY = 0.2
MAX_INTERLINE_RATIO = (
    0.8  # of the probability between rows to the peak; above it is a vertical line
)
INTERLINE_OFFSET = 2


@dataclass(frozen=True)
class CharacterCell:
    """A cell's outline in map pixels, and the kernel of a confident cell in the same row."""

    polygon: Polygon
    row_kernel: TextKernel


def find_character_cells(
    kernels: Sequence[TextKernel], probability: NDArray, unclip_distance: NDArray
) -> list[CharacterCell]:
    """Return the cells of one character in the page's tables, whether or not they are in `kernels`.

    Args:
        kernels: The kernels of the page's confident lines.
        probability: The map of kernel probabilities.
        unclip_distance: The map of unclip distances.
    """
    words = [
        kernel
        for kernel in kernels
        if kernel.is_horizontal
        and kernel.width > MIN_WORD_LENGTH * kernel.compute_mean(unclip_distance)
    ]
    if len(words) < MIN_COLUMN_CELL_COUNT:
        return []
    segments = RowSegments.from_kernels(words, unclip_distance)
    endpoints, distances = segments.endpoints, segments.unclip_distances
    lengths = segments.lengths
    indices = np.flatnonzero(lengths < MAX_CELL_LENGTH)
    references = (endpoints[indices, 0], endpoints[indices].mean(axis=1), endpoints[indices, 1])
    is_in_column = np.any(
        [
            _are_in_column(points, distances[indices], MIN_COLUMN_CELL_COUNT)
            for points in references
        ],
        0,
    )

    tree = shapely.STRtree(shapely.linestrings(endpoints))
    is_pending = np.isin(np.arange(len(words)), indices[is_in_column])
    boxes, row_indices = [], []
    for index in np.argsort(-lengths):
        if is_pending[index]:
            center = endpoints[index].mean(axis=0)
            reach = distances[index] * np.array([MAX_ROW_NEIGHBOR_DISTANCE, MAX_ROW_OFFSET])
            neighbors = tree.query(shapely.box(*(center - reach), *(center + reach)))
            is_pending[neighbors] = False
            word, distance = words[index], distances[index]
            half_size = np.array([distance, word.mask.sum() / word.width / 2 + distance + 0.5])
            for start, end in _find_peaks(segments, index, neighbors, probability):
                boxes.append([*(start - half_size), *(end + half_size)])
                row_indices.append(index)
    centers = np.reshape(boxes, (-1, 2, 2)).mean(axis=1)
    to_map = segments.deskew_matrix.T.astype(np.float32)
    return [
        CharacterCell(box_to_polygon(*boxes[index]) @ to_map + 0.5, words[row_indices[index]])
        for index in np.flatnonzero(
            _are_in_column(centers, distances[row_indices], MIN_COLUMN_PEAK_COUNT)
        )
    ]


def _are_in_column(points: NDArray, unclip_distances: NDArray, min_count: int) -> NDArray[np.bool_]:
    """Return whether each of (N, 2) `points` is in a column of at least `min_count` of them."""
    reach = np.outer(unclip_distances, (ALIGNMENT_TOLERANCE, MAX_COLUMN_NEIGHBOR_DISTANCE))
    search_boxes = shapely.box(*(points - reach).T, *(points + reach).T)
    indices, neighbors = shapely.STRtree(shapely.points(points)).query(search_boxes)
    is_supported = np.bincount(indices, minlength=len(points)) >= min_count
    return np.isin(np.arange(len(points)), neighbors[is_supported[indices]])


def _find_peaks(
    segments: RowSegments, index: int, row_indices: NDArray, probability: NDArray
) -> Iterator[NDArray]:
    """Yield the deskewed (2, 2) ends of each peak between the words of segment `index`'s row."""
    endpoints = segments.map_endpoints[row_indices] @ segments.deskew_matrix
    distance = np.median(segments.unclip_distances[row_indices])
    center_x = (segments.map_endpoints[index].mean(axis=0) @ segments.deskew_matrix)[0]
    center_y = np.median(endpoints[..., 1])
    reach = round(MAX_ROW_NEIGHBOR_DISTANCE * distance)
    xs = center_x + np.arange(-reach, reach)
    ys = center_y + distance * np.array([-INTERLINE_OFFSET, 0, INTERLINE_OFFSET])
    points = np.stack(np.meshgrid(xs, ys), axis=-1) @ segments.deskew_matrix.T
    columns, rows = np.rint(points).astype(int).clip(0, np.subtract(probability.shape[::-1], 1)).T
    above, profile, below = probability[rows, columns].T

    edges = np.flatnonzero(np.diff(profile > MIN_PEAK_PROBABILITY, prepend=False, append=False))
    for start, stop in edges.reshape(-1, 2):
        peak_index = start + profile[start:stop].argmax()
        left, right = xs[start:stop][profile[start:stop] > profile[peak_index] / 2][[0, -1]]
        word_distances = np.maximum(endpoints[:, 0, 0] - right, left - endpoints[:, 1, 0])
        if (
            right - left < MIN_WORD_LENGTH * distance
            and word_distances.min() > MIN_WORD_DISTANCE * distance
            and max(above[peak_index], below[peak_index])
            < MAX_INTERLINE_RATIO * profile[peak_index]
        ):
            yield np.array([[left, center_y], [right, center_y]])
