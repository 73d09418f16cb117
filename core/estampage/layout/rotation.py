"""Geometry and reading order of pages whose text is rotated by quarter turns."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from estampage.geometry import Polygon
from estampage.layout.options import Layout
from estampage.layout.reading_order import compute_reading_order
from estampage.results import Direction, Region, Rotation


def get_page_rotation(regions: Sequence[Region]) -> Rotation:
    """Return the `Region.rotation` of most characters, or 0 if there are no regions."""
    character_counts: Counter[Rotation] = Counter({0: 0})
    for region in regions:
        character_counts[region.rotation] += len(region.text or " ")
    return character_counts.most_common(1)[0][0]


def rotate_upright(points: Polygon, rotation: Rotation) -> Polygon:
    """Rotate (N, 2) `points` about the origin, counterclockwise by `rotation` degrees."""
    for _ in range(rotation // 90):
        points = np.column_stack([points[:, 1], -points[:, 0]])
    return points


def compute_rotated_order(
    regions: Sequence[Region], direction: Direction | None = None, layout: Layout | None = None
) -> list[int]:
    """Compute the reading order that the page has once its text is upright.

    Args:
        regions: The page's regions, all of one level.
        direction: The direction of the upright text, or None to infer it.
        layout: The page's layout, or None to infer it.

    Returns:
        The indices of `regions` in reading order.
    """
    if not regions:
        return []
    rotation = get_page_rotation(regions)
    polygons = [rotate_upright(region.points, rotation) for region in regions]
    order = compute_reading_order(polygons, regions[0].level, direction, layout)
    return [index for index, _ in order]
