"""Conversion of exported results and label files back into results, and lookup of their images."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from msgspec.structs import replace

from estampage.annotations import Label
from estampage.datasets.format_detection import BLANK_FORMAT, detect_label_format
from estampage.datasets.image_index import AmbiguousImageError, ImageIndex
from estampage.errors import EstampageError
from estampage.formats.label_record import LabelRecord
from estampage.formats.registry import LABEL_READERS, LEVEL_DETECTORS
from estampage.formats.result_json import read_result
from estampage.geometry import Polygon
from estampage.imaging.paths import split_page_path
from estampage.layout.reading_order import compute_reading_order
from estampage.results import UNREADABLE, Direction, Level, Region, Result

Annotation = LabelRecord | Result  # a result file, or one image's part of a label file


@dataclass(frozen=True)
class ImageCandidate:
    """An image that an annotation may describe.

    Attributes:
        id: The caller's identifier.
        name: The name under which the file was added, with `#page=N` for a page.
        sha256: The hexadecimal digest of the file.
        size: The upright image's (width, height) in pixels.
    """

    id: str
    name: str
    sha256: str
    size: tuple[int, int]


class ImageMatcher:
    """Finds the image that an annotation describes.

    Args:
        uploaded: The images that came with the annotations, in one archive or batch.
        existing: Any other images.
    """

    def __init__(
        self, uploaded: Iterable[ImageCandidate], existing: Iterable[ImageCandidate] = ()
    ) -> None:
        self._images_by_content: dict[tuple[str, int], ImageCandidate] = {}
        self._name_indexes: list[tuple[ImageIndex, dict[Path, set[ImageCandidate]]]] = []
        for images in (uploaded, existing):
            images_by_name: dict[Path, set[ImageCandidate]] = defaultdict(set)
            for image in images:
                images_by_name[Path(image.name)].add(image)
                content_key = (image.sha256, _get_page_number(image.name))
                self._images_by_content.setdefault(content_key, image)
            file_names = {split_page_path(name)[0] for name in images_by_name}
            self._name_indexes.append((ImageIndex(file_names), images_by_name))

    def find_image(self, annotation: Annotation) -> ImageCandidate | None:
        """Match by content if `annotation` has a digest, or else by name, in `uploaded` first.

        Returns:
            The image, or None if none matches.

        Raises:
            EstampageError: If several images match the name equally well.
        """
        name = get_image_name(annotation)
        if annotation.image_sha256:
            return self._images_by_content.get((annotation.image_sha256, _get_page_number(name)))
        record = (
            annotation if isinstance(annotation, LabelRecord) else LabelRecord(Path(), (), name)
        )
        # Without a line number, each failed lookup would search the label file for its message.
        record = dataclasses.replace(record, line_numbers=[1])
        ambiguity_error = EstampageError(
            f"{name}: several images have this name; upload the file together with its image"
        )
        for image_index, images_by_name in self._name_indexes:
            try:
                images = images_by_name.get(image_index.find_image(record), set())
            except AmbiguousImageError as error:
                raise ambiguity_error from error
            except ValueError:
                continue
            if len({image.id for image in images}) > 1:
                raise ambiguity_error
            if images:
                return next(iter(images))
        return None


def read_annotations(path: Path, level: Level) -> Sequence[Annotation]:
    """Read a result file or a label file.

    Args:
        path: The file, whose format is detected from its content.
        level: The level to read from a PAGE or ALTO file that another tool wrote.

    Returns:
        One annotation per image that the file describes.

    Raises:
        EstampageError: If the file is invalid, or its format cannot be reopened.
    """
    format_name = detect_label_format(path)
    if format_name is None or format_name == BLANK_FORMAT:
        raise EstampageError(f"{path}: it is not an image, and its format cannot be reopened")
    if format_name == "json":
        return [read_result(path)]
    if format_name in LEVEL_DETECTORS:
        level = LEVEL_DETECTORS[format_name](path) or level
    return LABEL_READERS[format_name](path, level)


def get_image_name(annotation: Annotation) -> str:
    """Return the image name that `annotation` states, or else the stem of its label file."""
    if isinstance(annotation, LabelRecord):
        return annotation.image_name or annotation.label_path.stem
    return annotation.image


def convert_annotation(
    annotation: Annotation, image: ImageCandidate, default_level: Level
) -> Result:
    """Build the result of `image` from an annotation.

    Args:
        annotation: The annotation. What it does not state of order and direction is inferred.
        image: The image that it describes.
        default_level: The regions' level, unless the annotation states one.

    Returns:
        The result. Its `status` is None unless the annotation states one.

    Raises:
        EstampageError: If the annotation is for an image of another size.
    """
    if isinstance(annotation, LabelRecord):
        result = _convert_record(annotation, image, annotation.level or default_level)
    else:
        _check_size(image, (annotation.width, annotation.height))
        result = annotation
    # Files may have the image's name where the accession number is missing.
    has_accession = Path(result.accession or "").name != Path(get_image_name(annotation)).name
    return replace(
        result,
        image=image.name,
        image_sha256=image.sha256,
        accession=result.accession if has_accession else None,
        accepted_indices=tuple(
            sorted(set(result.accepted_indices) & set(range(len(result.regions))))
        ),
    )


def convert_labels(
    record: LabelRecord, image_size: tuple[int, int], level: Level
) -> dict[int, Region]:
    """Convert the labels of `record` that lie on its image to regions.

    Args:
        record: The labels. What it does not state of order and direction is inferred.
        image_size: The upright image's (width, height) in pixels.
        level: The regions' level.

    Returns:
        The regions in reading order, each keyed by its index into `record.labels`.

    Raises:
        ValueError: If the labels do not fit `image_size`.
    """
    labels = [
        (index, dataclasses.replace(label, polygon=polygon))
        for index, label in enumerate(record.scale_labels(image_size))
        if np.ptp(polygon := _normalize_polygon(label.polygon, image_size), axis=0).all()
    ]
    order = compute_reading_order([label.polygon for _, label in labels], level)
    return {
        labels[position][0]: _build_region(labels[position][1], level, direction)
        for position, direction in (sorted(order) if record.is_ordered else order)
    }


def _get_page_number(name: str) -> int:
    return split_page_path(Path(name))[1] or 1


def _check_size(image: ImageCandidate, stated_size: tuple[int, int]) -> None:
    if stated_size != image.size:
        raise EstampageError(
            f"{image.name} is {image.size[0]}x{image.size[1]}, "
            f"but its result is for {stated_size[0]}x{stated_size[1]}"
        )


def _convert_record(record: LabelRecord, image: ImageCandidate, level: Level) -> Result:
    _check_size(image, record.image_size or image.size)
    try:
        regions = convert_labels(record, image.size, level)
    except ValueError as error:
        raise EstampageError(str(error)) from error
    return Result(
        image=image.name,
        width=image.size[0],
        height=image.size[1],
        model="",
        regions=tuple(regions.values()),
        accession=record.group,
        status=record.status,
        accepted_indices=tuple(
            position for position, index in enumerate(regions) if record.labels[index].is_accepted
        ),
    )


def _normalize_polygon(polygon: Polygon, image_size: tuple[int, int]) -> Polygon:
    """Round `polygon` to pixels inside the image, and make it clockwise from the same vertex."""
    polygon = np.rint(polygon).clip(0, image_size).astype(np.float32)
    is_clockwise = cv2.contourArea(polygon, oriented=True) >= 0
    return polygon if is_clockwise else np.roll(polygon[::-1], 1, axis=0)


def _build_region(label: Label, level: Level, inferred_direction: Direction) -> Region:
    is_unreadable = label.text is None and (label.ignored or label.is_illegible)
    return Region(
        polygon=tuple((int(x), int(y)) for x, y in label.polygon),
        score=1.0 if label.score is None else label.score,
        level=level,
        direction=label.direction or inferred_direction,
        text=UNREADABLE if is_unreadable else label.text,
        confidence=label.confidence,
        rotation=label.rotation,
    )
