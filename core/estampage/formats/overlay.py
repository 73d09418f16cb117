"""Visualization of a result on its image."""

from collections.abc import Sequence
from itertools import cycle

import cv2
import numpy as np
from numpy.typing import NDArray

from estampage.imaging.conversion import RGBImage
from estampage.imaging.encoding import encode_image
from estampage.imaging.resizing import resize_image
from estampage.results import Result

MIN_OVERLAY_SIDE = 800  # pixels, of the longer side
MAX_OVERLAY_SIDE = 2400
# Consecutive regions alternate colors, to distinguish two adjacent lines from one.
# Both colors are visible on red, black and gold.
REGION_COLORS = ((0, 230, 255), (255, 64, 220))
REGION_OPACITY = 0.14
HIT_FILL_COLOR = (255, 235, 0)
HIT_BORDER_COLOR = (230, 20, 20)
HIT_OPACITY = 0.35


def draw_overlay(pixels: RGBImage, result: Result, *, max_side: int = MAX_OVERLAY_SIDE) -> RGBImage:
    """Draw a result's regions and keyword hits on a resized copy of its image.

    Args:
        pixels: The upright original, a uint8 RGB array of shape (height, width, 3).
        result: The result to draw.
        max_side: The maximum length of the output's longer side, in pixels. Within this limit,
            small images are upscaled to 800 pixels.

    Returns:
        A new uint8 RGB array with the original's aspect ratio.

    Example:
        >>> from PIL import Image
        >>> pixels = estampage.load_image("stele.jpg")
        >>> overlay = estampage.draw_overlay(pixels, estampage.load().detect(pixels))
        >>> Image.fromarray(overlay).save("stele.overlay.jpg")
    """
    original_side = max(result.width, result.height)
    output_side = min(max(original_side, MIN_OVERLAY_SIDE), max_side)
    scale = output_side / original_side
    canvas = resize_image(
        pixels, max(1, round(result.width * scale)), max(1, round(result.height * scale))
    )
    polygons = [np.rint(region.points * scale).astype(np.int32) for region in result.regions]
    canvas = _blend_polygons(canvas, polygons, REGION_COLORS, REGION_OPACITY)
    for polygon, color in zip(polygons, cycle(REGION_COLORS)):
        # Small regions get a thinner border, which would otherwise hide their strokes.
        short_side = int(np.ptp(polygon, axis=0).min())
        border_width = min(max(2, output_side // 600), 1 + short_side // 24)
        cv2.polylines(canvas, [polygon], True, color, border_width, cv2.LINE_AA)
    if result.hits:
        hit_polygons = [
            np.rint(np.multiply(polygon, scale)).astype(np.int32)
            for hit in result.hits
            for polygon in hit.polygons
        ]
        canvas = _blend_polygons(canvas, hit_polygons, [HIT_FILL_COLOR], HIT_OPACITY)
        border_width = max(3, output_side // 400)
        cv2.polylines(canvas, hit_polygons, True, HIT_BORDER_COLOR, border_width, cv2.LINE_AA)
    return np.asarray(canvas, np.uint8)


def encode_overlay(result: Result, image: RGBImage) -> bytes:
    """Draw `result` on `image`, the upright original, and encode the overlay as a JPEG."""
    return encode_image(draw_overlay(image, result), "JPEG", quality=90)


def _blend_polygons(
    image: NDArray,
    polygons: Sequence[NDArray],
    colors: Sequence[tuple[int, int, int]],
    opacity: float,
) -> NDArray:
    """Return a copy of `image` with translucent `polygons`, cycling through `colors`."""
    filled = image.copy()
    for polygon, color in zip(polygons, cycle(colors)):
        cv2.fillPoly(filled, [polygon], color)
    return cv2.addWeighted(image, 1 - opacity, filled, opacity, 0)
