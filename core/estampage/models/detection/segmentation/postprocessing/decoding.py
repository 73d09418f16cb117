"""Decodes the maps: threshold, split and merge the kernels, score them, and unclip them."""

import math
from dataclasses import dataclass
from itertools import compress
from typing import Self

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray

from estampage.geometry import Polygon, offset_polygon, to_valid_shapes
from estampage.layout.options import Layout
from estampage.models.detection.segmentation.config import (
    SegmentationDecodingConfig,
    SegmentationNetworkConfig,
)
from estampage.models.detection.segmentation.postprocessing.cells import find_character_cells
from estampage.models.detection.segmentation.postprocessing.kernels import TextKernel, find_kernels
from estampage.models.detection.segmentation.postprocessing.merging import merge_line_kernels
from estampage.models.detection.segmentation.postprocessing.splitting import split_kernel
from estampage.models.detection.segmentation.shrinking import estimate_unclip_distance
from estampage.models.detection.segmentation.targets import decode_unclip_distance
from estampage.models.probabilities import sigmoid
from estampage.results import Detection

MIN_RECTANGULARITY = 0.8  # a polygon that fills this fraction of its rectangle is replaced by it
WORD_SCORE_TOLERANCE = 0.15  # how far below `min_score` a word may be, if its merged row is not
SPLIT_THRESHOLD_STEPS = (0.2, 0.4, 0.6, 0.8)  # fractions of the way from `kernel_threshold` to 1
MAX_ENCODED_DISTANCE = 5  # the magnitude that the network's log-scale distances are clipped to


@dataclass(frozen=True)
class LineMaps:
    """A segmentation network's predictions for one image.

    Attributes:
        probability: The probability that each pixel belongs to a kernel, (H, W).
        unclip_distance: That kernel's unclip distance in map pixels, (H, W).
    """

    probability: NDArray[np.float32]
    unclip_distance: NDArray[np.float32]

    @classmethod
    def from_output(
        cls,
        output: NDArray[np.float32],
        network_config: SegmentationNetworkConfig,
        decoding_config: SegmentationDecodingConfig,
    ) -> Self:
        """Convert a network's raw output.

        Args:
            output: One image's maps, (2 or 3, H, W).
            network_config: Defines the maps.
            decoding_config: Provides `kernel_threshold`. If the network predicts no unclip
                distance, that is estimated from the shape of each kernel.
        """
        probability = sigmoid(output[0])
        if network_config.second_map == "border":
            probability += np.minimum(probability, sigmoid(-output[1]))
            probability /= 2
        if network_config.predicts_unclip_distance:
            encoded = output[2].clip(-MAX_ENCODED_DISTANCE, MAX_ENCODED_DISTANCE)
            unclip_distance = decode_unclip_distance(encoded) / np.float32(network_config.stride)
            return cls(probability, unclip_distance)
        unclip_distance = np.ones_like(probability)
        for kernel in find_kernels(probability > decoding_config.kernel_threshold):
            distance = estimate_unclip_distance(kernel.contour, network_config)
            kernel.crop_map(unclip_distance)[kernel.mask] = distance
        return cls(probability, unclip_distance)


class LineDecoder:
    """Decodes one image's maps. It caches the split kernels for calls with other score ranges.

    Args:
        maps: The network's predictions.
        config: Provides `kernel_threshold` and `merge_words`.
        layout: The layout to force on the page, or None to infer it.
    """

    def __init__(
        self, maps: LineMaps, config: SegmentationDecodingConfig, layout: Layout | None = None
    ) -> None:
        self.maps = maps
        self.config = config
        self.layout = layout
        self._components = list(find_kernels(maps.probability > config.kernel_threshold))
        self._split_components: dict[int, list[TextKernel]] = {}

    def decode_lines(self, min_score: float, max_score: float = math.inf) -> list[Detection]:
        """Return the lines in a score range, with polygons in map pixels.

        Args:
            min_score: The inclusive lower bound.
            max_score: The exclusive upper bound. It applies to the score rounded to three
                decimals, as results store it.
        """
        probability, unclip_distance = self.maps.probability, self.maps.unclip_distance
        tolerance = WORD_SCORE_TOLERANCE if self.config.merge_words else 0
        kernels = [
            kernel
            for index, component in enumerate(self._components)
            if component.compute_mean(probability) >= min_score - tolerance
            for kernel in self._split_component(index)
        ]
        if self.config.merge_words:
            kernels = merge_line_kernels(
                kernels,
                probability,
                unclip_distance,
                self.layout,
                merge_columns=self.config.merge_columns or bool(self.layout),
            )
        scores = [
            _compute_score(kernel, probability, self.config.kernel_threshold) for kernel in kernels
        ]
        lines = [
            Detection(_unclip_contour(kernel.contour, kernel.compute_mean(unclip_distance)), score)
            for kernel, score in zip(kernels, scores, strict=True)
            if score >= min_score
        ]
        if self.config.merge_words and self.layout != "single-column":
            is_confident = np.greater_equal(scores, self.config.min_score)
            lines = self._replace_character_cells(lines, list(compress(kernels, is_confident)))
        return [
            line for line in lines if line.score >= min_score and round(line.score, 3) < max_score
        ]

    def _replace_character_cells(
        self, lines: list[Detection], confident_kernels: list[TextKernel]
    ) -> list[Detection]:
        """Add the tables' one-character cells, with their rows' scores, in place of other lines."""
        probability, threshold = self.maps.probability, self.config.kernel_threshold
        cells = find_character_cells(confident_kernels, probability, self.maps.unclip_distance)
        if not cells:
            return lines
        centers = shapely.points([cell.polygon.mean(axis=0) for cell in cells])
        shapes = to_valid_shapes([line.polygon for line in lines])
        replaced_indices = set(shapely.STRtree(centers).query(shapes, "contains")[0])
        return [line for index, line in enumerate(lines) if index not in replaced_indices] + [
            Detection(cell.polygon, _compute_score(cell.row_kernel, probability, threshold))
            for cell in cells
        ]

    def _split_component(self, index: int) -> list[TextKernel]:
        """Return one kernel for each line in the component at `index`."""
        if index not in self._split_components:
            probability, unclip_distance = self.maps.probability, self.maps.unclip_distance
            threshold = self.config.kernel_threshold
            thresholds = [threshold + step * (1 - threshold) for step in SPLIT_THRESHOLD_STEPS]
            self._split_components[index] = split_kernel(
                self._components[index], probability, unclip_distance, thresholds
            )
        return self._split_components[index]


def _compute_score(kernel: TextKernel, probability: NDArray, threshold: float) -> float:
    """Return the mean probability, without the pixels below `threshold` that merging added."""
    values = kernel.crop_map(probability)[kernel.mask]
    return float(values[values > threshold].mean(dtype=np.float32))


def _unclip_contour(contour: Polygon, distance: float) -> Polygon:
    """Expand a contour to a rotated rectangle, or to a simplified polygon if the line is curved."""
    polygon = max(offset_polygon(contour, distance), key=cv2.contourArea, default=contour)
    rectangle = np.asarray(cv2.boxPoints(cv2.minAreaRect(polygon)), np.float32)
    if cv2.contourArea(polygon) >= MIN_RECTANGULARITY * cv2.contourArea(rectangle):
        return rectangle
    simplified = cv2.approxPolyDP(polygon, distance / 4, closed=True).reshape(-1, 2)
    return np.asarray(simplified, np.float32) if len(simplified) > 3 else rectangle
