"""Conversion of a sign's box into the classifier's input, shared by training and inference."""

import cv2
import numpy as np
from numpy.typing import NDArray

from estampage.geometry import Polygon
from estampage.imaging.conversion import RGBImage

GrayImage = NDArray[np.uint8]  # (H, W)

MIN_SIDE = 8  # pixels


def crop_sign(image: RGBImage, polygon: Polygon) -> GrayImage:
    """Return the grayscale bounding box of `polygon`, clipped to at least one pixel of `image`."""
    image_size = np.array(image.shape[1::-1])
    left, top = np.rint(polygon.min(axis=0)).clip(0, image_size - 1).astype(int)
    right, bottom = np.rint(polygon.max(axis=0)).clip((left + 1, top + 1), image_size).astype(int)
    return np.asarray(cv2.cvtColor(image[top:bottom, left:right], cv2.COLOR_RGB2GRAY))


def compute_fitted_size(width: float, height: float, size: int) -> tuple[int, int]:
    """Return the (width, height) at which a sign of `width` by `height` fills `size` pixels.

    The aspect ratio becomes its square root: a flat sign stays flat, and keeps enough rows.
    """
    scale = size / max(width, height) ** 0.5
    return max(MIN_SIDE, round(scale * width**0.5)), max(MIN_SIDE, round(scale * height**0.5))


def resize_sign(crop: GrayImage, size: int) -> GrayImage:
    """Return `crop` resized to `compute_fitted_size`."""
    height, width = crop.shape
    interpolation = cv2.INTER_AREA if max(width, height) > size else cv2.INTER_LINEAR
    fitted_size = compute_fitted_size(width, height, size)
    return np.asarray(cv2.resize(crop, fitted_size, interpolation=interpolation))


def pad_sign(crop: GrayImage, size: int) -> NDArray[np.uint8]:
    """Center a resized `crop` on its mean intensity, giving the shape (size, size, 1)."""
    height, width = crop.shape
    top, left = (size - height) // 2, (size - width) // 2
    padded = np.full((size, size, 1), round(cv2.mean(crop)[0]), np.uint8)
    padded[top : top + height, left : left + width, 0] = crop
    return padded


def fit_sign(crop: GrayImage, size: int) -> NDArray[np.uint8]:
    """Return the network's input for `crop`, of shape (size, size, 1)."""
    return pad_sign(resize_sign(crop, size), size)
