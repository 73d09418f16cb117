"""Box and polygon operations.

A polygon is an (N, 2) array of x and y. A box is `xyxy`: left, top, right, bottom.
Coordinates are continuous: pixel (0, 0) covers the square from (0, 0) to (1, 1).
"""

from collections.abc import Sequence

import cv2
import numpy as np
import pyclipper
import shapely
from numpy.typing import NDArray

Polygon = NDArray[np.float32]

SUBPIXEL_BITS = 4  # fixed-point precision, since Clipper and OpenCV's drawing take integers
SUBPIXELS_PER_PIXEL = 1 << SUBPIXEL_BITS
MIN_MAIN_LOOP_FRACTION = 0.9  # of a self-intersecting polygon's area


def box_to_polygon(left: float, top: float, right: float, bottom: float) -> Polygon:
    """Return a box's corners, of shape (4, 2), clockwise from the top left."""
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]], np.float32)


def get_box_sizes(boxes: NDArray) -> NDArray:
    """Return the (..., 2) widths and heights of (..., 4) xyxy `boxes`."""
    return boxes[..., 2:] - boxes[..., :2]


def get_box_centers(boxes: NDArray) -> NDArray:
    """Return the (..., 2) centers of (..., 4) xyxy `boxes`."""
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def compute_box_iou(
    first_xyxy: NDArray, second_xyxy: NDArray, *, is_crowd: NDArray | bool = False
) -> NDArray:
    """Compute the intersection over union of corresponding rows of two box arrays.

    Args:
        first_xyxy: Boxes of shape (N, 4).
        second_xyxy: Boxes of shape (N, 4).
        is_crowd: A flag, or a mask of shape (N,). Where true, the intersection is divided by the
            area of the first box instead of the union, as COCO does for crowd annotations.

    Returns:
        Values from 0 to 1, of shape (N,).
    """
    min_xy = np.maximum(first_xyxy[:, :2], second_xyxy[:, :2])
    max_xy = np.minimum(first_xyxy[:, 2:], second_xyxy[:, 2:])
    intersection = np.maximum(max_xy - min_xy, 0).prod(axis=1)
    first_area = get_box_sizes(first_xyxy).prod(axis=1)
    second_area = get_box_sizes(second_xyxy).prod(axis=1)
    union = np.where(is_crowd, first_area, first_area + second_area - intersection)
    return intersection / np.maximum(union, 1e-9)


def snap_to_pixel_bounds(
    min_xy: NDArray, max_xy: NDArray, image_size: NDArray
) -> tuple[NDArray, NDArray]:
    """Round a box outward to whole pixels and clip it to an image.

    Args:
        min_xy: The top left corner, of shape (..., 2).
        max_xy: The bottom right corner, of shape (..., 2).
        image_size: The image's width and height, in pixels.

    Returns:
        Integer `min_xy` and `max_xy`, at least one pixel apart on both axes.
    """
    min_xy = min_xy.clip(0, image_size - 1).astype(int)
    return min_xy, np.ceil(max_xy).clip(min_xy + 1, image_size).astype(int)


def compute_moment_box(polygon: Polygon) -> NDArray[np.float64]:
    """Return the axis-aligned xyxy box with the centroid and second moments of `polygon`.

    Unlike the bounding box, it does not grow when the polygon is rotated. A polygon of less than
    half a pixel in area gives its bounding box.
    """
    moments = cv2.moments(polygon)
    area = moments["m00"]
    if area < 0.5:
        return np.concatenate([polygon.min(axis=0), polygon.max(axis=0)], dtype=float)
    center = np.array([moments["m10"], moments["m01"]]) / area
    half_size = np.sqrt(3 * np.abs([moments["mu20"], moments["mu02"]]) / area)
    return np.concatenate([center - half_size, center + half_size])


def compute_convex_hull(points: Polygon) -> Polygon:
    """Return the convex hull of (N, 2) `points`."""
    return np.asarray(cv2.convexHull(points), np.float32).reshape(-1, 2)


def remove_self_intersections(polygon: Polygon) -> Polygon:
    """Convert a self-intersecting polygon to a simple one.

    Args:
        polygon: Any polygon. A valid or degenerate one is returned unchanged.

    Returns:
        The largest loop, if it has over `MIN_MAIN_LOOP_FRACTION` of the area and `polygon` has more
        than four vertices; otherwise the convex hull.
    """
    shape = shapely.Polygon(polygon)
    if shape.is_valid:
        return polygon
    loops = shapely.get_parts(shapely.make_valid(shape, method="structure", keep_collapsed=False))
    areas = shapely.area(loops)
    if len(polygon) > 4 and areas.size and areas.max() > MIN_MAIN_LOOP_FRACTION * areas.sum():
        return np.array(loops[areas.argmax()].exterior.coords[:-1], np.float32)
    hull = compute_convex_hull(polygon)
    return hull if len(hull) > 2 else polygon


def to_valid_shapes(polygons: Sequence[Polygon]) -> NDArray[np.object_]:
    """Convert `polygons` to an array of Shapely geometries, repairing invalid ones."""
    shapes = np.array([shapely.Polygon(polygon) for polygon in polygons], dtype=object)
    return np.asarray(shapely.make_valid(shapes))


def compute_intersection_areas(
    first_shapes: NDArray, second_shapes: NDArray
) -> tuple[NDArray, NDArray, NDArray]:
    """Compute the intersection area of every pair of shapes whose bounding boxes intersect.

    Args:
        first_shapes: Shapely geometries, as `to_valid_shapes` returns them.
        second_shapes: Shapely geometries.

    Returns:
        Indices into `first_shapes`, indices into `second_shapes` and areas, one item per pair.
    """
    first_indices, second_indices = shapely.STRtree(second_shapes).query(first_shapes)
    intersections = shapely.intersection(first_shapes[first_indices], second_shapes[second_indices])
    return first_indices, second_indices, shapely.area(intersections)


def compute_area_perimeter_ratio(polygon: Polygon) -> float:
    """Return the area of `polygon` divided by its perimeter, in pixels."""
    return cv2.contourArea(polygon) / max(cv2.arcLength(polygon, closed=True), 1e-6)


def compute_thickness(polygon: Polygon) -> float:
    """Return a column's width or a row's height in pixels: its area divided by its length."""
    _, rectangle_size, _ = cv2.minAreaRect(polygon)
    return cv2.contourArea(polygon) / max(*rectangle_size, 1e-6)


def offset_polygon(polygon: Polygon, distance: float) -> list[Polygon]:
    """Dilate or shrink a polygon, with mitered corners.

    Args:
        polygon: The polygon to offset.
        distance: The displacement of each edge in pixels: outward if positive, else inward.

    Returns:
        The resulting polygons. Shrinking may give several, or none.
    """
    clipper = pyclipper.PyclipperOffset()
    clipper.AddPath(_to_subpixels(polygon), pyclipper.JT_MITER, pyclipper.ET_CLOSEDPOLYGON)
    return _from_subpixels(clipper.Execute(distance * SUBPIXELS_PER_PIXEL))


def clip_polygon(polygon: Polygon, width: float, height: float) -> list[Polygon]:
    """Return the parts of `polygon` inside an image of `width` x `height` pixels, if any."""
    if polygon.min() >= 0 and (polygon.max(axis=0) <= (width, height)).all():
        return [polygon]
    clipper = pyclipper.Pyclipper()
    try:
        clipper.AddPath(_to_subpixels(polygon), pyclipper.PT_SUBJECT)
    except pyclipper.ClipperException:  # the polygon has zero area
        return []
    clipper.AddPath(_to_subpixels(box_to_polygon(0, 0, width, height)), pyclipper.PT_CLIP)
    return _from_subpixels(clipper.Execute(pyclipper.CT_INTERSECTION))


def transform_polygon(polygon: Polygon, homography: NDArray[np.float64]) -> Polygon:
    """Apply a (3, 3) `homography` to the vertices of `polygon`."""
    return np.asarray(cv2.perspectiveTransform(polygon[None], homography)[0], np.float32)


def make_translation_matrix(x: float, y: float) -> NDArray[np.float64]:
    """Return the (3, 3) homography that translates by `x` and `y` pixels."""
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], np.float64)


def warp_image(image: NDArray, homography: NDArray[np.float64], width: int, height: int) -> NDArray:
    """Warp an image consistently with `transform_polygon`.

    Args:
        image: An array of shape (H, W) or (H, W, C).
        homography: The (3, 3) transform from input to output coordinates.
        width: The output width, in pixels.
        height: The output height, in pixels.

    Returns:
        The warped image, with zeros where it has no source pixel.
    """
    # OpenCV puts integer coordinates at pixel centers, not at pixel corners.
    centered = make_translation_matrix(-0.5, -0.5) @ homography @ make_translation_matrix(0.5, 0.5)
    return cv2.warpPerspective(image, centered, (width, height))


def fill_polygon(canvas: NDArray, polygon: Polygon, value: float) -> None:
    """Set every pixel of `canvas` inside `polygon` or on its boundary to `value`, in place."""
    cv2.fillPoly(canvas, [_to_subpixels(polygon - 0.5)], value, shift=SUBPIXEL_BITS)


def _to_subpixels(polygon: NDArray) -> NDArray[np.int32]:
    return np.rint(polygon * SUBPIXELS_PER_PIXEL).astype(np.int32)


def _from_subpixels(paths: list[list[list[int]]]) -> list[Polygon]:
    return [np.array(path, np.float32) / np.float32(SUBPIXELS_PER_PIXEL) for path in paths]
