"""Recognition of the lines that a PAGE or ALTO file outlines but does not transcribe."""

from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from estampage.datasets.format_detection import detect_label_format
from estampage.errors import EstampageError
from estampage.formats.label_record import LabelRecord
from estampage.formats.registry import LABEL_READERS
from estampage.formats.xml_editing import EDITABLE_FORMATS, Element, LayoutDocument
from estampage.imaging.conversion import RGBImage
from estampage.imaging.loading import load_image
from estampage.projects.reopening import convert_labels
from estampage.results import Result


def fill_lines(
    path: Path,
    find_image: Callable[[LabelRecord], Path],
    read_missing_text: Callable[[RGBImage, Result], Result],
) -> tuple[bytes, int]:
    """Add recognized text to the lines of a file that have none, and keep the rest of it.

    Args:
        path: A PAGE or ALTO file. A line with only a baseline is read within an estimated outline.
        find_image: Returns the path of a page's image.
        read_missing_text: See `Reader.read_missing_text`.

    Returns:
        The new content of the file, and the number of lines that were filled.

    Raises:
        EstampageError: If the file is invalid or in another format, or its image is unreadable.
        ValueError: If the image is missing or differs in size from the page.
    """
    format_name = detect_label_format(path)
    if format_name not in EDITABLE_FORMATS:
        raise EstampageError(f"{path}: it is neither PAGE nor ALTO, or its suffix is not .xml")
    records = LABEL_READERS[format_name](path, "line")
    document = LayoutDocument(path, format_name)
    filled_count = 0
    for page_lines, record in zip(document.list_page_lines(), records, strict=True):
        pixels = load_image(find_image(record))
        height, width = pixels.shape[:2]
        regions = []
        lines: list[Element | None] = []  # for each region, its element if that is to be filled
        for index, region in convert_labels(record, (width, height), "line").items():
            line = page_lines[record.line_indices[index]]
            is_empty = not document.has_text(line) and region.text != ""  # "" has been erased
            regions.append(replace(region, text=None if is_empty else region.text or ""))
            lines.append(line if is_empty else None)
        result = Result(image="", width=width, height=height, model="", regions=tuple(regions))
        for line, region in zip(lines, read_missing_text(pixels, result).regions, strict=True):
            if line is not None:
                document.set_text(line, region.text or "", region.confidence)
                filled_count += 1
    return document.serialize(), filled_count
