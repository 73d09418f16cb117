"""Selects the labeled images whose license allows publication, and copies them with credits."""

import re
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice, zip_longest
from pathlib import Path

from estampage.annotations import LabeledImage
from estampage.datasets.label_set import LabelSet
from estampage.evaluation.runs.label_lookup import find_label_set
from estampage.evaluation.runs.record import EXCERPT_FILE, DatasetInfo
from estampage.files import get_relative_name
from estampage.formats.coco import write_coco
from estampage.imaging.paths import split_page_path

# Software licenses do not cover images, and the NC and ND variants are not open.
OPEN_LICENSE_PATTERN = re.compile(
    r"(?:CC0|PD|public domain|CC[ -]BY(?:[ -]SA)?)(?:[ -]\d\.\d)?\s*(?:$|[;,(])", re.IGNORECASE
)
LICENSE_CAVEAT_PATTERN = re.compile(
    r"not cover|\?|probably|unchecked|unclear|\bN[CD]\b|non-?commercial", re.IGNORECASE
)
MAX_EXAMPLE_COUNT = 24


@dataclass(frozen=True)
class DatasetExcerpt:
    """The publishable subset of a dataset.

    Attributes:
        dataset: The whole dataset, as stored runs identify it.
        directory: The dataset's root directory.
        images: Its openly licensed images. Never empty.
    """

    dataset: DatasetInfo
    directory: Path
    images: list[LabeledImage]


def is_open_license(license_text: str | None) -> bool:
    """Return whether `license_text` starts with an open license and contains no caveat."""
    text = (license_text or "").strip()
    return bool(OPEN_LICENSE_PATTERN.match(text)) and not LICENSE_CAVEAT_PATTERN.search(text)


def find_open_excerpts(
    datasets: Iterable[DatasetInfo], data_directory: Path
) -> list[DatasetExcerpt]:
    """Find the openly licensed images of evaluated datasets.

    Args:
        datasets: The datasets of stored runs. Those with the same hash count once.
        data_directory: Where to look for their labels and images.

    Returns:
        An excerpt for each dataset that is in `data_directory` and has publishable images.

    Raises:
        EstampageError: If an openly licensed image is unreadable or inconsistent with its labels.
    """
    datasets_by_hash = {dataset.sha256: dataset for dataset in datasets}
    excerpts = []
    for dataset in datasets_by_hash.values():
        label_set = find_label_set(dataset, [data_directory])
        if label_set and (images := _load_publishable_images(label_set)):
            excerpts.append(DatasetExcerpt(dataset, label_set.directory, images))
    return excerpts


def write_excerpts(output_directory: Path, excerpts: Sequence[DatasetExcerpt]) -> None:
    """Copy all images with their labels, for the dashboard.

    Args:
        output_directory: Receives a subdirectory per excerpt, named by the hash of the whole
            dataset. Images keep their relative names, by which stored runs refer to them.
        excerpts: The images to copy.
    """
    for excerpt in excerpts:
        images_by_name = {
            get_relative_name(image.path, excerpt.directory): image for image in excerpt.images
        }
        _copy_images(output_directory / excerpt.dataset.sha256, images_by_name)


def write_examples(
    output_directory: Path, excerpts: Sequence[DatasetExcerpt]
) -> list[LabeledImage]:
    """Copy up to `MAX_EXAMPLE_COUNT` images without their labels, for the demo.

    Images are selected round-robin over the scenes. Test sets come before validation splits,
    whose datasets were partly trained on.

    Args:
        output_directory: The directory to create, unless there are no images.
        excerpts: The images to select from.

    Returns:
        The selected images, with their original paths.
    """
    images_by_scene: dict[str, list[LabeledImage]] = {}
    for excerpt in sorted(excerpts, key=lambda excerpt: excerpt.dataset.is_validation_split):
        for image in excerpt.images:
            images_by_scene.setdefault(image.scene, []).append(replace(image, labels=()))
    images_by_name = {
        image.path.name: image
        for one_per_scene in zip_longest(*images_by_scene.values())
        for image in one_per_scene
        if image is not None
    }
    examples = dict(islice(images_by_name.items(), MAX_EXAMPLE_COUNT))
    if examples:
        _copy_images(output_directory, examples)
    return list(examples.values())


def _load_publishable_images(label_set: LabelSet) -> list[LabeledImage]:
    root_directory = label_set.directory.resolve()
    images = []
    for load_labeled_image in label_set.get_image_loaders(is_open_license).values():
        image = load_labeled_image()
        _, page_number = split_page_path(image.path)
        # Copying one page of a document would publish all of its pages.
        if image.path.resolve().is_relative_to(root_directory) and not page_number:
            images.append(image)
    return images


def _copy_images(output_directory: Path, images_by_name: dict[str, LabeledImage]) -> None:
    """Copy the images to the given relative names, and list them in `EXCERPT_FILE`."""
    copies = []
    for name, image in images_by_name.items():
        destination = output_directory / name
        destination.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(image.path, destination)
        copies.append(replace(image, path=destination))
    write_coco(output_directory / EXCERPT_FILE, copies, copies[0].level or "line")
