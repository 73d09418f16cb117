"""Layout augmentation of handwritten rows, for cases that are rare in the labeled images."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from estampage.annotations import Label
from estampage.geometry import (
    Polygon,
    clip_polygon,
    compute_thickness,
    fill_polygon,
    make_translation_matrix,
    transform_polygon,
    warp_image,
)
from estampage.imaging.conversion import RGBImage
from estampage.synthesis.sampling import sample_choice, sample_log_uniform
from estampage.training.augmentation.appearance import augment_strokes
from estampage.training.augmentation.geometric import AugmentedSample

MAX_STROKE_WIDTH_PIXELS = 9
MIN_ROWS_FOR_GUTTER = 6  # through fewer rows, a gutter is indistinguishable from word spacing
FILLER_STROKE_POINT_COUNT = 9


def rearrange_rows(rng: Generator, sample: AugmentedSample) -> AugmentedSample:
    """Randomly add wide gaps, interlinear words, verso bleed-through and a gutter.

    Args:
        rng: The random generator.
        sample: A crop of dark writing on a light background, with line labels. It is not modified.

    Returns:
        The augmented sample with updated labels, or `sample` if it has no long horizontal line.
    """
    rows = [label.polygon for label in sample.labels if _is_long_row(label)]
    if not rows:
        return sample
    background = _estimate_background(sample.image)
    image, labels = sample.image.copy(), list(sample.labels)
    mean_gap_count = rng.uniform(0.1, 1)
    for row in rows:
        for _ in range(rng.poisson(mean_gap_count)):
            _insert_gap(rng, image, background, row)
    foreground = np.asarray(cv2.subtract(background, sample.image), np.uint8)
    for _ in range(rng.integers(0, 3)):
        source_row = sample_choice(rng, rows)
        target_row = sample_choice(rng, rows)
        labels += _insert_interlinear_word(rng, image, foreground, source_row, target_row)
    if rng.random() < 0.5:
        _add_bleed_through(rng, image, foreground)
    sample = replace(sample, image=augment_strokes(rng, image), labels=labels)
    if len(rows) >= MIN_ROWS_FOR_GUTTER and rng.random() < 0.12:
        return _insert_gutter(rng, sample, background, compute_thickness(sample_choice(rng, rows)))
    return sample


def _is_long_row(label: Label) -> bool:
    width, height = np.ptp(label.polygon, axis=0)
    return not label.ignored and width > 3 * height and compute_thickness(label.polygon) > 8


def _estimate_background(image: RGBImage) -> RGBImage:
    """Remove dark strokes by morphological closing."""
    kernel = np.ones((MAX_STROKE_WIDTH_PIXELS, MAX_STROKE_WIDTH_PIXELS), np.uint8)
    closed = cv2.morphologyEx(image, cv2.MORPH_CLOSE, kernel)
    return np.asarray(cv2.blur(closed, kernel.shape), np.uint8)


def _sample_row_segment(
    rng: Generator, row: Polygon, aspect_ratio: float, image_width: int, *, end_margin: float = 0
) -> list[Polygon]:
    """Sample a segment of `row` within the image's width; return its parts, or [] if none fits.

    Its length, `aspect_ratio`, and `end_margin`, the text to leave at both ends of the row, are in
    multiples of the row's thickness.
    """
    thickness = compute_thickness(row)
    length, margin = aspect_ratio * thickness, end_margin * thickness
    x: NDArray = row[:, 0]
    min_left = max(x.min(), 0) + margin
    max_left = min(x.max(), image_width) - margin - length
    if min_left >= max_left:
        return []
    left = rng.uniform(min_left, max_left)
    return _clip_to_x_range(row, left, left + length)


def _clip_to_x_range(polygon: Polygon, left: float, right: float) -> list[Polygon]:
    origin = np.array([left, polygon[:, 1].min()], np.float32)
    height = int(np.ptp(polygon[:, 1])) + 1
    return [part + origin for part in clip_polygon(polygon - origin, int(right - left), height)]


def _insert_gap(rng: Generator, image: RGBImage, background: RGBImage, row: Polygon) -> None:
    """Erase a segment of `row` in place. Some gaps get a filler stroke, as clerks drew them."""
    has_filler = rng.random() < 0.3
    aspect_ratio_range = (1.5, 5) if has_filler else (0.6, 2.8)
    aspect_ratio = sample_log_uniform(rng, *aspect_ratio_range)
    for segment in _sample_row_segment(rng, row, aspect_ratio, image.shape[1], end_margin=1.5):
        gap_mask = np.zeros(image.shape[:2], np.uint8)
        fill_polygon(gap_mask, segment, 1)
        y, x = np.nonzero(gap_mask)
        if not len(x):
            continue
        text_color = np.quantile(image[y, x], rng.uniform(0.02, 0.15), axis=0).tolist()
        cv2.copyTo(background, gap_mask, image)
        if has_filler:
            stroke_x = np.linspace(x.min(), x.max(), FILLER_STROKE_POINT_COUNT)
            offsets = rng.normal(0, 0.05 * rng.random(), len(stroke_x)) + rng.uniform(0, 0.2)
            stroke = np.column_stack([stroke_x, y.mean() + offsets * compute_thickness(row)])
            cv2.polylines(image, [stroke.astype(np.int32)], False, text_color, 1, cv2.LINE_AA)


def _insert_interlinear_word(
    rng: Generator, image: RGBImage, foreground: RGBImage, source_row: Polygon, target_row: Polygon
) -> list[Label]:
    """Draw a scaled-down segment of `source_row` on the top edge of `target_row`, in place.

    Returns the new word's label, or [] if no segment fits.
    """
    height, width = image.shape[:2]
    source_parts = _sample_row_segment(rng, source_row, sample_log_uniform(rng, 1.2, 6), width)
    target_parts = _sample_row_segment(rng, target_row, 1, width)
    if not (source_parts and target_parts):
        return []
    word, target = source_parts[0], target_parts[0]
    if word[:, 1].min() < 0 or word[:, 1].max() > height:
        return []
    scale = rng.uniform(0.55, 0.8)
    word_center = (word.min(axis=0) + word.max(axis=0)) / 2
    matrix = (
        make_translation_matrix(float(target[:, 0].mean()), float(target[:, 1].min()))
        @ np.diag([scale, scale, 1])
        @ make_translation_matrix(*-word_center)
    )
    word_mask = np.zeros((height, width), np.uint8)
    fill_polygon(word_mask, word, 1)
    cv2.subtract(image, warp_image(cv2.copyTo(foreground, word_mask), matrix, width, height), image)
    return [Label(transform_polygon(word, matrix))]


def _add_bleed_through(rng: Generator, image: RGBImage, foreground: RGBImage) -> None:
    """Simulate the verso in place: mirrored, blurred, low-contrast text, also in the margins."""
    shifted = np.roll(foreground[:, ::-1], rng.integers(0, foreground.shape[:2]), axis=(0, 1))
    blurred = cv2.GaussianBlur(shifted, (0, 0), rng.uniform(0.5, 1.5))
    cv2.addWeighted(image, 1, blurred, -rng.uniform(0.15, 0.55), 0, image)


def _insert_gutter(
    rng: Generator, sample: AugmentedSample, background: RGBImage, row_thickness: float
) -> AugmentedSample:
    """Split every row at a vertical gap, and shift the right block vertically."""
    height, width = sample.image.shape[:2]
    gutter_width = int(min(row_thickness * rng.uniform(0.9, 2.5), width / 4))
    left = int(width * rng.uniform(0.25, 0.65))
    right = left + gutter_width
    y_shift = int(row_thickness * rng.uniform(-0.5, 0.5))
    shift_matrix = make_translation_matrix(0, y_shift)
    image = sample.image.copy()
    image[:, left:right] = background[:, left:right]
    image[:, right:] = warp_image(sample.image, shift_matrix, width, height)[:, right:]
    valid_mask = sample.valid_mask.copy()
    valid_mask[:, right:] = warp_image(valid_mask, shift_matrix, width, height)[:, right:]
    labels = [
        replace(label, polygon=part + np.array((0, y_offset), np.float32))
        for label in sample.labels
        for min_x, max_x, y_offset in ((-width, left, 0), (right, 2 * width, y_shift))
        for part in _clip_to_x_range(label.polygon, min_x, max_x)
    ]
    return AugmentedSample(image, labels, valid_mask)
