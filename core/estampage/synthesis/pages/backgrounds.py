"""Backgrounds for scenes and posters: crops of text-free photos, or procedural walls."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.random import Generator

from estampage.imaging.loading import load_image
from estampage.imaging.resizing import resize_image
from estampage.synthesis.arrays import FloatImage, Shape, blend_color
from estampage.synthesis.noise import generate_blotches, generate_fractal_noise
from estampage.synthesis.pages import palette
from estampage.synthesis.sampling import sample_choice, sample_color
from estampage.synthesis.strokes import apply_random_flip

PHOTO_PROBABILITY = 0.85  # when photos are available


def sample_background(
    rng: Generator, background_paths: Sequence[Path], width: int, height: int
) -> FloatImage:
    """Return a random crop of a photo, or a procedural wall.

    Args:
        rng: Random number generator.
        background_paths: Photos that contain no text. If empty, a wall is always rendered.
        width: Output width in pixels.
        height: Output height in pixels.

    Returns:
        An RGB image in 0..255, of shape (height, width, 3).
    """
    if background_paths and rng.random() < PHOTO_PROBABILITY:
        return _crop_photo(rng, sample_choice(rng, background_paths), width, height)
    return _render_wall(rng, (height, width))


def _crop_photo(rng: Generator, path: Path, width: int, height: int) -> FloatImage:
    photo = apply_random_flip(rng, load_image(path))
    photo_shape = np.array(photo.shape[:2])
    crop_height, crop_width = (photo_shape * rng.uniform(0.45, 1)).astype(int) + 1
    top, left = rng.integers(0, photo_shape - (crop_height, crop_width) + 2)
    crop = np.ascontiguousarray(photo[top : top + crop_height, left : left + crop_width])
    return resize_image(crop, width, height).astype(np.float32)


def _render_wall(rng: Generator, shape: Shape) -> FloatImage:
    wall_color = sample_color(rng, *palette.WALL_COLORS)
    stains = generate_blotches(rng, shape, scale=120, threshold=0.8) * rng.uniform(0, 0.25)
    texture = 1 + 0.04 * generate_fractal_noise(rng, shape, scale=150, persistence=0.8)
    return blend_color(wall_color * texture[..., None], sample_color(rng, palette.SOOT), stains)
