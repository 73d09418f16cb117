"""Training and validation splits that keep all images of one object together."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence

from estampage.annotations import LabeledImage


def exclude_test_split(images: list[LabeledImage]) -> list[LabeledImage]:
    """Return `images` without the test split, or all of them if there is no other split."""
    return [image for image in images if image.split != "test"] or images


def split_by_group(
    images: Sequence[LabeledImage], validation_fraction: float, required_groups: Sequence[str] = ()
) -> tuple[list[LabeledImage], list[LabeledImage]]:
    """Split images so that no group is on both sides.

    Groups are considered in the order of their names' hashes, so the split needs no seed.

    Args:
        images: The images to split.
        validation_fraction: Maximum fraction of each scene's images to select for validation.
        required_groups: Groups that go to the validation split regardless of that fraction.

    Returns:
        The training images and the validation images, each in input order.
    """
    images_by_group = defaultdict(list)
    for image in images:
        images_by_group[image.group].append(image)
    scene_sizes = Counter(image.scene for image in images)
    quotas = {scene: validation_fraction * size for scene, size in scene_sizes.items()}
    validation_groups = set(required_groups)
    for group in sorted(images_by_group, key=lambda name: hashlib.sha256(name.encode()).digest()):
        group_images = images_by_group[group]
        scene = min(image.scene for image in group_images)
        if len(group_images) <= quotas[scene]:
            quotas[scene] -= len(group_images)
            validation_groups.add(group)
    training_images = [image for image in images if image.group not in validation_groups]
    validation_images = [image for image in images if image.group in validation_groups]
    return training_images, validation_images
