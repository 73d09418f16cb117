"""Lines of random Latin or Chinese text, typeset to fill a given length."""

from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from estampage.synthesis.arrays import Glyph
from estampage.synthesis.glyphs import (
    LINE_FONT_SIZE,
    Font,
    rasterize_text,
    sample_glyph_with_fallback,
)
from estampage.synthesis.lexicon import load_lexicon, sample_number
from estampage.synthesis.sampling import sample_choice
from estampage.synthesis.strokes import resize_mask

LANGUAGES = ("en", "fr", "de", "it")
CHINESE_PUNCTUATION = "，，。、"  # noqa: RUF001
CELL_SIZE_RATIO = 1.25  # side of the square that holds a Chinese glyph, in ems


def render_text(text: str, font: Font) -> Glyph:
    """Rasterize `text` as one cropped mask, whose `top` is relative to the font's ascender."""
    left, top, right, bottom = map(int, font.getbbox(text))
    baseline_y = font.getmetrics()[0] - top
    image_size = (max(1, right - left), max(1, bottom - top))
    mask = rasterize_text(font, [(text, (-left, baseline_y))], image_size)
    return Glyph(mask, left, top, advance=right)


def render_latin_line(
    rng: Generator,
    font: Font,
    max_length: float,
    convert_case: Callable[[str], str] = str,
    separator: str = " ",
) -> Glyph:
    """Rasterize as many random words of one language as fit in `max_length` pixels.

    Args:
        rng: Random number generator.
        font: Font from `load_font`.
        max_length: Available length in pixels. If no word fits, the line is one digit.
        convert_case: Applied to the whole line, such as `str.upper`.
        separator: Inserted between words.

    Returns:
        The line, as from `render_text`.
    """
    language = sample_choice(rng, LANGUAGES)
    words: list[str] = []
    text = str(rng.integers(10))
    while len(words) < max_length:  # bounded, for a font that lacks the language's letters
        words.append(_sample_word(rng, language))
        longer_text = convert_case(separator.join(words))
        if font.getlength(longer_text) >= max_length:
            break
        text = longer_text
    return render_text(text, font)


def render_chinese_line(
    rng: Generator,
    font_paths: Sequence[Path],
    font_size: int,
    max_length: float,
    tracking: float,
    *,
    is_column: bool = False,
) -> Glyph:
    """Rasterize random Chinese words at a fixed pitch.

    Args:
        rng: Random number generator.
        font_paths: The primary font, then fallbacks for the characters that it lacks.
        font_size: Pixels per em.
        max_length: Available length in pixels. The line has at least one character.
        tracking: Gap between characters, in ems.
        is_column: Whether to omit punctuation and transpose each glyph, for a transposed column.

    Returns:
        The line as one cropped mask, whose `top` is relative to the top of the glyphs' cells.
    """
    pitch = font_size * (1 + tracking)
    character_count = max(1, int(max_length / pitch))
    text = ""
    while len(text) < character_count:
        text += load_lexicon("zh", smoothing=0.3).sample_word(rng)
        if not is_column and rng.random() < 0.13:
            text += sample_choice(rng, CHINESE_PUNCTUATION)

    scale = font_size / LINE_FONT_SIZE
    cell_size = int(font_size * CELL_SIZE_RATIO) + 2
    line_mask = np.zeros((cell_size, int(character_count * pitch) + cell_size), np.uint8)
    for index, character in enumerate(text[:character_count]):
        glyph = sample_glyph_with_fallback(rng, font_paths, character)
        if glyph is None:
            continue
        height, width = np.minimum(np.multiply(glyph.mask.shape, scale), cell_size)
        mask = resize_mask(glyph.mask, width, height)
        mask = mask.T if is_column else mask
        height, width = mask.shape
        alignment_x, alignment_y = (0.25, 0.75) if character in CHINESE_PUNCTUATION else (0.5, 0.5)
        left = int(index * pitch) + int((cell_size - width) * alignment_x)
        top = int((cell_size - height) * alignment_y)
        window = line_mask[top : top + height, left : left + width]
        np.maximum(window, mask, out=window)
    left, top, width, height = cv2.boundingRect(line_mask)
    cropped_mask = line_mask[top : top + max(1, height), left : left + max(1, width)]
    return Glyph(cropped_mask, left, top, advance=character_count * pitch)


def _sample_word(rng: Generator, language: str) -> str:
    if rng.random() < 0.07:
        word = sample_number(rng)
    else:
        word = load_lexicon(language, smoothing=0.25).sample_word(rng)
    if rng.random() < 0.15:
        word = word.capitalize()
    return word + sample_choice(rng, ",,.;") if rng.random() < 0.1 else word
