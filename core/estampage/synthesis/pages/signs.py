"""Signs: rows of Chinese or Latin text on panels, or directly on a photo."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from numpy.random import Generator

from estampage import geometry
from estampage.synthesis.arrays import Color, FloatImage, blend_color, normalize_mask
from estampage.synthesis.glyphs import load_font
from estampage.synthesis.pages.backgrounds import sample_background
from estampage.synthesis.pages.canvas import TextCanvas
from estampage.synthesis.pages.font_set import FontSet, FontUse
from estampage.synthesis.pages.page import SyntheticPage, apply_camera_effects
from estampage.synthesis.pages.printed_lines import render_chinese_line, render_latin_line
from estampage.synthesis.pages.scenes import project_labels, sample_homography
from estampage.synthesis.sampling import sample_choice, sample_log_uniform

SIGN_FONT_USES: tuple[FontUse, ...] = ("signs", "chinese-print")
MIN_FONT_SIZE = 11  # pixels
CASE_CONVERSIONS: tuple[Callable[[str], str], ...] = (str, str.upper, str.title)
PANEL_OPACITIES = (1, 1, 0.9, 0.6, 0)
DARK_PANEL_INTENSITY = 125  # a panel with a lower mean intensity takes light text


def generate_signs(
    rng: Generator, fonts: FontSet, background_paths: Sequence[Path] = ()
) -> SyntheticPage:
    """Generate a photo of several signs, one above another.

    Args:
        rng: Random number generator.
        fonts: Fonts for `SIGN_FONT_USES`.
        background_paths: Photos that contain no text. If empty, the background is a wall.

    Returns:
        A page with untranscribed line labels.
    """
    width, height = int(rng.integers(480, 800)), int(rng.integers(400, 640))
    image = sample_background(rng, background_paths, width, height)
    labels = []
    top = rng.uniform(0, 120)
    while top < height - 30:
        canvas = _draw_sign(rng, fonts, width * rng.uniform(0.4, 0.95))
        center = (canvas.width / 2 + rng.uniform(0, width - canvas.width), top + canvas.height / 2)
        perspective = sample_homography(rng, canvas, is_only_object=False)
        homography = geometry.make_translation_matrix(*center) @ perspective
        panel_alpha, text_alpha = (
            geometry.warp_image(layer, homography, width, height)
            for layer in (np.ones(canvas.shape, np.float32), normalize_mask(canvas.text_mask))
        )
        panel_color = rng.uniform(0, 255, 3).astype(np.float32)
        image = blend_color(image, panel_color, panel_alpha * sample_choice(rng, PANEL_OPACITIES))
        image = blend_color(image, _sample_text_color(rng, image, panel_alpha), text_alpha)
        labels += project_labels(canvas.line_labels, homography, width, height)
        top += canvas.height + rng.uniform(12, 150)
    return SyntheticPage("sign", apply_camera_effects(rng, image), {"line": labels})


def _draw_sign(rng: Generator, fonts: FontSet, width: float) -> TextCanvas:
    size = round(sample_log_uniform(rng, 13, 64))
    line_count = sample_choice(rng, (1, 1, 2, 2, 3, 4))
    canvas = TextCanvas(rng, width, size * (0.7 + 1.5 * line_count), size)
    y = 0.35 * size
    for _ in range(line_count):
        font_size = max(MIN_FONT_SIZE, round(size * sample_choice(rng, (1, 1, 0.6))))
        max_length = (canvas.width - 1.5 * size) * rng.uniform(0.5, 1)
        if rng.random() < 0.55:
            font_paths = [sample_choice(rng, fonts["chinese-print"]), *fonts["chinese-print"]]
            tracking = sample_choice(rng, (0, 0.05, 0.2, 0.5, 0.9))
            line = render_chinese_line(rng, font_paths, font_size, max_length, tracking)
        else:
            font = load_font(sample_choice(rng, fonts["signs"]), font_size)
            convert_case = sample_choice(rng, CASE_CONVERSIONS)
            line = render_latin_line(rng, font, max_length, convert_case)
        canvas.draw_centered_line(line, y)
        y += font_size * rng.uniform(1.3, 1.5)
    return canvas


def _sample_text_color(rng: Generator, image: FloatImage, panel_alpha: FloatImage) -> Color:
    """Return a color that contrasts with the part of `image` under `panel_alpha`."""
    panel_intensity = (image.mean(axis=2) * panel_alpha).sum() / (panel_alpha.sum() + 1)
    if panel_intensity < DARK_PANEL_INTENSITY:
        return rng.uniform(170, 255, 3).astype(np.float32)
    red_offset = (130 if rng.random() < 0.3 else 0, 0, 0)
    return (rng.uniform(0, 70, 3) + red_offset).astype(np.float32)
