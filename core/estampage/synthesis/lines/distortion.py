"""Geometric and photometric distortion of text lines.

Every line runs along x: a column is transposed first.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from estampage.models.recognition.config import RecognitionNetworkConfig
from estampage.models.recognition.preprocessing import LINE_THICKNESS, compute_line_length
from estampage.synthesis.arrays import FloatImage
from estampage.synthesis.noise import generate_smooth_noise
from estampage.synthesis.sampling import sample_log_uniform
from estampage.synthesis.strokes import apply_motion_blur

GRID_STEP = 4  # output pixels between the points at which the sampling map is computed
STRAIGHT_ARC_ANGLE = 1e-4  # radians; replaces an angle of 0, to keep the radius finite
MAX_UNFILTERED_DOWNSCALE = 1.5  # stronger downscaling needs an anti-aliasing blur
# Points on the top and bottom edges of a unit square that is centered on the origin
UNIT_OUTLINE = np.array([(x, y) for x in np.linspace(-0.5, 0.5, 7) for y in (-0.5, 0.5)])


@dataclass(frozen=True)
class LineDistortion:
    """How a text line deviates from a straight, tightly cropped one.

    Attributes:
        rotation: Angle in radians.
        slant: Horizontal shear, in pixels per row.
        arc_angle: Angle that the curved line subtends from its start to its end, in radians.
        taper: Relative change in thickness from the line's middle to its end.
        elastic_amplitude: Standard deviation of the elastic distortion, in source pixels.
        elastic_scale: Distance over which that distortion varies, in output pixels.
        max_padding: Maximum padding on a side, relative to the line's thickness.
        max_crop: Maximum cropped from the top or bottom, relative to the line's thickness.
    """

    rotation: float = 0.0
    slant: float = 0.0
    arc_angle: float = 0.0
    taper: float = 0.0
    elastic_amplitude: float = 0.0
    elastic_scale: float = 12.0
    max_padding: float = 0.1
    max_crop: float = 0.03


class _LineTransform:
    """Tapers, bends, shears and rotates coordinates whose origin is the line's center."""

    def __init__(self, line_size: tuple[float, float], distortion: LineDistortion) -> None:
        cos, sin = np.cos(distortion.rotation), np.sin(distortion.rotation)
        rotation = np.array([[cos, sin], [-sin, cos]])
        shear = np.array([[1, 0], [distortion.slant, 1]])
        self.matrix = rotation @ shear  # multiplies row vectors
        self.line_size = line_size
        self.radius = line_size[0] / (distortion.arc_angle or STRAIGHT_ARC_ANGLE)
        self.taper = distortion.taper

    def compute_outline(self) -> NDArray:
        """Return points on the distorted line's edges, of shape (point_count, 2)."""
        x, y = (UNIT_OUTLINE * self.line_size).T
        angles = x / self.radius
        radii = self.radius - y * (1 + 2 * self.taper * UNIT_OUTLINE[:, 0])
        curved_points = np.array([radii * np.sin(angles), self.radius - radii * np.cos(angles)])
        return curved_points.T @ self.matrix

    def invert_grid(self, grid_x: NDArray, grid_y: NDArray) -> tuple[NDArray, NDArray]:
        """Return the undistorted x and y of a grid, each of shape (len(grid_y), len(grid_x))."""
        inverse = np.linalg.inv(self.matrix)
        curved_x = inverse[0, 0] * grid_x + inverse[1, 0] * grid_y[:, None]
        curved_y = inverse[0, 1] * grid_x + inverse[1, 1] * grid_y[:, None]
        x = self.radius * np.arctan2(curved_x / self.radius, 1 - curved_y / self.radius)
        y = self.radius - np.sign(self.radius) * np.hypot(curved_x, self.radius - curved_y)
        return x, y / (1 + 2 * self.taper * x / self.line_size[0]).clip(min=0.3)


def warp_line(
    rng: Generator,
    canvas: NDArray[np.uint8],
    line_size: tuple[float, float],
    distortion: LineDistortion,
    network_config: RecognitionNetworkConfig,
    *,
    stretch: float = 1.0,
) -> NDArray[np.uint8]:
    """Distort the line at the center of a canvas, and crop it as a recognizer's input.

    Args:
        rng: Random number generator, for the padding and the elastic distortion.
        canvas: Grayscale image or mask, of shape (height, width).
        line_size: The line's (length, thickness) on `canvas`, in pixels.
        distortion: Geometric distortion to apply.
        network_config: Determines the output length for a given aspect ratio.
        stretch: Factor on the crop's aspect ratio.

    Returns:
        An image of shape (LINE_THICKNESS, length).
    """
    transform = _LineTransform(line_size, distortion)
    outline = transform.compute_outline()
    thickness = line_size[1]
    # [[left, top], [right, bottom]]; negative padding crops the line
    padding = rng.uniform(-distortion.max_crop, distortion.max_padding, (2, 2)) * thickness
    padding[:, 0] += distortion.max_crop * thickness  # never crop the first or last character
    left, top = outline.min(axis=0) - padding[0]
    right, bottom = outline.max(axis=0) + padding[1]
    aspect_ratio = stretch * (right - left) / (bottom - top) * 1.1
    output_length = compute_line_length(aspect_ratio, network_config)

    x, y = transform.invert_grid(
        _make_grid_axis(left, right, output_length), _make_grid_axis(top, bottom, LINE_THICKNESS)
    )
    coarse_map = np.dstack([x + canvas.shape[1] / 2 - 0.5, y + canvas.shape[0] / 2 - 0.5])
    if distortion.elastic_amplitude:
        for axis in (0, 1):
            noise = generate_smooth_noise(rng, x.shape, distortion.elastic_scale / GRID_STEP)
            coarse_map[..., axis] += distortion.elastic_amplitude * noise
    sampling_map = cv2.resize(coarse_map.astype(np.float32), None, fx=GRID_STEP, fy=GRID_STEP)
    sampling_map = sampling_map[GRID_STEP:-GRID_STEP, GRID_STEP:-GRID_STEP]

    downscale = (bottom - top) / LINE_THICKNESS
    if downscale > MAX_UNFILTERED_DOWNSCALE:
        canvas = np.asarray(cv2.GaussianBlur(canvas, (0, 0), 0.35 * downscale))
    return np.asarray(
        cv2.remap(canvas, sampling_map, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    )


def degrade_line(rng: Generator, image: FloatImage, severity: float) -> FloatImage:
    """Apply uneven illumination, motion blur, loss of resolution and sensor noise.

    Args:
        rng: Random number generator.
        image: Grayscale line of shape (height, width), in any intensity range.
        severity: From 0 (almost clean) to 1 (barely legible).

    Returns:
        An image with the shape of `image`.
    """
    height, width = image.shape
    contrast = float(image.std())
    illumination_strength = contrast * 0.5 * rng.random() ** 2
    image = image + illumination_strength * generate_smooth_noise(rng, image.shape, scale=40)
    if rng.random() < 0.35 * severity:
        image = apply_motion_blur(rng, image, kernel_widths=(3, 3, 5))

    scale = 1 - severity * rng.uniform(0.3, 0.72)
    reduced_width = max(4, int(width * scale * sample_log_uniform(rng, 0.8, 1.1)))
    reduced_size = (reduced_width, int(height * scale))
    image = np.asarray(cv2.resize(image, reduced_size, interpolation=cv2.INTER_AREA))
    noise_std = contrast * (0.05 + 0.25 * severity) * rng.random() ** 2
    image = image + np.float32(noise_std) * rng.standard_normal(image.shape, np.float32)
    return np.asarray(cv2.resize(image, (width, height)), np.float32)


def _make_grid_axis(start: float, stop: float, pixel_count: int) -> NDArray:
    """Return the centers of the grid cells from `start` to `stop`, plus one beyond each end."""
    cell_centers = np.arange(pixel_count // GRID_STEP + 2) - 0.5
    return start + cell_centers * GRID_STEP * (stop - start) / pixel_count
