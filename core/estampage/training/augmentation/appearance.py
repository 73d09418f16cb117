"""Augmentation of colors and strokes. Labels remain valid."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from estampage.imaging.conversion import RGBImage
from estampage.synthesis.noise import generate_smooth_noise
from estampage.synthesis.sampling import sample_log_uniform
from estampage.synthesis.strokes import adjust_stroke_width, apply_elastic_distortion


def augment_colors(rng: Generator, image: RGBImage) -> RGBImage:
    """Randomly change the saturation, channel order, contrast, sharpness and lighting of `image`.

    Returns:
        A uint8 array of the same shape. For 15% of the calls, it is `image` itself.
    """
    if rng.random() < 0.15:
        return image
    saturation = 0 if rng.random() < 0.08 else rng.uniform(0.5, 1.4)
    color_matrix = saturation * np.eye(3) + (1 - saturation) / 3
    if rng.random() < 0.2:
        color_matrix = color_matrix[rng.permutation(3)]
    channel_gains = rng.uniform(0.92, 1.08, (3, 1))
    image = np.asarray(cv2.transform(image, color_matrix * channel_gains))
    image = np.asarray(cv2.LUT(image, _sample_intensity_lookup_table(rng)))
    if rng.random() < 0.2:
        image = np.asarray(cv2.GaussianBlur(image, (0, 0), rng.uniform(0.4, 1.2)))
    if rng.random() < 0.4:
        shape = image.shape
        gain = 1 + rng.uniform(0, 0.2) * generate_smooth_noise(rng, shape, rng.uniform(30, 200))
        gain += rng.uniform(0, 0.07) * generate_smooth_noise(rng, shape, rng.uniform(1.5, 5))
        image = np.asarray(cv2.multiply(image, cv2.merge([gain] * 3), dtype=cv2.CV_8U))
    return image


def augment_strokes(rng: Generator, image: RGBImage) -> RGBImage:
    """Randomly bend, thicken or thin the strokes in `image`, against overfitting on small sets."""
    if rng.random() < 0.6:
        image = apply_elastic_distortion(
            rng, image, amplitude=rng.uniform(0.3, 1.2), noise_scale=rng.uniform(14, 30)
        )
    if rng.random() < 0.35:
        width_delta = int(rng.choice([-2, 2]))
        image = blend_stroke_width(image, width_delta, opacity=rng.uniform(0.2, 0.65))
    return image


def blend_stroke_width(
    image: NDArray[np.uint8], width_delta: int, opacity: float
) -> NDArray[np.uint8]:
    """Change the stroke width by a fraction of a morphological step.

    Args:
        image: A grayscale or RGB image.
        width_delta: Pixels by which bright areas are dilated, or eroded if it is negative.
        opacity: Weight of the changed image in the blend with `image`, in [0, 1].
    """
    adjusted = adjust_stroke_width(image, width_delta)
    return np.asarray(cv2.addWeighted(image, 1 - opacity, adjusted, opacity, 0))


def _sample_intensity_lookup_table(rng: Generator) -> NDArray[np.uint8]:
    """Sample a 256-entry table of gamma, contrast, brightness and occasional inversion."""
    intensities = np.linspace(0, 1, 256) ** sample_log_uniform(rng, 0.65, 1.5)
    intensities = (intensities - 0.5) * sample_log_uniform(rng, 0.5, 1.3) + rng.uniform(0.38, 0.6)
    if rng.random() < 0.1:
        intensities = 1 - intensities
    return (255 * intensities.clip(0, 1)).astype(np.uint8)
