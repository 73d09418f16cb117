"""Natural Image Quality Evaluator (NIQE; Mittal, Soundararajan and Bovik, 2013)."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from estampage.imaging.conversion import RGBImage

PATCH_SIDE = 96  # pixels, at full resolution
# Relative to the image's sharpest patch. Blank paper says nothing about the quality of strokes.
MIN_SHARPNESS_FRACTION = 0.75
NEIGHBOR_OFFSETS = ((0, 1), (1, 0), (1, 1), (1, -1))  # (rows, columns)

# Lookup tables for moment matching, by the shape parameter of a generalized Gaussian.
_SHAPES = np.arange(0.2, 10, 0.005)
_GAMMAS = np.array([[math.gamma(order / shape) for shape in _SHAPES] for order in (1, 2, 3)])
_MOMENT_RATIOS = _GAMMAS[1] ** 2 / (_GAMMAS[0] * _GAMMAS[2])  # monotonically increasing


@dataclass(frozen=True)
class Niqe:
    """A multivariate Gaussian over the 36 patch features of clean images."""

    mean: NDArray
    covariance: NDArray

    @classmethod
    def fit(cls, clean_images: Iterable[RGBImage]) -> "Niqe":
        """Fit the model to the sharpest patches of each image.

        Args:
            clean_images: Undistorted images, at least `PATCH_SIDE` pixels on each side.

        Returns:
            The fitted model.
        """
        sharp_features = np.concatenate(
            [
                features[sharpness > MIN_SHARPNESS_FRACTION * sharpness.max()]
                for features, sharpness in map(_extract_patch_features, clean_images)
            ]
        )
        return cls(sharp_features.mean(axis=0), np.cov(sharp_features.T))

    def compute_score(self, image: RGBImage) -> float:
        """Compute the distance between the statistics of an image and of the clean images.

        Args:
            image: An image with at least two patches of `PATCH_SIDE` pixels.

        Returns:
            A non-negative distance. Lower is better.
        """
        features, _ = _extract_patch_features(image)
        difference = features.mean(axis=0) - self.mean
        pooled_covariance = (self.covariance + np.cov(features.T)) / 2
        return float(np.sqrt(difference @ np.linalg.pinv(pooled_covariance) @ difference))


class _AsymmetricGaussian(NamedTuple):
    """Parameters of an asymmetric generalized Gaussian, each of shape (patches,)."""

    shape: NDArray
    mean: NDArray
    left_scale: NDArray
    right_scale: NDArray


def _extract_patch_features(image: RGBImage) -> tuple[NDArray, NDArray]:
    """Return the features from two scales, (patches, 36), and the sharpness, (patches,)."""
    row_count, column_count = (side // PATCH_SIDE for side in image.shape[:2])
    cropped = image[: row_count * PATCH_SIDE, : column_count * PATCH_SIDE]
    gray = cv2.cvtColor(cropped, cv2.COLOR_RGB2GRAY).astype(float)
    half_size_gray = cv2.resize(gray, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    features: list[NDArray] = []
    sharpness_by_scale = []
    for scaled in (gray, half_size_gray):
        local_mean = _blur_image(scaled)
        local_deviation = np.sqrt(np.abs(_blur_image(scaled**2) - local_mean**2))
        normalized = (scaled - local_mean) / (local_deviation + 1)  # the MSCN coefficients
        patches = _split_into_patches(normalized, row_count, column_count)
        fitted = _fit_asymmetric_gaussian(patches)
        features += [fitted.shape, (fitted.left_scale + fitted.right_scale) / 2]
        for offset in NEIGHBOR_OFFSETS:
            features += _fit_asymmetric_gaussian(patches * np.roll(patches, offset, (1, 2)))
        deviation_patches = _split_into_patches(local_deviation, row_count, column_count)
        sharpness_by_scale.append(deviation_patches.mean(axis=(1, 2)))
    return np.column_stack(features), sharpness_by_scale[0]


def _blur_image(image: NDArray) -> NDArray:
    return cv2.GaussianBlur(image, (7, 7), 7 / 6)


def _split_into_patches(image: NDArray, row_count: int, column_count: int) -> NDArray:
    side = len(image) // row_count
    return image.reshape(row_count, side, column_count, side).swapaxes(1, 2).reshape(-1, side, side)


def _fit_asymmetric_gaussian(patches: NDArray) -> _AsymmetricGaussian:
    """Fit each patch by moment matching."""
    values = patches.reshape(len(patches), -1)
    left_deviation, right_deviation = (
        np.sqrt((values**2 * mask).sum(axis=1) / mask.sum(axis=1).clip(min=1)) + 1e-9
        for mask in (values < 0, values > 0)
    )
    skew = left_deviation / right_deviation
    moment_ratio = np.abs(values).mean(axis=1) ** 2 / ((values**2).mean(axis=1) + 1e-18)
    moment_ratio *= (skew**3 + 1) * (skew + 1) / (skew**2 + 1) ** 2
    shape_indices = np.searchsorted(_MOMENT_RATIOS, moment_ratio).clip(max=len(_SHAPES) - 1)
    gamma_1, gamma_2, gamma_3 = _GAMMAS[:, shape_indices]
    left_scale = left_deviation * np.sqrt(gamma_1 / gamma_3)
    right_scale = right_deviation * np.sqrt(gamma_1 / gamma_3)
    mean = (right_scale - left_scale) * gamma_2 / gamma_1
    return _AsymmetricGaussian(_SHAPES[shape_indices], mean, left_scale, right_scale)
