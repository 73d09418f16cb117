"""A labeled dataset: a label file or a directory of label files, with their images."""

import hashlib
import os
import re
from collections.abc import Callable, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from estampage.annotations import NO_SCENE, LabeledImage, Split
from estampage.datasets.format_detection import (
    BLANK_FORMAT,
    detect_directory_formats,
    detect_label_format,
)
from estampage.datasets.image_index import ImageIndex, find_stored_file, restore_undecodable_names
from estampage.errors import EstampageError, ImageError
from estampage.files import compute_sha256, get_relative_name, list_visible_files
from estampage.formats.label_record import LabelRecord
from estampage.formats.registry import LABEL_READERS
from estampage.geometry import remove_self_intersections
from estampage.imaging.loading import read_image_size
from estampage.imaging.paths import DOCUMENT_SUFFIXES, find_images, make_page_path, split_page_path
from estampage.results import Level

MAX_REPORTED_ERRORS = 10  # per exception message
SPLIT_PATTERNS: dict[Split, str] = {
    "test": "test(?:ing)?",
    "validation": r"val(?:id(?:ation)?)?(?![ _-]d[eu\W])",  # excludes names like "Val de Loire"
    "train": "train(?:ing)?",
}
GENERIC_DIRECTORY_PATTERN = r"(?:jpeg)?images?|imgs?|data|photos?|scans?"  # not scene names
MULTI_IMAGE_FORMATS = ("coco", "ppocrlabel")  # their file names may name a split
TEXT_SUFFIXES = (".txt", ".csv", ".tsv")
PER_IMAGE_SUFFIXES = {  # of files that may be intended as labels in a dataset of each format
    "icdar": TEXT_SUFFIXES,
    "yolo": TEXT_SUFFIXES,
    "labelme": (".json",),
    "json": (".json",),
    "page": (".xml",),
    "alto": (".xml",),
}


@dataclass(frozen=True)
class LabelSet:
    """A dataset on disk. No file is read until it is needed.

    Attributes:
        path: A label file, or a directory that is searched recursively for label files.
        format_name: A key of `LABEL_READERS`. For a directory, files in other formats are skipped.
            If None, each file's format is detected.
        level: Selects lines, words or glyphs in PAGE and ALTO files. None selects lines.
        omit_unreviewed_text: Whether to omit the recognized text that nobody accepted, in the
            files that record a review that is not finished.
    """

    path: Path
    format_name: str | None = None
    level: Level | None = None
    omit_unreviewed_text: bool = False

    @cached_property
    def directory(self) -> Path:
        """The dataset's root: `path`, or its parent if it is a file."""
        return self.path if self.path.is_dir() else self.path.parent

    @cached_property
    def label_files(self) -> dict[Path, str]:
        """The format name of each label file."""
        if not self.path.is_dir():
            self.path.stat()  # raises FileNotFoundError for a missing path
            return {self.path: self.format_name or _detect_single_file_format(self.path)}
        detected = self._detected_formats
        if self.format_name:
            selected: set[str | None] = {self.format_name}
        else:
            selected = set(detected.values()) - {None, BLANK_FORMAT}
        if selected & {"icdar", "yolo"}:
            selected.add(BLANK_FORMAT)
        return {path: name for path, name in detected.items() if name and name in selected}

    @property
    def sha256(self) -> str:
        """The digest of the label file, or of the names and digests of a directory's files."""
        if not self.path.is_dir():
            return compute_sha256(self.path)
        listing = "".join(
            f"{get_relative_name(path, self.path)} {compute_sha256(path)}\n"
            for path in self.label_files
        )
        return hashlib.sha256(listing.encode()).hexdigest()

    def read(self) -> list[LabeledImage]:
        """Read all labels and validate them against their images.

        Returns:
            The labeled images, in the order of the label files.

        Raises:
            EstampageError: If a label file is malformed or there are no labels, or if any image is
                missing, unreadable, labeled twice or inconsistent with its labels, or has only a
                label file in an unrecognized format. All image errors are collected in one message.
            FileNotFoundError: If `path` does not exist.
        """
        first_records: dict[Path, LabelRecord] = {}
        images, errors = [], []
        for record in self._read_records():
            try:
                image = self._build_image(record, self._find_image(record))
                first_record = first_records.setdefault(image.path, record)
                self._require_same_source(first_record, record, image.path)
                images.append(image)
            except ValueError as error:
                errors.append(str(error))
        errors += self._describe_unrecognized_files(first_records.keys())
        if errors:
            raise EstampageError(_format_errors(errors))
        if not images:
            raise EstampageError(
                f"no images are labeled in {self.path}; the formats are {', '.join(LABEL_READERS)}"
            )
        return images

    def get_image_loaders(
        self, is_license_allowed: Callable[[str | None], bool] = lambda _: True
    ) -> dict[str, Callable[[], LabeledImage]]:
        """List the images without opening them. Missing images are omitted.

        Args:
            is_license_allowed: Takes an image's license and returns whether to include the image.

        Returns:
            A loader for each image, keyed by its path relative to `directory`. A loader validates
            the labels against the image, and raises `EstampageError` if that fails.
        """

        def load_labeled_image(record: LabelRecord, image_path: Path) -> LabeledImage:
            try:
                return self._build_image(record, image_path)
            except ValueError as error:
                raise EstampageError(str(error)) from error

        loaders: dict[str, Callable[[], LabeledImage]] = {}
        for record in self._read_records():
            if is_license_allowed(record.license):
                with suppress(ValueError):
                    image_path = self._find_image(record)
                    name = self._get_image_name(image_path)
                    loaders.setdefault(name, partial(load_labeled_image, record, image_path))
        return loaders

    def read_label_texts(self) -> dict[str, list[str | None]]:
        """Return each image's label texts, keyed as in `get_image_loaders`. No image is opened."""
        texts: dict[str, list[str | None]] = {}
        for record in self._read_records():
            with suppress(ValueError):
                name = self._get_image_name(self._find_image(record))
                texts.setdefault(name, [label.text for label in record.labels])
        return texts

    @cached_property
    def _image_index(self) -> ImageIndex:
        return ImageIndex(find_images(self.directory, DOCUMENT_SUFFIXES))

    @cached_property
    def _detected_formats(self) -> dict[Path, str | None]:
        paths = list_visible_files(self.path) if self.path.is_dir() else []
        return detect_directory_formats(paths, self.format_name)

    def _describe_unrecognized_files(self, labeled_paths: Set[Path]) -> list[str]:
        """Return an error for each unrecognized file that is named after an unlabeled image."""
        format_names = {*self.label_files.values(), self.format_name or ""}
        suffixes = {suffix for name in format_names for suffix in PER_IMAGE_SUFFIXES.get(name, ())}
        labeled_files = {os.path.normpath(split_page_path(path)[0]) for path in labeled_paths}
        errors = []
        for path, format_name in self._detected_formats.items():
            if format_name is None and path.suffix.lower() in suffixes:
                try:
                    image_paths = [self._image_index.find_image(LabelRecord(path, labels=()))]
                except ValueError:
                    image_paths = self._image_index.find_same_stem_images(path)
                for image_path in image_paths:
                    if os.path.normpath(image_path) not in labeled_files:
                        errors.append(
                            f"{path}: named after the unlabeled image {image_path}, but "
                            f"{_describe_unrecognized_format(path)}; correct or remove the file"
                        )
                        break
        return errors

    def _read_records(self) -> list[LabelRecord]:
        records = []
        for label_path, format_name in self.label_files.items():
            if format_name == BLANK_FORMAT:
                record = LabelRecord(label_path, labels=())
                with suppress(ValueError):  # an empty file that matches no image is not a label
                    self._image_index.find_image(record)
                    records.append(record)
            else:
                records += LABEL_READERS[format_name](label_path, self.level or "line")
        return records

    def _find_image(self, record: LabelRecord) -> Path:
        stored_path, page_number = split_page_path(record.label_path.parent / record.image_path)
        if file_path := find_stored_file(restore_undecodable_names(stored_path)):
            return file_path if page_number is None else make_page_path(file_path, page_number)
        return self._image_index.find_image(record)

    def _get_image_name(self, image_path: Path) -> str:
        """Return the path from `directory` or, if that is shorter, from its link's target."""
        names = [get_relative_name(image_path, self.directory)]
        if names[0].startswith("../"):
            names.append(get_relative_name(image_path, self.directory.resolve()))
        return min(names, key=lambda name: name.count("/"))

    def _build_image(self, record: LabelRecord, image_path: Path) -> LabeledImage:
        """Combine a record with its image. Raises `ValueError` if they are inconsistent."""
        try:
            image_size = read_image_size(image_path)
        except ImageError as error:
            raise ValueError(f"{record.get_source_location()}: {error}") from error
        labels = tuple(
            replace(label, polygon=remove_self_intersections(label.polygon))
            for label in record.scale_labels(image_size)
        )
        if self.omit_unreviewed_text and record.status not in (None, "checked"):
            labels = tuple(
                label
                if label.is_accepted or label.confidence is None
                else replace(label, text=None)
                for label in labels
            )
        relative_name = self._get_image_name(image_path)
        directory_names = [part for part in Path(relative_name).parent.parts if part != ".."]
        split_hints = list(directory_names)
        if self.label_files[record.label_path] in MULTI_IMAGE_FORMATS:
            split_hints.append(record.label_path.stem)
        return LabeledImage(
            image_path,
            *image_size,
            labels=labels,
            scene=record.scene or _infer_scene(directory_names),
            group=record.group or relative_name,
            level=record.level,
            split=_infer_split(split_hints) if self.path.is_dir() else None,
            license=record.license,
            origin=record.origin,
        )

    def _require_same_source(
        self, first: LabelRecord, second: LabelRecord, image_path: Path
    ) -> None:
        """Raise `ValueError` if two records of one image differ in label file or image name."""
        if (first.label_path, first.image_name) == (second.label_path, second.image_name):
            return
        first_format = self.label_files[first.label_path]
        second_format = self.label_files[second.label_path]
        if first_format == second_format:
            remedy = "keep one, or name a single label file"
        else:
            remedy = f"choose with --label-format {first_format} or {second_format}"
        raise ValueError(
            f"{second.get_source_location()}: {image_path} is also labeled in "
            f"{first.get_source_location()}; {remedy}"
        )


def read_labels(path: Path) -> list[LabeledImage]:
    """Read the label file or directory at `path`, detecting the format. See `LabelSet.read`."""
    return LabelSet(path).read()


def _detect_single_file_format(path: Path) -> str:
    """An unrecognized JSON file is parsed as COCO, whose reader reports the missing fields."""
    if path.suffix.lower() == ".tsv":
        return "crops"
    format_name = detect_label_format(path)
    if format_name == BLANK_FORMAT:
        return "icdar"
    if format_name is None and path.suffix.lower() in (*TEXT_SUFFIXES, ".xml"):
        raise EstampageError(
            f"{path}: {_describe_unrecognized_format(path)}; "
            "pass --label-format to read it in a specific format"
        )
    return format_name or "coco"


def _describe_unrecognized_format(path: Path) -> str:
    if path.suffix.lower() in (".csv", ".tsv"):
        return f"ICDAR and YOLO files must have the suffix .txt, not {path.suffix}"
    return "its content is in no known label format"


def _infer_scene(directory_names: Sequence[str]) -> str:
    """Return the first directory name that is neither generic nor the name of a split."""
    for name in directory_names:
        if not _infer_split([name]) and not re.fullmatch(GENERIC_DIRECTORY_PATTERN, name.lower()):
            return name
    return NO_SCENE


def _infer_split(names: Sequence[str]) -> Split | None:
    """Return the first split of `SPLIT_PATTERNS` that occurs as a word in any of `names`."""
    joined_names = "/".join(names).lower()
    for split, pattern in SPLIT_PATTERNS.items():
        if re.search(f"(?<![a-z]){pattern}(?![a-z])", joined_names):
            return split
    return None


def _format_errors(errors: list[str]) -> str:
    lines = errors[:MAX_REPORTED_ERRORS]
    if len(errors) > MAX_REPORTED_ERRORS:
        lines.append(f"and {len(errors) - MAX_REPORTED_ERRORS} more")
    return "\n".join(lines)
