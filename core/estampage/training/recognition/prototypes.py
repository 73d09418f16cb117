"""Initialization of a large character classifier from glyph shapes.

Characters that have a radical in common get similar weights, so that training on one of them
transfers to the others.
"""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from estampage.models.config import RecognitionModelConfig
from estampage.models.recognition.alphabet import Alphabet
from estampage.models.recognition.network import CLASSIFIER_INIT_STD
from estampage.synthesis.glyphs import render_line_glyph
from estampage.text import contains_chinese
from estampage.training.recognition.line_source import find_style_fonts
from estampage.training.sources import DataSource

GLYPH_SIDE_PIXELS = 20
FEATURE_COUNT = GLYPH_SIDE_PIXELS**2
MAX_FONT_COUNT = 5
COVERAGE_SAMPLING_STEP = 40  # a font's coverage is estimated on every 40th character


def initialize_glyph_prototypes(
    classifier_weight: Tensor, config: RecognitionModelConfig, sources: Sequence[DataSource]
) -> None:
    """Overwrite the rows of Chinese characters with the principal components of their glyphs.

    Nothing changes if the fonts cover fewer than `FEATURE_COUNT` Chinese characters.

    Args:
        classifier_weight: Tensor of shape (classes, embedding), modified in place.
        config: Supplies the alphabet.
        sources: The data sources. Those of the "calligraphy" style supply the fonts.
    """
    characters = Alphabet(config.alphabet).characters
    font_paths = _select_fonts(sources, characters[::COVERAGE_SAMPLING_STEP])
    features_by_class = {}
    for class_index, character in enumerate(characters):
        glyphs = [glyph for path in font_paths if (glyph := render_line_glyph(path, character))]
        if glyphs and contains_chinese(character):
            glyph_features = [_compute_glyph_features(glyph.mask) for glyph in glyphs]
            features_by_class[class_index] = np.mean(glyph_features, axis=0)
    if len(features_by_class) < FEATURE_COUNT:
        return
    features = torch.tensor(np.array(list(features_by_class.values())))
    components, singular_values, _ = torch.linalg.svd(
        features - features.mean(dim=0), full_matrices=False
    )
    component_count = min(classifier_weight.shape[1], FEATURE_COUNT)
    prototypes = torch.nn.functional.normalize(
        components[:, :component_count] * singular_values[:component_count].sqrt(), dim=1
    )
    row_norm = CLASSIFIER_INIT_STD * component_count**0.5
    with torch.no_grad():
        classifier_weight[list(features_by_class), :component_count] = row_norm * prototypes


def _select_fonts(sources: Sequence[DataSource], characters: Sequence[str]) -> list[Path]:
    """Return the calligraphy fonts that cover the most of `characters`."""
    font_paths = [
        font_path
        for source in sources
        if source.synthetic_lines and source.synthetic_lines.style == "calligraphy"
        for font_path in find_style_fonts(source.synthetic_lines)
    ]
    distinct_paths = dict.fromkeys(font_paths)  # a font is repeated by its weight
    return sorted(distinct_paths, key=lambda path: -_count_glyphs(path, characters))[
        :MAX_FONT_COUNT
    ]


def _count_glyphs(font_path: Path, characters: Sequence[str]) -> int:
    return sum(render_line_glyph(font_path, character) is not None for character in characters)


def _compute_glyph_features(mask: NDArray[np.uint8]) -> NDArray:
    """Return `mask` padded to a square and resized, as a unit vector of `FEATURE_COUNT` values."""
    side = max(mask.shape)
    square = np.pad(mask, [((side - size) // 2, (side - size + 1) // 2) for size in mask.shape])
    target_size = GLYPH_SIDE_PIXELS, GLYPH_SIDE_PIXELS
    resized = cv2.resize(square.astype(np.float32), target_size, interpolation=cv2.INTER_AREA)
    return np.asarray(resized / (np.linalg.norm(resized) + 1e-6)).ravel()
