"""Ground truth for page-level CER: each page is an image with one label, which has all its text."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from estampage.annotations import NO_SCENE, Label, LabeledImage
from estampage.datasets.format_detection import BLANK_FORMAT, detect_label_format
from estampage.files import compute_sha256, get_relative_name, read_text
from estampage.geometry import box_to_polygon
from estampage.imaging.loading import read_image_size
from estampage.imaging.paths import find_images

type ImageLoaders = Mapping[str, Callable[[], LabeledImage]]  # by relative file name


class TranscriptionSet:
    """A directory with a plain `NAME.txt` beside each image.

    Attributes:
        path: The directory.
        text_paths: The transcription's path, by that of its image. The file may be missing.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.text_paths = {image: image.with_suffix(".txt") for image in find_images(path)}

    @property
    def label_files(self) -> list[Path]:
        """The transcriptions that exist."""
        return [path for path in self.text_paths.values() if path.exists()]

    @property
    def is_plain_text(self) -> bool:
        """Whether some file has text and none is a label file, such as ICDAR's or YOLO's."""
        return {detect_label_format(path) for path in self.label_files} - {BLANK_FORMAT} == {None}

    @property
    def sha256(self) -> str:
        """The digest of the names and digests of the transcriptions."""
        listing = "".join(
            f"{get_relative_name(path, self.path)} {compute_sha256(path)}\n"
            for path in self.label_files
        )
        return hashlib.sha256(listing.encode()).hexdigest()

    def get_image_loaders(self) -> ImageLoaders:
        """Return a loader for each page. It raises `EstampageError` if a file is unreadable."""
        return {
            get_relative_name(image_path, self.path): partial(self._load_page, image_path)
            for image_path in self.text_paths
        }

    def _load_page(self, image_path: Path) -> LabeledImage:
        width, height = read_image_size(image_path)
        label = Label(box_to_polygon(0, 0, width, height), read_text(self.text_paths[image_path]))
        group = get_relative_name(image_path, self.path)
        return LabeledImage(image_path, width, height, (label,), NO_SCENE, group)


def merge_page_labels(image: LabeledImage) -> LabeledImage:
    """Return `image` with one label, whose text has a line for each of its labels."""
    text = "\n".join(label.text or "" for label in image.labels)
    return replace(image, labels=(Label(box_to_polygon(0, 0, image.width, image.height), text),))


def is_fully_transcribed(image: LabeledImage) -> bool:
    """Return whether every label of `image` has text and none is ignored."""
    return all(label.text and not label.ignored for label in image.labels)
