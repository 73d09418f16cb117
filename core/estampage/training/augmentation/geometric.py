"""Random crops of a labeled image, with scaling, rotation, shear and perspective."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from statistics import median

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from estampage.annotations import Label
from estampage.geometry import (
    Polygon,
    box_to_polygon,
    compute_thickness,
    fill_polygon,
    make_translation_matrix,
    snap_to_pixel_bounds,
    transform_polygon,
    warp_image,
)
from estampage.imaging.conversion import RGBImage
from estampage.imaging.resizing import resize_image
from estampage.synthesis.sampling import sample_log_uniform

MIN_FULL_IMAGE_SCALE = 0.25  # the text of a large scan would vanish at a smaller scale
BOX_ANCHOR_COUNT = 15  # number of boxes whose median thickness represents the image


@dataclass(frozen=True)
class AugmentedSample:
    """An augmented crop.

    Attributes:
        image: uint8 RGB array of shape (height, width, 3).
        labels: The labels that may intersect the crop, in crop coordinates.
        valid_mask: Array of shape (height, width); 1 where the source image covers the crop.
    """

    image: RGBImage
    labels: list[Label]
    valid_mask: NDArray[np.uint8]


@dataclass(frozen=True)
class CropConfig:
    """Parameters of `sample_crop`.

    The two ways to choose a scale match the detector's inference windows: either the long side of
    the image is about `full_image_size`, or the text thickness is in `thickness_range`.

    Attributes:
        size: (width, height) of the crop, in pixels.
        full_image_size: Target long side of the image, in pixels.
        thickness_range: Target range of the text thickness, in pixels.
        mirror: Whether the crop may be flipped horizontally.
        max_rotation_degrees: Limit of the extra rotation that half of the crops receive.
        has_box_labels: Whether the targets are axis-aligned boxes. These cannot follow a rotation,
            so distortion is weaker, and they vary in size, so several determine the scale.
    """

    size: tuple[int, int]
    full_image_size: int
    thickness_range: tuple[float, float] = (13, 52)
    mirror: bool = True
    max_rotation_degrees: float = 0
    has_box_labels: bool = False


def sample_crop(
    rng: Generator, image: RGBImage, labels: Sequence[Label], config: CropConfig
) -> AugmentedSample:
    """Return a randomly scaled and distorted crop, usually near a label.

    Args:
        rng: The random generator.
        image: uint8 RGB array of shape (height, width, 3).
        labels: The labels of `image`, in its pixel coordinates.
        config: The crop's size and the limits of the augmentation.
    """
    image_size, crop_size = np.array(image.shape[1::-1]), np.array(config.size)
    center = rng.random(2) * image_size
    anchors = _sample_anchors(rng, labels, BOX_ANCHOR_COUNT if config.has_box_labels else 1)
    scale = _sample_scale(rng, anchors, config.full_image_size / image_size.max(), config)
    if anchors and rng.random() < 0.85:
        vertex_count = len(anchors[0])
        anchor_point = rng.dirichlet(np.full(vertex_count, 2 / vertex_count)) @ anchors[0]
        center = anchor_point + rng.uniform(-0.35, 0.35, 2) * crop_size / scale
    half_extent = crop_size / 2 / scale
    center = center.clip(
        np.minimum(half_extent, image_size - half_extent),
        np.maximum(half_extent, image_size - half_extent),
    )
    image_to_crop = (
        make_translation_matrix(*crop_size / 2)
        @ _sample_distortion_matrix(rng, config)
        @ np.diag([scale, scale, 1])
        @ make_translation_matrix(*-center)
    )
    return _warp_sample(image, labels, image_to_crop, scale, config.size)


def _warp_sample(
    image: RGBImage,
    labels: Sequence[Label],
    image_to_crop: NDArray[np.float64],
    scale: float,
    crop_size: tuple[int, int],
) -> AugmentedSample:
    """Apply the homography `image_to_crop`, whose nominal zoom is `scale`, to image and labels."""
    footprint = transform_polygon(box_to_polygon(0, 0, *crop_size), np.linalg.inv(image_to_crop))
    min_xy, max_xy = snap_to_pixel_bounds(
        footprint.min(axis=0) - 1, footprint.max(axis=0) + 1, np.array(image.shape[1::-1])
    )
    valid_mask = np.zeros(crop_size[::-1], np.uint8)
    fill_polygon(valid_mask, transform_polygon(box_to_polygon(*min_xy, *max_xy), image_to_crop), 1)
    crop_labels = [
        replace(label, polygon=transform_polygon(label.polygon, image_to_crop))
        for label in _find_intersecting_labels(labels, min_xy, max_xy)
    ]

    # Downscale first, as the detector does: a warp alone would alias.
    window = image[min_xy[1] : max_xy[1], min_xy[0] : max_xy[0]]
    window_size = max_xy - min_xy
    resized_size = np.maximum(1, window_size * min(scale, 1)).astype(int)
    window_to_crop = (
        image_to_crop @ make_translation_matrix(*min_xy) @ np.diag([*window_size / resized_size, 1])
    )
    crop = warp_image(resize_image(window, *resized_size), window_to_crop, *crop_size)
    return AugmentedSample(crop, crop_labels, valid_mask)


def _sample_anchors(rng: Generator, labels: Sequence[Label], count: int) -> list[Polygon]:
    """Sample `count` polygons with replacement. Small ones are harder, so they are more likely."""
    polygons = [label.polygon for label in labels if not label.ignored]
    if not polygons:
        return []
    weights = (np.array([cv2.contourArea(polygon) for polygon in polygons]) + 100) ** -0.5
    indices = rng.choice(len(polygons), count, p=weights / weights.sum())
    return [polygons[index] for index in indices]


def _sample_scale(
    rng: Generator, anchors: Sequence[Polygon], full_image_scale: float, config: CropConfig
) -> float:
    """Sample a zoom factor, from the thickness of `anchors` or around `full_image_scale`."""
    if anchors and rng.random() < (0.85 if config.has_box_labels else 0.65):
        thickness = max(median(map(compute_thickness, anchors)), 1)
        target_scale = sample_log_uniform(rng, *config.thickness_range) / thickness
        return np.clip(target_scale, 0.2 * full_image_scale, max(3 * full_image_scale, 1.3))
    return max(full_image_scale, MIN_FULL_IMAGE_SCALE) * sample_log_uniform(rng, 0.6, 1.35)


def _sample_distortion_matrix(rng: Generator, config: CropConfig) -> NDArray[np.float64]:
    """Sample a 3x3 homography of rotation, shear, perspective, stretch and horizontal flip."""
    strength = rng.choice([0.15, 1.0, 2.5], p=[0.4, 0.5, 0.1])
    if config.has_box_labels:
        strength *= 0.4
    angle = rng.normal(0, 0.07 * strength)
    shear = rng.normal(0, 0.04 * strength)
    if config.max_rotation_degrees and rng.random() < 0.5:
        angle += np.radians(rng.uniform(-config.max_rotation_degrees, config.max_rotation_degrees))
    stretch = sample_log_uniform(rng, 0.87, 1.15)
    x_sign = -1 if config.mirror and rng.random() < 0.3 else 1
    perspective = rng.uniform(-0.06, 0.06, 2) * strength / max(config.size)
    cos, sin = np.cos(angle), np.sin(angle)
    homography = np.array([[cos, -sin, 0], [sin + shear, cos, 0], [*perspective, 1]])
    return homography @ np.diag([x_sign * stretch, 1 / stretch, 1])


def _find_intersecting_labels(
    labels: Sequence[Label], min_xy: NDArray, max_xy: NDArray
) -> list[Label]:
    xywh = np.array([cv2.boundingRect(label.polygon) for label in labels]).reshape(-1, 4)
    intersects = ((xywh[:, :2] < max_xy) & (xywh[:, :2] + xywh[:, 2:] > min_xy)).all(axis=1)
    return list(compress(labels, intersects))
