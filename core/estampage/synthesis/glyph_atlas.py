"""Glyph atlases: rasterized glyphs that serve as a font, with any number of variants each.

An atlas is two files. `NAME.webp` is a grid of square cells, filled row by row, with one glyph in
the top left corner of each. `NAME.json` has one row per cell:
`[character, height, width, top, advance]`, in pixels.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

from estampage.errors import EstampageError
from estampage.files import read_typed_file, write_json
from estampage.imaging.loading import load_image
from estampage.synthesis.arrays import Glyph, Mask
from estampage.synthesis.strokes import resize_mask
from estampage.text import contains_chinese

ATLAS_FONT_SIZE = 40  # pixels per em
ATLAS_CELL_SIZE = 48  # pixels
ATLAS_COLUMN_COUNT = 160
WEBP_QUALITY = 12
# Maps decoded intensities to coverage, which removes the ringing of lossy compression.
DERINGING_TABLE = ((np.arange(256) - 20) * 1.13).clip(0, 255).astype(np.uint8)
SPACE_GLYPH = Glyph(np.zeros((1, 1), np.uint8), left=0, top=-1, advance=0.3 * ATLAS_FONT_SIZE)
ASCENT_RATIO = 0.88  # distance from the baseline to the top of the em square, in ems


def is_glyph_atlas(path: Path) -> bool:
    """Return whether `path` has the suffix of an atlas image."""
    return path.suffix.lower() == ".webp"


@cache
def load_glyph_atlas(path: Path) -> dict[str, list[Glyph]]:
    """Load an atlas.

    Args:
        path: The `.webp` file. Its index is the `.json` file with the same stem.

    Returns:
        The cached variants of each character, including a space.

    Raises:
        EstampageError: If either file is unreadable, or the index does not match the image.
    """
    index_path = path.with_suffix(".json")
    rows = read_typed_file(index_path, list[tuple[str, int, int, int, float]])
    image = DERINGING_TABLE[load_image(path)[..., 1]]
    variants = defaultdict(list, {" ": [SPACE_GLYPH]})
    for index, (character, height, width, top, advance) in enumerate(rows):
        mask = _get_cell(image, index)[:height, :width].copy()
        if not mask.size or mask.shape != (height, width):
            raise EstampageError(
                f"{index_path}: glyph {index} ({width}x{height}) has no cell in {path.name}"
            )
        mask.setflags(write=False)
        variants[character].append(Glyph(mask, 0, top, advance))
    return dict(variants)


def write_glyph_atlas(path: Path, glyphs: Sequence[tuple[str, Glyph]]) -> None:
    """Write an atlas.

    Args:
        path: The `.webp` file. The index is written beside it.
        glyphs: Characters and their glyphs at `ATLAS_FONT_SIZE`, each at most `ATLAS_CELL_SIZE`
            pixels wide and high. A repeated character has several variants.
    """
    row_count = max(1, math.ceil(len(glyphs) / ATLAS_COLUMN_COUNT))
    image = np.zeros((row_count * ATLAS_CELL_SIZE, ATLAS_COLUMN_COUNT * ATLAS_CELL_SIZE), np.uint8)
    rows = []
    for index, (character, glyph) in enumerate(glyphs):
        height, width = glyph.mask.shape
        _get_cell(image, index)[:height, :width] = glyph.mask
        rows.append((character, height, width, glyph.top, round(glyph.advance)))
    write_json(path.with_suffix(".json"), rows, indent=-1)
    Image.fromarray(image).save(path, quality=WEBP_QUALITY, method=1)


@dataclass(frozen=True)
class AtlasFont:
    """An atlas at one size, with the metrics methods of Pillow's `FreeTypeFont`.

    It uses each character's first variant, and skips characters that the atlas lacks.

    Attributes:
        path: The atlas image.
        size: Pixels per em.
    """

    path: Path
    size: int

    def getmetrics(self) -> tuple[int, int]:
        """Return the ascent and descent in pixels."""
        ascent = round(ASCENT_RATIO * self.size)
        return ascent, self.size - ascent

    def getlength(self, text: str) -> float:
        """Return the total advance of `text` in pixels."""
        return sum(glyph.advance for glyph in self.typeset_text(text))

    def getbbox(self, text: str) -> tuple[int, int, int, int]:
        """Return the (left, top, right, bottom) of `text`, from the em square's top left corner."""
        glyphs = self.typeset_text(text)
        ascent, _ = self.getmetrics()
        top = min((glyph.top for glyph in glyphs), default=0)
        bottom = max((glyph.top + len(glyph.mask) for glyph in glyphs), default=0)
        return 0, ascent + top, math.ceil(self.getlength(text)), ascent + bottom

    def typeset_text(self, text: str) -> list[Glyph]:
        """Return the scaled glyphs of `text`, with offsets from the left end of its baseline."""
        atlas = load_glyph_atlas(self.path)
        scale = self.size / ATLAS_FONT_SIZE
        glyphs = []
        x = 0.0
        for character in text:
            if character not in atlas:
                continue
            glyph = atlas[character][0]
            mask = resize_mask(glyph.mask, glyph.mask.shape[1] * scale, len(glyph.mask) * scale)
            advance = glyph.advance * scale
            top = glyph.top * scale
            if contains_chinese(character):  # a scanned glyph has no baseline, so center it
                top = (0.5 - ASCENT_RATIO) * self.size - len(mask) / 2
            glyphs.append(
                Glyph(mask, round(x + (advance - mask.shape[1]) / 2), round(top), advance)
            )
            x += advance
        return glyphs


def _get_cell(image: Mask, index: int) -> Mask:
    top, left = (ATLAS_CELL_SIZE * position for position in divmod(index, ATLAS_COLUMN_COUNT))
    return image[top : top + ATLAS_CELL_SIZE, left : left + ATLAS_CELL_SIZE]
