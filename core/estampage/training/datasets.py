"""Infinite datasets of augmented crops, with the targets of each image model family."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise, product

import cv2
import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import Dataset

from estampage.geometry import compute_thickness, fill_polygon, offset_polygon
from estampage.imaging.conversion import RGBImage
from estampage.models.detection.segmentation.config import SegmentationNetworkConfig
from estampage.models.detection.segmentation.targets import build_segmentation_targets
from estampage.models.detection.yolo.targets import build_box_targets
from estampage.training.augmentation.appearance import augment_colors, augment_strokes
from estampage.training.augmentation.character_swap import swap_characters
from estampage.training.augmentation.geometric import AugmentedSample, CropConfig, sample_crop
from estampage.training.augmentation.row_layout import rearrange_rows
from estampage.training.degradation import degrade_image
from estampage.training.image_sampler import ImageSampler
from estampage.training.recipe import Recipe

TrainingExample = tuple[RGBImage, NDArray[np.float32]]  # network input and targets
Batch = tuple[Tensor, Tensor]  # stacked inputs and targets

TEXT_CUTOUT_PROBABILITY = 0.15
MIN_VALID_FRACTION = 0.85  # a crop that covers no more than this is pasted onto a second crop
MOSAIC_SPLIT_RANGE = (0.38, 0.62)  # as a fraction of the crop size


class CropDataset(Dataset[TrainingExample], ABC):
    """An infinite dataset of random crops.

    An example depends only on its index and the seed, so a resumed run gets the same examples.

    Args:
        recipe: Supplies the seed and the schedule's crop settings.
        samplers: One image sampler per data source.
    """

    def __init__(self, recipe: Recipe, samplers: Sequence[ImageSampler]) -> None:
        self.seed = recipe.seed
        self.schedule = schedule = recipe.schedule
        self.samplers = samplers
        weights = np.array([sampler.config.weight for sampler in samplers])
        self.source_probabilities = weights / weights.sum()
        self.crop_config = CropConfig(
            size=(schedule.crop_size, schedule.crop_size),
            full_image_size=schedule.full_image_size,
            mirror=schedule.mirror,
        )

    def __getitem__(self, index: int) -> TrainingExample:
        return self.generate_example(np.random.default_rng([self.seed, index]))

    @abstractmethod
    def generate_example(self, rng: Generator) -> TrainingExample:
        """Return a uint8 RGB input of shape (height, width, 3) and its float32 targets."""

    def _sample_source_crop(
        self, rng: Generator, sampler: ImageSampler, config: CropConfig
    ) -> AugmentedSample:
        """Crop a random image of `sampler`. Subclasses add their layout augmentation here."""
        image, labels = sampler.sample_image(rng)
        return sample_crop(rng, image, labels, config)

    def _sample_clean_crop(self, rng: Generator, config: CropConfig) -> AugmentedSample:
        """Crop an image of a random source, without color augmentation."""
        sampler = self.samplers[rng.choice(len(self.samplers), p=self.source_probabilities)]
        config = replace(
            config,
            mirror=config.mirror and sampler.config.mirror,
            thickness_range=sampler.config.thickness_range,
            max_rotation_degrees=sampler.config.max_rotation_degrees,
        )
        return self._sample_source_crop(rng, sampler, config)

    def _sample_augmented_crop(self, rng: Generator, config: CropConfig) -> AugmentedSample:
        sample = self._sample_clean_crop(rng, config)
        return replace(sample, image=augment_colors(rng, sample.image))


class SegmentationDataset(CropDataset):
    """Crops with the target maps of a segmentation network, which `network_config` describes."""

    def __init__(
        self,
        recipe: Recipe,
        samplers: Sequence[ImageSampler],
        network_config: SegmentationNetworkConfig,
    ) -> None:
        super().__init__(recipe, samplers)
        self.network_config = network_config

    def generate_example(self, rng: Generator) -> TrainingExample:
        """Return a crop and its maps, of shape (maps, height / stride, width / stride)."""
        sample = self._sample_augmented_crop(rng, self.crop_config)
        mask = sample.valid_mask
        if sample.labels and rng.random() < TEXT_CUTOUT_PROBABILITY:
            mask = mask & _sample_text_mask(rng, sample)
        if mask.mean() > MIN_VALID_FRACTION:
            return sample.image, self._build_targets(sample)
        # Padding costs as much computation as image content, so a second crop fills it.
        background = self._sample_augmented_crop(rng, self.crop_config)
        stride = self.network_config.stride
        image = np.asarray(cv2.copyTo(sample.image, mask, background.image), np.uint8)
        targets = np.where(
            mask[::stride, ::stride], self._build_targets(sample), self._build_targets(background)
        )
        return image, targets

    def _sample_source_crop(
        self, rng: Generator, sampler: ImageSampler, config: CropConfig
    ) -> AugmentedSample:
        probability = sampler.config.rearrange_probability
        if not probability:
            return super()._sample_source_crop(rng, sampler, config)
        # In these sources, mirrored text must occur only as verso bleed-through.
        sample = super()._sample_source_crop(rng, sampler, replace(config, mirror=False))
        return rearrange_rows(rng, sample) if rng.random() < probability else sample

    def _build_targets(self, sample: AugmentedSample) -> NDArray[np.float32]:
        width, height = self.crop_config.size
        return build_segmentation_targets(sample.labels, width, height, self.network_config)


class YoloDataset(CropDataset):
    """Single crops or 2x2 mosaics, with their boxes."""

    def generate_example(self, rng: Generator) -> TrainingExample:
        """Return a crop and its targets, of shape (boxes, 5), as `build_box_targets` defines."""
        crop_size = self.schedule.crop_size
        splits_per_axis = 1 if rng.random() < self.schedule.mosaic_probability else 0
        split_fractions = rng.uniform(*MOSAIC_SPLIT_RANGE, (2, splits_per_axis))
        x_splits, y_splits = (crop_size * split_fractions).astype(int).tolist()
        x_ranges = pairwise([0, *x_splits, crop_size])
        y_ranges = pairwise([0, *y_splits, crop_size])
        image = np.empty((crop_size, crop_size, 3), np.uint8)
        targets = []
        for (left, right), (top, bottom) in product(x_ranges, y_ranges):
            tile_size = right - left, bottom - top
            tile_config = replace(self.crop_config, size=tile_size, has_box_labels=True)
            tile = self._sample_augmented_crop(rng, tile_config)
            image[top:bottom, left:right] = tile.image
            tile_targets = build_box_targets(tile.labels, *tile_size)
            targets.append(np.add(tile_targets, (left, top, left, top, 0)))
        return augment_strokes(rng, image), np.concatenate(targets, dtype=np.float32)

    def _sample_source_crop(
        self, rng: Generator, sampler: ImageSampler, config: CropConfig
    ) -> AugmentedSample:
        sample = super()._sample_source_crop(rng, sampler, config)
        probability = sampler.config.rearrange_probability
        if probability and rng.random() < probability:
            donor = super()._sample_source_crop(rng, sampler, config)
            return swap_characters(rng, sample, donor)
        return sample


class RestorationDataset(CropDataset):
    """Degraded crops, with the clean crops as targets."""

    def generate_example(self, rng: Generator) -> TrainingExample:
        """Return a degraded crop and the clean one, of shape (3, height, width) in [0, 1]."""
        clean_image = self._sample_clean_crop(rng, self.crop_config).image
        severity = rng.random() ** 0.5
        target = np.divide(clean_image.transpose(2, 0, 1), 255, dtype=np.float32)
        return degrade_image(rng, clean_image, severity), target


def collate_examples(examples: Sequence[tuple[NDArray, NDArray]]) -> Batch:
    """Convert a dataset's (image, targets) pairs to a batch. See `stack_examples`."""
    return stack_examples(
        [(torch.from_numpy(image), torch.from_numpy(targets)) for image, targets in examples]
    )


def stack_examples(examples: Sequence[tuple[Tensor, Tensor]]) -> Batch:
    """Stack (image, targets) pairs into a batch.

    Examples differ in their number of boxes or lines, so targets are padded with rows of zeros.
    """
    images = torch.stack([image for image, _ in examples])
    return images, pad_sequence([targets for _, targets in examples], batch_first=True)


def _sample_text_mask(rng: Generator, sample: AugmentedSample) -> NDArray[np.uint8]:
    """Return a mask of the labels with random padding, to paste them onto another background."""
    mask = np.zeros_like(sample.valid_mask)
    padding_ratio = rng.uniform(0.4, 1.5)
    for label in sample.labels:
        padding = padding_ratio * compute_thickness(label.polygon)
        for polygon in offset_polygon(label.polygon, padding):
            fill_polygon(mask, polygon, 1)
    return mask
