"""Rasterization of glyphs and text runs from font files and glyph atlases."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont

from estampage.synthesis.arrays import Glyph, Mask
from estampage.synthesis.glyph_atlas import (
    ATLAS_FONT_SIZE,
    AtlasFont,
    is_glyph_atlas,
    load_glyph_atlas,
)
from estampage.synthesis.sampling import sample_choice

PAGE_FONT_SIZE = 80  # pixels per em
LINE_FONT_SIZE = ATLAS_FONT_SIZE  # pixels per em; small enough to render lines during training
PAGE_CELL_SIZE = 112  # pixels; leaves a margin for rotation and dilation
UNMAPPED_CHARACTER = "\U0010fffd"  # private use, so a font renders its .notdef glyph

# Pillow text anchors
LEFT_BASELINE_ANCHOR = "ls"
CENTER_ANCHOR = "mm"

Font = ImageFont.FreeTypeFont | AtlasFont
TextRun = tuple[str, tuple[float, float]]  # text, and the (x, y) of its anchor in pixels


@dataclass(frozen=True)
class _GlyphCell:
    """The square image in which one character is rasterized. Lengths are in pixels."""

    font_size: int
    size: int
    anchor: str
    anchor_xy: tuple[int, int]
    crop_to_glyph: bool


_PAGE_CELL = _GlyphCell(
    font_size=PAGE_FONT_SIZE,
    size=PAGE_CELL_SIZE,
    anchor=CENTER_ANCHOR,
    anchor_xy=(PAGE_CELL_SIZE // 2, PAGE_CELL_SIZE // 2),
    crop_to_glyph=False,
)
_LINE_CELL = _GlyphCell(
    font_size=LINE_FONT_SIZE,
    size=3 * LINE_FONT_SIZE,
    anchor=LEFT_BASELINE_ANCHOR,
    anchor_xy=(LINE_FONT_SIZE, 2 * LINE_FONT_SIZE),
    crop_to_glyph=True,
)


@cache
def load_font(font_path: Path, font_size: int) -> Font:
    """Return the font at `font_path`, at `font_size` pixels per em and without text shaping."""
    if is_glyph_atlas(font_path):
        return AtlasFont(font_path, font_size)
    return ImageFont.truetype(font_path, font_size, layout_engine=ImageFont.Layout.BASIC)


def rasterize_text(
    font: Font,
    runs: Iterable[TextRun],
    image_size: tuple[int, int],
    anchor: str = LEFT_BASELINE_ANCHOR,
) -> Mask:
    """Rasterize runs of text into one mask.

    Args:
        font: Font from `load_font`.
        runs: Texts with their positions.
        image_size: Output (width, height) in pixels.
        anchor: Pillow text anchor: the point of each run that its position refers to.
            An atlas supports only `LEFT_BASELINE_ANCHOR`.

    Returns:
        A read-only mask of shape (height, width).
    """
    image = Image.new("L", image_size)
    for text, (x, y) in runs:
        if isinstance(font, AtlasFont):
            for glyph in font.typeset_text(text):
                position = (round(x + glyph.left), round(y + glyph.top))
                image.paste(255, position, Image.fromarray(glyph.mask))
        else:
            ImageDraw.Draw(image).text((x, y), text, 255, font, anchor=anchor)
    return np.asarray(image)


@lru_cache(maxsize=30_000)
def render_page_glyph(font_path: Path, character: str) -> Glyph | None:
    """Render a character at `PAGE_FONT_SIZE`, centered in a square of `PAGE_CELL_SIZE` pixels.

    Args:
        font_path: Font file, or a glyph atlas, whose first variant is used.
        character: A single character.

    Returns:
        The cached glyph, or None if the font lacks `character`.
    """
    if is_glyph_atlas(font_path):
        return _upscale_to_page_cell(render_line_glyph(font_path, character))
    return _render_glyph(font_path, character, _PAGE_CELL)


@lru_cache(maxsize=400_000)
def render_line_glyph(font_path: Path, character: str) -> Glyph | None:
    """Render a character at `LINE_FONT_SIZE`, cropped to its bounding box.

    Args:
        font_path: Font file, or a glyph atlas, whose first variant is used.
        character: A single character.

    Returns:
        The cached glyph, anchored at the left end of its baseline, or None if the font lacks
        `character`. The mask of a space is a single empty pixel.
    """
    if is_glyph_atlas(font_path):
        variants = load_glyph_atlas(font_path).get(character)
        return variants[0] if variants else None
    return _render_glyph(font_path, character, _LINE_CELL)


def sample_page_glyph(rng: Generator, font_path: Path, character: str) -> Glyph | None:
    """Return what `render_page_glyph` does, but a random variant if `font_path` is an atlas."""
    if is_glyph_atlas(font_path):
        return _upscale_to_page_cell(sample_line_glyph(rng, font_path, character))
    return render_page_glyph(font_path, character)


def sample_line_glyph(rng: Generator, font_path: Path, character: str) -> Glyph | None:
    """Return what `render_line_glyph` does, but a random variant if `font_path` is an atlas."""
    if is_glyph_atlas(font_path):
        variants = load_glyph_atlas(font_path).get(character)
        return sample_choice(rng, variants) if variants else None
    return render_line_glyph(font_path, character)


def sample_glyph_with_fallback(
    rng: Generator, font_paths: Sequence[Path], character: str
) -> Glyph | None:
    """Return `sample_line_glyph` for the first of `font_paths` that has `character`, or None."""
    for font_path in font_paths:
        if glyph := sample_line_glyph(rng, font_path, character):
            return glyph
    return None


def _upscale_to_page_cell(glyph: Glyph | None) -> Glyph | None:
    """Upscale an atlas's glyph to `PAGE_FONT_SIZE`, sharpen its edges and center it in a cell."""
    if glyph is None:
        return None
    scale = PAGE_FONT_SIZE / ATLAS_FONT_SIZE
    mask = cv2.resize(glyph.mask, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
    mask = cv2.convertScaleAbs(np.maximum(mask, 50) - 50, alpha=1.6)
    margins = [PAGE_CELL_SIZE - length for length in mask.shape]
    cell = np.pad(mask, [(margin // 2, margin - margin // 2) for margin in margins])
    offset = -PAGE_CELL_SIZE // 2
    return Glyph(np.asarray(cell, np.uint8), offset, offset, glyph.advance * scale)


def _render_glyph(font_path: Path, character: str, cell: _GlyphCell) -> Glyph | None:
    """Return None where the font renders nothing, or its .notdef glyph, for `character`."""
    glyph = _rasterize_glyph(font_path, character, cell)
    if character == " ":
        return glyph
    if not glyph.mask.any() or np.array_equal(glyph.mask, _rasterize_notdef(font_path, cell)):
        return None
    return glyph


@cache
def _rasterize_notdef(font_path: Path, cell: _GlyphCell) -> Mask:
    return _rasterize_glyph(font_path, UNMAPPED_CHARACTER, cell).mask


def _rasterize_glyph(font_path: Path, character: str, cell: _GlyphCell) -> Glyph:
    font = load_font(font_path, cell.font_size)
    mask = rasterize_text(font, [(character, cell.anchor_xy)], (cell.size, cell.size), cell.anchor)
    anchor_x, anchor_y = cell.anchor_xy
    left, top = 0, 0
    if cell.crop_to_glyph:
        blank_box = (anchor_x, anchor_y - 1, anchor_x + 1, anchor_y)
        left, top, right, bottom = Image.fromarray(mask).getbbox() or blank_box
        mask = mask[top:bottom, left:right].copy()  # a view would keep the whole cell cached
        mask.setflags(write=False)
    return Glyph(mask, left - anchor_x, top - anchor_y, font.getlength(character))
