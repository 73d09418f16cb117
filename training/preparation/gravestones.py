"""Gravestone lines from `gravestones.tsv`, converted to COCO.

The lines are model-labeled: dra-net predicted the polygons, a vision-language model transcribed
them, and no person has checked them. The `use` column is the same for all lines of a photo:

- `both`: they train recognizers and detectors.
- `recognition`: they train only recognizers, because the polygons are incomplete.
- `validation`: they validate recognizers.
"""

import csv
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from estampage.annotations import Label, LabeledImage
from estampage.files import read_text
from estampage.formats.coco import write_coco
from estampage.geometry import Polygon, box_to_polygon
from estampage.imaging.loading import read_image_size
from preparation.inputs import Inputs

LABELS_PATH = Path(__file__).parents[1] / "gravestones.tsv"
VALIDATION_GROUP = "gravestones-validation"
MIN_GAP_RATIO = 0.45  # of the median line height; a larger gap may contain an undetected line
HEADING_RATIO = 2.5  # of the median line height; the area searched above the first line
GAP_MARGIN = 3  # pixels between an ignored region and the lines around it


def build_gravestones(inputs: Inputs, output_directory: Path) -> None:
    """Write `transcribed.json` for recognizers and `line-train.json` for detectors."""
    labels_by_photo = defaultdict(list)
    lines = read_text(LABELS_PATH).splitlines()
    for row in csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE):
        polygon = np.array(row["polygon"].split(), np.float32).reshape(-1, 2)
        labels_by_photo[row["image"], row["use"]].append(Label(polygon, row["text"]))

    transcribed_images, detector_images = [], []
    for (name, use), labels in labels_by_photo.items():
        path = inputs.labeled_sets_directory / "gravestones/unlabelled" / name
        size = read_image_size(path)
        group = VALIDATION_GROUP if use == "validation" else path.stem
        transcribed_labels = tuple(label for label in labels if label.text)
        image = LabeledImage(path, *size, transcribed_labels, "gravestone", group)
        transcribed_images.append(image)
        if use == "both":
            polygons = [label.polygon for label in labels]
            detector_labels = (*map(Label, polygons), *make_gap_labels(polygons, *size))
            detector_images.append(replace(image, labels=detector_labels))
    write_coco(output_directory / "transcribed.json", transcribed_images, "line")
    write_coco(output_directory / "line-train.json", detector_images, "line")


def make_gap_labels(polygons: Sequence[Polygon], width: int, height: int) -> list[Label]:
    """Return ignored, full-width regions for the gaps in which lines may have been missed.

    Args:
        polygons: The detected horizontal lines.
        width: Image width in pixels.
        height: Image height in pixels.
    """
    tops, bottoms = np.array(sorted((line[:, 1].min(), line[:, 1].max()) for line in polygons)).T
    line_height = np.median(bottoms - tops)
    gaps = zip((tops[0] - HEADING_RATIO * line_height, *bottoms), (*tops, height), strict=True)
    return [
        Label(box_to_polygon(0, top + GAP_MARGIN, width, bottom - GAP_MARGIN), ignored=True)
        for top, bottom in gaps
        if bottom - top > MIN_GAP_RATIO * line_height
    ]
