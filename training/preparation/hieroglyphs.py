"""Hieroglyphs with Gardiner codes: photos and drawings to train on, and stelae to test on.

Nothing of the pyramid of Unas is taken from the repository, because it includes the test plates.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from estampage.annotations import Label, LabeledImage
from estampage.datasets.label_set import read_labels
from estampage.errors import EstampageError
from estampage.files import write_atomically
from estampage.formats.coco import write_coco
from estampage.gardiner import HIEROGLYPH_CODE_POINTS, get_gardiner_code, get_hieroglyph
from estampage.geometry import box_to_polygon
from estampage.imaging.loading import read_image_size
from estampage.synthesis.arrays import Mask
from estampage.synthesis.glyphs import render_page_glyph
from preparation.git_repository import GitRepository
from preparation.inputs import Inputs
from preparation.sign_sheets import crop_drawing, decode_gray_image, write_sheets

REPOSITORY = "davimon23/MAHieroglyphenOCR"
REVISION = "ed89c10f"
FONT_FILE = "NotoSansEgyptianHieroglyphs-Regular.ttf"
SCENE = "hieroglyph"

# The sets `Gemert` and `Segment` include Unas. `Segment` repeats the annotated pages.
PHOTO_PATTERN = r"data/Datensatz_Final/[^_]+_Duque_.*"
DRAWING_PATTERN = r"data/Datensatz_Final/[^_]+_(font|Manuell)_.*"
PAGE_DIRECTORY_PATTERN = r"data/(Trainings|Test)daten_Segmentierer"
UNAS_PAGE_PATTERN = r"Unas|egyptianTexts"
TEST_OBJECT_PREFIX = "ME_Stele"  # the stelae of the Museo Egizio


def build_hieroglyphs(inputs: Inputs, output_directory: Path) -> None:
    """Write `crops`, `drawings`, `plates`, `pages` and `stelae-test`, each as a COCO file."""
    repository = inputs.open_repository(REPOSITORY, REVISION)
    image_directory = output_directory / "images"
    photos = _read_crops(inputs, repository, PHOTO_PATTERN)
    drawings = [*_read_crops(inputs, repository, DRAWING_PATTERN), *_render_font(inputs)]
    pages = list(_extract_pages(inputs, repository, image_directory))
    plates = read_labels(inputs.labeled_sets_directory / "hieroglyphs/character-train.json")
    images_by_set = {
        # Fonts face left. The training plates, and most of the photos, face right.
        "crops": write_sheets(
            image_directory, "crops", photos, scene=SCENE, direction="right-to-left"
        ),
        "drawings": write_sheets(
            image_directory,
            "drawings",
            ((code, crop_drawing(drawing)) for code, drawing in drawings),
            scene=SCENE,
            direction="left-to-right",
        ),
        "plates": [_mark_facing_right(plate) for plate in plates],
        "pages": [page for page in pages if not page.group.startswith(TEST_OBJECT_PREFIX)],
        "stelae-test": [page for page in pages if page.group.startswith(TEST_OBJECT_PREFIX)],
    }
    for name, images in images_by_set.items():
        write_coco(output_directory / f"{name}.json", images, "character")


def _mark_facing_right(image: LabeledImage) -> LabeledImage:
    labels = tuple(replace(label, direction="right-to-left") for label in image.labels)
    return replace(image, labels=labels)


def _read_crops(
    inputs: Inputs, repository: GitRepository, path_pattern: str
) -> Iterator[tuple[str, Mask]]:
    """Yield the code and pixels of each crop. A file's name starts with its code."""
    blob_ids = dict(inputs.apply_limit(list(repository.list_blobs(path_pattern).items())))
    for path, content in zip(blob_ids, repository.read_blobs(blob_ids.values()), strict=True):
        yield Path(path).name.partition("_")[0], decode_gray_image(content)


def _render_font(inputs: Inputs) -> Iterator[tuple[str, Mask]]:
    """Yield the code and drawing of every sign of the Unicode block."""
    font_path = next(inputs.system_font_directory.rglob(FONT_FILE), None)
    if font_path is None:
        raise EstampageError(f"{inputs.system_font_directory} lacks {FONT_FILE}")
    for hieroglyph in map(chr, inputs.apply_limit(HIEROGLYPH_CODE_POINTS)):
        if glyph := render_page_glyph(font_path, hieroglyph):
            yield str(get_gardiner_code(hieroglyph)), 255 - glyph.mask


def _extract_pages(
    inputs: Inputs, repository: GitRepository, image_directory: Path
) -> Iterator[LabeledImage]:
    """Copy the annotated pages, which have VGG Image Annotator labels, and group them by object."""
    blob_ids = repository.list_blobs(rf"{PAGE_DIRECTORY_PATTERN}/.*")
    entries = [
        (path.rpartition("/")[0], entry)
        for path, blob_id in blob_ids.items()
        if path.endswith(".json")
        for entry in json.loads(repository.read_blob(blob_id)).values()
        if not re.search(UNAS_PAGE_PATTERN, entry["filename"])
    ]
    for index, (directory, entry) in enumerate(inputs.apply_limit(entries)):
        # For example, "Ausschnitt2_GOD_MET_MagicalStela3.jpg" shows "MET_MagicalStela".
        object_name = re.sub(
            r"^[^_]+_[^_]+_|((?<=[a-z])\d)? ?(\(\d\))?\.jpg$", "", entry["filename"]
        )
        path = image_directory / f"page-{index}.jpg"
        write_atomically(path, repository.read_blob(blob_ids[f"{directory}/{entry['filename']}"]))
        labels = tuple(map(_convert_region, entry["regions"]))
        yield LabeledImage(path, *read_image_size(path), labels, "stela", object_name)


def _convert_region(region: dict[str, Any]) -> Label:
    shape = region["shape_attributes"]
    if shape["name"] == "rect":
        left, top = shape["x"], shape["y"]
        polygon = box_to_polygon(left, top, left + shape["width"], top + shape["height"])
    else:
        points = np.column_stack([shape["all_points_x"], shape["all_points_y"]])
        polygon = box_to_polygon(*points.min(axis=0), *points.max(axis=0))
    code = region["region_attributes"].get("Gardiner")  # "UD" marks an unidentified sign
    return Label(polygon, get_gardiner_code(get_hieroglyph(code)))
