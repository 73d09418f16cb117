"""Woodblock pages: NomNaOCR's training volumes, converted to COCO."""

import io
import re
from pathlib import Path

import numpy as np
from PIL import Image

from estampage.annotations import Label, LabeledImage
from estampage.formats.coco import write_coco
from preparation.inputs import Inputs

REPOSITORY = "KhaTu2001/Text-Detection_DBNet"
REVISION = "de82ce3"
# The other volumes are held out for testing.
VOLUMES = ("DVSKTT-3", "DVSKTT-4", "DVSKTT-5", "Tale of Kieu 1866", "Tale of Kieu 1871")


def build_woodblock_pages(inputs: Inputs, output_directory: Path) -> None:
    """Write `images/` and `line-train.json`, with one group per volume."""
    (output_directory / "images").mkdir()
    repository = inputs.open_repository(REPOSITORY, REVISION)
    pages = []
    for volume in VOLUMES:
        group = volume.lower().replace(" ", "-")
        blob_ids = repository.list_blobs(f"Pages/{volume}.*")
        for image_path in inputs.apply_limit([path for path in blob_ids if "/imgs/" in path]):
            label_path = re.sub(r"/imgs/(.*)\.\w+$", r"/gts/\1.txt", image_path)
            if label_path not in blob_ids:
                continue
            image_content, label_content = repository.read_blobs(
                [blob_ids[image_path], blob_ids[label_path]]
            )
            image = Image.open(io.BytesIO(image_content)).convert("L")
            output_path = output_directory / f"images/{blob_ids[image_path][:12]}.webp"
            image.save(output_path, quality=35, method=2)
            labels = _parse_labels(label_content)
            pages.append(
                LabeledImage(
                    output_path, *image.size, labels, "woodblock", group, origin=REPOSITORY
                )
            )
    write_coco(output_directory / "line-train.json", pages, "line")


def _parse_labels(content: bytes) -> tuple[Label, ...]:
    """Parse rows of eight coordinates and a text, separated by commas."""
    rows = [line.split(",", 8) for line in content.decode("utf-8-sig").splitlines()]
    return tuple(
        Label(np.array(row[:8], np.float32).round().reshape(4, 2), row[8].strip())
        for row in rows
        if len(row) == 9
    )
