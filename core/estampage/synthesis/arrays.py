"""Array types and elementary image operations shared by the generators."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.uint8]  # (height, width) coverage: 0 is background, 255 is foreground
FloatImage = NDArray[np.float32]  # (height, width), or (height, width, 3) for RGB in 0..255
Color = NDArray[np.float32]  # (3,) RGB in 0..255
Shape = tuple[int, ...]  # an array shape that starts with (height, width)


@dataclass(frozen=True)
class Glyph:
    """A rasterized character, or a run of characters, with its metrics in pixels.

    Attributes:
        mask: Coverage, of shape (height, width).
        left: Offset of the mask's left edge from the anchor.
        top: Offset of the mask's top edge from the anchor; negative above it.
        advance: Horizontal distance to the next character's anchor.
    """

    mask: Mask
    left: int
    top: int
    advance: float


def normalize_mask(mask: Mask) -> FloatImage:
    """Return `mask` scaled from 0..255 to 0..1."""
    return mask.astype(np.float32) / np.float32(255)


def blur_image(image: FloatImage, sigma: float) -> FloatImage:
    """Return `image` blurred by a Gaussian with a standard deviation of `sigma` pixels."""
    return np.asarray(cv2.GaussianBlur(image, (0, 0), sigma), np.float32)


def blend_color(image: FloatImage, color: Color, opacity: FloatImage) -> FloatImage:
    """Alpha-blend a solid color over an image.

    Args:
        image: RGB image of shape (height, width, 3), or a background color of shape (3,).
        color: Foreground color.
        opacity: Alpha in 0..1, of shape (height, width).

    Returns:
        The blended RGB image, of shape (height, width, 3).
    """
    return image + (color - image) * opacity[..., None]


def compute_directional_gradient(height_map: FloatImage, angle: float) -> FloatImage:
    """Compute the slope of a surface along one direction, for relief shading.

    Args:
        height_map: Surface height, of shape (height, width).
        angle: Direction in radians, from the x axis toward the y axis.

    Returns:
        The unnormalized 3x3 Sobel derivative, with the shape of `height_map`.
    """
    gradient_x = cv2.Sobel(height_map, -1, 1, 0)
    gradient_y = cv2.Sobel(height_map, -1, 0, 1)
    return np.asarray(cv2.addWeighted(gradient_x, np.cos(angle), gradient_y, np.sin(angle), 0))
