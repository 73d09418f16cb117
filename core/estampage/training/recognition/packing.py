"""Sequence packing: an infinite dataset of fixed-length strips, each with several text lines."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from torch.utils.data import Dataset

from estampage.errors import EstampageError
from estampage.models.config import RecognitionModelConfig
from estampage.models.recognition.alphabet import Alphabet
from estampage.models.recognition.preprocessing import (
    END_PADDING,
    INTENSITY_MEAN,
    LINE_THICKNESS,
    STRIDE,
    count_steps,
    normalize_intensity,
    pad_line_ends,
)
from estampage.models.recognition.targets import MAX_CHARACTERS, build_line_target
from estampage.results import UNREADABLE
from estampage.synthesis.arrays import FloatImage
from estampage.synthesis.lines.surfaces import render_blank_surface
from estampage.synthesis.sampling import sample_choice, sample_weighted_index
from estampage.training.recipe import Recipe
from estampage.training.recognition.line_source import create_line_sources
from estampage.training.recognition.real_lines import RealLineSampler
from estampage.training.sources import DataSource

MAX_SAMPLING_ATTEMPTS = 10_000  # for one line
MAX_COMPRESSION_RATIO = 1.3  # a line up to this much longer than a strip is resized to fit
BLANK_LINE_PROBABILITY = 0.012
INVERSION_PROBABILITY = 0.03
# Shorter texts, such as "NO" or "日", can be legible when flipped.
MIN_FLIPPED_ASCII_LENGTH = 8
MIN_FLIPPED_NON_ASCII_LENGTH = 5

NormalizedLine = tuple[NDArray[np.uint8], str]  # (LINE_THICKNESS, padded length) image and text
PackedStrip = tuple[NDArray[np.uint8], NDArray[np.int64]]  # network input and targets


class PackedLineDataset(Dataset[PackedStrip]):
    """An infinite dataset of strips, packed with lines from randomly chosen sources.

    Lines are sampled for a whole batch and then assigned to its strips, so that long lines are not
    displaced by those that fit a strip's remaining space.

    A strip depends only on its index and the seed. Its image has shape (LINE_THICKNESS, crop_size,
    1), or (crop_size, LINE_THICKNESS, 1) for columns, and a batch has only one of these. Its
    targets are a row of zeros followed by one `build_line_target` row per line.

    Args:
        recipe: Supplies the seed and the schedule.
        config: The configuration of the model to train.
        sources: The data sources.
        exclude_validation: Whether to sample from the training split only.

    Raises:
        EstampageError: If the schedule requires rows or columns that no source has.
    """

    def __init__(
        self,
        recipe: Recipe,
        config: RecognitionModelConfig,
        sources: Sequence[DataSource],
        *,
        exclude_validation: bool,
    ) -> None:
        self.seed = recipe.seed
        self.schedule = recipe.schedule
        self.alphabet = Alphabet(config.alphabet)
        self.line_sources = create_line_sources(
            sources, config, exclude_validation=exclude_validation
        )
        weights = np.array([source.config.weight for source in sources])
        column_factors = [source.config.column_weight_factor for source in sources]
        # Keyed by `is_column`
        self.cumulative_weights = {
            False: weights.cumsum(),
            True: (weights * column_factors).cumsum(),
        }
        self.cached_batch: dict[int, list[PackedStrip]] = {}  # the latest one, by its index
        if self.schedule.column_fraction < 1:
            self._require_lines(is_column=False)
        if self.schedule.column_fraction > 0:
            self._require_lines(is_column=True)

    def __getitem__(self, index: int) -> PackedStrip:
        batch_index, strip_index = divmod(index, self.schedule.batch_size)
        if batch_index not in self.cached_batch:
            self.cached_batch = {batch_index: self._pack_batch(batch_index)}
        return self.cached_batch[batch_index][strip_index]

    def _require_lines(self, *, is_column: bool) -> None:
        if all(
            isinstance(source, RealLineSampler) and not source.has_lines(is_column=is_column)
            for source in self.line_sources
        ):
            orientation = "columns" if is_column else "rows"
            raise EstampageError(
                f"the labels have no transcribed {orientation}; "
                f"change schedule.columns, which is {self.schedule.column_fraction:g}"
            )

    def _pack_batch(self, batch_index: int) -> list[PackedStrip]:
        """Sample lines up to the batch's capacity, and assign them to strips by best fit."""
        # Column batches are evenly spaced: one whenever their expected count reaches an integer.
        column_fraction = self.schedule.column_fraction
        is_column = ((batch_index + 1) * column_fraction) % 1 + 1e-9 < column_fraction
        rng = np.random.default_rng([self.seed, batch_index])
        free_widths = np.full(self.schedule.batch_size, self.schedule.crop_size)
        lines_by_strip: list[list[NormalizedLine]] = [[] for _ in free_widths]
        unsampled_width = free_widths.sum()
        while unsampled_width > 0:
            image, text = self._sample_line(rng, is_column=is_column)
            length = image.shape[1]
            unsampled_width -= length
            if len(candidates := np.flatnonzero(free_widths >= length)):
                strip_index = candidates[free_widths[candidates].argmin()]
                lines_by_strip[strip_index].append((image, text))
                free_widths[strip_index] -= length
        return [self._build_strip(rng, lines, is_column=is_column) for lines in lines_by_strip]

    def _build_strip(
        self, rng: Generator, lines: Sequence[NormalizedLine], *, is_column: bool
    ) -> PackedStrip:
        strip = np.full((LINE_THICKNESS, self.schedule.crop_size), INTENSITY_MEAN, np.uint8)
        targets = [build_line_target(0, 0, ())]
        free_width = strip.shape[1] - sum(image.shape[1] for image, _ in lines)
        x = sample_choice(rng, (0, free_width))
        for line_index in rng.permutation(len(lines)).tolist():
            image, text = lines[line_index]
            length = image.shape[1]
            strip[:, x : x + length] = image
            classes = self.alphabet.encode(text)
            targets.append(build_line_target(x // STRIDE, count_steps(length), classes))
            x += length
        return np.ascontiguousarray(strip.T if is_column else strip)[..., None], np.array(targets)

    def _sample_line(self, rng: Generator, *, is_column: bool) -> NormalizedLine:
        """Return a line that fits a strip, or occasionally a surface without text."""
        max_length = self.schedule.crop_size - 2 * END_PADDING
        if rng.random() < BLANK_LINE_PROBABILITY:
            gray, text = render_blank_surface(rng, STRIDE * int(rng.integers(4, 16))), ""
        else:
            gray, text = self._sample_source_line(rng, max_length, is_column=is_column)
        size = min(max_length, gray.shape[1]), LINE_THICKNESS
        image = normalize_intensity(cv2.resize(gray, size))
        min_length = MIN_FLIPPED_ASCII_LENGTH if text.isascii() else MIN_FLIPPED_NON_ASCII_LENGTH
        if len(text) >= min_length and rng.random() < self.schedule.flip_probability:
            is_upside_down = rng.random() < 2 / 3  # otherwise it is mirrored
            image, text = np.flip(image, (0, 1) if is_upside_down else 1), UNREADABLE
        if rng.random() < INVERSION_PROBABILITY:
            image = 255 - image
        return pad_line_ends(image, is_column=False), text

    def _sample_source_line(
        self, rng: Generator, max_length: int, *, is_column: bool
    ) -> tuple[FloatImage, str]:
        for _ in range(MAX_SAMPLING_ATTEMPTS):
            source_index = sample_weighted_index(rng, self.cumulative_weights[is_column])
            line = self.line_sources[source_index].sample_line(rng, max_length, is_column=is_column)
            if line is None:
                continue
            gray, text = line
            if gray.shape[1] <= MAX_COMPRESSION_RATIO * max_length and len(text) < MAX_CHARACTERS:
                return line
        raise EstampageError(
            f"no source has {'columns' if is_column else 'rows'} that fit a strip; "
            f"schedule.crop is {self.schedule.crop_size}, "
            f"and schedule.columns is {self.schedule.column_fraction:g}"
        )
