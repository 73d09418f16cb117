"""Atlases of Chinese fonts, with a uniform character size and without mislabeled glyphs."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from fontTools.ttLib import TTFont
from numpy.typing import NDArray
from PIL import ImageFont

from estampage.files import read_text
from estampage.synthesis.arrays import Glyph, Mask
from estampage.synthesis.glyph_atlas import ATLAS_FONT_SIZE, write_glyph_atlas
from estampage.synthesis.glyphs import rasterize_text
from preparation.font_sources import FONT_SOURCES, find_npm_package, find_system_font
from preparation.glyph_masks import crop_mask, scale_within_cell
from preparation.inputs import Inputs
from preparation.scanned_glyphs import SCANNED_ATLASES

REFERENCE_FONT = "LXGWWenKai-Bold"  # has a distinct, standard outline for each character
MAINLAND_FACE_INDEX = 2  # in Noto's CJK collections
FIRST_IDEOGRAPH = "\u3400"
IDEOGRAPH_SIZE = 37  # pixels; the 70th percentile of a font's ideographs, on their longer side
ANCHOR_XY = (16, 56)  # left end of the baseline, in a cell of two ems
STROKE_THRESHOLD = 40
MAX_ALIAS_COUNT = 5  # an outline that more characters share is a placeholder


def build_font_atlases(inputs: Inputs, output_directory: Path) -> None:
    """Write `NAME.webp` per Chinese font, and `unknown-NAME.webp` for a few of them."""
    alphabet, unknown_characters = (
        read_text(inputs.data_directory / f"chinese/{name}.txt")
        for name in ("alphabet", "unknown-characters")
    )

    def write_atlas(name: str, glyphs: dict[str, Glyph]) -> None:
        write_glyph_atlas(output_directory / f"{name}.webp", sorted(glyphs.items()))

    for name in FONT_SOURCES.unknown_character_atlases:
        write_atlas(f"unknown-{name}", _rasterize_font(inputs, name, unknown_characters))
    reference_glyphs = _rasterize_font(inputs, REFERENCE_FONT, alphabet)
    for name in FONT_SOURCES.calligraphy_weights | FONT_SOURCES.chinese_print_weights:
        if name not in SCANNED_ATLASES:
            glyphs = _rasterize_font(inputs, name, alphabet)
            write_atlas(name, remove_aliases(glyphs, reference_glyphs))


def remove_aliases(
    glyphs: dict[str, Glyph], reference_glyphs: dict[str, Glyph]
) -> dict[str, Glyph]:
    """Remove ideographs that a font maps to another character's outline, or to a placeholder.

    Args:
        glyphs: A font's glyphs by character.
        reference_glyphs: Another font's glyphs. Of the characters that share an outline, the one
            whose reference glyph is most similar to it is kept.

    Returns:
        The remaining glyphs.
    """
    characters_by_outline = defaultdict(list)
    for character, glyph in glyphs.items():
        if character >= FIRST_IDEOGRAPH:
            characters_by_outline[glyph.mask.tobytes()].append(character)
    removed_characters = set()
    for aliases in characters_by_outline.values():
        if 1 < len(aliases) <= MAX_ALIAS_COUNT:
            outline = _embed_mask(glyphs[aliases[0]].mask)
            similarities = [
                _embed_mask(reference_glyphs[alias].mask) @ outline
                if alias in reference_glyphs
                else -1
                for alias in aliases
            ]
            del aliases[int(np.argmax(similarities))]
            removed_characters.update(aliases)
        elif len(aliases) > MAX_ALIAS_COUNT:
            removed_characters.update(aliases)
    return {character: glyphs[character] for character in glyphs.keys() - removed_characters}


def _rasterize_font(inputs: Inputs, name: str, characters: Collection[str]) -> dict[str, Glyph]:
    """Rasterize the `characters` that the font `name` has, scaling ideographs to a common size."""
    face_index = MAINLAND_FACE_INDEX if name in FONT_SOURCES.mainland_face_atlases else 0
    glyphs = {}
    for path in _find_font_files(inputs, name):
        with TTFont(path, fontNumber=face_index, lazy=True) as tables:
            supported = set(map(chr, tables.getBestCmap() or {})).intersection(characters)
        font = ImageFont.truetype(
            path, ATLAS_FONT_SIZE, face_index, layout_engine=ImageFont.Layout.BASIC
        )
        for character in sorted(supported):
            if character >= FIRST_IDEOGRAPH and not inputs.includes_ideograph(character):
                continue
            cell_size = (2 * ATLAS_FONT_SIZE, 2 * ATLAS_FONT_SIZE)
            cell = rasterize_text(font, [(character, ANCHOR_XY)], cell_size)
            mask, top = crop_mask(cell, STROKE_THRESHOLD)
            if mask.size:
                glyphs[character] = Glyph(mask, 0, top - ANCHOR_XY[1], font.getlength(character))
    sizes = [
        max(glyphs[character].mask.shape) for character in glyphs if character >= FIRST_IDEOGRAPH
    ]
    ideograph_scale = IDEOGRAPH_SIZE / float(np.quantile(sizes or [IDEOGRAPH_SIZE], 0.7))
    for character, glyph in glyphs.items():
        scale = ideograph_scale if character >= FIRST_IDEOGRAPH else 1
        glyphs[character] = replace(glyph, mask=scale_within_cell(glyph.mask, scale))
    return glyphs


def _find_font_files(inputs: Inputs, name: str) -> list[Path]:
    """Return a font's only file, or all Unicode-range subsets of a web font's first style."""
    if name not in FONT_SOURCES.atlas_packages:
        return [find_system_font(inputs, name)]
    directory = find_npm_package(inputs, FONT_SOURCES.atlas_packages[name])
    paths = sorted(directory.rglob("*.woff2")) or sorted(directory.rglob("*.ttf"))
    return [path for path in paths if path.parent == paths[0].parent]


def _embed_mask(mask: Mask) -> NDArray[np.float64]:
    """Return a zero-mean unit vector, whose dot product with another measures similarity."""
    vector = cv2.resize(mask, (14, 14), interpolation=cv2.INTER_AREA).ravel() - mask.mean()
    return vector / (np.linalg.norm(vector) + 1e-6)
