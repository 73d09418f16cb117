"""Text kernels: the connected components of a thresholded probability map."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from estampage.geometry import Polygon

MIN_KERNEL_AREA = 6  # map pixels
MIN_CONTOUR_SIDE = 0.5  # map pixels


@dataclass(frozen=True)
class TextKernel:
    """A connected set of map pixels.

    Attributes:
        left: The map column of the mask's first column.
        top: The map row of the mask's first row.
        mask: The pixels, within their bounding box, (height, width).
    """

    left: int
    top: int
    mask: NDArray[np.bool_]

    def crop_map(self, values: NDArray) -> NDArray:
        """Return a writable view of the map `values` on the kernel's bounding box."""
        return values[self.top : self.top + self.height, self.left : self.left + self.width]

    def compute_mean(self, values: NDArray) -> float:
        """Return the mean of the map `values` over the kernel's pixels."""
        pixels = self.crop_map(values)[self.mask]
        return float(pixels.sum(dtype=np.float32)) / pixels.size  # faster than `mean`

    def transpose(self) -> "TextKernel":
        """Return this kernel on the transposed map."""
        return TextKernel(self.top, self.left, self.mask.T)

    @property
    def is_horizontal(self) -> bool:
        """Whether the bounding box is at least as wide as it is high."""
        return self.width >= self.height

    @property
    def height(self) -> int:
        """The height of the bounding box."""
        return self.mask.shape[0]

    @property
    def width(self) -> int:
        """The width of the bounding box."""
        return self.mask.shape[1]

    @property
    def diagonal(self) -> float:
        """The diagonal of the bounding box: a cheap upper bound on `length`."""
        return math.hypot(self.height, self.width)

    @property
    def length(self) -> float:
        """The longer side of the minimum-area rectangle."""
        return max(self.rectangle_size)

    @cached_property
    def rectangle_size(self) -> Sequence[float]:
        """The two sides of the minimum-area rectangle."""
        return cv2.minAreaRect(self.contour)[1]

    @cached_property
    def contour(self) -> Polygon:
        """The outer contour through pixel centers, or a thin rectangle if that has no area."""
        contours, _ = cv2.findContours(
            self.mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
        )
        origin = np.array([self.left + 0.5, self.top + 0.5])
        contour = (max(contours, key=cv2.contourArea).reshape(-1, 2) + origin).astype(np.float32)
        if cv2.contourArea(contour) > 0:
            return contour
        center, (width, height), angle = cv2.minAreaRect(contour)
        size = (max(width, MIN_CONTOUR_SIDE), max(height, MIN_CONTOUR_SIDE))
        return np.asarray(cv2.boxPoints((center, size, angle)))


def find_kernels(mask: NDArray[np.bool_], left: int = 0, top: int = 0) -> Iterator[TextKernel]:
    """Yield the 4-connected components of `mask` that have at least `MIN_KERNEL_AREA` pixels.

    Args:
        mask: A thresholded map, or a crop of one.
        left: The map column of the mask's first column.
        top: The map row of the mask's first row.
    """
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8), connectivity=4)
    for label, (x, y, width, height, area) in enumerate(stats.tolist()):
        if label != 0 and area >= MIN_KERNEL_AREA:  # label 0 is the background
            yield TextKernel(left + x, top + y, labels[y : y + height, x : x + width] == label)
