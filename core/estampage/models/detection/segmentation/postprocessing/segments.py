"""Kernels as straight segments of rows, and the gaps between consecutive segments.

Length constants are in unclip distances, each about a third of the line's thickness.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import shapely
from numpy.typing import NDArray

from estampage.models.detection.segmentation.postprocessing.kernels import TextKernel

MAX_OVERLAP = 10  # along the row
MAX_VERTICAL_OFFSET = 2.2
VERTICAL_OFFSET_WEIGHT = 2  # against the gap's length, in choosing the nearest segment
GAP_SAMPLE_COUNT = 8
SPACING_OFFSET = 0.1  # limits the reward for ends that line up exactly
SKEW_STEPS = np.linspace(-1, 1, 31)
MAX_SKEW_CORRECTION = 0.05  # radians


@dataclass(frozen=True)
class RowSegments:
    """The horizontal kernels of a page, one per array row.

    Attributes:
        map_endpoints: The middle of the left and right end in map pixels, of shape (N, 2, 2).
        unclip_distances: In map pixels, of shape (N,).
        deskew_matrix: `points @ deskew_matrix` makes the page's rows horizontal.
    """

    map_endpoints: NDArray
    unclip_distances: NDArray
    deskew_matrix: NDArray

    @classmethod
    def from_kernels(cls, kernels: Sequence[TextKernel], unclip_distance: NDArray) -> Self:
        """Measure one or more `kernels`, given the map of unclip distances."""
        distances = np.array([kernel.compute_mean(unclip_distance) for kernel in kernels])
        endpoints = np.array(list(map(_find_endpoints, kernels, distances)))
        skew = _estimate_skew(endpoints, np.median(distances))
        matrix = np.array([[np.cos(skew), -np.sin(skew)], [np.sin(skew), np.cos(skew)]])
        return cls(endpoints, distances, matrix)

    @property
    def endpoints(self) -> NDArray:
        """The deskewed `map_endpoints`."""
        return np.asarray(self.map_endpoints @ self.deskew_matrix)

    @property
    def lengths(self) -> NDArray:
        """Each segment's length along the row, in unclip distances."""
        return np.asarray(np.diff(self.endpoints[..., 0])[:, 0] / self.unclip_distances)

    def find_gaps(self, max_length: float, max_thickness_ratio: float) -> "RowGaps":
        """Pair the segments that are each other's nearest neighbor in a row.

        Args:
            max_length: The longest gap, in unclip distances.
            max_thickness_ratio: Of the thicker segment of a pair to the thinner one.
        """
        starts, ends = self.endpoints.swapaxes(0, 1)
        search_boxes = shapely.box(
            *(ends - np.outer(self.unclip_distances, (MAX_OVERLAP, MAX_VERTICAL_OFFSET))).T,
            *(ends + np.outer(self.unclip_distances, (max_length, MAX_VERTICAL_OFFSET))).T,
        )
        left, right = shapely.STRtree(shapely.points(starts)).query(search_boxes)
        is_ahead = (starts[right, 0] > starts[left, 0]) & (ends[right, 0] > ends[left, 0])
        log_ratios = np.abs(np.log(self.unclip_distances[left] / self.unclip_distances[right]))
        is_candidate = is_ahead & (log_ratios < np.log(max_thickness_ratio))
        left, right = left[is_candidate], right[is_candidate]
        order = np.argsort(np.abs(starts[right] - ends[left]) @ (1, VERTICAL_OFFSET_WEIGHT))
        nearest_to_left = order[np.unique(left[order], return_index=True)[1]]
        nearest_to_right = order[np.unique(right[order], return_index=True)[1]]
        nearest = np.intersect1d(nearest_to_left, nearest_to_right)
        return RowGaps(self, left[nearest], right[nearest])


@dataclass(frozen=True)
class RowGaps:
    """Gaps between two consecutive segments of a row, one per array row.

    Attributes:
        segments: The page's segments.
        left_indices: The index of the segment before each gap.
        right_indices: The index of the segment after it.
    """

    segments: RowSegments
    left_indices: NDArray[np.intp]
    right_indices: NDArray[np.intp]

    @property
    def map_endpoints(self) -> NDArray:
        """Each gap's start and end in map pixels, of shape (N, 2, 2)."""
        endpoints = self.segments.map_endpoints
        return np.stack([endpoints[self.left_indices, 1], endpoints[self.right_indices, 0]], axis=1)

    @property
    def endpoints(self) -> NDArray:
        """The deskewed `map_endpoints`."""
        return np.asarray(self.map_endpoints @ self.segments.deskew_matrix)

    @property
    def unclip_distances(self) -> NDArray:
        """The mean unclip distance of each gap's two segments."""
        distances = self.segments.unclip_distances
        return np.asarray((distances[self.left_indices] + distances[self.right_indices]) / 2)

    @property
    def sizes(self) -> NDArray:
        """Each gap's length and its absolute offset across the row, in unclip distances, (N, 2)."""
        lengths, offsets = np.diff(self.endpoints, axis=1)[:, 0].T / self.unclip_distances
        return np.column_stack([lengths, np.abs(offsets)])

    def find_chains(self, is_linked: NDArray[np.bool_]) -> list[list[int]]:
        """Return the segment indices of each row that the gaps with `is_linked` form, in order."""
        left, right = self.left_indices[is_linked], self.right_indices[is_linked]
        successors = dict(zip(left.tolist(), right.tolist(), strict=True))
        indices = np.arange(len(self.segments.unclip_distances))
        chains = [[int(index)] for index in np.delete(indices, right)]
        for chain in chains:
            while chain[-1] in successors:
                chain.append(successors[chain[-1]])
        return chains

    def sample_minimum(self, values: NDArray) -> NDArray:
        """Return the minimum of the map `values` along each gap."""
        starts, ends = self.map_endpoints.swapaxes(0, 1)
        x, y = np.linspace(starts, ends, GAP_SAMPLE_COUNT).round().astype(int).T
        return np.asarray(values[y, x].min(axis=1))


def _estimate_skew(endpoints: NDArray, unclip_distance: float) -> float:
    """Return the angle of the rows of segments with (N, 2, 2) `endpoints`, in radians.

    The median segment's angle is imprecise if segments are short, as in a table. Within that
    imprecision, the angle is chosen at which the projection profile of the ends is sharpest.
    """
    widths, rises = np.diff(endpoints, axis=1)[:, 0].T
    angle, width = np.quantile(
        [np.arctan2(rises, widths), widths], 0.5, 1, weights=widths**2 + 1e-6, method="inverted_cdf"
    )
    angles = angle + SKEW_STEPS * min(unclip_distance / max(width, 1), MAX_SKEW_CORRECTION)
    ys = np.column_stack([-np.sin(angles), np.cos(angles)]) @ endpoints.reshape(-1, 2).T
    spacings = np.diff(np.sort(ys, axis=1)) / unclip_distance
    return float(angles[np.log(spacings + SPACING_OFFSET).sum(axis=1).argmin()])


def _find_endpoints(kernel: TextKernel, unclip_distance: float) -> list[tuple[float, float]]:
    """Return the kernel's first and last column, each with the mean row of the pixels near it."""
    end_width = 1 + int(unclip_distance)
    left_y = kernel.top + kernel.mask[:, :end_width].nonzero()[0].mean()
    right_y = kernel.top + kernel.mask[:, -end_width:].nonzero()[0].mean()
    return [(kernel.left, left_y), (kernel.left + kernel.width - 1, right_y)]
