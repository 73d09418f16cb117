"""Posters and shop signs in English and Chinese, labeled by line and by word."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from estampage import geometry
from estampage.annotations import Label
from estampage.results import Level
from estampage.synthesis.arrays import (
    Color,
    FloatImage,
    Mask,
    blend_color,
    blur_image,
    normalize_mask,
)
from estampage.synthesis.glyphs import PAGE_FONT_SIZE, load_font, rasterize_text
from estampage.synthesis.lexicon import load_lexicon, sample_sign_word
from estampage.synthesis.pages.backgrounds import sample_background
from estampage.synthesis.pages.canvas import pad_box, stack_label_points
from estampage.synthesis.pages.page import SyntheticPage, apply_camera_effects
from estampage.synthesis.sampling import sample_choice, sample_log_uniform
from estampage.synthesis.strokes import (
    MIN_MASK_SIDE,
    apply_motion_blur,
    crop_to_foreground,
    resize_mask,
)

IMAGE_SIZE = 512  # pixels on each side
BLOCK_BUFFER_SHAPE = (2 * IMAGE_SIZE, 6 * IMAGE_SIZE)  # holds any text block, before cropping
PLACEMENT_ATTEMPT_COUNT = 14  # a block that overlaps another or crosses the edge is discarded
MAX_WORD_LENGTH = 14  # characters
WORD_PADDING_RATIO = 0.13  # of a word's height, between its strokes and its box
CHINESE_PROBABILITY = 0.5
PANEL_PROBABILITY = 0.65
OUTLINE_PROBABILITY = 0.3
MOTION_BLUR_PROBABILITY = 0.5

LabelsByLevel = dict[Level, list[Label]]


class _RenderedWord(NamedTuple):
    text: str
    mask: Mask
    offset_x: float  # pixels from the start of its row


def generate_poster(
    rng: Generator,
    latin_fonts: Sequence[Path],
    chinese_fonts: Sequence[Path],
    background_paths: Sequence[Path] = (),
) -> SyntheticPage:
    """Generate non-overlapping blocks of printed text, each with its own perspective.

    Args:
        rng: Random number generator.
        latin_fonts: Font files for Latin text.
        chinese_fonts: Font files for simplified Chinese.
        background_paths: Photos that contain no text. If empty, the background is a wall.

    Returns:
        A page with word and line labels.
    """
    image = sample_background(rng, background_paths, IMAGE_SIZE, IMAGE_SIZE)
    occupied_mask = np.zeros((IMAGE_SIZE, IMAGE_SIZE), np.uint8)
    labels: LabelsByLevel = {"word": [], "line": []}
    for _ in range(PLACEMENT_ATTEMPT_COUNT):
        is_chinese = rng.random() < CHINESE_PROBABILITY
        font_path = sample_choice(rng, chinese_fonts if is_chinese else latin_fonts)
        text_mask, block_labels = _render_text_block(rng, font_path, is_chinese=is_chinese)
        block_height, block_width = text_mask.shape
        homography = _sample_placement(rng, block_width, block_height)
        block_polygon = geometry.box_to_polygon(0, 0, block_width, block_height)
        panel = geometry.transform_polygon(block_polygon, homography)
        panel_mask = np.zeros_like(occupied_mask)
        geometry.fill_polygon(panel_mask, panel, 1)
        if panel.min() < 0 or panel.max() > IMAGE_SIZE or (panel_mask & occupied_mask).any():
            continue
        occupied_mask |= panel_mask

        left, top, width, height = cv2.boundingRect(panel_mask)
        window = np.s_[top : top + height, left : left + width]
        window_homography = geometry.make_translation_matrix(-left, -top) @ homography
        warped_mask = geometry.warp_image(text_mask, window_homography, width, height)
        image[window] = _composite_text(rng, image[window], warped_mask, panel_mask[window])
        for level, level_labels in block_labels.items():
            labels[level] += [
                Label(geometry.transform_polygon(label.polygon, homography), label.text)
                for label in level_labels
            ]
    if rng.random() < MOTION_BLUR_PROBABILITY:
        image = apply_motion_blur(rng, image, kernel_widths=(3, 5))
    return SyntheticPage("poster", apply_camera_effects(rng, image), labels)


def _render_text_block(
    rng: Generator, font_path: Path, *, is_chinese: bool
) -> tuple[Mask, LabelsByLevel]:
    """Render one to three centered rows of words. Labels are in pixels of the returned mask."""
    font_size = sample_log_uniform(rng, 14, 64)
    width_ratio = sample_log_uniform(rng, 0.55, 1.2)
    word_gap = font_size * rng.uniform(0.2, 0.6) * width_ratio
    leading = font_size * rng.uniform(0.15, 0.6)
    tracking = 0.45 * rng.random() ** 3 if is_chinese else 0

    block_mask = np.zeros(BLOCK_BUFFER_SHAPE, np.uint8)
    labels: LabelsByLevel = {"word": [], "line": []}
    row_top = font_size
    for _ in range(rng.integers(1, 4)):
        scale = font_size / PAGE_FONT_SIZE * rng.uniform(0.8, 1.2)
        words = []
        row_width = 0.0
        for _ in range(1 if is_chinese else rng.integers(1, 4)):
            text = _sample_chinese_phrase(rng) if is_chinese else sample_sign_word(rng)
            text = text[:MAX_WORD_LENGTH]
            mask = _render_word(font_path, text, tracking)
            width = max(MIN_MASK_SIDE, mask.shape[1] * (scale * width_ratio))
            mask = resize_mask(mask, int(width), int(mask.shape[0] * scale))
            words.append(_RenderedWord(text, mask, row_width))
            row_width += width + word_gap
        row_bottom = int(row_top + max(word.mask.shape[0] for word in words))
        word_labels = [_paste_word(block_mask, word, row_width, row_bottom) for word in words]
        points = stack_label_points(word_labels)
        line_polygon = geometry.box_to_polygon(*points.min(axis=0), *points.max(axis=0))
        labels["word"] += word_labels
        labels["line"].append(Label(line_polygon, " ".join(word.text for word in words)))
        row_top = row_bottom + leading
    return _crop_text_block(block_mask, labels, margin=font_size * rng.uniform(0.05, 0.7))


def _sample_chinese_phrase(rng: Generator) -> str:
    lexicon = load_lexicon("zh", smoothing=0.3)
    return "".join(lexicon.sample_word(rng) for _ in range(rng.integers(1, 6)))


def _render_word(font_path: Path, text: str, tracking: float) -> Mask:
    """Render `text` with `tracking` ems between characters, cropped to its strokes."""
    font = load_font(font_path, PAGE_FONT_SIZE)
    runs = []
    x = float(PAGE_FONT_SIZE)
    for run_text in list(text) if tracking else [text]:
        runs.append((run_text, (x, 2 * PAGE_FONT_SIZE)))
        x += font.getlength(run_text) + PAGE_FONT_SIZE * tracking
    image_size = (int(x) + PAGE_FONT_SIZE, 3 * PAGE_FONT_SIZE)
    mask = crop_to_foreground(rasterize_text(font, runs, image_size))
    if not mask.size:  # the font rendered nothing, so substitute a solid square
        return np.full((PAGE_FONT_SIZE // 2, PAGE_FONT_SIZE // 2), 255, np.uint8)
    return mask


def _paste_word(block_mask: Mask, word: _RenderedWord, row_width: float, bottom: int) -> Label:
    """Paste `word` into a row that is centered in `block_mask`, and return its label."""
    height, width = word.mask.shape
    left = int(block_mask.shape[1] / 2 + word.offset_x - row_width / 2)
    top, right = bottom - height, left + width
    block_mask[top:bottom, left:right] = word.mask
    padding = 1 + WORD_PADDING_RATIO * height
    return Label(pad_box((left, top, right, bottom), padding), word.text)


def _crop_text_block(
    block_mask: Mask, labels: LabelsByLevel, margin: float
) -> tuple[Mask, LabelsByLevel]:
    """Crop `block_mask` to `margin` pixels around the words, and shift `labels` to match."""
    points = stack_label_points(labels["word"])
    min_xy, max_xy = geometry.snap_to_pixel_bounds(
        points.min(axis=0) - margin, points.max(axis=0) + margin, np.array(block_mask.shape[::-1])
    )
    origin = min_xy.astype(np.float32)
    shifted_labels = {
        level: [Label(label.polygon - origin, label.text) for label in level_labels]
        for level, level_labels in labels.items()
    }
    (left, top), (right, bottom) = min_xy, max_xy
    return block_mask[top:bottom, left:right], shifted_labels


def _sample_placement(rng: Generator, width: int, height: int) -> NDArray:
    """Return a 3x3 homography from a block of `width` by `height` pixels into the image."""
    strength = rng.choice([0, 0.5, 1])
    shear_y, shear_x = rng.normal(0, (0.25, 0.08)) * strength
    tilt_x = rng.uniform(-0.4, 0.4) * strength / width
    perspective = np.array([[1, shear_x, 0], [shear_y, 1, 0], [tilt_x, 0, 1]])
    half_size = np.minimum((width / 2, height / 2), IMAGE_SIZE / 2)
    center = rng.uniform(half_size, IMAGE_SIZE - half_size)
    return (
        geometry.make_translation_matrix(*center)
        @ perspective
        @ geometry.make_translation_matrix(-width / 2, -height / 2)
    )


def _composite_text(
    rng: Generator, background: FloatImage, text_mask: Mask, panel_mask: Mask
) -> FloatImage:
    """Blend text in a contrasting color over `background`, often on a panel (a mask in 0..1)."""
    if rng.random() < PANEL_PROBABILITY:
        panel_color = _sample_print_color(rng)
        panel_opacity = panel_mask * np.float32(rng.uniform(0.7, 1))
        background = blend_color(background, panel_color, panel_opacity)
    candidate_colors = [_sample_print_color(rng) for _ in range(4)]
    text_color = max(candidate_colors, key=lambda color: abs(color.mean() - background.mean()))
    text_opacity = normalize_mask(text_mask)
    if rng.random() < OUTLINE_PROBABILITY:
        outline_opacity = (2 * blur_image(text_opacity, sigma=1.5)).clip(0, 1)
        background = blend_color(background, 255 - text_color, outline_opacity)
    return blend_color(background, text_color, text_opacity)


def _sample_print_color(rng: Generator) -> Color:
    intensity = rng.uniform(-30, 285)  # beyond 0..255, so that black and white are frequent
    chroma = rng.normal(0, 70 * rng.random(), 3)
    return np.asarray((intensity + chroma).clip(0, 255), np.float32)
