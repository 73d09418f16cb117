"""Line detection with a segmentation network, by fusion of its maps across two scales."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from estampage.geometry import snap_to_pixel_bounds
from estampage.imaging.conversion import RGBImage
from estampage.inference.detection.direction import correct_direction
from estampage.inference.detection.strategy import MIN_DIAGNOSTIC_SCORE, RawDetections
from estampage.inference.detection.windows import (
    InferenceWindow,
    compute_scale_weight,
    predict_windows,
    select_fallback_window,
    select_first_window,
)
from estampage.inference.runtimes.base import Runtime
from estampage.inference.tiling import predict_tiles
from estampage.layout.options import Layout
from estampage.models.config import SegmentationModelConfig
from estampage.models.detection.segmentation.postprocessing.decoding import LineDecoder, LineMaps
from estampage.results import Detection, Direction

MAX_SECOND_INPUT_PIXELS = 1_600_000
MAX_DIAGNOSTIC_MAP_PIXELS = 1_600_000  # a larger probability map is subsampled
MIN_PROPOSAL_PROBABILITY = 0.5  # the second window covers every kernel pixel above this
WINDOW_PADDING = 32  # around those pixels, in map pixels of the second window
TILE_CONTEXT = 96  # input pixels
ZOOM_RANGE = (0.4, 4.0)  # of the second window relative to the first
MIN_ZOOM_CHANGE = 1.2  # a second window at the same scale would repeat the first one's errors


@dataclass(frozen=True)
class WindowMaps:
    """A segmentation network's maps, which span `window`."""

    window: InferenceWindow
    maps: LineMaps

    @property
    def pixel_size(self) -> NDArray[np.float64]:
        """The (width, height) of a map pixel in image pixels."""
        return np.divide(self.window.size, self.maps.probability.shape[::-1])

    def to_image_coordinates(self, detections: Sequence[Detection]) -> list[Detection]:
        """Convert `detections` from map pixels to image pixels."""
        pixel_size, min_xy = self.pixel_size, self.window.min_xy
        return [
            replace(detection, polygon=(detection.polygon * pixel_size + min_xy).astype(np.float32))
            for detection in detections
        ]


@dataclass(frozen=True)
class LineDetectionStrategy:
    """The `DetectionStrategy` of the "segmentation" family.

    Attributes:
        config: The model's configuration.
        runtime: The model's network.
        include_diagnostics: Whether to return low-score detections and probability maps.
        direction: The direction that the lines must have, or None to infer it.
        layout: The page's layout, which decides where a row is split, or None to infer it.
    """

    config: SegmentationModelConfig
    runtime: Runtime
    include_diagnostics: bool = False
    direction: Direction | None = None
    layout: Layout | None = None

    def detect_multiscale(self, images: Sequence[RGBImage]) -> list[RawDetections]:
        """Return each image's lines, from two windows if the model has a target thickness."""
        input_size = self.config.decoding.input_size
        first_windows = [select_first_window(image, input_size) for image in images]
        first_predictions = self._predict_maps(images, first_windows)
        target_distance = self.config.target_unclip_distance
        if not target_distance:
            return [
                self._decode_lines(image, first, [first.window])
                for image, first in zip(images, first_predictions, strict=True)
            ]

        second_windows = [
            select_second_window(first, target_distance) for first in first_predictions
        ]
        second_predictions = self._predict_maps(images, second_windows)
        return [
            self._decode_lines(
                image,
                fuse_window_maps(first, second, target_distance),
                [first.window, second.window],
            )
            for image, first, second in zip(
                images, first_predictions, second_predictions, strict=True
            )
        ]

    def detect_tiled(self, image: RGBImage) -> RawDetections:
        """Return the lines of the tiles' stitched maps, so that no line is split at a seam."""
        stride = self.config.network.stride
        map_height, map_width = (math.ceil(side / stride) for side in image.shape[:2])
        probability, unclip_distance = np.empty((2, map_height, map_width), np.float16)
        for tile in predict_tiles(self.runtime, image, TILE_CONTEXT):
            tile_maps = self._convert_output(tile.output)
            left, top, right, bottom = np.ceil(tile.inner_xyxy / stride).astype(int)
            x, y = (tile.inner_xyxy[:2] - tile.input_xyxy[:2]) // stride
            tile_slice = np.s_[y : y + bottom - top, x : x + right - left]
            probability[top:bottom, left:right] = tile_maps.probability[tile_slice]
            unclip_distance[top:bottom, left:right] = tile_maps.unclip_distance[tile_slice]
        window = InferenceWindow.from_image_size(map_width * stride, map_height * stride)
        prediction = WindowMaps(window, LineMaps(probability, unclip_distance))
        return self._decode_lines(image, prediction, [window])

    def _predict_maps(
        self, images: Sequence[RGBImage], windows: Sequence[InferenceWindow]
    ) -> list[WindowMaps]:
        outputs = predict_windows(self.runtime, images, windows)
        return [
            WindowMaps(window, self._convert_output(output))
            for window, output in zip(windows, outputs, strict=True)
        ]

    def _convert_output(self, output: NDArray[np.float32]) -> LineMaps:
        return LineMaps.from_output(output, self.config.network, self.config.decoding)

    def _decode_lines(
        self, image: RGBImage, prediction: WindowMaps, windows: list[InferenceWindow]
    ) -> RawDetections:
        min_score = self.config.decoding.min_score
        decoder = LineDecoder(prediction.maps, self.config.decoding, self.layout)
        detections = prediction.to_image_coordinates(decoder.decode_lines(min_score))
        detections = correct_direction(image, detections, self.direction)
        if not self.include_diagnostics:
            return RawDetections(detections, windows)
        low_score_detections = prediction.to_image_coordinates(
            decoder.decode_lines(MIN_DIAGNOSTIC_SCORE, max_score=min_score)
        )
        probability = prediction.maps.probability
        step = 1 + int(np.sqrt(probability.size / MAX_DIAGNOSTIC_MAP_PIXELS))
        probability_map = prediction.window, probability[::step, ::step].astype(np.float32)
        return RawDetections(detections, windows, low_score_detections, [probability_map])


def select_second_window(first: WindowMaps, target_unclip_distance: float) -> InferenceWindow:
    """Select the window that contains the text, scaled to the network's target thickness.

    Args:
        first: The prediction for the whole image.
        target_unclip_distance: The unclip distance of a line of that thickness, in map pixels.

    Returns:
        The window, with at most about `MAX_SECOND_INPUT_PIXELS` of input.
    """
    is_text = first.maps.probability > MIN_PROPOSAL_PROBABILITY
    if not is_text.any():
        return select_fallback_window(first.window)

    distances = np.sort(first.maps.unclip_distance[is_text])
    # Thick lines have more pixels, so the median weights each of their pixels less.
    cumulative_weights = np.cumsum(distances**-1.5)
    median_distance = distances[np.searchsorted(cumulative_weights, cumulative_weights[-1] / 2)]
    zoom = _constrain_zoom(target_unclip_distance / median_distance)

    left, top, width, height = cv2.boundingRect(is_text.view(np.uint8))
    padding = WINDOW_PADDING / zoom + distances[-1]
    min_xy = (np.array([left, top]) - padding) * first.pixel_size
    max_xy = (np.array([left + width, top + height]) + padding) * first.pixel_size
    min_xy, max_xy = snap_to_pixel_bounds(min_xy, max_xy, first.window.size)
    size = max_xy - min_xy
    scale = min(zoom * first.window.scale, np.sqrt(MAX_SECOND_INPUT_PIXELS / size.prod()))
    return InferenceWindow.from_scale(min_xy, size, scale)


def fuse_window_maps(
    first: WindowMaps, second: WindowMaps, target_unclip_distance: float
) -> WindowMaps:
    """Average two predictions, weighting each per pixel by how well its scale suits the line.

    Args:
        first: The prediction for the whole image.
        second: The prediction for the window that contains the text.
        target_unclip_distance: The unclip distance, in map pixels, at which the network is most
            accurate.

    Returns:
        Maps that span the second window, at the finer of the two resolutions.
    """
    window = second.window
    pixel_size = np.minimum(first.pixel_size, second.pixel_size)
    width, height = np.ceil(window.size / pixel_size - 1e-6).astype(int)
    first_maps, first_zoom = _resample_maps(first, window, width, height)
    second_maps, second_zoom = _resample_maps(second, window, width, height)
    first_probability, second_probability = first_maps.probability, second_maps.probability
    first_distance, second_distance = first_maps.unclip_distance, second_maps.unclip_distance
    mean_log_distance = _average_maps(
        np.log(first_distance), np.log(second_distance), first_probability**2, second_probability**2
    )
    first_weight, second_weight = (
        compute_scale_weight(mean_log_distance - math.log(zoom * target_unclip_distance))
        for zoom in (first_zoom, second_zoom)
    )
    fused_maps = LineMaps(
        _average_maps(first_probability, second_probability, first_weight, second_weight),
        _average_maps(
            first_distance,
            second_distance,
            first_weight * first_probability,
            second_weight * second_probability,
        ),
    )
    return WindowMaps(window, fused_maps)


def _average_maps(
    first: NDArray, second: NDArray, first_weight: NDArray, second_weight: NDArray
) -> NDArray[np.float32]:
    """Return the per-pixel weighted mean of two float32 maps, in one pass."""
    # OpenCV adds 1e-5 to the sum of the weights, so they are scaled to make that negligible.
    mean = cv2.blendLinear(first, second, first_weight * 1e12 + 1, second_weight * 1e12 + 1)
    return np.asarray(mean, np.float32)


def _constrain_zoom(zoom: float) -> float:
    """Clip `zoom` to `ZOOM_RANGE`, and keep it at least `MIN_ZOOM_CHANGE` away from 1."""
    if 1 / MIN_ZOOM_CHANGE < zoom < MIN_ZOOM_CHANGE:
        return MIN_ZOOM_CHANGE if zoom > 1 else 1 / MIN_ZOOM_CHANGE
    return float(np.clip(zoom, *ZOOM_RANGE))


def _resample_maps(
    source: WindowMaps, window: InferenceWindow, width: int, height: int
) -> tuple[LineMaps, float]:
    """Return the maps on a `width` by `height` grid over `window`, and their magnification."""
    step_xy = window.size / (width, height) / source.pixel_size
    offset_xy = (window.min_xy - source.window.min_xy) / source.pixel_size
    grid_to_source = np.column_stack([np.diag(step_xy), offset_xy + step_xy / 2 - 0.5])

    def resample_map(values: NDArray) -> NDArray:
        return cv2.warpAffine(
            values,
            grid_to_source,
            (width, height),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )

    zoom = float(step_xy.prod() ** -0.5)
    maps = source.maps
    return LineMaps(resample_map(maps.probability), resample_map(maps.unclip_distance) * zoom), zoom
