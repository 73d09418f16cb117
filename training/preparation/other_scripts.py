"""Mostly model-labeled character boxes, from which a sign classifier learns to detect scripts."""

import string
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

import estampage
from estampage.annotations import Label, LabeledImage
from estampage.datasets.label_set import read_labels
from estampage.formats.coco import write_coco
from estampage.imaging.paths import find_images
from estampage.synthesis.fonts import CHINESE, CHINESE_PRINT, FRENCH, find_fonts
from estampage.synthesis.glyphs import render_page_glyph
from estampage.synthesis.sampling import sample_choice
from estampage.synthesis.strokes import crop_to_foreground
from preparation.inputs import Inputs
from preparation.sign_sheets import write_sheets

IMAGE_COUNTS = {  # by label file or directory
    "inscriptions/line-train.json": 80,
    "manuscripts/line-train.json": 8,
    "posters/word-train.json": 20,
    "signs/line-train.json": 10,
    "gravestones/unlabelled": 8,
    "unlabelled/backgrounds": 10,
}
ORACLE_IMAGE_COUNTS = {"unlabelled/oracle": 100}
COMMON_IDEOGRAPHS = [  # level 1 of Big5 starts with the simplest characters
    bytes((row, cell)).decode("big5") for row in range(0xA4, 0xB0) for cell in range(0x40, 0x7F)
]
WOODBLOCK_PAGE_COUNT = 20
MAX_BOXES_PER_IMAGE = 60


def build_other_scripts(inputs: Inputs, output_directory: Path) -> None:
    """Write `characters`, `oracle`, `woodblock` and `printed`, each as a COCO file."""
    write_printed_characters(inputs, output_directory)
    write_woodblock_sample(inputs, output_directory)
    detector = estampage.load(level="character")
    for name, image_counts in (("characters", IMAGE_COUNTS), ("oracle", ORACLE_IMAGE_COUNTS)):
        images = []
        for source, image_count in image_counts.items():
            path = inputs.labeled_sets_directory / source
            paths = find_images(path) if path.is_dir() else [i.path for i in read_labels(path)]
            for image_path in inputs.apply_limit(_select_evenly(paths, image_count)):
                result = detector.detect(image_path)
                regions = _select_evenly(result.regions, MAX_BOXES_PER_IMAGE)
                labels = tuple(Label(region.points) for region in regions)
                size = result.width, result.height
                images.append(LabeledImage(image_path, *size, labels, name, image_path.stem))
        write_coco(output_directory / f"{name}.json", images, "character")


def write_woodblock_sample(inputs: Inputs, output_directory: Path) -> None:
    """Write `woodblock.json`, a sample of the woodblock set's own character boxes."""
    pages = read_labels(inputs.labeled_sets_directory / "woodblock/character-train.json")
    sample = [
        replace(page, labels=tuple(_select_evenly(page.labels, MAX_BOXES_PER_IMAGE)))
        for page in inputs.apply_limit(_select_evenly(pages, WOODBLOCK_PAGE_COUNT))
    ]
    write_coco(output_directory / "woodblock.json", sample, "character")


def write_printed_characters(inputs: Inputs, output_directory: Path) -> None:
    """Write `printed.json`, without which any clean glyph resembles the drawings of signs."""
    rng = np.random.default_rng(0)
    crops = []
    for script, characters, count in (
        (CHINESE, COMMON_IDEOGRAPHS, 500),
        (CHINESE_PRINT, COMMON_IDEOGRAPHS, 300),
        (CHINESE_PRINT, string.ascii_letters + string.digits, 250),
        (FRENCH, string.ascii_letters, 150),
    ):
        font_paths = find_fonts(script=script)
        for _ in inputs.apply_limit(range(count)):
            character = sample_choice(rng, characters)
            if glyph := render_page_glyph(sample_choice(rng, font_paths), character):
                mask = np.pad(crop_to_foreground(glyph.mask), rng.integers(1, 12, (2, 2)))
                crops.append((character, 255 - mask))
    sheets = write_sheets(output_directory, "printed", crops, scene="printed")
    write_coco(output_directory / "printed.json", sheets, "character")


def _select_evenly[Item](items: Sequence[Item], max_count: int) -> Sequence[Item]:
    return items[:: max(1, len(items) // max_count)][:max_count]
