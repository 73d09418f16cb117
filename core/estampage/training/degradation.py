"""Simulation of a low-quality scan, to train and evaluate restoration models."""

import cv2
import numpy as np
from numpy.random import Generator

from estampage.imaging.conversion import RGBImage
from estampage.imaging.resizing import resize_image
from estampage.models.restoration.config import UPSCALE_FACTOR


def degrade_image(rng: Generator, image: RGBImage, severity: float) -> RGBImage:
    """Apply blur, downscaling, noise and JPEG compression.

    Args:
        rng: The random generator.
        image: uint8 RGB array of shape (height, width, 3).
        severity: Strength of the blur, noise and compression, in [0, 1].

    Returns:
        A uint8 RGB array whose height and width are divided by `UPSCALE_FACTOR`.
    """
    height, width = image.shape[:2]
    sigma_x, sigma_y = 0.3 + severity * rng.uniform(1.6, 3.2, 2)
    blurred = cv2.GaussianBlur(image, (0, 0), sigmaX=sigma_x, sigmaY=sigma_y)
    downscaled = resize_image(blurred, width // UPSCALE_FACTOR, height // UPSCALE_FACTOR)
    noise = rng.normal(0, severity * rng.uniform(2, 9), (*downscaled.shape[:2], 1))
    noisy = (downscaled + noise + 0.5).clip(0, 255).astype(np.uint8)
    quality = int(95 - severity * rng.uniform(35, 70))
    _, encoded = cv2.imencode(".jpg", noisy[..., ::-1], (cv2.IMWRITE_JPEG_QUALITY, quality))
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB))
