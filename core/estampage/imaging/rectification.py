"""Rectification of slanted or curved text lines into straight crops with upright characters."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from estampage.geometry import Polygon, snap_to_pixel_bounds
from estampage.imaging.arcs import Arc, fit_arc, resample_boundary
from estampage.imaging.conversion import RGBImage
from estampage.imaging.resizing import resize_image
from estampage.results import Region, Rotation

CURVE_SAMPLE_COUNT = 25  # points per edge of a curved line
MAX_CROP_SIDE = 32_000  # pixels; the limit of cv2.remap
CHUNK_LENGTH = 8192  # crop pixels; a longer line is sampled in parts
MIN_CUBIC_ASPECT_RATIO = 10  # a longer line may be S-shaped, so its centerline is fit as a cubic
ARC_VERTEX_COUNT = 512  # of an unwrapped polygon, whose edges are no longer straight
ARC_DEGREE = 4  # of an unwrapped arc's centerline, so that it can follow an oval stamp
THICKNESS_QUANTILE = 0.7  # of the polygon's cross-sections
MAX_OVERSAMPLING = 1.25  # source pixels per crop pixel; the source is downscaled to this first
BASELINE_SEGMENT_COUNT = 4
ROW_BASELINE_FRACTION = 0.75  # of the thickness, from the top edge
COLUMN_BASELINE_FRACTION = 0.5
QUARTER_TURN_MATRIX = np.array([[0, 1], [-1, 0]], np.float32)  # `points @ matrix` is clockwise


class LineRectifier:
    """Models a text line as two long edges, and maps it to a rectangle.

    Args:
        polygon: The line's (N, 2) vertices in image pixels, in either winding order.
        is_column: Whether the line is vertical once its text is upright.
        rotation: The clockwise angle of the text in the image, in degrees. Crops are upright, and
            segments and the baseline start at the text's start.

    Attributes:
        edges: The top and bottom edges of a row, or the left and right edges of a column, from the
            text's start to its end. In image pixels, of shape (2, sample count, 2).
        length: The centerline's length in pixels, at least 1.
        thickness: The mean distance between the edges in pixels, at least 1.
    """

    def __init__(self, polygon: Polygon, *, is_column: bool, rotation: Rotation = 0) -> None:
        self.is_column = is_column
        row_axes = np.linalg.matrix_power(QUARTER_TURN_MATRIX, rotation // 90)
        if is_column:
            row_axes = row_axes[::-1]
        self.edges = _fit_edges(np.asarray(polygon @ row_axes.T, np.float32)) @ row_axes
        centerline = self.edges.mean(axis=0)
        self.length = max(1.0, float(np.linalg.norm(np.diff(centerline, axis=0), axis=1).sum()))
        edge_distances = np.linalg.norm(self.edges[1] - self.edges[0], axis=1)
        self.thickness = max(1.0, float(edge_distances.mean()))

    @classmethod
    def from_region(cls, region: Region) -> "LineRectifier":
        """Create the rectifier for the polygon, direction and rotation of `region`."""
        is_column = region.direction == "top-to-bottom"
        return cls(region.points, is_column=is_column, rotation=region.rotation)

    @property
    def aspect_ratio(self) -> float:
        """The length divided by the thickness."""
        return self.length / self.thickness

    @property
    def baseline(self) -> Polygon:
        """A polyline in image pixels: under a row's letters, or along a column's center."""
        step = max(1, (self.edges.shape[1] - 1) // BASELINE_SEGMENT_COUNT)
        first_edge, second_edge = self.edges[:, ::step]
        fraction = COLUMN_BASELINE_FRACTION if self.is_column else ROW_BASELINE_FRACTION
        return np.asarray(first_edge + fraction * (second_edge - first_edge), np.float32)

    @property
    def polygon(self) -> Polygon:
        """The polygon enclosed by the two edges, in image pixels."""
        return _join_edges(self.edges)

    def get_segment(self, start: float, stop: float) -> Polygon:
        """Return the quadrilateral that covers a part of the line.

        Args:
            start: Where the segment starts, as a fraction of the length from the text's start.
            stop: Where it ends, likewise.

        Returns:
            (4, 2) corners in image pixels: forward along the top or left edge, then back.
        """
        return _join_edges(self._interpolate_edges(np.array([start, stop])))

    def rectify_crop(
        self,
        image: RGBImage,
        thickness: float,
        length: float,
        padding: tuple[float, float] = (0, 0),
    ) -> RGBImage:
        """Extract the line from an image as a straight crop.

        Args:
            image: The source image. Its border is replicated where the line extends beyond it.
            thickness: The crop's size across the line, in pixels, including padding.
            length: The crop's size along the line, in pixels, including padding.
            padding: Context on each side and at each end, as multiples of the line's thickness.

        Returns:
            An array of shape (thickness, length, 3) for a row, or (length, thickness, 3) for a
            column. Both sizes are rounded and at least 1; `thickness` is at most `MAX_CROP_SIDE`.
        """
        thickness = min(max(1, round(thickness)), MAX_CROP_SIDE)
        length = max(1, round(length))
        side_padding, end_padding = padding
        thickness_fractions = _make_sample_fractions(thickness, side_padding)[:, None, None]
        length_fractions = _make_sample_fractions(length, end_padding / self.aspect_ratio)
        crop_scale = max(thickness / self.thickness, length / self.length)
        chunks = []
        for start in range(0, length, CHUNK_LENGTH):
            chunk_fractions = length_fractions[start : start + CHUNK_LENGTH]
            first_edge, second_edge = self._interpolate_edges(chunk_fractions)
            grid = first_edge + thickness_fractions * (second_edge - first_edge)
            if self.is_column:
                grid = grid.swapaxes(0, 1)
            chunks.append(_sample_image(image, grid, min(1, MAX_OVERSAMPLING * crop_scale)))
        return np.concatenate(chunks, axis=0 if self.is_column else 1)

    def _interpolate_edges(self, fractions: NDArray) -> NDArray:
        """Sample both edges at `fractions` of their length, extrapolating linearly outside 0-1."""
        segment_count = self.edges.shape[1] - 1
        positions = fractions * segment_count
        indices = positions.astype(int).clip(0, segment_count - 1)
        start, end = self.edges[:, indices], self.edges[:, indices + 1]
        return np.asarray(start + (positions - indices)[:, None] * (end - start), np.float32)


def rectify_region(image: RGBImage, region: Region, max_side: float = math.inf) -> RGBImage:
    """Return a region's straight, upright image: a row is wide and a column is tall.

    Args:
        image: The upright original.
        region: The region to crop.
        max_side: The crop is downscaled if its longer side exceeds this many pixels.
    """
    rectifier = LineRectifier.from_region(region)
    scale = min(1, max_side / max(rectifier.thickness, rectifier.length))
    return rectifier.rectify_crop(image, scale * rectifier.thickness, scale * rectifier.length)


def _join_edges(edges: NDArray) -> Polygon:
    return np.concatenate([edges[0], edges[1, ::-1]], dtype=np.float32)


def _make_sample_fractions(count: int, padding: float) -> NDArray[np.float32]:
    """Return the centers of `count` equal intervals from `-padding` to `1 + padding`."""
    return np.asarray((np.arange(count) + 0.5) / count * (1 + 2 * padding) - padding, np.float32)


def _sample_image(image: RGBImage, grid: NDArray, scale: float) -> RGBImage:
    """Sample `image` at an (H, W, 2) `grid` of x and y, after resizing by `scale` to anti-alias."""
    coordinates = grid.reshape(-1, 2).T.copy()  # contiguous rows make min and max faster
    image_size = np.array([image.shape[1], image.shape[0]])
    min_xy, max_xy = snap_to_pixel_bounds(
        coordinates.min(axis=1) - 1, coordinates.max(axis=1) + 1, image_size
    )
    window_size = max_xy - min_xy
    resized_size = np.clip(window_size * scale, 1, MAX_CROP_SIDE).astype(int)
    window = resize_image(image[min_xy[1] : max_xy[1], min_xy[0] : max_xy[0]], *resized_size)
    window_grid = grid - min_xy.astype(np.float32)
    window_grid = window_grid * (resized_size / window_size).astype(np.float32) - np.float32(0.5)
    return np.asarray(
        cv2.remap(window, window_grid, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    )


def _fit_edges(polygon: Polygon) -> NDArray:
    """Return the top and bottom edges of a row, of shape (2, sample count, 2)."""
    if len(polygon) == 4:
        return _get_quadrilateral_edges(_order_corners(polygon))
    corners = _order_corners(np.asarray(cv2.boxPoints(cv2.minAreaRect(polygon))))
    if cv2.contourArea(polygon) < 1:
        return _get_quadrilateral_edges(corners)
    if arc := fit_arc(polygon):
        return _fit_arc_edges(polygon, arc)
    origin = corners[0]
    length = float(np.linalg.norm(corners[1] - origin))
    x_axis = (corners[1] - origin) / length
    rotation = np.array([x_axis, [-x_axis[1], x_axis[0]]])
    return _fit_curved_edges((polygon - origin) @ rotation.T, length) @ rotation + origin


def _fit_arc_edges(polygon: Polygon, arc: Arc) -> NDArray:
    """Fit the edges in log-polar coordinates, because an arc's y is no function of its x."""
    unwrapped = arc.unwrap_points(resample_boundary(polygon, ARC_VERTEX_COUNT))
    origin = np.array([unwrapped[:, 0].min(), 0])
    edges = _fit_curved_edges(unwrapped - origin, np.ptp(unwrapped[:, 0]), is_arc=True)
    return arc.wrap_points(edges + origin)


def _fit_curved_edges(polygon: NDArray, length: float, *, is_arc: bool = False) -> NDArray:
    """Fit a polynomial centerline to a `polygon` that spans x from 0 to `length`, and offset it."""
    sample_x = np.linspace(0, length, CURVE_SAMPLE_COUNT)
    midpoint_x = (sample_x[1:] + sample_x[:-1]) / 2
    top, bottom = _compute_vertical_extents(polygon, midpoint_x)
    thickness = np.quantile(bottom - top, THICKNESS_QUANTILE)
    degree = 3 if length > MIN_CUBIC_ASPECT_RATIO * thickness else 2
    weights = bottom - top + 1e-6
    if is_arc:  # the partial cross-sections at a slanted end would bend a polynomial of this degree
        degree, weights = ARC_DEGREE, np.minimum(weights, np.median(weights)) ** 4
    polynomial = np.polynomial.Polynomial.fit(midpoint_x, (top + bottom) / 2, degree, w=weights)
    centerline = np.column_stack([sample_x, polynomial(sample_x)])
    slope = polynomial.deriv()(sample_x)
    # The normal, scaled to convert a vertical distance to a perpendicular one.
    normal = np.column_stack([-slope, np.ones_like(slope)]) / (1 + slope**2)[:, None]
    offset = thickness / 2 * normal
    return np.stack([centerline - offset, centerline + offset])


def _get_quadrilateral_edges(corners: Polygon) -> NDArray:
    top_left, top_right, bottom_right, bottom_left = corners
    return np.array([[top_left, top_right], [bottom_left, bottom_right]])


def _order_corners(quadrilateral: Polygon) -> Polygon:
    """Order corners clockwise, starting at the one whose outgoing edge points furthest right."""
    if cv2.contourArea(quadrilateral, oriented=True) < 0:
        quadrilateral = quadrilateral[::-1]
    edge_vectors = np.roll(quadrilateral, -1, axis=0) - quadrilateral
    axis_vectors = edge_vectors - np.roll(edge_vectors, 2, axis=0)  # combines opposite edges
    return np.roll(quadrilateral, -int(axis_vectors[:, 0].argmax()), axis=0)


def _compute_vertical_extents(polygon: NDArray, sample_x: NDArray) -> tuple[NDArray, NDArray]:
    """Return the minimum and maximum y of the polygon's boundary at each of `sample_x`."""
    edge_vectors = np.roll(polygon, -1, axis=0) - polygon
    with np.errstate(divide="ignore", invalid="ignore"):
        fractions = (sample_x[:, None] - polygon[:, 0]) / edge_vectors[:, 0]
        intersects = (fractions >= 0) & (fractions <= 1)
        y = np.where(intersects, polygon[:, 1] + fractions * edge_vectors[:, 1], np.nan)
    return np.nanmin(y, axis=1), np.nanmax(y, axis=1)
