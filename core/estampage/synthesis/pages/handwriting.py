"""Manuscript pages of pseudo-French handwriting, labeled by word."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator

from estampage.synthesis.arrays import Mask, blur_image
from estampage.synthesis.glyphs import PAGE_FONT_SIZE, load_font, rasterize_text, render_page_glyph
from estampage.synthesis.pages.canvas import TextCanvas
from estampage.synthesis.pages.materials import render_paper
from estampage.synthesis.pages.page import SyntheticPage, apply_camera_effects
from estampage.synthesis.sampling import sample_choice, sample_log_uniform
from estampage.synthesis.strokes import (
    adjust_stroke_width,
    apply_elastic_distortion,
    crop_to_foreground,
    resize_mask,
)

IMAGE_SIZE = 512  # pixels on each side
WORD_MASK_HEIGHT = int(2.5 * PAGE_FONT_SIZE)  # pixels, before cropping and scaling
WORD_BASELINE_Y = 1.5 * PAGE_FONT_SIZE  # pixels from the top of that mask
FUNCTION_WORD_PROBABILITY = 0.45
FUNCTION_WORDS = (
    "de", "de", "de", "la", "le", "et", "à", "a", "en", "que", "qui", "les", "des", "un", "une",
    "il", "je", "ne", "vous", "du", "au", "est", "pour", "par", "ce", "se", "pas", "y", "ou", "on",
    "si", "sa", "me", "plus", "dans", "sur", "avec", "mon", "nous", "qu'il", "c'est", "j'ay",
)  # fmt: skip
SYLLABLE_ONSETS = (
    "b", "c", "ch", "d", "f", "g", "j", "l", "ll", "m", "n", "p", "pr", "qu", "r", "s", "ss", "t",
    "tr", "v",
)  # fmt: skip
SYLLABLE_RIMES = (
    "a", "e", "e", "é", "i", "o", "u", "ai", "ou", "on", "en", "an", "er", "es", "oi", "in", "ur",
    "eu", "ent", "ez",
)  # fmt: skip


@dataclass(frozen=True)
class HandwritingStyle:
    """The appearance that all words on one page share.

    Attributes:
        font_path: Handwriting font.
        stroke_width_delta: Pixels added to the stroke width, before scaling.
        slant: Horizontal shear, in pixels per row.
        elastic_amplitude: Standard deviation of the elastic distortion in pixels, before scaling.
        max_syllable_gap: Widest gap between the syllables of a word, in ems.
        scale: Factors (x, y) from `PAGE_FONT_SIZE` to the size on the page.
    """

    font_path: Path
    stroke_width_delta: int
    slant: float
    elastic_amplitude: float
    max_syllable_gap: float
    scale: tuple[float, float]

    def render_word(self, rng: Generator, syllables: Sequence[str]) -> tuple[Mask, float]:
        """Render a word, with a random gap after each syllable.

        Args:
            rng: Random number generator.
            syllables: The word's syllables.

        Returns:
            The mask, cropped to the strokes, and the distance in pixels from the baseline down
            to the mask's center.
        """
        font = load_font(self.font_path, PAGE_FONT_SIZE)
        runs = []
        x = float(PAGE_FONT_SIZE)
        for syllable in map(self._strip_unsupported_accents, syllables):
            runs.append((syllable, (x, WORD_BASELINE_Y)))
            gap = PAGE_FONT_SIZE * self.max_syllable_gap * rng.random() ** 2
            x += font.getlength(syllable) + gap
        max_width = PAGE_FONT_SIZE * (2 + len("".join(syllables)))
        mask = rasterize_text(font, runs, (max_width, WORD_MASK_HEIGHT))
        mask = apply_elastic_distortion(
            rng,
            adjust_stroke_width(mask[:, : int(x) + PAGE_FONT_SIZE], self.stroke_width_delta),
            amplitude=self.elastic_amplitude,
            rotation=rng.normal(0, 0.015),
            slant=self.slant,
        )
        foreground_rows = np.flatnonzero(mask.max(axis=1))
        center_y = (foreground_rows[0] + foreground_rows[-1]) / 2
        mask = crop_to_foreground(mask)
        scale_x, scale_y = np.multiply(self.scale, rng.uniform(0.92, 1.08))
        mask = resize_mask(mask, mask.shape[1] * scale_x, mask.shape[0] * scale_y)
        return mask, (center_y - WORD_BASELINE_Y) * scale_y

    def _strip_unsupported_accents(self, syllable: str) -> str:
        if all(render_page_glyph(self.font_path, letter) for letter in syllable):
            return syllable
        return unicodedata.normalize("NFD", syllable).encode("ascii", "ignore").decode()


def generate_manuscript_page(rng: Generator, fonts: Sequence[Path]) -> SyntheticPage:
    """Generate a page of handwriting, with show-through from the verso.

    Args:
        rng: Random number generator.
        fonts: Handwriting font files.

    Returns:
        A page with word labels.
    """
    text_height = sample_log_uniform(rng, 22, 34)
    style = _sample_style(rng, sample_choice(rng, fonts), text_height)
    canvas = TextCanvas(rng, IMAGE_SIZE, IMAGE_SIZE, text_height)
    _draw_text_lines(rng, canvas, style)
    mirrored_text = np.roll(canvas.text_mask[:, ::-1], int(text_height / 2), axis=0)
    show_through = blur_image(mirrored_text.astype(np.float32), sigma=1.3) / 255
    image = render_paper(rng, canvas, allow_dyed=False)
    image *= (1 - 0.5 * rng.random() ** 2 * show_through)[..., None]
    return SyntheticPage(
        "manuscript", apply_camera_effects(rng, image), {"word": canvas.character_labels}
    )


def _sample_style(rng: Generator, font_path: Path, text_height: float) -> HandwritingStyle:
    _, ascender_y, _, descender_y = load_font(font_path, PAGE_FONT_SIZE).getbbox("hyp")
    scale_y = 1.15 * text_height / (descender_y - ascender_y)
    return HandwritingStyle(
        font_path,
        stroke_width_delta=sample_choice(rng, (0, 0, 1, 2)),
        slant=rng.uniform(-0.1, 0.6),
        elastic_amplitude=rng.uniform(1, 3.2),
        max_syllable_gap=rng.uniform(0, 0.14),
        scale=(scale_y * rng.uniform(0.9, 1.6), scale_y),
    )


def _draw_text_lines(rng: Generator, canvas: TextCanvas, style: HandwritingStyle) -> None:
    size = canvas.character_size
    mean_word_gap = size * sample_log_uniform(rng, 0.22, 0.9)
    baseline_slope = rng.normal(0, 0.015)
    line_pitch = size * rng.uniform(0.85, 1.7)
    slant_overlap = style.slant * size / 3  # the boxes of slanted words overlap
    for baseline_y in np.arange(1.5 * size, canvas.height - size / 2, line_pitch):
        x = size * rng.uniform(0.2, 1)
        while x < canvas.width:
            syllables = _sample_syllables(rng)
            mask, center_offset = style.render_word(rng, syllables)
            word_width = mask.shape[1]
            center_x = x + word_width / 2
            center_y = baseline_y + center_offset + baseline_slope * x + rng.normal(0, size / 30)
            canvas.draw_glyph(mask, center_x, center_y, padding=size / 20, text="".join(syllables))
            x += word_width + mean_word_gap * sample_log_uniform(rng, 0.5, 1.8) - slant_overlap


def _sample_syllables(rng: Generator) -> list[str]:
    """Return the syllables of a function word or of a pronounceable pseudo-word."""
    if rng.random() < FUNCTION_WORD_PROBABILITY:
        syllables = [sample_choice(rng, FUNCTION_WORDS)]
    else:
        syllable_count = rng.choice([1, 2, 3, 4], p=[0.15, 0.45, 0.3, 0.1])
        syllables = [
            sample_choice(rng, SYLLABLE_ONSETS) + sample_choice(rng, SYLLABLE_RIMES)
            for _ in range(syllable_count)
        ]
    if rng.random() < 0.1:
        syllables[0] = syllables[0].capitalize()
    if rng.random() < 0.1:
        syllables[-1] += sample_choice(rng, ",.")
    return syllables
