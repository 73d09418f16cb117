"""Walls of Egyptian hieroglyphs: ruled columns, each filled with small groups of signs."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from estampage.synthesis.arrays import Mask
from estampage.synthesis.glyphs import render_page_glyph
from estampage.synthesis.pages.canvas import TextCanvas
from estampage.synthesis.pages.materials import render_stone
from estampage.synthesis.pages.page import SyntheticPage, apply_camera_effects
from estampage.synthesis.sampling import sample_choice, sample_log_uniform
from estampage.synthesis.strokes import (
    adjust_stroke_width,
    apply_elastic_distortion,
    apply_random_flip,
    crop_to_foreground,
    resize_mask,
)

IMAGE_SIZE = 512  # pixels on each side
ALL_SIGNS = [chr(code_point) for code_point in range(0x13000, 0x1342F)]
UNILITERAL_SIGNS = "𓄿𓇋𓂝𓅱𓃀𓊪𓆑𓅓𓈖𓂋𓉔𓎛𓐍𓄡𓊃𓋴𓈙𓈎𓎡𓎼𓏏𓍿𓂧𓆓"
UNILITERAL_PROBABILITY = 0.5  # the single-consonant signs make up half of most texts
SUNK_RELIEF_PROBABILITY = 0.7
FULL_SIGN_SIZE = 76  # pixels that a full-size sign spans in `render_page_glyph`
MAX_SIGNS_PER_GROUP = 3
LABEL_PADDING_RATIO = 0.08  # of a column's width, as in the real labels


def generate_hieroglyph_wall(rng: Generator, fonts: Sequence[Path]) -> SyntheticPage:
    """Generate a stone wall carved with columns of hieroglyphs.

    Args:
        rng: Random number generator.
        fonts: Font files that cover Egyptian hieroglyphs.

    Returns:
        A page with character labels.
    """
    column_width = sample_log_uniform(rng, 38, 62)
    column_pitch = column_width * rng.uniform(1.15, 1.4)
    canvas = TextCanvas(rng, IMAGE_SIZE, IMAGE_SIZE, column_width)
    font_path = sample_choice(rng, fonts)
    is_sunk_relief = rng.random() < SUNK_RELIEF_PROBABILITY
    first_x = column_pitch * rng.uniform(0.5, 1)
    for x in np.arange(first_x, IMAGE_SIZE - column_width / 2, column_pitch):
        ruling_x = x + column_pitch / 2
        canvas.draw_ruling((ruling_x, 0), (ruling_x, IMAGE_SIZE))
        y = column_width * rng.uniform(0.1, 0.6)
        while y < IMAGE_SIZE:
            group_height = _draw_sign_group(rng, canvas, font_path, x, y, is_sunk_relief)
            y += group_height + column_width * rng.uniform(0.05, 0.2)
    image = apply_camera_effects(rng, render_stone(rng, canvas))
    return SyntheticPage("hieroglyph", image, {"character": canvas.character_labels})


def _draw_sign_group(
    rng: Generator,
    canvas: TextCanvas,
    font_path: Path,
    center_x: float,
    top: float,
    is_sunk_relief: bool,
) -> float:
    """Draw as many signs as fit side by side in a column, and return the group's height."""
    column_width = canvas.character_size
    gap = column_width * rng.uniform(0.07, 0.18)
    remaining_width = column_width
    signs: list[tuple[str, Mask]] = []
    while len(signs) < MAX_SIGNS_PER_GROUP:
        sign, mask = _sample_sign(rng, font_path, column_width, is_sunk_relief)
        if signs and mask.shape[1] > remaining_width:
            break
        signs.append((sign, mask))
        remaining_width -= mask.shape[1] + gap

    group_width = column_width - remaining_width - gap
    group_height = max(mask.shape[0] for _, mask in signs)
    left = center_x - group_width / 2
    padding = LABEL_PADDING_RATIO * column_width
    for sign, mask in signs:
        x, y = left + mask.shape[1] / 2, top + group_height / 2
        canvas.draw_glyph(mask, x, y, padding=padding, text=sign)
        left += mask.shape[1] + gap
    return group_height


def _sample_sign(
    rng: Generator, font_path: Path, column_width: float, is_sunk_relief: bool
) -> tuple[str, Mask]:
    glyph = None
    while glyph is None:
        choices = UNILITERAL_SIGNS if rng.random() < UNILITERAL_PROBABILITY else ALL_SIGNS
        sign = sample_choice(rng, choices)
        glyph = render_page_glyph(font_path, sign)
    mask = adjust_stroke_width(glyph.mask, 1)
    if is_sunk_relief:  # the whole figure is carved out, not only its outline
        contours, _ = cv2.findContours(mask // 128, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        depth = rng.uniform(110, 255)
        interior = cv2.drawContours(np.zeros_like(mask), contours, -1, depth, cv2.FILLED)
        mask = np.maximum(mask, interior)
    mask = apply_elastic_distortion(rng, mask, amplitude=0.8)
    mask = crop_to_foreground(apply_random_flip(rng, mask))
    height, width = mask.shape
    scale = column_width * rng.uniform(0.75, 1.05) / max(FULL_SIGN_SIZE, height, width)
    return sign, resize_mask(mask, width * scale, height * scale)
