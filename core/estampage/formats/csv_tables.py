"""CSV tables: parsing as spreadsheets save them, and writing that is safe to open in one."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Sequence

from estampage.formats.serialization import format_points
from estampage.results import PageResult, Region, Result

REGIONS_HEADER = "image,number,text,confidence,level,direction,score,polygon,accession"
SIGN_HEADER = "code,candidates"
HITS_HEADER = "image,keyword,text,regions"
FORMULA_PATTERN = r"\s*[-=+@]"
DELIMITERS = ",;\t"

NumberedRow = tuple[int, list[str]]  # the one-based number of its last line, and its cells


def parse_csv(text: str) -> list[NumberedRow]:
    """Return the non-blank rows of `text`, split at the delimiter that is on the most lines.

    Raises:
        ValueError: If `text` has malformed quotes or null characters.
    """
    if "\0" in text:  # ASCII text in UTF-16 decodes as UTF-8 with null characters
        raise ValueError("not UTF-8; save it as UTF-8")
    # Concatenated files have several byte-order marks. "sep=" is Excel's delimiter declaration.
    text = re.sub(r'\A"?sep=."?(?=\n)', "", text.replace("\ufeff", "")).lstrip(" ")
    unquoted_lines = re.sub(r'"[^"]*"', "", text).split("\n")
    delimiter = max(
        DELIMITERS, key=lambda candidate: sum(candidate in line for line in unquoted_lines)
    )
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        return [(reader.line_num, row) for row in reader if any(cell.strip() for cell in row)]
    except csv.Error as error:
        raise ValueError(f"{error} (line {reader.line_num})") from error


def encode_regions_csv(result: Result) -> bytes:
    """Serialize `result` with one row per region, numbered from 1.

    If any region has candidates or a Gardiner code, the table has `SIGN_HEADER`'s columns too.
    """
    has_signs = any(region.code or region.candidates for region in result.regions)
    rows = (
        (
            result.image,
            number,
            region.text,
            region.confidence,
            region.level,
            region.direction,
            region.score,
            format_points(region.points, result),
            result.accession or result.image,
            *((region.code, _format_candidates(region)) if has_signs else ()),
        )
        for number, region in enumerate(result.regions, 1)
    )
    return encode_csv(f"{REGIONS_HEADER},{SIGN_HEADER}" if has_signs else REGIONS_HEADER, rows)


def _format_candidates(region: Region) -> str:
    return " ".join(candidate.code or candidate.character for candidate in region.candidates)


def encode_hits_csv(pages: Sequence[PageResult]) -> bytes:
    """Serialize the keyword hits of `pages` with one row per hit. Regions are numbered from 1."""
    rows = []
    for page in pages:
        for hit in page.result.hits or ():
            region_numbers = " ".join(str(index + 1) for index in hit.regions)
            rows.append((page.result.image, hit.keyword, hit.text, region_numbers))
    return encode_csv(HITS_HEADER, rows)


def encode_csv(header: str, rows: Iterable[Sequence[object]]) -> bytes:
    """Serialize a table as CSV, escaping cells that a spreadsheet would evaluate as formulas.

    Args:
        header: The column names, separated by commas.
        rows: The cells of each row. None becomes an empty cell.

    Returns:
        UTF-8 with a byte-order mark, without which Excel decodes Chinese incorrectly.
    """
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    writer.writerow(header.split(","))
    writer.writerows([_escape_formula(cell) for cell in row] for row in rows)
    return buffer.getvalue().encode("utf-8-sig")


def _escape_formula(cell: object) -> object:
    if isinstance(cell, str) and re.match(FORMULA_PATTERN, unicodedata.normalize("NFKC", cell)):
        return f"'{cell}"
    return cell
