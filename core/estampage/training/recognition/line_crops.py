"""Extraction of transcribed text lines from labeled images."""

import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from estampage.annotations import Label, LabeledImage
from estampage.errors import EstampageError
from estampage.evaluation.scoring import validate_image_size
from estampage.geometry import box_to_polygon
from estampage.imaging.loading import load_image
from estampage.imaging.rectification import LineRectifier
from estampage.models.recognition.alphabet import Alphabet
from estampage.models.recognition.preprocessing import convert_to_gray, normalize_intensity
from estampage.text import CHINESE_RUN_PATTERN, contains_chinese, to_traditional
from estampage.training.recipe import SourceConfig
from estampage.training.recognition.transcriptions import select_transcribed_labels
from estampage.training.sources import BACKGROUND_SCENE

CROP_THICKNESS = 36  # pixels; above the network's, so that the random warp loses less detail
PADDING_RATIO = 0.3  # context kept around a line for augmentation, in line thicknesses
BLANK_LINES_PER_BACKGROUND = 30
MAX_THREAD_COUNT = 8
MIN_THICKNESS_PIXELS = 7
MIN_ASPECT_RATIO = 0.4
MAX_CHARACTERS_PER_THICKNESS = 7  # a denser line is sideways text, or its label is wrong


@dataclass(frozen=True)
class LineCrop:
    """A rectified text line.

    Attributes:
        image: Normalized grayscale crop, `CROP_THICKNESS` thick plus `PADDING_RATIO` on all
            sides. It is transposed for a column.
        aspect_ratio: The line's length divided by its thickness, without padding.
        text: The transcription, in left-to-right or top-to-bottom order.
        is_column: Whether the line is vertical in its image.
        group: The group of the line's image.
    """

    image: NDArray[np.uint8]
    aspect_ratio: float
    text: str
    is_column: bool
    group: str


def extract_lines(
    images: Sequence[LabeledImage], config: SourceConfig, alphabet: Alphabet
) -> list[LineCrop]:
    """Crop the usable lines of `images`, in order.

    Args:
        images: The labeled images. Background images supply lines with empty text.
        config: Supplies the text filters.
        alphabet: The recognizer's alphabet.

    Raises:
        EstampageError: If no label has a usable text, or an image's size differs from its labels'.
    """

    def extract_image_lines(image: LabeledImage) -> list[LineCrop]:
        if image.scene == BACKGROUND_SCENE:
            labels = _generate_blank_labels(image.width, image.height)
        else:
            labels = select_transcribed_labels(image, config, alphabet)
        return list(_crop_lines(image, labels)) if labels else []

    with ThreadPoolExecutor(MAX_THREAD_COUNT) as executor:
        lines = list(chain.from_iterable(executor.map(extract_image_lines, images)))
    if not lines:
        raise EstampageError(f"{images[0].path.parent}: no region has a text to train on")
    return lines


def create_label_rectifier(label: Label) -> LineRectifier:
    """Return the rectifier that makes the text of `label` upright."""
    width, height = np.ptp(label.polygon, axis=0)
    is_tall = width > height if label.rotation in (90, 270) else height > width
    is_column = is_tall and (not label.text or contains_chinese(label.text))
    return LineRectifier(label.polygon, is_column=is_column, rotation=label.rotation)


def get_training_text(label: Label, rectifier: LineRectifier) -> str | None:
    """Return the text of `label` in visual order, or None if it is unsuitable for training."""
    text = _get_visual_order_text(label, is_column=rectifier.is_column)
    return text if text is not None and _has_plausible_shape(rectifier, text) else None


def _crop_lines(labeled_image: LabeledImage, labels: Sequence[Label]) -> Iterator[LineCrop]:
    image = load_image(labeled_image.path)
    validate_image_size(labeled_image, *image.shape[1::-1])
    for label in labels:
        rectifier = create_label_rectifier(label)
        is_column, aspect_ratio = rectifier.is_column, rectifier.aspect_ratio
        if (text := get_training_text(label, rectifier)) is None:
            continue
        thickness = CROP_THICKNESS * (1 + 2 * PADDING_RATIO)
        length = CROP_THICKNESS * (aspect_ratio + 2 * PADDING_RATIO)
        crop = rectifier.rectify_crop(image, thickness, length, (PADDING_RATIO, PADDING_RATIO))
        normalized = normalize_intensity(convert_to_gray(crop))
        line_image = np.ascontiguousarray(normalized.T if is_column else normalized)
        yield LineCrop(line_image, aspect_ratio, text, is_column, labeled_image.group)


def _has_plausible_shape(rectifier: LineRectifier, text: str) -> bool:
    return (
        rectifier.thickness >= MIN_THICKNESS_PIXELS
        and rectifier.aspect_ratio > MIN_ASPECT_RATIO
        and len(text) <= MAX_CHARACTERS_PER_THICKNESS * rectifier.aspect_ratio + 3
    )


def _generate_blank_labels(width: int, height: int) -> list[Label]:
    """Return random horizontal and vertical boxes with empty text, seeded by the image size."""
    rng = np.random.default_rng([width, height])
    sizes = rng.permuted(rng.uniform((16, 50), (50, 160), (BLANK_LINES_PER_BACKGROUND, 2)), axis=1)
    min_xy = rng.random(sizes.shape) * ((width, height) - sizes)
    return [Label(box_to_polygon(*xyxy), "") for xyxy in np.hstack([min_xy, min_xy + sizes])]


def _get_visual_order_text(label: Label, *, is_column: bool) -> str | None:
    """Return the text from left to right or top to bottom, or None if its direction is unknown.

    A row of traditional Chinese, such as a plaque, can run in either direction.
    """
    text = label.text or ""
    if label.direction or is_column:
        return text[::-1] if label.direction == "right-to-left" else text
    is_ambiguous = (
        len(text) > 1 and re.fullmatch(CHINESE_RUN_PATTERN, text) and to_traditional(text) == text
    )
    return None if is_ambiguous else text
