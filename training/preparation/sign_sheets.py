"""Labeled sheets of sign crops, so that thousands of crops load as a few images."""

from collections.abc import Iterable
from itertools import batched
from pathlib import Path

import cv2
import numpy as np

from estampage.annotations import Label, LabeledImage
from estampage.files import write_atomically
from estampage.geometry import box_to_polygon
from estampage.imaging.resizing import resize_image
from estampage.results import Direction
from estampage.synthesis.arrays import Mask
from estampage.synthesis.strokes import crop_to_foreground

CELL_SIZE = 96  # pixels; larger crops are downscaled
CELLS_PER_SIDE = 16


def decode_gray_image(content: bytes) -> Mask:
    """Return the grayscale pixels of an image file's `content`."""
    return np.asarray(cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_GRAYSCALE))


def crop_drawing(drawing: Mask) -> Mask:
    """Return a dark-on-white `drawing` without its margins."""
    return 255 - crop_to_foreground(255 - drawing)


def write_sheets(
    directory: Path,
    name: str,
    crops: Iterable[tuple[str, Mask]],
    *,
    scene: str,
    direction: Direction | None = None,
) -> list[LabeledImage]:
    """Write crops in grids, as `NAME-INDEX.png`.

    Args:
        directory: The output directory.
        name: The prefix of the sheets' file names and groups.
        crops: Each crop's text and grayscale pixels.
        scene: The scene of every sheet.
        direction: The reading direction that the signs' facing implies, if known.

    Returns:
        The sheets, with one label per crop.
    """
    sheets = []
    side = CELL_SIZE * CELLS_PER_SIDE
    for sheet_index, sheet_crops in enumerate(batched(crops, CELLS_PER_SIDE**2, strict=False)):
        pixels = np.full((side, side), 255, np.uint8)
        labels = []
        for index, (text, crop) in enumerate(sheet_crops):
            scale = min(1, CELL_SIZE / max(crop.shape))
            height, width = (max(1, round(scale * length)) for length in crop.shape)
            top, left = np.multiply(divmod(index, CELLS_PER_SIDE), CELL_SIZE)
            pixels[top : top + height, left : left + width] = resize_image(crop, width, height)
            polygon = box_to_polygon(left, top, left + width, top + height)
            labels.append(Label(polygon, text, direction=direction))
        path = directory / f"{name}-{sheet_index}.png"
        write_atomically(path, cv2.imencode(".png", pixels)[1].tobytes())
        sheets.append(LabeledImage(path, side, side, tuple(labels), scene, path.stem))
    return sheets
