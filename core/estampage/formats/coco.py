"""COCO label files, extended with `scene` and `group` on images and `text` on annotations."""

import logging
from collections import defaultdict
from collections.abc import Sequence, Set
from pathlib import Path

import cv2
import msgspec
import numpy as np

from estampage.annotations import NO_SCENE, Label, LabeledImage
from estampage.errors import EstampageError
from estampage.files import encode_json, get_relative_name, read_typed_file, write_atomically
from estampage.formats.coco_mask import RleMask, trace_mask_outlines
from estampage.formats.label_parsing import IGNORED_TEXTS, add_error_context
from estampage.formats.label_record import LabelRecord
from estampage.formats.review import parse_status
from estampage.geometry import Polygon, box_to_polygon, compute_convex_hull
from estampage.results import LEVELS, UNREADABLE, Direction, Level, PageResult, Result, Rotation

logger = logging.getLogger(__name__)

ILLEGIBLE = "illegible"  # a value of `legibility`, as in COCO-Text


class _CocoImage(msgspec.Struct, omit_defaults=True):
    id: int | str
    file_name: str
    width: int
    height: int
    scene: str | None = None
    group: str | int | None = None
    license: str | None = msgspec.field(default=None, name="licence")
    origin: str | None = None
    review_status: str | None = None
    sha256: str | None = None


class _CvatAttributes(msgspec.Struct):
    occluded: bool | None = None  # CVAT writes it for every shape
    rotation: float | None = None  # in degrees, clockwise about the center of `bbox`
    text: str | int | float | None = None
    transcription: str | int | float | None = None


class _CocoAnnotation(msgspec.Struct):
    image_id: int | str
    category_id: int | str | None = None
    bbox: tuple[float, float, float, float] | None = None
    segmentation: list[list[float]] | RleMask | None = None
    iscrowd: int | bool = 0
    text: str | None = None
    direction: Direction | None = None
    score: float | None = None
    text_rotation: Rotation = 0
    text_confidence: float | None = None
    legibility: str | None = None
    accepted: bool = False
    attributes: _CvatAttributes | list[object] | None = None  # other tools write a list


class _CocoCategory(msgspec.Struct):
    id: int | str
    name: str | None = None


class _CocoFile(msgspec.Struct):
    images: list[_CocoImage]
    annotations: list[_CocoAnnotation]
    categories: list[_CocoCategory] = []


def read_coco(path: Path, level: Level = "line") -> list[LabelRecord]:
    """Read a COCO label file.

    Args:
        path: The JSON file.
        level: Unused; the file's category name gives the level.

    Returns:
        One record per image, in file order.

    Raises:
        EstampageError: If the file is malformed. The message names the annotation.
    """
    return _build_records(read_typed_file(path, _CocoFile), path)


def read_coco_predictions(path: Path, labels_path: Path) -> list[LabeledImage]:
    """Read another system's predictions, without opening the images.

    Args:
        path: A complete COCO file, or a COCO results list.
        labels_path: The COCO file that defines the image ids of a results list.

    Returns:
        One item per image, with the predictions as its labels.

    Raises:
        EstampageError: If either file is malformed.
    """
    content = read_typed_file(path, _CocoFile | list[_CocoAnnotation])  # type: ignore[arg-type]
    if isinstance(content, list):
        content = _CocoFile(read_typed_file(labels_path, _CocoFile).images, content)
    return [
        LabeledImage(
            path.parent / record.image_path,
            *(record.image_size or (0, 0)),
            labels=tuple(record.labels),
            scene=record.scene or NO_SCENE,
            group=record.group or record.image_name or "",
            level=record.level,
        )
        for record in _build_records(content, path)
    ]


def write_coco(path: Path, images: Sequence[LabeledImage], level: Level) -> None:
    """Write a COCO label file atomically.

    Args:
        path: The output file. Image paths are stored relative to its directory.
        images: The images and their labels.
        level: The name of the file's single category.
    """
    entries = []
    for image_id, image in enumerate(images, 1):
        coco_image = _CocoImage(
            id=image_id,
            file_name=get_relative_name(image.path, path.parent),
            width=image.width,
            height=image.height,
            scene=image.scene,
            group=image.group,
            license=image.license,
            origin=image.origin,
        )
        entries.append((coco_image, image.labels, level))
    write_atomically(path, _encode_file(entries, level))


def encode_coco(pages: Sequence[PageResult], output_directory: Path) -> bytes:
    """Serialize results as one COCO file that can be used as training labels.

    Args:
        pages: The results, with their image paths where known.
        output_directory: The file's directory. Image paths are stored relative to it.
    """
    entries = []
    for image_id, page in enumerate(pages, 1):
        result = page.result
        image_path = page.path or output_directory / result.image
        coco_image = _CocoImage(
            id=image_id,
            file_name=get_relative_name(image_path, output_directory),
            width=result.width,
            height=result.height,
            scene=NO_SCENE,
            group=result.accession,
            review_status=result.status,
            sha256=result.image_sha256,
        )
        level = result.regions[0].level if result.regions else "line"
        entries.append((coco_image, _convert_regions_to_labels(result), level))
    return _encode_file(entries, "line")


def _convert_regions_to_labels(result: Result) -> list[Label]:
    accepted_indices = set(result.accepted_indices)
    return [
        Label(
            region.points,
            None if region.text == UNREADABLE else region.text,
            score=region.score,
            direction=region.direction,
            rotation=region.rotation,
            confidence=region.confidence,
            is_illegible=region.text == UNREADABLE,
            is_accepted=index in accepted_indices,
        )
        for index, region in enumerate(result.regions)
    ]


def _build_records(content: _CocoFile, path: Path) -> list[LabelRecord]:
    labels_by_image_id: dict[str, list[Label]] = {str(image.id): [] for image in content.images}
    if len(labels_by_image_id) < len(content.images):
        raise EstampageError(f"{path}: two images have the same id")
    category_ids: dict[str, set[str]] = defaultdict(set)  # by image id
    for index, annotation in enumerate(content.annotations):
        with add_error_context(f"{path}: annotations[{index}]"):
            label = _annotation_to_label(annotation)
            image_id = str(annotation.image_id)
            if image_id not in labels_by_image_id:
                raise ValueError(f"no image {image_id!r}")
            labels_by_image_id[image_id].append(label)
            category_ids[image_id].add(str(annotation.category_id))
    if mask_count := sum(map(_is_cvat_mask, content.annotations)):
        logger.warning(
            "%s: CVAT sets iscrowd=1 on every mask, so its %d masks are read as text regions. "
            "To ignore one, set its text attribute to ###.",
            path,
            mask_count,
        )
    file_level = _infer_level(content.categories, set().union(*category_ids.values()))
    return [
        LabelRecord(
            path,
            labels_by_image_id[str(image.id)],
            image_name=image.file_name,
            image_size=(image.width, image.height),
            scene=None if image.scene == NO_SCENE else image.scene,
            group=None if image.group is None else str(image.group),
            level=file_level or _infer_level(content.categories, category_ids[str(image.id)]),
            license=image.license,
            origin=image.origin,
            is_ordered=any(label.direction for label in labels_by_image_id[str(image.id)]),
            status=parse_status(image.review_status),
            image_sha256=image.sha256,
        )
        for image in content.images
    ]


def _infer_level(categories: Sequence[_CocoCategory], used_ids: Set[str]) -> Level | None:
    """Return the level after which all categories of `used_ids` are named, if there is one."""
    names = {category.name for category in categories if str(category.id) in used_ids}
    return next((level for level in LEVELS if names == {level}), None)


def _get_attributes(annotation: _CocoAnnotation) -> _CvatAttributes:
    attributes = annotation.attributes
    return attributes if isinstance(attributes, _CvatAttributes) else _CvatAttributes()


def _is_cvat_mask(annotation: _CocoAnnotation) -> bool:
    is_from_cvat = _get_attributes(annotation).occluded is not None
    return is_from_cvat and isinstance(annotation.segmentation, RleMask)


def _annotation_to_label(annotation: _CocoAnnotation) -> Label:
    text = annotation.text
    is_ignored = bool(annotation.iscrowd) and not _is_cvat_mask(annotation)
    if text is None:
        attributes = _get_attributes(annotation)
        value = attributes.transcription if attributes.text is None else attributes.text
        if value in IGNORED_TEXTS:
            is_ignored = True
        elif value not in (None, ""):
            text = str(value)
    return Label(
        _read_polygon(annotation),
        text,
        is_ignored,
        annotation.score,
        annotation.direction,
        rotation=annotation.text_rotation,
        confidence=annotation.text_confidence,
        is_illegible=text is None and annotation.legibility == ILLEGIBLE,
        is_accepted=annotation.accepted,
    )


def _read_polygon(annotation: _CocoAnnotation) -> Polygon:
    if isinstance(annotation.segmentation, RleMask):
        parts = trace_mask_outlines(annotation.segmentation)
    else:
        flat_parts = [part for part in annotation.segmentation or () if part]
        if any(len(part) < 6 or len(part) % 2 for part in flat_parts):
            raise ValueError("a polygon needs three or more pairs of x and y")
        parts = [np.array(part, np.float32).reshape(-1, 2) for part in flat_parts]
    if parts:
        return parts[0] if len(parts) == 1 else compute_convex_hull(np.concatenate(parts))
    if annotation.bbox is None:
        raise ValueError("it has neither a polygon nor a bbox")
    left, top, width, height = annotation.bbox
    corners = box_to_polygon(left, top, left + width, top + height)
    if rotation := _get_attributes(annotation).rotation:
        matrix = cv2.getRotationMatrix2D((left + width / 2, top + height / 2), -rotation, 1)
        return np.asarray(cv2.transform(corners[None], matrix)[0], np.float32)
    return corners


def _encode_file(
    entries: Sequence[tuple[_CocoImage, Sequence[Label], Level]], default_level: Level
) -> bytes:
    """Serialize images with their labels. Each level that has labels becomes a category."""
    levels = list(dict.fromkeys(level for _, labels, level in entries if labels)) or [default_level]
    annotations: list[dict[str, object]] = []
    for image, labels, level in entries:
        for label in labels:
            category_id = levels.index(level) + 1
            ids = {"id": len(annotations) + 1, "image_id": image.id, "category_id": category_id}
            annotations.append({**ids, **_build_annotation(label)})
    content = {
        "categories": [_CocoCategory(number, level) for number, level in enumerate(levels, 1)],
        "images": [image for image, _, _ in entries],
        "annotations": annotations,
    }
    return encode_json(content, indent=-1)


def _build_annotation(label: Label) -> dict[str, object]:
    points = label.polygon.astype(float)
    optional_fields = {
        "score": label.score,
        "direction": label.direction,
        "text_rotation": label.rotation or None,
        "text_confidence": label.confidence,
        "legibility": ILLEGIBLE if label.is_illegible else None,
        "accepted": label.is_accepted or None,
    }
    return {
        "bbox": np.round([*points.min(axis=0), *np.ptp(points, axis=0)], 2).tolist(),
        "area": round(cv2.contourArea(label.polygon), 2),
        "segmentation": [points.round(2).ravel().tolist()],
        "iscrowd": int(label.ignored),
        "text": label.text,
        **{name: value for name, value in optional_fields.items() if value is not None},
    }
