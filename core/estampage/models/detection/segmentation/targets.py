"""Target maps of the segmentation family (DRA-Net, section 3.3; poster paper, section 3.2)."""

from collections.abc import Sequence
from enum import IntEnum

import cv2
import numpy as np
from numpy.typing import NDArray

from estampage.annotations import Label
from estampage.geometry import Polygon, compute_thickness, fill_polygon
from estampage.models.detection.segmentation.config import SegmentationNetworkConfig
from estampage.models.detection.segmentation.shrinking import (
    compute_centerline_band,
    shrink_polygon,
)

MIN_LINE_THICKNESS = 5.0  # input pixels; thinner lines are ignored
REFERENCE_UNCLIP_DISTANCE = 8.0  # input pixels; a typical distance, which is encoded as zero
MIN_THRESHOLD = 0.3
MAX_THRESHOLD = 0.7
SMALL_LINE_AREA = 4000  # square input pixels
MAX_LOSS_WEIGHT = 3.0


class TargetMap(IntEnum):
    """The channels of the array that `build_segmentation_targets` returns."""

    KERNEL = 0  # 1 inside a kernel
    LOSS_MASK = 1  # 0 at the pixels that the loss ignores
    AUXILIARY = 2  # the threshold, 0 where unsupervised; or 1 between a kernel and its polygon
    UNCLIP_DISTANCE = 3  # inside a kernel, the encoded distance to its polygon
    LOSS_WEIGHT = 4  # above 1 on small lines, which count as much in the metrics as large ones


def encode_unclip_distance(distance: float) -> float:
    """Convert a distance in input pixels to the logarithmic scale that the network regresses."""
    return float(np.log(distance / REFERENCE_UNCLIP_DISTANCE))


def decode_unclip_distance(encoded: NDArray[np.float32]) -> NDArray[np.float32]:
    """Invert `encode_unclip_distance`, elementwise."""
    return np.exp(encoded) * np.float32(REFERENCE_UNCLIP_DISTANCE)


def build_segmentation_targets(
    labels: Sequence[Label], width: int, height: int, config: SegmentationNetworkConfig
) -> NDArray[np.float32]:
    """Rasterize a training crop's labels.

    Where a line overlaps an ignored region, the line is supervised.

    Args:
        labels: In pixels of the crop.
        width: The crop's width, in pixels.
        height: The crop's height, in pixels.
        config: Defines the maps and their stride.

    Returns:
        (5, height / stride, width / stride), indexed by `TargetMap`.
    """
    maps = np.zeros((len(TargetMap), height // config.stride, width // config.stride), np.float32)
    maps[[TargetMap.LOSS_MASK, TargetMap.LOSS_WEIGHT]] = 1
    lines = []
    for label in labels:
        polygon = label.polygon / np.float32(config.stride)
        if label.ignored or compute_thickness(label.polygon) < MIN_LINE_THICKNESS:
            fill_polygon(maps[TargetMap.LOSS_MASK], polygon, 0)
        else:
            lines.append(polygon)
    for polygon in lines:
        _draw_line(maps, polygon, config)
    if config.second_map == "border":
        maps[TargetMap.AUXILIARY] *= 1 - maps[TargetMap.KERNEL]
    return maps


def _draw_line(
    maps: NDArray[np.float32], polygon: Polygon, config: SegmentationNetworkConfig
) -> None:
    """Draw one line, in map pixels, on every target map."""
    kernels, unclip_distance = shrink_polygon(polygon, config)
    if config.connected_kernels and kernels and len(polygon) > 4:
        kernels += compute_centerline_band(polygon, unclip_distance)
    fill_polygon(maps[TargetMap.LOSS_MASK], polygon, 1 if kernels else 0)
    area = cv2.contourArea(polygon) * config.stride**2
    if area < SMALL_LINE_AREA:
        loss_weight = min(MAX_LOSS_WEIGHT, (SMALL_LINE_AREA / area) ** 0.5)
        fill_polygon(maps[TargetMap.LOSS_WEIGHT], polygon, loss_weight)
    for kernel in kernels:
        fill_polygon(maps[TargetMap.KERNEL], kernel, 1)
        encoded_distance = encode_unclip_distance(unclip_distance * config.stride)
        fill_polygon(maps[TargetMap.UNCLIP_DISTANCE], kernel, encoded_distance)
    if config.second_map == "threshold":
        _draw_threshold(maps[TargetMap.AUXILIARY], polygon, unclip_distance)
    else:
        fill_polygon(maps[TargetMap.AUXILIARY], polygon, 1)


def _draw_threshold(
    threshold_map: NDArray[np.float32], polygon: Polygon, unclip_distance: float
) -> None:
    """Draw `MAX_THRESHOLD` on the contour, falling to `MIN_THRESHOLD` at `unclip_distance`."""
    padding = np.ceil(unclip_distance) + 1
    left, top = np.maximum(polygon.min(axis=0) - padding, 0).astype(int)
    right, bottom = np.maximum(polygon.max(axis=0) + padding, 0).astype(int)
    window = threshold_map[top:bottom, left:right]
    if window.size == 0:
        return
    local_polygon = polygon - np.array([left, top], np.float32)
    off_contour = np.ones(window.shape, np.uint8)
    cv2.polylines(off_contour, [np.floor(local_polygon).astype(np.int32)], isClosed=True, color=0)
    distance = cv2.distanceTransform(off_contour, cv2.DIST_L2, 3)
    ramp = MAX_THRESHOLD - (MAX_THRESHOLD - MIN_THRESHOLD) * distance / unclip_distance
    np.maximum(window, np.where(distance <= unclip_distance, ramp, 0), out=window)
    interior = np.zeros_like(window)
    fill_polygon(interior, local_polygon, MIN_THRESHOLD)
    np.maximum(window, interior, out=window)
