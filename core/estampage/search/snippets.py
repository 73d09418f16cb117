"""Image snippets of search hits."""

import cv2
import numpy as np

from estampage.imaging.conversion import RGBImage
from estampage.imaging.rectification import LineRectifier
from estampage.results import Points, Region, Result
from estampage.search.hits import SearchHit

SNIPPET_THICKNESS = 80  # pixels across the line, including the padding
SIDE_PADDING, END_PADDING = 0.2, 2.0  # in line thicknesses
MAX_PART_LENGTH = 1600  # pixels
OUTLINE_COLOR = (255, 140, 0)
OUTLINE_WIDTH = 2  # pixels


def render_snippet(pixels: RGBImage, result: Result, hit: SearchHit) -> RGBImage:
    """Crop a hit with some context, straight and upright, and outline it.

    Args:
        pixels: The upright original, of shape (H, W, 3).
        result: The result in which `hit` was found.
        hit: The hit. If it spans several regions, their crops are joined in reading order.

    Returns:
        An image that is `SNIPPET_THICKNESS` pixels high for a row, or as wide for a column.
    """
    regions = [result.regions[index] for index in hit.regions]
    is_column = regions[0].direction == "top-to-bottom"
    parts = [
        _render_part(pixels, region, polygon, is_column=is_column, has_context=len(regions) <= 2)
        for region, polygon in zip(regions, hit.polygons, strict=True)
    ]
    if regions[0].direction == "right-to-left":
        parts.reverse()
    return np.concatenate(parts, axis=0 if is_column else 1)


def _render_part(
    pixels: RGBImage, region: Region, polygon: Points, *, is_column: bool, has_context: bool
) -> RGBImage:
    points = np.array(polygon, np.float32)
    rectifier = LineRectifier(points, is_column=is_column, rotation=region.rotation)
    end_padding = END_PADDING if has_context else SIDE_PADDING
    line_thickness = SNIPPET_THICKNESS / (1 + 2 * SIDE_PADDING)
    padded_ratio = rectifier.aspect_ratio + 2 * end_padding
    length = min(line_thickness * padded_ratio, MAX_PART_LENGTH)
    crop = rectifier.rectify_crop(pixels, SNIPPET_THICKNESS, length, (SIDE_PADDING, end_padding))
    margins = np.rint([length * end_padding / padded_ratio, OUTLINE_WIDTH]).astype(int)
    top_left = margins[::-1] if is_column else margins
    bottom_right = np.array(crop.shape[1::-1]) - 1 - top_left
    cv2.rectangle(crop, top_left.tolist(), bottom_right.tolist(), OUTLINE_COLOR, OUTLINE_WIDTH)
    return crop
