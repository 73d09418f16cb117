"""Shrinks a line's polygon to its kernel, and inverts that to estimate an unclip distance."""

import cv2
import numpy as np

from estampage.geometry import (
    Polygon,
    compute_area_perimeter_ratio,
    compute_thickness,
    offset_polygon,
)
from estampage.imaging.rectification import LineRectifier
from estampage.models.detection.segmentation.config import SegmentationNetworkConfig

LONG_LINE_ASPECT_RATIO = 5  # poster paper, equation 7
CENTERLINE_BAND_WIDTH = 0.8  # in unclip distances


def shrink_polygon(
    polygon: Polygon, config: SegmentationNetworkConfig
) -> tuple[list[Polygon], float]:
    """Shrink a line's polygon to its kernel.

    This follows DRA-Net's equation 7, D = A * (1 - r^2) / p, or with `config.corner_shrink` the
    poster paper's equations 6 and 7.

    Args:
        polygon: The line, (points, 2).
        config: Provides `shrink_ratio` and `corner_shrink`.

    Returns:
        The kernel's polygons, of which there may be none or several, and the unclip distance in
        the units of `polygon`.
    """
    if config.corner_shrink is None:
        distance = compute_area_perimeter_ratio(polygon) * config.unclip_ratio * 2
        return offset_polygon(polygon, -distance), distance
    short_fraction, long_fraction = config.corner_shrink
    thickness = compute_thickness(polygon)
    is_long = cv2.contourArea(polygon) > LONG_LINE_ASPECT_RATIO * thickness**2
    fraction = long_fraction if is_long else short_fraction
    distance = fraction * thickness
    if len(polygon) != 4:
        return offset_polygon(polygon, -distance), distance
    return [_shrink_quadrilateral(polygon, fraction)], distance


def compute_centerline_band(polygon: Polygon, unclip_distance: float) -> list[Polygon]:
    """Return a smooth band along a line's centerline, regardless of how its thickness varies.

    Args:
        polygon: The line, (points, 2).
        unclip_distance: The band is `CENTERLINE_BAND_WIDTH` times this wide.
    """
    width, height = np.ptp(polygon, axis=0)
    rectifier = LineRectifier(polygon, is_column=height > width)
    band_width = CENTERLINE_BAND_WIDTH * unclip_distance
    return offset_polygon(rectifier.polygon, (band_width - rectifier.thickness) / 2)


def estimate_unclip_distance(kernel: Polygon, config: SegmentationNetworkConfig) -> float:
    """Invert `shrink_polygon`, assuming that the line was a rectangle.

    Args:
        kernel: The kernel's contour, (points, 2).
        config: Provides `shrink_ratio` and `corner_shrink`.

    Returns:
        The unclip distance, in the units of `kernel`.
    """
    if config.corner_shrink is not None:
        thickness, length = sorted(cv2.minAreaRect(kernel)[1])
        short_distance, long_distance = (
            thickness * fraction / (1 - 2 * fraction) for fraction in config.corner_shrink
        )
        padding = 2 * short_distance
        is_long = length + padding > LONG_LINE_ASPECT_RATIO * (thickness + padding)
        return long_distance if is_long else short_distance
    # Expanding the kernel by D gives an area of A + p D + 4 D^2 and a perimeter of p + 8 D. With
    # k = 1 - r^2, equation 7 becomes (8 - 4 k) D^2 + p (1 - k) D - k A = 0.
    k = 2 * config.unclip_ratio
    area, perimeter = cv2.contourArea(kernel), cv2.arcLength(kernel, closed=True)
    quadratic, linear = 8 - 4 * k, perimeter * (1 - k)
    return float((np.sqrt(linear**2 + 4 * quadratic * k * area) - linear) / (2 * quadratic))


def _shrink_quadrilateral(quadrilateral: Polygon, fraction: float) -> Polygon:
    """Move each corner along both its edges by `fraction` of the shorter one (equation 6)."""
    corners = quadrilateral.copy()
    edge_lengths = np.linalg.norm(np.roll(corners, -1, axis=0) - corners, axis=1)
    distances = fraction * np.minimum(edge_lengths, np.roll(edge_lengths, 1))
    # The longer pair of opposite edges shrinks first.
    is_first_pair_longer = edge_lengths[[0, 2]].sum() > edge_lengths[[1, 3]].sum()
    for start in (0, 2, 1, 3) if is_first_pair_longer else (1, 3, 0, 2):
        end = (start + 1) % 4
        direction = corners[end] - corners[start]
        direction /= max(np.linalg.norm(direction), 1e-6)
        corners[start] += distances[start] * direction
        corners[end] -= distances[end] * direction
    return corners
