"""Tables of image names and accession numbers, as databases and spreadsheets save them."""

import logging
import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from estampage.datasets.image_index import AmbiguousImageError, ImageIndex
from estampage.errors import EstampageError
from estampage.files import normalize_file_name, read_text
from estampage.formats.csv_tables import NumberedRow, parse_csv
from estampage.formats.label_parsing import add_error_context
from estampage.formats.label_record import LabelRecord
from estampage.imaging.paths import split_page_path
from estampage.results import PageResult

logger = logging.getLogger(__name__)

MAX_TITLE_ROWS = 20  # above the header
# Headers are matched in lower case, without accents, spaces and punctuation.
IMAGE_HEADER_PATTERN = (
    r"(image|img|photo|scan)s?(file)?(name|path)?|file(name|path)?|path|(nomd[eu])?fichier"
    r"|(文件|檔案|图像|圖像|图片|圖片|照片)(名|名称|名稱)?"
)
ACCESSION_HEADER_PATTERN = (
    r"(accession|acc|inventory|inv)(number|num|no|nr|n|id)?|(object|museum)(number|no|id)"
    r"|(numero|no|n)?d?inventaire|cote|shelfmark|(藏品|文物|馆藏|館藏)?(编号|編號)|登录号|登錄號"
)
TEXT_FORMULA_PATTERN = r'="(.*)"'  # how exports keep a spreadsheet from converting a value
ROUNDED_NUMBER_PATTERN = r"\d([.,]\d+)?E[+-]\d\d"  # how a spreadsheet displays a long number


def apply_accession_table(path: Path, pages: Sequence[PageResult]) -> list[PageResult]:
    """Set accession numbers from a table. Rows and images without a match are logged.

    Args:
        path: A UTF-8 CSV or TSV file, with headers such as "image" and "accession", or with just
            those two columns. An image is named with or without its directory and suffix. A
            document's name stands for those of its pages that have no row of their own.
        pages: The results. One without a row keeps its accession number.

    Returns:
        `pages` with the accession numbers.

    Raises:
        EstampageError: If the table is malformed, names none of the images, has a name that fits
            several images, or gives an image two numbers. The message gives the line.
    """
    names = [Path(page.result.image) for page in pages]
    image_index = ImageIndex({split_page_path(name)[0] for name in names})
    matches: dict[Path, tuple[int, str]] = {}  # the line number and accession number, by image
    unmatched_names = []
    for line_number, image_name, accession in _read_entries(path):
        with add_error_context(f"{path}, line {line_number}"):
            name = _find_image_name(image_index, image_name)
        if name is None:
            unmatched_names.append(image_name)
            continue
        first_line_number, first_accession = matches.setdefault(name, (line_number, accession))
        if first_accession != accession:
            raise EstampageError(
                f"{path}, line {line_number}: {name} has the accession number {accession!r}, "
                f"but {first_accession!r} on line {first_line_number}"
            )
    if not matches:
        raise EstampageError(f"{path}: it names none of the images, such as {names[0]}")
    _log_names(f"{path}: rows whose image has no result", unmatched_names)
    updated_pages = []
    for page, name in zip(pages, names, strict=True):
        match = matches.get(name) or matches.get(split_page_path(name)[0])
        accession_number = match[1] if match else page.result.accession
        updated_pages.append(
            PageResult(replace(page.result, accession=accession_number), page.path)
        )
    missing_names = [page.result.image for page in updated_pages if not page.result.accession]
    _log_names(f"{path}: images without an accession number", missing_names)
    return updated_pages


def _read_entries(path: Path) -> Iterator[tuple[int, str, str]]:
    """Yield the line number, image name and accession number of each row that has both."""
    text = read_text(path)
    with add_error_context(path):
        rows = parse_csv(text)
        header_index, columns = _find_columns(rows)
    header = rows[header_index][1] if header_index >= 0 else None
    for line_number, row in rows[header_index + 1 :]:
        with add_error_context(f"{path}, line {line_number}"):
            if header and "".join(row[len(header) :]).strip():
                raise ValueError("it has more cells than the header; quote a cell with a delimiter")
            image_name, accession = (_get_cell(row, column) for column in columns)
            if re.fullmatch(ROUNDED_NUMBER_PATTERN, accession):
                raise ValueError(
                    f"a spreadsheet has converted the accession number to {accession}; "
                    "format its column as text"
                )
        if image_name and accession and row != header:
            yield line_number, image_name, accession


def _find_columns(rows: Sequence[NumberedRow]) -> tuple[int, tuple[int, int]]:
    """Return the header's index or -1, and the indices of the image and accession columns."""
    for row_index, (_, row) in enumerate(rows[: MAX_TITLE_ROWS + 1]):
        image_columns = _match_headers(row, IMAGE_HEADER_PATTERN)
        accession_columns = _match_headers(row, ACCESSION_HEADER_PATTERN)
        if image_columns and accession_columns:
            if len(image_columns) > 1 or len(accession_columns) > 1:
                headers = [row[index] for index in image_columns + accession_columns]
                raise ValueError(f"of the columns {headers}, keep one for each meaning")
            return row_index, (image_columns[0], accession_columns[0])
    columns = sorted({index for _, row in rows for index, cell in enumerate(row) if cell.strip()})
    if len(columns) != 2:
        raise ValueError('expected two columns, or the headers "image" and "accession"')
    return -1, (columns[0], columns[1])


def _match_headers(row: Sequence[str], pattern: str) -> list[int]:
    keys = (re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", cell).lower()) for cell in row)
    return [index for index, key in enumerate(keys) if re.fullmatch(pattern, key)]


def _get_cell(row: Sequence[str], index: int) -> str:
    cell = unicodedata.normalize("NFC", row[index].strip()) if index < len(row) else ""
    formula = re.fullmatch(TEXT_FORMULA_PATTERN, cell)
    return formula[1].strip() if formula else cell


def _find_image_name(image_index: ImageIndex, image_name: str) -> Path | None:
    """Return None if no image has the name, or if it is in a directory of another name."""
    record = LabelRecord(Path(), (), image_name, line_numbers=[1])
    try:
        name = image_index.find_image(record)
    except AmbiguousImageError as error:
        message = f"several images are named {image_name}; add its directory and suffix"
        raise ValueError(message) from error
    except ValueError:
        return None
    directory_names = {normalize_file_name(item.parent.name) for item in (name, record.image_path)}
    return name if len(directory_names - {""}) < 2 else None


def _log_names(description: str, names: Sequence[str]) -> None:
    if names:
        logger.warning("%s: %d, such as %s", description, len(names), names[0])
