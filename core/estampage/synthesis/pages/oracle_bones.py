"""Rubbings of oracle bones as catalogs print them: a black fragment above its number."""

import math
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw

from estampage.annotations import Label
from estampage.errors import EstampageError
from estampage.geometry import fill_polygon
from estampage.imaging.conversion import RGBImage
from estampage.imaging.loading import load_image
from estampage.synthesis.arrays import FloatImage, Mask, blur_image, normalize_mask
from estampage.synthesis.noise import (
    generate_blotches,
    generate_cracks,
    generate_fractal_noise,
    generate_smooth_noise,
)
from estampage.synthesis.pages.canvas import TextCanvas
from estampage.synthesis.pages.page import SyntheticPage
from estampage.synthesis.sampling import sample_choice, sample_log_uniform, sample_skewed_choice
from estampage.synthesis.strokes import (
    MIN_MASK_SIDE,
    adjust_stroke_width,
    apply_elastic_distortion,
    apply_random_flip,
    crop_to_foreground,
    resize_mask,
)

ATLAS_CELL_SIZE = 96  # pixels
TYPICAL_GLYPH_HEIGHT = 56  # pixels, in an atlas cell
MIN_GLYPH_AREA = 30  # dark pixels; an atlas cell with no more than this is empty
STROKE_WIDTH_DELTAS = (-1, 0, 0, 0, 1, 1, 2)  # pixels
NUMERAL_PROBABILITY = 0.12
GLYPHS_PER_ROW = 4  # in `generate_glyph_rubbing`
SEAM_PROBABILITY = 0.35  # of a joint between two fragments
# Fractions of a character's box that lie on the bone
MIN_LEGIBLE_FRACTION = 0.6  # below this, the label is marked as ignored
MIN_LABELED_FRACTION = 0.2  # up to this, the label is dropped


@cache
def load_glyph_atlas(path: Path) -> list[Mask]:
    """Load oracle bone glyphs from an image.

    Args:
        path: Image of dark glyphs on white, in a grid of `ATLAS_CELL_SIZE`-pixel cells.

    Returns:
        One mask per non-empty cell, sorted by stroke area so that simple glyphs come first.

    Raises:
        EstampageError: If the image cannot be read or all of its cells are empty.
    """
    atlas = 255 - load_image(path).min(axis=2)
    height, width = atlas.shape
    cells = [
        atlas[top : top + ATLAS_CELL_SIZE, left : left + ATLAS_CELL_SIZE]
        for top in range(0, height - ATLAS_CELL_SIZE + 1, ATLAS_CELL_SIZE)
        for left in range(0, width - ATLAS_CELL_SIZE + 1, ATLAS_CELL_SIZE)
    ]
    glyphs = sorted((cell for cell in cells if (cell > 127).sum() > MIN_GLYPH_AREA), key=np.sum)
    if not glyphs:
        raise EstampageError(f"{path}: no dark glyphs in cells of {ATLAS_CELL_SIZE} pixels")
    return glyphs


def generate_oracle_bone_rubbing(rng: Generator, atlas_path: Path) -> SyntheticPage:
    """Generate a grayscale rubbing of an inscribed bone fragment.

    Args:
        rng: Random number generator.
        atlas_path: Glyph atlas, as for `load_glyph_atlas`.

    Returns:
        A page with character labels that have no transcription.
    """
    size = sample_log_uniform(rng, 34, 52)
    canvas = TextCanvas(rng, size * rng.uniform(4, 8), size * rng.uniform(5.5, 9), size)
    bone = _sample_fragment(rng, canvas)
    _draw_columns(rng, canvas, load_glyph_atlas(atlas_path))
    image = _render_rubbing(rng, canvas, bone)
    labels = _select_labels_on_bone(canvas.character_labels, bone)
    return SyntheticPage("oracle", image, {"character": labels})


def generate_glyph_rubbing(rng: Generator, glyphs: Sequence[tuple[str, Mask]]) -> SyntheticPage:
    """Generate a rubbing of given glyphs, in rows on a rectangular bone.

    Args:
        rng: Random number generator.
        glyphs: Each glyph's text, and its mask at the scale of an atlas cell.

    Returns:
        A page with one transcribed character label per glyph.
    """
    size = sample_log_uniform(rng, 34, 52)
    pitch = 1.6 * size
    row_count = math.ceil(len(glyphs) / GLYPHS_PER_ROW)
    canvas = TextCanvas(rng, pitch * (GLYPHS_PER_ROW + 1), pitch * (row_count + 2), size)
    for index, (text, mask) in enumerate(glyphs):
        mask = apply_elastic_distortion(rng, mask, amplitude=1.0, rotation=rng.normal(0, 0.06))
        mask = crop_to_foreground(apply_random_flip(rng, mask))
        height, width = np.multiply(mask.shape, size / TYPICAL_GLYPH_HEIGHT)
        y, x = pitch * np.add(divmod(index, GLYPHS_PER_ROW), 1)
        padding = rng.uniform(0.05, 0.11) * size
        canvas.draw_glyph(resize_mask(mask, width, height), x, y, padding=padding, text=text)
    bone = np.zeros(canvas.shape, np.float32)
    bone[: -round(pitch)] = 1
    image = _render_rubbing(rng, canvas, bone)
    return SyntheticPage("oracle", image, {"character": canvas.character_labels})


def _render_rubbing(rng: Generator, canvas: TextCanvas, bone: FloatImage) -> RGBImage:
    """Ink the `bone` alpha except at the canvas's strokes and at damage, and print a number."""
    strokes = _render_strokes(rng, canvas)
    uninked = np.maximum(strokes, render_damage(rng, bone, canvas.character_size))
    ink_intensity = rng.uniform(15, 45) + 70 * rng.random() ** 4
    paper = rng.uniform(205, 245) + 3 * generate_smooth_noise(rng, canvas.shape, scale=2)
    ink_opacity = np.maximum(bone * (1 - uninked), _render_catalog_number(rng, canvas))
    gray = blur_image(paper + (ink_intensity - paper) * ink_opacity, sigma=rng.uniform(0.5, 1.1))
    return np.dstack([gray.clip(0, 255).astype(np.uint8)] * 3)


def _sample_fragment(rng: Generator, canvas: TextCanvas) -> FloatImage:
    """Return the alpha of a polygon with chipped edges, clear of the catalog number below it."""
    vertex_count = int(rng.integers(5, 11))
    jittered_indices = np.arange(vertex_count) + rng.uniform(-0.4, 0.4, vertex_count)
    angles = jittered_indices * 2 * np.pi / vertex_count
    radii = rng.uniform(0.7, 1.35, (vertex_count, 1))
    unit_vertices = (radii * np.column_stack([np.cos(angles), np.sin(angles)])).clip(-0.92, 0.92)
    half_size = np.array([canvas.width, canvas.height - canvas.character_size]) / 2
    fragment = np.zeros(canvas.shape, np.float32)
    fill_polygon(fragment, (half_size + unit_vertices * half_size).astype(np.float32), 1)
    edge_noise = rng.uniform(0.03, 0.14) * generate_fractal_noise(rng, canvas.shape, scale=22)
    return np.clip(9 * (blur_image(fragment, sigma=6) + edge_noise - 0.55) + 0.5, 0, 1)


def _draw_columns(rng: Generator, canvas: TextCanvas, glyphs: Sequence[Mask]) -> None:
    """Draw loosely aligned columns of characters that differ widely in height."""
    size = canvas.character_size
    stroke_width_delta = sample_choice(rng, STROKE_WIDTH_DELTAS)
    mean_gap = sample_log_uniform(rng, 0.08, 0.4) * size
    mean_stretch = rng.uniform(0.9, 1.25)
    x = size * rng.uniform(0.3, 1.5)
    while x < canvas.width - size / 2:
        y = size * rng.uniform(0, 2)
        has_text = rng.random() < 0.85
        bottom = canvas.height - size * rng.uniform(1, 3) if has_text else 0
        column_width = size / 2
        while y < bottom:
            mask = _sample_character(rng, glyphs, stroke_width_delta)
            mask_height, mask_width = mask.shape
            relative_height = sample_log_uniform(rng, 0.8, 1.3)
            scale = size * min(relative_height / TYPICAL_GLYPH_HEIGHT, 1 / mask_width)
            stretch = mean_stretch * sample_log_uniform(rng, 0.8, 1.15)
            width = max(MIN_MASK_SIDE, mask_width * scale)
            height = max(MIN_MASK_SIDE, mask_height * (scale * stretch))
            mask = resize_mask(apply_random_flip(rng, mask), int(width), int(height))
            center_x = x + rng.normal(0, 0.07 * size)
            padding = rng.uniform(0.05, 0.11) * size
            canvas.draw_glyph(mask, center_x, y + height / 2, padding=padding)
            y = y + height + mean_gap * rng.uniform(0.5, 1.6)
            column_width = max(column_width, width)
        x += (column_width + 0.85 * size) / 2 + mean_gap * rng.uniform(-0.3, 1.3)


def _sample_character(rng: Generator, glyphs: Sequence[Mask], stroke_width_delta: int) -> Mask:
    """Return a distorted, cropped numeral or atlas glyph. Simple glyphs are the most frequent."""
    while True:
        is_numeral = rng.random() < NUMERAL_PROBABILITY
        mask = _sample_numeral(rng) if is_numeral else sample_skewed_choice(rng, glyphs)
        mask = adjust_stroke_width(mask, stroke_width_delta)
        mask = apply_elastic_distortion(rng, mask, amplitude=1.0, rotation=rng.normal(0, 0.06))
        mask = crop_to_foreground(mask)
        if mask.size:  # erosion can erase a thin glyph
            return mask


def _sample_numeral(rng: Generator) -> Mask:
    """Return one to four horizontal strokes, with which diviners numbered their cracks."""
    mask = np.zeros((ATLAS_CELL_SIZE, ATLAS_CELL_SIZE), np.uint8)
    left, top = 30, 32
    length, pitch = int(rng.integers(18, 36)), int(rng.integers(7, 11))
    stroke_count = sample_choice(rng, (1, 1, 2, 3, 4))
    for y in range(top, top + stroke_count * pitch, pitch):
        end = (left + length, y + int(rng.integers(-1, 2)))
        cv2.line(mask, (left, y), end, 255, 2, cv2.LINE_AA)
    return mask


def _render_strokes(rng: Generator, canvas: TextCanvas) -> FloatImage:
    """Return the coverage in 0..1 of the carved strokes, with uneven depth and wear."""
    shape, size = canvas.shape, canvas.character_size
    depth = 1 + rng.uniform(0.1, 0.4) * generate_smooth_noise(rng, shape, scale=7)
    wear = rng.uniform(0, 0.45) * generate_blotches(rng, shape, size, threshold=0.5)
    # The bone between close strokes flakes off.
    closed_mask = cv2.morphologyEx(canvas.text_mask, cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8))
    flaking = generate_blotches(rng, shape, size / 2, threshold=rng.uniform(0, 2.5))
    carved = np.maximum(canvas.text_mask, closed_mask * flaking) / np.float32(255)
    strokes = np.clip(1.8 * blur_image(carved, sigma=0.7) * depth - 0.3, 0, 1)
    contrast = 1 - 0.5 * rng.random() ** 2.5
    return np.asarray(strokes * (1 - wear) * contrast, np.float32)


def render_damage(rng: Generator, bone: FloatImage, character_size: float) -> FloatImage:
    """Return the uninked coverage in 0..1: pits, porous edges, bone grain, cracks and seams."""
    shape = bone.shape
    edge_proximity = 1 - blur_image(bone, sigma=character_size / 4)
    porosity = generate_smooth_noise(rng, shape, 2 * character_size)
    porosity = porosity + rng.uniform(0, 4) * edge_proximity - rng.uniform(0, 1.5)
    pit_noise = generate_fractal_noise(rng, shape, rng.uniform(3, 9))
    pits = np.clip(2 * (pit_noise + 0.7 * porosity - 2), 0, 1)
    blotch_scale = character_size * rng.uniform(0.3, 0.9)
    blotches = generate_blotches(rng, shape, blotch_scale, threshold=rng.uniform(1.6, 3.4))
    bone_grain = generate_smooth_noise(
        rng, shape, rng.uniform(1.5, 3), stretch=sample_log_uniform(rng, 1, 12)
    )
    haze_strength = sample_log_uniform(rng, 0.02, 0.2)
    haze = haze_strength * (1 + 0.7 * bone_grain) * np.clip(0.8 + porosity, 0.2, 3)
    cracks = generate_cracks(rng, shape, int(rng.integers(0, 3))) * rng.uniform(0.4, 1)
    if rng.random() < SEAM_PROBABILITY:
        seam = blur_image(generate_cracks(rng, shape, crack_count=1), sigma=2.5)
        seam = seam * (1 + 0.3 * generate_fractal_noise(rng, shape, scale=12))
        cracks = np.maximum(cracks, np.clip(9 * seam - 0.6, 0, 1))
    return np.asarray(np.stack([pits, blotches, haze, cracks]).max(axis=0).clip(0, 1), np.float32)


def _render_catalog_number(rng: Generator, canvas: TextCanvas) -> FloatImage:
    """Return the coverage in 0..1 of a number near the bottom edge, in Pillow's default font."""
    font_size = int(0.7 * canvas.character_size)
    center = (canvas.width * rng.uniform(0.35, 0.65), canvas.height - 0.7 * font_size)
    number = str(rng.integers(1, 42_000))
    mask = Image.new("L", (canvas.width, canvas.height))
    ImageDraw.Draw(mask).text(center, number, 255, anchor="mm", font_size=font_size, stroke_width=1)
    return normalize_mask(np.asarray(mask))


def _select_labels_on_bone(labels: Sequence[Label], bone: FloatImage) -> list[Label]:
    selected_labels = []
    for label in labels:
        left, top, width, height = cv2.boundingRect(label.polygon.clip(min=0))
        fraction_on_bone = bone[top : top + height, left : left + width].mean()
        if fraction_on_bone > MIN_LABELED_FRACTION:
            is_ignored = bool(fraction_on_bone < MIN_LEGIBLE_FRACTION)
            selected_labels.append(Label(label.polygon, ignored=is_ignored))
    return selected_labels
