"""Anti-aliased image resizing."""

import cv2
from numpy.typing import NDArray

from estampage.imaging.conversion import RGBImage


def resize_image(image: NDArray, width: int, height: int) -> NDArray:
    """Resize an (H, W) or (H, W, C) `image` to `width` x `height` pixels without aliasing.

    Repeated halving with bilinear interpolation is several times faster than one area filter.
    """
    while image.shape[1] >= 2 * width and image.shape[0] >= 2 * height:
        half_size = (image.shape[1] // 2, image.shape[0] // 2)
        image = cv2.resize(image, half_size, interpolation=cv2.INTER_LINEAR)
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_LINEAR)


def shrink_to_fit(image: RGBImage, max_side: int) -> RGBImage:
    """Downscale `image` so that neither side exceeds `max_side` pixels, keeping its aspect ratio.

    An image that already fits is returned without a copy.
    """
    height, width = image.shape[:2]
    scale = max_side / max(height, width)
    if scale >= 1:
        return image
    return resize_image(image, max(1, round(width * scale)), max(1, round(height * scale)))
