"""Lines that a recognizer has not trained on, for fitting its decoding settings."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from estampage.annotations import Label
from estampage.errors import EstampageError
from estampage.geometry import box_to_polygon
from estampage.imaging.conversion import RGBImage
from estampage.imaging.loading import load_image
from estampage.imaging.rectification import LineRectifier
from estampage.models.config import RecognitionModelConfig
from estampage.models.recognition.alphabet import Alphabet
from estampage.models.recognition.config import RecognitionNetworkConfig
from estampage.models.recognition.preprocessing import LINE_THICKNESS, normalize_intensity
from estampage.text import contains_chinese
from estampage.training.recipe import Recipe
from estampage.training.recognition.line_source import create_line_sources
from estampage.training.recognition.transcriptions import select_transcribed_labels
from estampage.training.sources import DataSource, load_source

SYNTHETIC_SET_NAME = "synthetic"
MAX_SYNTHETIC_LENGTH = 512  # pixels
MIN_SYNTHETIC_ASPECT_RATIO = 0.3
CONTEXT_RATIO = 0.5  # of a line's thickness; the image is cropped to this margin around it
SEED = 20_240_917  # differs from the training seeds, so the synthetic lines are new


@dataclass(frozen=True)
class ValidationLine:
    """A line's image, its position in that image, and its transcription in reading order."""

    image: RGBImage
    rectifier: LineRectifier
    text: str


type ValidationSets = dict[str, list[ValidationLine]]


def load_validation_sets(
    recipe: Recipe, config: RecognitionModelConfig, data_directory: Path, max_line_count: int
) -> ValidationSets:
    """Sample a set from each validation split of `recipe`, and one from its synthetic sources.

    Args:
        recipe: Supplies the sources and the fraction of columns.
        config: Supplies the alphabet and the network's input geometry.
        data_directory: The directory that `$DATA` stands for.
        max_line_count: The limit on each set's size.

    Returns:
        The lines by the name of their source.

    Raises:
        EstampageError: If no validation image has a transcription.
    """
    rng = np.random.default_rng(SEED)
    alphabet = Alphabet(config.alphabet)
    sources = [
        load_source(source, data_directory)
        for source in recipe.sources
        if source.has_validation_split or source.synthetic_lines
    ]
    line_sets = {
        source.name: lines
        for source in sources
        if (lines := _sample_real_lines(source, alphabet, rng, max_line_count))
    }
    if not line_sets:
        raise EstampageError(
            "the recipe has no transcribed validation image; "
            "set `validation_groups` or `validation_share` on a source"
        )
    if synthetic_sources := [source for source in sources if source.synthetic_lines]:
        line_sets[SYNTHETIC_SET_NAME] = _sample_synthetic_lines(
            synthetic_sources, config, recipe.schedule.column_fraction, rng, max_line_count
        )
    return line_sets


def _sample_real_lines(
    source: DataSource, alphabet: Alphabet, rng: Generator, max_line_count: int
) -> list[ValidationLine]:
    labels = [
        (image.path, label)
        for image in source.validation_images
        for label in select_transcribed_labels(image, source.config, alphabet)
    ]
    labels_by_path: dict[Path, list[Label]] = {}
    for index in rng.permutation(len(labels))[:max_line_count]:
        path, label = labels[index]
        labels_by_path.setdefault(path, []).append(label)
    lines = []
    for path, image_labels in labels_by_path.items():
        image = load_image(path)
        lines += [_crop_line(image, label) for label in image_labels]
    return lines


def _crop_line(image: RGBImage, label: Label) -> ValidationLine:
    """Copy the label's surroundings, so that the whole page need not stay in memory."""
    text = label.text or ""
    width, height = np.ptp(label.polygon, axis=0)
    margin = CONTEXT_RATIO * min(width, height) + 2
    left, top = np.maximum(label.polygon.min(axis=0) - margin, 0).astype(int)
    right, bottom = (label.polygon.max(axis=0) + margin).astype(int)
    rectifier = LineRectifier(
        label.polygon - np.array([left, top], np.float32),
        is_column=height > width and contains_chinese(text),
    )
    return ValidationLine(image[top:bottom, left:right].copy(), rectifier, text)


def _sample_synthetic_lines(
    sources: Sequence[DataSource],
    config: RecognitionModelConfig,
    column_fraction: float,
    rng: Generator,
    attempt_count: int,
) -> list[ValidationLine]:
    generators = create_line_sources(sources, config, exclude_validation=True)
    weights = np.array([source.config.weight for source in sources])
    lines = []
    for index in rng.choice(len(sources), attempt_count, p=weights / weights.sum()):
        is_column = bool(rng.random() < column_fraction)
        sample = generators[index].sample_line(rng, MAX_SYNTHETIC_LENGTH, is_column=is_column)
        if sample and sample[1]:
            lines.append(_convert_sample(*sample, config.network, is_column=is_column))
    return lines


def _convert_sample(
    gray: np.ndarray, text: str, config: RecognitionNetworkConfig, *, is_column: bool
) -> ValidationLine:
    """Undo the generator's scaling to the network's length, which inference applies again."""
    aspect_ratio = (gray.shape[1] / LINE_THICKNESS - config.length_offset) / config.length_scale
    length = round(LINE_THICKNESS * max(aspect_ratio, MIN_SYNTHETIC_ASPECT_RATIO))
    row = cv2.resize(normalize_intensity(gray), (length, LINE_THICKNESS))
    image = np.dstack([row.T if is_column else row] * 3)
    polygon = box_to_polygon(0, 0, image.shape[1], image.shape[0])
    return ValidationLine(image, LineRectifier(polygon, is_column=is_column), text)
