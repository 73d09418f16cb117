"""Locating the labels that a stored run was evaluated on."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain
from pathlib import Path

from estampage.annotations import LabeledImage
from estampage.datasets.label_set import LabelSet
from estampage.evaluation.page_labels import TranscriptionSet, merge_page_labels
from estampage.evaluation.runs.record import (
    ANY_LABEL_FORMAT,
    EXCERPT_FILE,
    TRANSCRIPTIONS_SUFFIX,
    DatasetInfo,
)

type LabelSource = LabelSet | TranscriptionSet


class DatasetLabels:
    """The labels of a run's dataset as they are on disk now. Images are loaded on demand.

    Args:
        source: The label files.
        dataset: The dataset of a stored run.
        is_edited: Whether the files differ from those that were evaluated.

    Raises:
        EstampageError: A label file is malformed.
    """

    def __init__(self, source: LabelSource, dataset: DatasetInfo, *, is_edited: bool) -> None:
        self.source = source
        self.is_edited = is_edited
        self._is_page_text = dataset.is_page_text
        self._modification_times = self._read_modification_times()
        self._loaders = source.get_image_loaders()
        self._images: dict[str, LabeledImage] = {}

    def __contains__(self, image_file: str) -> bool:
        return image_file in self._loaders

    @property
    def is_up_to_date(self) -> bool:
        """Whether no label file has been modified or removed since this object read it."""
        return self._modification_times == self._read_modification_times()

    @cached_property
    def texts(self) -> dict[str, list[str | None]]:
        """Each label's text, by image file; none for a `TranscriptionSet`. No image is opened."""
        return self.source.read_label_texts() if isinstance(self.source, LabelSet) else {}

    def load_image_labels(self, image_file: str) -> LabeledImage | None:
        """Return the labels of `image_file`, or None if the dataset lacks that image.

        Raises:
            EstampageError: The image is unreadable, or inconsistent with its labels.
        """
        if image_file in self._loaders and image_file not in self._images:
            image = self._loaders[image_file]()
            self._images[image_file] = merge_page_labels(image) if self._is_page_text else image
        return self._images.get(image_file)

    def _read_modification_times(self) -> list[int]:
        return [path.stat().st_mtime_ns for path in self.source.label_files if path.exists()]


def find_dataset_labels(dataset: DatasetInfo, directories: Iterable[Path]) -> DatasetLabels | None:
    """Find a dataset's labels, even if they were edited after the run.

    Args:
        dataset: The dataset of a stored run.
        directories: The directories to search, each down to two levels of subdirectories.

    Returns:
        The first labels with the dataset's hash; else the first with its directory and file name;
        else None.

    Raises:
        EstampageError: A label file is malformed.
    """
    edited_source = None
    for source, is_identical in _iterate_candidates(dataset, directories):
        if is_identical:
            return DatasetLabels(source, dataset, is_edited=False)
        edited_source = edited_source or source
    return DatasetLabels(edited_source, dataset, is_edited=True) if edited_source else None


def find_label_set(dataset: DatasetInfo, directories: Iterable[Path]) -> LabelSet | None:
    """Find the label files of a dataset by name and hash.

    An excerpt that `estampage publish` stored under the dataset's hash also matches.

    Args:
        dataset: The dataset of a stored run.
        directories: The directories to search, each down to two levels of subdirectories.

    Returns:
        The first match. None if there is none, or if the dataset is a `TranscriptionSet`.
    """
    for source, is_identical in _iterate_candidates(dataset, directories):
        if is_identical and isinstance(source, LabelSet):
            return source
    return None


def _iterate_candidates(
    dataset: DatasetInfo, directories: Iterable[Path]
) -> Iterator[tuple[LabelSource, bool]]:
    """Yield the sources with the dataset's hash or full name, and whether the hash matches."""
    for root in directories:
        for directory in chain([root], root.glob("*/"), root.glob("*/*/")):
            excerpt_path = directory / dataset.sha256 / EXCERPT_FILE
            if excerpt_path.is_file():
                yield LabelSet(excerpt_path), True
            elif source := _find_by_name(dataset, directory):
                is_identical = source.sha256 == dataset.sha256
                if is_identical or (source.label_files and _has_dataset_name(directory, dataset)):
                    yield source, is_identical


def _find_by_name(dataset: DatasetInfo, directory: Path) -> LabelSource | None:
    stored_path, directory_name = Path(dataset.file), directory.resolve().name
    if stored_path.name == directory_name + TRANSCRIPTIONS_SUFFIX:
        return TranscriptionSet(directory)
    if stored_path.suffix == ".*" and directory_name == stored_path.parent.name:
        format_name = None if stored_path.stem == ANY_LABEL_FORMAT else stored_path.stem
        return LabelSet(directory, format_name, dataset.level)
    if (directory / stored_path.name).is_file():
        return LabelSet(directory / stored_path.name, level=dataset.level)
    return None


def _has_dataset_name(directory: Path, dataset: DatasetInfo) -> bool:
    stored_path, directory = Path(dataset.file), directory.resolve()
    named_directory = directory.parent if stored_path.suffix == TRANSCRIPTIONS_SUFFIX else directory
    return named_directory.name == stored_path.parent.name
