"""Rulers and color charts, which museum photos include and detectors must not take for text."""

import cv2
import numpy as np
from numpy.random import Generator

from estampage.imaging.conversion import RGBImage
from estampage.synthesis.sampling import sample_choice

CALIBRATION_TARGET_PROBABILITY = 0.12
BACKGROUND_COLORS = ((245, 245, 240), (230, 205, 90), (30, 30, 30), (200, 200, 205))


def append_calibration_target(
    rng: Generator, image: RGBImage, probability: float = CALIBRATION_TARGET_PROBABILITY
) -> RGBImage:
    """Sometimes append a ruler, a color chart or a checkered scale bar below an image.

    Args:
        rng: Random number generator.
        image: RGB image of shape (height, width, 3).
        probability: Probability of appending a target.

    Returns:
        `image`, or a taller image that starts with it, so that its labels remain valid.
    """
    if rng.random() >= probability:
        return image
    shape = (int(rng.integers(36, 80)), image.shape[1], 3)
    target = np.full(shape, sample_choice(rng, BACKGROUND_COLORS), np.uint8)
    type_variate = rng.random()
    if type_variate < 0.6:
        _draw_ruler(rng, target)
    else:
        _draw_patches(rng, target, is_colored=type_variate < 0.8)
    return np.concatenate([image, target])


def _draw_ruler(rng: Generator, target: RGBImage) -> None:
    height, width = target.shape[:2]
    color = (20 if target.mean() > 100 else 235,) * 3
    tick_pitch, first_number = rng.uniform(2.5, 8), int(rng.integers(20))
    font, font_scale = cv2.FONT_HERSHEY_SIMPLEX, min(height / 130, tick_pitch / 7)
    for index in range(int(width / tick_pitch)):
        x = int(index * tick_pitch)
        length_ratio = 0.5 if index % 10 == 0 else 0.36 if index % 5 == 0 else 0.24
        cv2.line(target, (x, 0), (x, int(height * length_ratio)), color, 1)
        if index % 10 == 0:
            text, origin = str(first_number + index // 10), (x - 5, int(height * 0.82))
            cv2.putText(target, text, origin, font, font_scale, color, 1, cv2.LINE_AA)


def _draw_patches(rng: Generator, target: RGBImage, *, is_colored: bool) -> None:
    """Draw two rows of patches, in random colors or alternately black and white."""
    height, width = target.shape[:2]
    pitch = int(rng.integers(20, 70))
    patch_width = pitch - 2 if is_colored else pitch
    for column, x in enumerate(range(0, width, pitch)):
        for row in (0, 1):
            color = rng.integers(256, size=3) if is_colored else 20 + 220 * ((column + row) % 2)
            target[3 + row * height // 2 : (row + 1) * height // 2, x : x + patch_width] = color
