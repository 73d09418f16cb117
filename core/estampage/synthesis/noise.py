"""Procedural textures: smooth noise, fractal noise, blotches and cracks."""

import cv2
import numpy as np
from numpy.random import Generator

from estampage.synthesis.arrays import FloatImage, Shape, normalize_mask

OCTAVE_COUNT = 4
LACUNARITY = 2.7  # ratio between the scales of consecutive octaves
CRACK_POINT_COUNT = 24
CRACK_STEP_DIVISOR = 36  # a crack advances by the longer image side over this, per point


def generate_smooth_noise(
    rng: Generator, shape: Shape, scale: float, stretch: float = 1.0
) -> FloatImage:
    """Generate value noise by upsampling a coarse grid of standard normal values.

    Args:
        rng: Random number generator.
        shape: Output height and width. Further dimensions are ignored.
        scale: Feature width in pixels.
        stretch: Ratio of feature height to feature width.

    Returns:
        Noise of shape (height, width), with zero mean and roughly unit variance.
    """
    height, width = shape[:2]
    grid_shape = (int(height / scale / stretch) + 2, int(width / scale) + 2)
    grid = rng.standard_normal(grid_shape, dtype=np.float32)
    return np.asarray(cv2.resize(grid, (width, height), interpolation=cv2.INTER_CUBIC))


def generate_fractal_noise(
    rng: Generator, shape: Shape, scale: float, persistence: float = 0.6
) -> FloatImage:
    """Generate the sum of several octaves of smooth noise.

    Args:
        rng: Random number generator.
        shape: Output height and width. Further dimensions are ignored.
        scale: Feature width of the coarsest octave, in pixels.
        persistence: Ratio of each octave's amplitude to that of the next coarser octave.

    Returns:
        Zero-mean noise of shape (height, width).
    """
    noise = generate_smooth_noise(rng, shape, scale)
    for octave in range(1, OCTAVE_COUNT):
        octave_scale = max(1, scale / LACUNARITY**octave)
        noise += persistence**octave * generate_smooth_noise(rng, shape, octave_scale)
    return noise


def generate_blotches(rng: Generator, shape: Shape, scale: float, threshold: float) -> FloatImage:
    """Generate irregular blotches by thresholding fractal noise.

    Args:
        rng: Random number generator.
        shape: Output height and width. Further dimensions are ignored.
        scale: Typical blotch width in pixels.
        threshold: Noise level at a blotch's edge. 0 covers half of the image, and 2 about 5%.

    Returns:
        Coverage in 0..1, of shape (height, width).
    """
    return np.clip(3 * (generate_fractal_noise(rng, shape, scale) - threshold), 0, 1)


def generate_cracks(rng: Generator, shape: Shape, crack_count: int) -> FloatImage:
    """Generate cracks as random walks, one to three pixels thick.

    Args:
        rng: Random number generator.
        shape: Output height and width.
        crack_count: Number of cracks.

    Returns:
        Coverage in 0..1, of shape (height, width).
    """
    height, width = shape[:2]
    mask = np.zeros((height, width), np.uint8)
    for _ in range(crack_count):
        angles = rng.uniform(0, 2 * np.pi) + rng.normal(0, 0.3, CRACK_POINT_COUNT).cumsum()
        directions = np.stack([np.cos(angles), np.sin(angles)], axis=1)
        steps = directions * max(shape) / CRACK_STEP_DIVISOR
        points = (rng.random(2) * (width, height) + steps.cumsum(axis=0)).astype(np.int32)
        cv2.polylines(mask, [points], False, 255, int(rng.integers(1, 4)), cv2.LINE_AA)
    return normalize_mask(mask)
