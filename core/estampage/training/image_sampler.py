"""Weighted random sampling of labeled images, with a cache of decoded images."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from cachetools import LRUCache, cached
from numpy.random import Generator

from estampage.annotations import Label, LabeledImage
from estampage.geometry import compute_thickness
from estampage.imaging.conversion import RGBImage
from estampage.imaging.loading import load_image
from estampage.imaging.resizing import shrink_to_fit
from estampage.training.recipe import SourceConfig

DEFAULT_MAX_SIDE_PIXELS = 1600
MIN_THICKNESS_PIXELS = 24  # downscaling keeps 90% of an image's labels at least this thick
CACHE_SIZE_BYTES = 3 << 30


class ImageSampler:
    """Samples the images of one data source.

    An image's weight is sqrt((2 + label count) / group size), so many photos of one object weigh
    less than as many different objects.

    Args:
        config: The source's settings. Its `scene_weights`, if any, fix each scene's total weight.
        images: The images to sample from.
    """

    def __init__(self, config: SourceConfig, images: Sequence[LabeledImage]) -> None:
        self.config = config
        self.images = images
        self.max_sides = [_compute_max_side(image) for image in images]
        group_sizes = Counter(image.group for image in images)
        weights = np.array(
            [((2 + len(image.labels)) / group_sizes[image.group]) ** 0.5 for image in images]
        )
        if config.scene_weights:
            scenes = np.array([image.scene for image in images])
            for scene in np.unique(scenes):
                is_in_scene = scenes == scene
                scene_weight = config.scene_weights.get(scene, 1)
                weights[is_in_scene] *= scene_weight / weights[is_in_scene].sum()
        self.probabilities = weights / weights.sum()

    def sample_image(self, rng: Generator) -> tuple[RGBImage, list[Label]]:
        """Return a random image, downscaled if it is large, and its labels at the same scale.

        The array is shared with the cache and must not be modified.
        """
        index = rng.choice(len(self.images), p=self.probabilities)
        labeled_image = self.images[index]
        labels = labeled_image.labels
        image = _load_downscaled_image(labeled_image.path, self.max_sides[index])
        if image.shape[1] == labeled_image.width:
            return image, list(labels)
        scale = np.float32(image.shape[1] / labeled_image.width)
        return image, [replace(label, polygon=label.polygon * scale) for label in labels]


def _compute_max_side(image: LabeledImage) -> int:
    """Return the long side, in pixels, to which `image` can shrink without losing thin text."""
    long_side = max(image.width, image.height)
    if long_side <= DEFAULT_MAX_SIDE_PIXELS or not image.labels:
        return DEFAULT_MAX_SIDE_PIXELS
    thickness = np.quantile([compute_thickness(label.polygon) for label in image.labels], 0.1)
    required_side = long_side * MIN_THICKNESS_PIXELS / max(thickness, MIN_THICKNESS_PIXELS)
    return max(DEFAULT_MAX_SIDE_PIXELS, round(required_side))


@cached(LRUCache(CACHE_SIZE_BYTES, getsizeof=lambda image: image.nbytes))
def _load_downscaled_image(path: Path, max_side: int) -> RGBImage:
    return shrink_to_fit(load_image(path), max_side)
