"""Circular arcs, which the lines of round stamps and arched inscriptions follow."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from estampage.geometry import Polygon, compute_area_perimeter_ratio

BOUNDARY_SAMPLE_COUNT = 96
MAX_SOLIDITY = 0.72  # area over convex hull area; a more solid polygon is a straight line
MAX_RADIAL_DEVIATION = 0.2  # standard deviation of the boundary's radii, as a fraction of the mean
MIN_SAGITTA_RATIO = 2  # the height of the arc over its chord, in line thicknesses
REFINEMENT_STEP_COUNT = 3
SPAN_RANGE_RADIANS = (np.radians(55), np.radians(350))


@dataclass(frozen=True)
class Arc:
    """A part of a circle. Points are complex numbers x + iy, in pixels.

    Attributes:
        center: The circle's center.
        apex: The middle of the arc.
        span_radians: The angle between the arc's ends.
    """

    center: complex
    apex: complex
    span_radians: float

    @property
    def radius(self) -> float:
        """The circle's radius in pixels."""
        return abs(self.apex - self.center)

    @property
    def is_horizontal(self) -> bool:
        """Whether the apex is nearer the top or bottom of the circle than its sides."""
        offset = self.apex - self.center
        return abs(offset.imag) >= abs(offset.real)

    def unwrap_points(self, points: NDArray) -> NDArray:
        """Map (..., 2) `points` to log-polar coordinates, in which the arc is straight.

        The map preserves angles, and lengths on the arc. The apex becomes the origin and the arc
        the x axis, which points to the right at the apex of a top arc and of a bottom arc.
        """
        ratios = (points @ (1, 1j) - self.center) / (self.apex - self.center)
        return _to_xy(self._unwrap_factor * np.log(ratios))

    def wrap_points(self, points: NDArray) -> NDArray:
        """Return the inverse of `unwrap_points`."""
        ratios = np.exp(points @ (1, 1j) / self._unwrap_factor)
        return _to_xy(self.center + ratios * (self.apex - self.center))

    @property
    def _unwrap_factor(self) -> complex:
        return self.radius * (-1j if self.apex.imag <= self.center.imag else 1j)


def fit_arc(polygon: Polygon) -> Arc | None:
    """Fit a circle to a strongly curved line.

    Args:
        polygon: The line's (N, 2) vertices. It may follow an ellipse.

    Returns:
        The arc, or None if the line is straight, slightly curved or of another shape.
    """
    if cv2.contourArea(polygon) >= MAX_SOLIDITY * cv2.contourArea(cv2.convexHull(polygon)):
        return None
    points = resample_boundary(polygon, BOUNDARY_SAMPLE_COUNT)
    center = _fit_circle_center(points)
    offsets = points @ (1, 1j) - center
    radii, angles = np.abs(offsets), np.sort(np.angle(offsets))
    angle_steps = np.diff(angles, append=angles[0] + 2 * np.pi)
    span = 2 * np.pi - angle_steps.max()
    min_span, max_span = SPAN_RANGE_RADIANS
    radius, thickness = radii.mean(), 2 * compute_area_perimeter_ratio(polygon)
    if (
        not min_span < span < max_span
        or radii.std() > MAX_RADIAL_DEVIATION * radius
        or radius * (1 - np.cos(span / 2)) < MIN_SAGITTA_RATIO * thickness
    ):
        return None
    apex_angle = angles[angle_steps.argmax()] - span / 2
    return Arc(center, center + radius * np.exp(1j * apex_angle), span)


def resample_boundary(polygon: Polygon, count: int) -> NDArray[np.float64]:
    """Return `count` equally spaced points on the boundary of `polygon`."""
    vertices = np.append(polygon, polygon[:1], axis=0) @ (1, 1j)
    distances = np.abs(np.diff(vertices, prepend=vertices[0])).cumsum()
    samples = np.linspace(0, distances[-1], count, endpoint=False)
    return _to_xy(np.interp(samples, distances, vertices))


def _fit_circle_center(points: NDArray) -> complex:
    """Refine an algebraic fit, whose radius is too small for a thick arc, by Gauss-Newton steps."""
    centroid = points.mean(axis=0)
    offsets = points - centroid
    center = centroid + np.linalg.lstsq(2 * offsets, np.square(offsets).sum(axis=1))[0]
    for _ in range(REFINEMENT_STEP_COUNT):
        radii = np.linalg.norm(points - center, axis=1).clip(min=1e-6)
        directions = (points - center) / radii[:, None]
        center += np.linalg.lstsq(directions - directions.mean(axis=0), radii - radii.mean())[0]
    return complex(*center)


def _to_xy(points: NDArray) -> NDArray[np.float64]:
    return np.stack([points.real, points.imag], axis=-1)
