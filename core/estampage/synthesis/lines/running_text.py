"""Synthetic lines of running text in alphabetic scripts, printed or carved."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from numpy.random import Generator

from estampage.models.recognition.config import RecognitionNetworkConfig
from estampage.synthesis.arrays import FloatImage, Mask, normalize_mask
from estampage.synthesis.glyphs import LINE_FONT_SIZE, render_line_glyph
from estampage.synthesis.lexicon import LATIN_LANGUAGES, load_lexicon, sample_document_number
from estampage.synthesis.lines.distortion import LineDistortion, degrade_line, warp_line
from estampage.synthesis.lines.latin import adapt_text_to_font, typeset_text
from estampage.synthesis.lines.surfaces import (
    TEXT_INTENSITY,
    render_carving,
    render_sign_surface,
    render_weathered_surface,
)
from estampage.synthesis.lines.typesetting import PositionedMask, compose_line
from estampage.synthesis.sampling import sample_choice, sample_log_uniform

DEFAULT_LANGUAGES = ("en", "en", "en", "fr", "fr", "de", "de", "it", "es")
SENTENCE_PROBABILITY = 0.25  # otherwise the text is random words
CARVING_PROBABILITY = 0.55  # otherwise the line is printed
LONG_S = "\u017f"
PUNCTUATION_TEMPLATES = (
    "({})", "[{}]", '"{}"', "«{}»", "[{}", "{}]", "{})", "— {}", "& {}", "{} /", "{}*", "{} =",
    "{} +", "{}?", "{}!",
)  # fmt: skip


@dataclass(frozen=True)
class RunningTextLineGenerator:
    """Generates a few words as they appear in books and on gravestones.

    Languages whose characters are outside a recognizer's alphabet train its unknown class.

    Attributes:
        fonts: Font files that cover `languages`. Repeat a font to raise its probability.
        sentences: Latin-script transcriptions, whose first words are rendered. May be empty.
        network_config: Determines the output length for a given aspect ratio.
        languages: Codes from `lexicon.LANGUAGES`. Repeat a code to raise its probability.
    """

    fonts: Sequence[Path]
    sentences: Sequence[str]
    network_config: RecognitionNetworkConfig
    languages: Sequence[str] = DEFAULT_LANGUAGES

    def sample_line(
        self, rng: Generator, max_length: int, *, is_column: bool
    ) -> tuple[FloatImage, str] | None:
        """Generate a line of up to six words.

        Args:
            rng: Random number generator.
            max_length: Unused. Limiting the word count by it would favor short lines.
            is_column: Whether vertical text is requested.

        Returns:
            An image of shape (LINE_THICKNESS, length) and its text, or None if `is_column` or the
            sampled font has none of the sampled characters.
        """
        if is_column:
            return None
        font_path = sample_choice(rng, self.fonts)
        is_carved = rng.random() < CARVING_PROBABILITY
        text = self._sample_text(rng, font_path, is_carved=is_carved)
        if not text:
            return None
        canvas, (length, thickness) = _render_text(rng, font_path, text, is_carved=is_carved)
        distortion = LineDistortion(
            rotation=rng.normal(0, 0.1) * thickness / length,
            slant=rng.normal(0, 0.07),
            arc_angle=rng.normal(0, 0.3) * thickness / length,
            taper=rng.normal(0, 0.03),
            elastic_amplitude=rng.uniform(0, 0.9 if is_carved else 0.3),
            max_padding=sample_choice(rng, (0.15, 0.35)),
        )
        stretch = sample_log_uniform(rng, 0.65, 1.1)
        text_mask = warp_line(
            rng, canvas, (length, thickness), distortion, self.network_config, stretch=stretch
        )
        if is_carved:
            render_surface = render_carving if rng.random() < 0.6 else render_weathered_surface
            image = render_surface(rng, text_mask)
        elif rng.random() < 0.5:
            image = render_sign_surface(rng, text_mask, background_paths=())
        else:
            image = TEXT_INTENSITY * normalize_mask(text_mask)
        max_severity = 0.55 if is_carved else 0.75
        return degrade_line(rng, image, severity=max_severity * rng.random() ** 1.5), text

    def _sample_text(self, rng: Generator, font_path: Path, *, is_carved: bool) -> str:
        """Return text that `font_path` can render, possibly empty."""
        language = sample_choice(rng, self.languages)
        is_latin = language in LATIN_LANGUAGES
        if is_latin and self.sentences and rng.random() < SENTENCE_PROBABILITY:
            words = sample_choice(rng, self.sentences).split()[: rng.integers(2, 7)]
        else:
            word_count = rng.integers(1 if is_latin else 2, 6)
            words = [_sample_word(rng, language) for _ in range(word_count)]
        text = " ".join(words)
        if rng.random() < (0.5 if is_carved else 0.15):
            text = _convert_to_uppercase(text, language)
            if is_carved and rng.random() < 0.2:  # Roman epigraphy: V for U, and interpuncts
                separator = sample_choice(rng, (" ", "·", " · ", ""))
                text = text.replace("U", "V").replace(" ", separator)
        if is_latin:
            text = adapt_text_to_font(font_path, text)
        else:
            text = "".join(letter for letter in text if render_line_glyph(font_path, letter))
        return " ".join(text.split())


def _sample_word(rng: Generator, language: str) -> str:
    """Return a word; in Latin script, sometimes a number, and sometimes with punctuation."""
    word = load_lexicon(language, smoothing=0.25).sample_word(rng)
    if rng.random() < 0.2:
        word = word.capitalize()
    elif language == "de" and rng.random() < 0.5:
        word = word.replace("ss", "ß")  # wordfreq case-folds ß to ss
    if language not in LATIN_LANGUAGES:
        return word
    if rng.random() < 0.16:
        word = sample_document_number(rng)
    if rng.random() < 0.06:
        return sample_choice(rng, PUNCTUATION_TEMPLATES).format(word)
    return word + sample_choice(rng, ",,..;:") if rng.random() < 0.12 else word


def _convert_to_uppercase(text: str, language: str) -> str:
    if language != "el":
        return text.upper()
    # Uppercase Greek is written without accents.
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text.upper()))


def _render_text(
    rng: Generator, font_path: Path, text: str, *, is_carved: bool
) -> tuple[Mask, tuple[int, int]]:
    """Return a canvas with `text` and neighboring lines, and the text's (length, thickness)."""
    tracking_ems = rng.uniform(-0.02, 0.05) if rng.random() < 0.7 else rng.uniform(0.05, 0.2)
    if rng.random() < 0.12 and render_line_glyph(font_path, LONG_S):
        text = re.sub("s(?=[a-z])", LONG_S, text)  # the transcription keeps the round s
    line, _ = typeset_text(
        font_path,
        text,
        LINE_FONT_SIZE * tracking_ems,
        space_scale=rng.uniform(0.8, 2.6 if is_carved else 1.6),
        initial_scale=1.3 if text.isupper() and rng.random() < 0.2 else 1,
    )
    if rng.random() >= 0.6:
        return compose_line(line, [])
    line_pitch = int(LINE_FONT_SIZE * rng.uniform(0.95, 1.4))
    neighbors = [
        PositionedMask(glyph.mask[:, ::-1], glyph.left + 11, glyph.top + direction_y * line_pitch)
        for direction_y in (-1, 1)
        for glyph in line
        if rng.random() < 0.8
    ]
    return compose_line(line, neighbors)
