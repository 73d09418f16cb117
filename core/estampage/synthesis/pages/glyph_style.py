"""Random Chinese characters, rendered with handwriting-like variation."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from numpy.random import Generator

from estampage.errors import EstampageError
from estampage.synthesis.arrays import Mask
from estampage.synthesis.glyphs import sample_page_glyph
from estampage.synthesis.sampling import sample_choice, sample_skewed_choice
from estampage.synthesis.strokes import (
    adjust_stroke_width,
    apply_elastic_distortion,
    crop_to_foreground,
    resize_mask,
)

FULL_GLYPH_SIZE = 72  # pixels that a full-size character spans in `render_page_glyph`
MAX_ATTEMPT_COUNT = 100_000  # to sample a character that the font has
STROKE_WIDTH_DELTAS = (-1, 0, 0, 1, 1, 2, 3, 4)  # pixels
# Big5 orders its common characters by stroke count, so low indices are the simple characters.
COMMON_CHARACTERS = bytes(
    byte
    for lead_byte in range(0xA4, 0xC6)
    for trail_byte in (*range(0x40, 0x7F), *range(0xA1, 0xFF))
    for byte in (lead_byte, trail_byte)
).decode("big5")


@dataclass(frozen=True)
class GlyphStyle:
    """The appearance that all characters of one inscription share.

    Attributes:
        font_path: Font file or glyph atlas that covers Chinese.
        stroke_width_delta: Pixels added to the stroke width; a negative value thins strokes.
        irregularity: Amount of distortion, from 0 (regular carving) to 1 (fast handwriting).
    """

    font_path: Path
    stroke_width_delta: int
    irregularity: float

    @classmethod
    def sample_style(cls, rng: Generator, fonts: Sequence[Path]) -> Self:
        """Return a random style that uses one of `fonts`."""
        return cls(
            font_path=sample_choice(rng, fonts),
            stroke_width_delta=sample_choice(rng, STROKE_WIDTH_DELTAS),
            irregularity=rng.random() ** 1.5,
        )

    def sample_character(self, rng: Generator, width: float, height: float) -> tuple[str, Mask]:
        """Render a random character, favoring those with few strokes.

        Args:
            rng: Random number generator.
            width: Width of a full-size character, in pixels.
            height: Height of a full-size character, in pixels.

        Returns:
            The character and its mask, cropped to the strokes. The mask of a narrow or flat
            character is smaller than `width` by `height`.

        Raises:
            EstampageError: If the font has none of `COMMON_CHARACTERS`.
        """
        for _ in range(MAX_ATTEMPT_COUNT):
            character = sample_skewed_choice(rng, COMMON_CHARACTERS)
            glyph = sample_page_glyph(rng, self.font_path, character)
            if glyph is None:
                continue
            mask = apply_elastic_distortion(
                rng,
                adjust_stroke_width(glyph.mask, self.stroke_width_delta),
                amplitude=0.5 + 2.5 * self.irregularity,
                rotation=rng.normal(0, 0.07) * self.irregularity,
            )
            mask = crop_to_foreground(mask)
            if mask.size:  # erosion can erase a thin glyph
                break
        else:
            raise EstampageError(f"{self.font_path} has no common Chinese character")
        mask_height, mask_width = mask.shape
        return character, resize_mask(
            mask, mask_width * width / FULL_GLYPH_SIZE, mask_height * height / FULL_GLYPH_SIZE
        )
