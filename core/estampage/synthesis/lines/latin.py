"""Synthetic lines in Latin script: printed signs and French handwriting."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from estampage.models.recognition.config import RecognitionNetworkConfig
from estampage.synthesis.arrays import FloatImage, Mask
from estampage.synthesis.glyphs import LINE_FONT_SIZE, render_line_glyph
from estampage.synthesis.lexicon import load_lexicon, sample_number, sample_sign_word
from estampage.synthesis.lines.distortion import LineDistortion, degrade_line, warp_line
from estampage.synthesis.lines.surfaces import render_sign_surface
from estampage.synthesis.lines.typesetting import PositionedMask, compose_line, scale_mask
from estampage.synthesis.noise import generate_smooth_noise
from estampage.synthesis.sampling import sample_choice, sample_log_uniform
from estampage.synthesis.strokes import adjust_stroke_width

MAX_X_HEIGHT_RATIO = 0.93  # a font whose "e" is taller, relative to its "E", has only capitals
MIN_MULTIWORD_LENGTH = 300  # pixels that a sign needs to have several words
NEIGHBOR_WORD_PROBABILITY = 0.22  # on each of a sign's four sides
SIGN_BORDER_INTENSITY = 200
HANDWRITING_CHARACTER_WIDTH = 14  # typical pixels per character in the output
ELIDED_WORDS = ("l", "d", "j", "s", "c", "n", "m", "qu")  # followed by an apostrophe in French


@dataclass(frozen=True)
class SignLineGenerator:
    """Generates words as they appear on signs and posters.

    Attributes:
        fonts: Font files for printed Latin text.
        background_paths: Photos that contain no text, for the background texture.
        network_config: Determines the output length for a given aspect ratio.
    """

    fonts: Sequence[Path]
    background_paths: Sequence[Path]
    network_config: RecognitionNetworkConfig

    def sample_line(
        self, rng: Generator, max_length: int, *, is_column: bool
    ) -> tuple[FloatImage, str] | None:
        """Generate a line of one to three words.

        Args:
            rng: Random number generator.
            max_length: Available length in pixels. It is a hint: the line may be longer.
            is_column: Whether vertical text is requested.

        Returns:
            An image of shape (LINE_THICKNESS, length) and its text, or None if `is_column`.
        """
        if is_column:
            return None
        font_path = sample_choice(rng, self.fonts)
        is_single_word = max_length < MIN_MULTIWORD_LENGTH or rng.random() < 0.9
        word_count = 1 if is_single_word else rng.integers(2, 4)
        text = " ".join(sample_sign_word(rng) for _ in range(word_count))
        text = adapt_text_to_font(font_path, text)
        canvas, (length, thickness) = _render_sign_text(rng, font_path, text)

        aspect_ratio = length / thickness
        shape_variate = rng.random()
        is_curved = shape_variate < 0.22 and len(text) > 2 and is_single_word
        rotation = rng.normal(0, 0.7 if shape_variate < 0.36 else 0.15) / max(aspect_ratio, 3)
        slant = rng.normal(0, 0.16)
        arc_angle = float(np.clip(rng.normal(0.3, 1.2), -0.5 * aspect_ratio, 0.5 * aspect_ratio))
        distortion = LineDistortion(
            rotation=rotation,
            slant=slant,
            arc_angle=arc_angle if is_curved else 0.0,
            taper=rng.normal(0, 0.07),
            elastic_amplitude=rng.uniform(0, 0.7),
            max_padding=rng.choice([0.2, 0.45], p=[0.65, 0.35]),
        )
        stretch = sample_log_uniform(rng, 0.5, 1.1)
        text_mask = warp_line(
            rng, canvas, (length, thickness), distortion, self.network_config, stretch=stretch
        )
        severity = rng.random() * (0.5 if is_curved else 1)
        image = render_sign_surface(rng, text_mask, self.background_paths)
        return degrade_line(rng, image, severity), text


@dataclass(frozen=True)
class HandwritingLineGenerator:
    """Generates French handwriting, with neighboring lines and show-through.

    Attributes:
        fonts: Handwriting font files.
        network_config: Determines the output length for a given aspect ratio.
    """

    fonts: Sequence[Path]
    network_config: RecognitionNetworkConfig

    def sample_line(
        self, rng: Generator, max_length: int, *, is_column: bool
    ) -> tuple[FloatImage, str] | None:
        """Generate a line of a few words.

        Args:
            rng: Random number generator.
            max_length: Available length in pixels. It is a hint: the line may be longer.
            is_column: Whether vertical text is requested.

        Returns:
            An image of shape (LINE_THICKNESS, length) and its text, or None if `is_column`.
        """
        if is_column:
            return None
        font_path = sample_choice(rng, self.fonts)
        character_count = min(max_length // HANDWRITING_CHARACTER_WIDTH, int(rng.integers(8, 24)))
        text = adapt_text_to_font(font_path, _sample_french_text(rng, character_count))
        canvas, (length, thickness) = _render_handwritten_text(rng, font_path, text)

        distortion = LineDistortion(
            rotation=rng.normal(0, 0.1) * thickness / length,
            slant=rng.normal(0.05, 0.2),
            elastic_amplitude=rng.uniform(0.3, 1.1) * thickness / 32,
            elastic_scale=rng.uniform(7, 16),
        )
        target_length = len(text) * rng.uniform(0.26, 0.42) * thickness
        stretch = float(np.clip(target_length / length, 0.7, 2))
        text_mask = warp_line(
            rng, canvas, (length, thickness), distortion, self.network_config, stretch=stretch
        )
        pressure_variation = np.float32(rng.uniform(0, 0.3))
        pen_pressure = 1 + pressure_variation * generate_smooth_noise(rng, text_mask.shape, 6)
        show_through = cv2.blur(np.roll(text_mask[:, ::-1], rng.integers(32), axis=0), (3, 3))
        image = text_mask * pen_pressure + show_through * np.float32(0.35 * rng.random() ** 2)
        return degrade_line(rng, image, severity=0.4 * rng.random()), text


def _render_sign_text(rng: Generator, font_path: Path, text: str) -> tuple[Mask, tuple[int, int]]:
    """Return a canvas with `text` and its surroundings, and the text's (length, thickness)."""
    tracking_ems = rng.uniform(-0.04, 0.08) if rng.random() < 0.85 else rng.uniform(0.1, 0.4)
    tracking = LINE_FONT_SIZE * tracking_ems
    initial_scale = rng.choice([1, 1.3], p=[0.92, 0.08])
    line, advance = typeset_text(font_path, text, tracking, initial_scale=initial_scale)
    neighbors = _sample_neighbor_words(rng, font_path, tracking, advance)
    canvas, (length, thickness) = compose_line(line, neighbors)
    if rng.random() < 0.3:
        canvas = adjust_stroke_width(canvas, int(rng.integers(1, 3)))
    if rng.random() < 0.2:
        _draw_sign_border(rng, canvas, thickness)
    return canvas, (length, thickness)


def _sample_neighbor_words(
    rng: Generator, font_path: Path, tracking: float, line_advance: int
) -> list[PositionedMask]:
    """Typeset words before, after, above and below a line, which a padded crop partly shows."""
    neighbors = []
    for direction_x, direction_y in ((-1, 0), (1, 0), (0, -1), (0, 1)):
        if rng.random() >= NEIGHBOR_WORD_PROBABILITY:
            continue
        text = adapt_text_to_font(font_path, sample_sign_word(rng))
        glyphs, word_advance = typeset_text(font_path, text, tracking)
        gap = int(LINE_FONT_SIZE * rng.uniform(0.25, 0.5) + tracking)
        if direction_x < 0:
            offset_x = -word_advance - gap
        elif direction_x > 0:
            offset_x = line_advance + gap
        else:
            offset_x = (line_advance - word_advance) // 2
        offset_y = int(direction_y * LINE_FONT_SIZE * rng.uniform(0.95, 1.3))
        neighbors += [glyph.shift_by(offset_x, offset_y) for glyph in glyphs]
    return neighbors


def _draw_sign_border(rng: Generator, canvas: Mask, line_thickness: int) -> None:
    """Draw a thin or thick horizontal band above or below the line, in place."""
    center_y = canvas.shape[0] / 2
    y = int(center_y + sample_choice(rng, (-1, 1)) * line_thickness * rng.uniform(0.62, 0.9))
    band_height = sample_choice(rng, (2, 4, 60))
    if y > center_y:
        canvas[y : y + band_height] = SIGN_BORDER_INTENSITY
    else:
        band_height = sample_choice(rng, (2, 60))
        canvas[y - band_height : y] = SIGN_BORDER_INTENSITY


def _render_handwritten_text(
    rng: Generator, font_path: Path, text: str
) -> tuple[Mask, tuple[int, float]]:
    """Return a canvas with `text` between two other lines, and the text's (length, thickness)."""
    tracking = LINE_FONT_SIZE * rng.uniform(-0.02, 0.04)
    line, _ = typeset_text(font_path, text, tracking, space_scale=rng.uniform(0.7, 2))
    lowercase_glyph = render_line_glyph(font_path, "e")
    x_height = lowercase_glyph.mask.shape[0] if lowercase_glyph else LINE_FONT_SIZE / 3
    thickness = x_height * rng.uniform(2.4, 3.8)

    neighbors = []
    for direction_y in (-1, 1):
        neighbor_text = adapt_text_to_font(font_path, _sample_french_text(rng, len(text)))
        glyphs, _ = typeset_text(font_path, neighbor_text, tracking=0)
        for glyph in glyphs:
            offset_y = int(direction_y * thickness * rng.uniform(1.1, 1.3))
            neighbors.append(glyph.shift_by(0, offset_y))
    # Two empty masks center the canvas on the x-height band, as a labeled line's polygon is.
    spacers = [
        PositionedMask(np.zeros((2, 2), np.uint8), 0, int(y - x_height / 2))
        for y in (-LINE_FONT_SIZE, LINE_FONT_SIZE)
    ]
    canvas, (length, _) = compose_line(line + spacers, neighbors)
    if rng.random() < 0.4:
        canvas = adjust_stroke_width(canvas, 1)
    return canvas, (length, thickness)


def _sample_french_text(rng: Generator, character_count: int) -> str:
    """Return random words and punctuation, up to the word that reaches `character_count`."""
    text = ""
    while len(text) < character_count:
        if rng.random() < 0.03:
            word = sample_number(rng)
        else:
            word = load_lexicon("fr", smoothing=0.15).sample_word(rng)
        if rng.random() < 0.13:
            word = word.capitalize()
        if word.lower() in ELIDED_WORDS:
            text += word + "'"
        else:
            text += word + rng.choice([" ", ", ", ". "], p=[0.88, 0.07, 0.05])
    return text.strip()


def adapt_text_to_font(font_path: Path, text: str) -> str:
    """Return `text` as the font can render it, so that the transcription matches the image."""
    lowercase, uppercase = render_line_glyph(font_path, "e"), render_line_glyph(font_path, "E")
    if (
        lowercase is None
        or uppercase is None
        or lowercase.mask.shape[0] > MAX_X_HEIGHT_RATIO * uppercase.mask.shape[0]
    ):
        text = text.upper()
    supported_text = ""
    for character in text:
        base_character = unicodedata.normalize("NFD", character)[0]
        if render_line_glyph(font_path, character):
            supported_text += character
        elif render_line_glyph(font_path, base_character):
            supported_text += base_character
    return supported_text.strip() or "a"


def typeset_text(
    font_path: Path,
    text: str,
    tracking: float,
    *,
    space_scale: float = 1,
    initial_scale: float = 1,
) -> tuple[list[PositionedMask], int]:
    """Position the glyphs of `text` along a baseline at y = 0.

    Args:
        font_path: Font file. Characters that it lacks are skipped.
        text: The text.
        tracking: Pixels added between characters.
        space_scale: Factor on the width of spaces.
        initial_scale: Factor on the size of the first character.

    Returns:
        The glyphs, and their total advance in pixels.
    """
    glyphs: list[PositionedMask] = []
    x = 0.0
    for character in text:
        glyph = render_line_glyph(font_path, character)
        if glyph is None:
            continue
        scale = 1 if glyphs else initial_scale
        mask = glyph.mask if scale == 1 else scale_mask(glyph.mask, scale, scale)
        glyphs.append(PositionedMask(mask, round(x + glyph.left * scale), round(glyph.top * scale)))
        is_space = glyph.mask.size == 1
        if is_space:
            x += (glyph.advance + 2 * tracking) * space_scale
        else:
            x += glyph.advance * scale + tracking
    return glyphs, int(x)
