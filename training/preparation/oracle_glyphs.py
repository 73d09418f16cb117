"""Oracle bone glyphs with modern characters: one dictionary to train on, and another to test on."""

import json
from collections.abc import Sequence
from itertools import batched
from pathlib import Path

import cv2
import numpy as np
import opencc

from estampage.annotations import LabeledImage
from estampage.files import write_atomically
from estampage.formats.coco import write_coco
from estampage.imaging.encoding import encode_image
from estampage.synthesis.arrays import Mask
from estampage.synthesis.pages.oracle_bones import (
    ATLAS_CELL_SIZE,
    TYPICAL_GLYPH_HEIGHT,
    generate_glyph_rubbing,
)
from preparation.inputs import Inputs
from preparation.sign_sheets import crop_drawing, decode_gray_image, write_sheets

TRAINING_REPOSITORY = "Chinese-Traditional-Culture/JiaGuWen"
TEST_REPOSITORY = "aylqs2025/oracle-bone-jgw-1203"
REPOSITORIES = (TRAINING_REPOSITORY, TEST_REPOSITORY)

PEN_UP = -64  # the x coordinate that separates strokes
STROKE_WIDTH = 2  # pixels, before antialiasing
GLYPHS_PER_RUBBING = 16
VALIDATION_INTERVAL = 3  # every third character that has several drawings gives up its last one
SEED = 0

Glyph = tuple[str, Mask]  # a simplified modern character, and its drawing


def build_oracle_glyphs(inputs: Inputs, output_directory: Path) -> None:
    """Write the COCO files `drawings.json` and `rubbings-test.json`.

    The group "variants-0" has further drawings of some characters, for validation. The test scene
    "in-dictionary" has the characters that the training dictionary has too.
    """
    image_directory = output_directory / "images"
    drawings = _read_training_dictionary(inputs)
    last_indices = {text: index for index, (text, _) in enumerate(drawings)}
    variant_indices = [
        index for text, index in last_indices.items() if index and drawings[index - 1][0] == text
    ][::VALIDATION_INTERVAL]
    main_drawings = [glyph for index, glyph in enumerate(drawings) if index not in variant_indices]
    variants = [drawings[index] for index in variant_indices]
    sheets = write_sheets(image_directory, "drawings", main_drawings, scene="oracle")
    sheets += write_sheets(image_directory, "variants", variants, scene="oracle")
    write_coco(output_directory / "drawings.json", sheets, "character")

    test_glyphs = _read_test_dictionary(inputs)
    rubbings = []
    for scene, is_known in (("in-dictionary", True), ("not-in-dictionary", False)):
        glyphs = [glyph for glyph in test_glyphs if (glyph[0] in last_indices) == is_known]
        rubbings += _write_rubbings(image_directory, scene, glyphs)
    write_coco(output_directory / "rubbings-test.json", rubbings, "character")


def _read_training_dictionary(inputs: Inputs) -> list[Glyph]:
    """Return dark-on-white drawings, sorted by character."""
    repository = inputs.open_repository(TRAINING_REPOSITORY, "f24e1b7")
    blob_ids = repository.list_blobs(r"index\.json|i/.*")
    entries = inputs.apply_limit(json.loads(repository.read_blob(blob_ids["index.json"])))
    contents = repository.read_blobs(blob_ids[f"i/{entry['image']}"] for entry in entries)
    simplify = opencc.OpenCC("t2s").convert
    glyphs = [
        (simplify(entry["name"]), crop_drawing(decode_gray_image(content)))
        for entry, content in zip(entries, contents, strict=True)
    ]
    return sorted(glyphs, key=lambda glyph: glyph[0])


def _read_test_dictionary(inputs: Inputs) -> list[Glyph]:
    """Return the masks of the glyphs that have a modern character."""
    repository = inputs.open_repository(TEST_REPOSITORY, "b42fe8c")
    (blob_id,) = repository.list_blobs(r"data/jgw_1203_labeled\.json").values()
    simplify = opencc.OpenCC("t2s").convert
    return [
        (simplify(entry["char"]), _draw_strokes(entry["stroke"]))
        for entry in inputs.apply_limit(json.loads(repository.read_blob(blob_id)))
        if entry["unicode"]
    ]


def _draw_strokes(encoded: str) -> Mask:
    """Draw "COUNT,x,y,x,y,..." in the center of an atlas cell."""
    values = np.array([int(value) for value in encoded.split(",")[1:] if value.strip()])
    points = values[: len(values) // 2 * 2].reshape(-1, 2)
    is_pen_up = points[:, 0] == PEN_UP
    low, high = points[~is_pen_up].min(axis=0), points[~is_pen_up].max(axis=0)
    scale = TYPICAL_GLYPH_HEIGHT / (high - low).max()
    pixels = np.rint((points - (low + high) / 2) * scale + ATLAS_CELL_SIZE / 2).astype(np.int32)
    strokes = [stroke[1:] for stroke in np.split(pixels, np.flatnonzero(is_pen_up))]
    mask = np.zeros((ATLAS_CELL_SIZE, ATLAS_CELL_SIZE), np.uint8)
    cv2.polylines(mask, [s for s in strokes if len(s)], False, 255, STROKE_WIDTH, cv2.LINE_AA)
    return mask


def _write_rubbings(directory: Path, scene: str, glyphs: Sequence[Glyph]) -> list[LabeledImage]:
    rubbings = []
    for index, page_glyphs in enumerate(batched(glyphs, GLYPHS_PER_RUBBING, strict=False)):
        page = generate_glyph_rubbing(np.random.default_rng([SEED, index]), page_glyphs)
        path = directory / f"{scene}-{index}.png"
        write_atomically(path, encode_image(page.image, "PNG"))
        height, width = page.image.shape[:2]
        labels = tuple(page.labels["character"])
        rubbings.append(LabeledImage(path, width, height, labels, scene, path.stem))
    return rubbings
