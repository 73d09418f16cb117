"""Copy-paste augmentation of characters between two crops."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from estampage.annotations import Label
from estampage.imaging.conversion import RGBImage
from estampage.imaging.resizing import resize_image
from estampage.synthesis.arrays import blur_image
from estampage.synthesis.sampling import sample_choice
from estampage.training.augmentation.geometric import AugmentedSample

SWAP_PROBABILITY = 0.8
MAX_RESIZE_RATIO = 1.5  # per axis, between a donor character and the box that receives it
MIN_BOX_SIDE_PIXELS = 10


def swap_characters(
    rng: Generator, sample: AugmentedSample, donor: AugmentedSample
) -> AugmentedSample:
    """Replace the content of some boxes with donor characters of similar size.

    The donor's whole box is pasted, so the character keeps the padding that it was labeled with.

    Args:
        rng: The random generator.
        sample: The crop that receives characters. It is not modified.
        donor: The crop that supplies characters, each at most once.

    Returns:
        A sample with a new image and the labels of `sample`.
    """
    image = sample.image.copy()
    donor_patches = _get_box_patches(donor.image, donor.labels)
    for target_patch in _get_box_patches(image, sample.labels):
        candidate_indices = [
            index
            for index, donor_patch in enumerate(donor_patches)
            if _has_similar_size(donor_patch, target_patch)
        ]
        if candidate_indices and rng.random() < SWAP_PROBABILITY:
            _paste_patch(donor_patches.pop(sample_choice(rng, candidate_indices)), target_patch)
    return replace(sample, image=image)


def _get_box_patches(image: RGBImage, labels: list[Label]) -> list[RGBImage]:
    """Return array views of the boxes that lie entirely inside `image`."""
    boxes = (cv2.boundingRect(label.polygon) for label in labels if not label.ignored)
    return [
        image[top : top + height, left : left + width]
        for left, top, width, height in boxes
        if min(width, height) >= MIN_BOX_SIDE_PIXELS
        and 0 <= left <= image.shape[1] - width
        and 0 <= top <= image.shape[0] - height
    ]


def _has_similar_size(first_patch: RGBImage, second_patch: RGBImage) -> bool:
    log_ratios = np.log(np.divide(first_patch.shape, second_patch.shape))
    return bool(np.abs(log_ratios).max() < np.log(MAX_RESIZE_RATIO))


def _paste_patch(donor_patch: RGBImage, target_patch: RGBImage) -> None:
    """Blend `donor_patch` into `target_patch` in place, at the target's size and brightness."""
    height, width = target_patch.shape[:2]
    character = resize_image(donor_patch, width, height).astype(np.float32)
    character += np.quantile(target_patch, 0.2) - np.quantile(character, 0.2)
    # Feather the border: the network could otherwise locate the box by its seam.
    alpha = blur_image(np.pad(np.ones((height - 2, width - 2), np.float32), 1), 1)[..., None]
    target_patch[:] = (alpha * character + (1 - alpha) * target_patch).clip(0, 255)
