"""LabelMe label files: one JSON file per image."""

from pathlib import Path

import msgspec
import numpy as np

from estampage.annotations import Label
from estampage.files import read_typed_file
from estampage.formats.label_parsing import (
    IGNORED_TEXTS,
    add_error_context,
    make_label,
    parse_polygon,
)
from estampage.formats.label_record import LabelRecord
from estampage.results import LEVELS, Level

# Values of a shape's `label` that are class names, not transcriptions.
CLASS_NAMES = ("text", "textline", "char", "文本", "文字", "texte", *LEVELS)
ZERO_AREA_SHAPE_TYPES = ("point", "points", "line", "linestrip")
IGNORE_CLASS = "__ignore__"  # LabelMe's two reserved classes
BACKGROUND_CLASS = "_background_"


class _LabelMeShape(msgspec.Struct):
    points: list[tuple[float, float]]
    label: str | None = None
    description: str | None = None
    shape_type: str | None = None
    difficult: bool | None = None
    flags: dict[str, object] | None = None


class _LabelMeFile(msgspec.Struct, rename="camel"):
    shapes: list[_LabelMeShape]
    image_path: str | None = None
    image_width: int | None = None
    image_height: int | None = None
    scene: str | None = None
    group: str | None = None


def read_labelme(path: Path, level: Level) -> list[LabelRecord]:
    """Read a LabelMe file. Points and open lines are skipped; a circle gives its bounding box.

    Args:
        path: The JSON file.
        level: Unused; the format has no levels.

    Returns:
        A list of one record.

    Raises:
        EstampageError: If the file is malformed, or if both the `label` and the `description` of
            a shape may be its transcription. The message names the shape.
    """
    content = read_typed_file(path, _LabelMeFile)
    labels = []
    for index, shape in enumerate(content.shapes):
        if shape.shape_type not in ZERO_AREA_SHAPE_TYPES and shape.label != BACKGROUND_CLASS:
            with add_error_context(f"{path}: shapes[{index}]"):
                labels.append(_shape_to_label(shape))
    width, height = content.image_width, content.image_height
    record = LabelRecord(
        path,
        labels,
        image_name=content.image_path,
        image_size=(width, height) if width and height else None,
        scene=content.scene,
        group=content.group,
    )
    return [record]


def _shape_to_label(shape: _LabelMeShape) -> Label:
    points = np.array(shape.points)
    if shape.shape_type == "circle":
        center, perimeter_point = points
        radius = np.hypot(*(perimeter_point - center))
        points = np.array([center - radius, center + radius])
    polygon = parse_polygon(points)
    if shape.label == IGNORE_CLASS or shape.label in IGNORED_TEXTS:
        return Label(polygon, ignored=True)
    is_difficult = shape.difficult or (shape.flags or {}).get("difficult")
    return make_label(polygon, _select_text(shape), ignored=bool(is_difficult))


def _select_text(shape: _LabelMeShape) -> str:
    label, description = (shape.label or "").strip(), (shape.description or "").strip()
    if not label or label.lower() in CLASS_NAMES:
        return description
    if description and description != label:
        raise ValueError(
            f"label={label!r} and description={description!r} may each be the transcription; "
            'clear the description, or set the label to "text"'
        )
    return label
