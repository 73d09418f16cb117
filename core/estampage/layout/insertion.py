"""Insertion of new regions into an existing reading order."""

from collections.abc import Sequence

from msgspec.structs import replace

from estampage.layout.options import Layout
from estampage.layout.reading_order import compute_reading_order
from estampage.layout.rotation import get_page_rotation, rotate_upright
from estampage.results import Direction, Region

_START_INDEX = -1  # the predecessor of new regions that come before every existing region


def insert_regions(
    regions: Sequence[Region],
    new_regions: Sequence[Region],
    direction: Direction | None = None,
    layout: Layout | None = None,
) -> list[Region]:
    """Insert each new region after the existing region that precedes it on the page.

    Args:
        regions: The existing regions. Their order, text and directions do not change.
        new_regions: The regions to insert, all of one level. Each gets its direction and
            rotation from the whole page.
        direction: The direction to force on the new regions, or None to infer it.
        layout: The layout to force on the page, or None to infer it.

    Returns:
        The existing and the new regions in one list.
    """
    if not new_regions:
        return list(regions)
    all_regions = [*regions, *new_regions]
    rotation = get_page_rotation(regions)
    polygons = [rotate_upright(region.points, rotation) for region in all_regions]
    successors: dict[int, list[Region]] = {index: [] for index in range(_START_INDEX, len(regions))}
    predecessor_index = _START_INDEX
    order = compute_reading_order(polygons, new_regions[0].level, direction, layout)
    for index, region_direction in order:
        if index < len(regions):
            predecessor_index = index
        else:
            new_region = replace(all_regions[index], direction=region_direction, rotation=rotation)
            successors[predecessor_index].append(new_region)

    merged_regions = successors[_START_INDEX]
    for index, region in enumerate(regions):
        merged_regions += [region, *successors[index]]
    return merged_regions
