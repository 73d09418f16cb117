"""Augmentation of sign photos, and rendering of drawings as carved stone or as rubbings.

Noise is sliced from cached textures, because generating it would cost more than the network.
"""

from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from estampage.models.signs.preprocessing import GrayImage, compute_fitted_size
from estampage.synthesis.arrays import FloatImage, Mask
from estampage.synthesis.noise import generate_smooth_noise
from estampage.synthesis.pages.oracle_bones import render_damage
from estampage.synthesis.strokes import adjust_stroke_width, crop_to_foreground

TEXTURE_SHAPE = (768, 768)
DAMAGE_TEXTURE_SHAPE = (224, 224)
DAMAGE_TEXTURE_COUNT = 200
DRAWING_MARGIN = 12  # pixels around a drawing, so that distortion does not clip it
RELIEF_PROBABILITY = 0.2  # that a photo is lit from the side
SILHOUETTE_PROBABILITY = 0.6  # that a carved drawing is filled
ERASURE_PROBABILITY = 0.3  # that a rubbing lacks parts of its strokes
FLAKING_PROBABILITY = 0.4
CLEAN_PROBABILITY = 0.12  # that a rendered drawing has no damage


def augment_photo(rng: Generator, crop: GrayImage, size: int) -> GrayImage:
    """Distort, relight and degrade a `crop` from `resize_sign`, for an input of `size` pixels."""
    height, width = crop.shape
    stretch = np.exp(rng.normal(0, 0.16))
    fitted_size = compute_fitted_size(stretch * width**2, height**2, size)
    pixels = _warp_randomly(rng, crop, fitted_size, box_jitter=0.055, amplitude=1.3)
    pixels = (pixels - pixels.mean()) / (pixels.std() + 2)
    if rng.random() < RELIEF_PROBABILITY:
        pixels = rng.uniform(0, 1) * pixels + _compute_shading(rng, pixels)
    return _degrade_image(rng, pixels)


def render_carving(rng: Generator, mask: Mask, size: int) -> GrayImage:
    """Render a drawing's `mask` as an incised, sunk, raised or painted sign."""
    mask = adjust_stroke_width(np.pad(mask, DRAWING_MARGIN), int(rng.integers(0, 3)))
    if rng.random() < SILHOUETTE_PROBABILITY:
        contours, _ = cv2.findContours(mask // 64, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        depth = rng.uniform(130, 255)
        mask = np.maximum(mask, cv2.drawContours(np.zeros_like(mask), contours, -1, depth, -1))
    depth_map = 2.5 * _distort_drawing(rng, mask, size, amplitude=1.5)
    relief = rng.random()
    return _degrade_image(rng, relief * _compute_shading(rng, depth_map) - (1 - relief) * depth_map)


def render_rubbing(rng: Generator, mask: Mask, size: int) -> GrayImage:
    """Render a drawing's `mask` as uninked strokes on pitted and cracked bone."""
    mask = adjust_stroke_width(np.pad(mask, DRAWING_MARGIN), int(2.5 * rng.random() ** 1.5))
    if rng.random() < ERASURE_PROBABILITY:
        mask = mask * (_sample_noise(rng, mask.shape, 12) < rng.uniform(0.7, 1.5))
    # Carvers and dictionaries differ in a sign's proportions, so it is distorted twice.
    mask = _warp_randomly(rng, mask, mask.shape[::-1], box_jitter=0, amplitude=2).astype(np.uint8)
    strokes = _distort_drawing(rng, mask, size, amplitude=rng.uniform(1, 3.5))
    if rng.random() < CLEAN_PROBABILITY:
        return _degrade_image(rng, 4 * strokes - 1)
    shape = strokes.shape
    if rng.random() < FLAKING_PROBABILITY:  # the bone between close strokes breaks off
        closed = cv2.morphologyEx(strokes, cv2.MORPH_CLOSE, np.ones((6, 6), np.uint8))
        strokes = np.where(_sample_noise(rng, shape, 18) > rng.uniform(0, 1.5), closed, strokes)
    depth = 1 + rng.uniform(0, 0.4) * _sample_noise(rng, shape, 7)
    damage = _slice_texture(rng, _get_damage(int(rng.integers(DAMAGE_TEXTURE_COUNT))), shape)
    strokes = np.maximum((strokes * depth).clip(0, 1) * rng.uniform(0.45, 1), damage)
    return _degrade_image(rng, 6 * strokes - 2, inversion_probability=0.05)


def _distort_drawing(rng: Generator, mask: Mask, size: int, *, amplitude: float) -> FloatImage:
    """Return the coverage in 0..1 of a distorted `mask` with a random margin, at input scale."""
    warped = _warp_randomly(rng, mask, mask.shape[::-1], box_jitter=0, amplitude=amplitude)
    cropped = crop_to_foreground(warped.astype(np.uint8))
    cropped = cropped if cropped.size else mask
    top, bottom, left, right = (max(cropped.shape) * rng.uniform(0, 0.14, 4)).astype(int).tolist()
    padded = cv2.copyMakeBorder(cropped, top, bottom, left, right, cv2.BORDER_CONSTANT)
    height, width = padded.shape
    fitted_size = compute_fitted_size(width * np.exp(rng.normal(0, 0.25)), height, size)
    resized = cv2.resize(padded, fitted_size, interpolation=cv2.INTER_AREA).astype(np.float32)
    return np.minimum(resized * (rng.uniform(1, 1.6) / max(float(resized.max()), 1)), 1)


def _warp_randomly(
    rng: Generator, image: GrayImage, size: tuple[int, ...], *, box_jitter: float, amplitude: float
) -> FloatImage:
    """Resample `image` to `size`, as (width, height), with shear and elastic distortion.

    `box_jitter` is the standard deviation of each edge, as a fraction of the side, and
    `amplitude` is that of the displacement, in pixels of `image`.
    """
    height, width = image.shape
    left, top, right, bottom, x_shear, y_shear = rng.standard_normal(6).tolist()
    shape = size[::-1]
    y, x = (np.arange(side, dtype=np.float32) / side + (0.5 / side - 0.5) for side in shape)
    x_map = width * (0.5 + x + box_jitter * (left * (0.5 - x) + right * (0.5 + x))) - 0.5
    y_map = height * (0.5 + y + box_jitter * (top * (0.5 - y) + bottom * (0.5 + y))) - 0.5
    x_map = x_map + 0.07 * x_shear * width * y[:, None] + amplitude * _sample_noise(rng, shape, 24)
    y_map = y_map[:, None] + 0.07 * y_shear * height * x + amplitude * _sample_noise(rng, shape, 24)
    warped = cv2.remap(image, x_map, y_map, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return warped.astype(np.float32)


def _compute_shading(rng: Generator, depth_map: FloatImage) -> FloatImage:
    """Return the slope of `depth_map` toward a light in a random direction."""
    angle = rng.uniform(0, 2 * np.pi)
    kernel = np.outer((1, 2, 1), (-1, 0, 1)) / 4
    return np.asarray(
        cv2.filter2D(depth_map, -1, np.cos(angle) * kernel + np.sin(angle) * kernel.T)
    )


def _degrade_image(
    rng: Generator, pixels: FloatImage, inversion_probability: float = 0.2
) -> GrayImage:
    """Add blur, grain, stains and uneven light to `pixels` of about unit variance."""
    blur, grain, stains, lighting, contrast, inversion = rng.random(6).tolist()
    if blur > 0.5:
        pixels = np.asarray(cv2.GaussianBlur(pixels, (5, 5), 1.6 * blur - 0.5))
    for strength, scale in ((grain, 2), (stains, 7), (lighting, 40)):
        pixels = pixels + 0.6 * strength**2 * _sample_noise(rng, pixels.shape, scale)
    gain = (8 + 40 * contrast) * (-1 if inversion < inversion_probability else 1)
    return (128 + gain * pixels).clip(0, 255).astype(np.uint8)


def _sample_noise(rng: Generator, shape: tuple[int, ...], scale: int) -> FloatImage:
    return _slice_texture(rng, _get_noise(scale), shape)


def _slice_texture(rng: Generator, texture: FloatImage, shape: tuple[int, ...]) -> FloatImage:
    height, width = shape
    top = int(rng.random() * (texture.shape[0] - height))
    left = int(rng.random() * (texture.shape[1] - width))
    return texture[top : top + height, left : left + width]


@cache
def _get_noise(scale: int) -> FloatImage:
    return generate_smooth_noise(np.random.default_rng(scale), TEXTURE_SHAPE, scale)


@cache
def _get_damage(seed: int) -> FloatImage:
    bone = np.ones(DAMAGE_TEXTURE_SHAPE, np.float32)
    return render_damage(np.random.default_rng(seed), bone, character_size=42)
