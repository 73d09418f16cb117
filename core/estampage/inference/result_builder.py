"""Conversion of a detector's polygons into a `Result`."""

from collections.abc import Sequence

import cv2
import numpy as np

from estampage.files import to_printable_name
from estampage.geometry import Polygon, clip_polygon
from estampage.layout.options import Layout
from estampage.layout.reading_order import compute_reading_order
from estampage.results import Detection, Direction, Level, Points, Region, Result

SCORE_DECIMALS = 3


def build_result(
    detections: Sequence[Detection],
    image_size: Sequence[int],
    *,
    image: str,
    model: str,
    level: Level,
    direction: Direction | None = None,
    layout: Layout | None = None,
) -> Result:
    """Clip detections to the image, round them to whole pixels and sort them in reading order.

    Args:
        detections: Polygons in image pixels. Those with no area on the image are dropped.
        image_size: The image's (width, height) in pixels.
        image: The image's name, for `Result.image`.
        model: The model's name, for `Result.model`.
        level: The level of every detection.
        direction: The direction to force on every region, or None to infer it.
        layout: The page's layout, or None to infer it.

    Returns:
        The result, with one region per remaining detection.
    """
    width, height = image_size
    polygons, visible_detections = [], []
    for detection in detections:
        if parts := clip_polygon(detection.polygon, width, height):
            polygon = np.rint(max(parts, key=cv2.contourArea))
            if cv2.contourArea(polygon) > 0:
                polygons.append(polygon)
                visible_detections.append(detection)
    regions = tuple(
        Region(
            polygon=_to_clockwise_points(polygons[index]),
            score=round(visible_detections[index].score, SCORE_DECIMALS),
            level=level,
            direction=region_direction,
            text=visible_detections[index].text,
        )
        for index, region_direction in compute_reading_order(polygons, level, direction, layout)
    )
    return Result(
        image=to_printable_name(image), width=width, height=height, model=model, regions=regions
    )


def _to_clockwise_points(polygon: Polygon) -> Points:
    """Return the distinct vertices, clockwise from the top-left one."""
    if cv2.contourArea(polygon, oriented=True) < 0:
        polygon = polygon[::-1]
    top_left_index = int(polygon.sum(axis=1).argmin())
    polygon = np.roll(polygon, -top_left_index, axis=0)
    return tuple(dict.fromkeys((int(x), int(y)) for x, y in polygon))
