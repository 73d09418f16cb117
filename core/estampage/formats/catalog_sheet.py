"""The catalog sheet: an Excel workbook with one row per object.

Unlike a CSV file, a workbook states each cell's type, so `1931.40` and `=1+1` stay text.
"""

import io
from collections.abc import Sequence
from typing import TYPE_CHECKING

from estampage.formats.page_groups import PageGroup, group_by_object
from estampage.formats.plain_text import format_transcription
from estampage.formats.review import combine_statuses, compute_confidence
from estampage.formats.xml_utils import replace_invalid_characters
from estampage.results import PageResult, Region

if TYPE_CHECKING:
    from xlsxwriter.format import Format
    from xlsxwriter.worksheet import Worksheet

COLUMN_WIDTHS = {  # in characters, by header. A long text continues in the columns after the last.
    "accession": 18,
    "images": 28,
    "image count": 14,
    "checked images": 17,
    "status": 12,
    "confidence": 13,
    "text": 80,
}
# Excel allows 32,767 UTF-16 code units in a cell, and a character takes at most two.
MAX_CELL_CHARACTERS = 16_000


def encode_catalog_sheet(pages: Sequence[PageResult]) -> bytes:
    """Serialize `pages` as an `.xlsx` file, with one row for each group of `group_by_object`."""
    import xlsxwriter  # slow to import

    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as workbook:
        sheet = workbook.add_worksheet("Catalog")
        sheet.write_row(0, 0, COLUMN_WIDTHS, workbook.add_format({"bold": True}))
        for column_index, width in enumerate(COLUMN_WIDTHS.values()):
            sheet.set_column(column_index, column_index, width)
        formats = {
            str: workbook.add_format({"num_format": "@", "text_wrap": True, "valign": "top"}),
            int: workbook.add_format({"valign": "top"}),
            float: workbook.add_format({"num_format": "0%", "valign": "top"}),
        }
        rows = [_build_row(group) for group in group_by_object(pages)]
        for row_index, row in enumerate(rows, 1):
            for column_index, value in enumerate(row):
                if isinstance(value, str):
                    _write_text(sheet, row_index, column_index, value, formats[str])
                elif value is not None:
                    sheet.write_number(row_index, column_index, value, formats[type(value)])
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(rows), max(map(len, [COLUMN_WIDTHS, *rows])) - 1)
    return buffer.getvalue()


def _build_row(group: PageGroup) -> list[str | float | None]:
    results = [page.result for page in group.pages]
    regions: list[Region] = []
    accepted_indices: list[int] = []
    for result in results:
        accepted_indices += (len(regions) + index for index in result.accepted_indices)
        regions += result.regions
    confidence = compute_confidence(regions, accepted_indices)
    first_name, last_name = results[0].image, results[-1].image
    text = "\n\n".join(filter(None, (format_transcription(result).strip() for result in results)))
    return [
        group.accession,
        f"{first_name} \N{HORIZONTAL ELLIPSIS} {last_name}" if len(results) > 1 else first_name,
        len(results),
        sum(result.status == "checked" for result in results),
        combine_statuses(results),
        None if confidence is None else round(confidence, 3),
        *(
            text[start : start + MAX_CELL_CHARACTERS]
            for start in range(0, len(text), MAX_CELL_CHARACTERS)
        ),
    ]


def _write_text(
    sheet: "Worksheet", row_index: int, column_index: int, text: str, text_format: "Format"
) -> None:
    text = replace_invalid_characters(text)
    if text.startswith("<r>") and text.endswith("</r>"):  # `write_string` takes this for markup
        sheet.write_rich_string(row_index, column_index, text[0], text[1], text[2:], text_format)
    else:
        sheet.write_string(row_index, column_index, text, text_format)
