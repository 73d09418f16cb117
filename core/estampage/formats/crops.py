"""Cropped text images.

Results are written as one PNG and one `.gt.txt` per region, as kraken and Tesseract expect.
Labels are read from such pairs, or from a TSV file of image names and transcriptions.
"""

import csv
import math
import re
from pathlib import Path

from estampage.annotations import Label
from estampage.errors import EstampageError
from estampage.files import read_text
from estampage.formats.label_parsing import EMPTY_ROW_PATTERN, add_error_context
from estampage.formats.label_record import LabelRecord
from estampage.geometry import box_to_polygon
from estampage.imaging.conversion import RGBImage
from estampage.imaging.encoding import encode_image
from estampage.imaging.rectification import rectify_region
from estampage.results import UNREADABLE, Level, Region, Result

TRANSCRIPTION_SUFFIX = ".gt.txt"
CROP_FILE_PATTERN = r"\d{4,}\.(png|gt\.txt)|accession\.txt"  # the names that encode_crops gives
# A spreadsheet quotes either every cell, or a text that has a comma, tab or quote.
# In any other row, quotes are part of the transcription.
QUOTED_ROW_PATTERN = r'"[^"]*"\t.*|[^\t]*\t"[^"]*(,|\t|"").*"'
HEADER_PATTERN = r"(file|image|img)[ _]?(name|path)?|name|path"  # the first cell of a header row


def read_crop_labels(path: Path, level: Level) -> list[LabelRecord]:
    """Read the transcriptions of cropped words or lines.

    Args:
        path: A TSV file with an image name and a text on each line.
        level: Unused; the records have the word level.

    Returns:
        One record per line, with a single label that covers the whole image.

    Raises:
        EstampageError: If a line does not have two columns.
    """
    records: list[LabelRecord] = []
    for line_number, line in enumerate(read_text(path).split("\n"), 1):
        if re.fullmatch(EMPTY_ROW_PATTERN, line):
            continue
        with add_error_context(f"{path}, line {line_number}"):
            image_name, text = _split_row(line.lstrip("\ufeff"))
        if not records and re.fullmatch(HEADER_PATTERN, image_name, re.IGNORECASE):
            continue
        records.append(
            LabelRecord(
                path,
                [Label(box_to_polygon(0, 0, 1, 1), text)],
                image_name=image_name,
                coordinate_extent=(1, 1),
                line_numbers=[line_number],
                level="word",
            )
        )
    return records


def read_line_transcription(path: Path, level: Level) -> list[LabelRecord]:
    """Read the transcription of one line image.

    Args:
        path: A `.gt.txt` file that is named after its image.
        level: Unused; the record has the line level.

    Returns:
        One record, with a single label that covers the whole image. It has no text if the file is
        blank.

    Raises:
        EstampageError: If the file has several lines of text.
    """
    lines = [line.strip() for line in read_text(path).split("\n") if line.strip()]
    if len(lines) > 1:
        raise EstampageError(f"{path}: expected the text of one line image, got {len(lines)} lines")
    label = Label(box_to_polygon(0, 0, 1, 1), lines[0] if lines else None)
    return [LabelRecord(path, [label], coordinate_extent=(1, 1), line_numbers=[1], level="line")]


def encode_crop(region: Region, image: RGBImage, max_side: float = math.inf) -> bytes:
    """Rectify a region and encode it as a PNG.

    Args:
        region: The region to crop.
        image: The upright original.
        max_side: The crop is downscaled if its longer side exceeds this many pixels.
    """
    return encode_image(rectify_region(image, region, max_side), "PNG", compress_level=1)


def encode_crops(result: Result, image: RGBImage) -> dict[str, bytes]:
    """Crop every region of `result` from `image`, the upright original.

    Returns:
        File contents by name: `NNNN.png` per region, `NNNN.gt.txt` per region with readable text,
        and `accession.txt` if the result has an accession number.
    """
    files = {}
    if result.accession:
        files["accession.txt"] = f"{result.accession}\n".encode()
    for number, region in enumerate(result.regions, 1):
        files[f"{number:04}.png"] = encode_crop(region, image)
        if region.text and region.text != UNREADABLE:
            files[f"{number:04}{TRANSCRIPTION_SUFFIX}"] = f"{region.text}\n".encode()
    return files


def _split_row(line: str) -> tuple[str, str]:
    """Return a row's image name and text. Empty cells at its end are ignored."""
    cells = line.split("\t")
    if re.fullmatch(QUOTED_ROW_PATTERN, line.strip()):
        cells = next(csv.reader([line], delimiter="\t", skipinitialspace=True))
    cells = [cell.strip() for cell in cells]
    if len(cells) < 2 or not cells[0] or any(cells[2:]):
        raise ValueError(f"expected a file name, a tab and a text, got {line[:80]!r}")
    return cells[0], cells[1]
