"""The output of a page generator, and the camera effects that generators share."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from estampage.annotations import Label
from estampage.imaging.conversion import RGBImage
from estampage.results import Level
from estampage.synthesis.arrays import FloatImage, blur_image
from estampage.synthesis.noise import generate_blotches, generate_smooth_noise

CAST_SHADOW_PROBABILITY = 0.25  # as from foliage or eaves


@dataclass(frozen=True)
class SyntheticPage:
    """A generated image with its ground truth.

    Attributes:
        scene: Scene name, such as "stone" or "poster".
        image: RGB image of shape (height, width, 3).
        labels: Labels for each level that the generator annotates, in pixels of `image`.
    """

    scene: str
    image: RGBImage
    labels: dict[Level, list[Label]]


PageGenerator = Callable[[Generator], SyntheticPage]


def apply_camera_effects(rng: Generator, image: FloatImage) -> RGBImage:
    """Apply uneven illumination, occasional cast shadows and lens blur.

    Args:
        rng: Random number generator.
        image: RGB image in 0..255, of shape (height, width, 3).

    Returns:
        An 8-bit image of the same shape.
    """
    illumination = 1 + rng.uniform(0.02, 0.16) * generate_smooth_noise(rng, image.shape, scale=300)
    if rng.random() < CAST_SHADOW_PROBABILITY:
        shadow_strength = rng.uniform(0.2, 0.5)
        shadows = generate_blotches(rng, image.shape, scale=140, threshold=0.3)
        illumination *= 1 - shadow_strength * blur_image(shadows, sigma=3)
    illuminated = (image * illumination[..., None]).astype(np.float32)
    return blur_image(illuminated, sigma=rng.uniform(0.3, 0.8)).clip(0, 255).astype(np.uint8)
