"""Grayscale appearance of a text line on a sign, on stone or on paper."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from estampage.imaging.loading import load_image
from estampage.imaging.resizing import shrink_to_fit
from estampage.models.recognition.preprocessing import LINE_THICKNESS
from estampage.synthesis.arrays import (
    FloatImage,
    Mask,
    Shape,
    blur_image,
    compute_directional_gradient,
    normalize_mask,
)
from estampage.synthesis.noise import generate_blotches, generate_smooth_noise
from estampage.synthesis.sampling import sample_choice, sample_log_uniform

TEXT_INTENSITY = 100  # of an undamaged stroke; the background is 0
MAX_BACKGROUND_SIDE = 512  # pixels
CARVING_INTENSITY_STD = 30  # before surface noise is added
CARVING_PROBABILITY = 0.3  # in `render_inscribed_surface`


def render_sign_surface(
    rng: Generator, text_mask: Mask, background_paths: Sequence[Path]
) -> FloatImage:
    """Render sign lettering on a textured background, with shadows, outlines and occlusions.

    Args:
        rng: Random number generator.
        text_mask: The line, of shape (height, width).
        background_paths: Photos that contain no text. If empty, the texture is noise.

    Returns:
        An image of the same shape, with text near `TEXT_INTENSITY` and background near 0.
    """
    text_opacity = normalize_mask(text_mask)
    height, width = text_mask.shape
    texture = _sample_texture(rng, text_mask.shape, background_paths)
    image = texture * np.float32(0.3 * rng.random() ** 2)

    effect_variate = rng.random()
    if effect_variate < 0.22:  # a drop shadow, or the sides of extruded letters
        offset_y, offset_x = rng.integers(-1, 3), rng.integers(-2, 3)
        shifted_text = np.roll(text_opacity, (offset_y, offset_x), axis=(0, 1))
        shadow_opacity = blur_image(shifted_text, sigma=rng.uniform(0.4, 1.2))
        image += (np.float32(rng.uniform(-1, 0.6)) - image) * shadow_opacity
    elif effect_variate < 0.4:
        outline_opacity = np.asarray(cv2.dilate(text_opacity, np.ones((3, 3), np.uint8)))
        image += (np.float32(sample_choice(rng, (-0.8, -0.4, 1.6, 2.2))) - image) * outline_opacity

    is_hollow = 0.36 < effect_variate < 0.4  # a subset of the outlined letters
    fill: FloatImage | np.float32 = np.float32(rng.uniform(-0.2, 0.4) if is_hollow else 1)
    if rng.random() < 0.35:
        fill_variation = np.float32(rng.uniform(0, 0.3))
        fill = fill + fill_variation * generate_smooth_noise(rng, text_mask.shape, 9, stretch=0.7)
    image += (fill - image) * text_opacity

    is_occluded = rng.random() < 0.1  # by a wire or a branch
    if is_occluded:
        top_x, bottom_x = rng.integers(0, width, 2).tolist()
        intensity, thickness = rng.uniform(-0.5, 1), int(rng.integers(1, 3))
        cv2.line(image, (top_x, 0), (bottom_x, height), intensity, thickness)
    return np.asarray(TEXT_INTENSITY * image, np.float32)


def render_weathered_surface(rng: Generator, text_mask: Mask) -> FloatImage:
    """Render brushed, rubbed or carved strokes, with wear, damage and surface noise.

    Args:
        rng: Random number generator.
        text_mask: The line, of shape (height, width).

    Returns:
        An image of the same shape, with text up to about `TEXT_INTENSITY` and background near 0.
    """
    shape = text_mask.shape
    image = normalize_mask(text_mask)
    if rng.random() < 0.4:
        wear_strength = rng.uniform(0.2, 0.7)
        wear = generate_blotches(rng, shape, rng.uniform(4, 25), threshold=0.8)
        image *= 1 - wear_strength * wear
    if rng.random() < 0.25:
        damage = generate_blotches(rng, shape, rng.uniform(2, 14), threshold=rng.uniform(1.7, 2.8))
        image = np.maximum(image, damage * np.float32(rng.uniform(0.4, 1)))
    if rng.random() < 0.35:  # grooves or raised strokes under raking light
        light_angle = rng.uniform(0, 2 * np.pi)
        height_map = blur_image(image, sigma=rng.uniform(0.5, 1))
        shading = compute_directional_gradient(height_map, light_angle)
        image = np.asarray(cv2.addWeighted(image, rng.random() ** 2, shading, 0.25, 0))
    for noise_scale in (rng.uniform(1.2, 2.5), rng.uniform(4, 12)):
        noise_strength = np.float32(0.16 * rng.random() ** 2)
        image += noise_strength * generate_smooth_noise(rng, shape, noise_scale)
    return np.asarray(TEXT_INTENSITY * image, np.float32)


def render_carving(rng: Generator, text_mask: Mask) -> FloatImage:
    """Render unpainted grooves under raking light, on stone with grain, stains and lichen.

    Args:
        rng: Random number generator.
        text_mask: The line, of shape (height, width).

    Returns:
        An image of the same shape, with background near 0. Lit groove walls are positive and
        shaded ones negative.
    """
    shape = text_mask.shape
    strokes = normalize_mask(text_mask)
    depth = blur_image(strokes, sigma=rng.uniform(0.5, 1.3))
    light_angle = rng.normal(np.pi / 2, 1.0) + np.pi * (rng.random() < 0.3)
    shading = 0.3 * compute_directional_gradient(depth, light_angle)
    image = rng.uniform(0.3, 1) * shading.clip(0) + rng.uniform(0.3, 1) * shading.clip(None, 0)
    image += rng.normal(0, 0.3) * strokes + rng.normal(0, 0.3) * depth**2
    image /= image.std() + 1e-4
    wear = rng.uniform(0, 0.35) * generate_smooth_noise(rng, shape, rng.uniform(8, 40))
    image *= (1 + wear).clip(0.3)
    for noise_scale, max_strength in ((rng.uniform(1, 2.5), 0.8), (rng.uniform(4, 14), 0.9)):
        image += max_strength * rng.random() ** 2 * generate_smooth_noise(rng, shape, noise_scale)
    if rng.random() < 0.4:
        lichen = generate_blotches(rng, shape, rng.uniform(2, 10), threshold=rng.uniform(1.7, 2.8))
        image += rng.uniform(1.5, 6) * sample_choice(rng, (1, 1, -1)) * lichen
    return np.asarray(CARVING_INTENSITY_STD * image, np.float32)


def render_inscribed_surface(rng: Generator, text_mask: Mask) -> FloatImage:
    """Render `text_mask` with `render_carving` or, more often, `render_weathered_surface`."""
    is_carved = rng.random() < CARVING_PROBABILITY
    return (render_carving if is_carved else render_weathered_surface)(rng, text_mask)


def render_blank_surface(rng: Generator, length: int) -> FloatImage:
    """Render texture without text, as a negative sample whose transcription is empty.

    Args:
        rng: Random number generator.
        length: Output width in pixels.

    Returns:
        Zero-mean noise of shape (LINE_THICKNESS, length).
    """
    layers = []
    for _ in range(rng.integers(1, 3)):
        scale = sample_log_uniform(rng, 1, 12)
        stretch = sample_log_uniform(rng, 0.7, 1.5)
        layers.append(20 * generate_smooth_noise(rng, (LINE_THICKNESS, length), scale, stretch))
    return np.sum(layers, axis=0)


def _sample_texture(rng: Generator, shape: Shape, background_paths: Sequence[Path]) -> FloatImage:
    """Return a standardized crop of a background photo, or smooth noise if there is none."""
    if not background_paths:
        return generate_smooth_noise(rng, shape, rng.uniform(2, 20))
    height, width = shape
    photo = _load_gray_background(sample_choice(rng, background_paths))
    top, left = (rng.random(2) * np.maximum(1, np.subtract(photo.shape, shape))).astype(int)
    crop = cv2.resize(photo[top : top + height, left : left + width], (width, height))
    return np.asarray((crop - crop.mean()) / (crop.std() + 4), np.float32)


@cache
def _load_gray_background(path: Path) -> FloatImage:
    photo = shrink_to_fit(load_image(path), MAX_BACKGROUND_SIDE)
    return np.asarray(photo.mean(axis=2), np.float32)
