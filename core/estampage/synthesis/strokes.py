"""Image transforms that imitate the variation of handwritten and photographed strokes."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from estampage.imaging.resizing import resize_image
from estampage.synthesis.arrays import FloatImage, Mask
from estampage.synthesis.noise import generate_smooth_noise
from estampage.synthesis.sampling import sample_choice

FOREGROUND_THRESHOLD = 40  # mask values up to this do not count toward a bounding box
MIN_MASK_SIDE = 2  # pixels


def crop_to_foreground(mask: Mask) -> Mask:
    """Return `mask` cropped to its foreground's bounding box, or an empty array if it has none."""
    left, top, width, height = cv2.boundingRect((mask > FOREGROUND_THRESHOLD).astype(np.uint8))
    return mask[top : top + height, left : left + width]


def resize_mask(mask: Mask, width: float, height: float) -> Mask:
    """Return `mask` resized to `width` and `height`, rounded to at least `MIN_MASK_SIDE` pixels."""
    return resize_image(mask, max(MIN_MASK_SIDE, round(width)), max(MIN_MASK_SIDE, round(height)))


def apply_random_flip(rng: Generator, image: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Return a view of `image` that is mirrored horizontally with a probability of 0.5."""
    return image[:, ::-1] if rng.integers(2) == 0 else image


def adjust_stroke_width(image: NDArray[np.uint8], width_delta: int) -> NDArray[np.uint8]:
    """Thicken or thin bright strokes by morphological dilation or erosion.

    Args:
        image: Mask or image, of shape (height, width) or (height, width, 3).
        width_delta: Pixels to add to the stroke width. A negative value thins the strokes.

    Returns:
        An image with the shape of `image`.
    """
    kernel_size = abs(width_delta) + 1
    kernel = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (kernel_size, kernel_size))
    if width_delta > 0:
        return np.asarray(cv2.dilate(image, kernel))
    return np.asarray(cv2.erode(image, kernel))


def apply_elastic_distortion(
    rng: Generator,
    image: NDArray[np.uint8],
    *,
    amplitude: float,
    noise_scale: float = 36,
    rotation: float = 0,
    slant: float = 0,
) -> NDArray[np.uint8]:
    """Displace pixels by smooth noise, and rotate and shear the image about its center.

    Args:
        rng: Random number generator.
        image: Mask or image, of shape (height, width) or (height, width, 3).
        amplitude: Standard deviation of the displacement, in pixels.
        noise_scale: Distance over which the displacement varies, in pixels.
        rotation: Clockwise angle in radians. The small-angle approximation is used.
        slant: Horizontal shear, in pixels per row. A positive value leans to the right.

    Returns:
        An image with the shape of `image`.
    """
    y, x = np.indices(image.shape[:2], np.float32)
    offset_x, offset_y = x - image.shape[1] / 2, y - image.shape[0] / 2
    displacement_x = amplitude * generate_smooth_noise(rng, image.shape, noise_scale)
    displacement_y = amplitude * generate_smooth_noise(rng, image.shape, noise_scale)
    map_x = (x + (rotation + slant) * offset_y + displacement_x).astype(np.float32)
    map_y = (y - rotation * offset_x + displacement_y).astype(np.float32)
    return np.asarray(
        cv2.remap(image, map_x, map_y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    )


def apply_motion_blur(
    rng: Generator, image: FloatImage, kernel_widths: Sequence[int]
) -> FloatImage:
    """Simulate mostly horizontal camera motion with a box filter.

    Args:
        rng: Random number generator.
        image: Image of shape (height, width) or (height, width, 3).
        kernel_widths: Filter widths to sample from, in pixels. Its height is 1 or 3 pixels.

    Returns:
        An image with the shape of `image`.
    """
    kernel_size = (sample_choice(rng, kernel_widths), sample_choice(rng, (1, 3)))
    return np.asarray(cv2.blur(image, kernel_size))
