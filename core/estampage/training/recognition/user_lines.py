"""The transcribed lines of a user's project or label set, and their split for fine-tuning."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from estampage.annotations import NO_SCENE, Label, LabeledImage
from estampage.datasets.label_set import LabelSet
from estampage.models.recognition.targets import MAX_CHARACTERS
from estampage.projects import Project, is_project, open_project
from estampage.projects.verified_lines import list_verified_regions
from estampage.results import UNREADABLE
from estampage.text import strip_editorial_marks
from estampage.training.recognition.line_crops import create_label_rectifier, get_training_text
from estampage.training.splits import exclude_test_split

VALIDATION_FRACTION = 0.12
MIN_VALIDATION_TEXT_COUNT = 3
MAX_VALIDATION_TEXT_COUNT = 300


def read_transcribed_images(label_set: LabelSet) -> list[LabeledImage]:
    """Read the lines or words that a recognizer can train on, with normalized text.

    A test split is omitted, and so is recognized text that a review has not accepted.

    Args:
        label_set: Labels in any format. Its path may also be a project's directory.

    Returns:
        The images that have such labels, without their other labels.
    """
    if is_project(label_set.path):
        with open_project(label_set.path, create=False) as project:
            images = list(_iterate_project_images(project))
    else:
        images = exclude_test_split(replace(label_set, omit_unreviewed_text=True).read())
    images = [replace(image, labels=tuple(map(_normalize_label, image.labels))) for image in images]
    return filter_labels(images, _is_trainable)


def filter_labels(
    images: Sequence[LabeledImage], predicate: Callable[[Label], bool]
) -> list[LabeledImage]:
    """Return `images` with only the labels that satisfy `predicate`. Empty images are omitted."""
    filtered = (replace(image, labels=tuple(filter(predicate, image.labels))) for image in images)
    return [image for image in filtered if image.labels]


def list_texts(images: Sequence[LabeledImage]) -> list[str]:
    """Return the text of every label of `images`."""
    return [label.text or "" for image in images for label in image.labels]


def split_lines(images: Sequence[LabeledImage]) -> tuple[list[LabeledImage], list[LabeledImage]]:
    """Return the training and validation splits: the declared ones, or else a split by text.

    A few pages are too few to split by page. Texts are chosen by their hash, so the split needs no
    seed, and no text is on both sides.
    """
    validation_images = [image for image in images if image.split == "validation"]
    if 0 < len(validation_images) < len(images):
        return [image for image in images if image.split != "validation"], validation_images
    texts = sorted(set(list_texts(images)), key=lambda text: hashlib.sha256(text.encode()).digest())
    text_count = max(MIN_VALIDATION_TEXT_COUNT, round(VALIDATION_FRACTION * len(texts)))
    validation_texts = set(texts[: min(text_count, MAX_VALIDATION_TEXT_COUNT)])
    return (
        filter_labels(images, lambda label: label.text not in validation_texts),
        filter_labels(images, lambda label: label.text in validation_texts),
    )


def compute_lines_checksum(images: Sequence[LabeledImage]) -> str:
    """Return a digest of the polygons and texts of `images`."""
    digest = hashlib.sha256()
    for image in images:
        for label in image.labels:
            digest.update(label.polygon.tobytes() + f"{label.text}\n".encode())
    return digest.hexdigest()


def _iterate_project_images(project: Project) -> Iterator[LabeledImage]:
    for image in project.list_images():
        if regions := list_verified_regions(project, image):
            labels = tuple(
                Label(
                    region.points, region.text, direction=region.direction, rotation=region.rotation
                )
                for region in regions
            )
            path, size = project.get_image_path(image), (image.width, image.height)
            yield LabeledImage(path, *size, labels, NO_SCENE, image.id, level=regions[0].level)


def _normalize_label(label: Label) -> Label:
    return replace(label, text=" ".join(strip_editorial_marks(label.text or "").split()))


def _is_trainable(label: Label) -> bool:
    text = label.text or ""
    if label.ignored or not 0 < len(text) < MAX_CHARACTERS or UNREADABLE in text:
        return False
    return get_training_text(label, create_label_rectifier(label)) is not None
