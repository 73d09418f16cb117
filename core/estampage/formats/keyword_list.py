"""Keyword lists, as plain text or as a CSV or TSV table."""

import csv
import logging
import os
import re
import unicodedata
from pathlib import Path

from estampage.errors import EstampageError
from estampage.files import read_text
from estampage.formats.csv_tables import DELIMITERS, parse_csv
from estampage.formats.keyword_markup import split_entries, strip_markup
from estampage.keywords import Keywords

logger = logging.getLogger(__name__)

MAX_LIST_SIZE = 1_000_000  # bytes of a file, or characters of a string
MAX_HEADER_ROWS = 8  # title rows may precede the header row
HEADER_PATTERN = r"(key[-_ ]?words?|search[-_ ]terms?|mots?[-_ ]cl(é|e|ef)s?|[关關][键鍵][词詞字])"
GENERIC_HEADER_PATTERN = r"(term|word|mot)s?"  # headers that may also be keywords
COMMENT_PATTERN = r'"?#+(\s|$)|```'  # includes the headings and code fences of Markdown
COLON_PATTERN = r"[:\N{FULLWIDTH COLON}]"


def parse_keywords(text: str) -> Keywords:
    """Split `text` into keywords at line breaks, and at unquoted commas, semicolons and tabs.

    Quotes, bullets, numbering, `# comments` and a "Keywords" heading are removed. Several lines
    under a header row such as "keyword,note" are parsed as a table.

    Raises:
        EstampageError: If `text` has more than `MAX_LIST_SIZE` characters, or is ambiguous.
    """
    if len(text) > MAX_LIST_SIZE:
        raise EstampageError(f"a keyword list may have {MAX_LIST_SIZE:,} characters at most")
    try:
        return Keywords(strip_markup(_extract_text_entries(text)))
    except (ValueError, csv.Error) as error:
        raise EstampageError(str(error)) from error


def read_keywords(path: str | os.PathLike[str]) -> Keywords:
    """Read a keyword list from a file.

    Args:
        path: A UTF-8 file of at most 1 MB. A `.csv` or `.tsv` file is a table with one row, one
            column, or a column with a header such as "keyword". Any other file is split at line
            breaks, commas, semicolons and tabs. Quotes, bullets and numbering are removed.

    Returns:
        The keywords, in file order.

    Raises:
        EstampageError: If the file is unreadable, too large, not UTF-8 or empty, if it has
            several columns and not exactly one keyword header, or if its numbering is ambiguous.

    Example:
        >>> keywords = estampage.read_keywords("keywords.csv")
        >>> hits = keywords.review(result).hits
    """
    path = Path(path)
    if path.is_file() and path.stat().st_size > MAX_LIST_SIZE:
        raise EstampageError(f"{path}: a keyword list may have {MAX_LIST_SIZE:,} bytes at most")
    text = read_text(path)
    try:
        if "\0" in text:  # ASCII text in UTF-16 decodes as UTF-8 with null characters
            raise ValueError("not UTF-8; save it as UTF-8")
        is_table = path.suffix.lower() in (".csv", ".tsv")
        entries = _extract_table_entries(text) if is_table else _extract_text_entries(text)
        _report_possible_title(text, entries)
        keywords = Keywords(strip_markup(entries))
        if not keywords.patterns:
            raise ValueError("it contains no keywords")
    except (ValueError, csv.Error) as error:
        raise EstampageError(f"{path}: {error}") from error
    return keywords


def _report_possible_title(text: str, entries: list[str]) -> None:
    """Log the first line if it is an entry and a blank line separates it from those below."""
    lines = [line.strip(f'{DELIMITERS}" ') for line in text.splitlines()[:4]]
    if list(map(bool, lines)) == [True, False, True, True] and lines[0] in entries:
        logger.warning('%r is read as a keyword; if it is a title, start it with "# "', lines[0])


def _is_header(cell: str, pattern: str = HEADER_PATTERN) -> bool:
    name = unicodedata.normalize("NFC", cell).strip()
    return bool(re.fullmatch(rf"{pattern}\s*{COLON_PATTERN}?", name, re.IGNORECASE))


def _split_content_lines(text: str) -> list[str]:
    """Return the lines of `text` that are neither blank nor comments."""
    lines = text.replace("\ufeff", "").splitlines()
    return [line for line in lines if line.strip() and not re.match(COMMENT_PATTERN, line.strip())]


def _extract_text_entries(text: str) -> list[str]:
    lines = [line.strip() for line in _split_content_lines(text)]
    for line in lines[: min(MAX_HEADER_ROWS, len(lines) - 1)]:
        cells = [cell.strip('" ') for cell in re.split(f"[{DELIMITERS}]", line)]
        has_generic_header = "\t" in line and any(
            _is_header(cell, GENERIC_HEADER_PATTERN) for cell in cells
        )
        if len(cells) > 1 and (has_generic_header or any(map(_is_header, cells))):
            return _extract_table_entries(text)
    entries = []
    for index, line in enumerate(lines):
        if index == 0 and len(lines) > 1 and _is_header(line):
            continue
        content = re.sub(rf"^{HEADER_PATTERN}\s*{COLON_PATTERN}", "", line, flags=re.IGNORECASE)
        if re.search(f"{COLON_PATTERN}$", content):
            logger.warning("%r is read as a heading; quote it if it is a keyword", line)
        else:
            entries += split_entries(content)
    return entries


def _extract_table_entries(text: str) -> list[str]:
    rows = [row for _, row in parse_csv("\n".join(_split_content_lines(text)))]
    filled_rows = [[cell for cell in row if cell.strip()] for row in rows]
    is_single_column = all(len(cells) == 1 for cells in filled_rows)
    if header_position := _find_header(rows):
        row_index, column_index = header_position
        header = rows[row_index][column_index]
        if is_single_column and not _is_header(header):
            logger.warning(
                '%r is read as a header; if it is a keyword, add the header "keyword"', header
            )
        data_rows = rows[row_index + 1 :]
        for row in data_rows:
            if (
                len(rows[row_index]) == column_index + 1
                and "".join(row[column_index + 1 :]).strip()
            ):
                raise ValueError(
                    f"the row {row} has more cells than the header; "
                    "quote a keyword that contains a delimiter, or add the missing header"
                )
        return [row[column_index] for row in data_rows if column_index < len(row)]
    if len(rows) > 1 and not is_single_column:
        raise ValueError('it has several columns; give the one to use the header "keyword"')
    return [cell for cells in filled_rows for cell in cells]


def _find_header(rows: list[list[str]]) -> tuple[int, int] | None:
    """Return the row and column index of the keyword header, or None if there is none.

    A generic header counts only if it has data rows below it and only shorter title rows above it.
    """
    cell_counts = [sum(1 for cell in row if cell.strip()) for row in rows[:MAX_HEADER_ROWS]]
    for pattern in (HEADER_PATTERN, GENERIC_HEADER_PATTERN):
        for row_index, cell_count in enumerate(cell_counts):
            is_plausible = len(rows) > row_index + 1 and all(
                title_count < cell_count for title_count in cell_counts[:row_index]
            )
            if pattern == GENERIC_HEADER_PATTERN and not is_plausible:
                continue
            row = rows[row_index]
            indices = [index for index, cell in enumerate(row) if _is_header(cell, pattern)]
            if len(indices) > 1:
                headers = [row[index] for index in indices]
                raise ValueError(f"it has several keyword columns, {headers}; rename all but one")
            if indices:
                return row_index, indices[0]
    return None
