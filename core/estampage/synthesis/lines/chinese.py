"""Synthetic lines of Chinese: brushed, carved or printed, in columns and in rows."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from estampage.errors import EstampageError
from estampage.models.recognition.config import RecognitionNetworkConfig
from estampage.synthesis.arrays import FloatImage, Mask, normalize_mask
from estampage.synthesis.glyphs import LINE_FONT_SIZE, sample_glyph_with_fallback
from estampage.synthesis.lexicon import Lexicon, load_lexicon, sample_number, sample_sign_word
from estampage.synthesis.lines.distortion import LineDistortion, degrade_line, warp_line
from estampage.synthesis.lines.surfaces import (
    TEXT_INTENSITY,
    render_inscribed_surface,
    render_sign_surface,
)
from estampage.synthesis.lines.typesetting import PositionedMask, compose_line, scale_mask
from estampage.synthesis.noise import generate_smooth_noise
from estampage.synthesis.sampling import sample_choice, sample_log_uniform
from estampage.synthesis.strokes import adjust_stroke_width
from estampage.text import CHINESE_RUN_PATTERN, contains_chinese, to_simplified, to_traditional

PUNCTUATION = "，。、：！·（）《》￥/-+"  # noqa: RUF001
CHARACTER_WIDTH = 40  # typical pixels per character in the output
FONTS_PER_LINE = 4  # a primary font, and fallbacks for the characters that it lacks
MIN_CHARACTER_WIDTH = 0.55 * LINE_FONT_SIZE  # pixels that a narrow character occupies
LATIN_BASELINE_Y = 0.38 * LINE_FONT_SIZE  # pixels below the center of the Chinese characters
MIN_LINE_THICKNESS = 0.7 * LINE_FONT_SIZE  # pixels

RANDOM_CHARACTERS_PROBABILITY = 0.55  # otherwise the text is a passage of the corpus
SIMPLIFIED_SAMPLE_STEP = 20  # every 20th corpus character also counts in its simplified form
PSEUDO_COUNT = 10  # added to each character's count
COUNT_EXPONENT = 0.4  # flattens the character distribution
UNKNOWN_CHARACTER_PROBABILITY = 0.35  # of each character being replaced
KANA_PROBABILITY = 0.3  # of a text's replacements being kana, not ideographs


class CorpusSampler:
    """Samples passages of a corpus, and random characters so that rare ones also occur."""

    def __init__(self, corpus: str, alphabet: Sequence[str]) -> None:
        """Index a corpus.

        Args:
            corpus: Chinese text. Other characters are discarded. It may be empty.
            alphabet: The recognizer's characters. Random characters are its Chinese ones.
        """
        self.text = to_traditional("".join(re.findall(CHINESE_RUN_PATTERN, corpus)))
        counts = Counter(self.text) + Counter(to_simplified(self.text[::SIMPLIFIED_SAMPLE_STEP]))
        characters = [character for character in alphabet if contains_chinese(character)]
        weights = [(counts[character] + PSEUDO_COUNT) ** COUNT_EXPONENT for character in characters]
        self.character_lexicon = Lexicon(characters, np.cumsum(weights))

    def sample_text(self, rng: Generator, character_count: int) -> str:
        """Return a passage or a random sequence of `character_count` characters."""
        if rng.random() < RANDOM_CHARACTERS_PROBABILITY or len(self.text) <= character_count:
            return "".join(self.character_lexicon.sample_word(rng) for _ in range(character_count))
        start = rng.integers(len(self.text) - character_count)
        passage = self.text[start : start + character_count]
        return passage if rng.random() < 0.9 else to_simplified(passage)


class UnknownCharacterSampler:
    """Samples texts with characters outside the alphabet, which train the unknown class."""

    def __init__(self, text_sampler: CorpusSampler, unknown_characters: str) -> None:
        """Split the replacement characters into ideographs and others.

        Args:
            text_sampler: Source of the original text.
            unknown_characters: Rare ideographs and kana that the alphabet lacks.

        Raises:
            EstampageError: If `unknown_characters` has only whitespace.
        """
        characters = "".join(unknown_characters.split())
        if not characters:
            raise EstampageError("unknown_characters is empty")
        self.text_sampler = text_sampler
        self.ideographs = "".join(re.findall(CHINESE_RUN_PATTERN, characters)) or characters
        self.kana = re.sub(CHINESE_RUN_PATTERN, "", characters) or characters

    def sample_text(self, rng: Generator, character_count: int) -> str:
        """Return `character_count` characters, of which about a third are unknown."""
        replacements = self.kana if rng.random() < KANA_PROBABILITY else self.ideographs
        return "".join(
            sample_choice(rng, replacements)
            if rng.random() < UNKNOWN_CHARACTER_PROBABILITY
            else character
            for character in self.text_sampler.sample_text(rng, character_count)
        )


@dataclass(frozen=True)
class CalligraphyLineGenerator:
    """Generates brushed, rubbed or carved Chinese text.

    Attributes:
        fonts: Calligraphic font files or glyph atlases.
        text_sampler: Source of the text.
        network_config: Determines the output length for a given aspect ratio.
    """

    fonts: Sequence[Path]
    text_sampler: CorpusSampler | UnknownCharacterSampler
    network_config: RecognitionNetworkConfig

    def sample_line(
        self, rng: Generator, max_length: int, *, is_column: bool
    ) -> tuple[FloatImage, str] | None:
        """Generate a line of up to ten characters.

        Args:
            rng: Random number generator.
            max_length: Available length in pixels. It is a hint: the line may be longer.
            is_column: Whether to generate vertical text, which is returned transposed.

        Returns:
            An image of shape (LINE_THICKNESS, length) and its text, or None if the sampled fonts
            have none of the sampled characters.
        """
        character_count = min(int(rng.integers(3, 11)), 1 + max_length // CHARACTER_WIDTH)
        text = self.text_sampler.sample_text(rng, character_count)
        is_book_page = rng.random() < 0.35  # dense, regular characters on undamaged paper
        irregularity = rng.random() ** 1.5 * (0.6 if is_book_page else 1)
        is_dense = is_book_page or rng.random() < 0.6
        tracking = rng.uniform(-0.03, 0.2) if is_dense else rng.uniform(0.2, 0.9)
        canvas, (length, thickness), text = _render_text(
            rng, self.fonts, text, tracking, irregularity, is_column=is_column
        )
        if not text:
            return None
        is_ruled = rng.random() < 0.25
        if is_ruled:
            center_y = canvas.shape[0] // 2
            ruling_offset = int(thickness * rng.uniform(0.54, 0.7))
            canvas[[center_y - ruling_offset, center_y + ruling_offset]] = 255

        rotation = rng.normal(0, 0.08) * thickness / length
        slant = rng.normal(0, 0.03 + 0.07 * irregularity)
        taper = rng.normal(0, 0.03)
        elastic_scale = rng.uniform(8, 24)
        distortion = LineDistortion(
            rotation=rotation,
            slant=slant,
            taper=taper,
            elastic_amplitude=(0.3 + 1.1 * irregularity) * elastic_scale / 16,
            elastic_scale=elastic_scale,
            max_padding=0.12 if is_book_page else sample_choice(rng, (0.08, 0.08, 0.15, 0.25)),
        )
        canvas = _vary_stroke_width(rng, canvas)
        stretch = sample_log_uniform(rng, 0.72, 1.12)
        text_mask = warp_line(
            rng, canvas, (length, thickness), distortion, self.network_config, stretch=stretch
        )
        if is_book_page:
            image = TEXT_INTENSITY * normalize_mask(text_mask)
        else:
            image = render_inscribed_surface(rng, text_mask)
        return degrade_line(rng, image, severity=0.5 * rng.random() ** 1.5), text


@dataclass(frozen=True)
class ChinesePrintLineGenerator:
    """Generates modern printed Chinese, as on signs and posters.

    Attributes:
        fonts: Font files for printed Chinese.
        background_paths: Photos that contain no text, for the background texture.
        network_config: Determines the output length for a given aspect ratio.
    """

    fonts: Sequence[Path]
    background_paths: Sequence[Path]
    network_config: RecognitionNetworkConfig

    def sample_line(
        self, rng: Generator, max_length: int, *, is_column: bool
    ) -> tuple[FloatImage, str] | None:
        """Generate a line of a few words. A row may include numbers and Latin words.

        Args:
            rng: Random number generator.
            max_length: Available length in pixels. It is a hint: the line may be longer.
            is_column: Whether to generate vertical text, which is returned transposed.

        Returns:
            An image of shape (LINE_THICKNESS, length) and its text, or None if no character
            could be rendered.
        """
        character_count = min(int(rng.integers(2, 10)), max_length // CHARACTER_WIDTH)
        text = _sample_modern_text(rng, character_count, is_column=is_column)
        tracking = rng.uniform(0.02, 0.2)
        canvas, line_size, text = _render_text(
            rng, self.fonts, text, tracking, irregularity=0, is_column=is_column
        )
        if not text:
            return None
        distortion = LineDistortion(
            slant=rng.normal(0, 0.1),
            elastic_amplitude=0.3,
            max_padding=sample_choice(rng, (0.1, 0.25)),
        )
        stretch = sample_log_uniform(rng, 0.8, 1.1)
        text_mask = warp_line(
            rng, canvas, line_size, distortion, self.network_config, stretch=stretch
        )
        image = render_sign_surface(rng, text_mask, self.background_paths)
        return degrade_line(rng, image, severity=0.7 * rng.random()), text


def _sample_modern_text(rng: Generator, min_character_count: int, *, is_column: bool) -> str:
    """Return Chinese words; in a row, mixed with numbers, Latin words and punctuation."""
    text = ""
    while len(text) < min_character_count:
        token_variate = 1 if is_column else rng.random()
        if token_variate < 0.09:
            text += sample_number(rng)
        elif token_variate < 0.16:
            text += sample_sign_word(rng)
        else:
            text += load_lexicon("zh", smoothing=0.5).sample_word(rng)
        if token_variate < 0.25 and rng.random() < 0.5:
            text += sample_choice(rng, PUNCTUATION)
    return to_traditional(text) if rng.random() < 0.2 else text


def _render_text(
    rng: Generator,
    fonts: Sequence[Path],
    text: str,
    tracking: float,
    irregularity: float,
    *,
    is_column: bool,
) -> tuple[Mask, tuple[int, int], str]:
    """Typeset `text` along x, sometimes with cell dividers and neighboring lines.

    Args:
        rng: Random number generator.
        fonts: Font files to sample the primary and fallback fonts from.
        text: The text. Characters that all sampled fonts lack are skipped.
        tracking: Gap between Chinese characters, in ems.
        irregularity: Variation in character size and position, from 0 (print) to 1.
        is_column: Whether to transpose each glyph, which gives a transposed column.

    Returns:
        The canvas, the line's (length, thickness) in pixels, and the text that was rendered.
    """
    font_indices = rng.integers(len(fonts), size=FONTS_PER_LINE).tolist()
    font_paths = [fonts[index] for index in font_indices]
    height_scale = sample_log_uniform(rng, 0.62, 1.25) if irregularity else 1
    has_dividers = irregularity > 0 and tracking > 0.1 and rng.random() < 0.15
    divider = np.full((int(1.5 * LINE_FONT_SIZE), 1), rng.integers(90, 255), np.uint8)
    jitters = rng.normal(0, irregularity, (len(text), 3))

    line, distractors = [], []
    rendered_text = ""
    x = 0.0
    for character, (size_jitter, aspect_jitter, y_jitter) in zip(text, jitters, strict=True):
        glyph = sample_glyph_with_fallback(rng, font_paths, character)
        if glyph is None:
            continue
        scale_x, scale_y = np.exp(0.08 * size_jitter + 0.06 * aspect_jitter * np.array([1, -1]))
        mask = scale_mask(glyph.mask, scale_x, scale_y * height_scale)
        if is_column:
            mask = mask.T
        height, width = mask.shape
        if contains_chinese(character):
            advance = max(width, MIN_CHARACTER_WIDTH) + tracking * LINE_FONT_SIZE
            top = -height / 2
        else:
            advance = glyph.advance
            top = glyph.top + LATIN_BASELINE_Y
        left = x + (advance - width) / 2
        line.append(PositionedMask(mask, round(left), round(top + 2 * y_jitter)))
        rendered_text += character
        x += advance
        if has_dividers:
            distractors.append(PositionedMask(divider, round(x), -divider.shape[0] // 2))

    # An empty mask gives a line of flat characters, such as the numerals, a normal thickness.
    spacer = np.zeros((int(MIN_LINE_THICKNESS), 2), np.uint8)
    line.append(PositionedMask(spacer, int(x / 2), int(-MIN_LINE_THICKNESS / 2)))
    line_pitch = int(LINE_FONT_SIZE * rng.uniform(1.0, 1.3))
    has_neighbors = rng.random() < 0.35
    if has_neighbors:
        distractors += _make_neighbor_lines(line, line_pitch)
    canvas, line_size = compose_line(line, distractors)
    return canvas, line_size, rendered_text


def _make_neighbor_lines(line: Sequence[PositionedMask], line_pitch: int) -> list[PositionedMask]:
    """Return flipped, staggered copies of `line`, `line_pitch` pixels above and below it."""
    flipped_line = [PositionedMask(glyph.mask[::-1], glyph.left, glyph.top) for glyph in line]
    return [
        glyph.shift_by(sign * 9, sign * line_pitch) for sign in (1, -1) for glyph in flipped_line
    ]


def _vary_stroke_width(rng: Generator, canvas: Mask) -> Mask:
    """Imitate brush pressure by thresholding blurred strokes at a spatially varying level."""
    if rng.random() < 0.3:  # plaques are written with a broad brush
        canvas = adjust_stroke_width(canvas, sample_choice(rng, (1, 1, 2)))
    if rng.random() < 0.3:
        return canvas
    blurred = cv2.GaussianBlur(canvas, (0, 0), rng.uniform(0.6, 1.0)).astype(np.float32)
    variation = np.float32(rng.uniform(0, 22)) * generate_smooth_noise(rng, canvas.shape, scale=9)
    threshold = (np.float32(rng.uniform(35, 100)) + variation).clip(30, 115)
    strokes = ((blurred - threshold) * 2.2 + 70).clip(0, 255)
    return np.where(blurred > 8, strokes, 0).astype(np.uint8)
