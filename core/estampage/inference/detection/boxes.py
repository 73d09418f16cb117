"""Word and character detection with a YOLO network, by weighted fusion of boxes across scales."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from estampage.geometry import box_to_polygon, get_box_centers, get_box_sizes, snap_to_pixel_bounds
from estampage.imaging.conversion import RGBImage
from estampage.inference.detection.strategy import (
    MIN_DIAGNOSTIC_SCORE,
    ProbabilityMap,
    RawDetections,
)
from estampage.inference.detection.windows import (
    InferenceWindow,
    compute_scale_weight,
    predict_windows,
    select_fallback_window,
    select_first_window,
)
from estampage.inference.result_builder import SCORE_DECIMALS
from estampage.inference.runtimes.base import Runtime
from estampage.inference.tiling import TilePrediction, predict_tiles
from estampage.layout.options import Layout
from estampage.models.config import YoloModelConfig
from estampage.models.detection.yolo.config import STRIDES
from estampage.models.detection.yolo.decoding import (
    ScoredBoxes,
    compute_score_map,
    decode_boxes,
    merge_overlapping_boxes,
)
from estampage.models.detection.yolo.spectral_score import rescore_boxes
from estampage.results import Detection, Direction

MAX_WINDOW_COUNT = 4
MAX_WINDOW_INPUT_PIXELS = 4_000_000
SMALL_WINDOW_INPUT_PIXELS = 250_000  # a smaller input is also predicted at the adjacent scales
SCALE_STEP = 1.25
MIN_PROPOSAL_SCORE = 0.2  # the next window covers every box above this score
WINDOW_PADDING = 4  # around those boxes, in text thicknesses
TILE_CONTEXT = 128  # input pixels
MIN_SEAM_DISTANCE = 8  # input pixels; a box closer to a tile's interior edge may be truncated
SCORE_MAP_STRIDE = STRIDES[0]


@dataclass(frozen=True)
class WindowBoxes:
    """A YOLO network's prediction for one window.

    Attributes:
        window: The window.
        boxes: The boxes after non-maximum suppression, in image pixels.
        output: The network's output, of shape (anchors, 5): a score logit and an xyxy box.
    """

    window: InferenceWindow
    boxes: ScoredBoxes
    output: NDArray[np.float32]

    def compute_probabilities(self) -> NDArray[np.float32]:
        """Return the window's score map, with one cell per `SCORE_MAP_STRIDE` input pixels."""
        return compute_score_map(self.output, *self.window.input_size)


@dataclass(frozen=True)
class BoxDetectionStrategy:
    """The `DetectionStrategy` of the "boxes" family.

    Attributes:
        config: The model's configuration.
        runtime: The model's network.
        include_diagnostics: Whether to return low-score detections and probability maps.
        direction: Unused: a box does not depend on the text direction.
        layout: Unused, likewise.
    """

    config: YoloModelConfig
    runtime: Runtime
    include_diagnostics: bool = False
    direction: Direction | None = None
    layout: Layout | None = None

    def detect_multiscale(self, images: Sequence[RGBImage]) -> list[RawDetections]:
        """Return each image's boxes, fused over at most `MAX_WINDOW_COUNT` windows."""
        decoding = self.config.decoding
        batch_detections = []
        for image, predictions in zip(images, self._predict_all_windows(images), strict=True):
            if decoding.target_thickness:
                boxes = fuse_window_boxes(
                    predictions, decoding.target_thickness, decoding.nms_iou_threshold
                )
            else:
                boxes = predictions[0].boxes
            windows = [prediction.window for prediction in predictions]
            probability_maps = [
                (prediction.window, prediction.compute_probabilities())
                for prediction in predictions
                if self.include_diagnostics
            ]
            batch_detections.append(self._build_detections(boxes, image, windows, probability_maps))
        return batch_detections

    def detect_tiled(self, image: RGBImage) -> RawDetections:
        """Return the merged boxes of all tiles, each from the tiles that contain it whole."""
        height, width = image.shape[:2]
        map_shape = math.ceil(height / SCORE_MAP_STRIDE), math.ceil(width / SCORE_MAP_STRIDE)
        score_map = np.zeros(map_shape, np.float32)
        tile_boxes = []
        for tile in predict_tiles(self.runtime, image, TILE_CONTEXT):
            window = InferenceWindow.from_scale(
                tile.input_xyxy[:2], get_box_sizes(tile.input_xyxy), scale=1
            )
            prediction = self._decode_output(window, tile.output)
            tile_boxes.append(_drop_boxes_at_seams(prediction.boxes, tile, width, height))
            if self.include_diagnostics:
                _accumulate_score_map(score_map, prediction)
        boxes = merge_overlapping_boxes(
            _concatenate_boxes(tile_boxes), self.config.decoding.nms_iou_threshold, add_scores=False
        )
        image_window = InferenceWindow.from_image_size(width, height)
        return self._build_detections(boxes, image, [image_window], [(image_window, score_map)])

    def _predict_all_windows(self, images: Sequence[RGBImage]) -> list[list[WindowBoxes]]:
        """Predict in rounds, so that the windows of different images can be batched."""
        decoding = self.config.decoding
        predictions: list[list[WindowBoxes]] = [[] for _ in images]
        pending_windows = {
            index: select_first_window(image, decoding.input_size)
            for index, image in enumerate(images)
        }
        while pending_windows:
            indices, windows = list(pending_windows), list(pending_windows.values())
            outputs = predict_windows(self.runtime, [images[index] for index in indices], windows)
            pending_windows = {}
            for index, window, output in zip(indices, windows, outputs, strict=True):
                predictions[index].append(self._decode_output(window, output))
                if decoding.target_thickness and (
                    next_window := select_next_window(predictions[index], decoding.target_thickness)
                ):
                    pending_windows[index] = next_window
        return predictions

    def _decode_output(self, window: InferenceWindow, output: NDArray[np.float32]) -> WindowBoxes:
        boxes = decode_boxes(output, self.config.decoding.nms_iou_threshold)
        scale_xy = np.divide(window.size, window.input_size)
        image_xyxy = boxes.xyxy * np.tile(scale_xy, 2) + np.tile(window.min_xy, 2)
        return WindowBoxes(window, ScoredBoxes(image_xyxy, boxes.scores), output)

    def _build_detections(
        self,
        boxes: ScoredBoxes,
        image: RGBImage,
        windows: list[InferenceWindow],
        probability_maps: list[ProbabilityMap],
    ) -> RawDetections:
        decoding = self.config.decoding
        if decoding.sc_score:
            boxes = rescore_boxes(boxes, image, decoding.sc_score)
        is_accepted = boxes.scores >= decoding.min_score
        detections = _to_detections(boxes.select(is_accepted))
        if not self.include_diagnostics:
            return RawDetections(detections, windows)
        # The rounded score must be below the threshold too, because that is what a result stores.
        is_low_score = (
            ~is_accepted
            & (boxes.scores >= MIN_DIAGNOSTIC_SCORE)
            & (boxes.scores.round(SCORE_DECIMALS) < decoding.min_score)
        )
        low_score_detections = _to_detections(boxes.select(is_low_score))
        return RawDetections(detections, windows, low_score_detections, probability_maps)


def select_next_window(
    predictions: Sequence[WindowBoxes], target_thickness: float
) -> InferenceWindow | None:
    """Select a window around the last prediction's boxes, at a scale that was not yet used.

    The scale brings the median box to `target_thickness`. If the input is small, one `SCALE_STEP`
    up and one down are used as well.

    Args:
        predictions: The image's predictions so far. The first covers the whole image.
        target_thickness: The box thickness, in input pixels, at which the network is most accurate.

    Returns:
        The window, or None if no further window is needed.
    """
    if len(predictions) == MAX_WINDOW_COUNT:
        return None
    first_window, last_boxes = predictions[0].window, predictions[-1].boxes
    proposals = last_boxes.select(last_boxes.scores > MIN_PROPOSAL_SCORE)
    if not proposals.scores.size:
        return select_fallback_window(first_window) if len(predictions) == 1 else None

    median_thickness = float(
        np.quantile(proposals.thicknesses, 0.5, weights=proposals.scores**2, method="inverted_cdf")
    )
    padding = WINDOW_PADDING * median_thickness
    min_xy, max_xy = snap_to_pixel_bounds(
        proposals.xyxy[:, :2].min(axis=0) - padding,
        proposals.xyxy[:, 2:].max(axis=0) + padding,
        first_window.size,
    )
    size = max_xy - min_xy
    max_scale = np.sqrt(MAX_WINDOW_INPUT_PIXELS / size.prod())
    target_scale = min(target_thickness / max(median_thickness, 1), max_scale)
    zooms: list[float]
    if size.prod() * target_scale**2 < SMALL_WINDOW_INPUT_PIXELS:
        zooms, min_log_distance = [1, SCALE_STEP, 1 / SCALE_STEP], np.log(SCALE_STEP) / 2
    else:
        zooms, min_log_distance = [1], np.log(SCALE_STEP)
    used_scales = [prediction.window.scale for prediction in predictions]
    for zoom in zooms:
        window = InferenceWindow.from_scale(min_xy, size, zoom * target_scale)
        if all(abs(np.log(window.scale / scale)) > min_log_distance for scale in used_scales):
            return window
    return None


def fuse_window_boxes(
    predictions: Sequence[WindowBoxes], target_thickness: float, iou_threshold: float
) -> ScoredBoxes:
    """Fuse the boxes of one image's windows.

    A fused score is the weighted mean over the windows that cover the box, where a window that
    missed it counts as 0. A window's weight is highest if it has the box at `target_thickness`.

    Args:
        predictions: The prediction of each window.
        target_thickness: The box thickness, in input pixels, at which the network is most accurate.
        iou_threshold: The IoU above which two boxes are merged.

    Returns:
        The fused boxes in image pixels.
    """
    boxes = _concatenate_boxes([prediction.boxes for prediction in predictions])
    box_counts = [len(prediction.boxes.scores) for prediction in predictions]
    source_indices = np.repeat(np.arange(len(predictions)), box_counts)  # each box's window
    centers, thicknesses = get_box_centers(boxes.xyxy), boxes.thicknesses.clip(min=1e-3)
    weights = np.zeros((len(predictions), len(boxes.scores)))
    for index, prediction in enumerate(predictions):
        is_covered = prediction.window.contains_points(centers) | (source_indices == index)
        log_thickness_ratios = np.log(thicknesses * prediction.window.scale / target_thickness)
        weights[index, is_covered] = compute_scale_weight(log_thickness_ratios)[is_covered]
    source_weights = weights[source_indices, np.arange(len(source_indices))] / weights.sum(axis=0)
    weighted_boxes = ScoredBoxes(boxes.xyxy, boxes.scores * source_weights)
    return merge_overlapping_boxes(weighted_boxes, iou_threshold, add_scores=True)


def _drop_boxes_at_seams(
    boxes: ScoredBoxes, tile: TilePrediction, image_width: int, image_height: int
) -> ScoredBoxes:
    """Drop the boxes near a tile edge that is not an image edge, since they may be truncated."""
    edge_distances = (boxes.xyxy - tile.input_xyxy) * (1, 1, -1, -1)
    is_interior_edge = tile.inner_xyxy != (0, 0, image_width, image_height)
    is_truncated = ((edge_distances < MIN_SEAM_DISTANCE) & is_interior_edge).any(axis=1)
    return boxes.select(~is_truncated)


def _accumulate_score_map(score_map: NDArray[np.float32], prediction: WindowBoxes) -> None:
    """Raise `score_map` in place to the scores of a tile's `prediction`."""
    left, top = prediction.window.min_xy // SCORE_MAP_STRIDE
    width, height = prediction.window.size // SCORE_MAP_STRIDE
    target = score_map[top : top + height, left : left + width]
    tile_scores = prediction.compute_probabilities()[: target.shape[0], : target.shape[1]]
    np.maximum(target, tile_scores, out=target)


def _concatenate_boxes(box_groups: Sequence[ScoredBoxes]) -> ScoredBoxes:
    return ScoredBoxes(
        np.concatenate([boxes.xyxy for boxes in box_groups]),
        np.concatenate([boxes.scores for boxes in box_groups]),
    )


def _to_detections(boxes: ScoredBoxes) -> list[Detection]:
    return [
        Detection(box_to_polygon(*xyxy), score)
        for xyxy, score in zip(boxes.xyxy.tolist(), boxes.scores.tolist(), strict=True)
    ]
