"""The markup of typed and pasted keyword lists: separators, quotes, bullets and numbering."""

import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

logger = logging.getLogger(__name__)

SEPARATORS = "\t,;，；、"  # noqa: RUF001
QUOTE_PAIRS = ('""', "“”", "„“", "«»", "「」", "『』", "''", "‘’", "``", "**")  # noqa: RUF001
QUOTED_PATTERN = "|".join(
    f"{re.escape(pair[0])}[^{re.escape(pair)}]*{re.escape(pair[1])}" for pair in QUOTE_PAIRS
)
# U+F0B7 and U+F0A7 are Word's bullets in the Symbol and Wingdings fonts.
BULLET_PATTERN = r"(?:[•◦▪▫‣·●○■□►➢✓・\uf0b7\uf0a7①-⑳]|(?:[-–—*+>]|\[[ x]\]|\(?[a-z]\))\s)\s*"  # noqa: RUF001
NUMERAL = r"[\d一二三四五六七八九十]"
NUMBERING_PATTERN = (
    rf"[(（]?(?P<number>\d{{1,3}}|{NUMERAL})"  # noqa: RUF001
    rf"(?:[.．)）]\s+|(?:[.．)）、\t]|\s+[-–]\s)\s*(?!{NUMERAL}))(?=\S)"  # noqa: RUF001
)
ENTRY_PATTERN = re.compile(
    rf"\s*((?:{BULLET_PATTERN}|{NUMBERING_PATTERN})?"
    rf"(?:(?:{QUOTED_PATTERN})(?= *(?:[{SEPARATORS}]|$))|[^{SEPARATORS}]+))"
)


def split_entries(line: str) -> list[str]:
    """Split `line` at the separators that are not in quotes or part of a bullet or number."""
    if re.fullmatch(r"""\[\s*["'].*["']\s*\]""", line):  # a JSON or Python list
        line = line[1:-1]
    return [match[1] for match in ENTRY_PATTERN.finditer(line)]


def strip_markup(entries: Sequence[str]) -> list[str]:
    """Remove each entry's bullet or number, and then its quotes. Quoted text is kept verbatim.

    Raises:
        ValueError: If an entry starts with a number that is not part of a sequence, as "14. Juli".
    """
    entries = [re.sub(f"^(?:{BULLET_PATTERN})+", "", entry.strip()) for entry in entries]
    matches = [re.match(NUMBERING_PATTERN, entry) for entry in entries]
    numbers = Counter(_parse_number(match["number"]) for match in matches if match)
    keywords = []
    for entry, match in zip(entries, matches, strict=True):
        if match:
            number = _parse_number(match["number"])
            if number != 1 and number - 1 not in numbers and number + 1 not in numbers:
                raise ValueError(
                    f"{match[0]!r} in {entry!r} may be list numbering or part of the keyword; "
                    f"remove the number, or write “{entry}”"
                )
            if len(numbers) == numbers[1] == 1:
                logger.warning(
                    "%r in %r is read as list numbering; to keep it, write “%s”",
                    match[0],
                    entry,
                    entry,
                )
        keywords.append(_strip_quotes(entry[match.end() :] if match else entry))
    return keywords


def _parse_number(numeral: str) -> int:
    return int(numeral if numeral.isdecimal() else unicodedata.numeric(numeral))


def _strip_quotes(entry: str) -> str:
    for _ in range(2):  # Markdown's bold markers are doubled
        if len(entry) > 1 and entry[0] + entry[-1] in QUOTE_PAIRS:
            entry = entry[1:-1].strip()
    return entry.strip('"') if entry.count('"') == 1 else entry
