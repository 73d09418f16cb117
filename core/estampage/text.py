"""Text normalization shared by recognition, metrics and keyword search."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from typing import Any

CHINESE_RUN_PATTERN = "[〇㐀-鿿豈-﫿\U00020000-\U0003ffff]+"
EDITORIAL_MARKS = "^<>"  # transcriptions mark superscripts and deletions with these
FIRST_CJK_CHARACTER = "\u2e80"  # the start of the CJK Radicals Supplement block

_EDITORIAL_MARK_TABLE = str.maketrans("", "", EDITORIAL_MARKS)


def contains_chinese(text: str) -> bool:
    """Return whether `text` has at least one Chinese character."""
    return re.search(CHINESE_RUN_PATTERN, text) is not None


def strip_editorial_marks(text: str) -> str:
    """Return `text` in Unicode NFC form, without the characters in `EDITORIAL_MARKS`."""
    return unicodedata.normalize("NFC", text).translate(_EDITORIAL_MARK_TABLE)


def to_traditional(text: str) -> str:
    """Convert simplified Chinese in `text` to traditional characters (Taiwan standard)."""
    return str(_load_converter("s2tw").convert(text))


def to_simplified(text: str) -> str:
    """Convert traditional Chinese in `text` to simplified characters."""
    return str(_load_converter("t2s").convert(text))


def fold_characters(characters: Iterable[str]) -> list[str]:
    """Map each of `characters` to its lowercase or simplified Chinese form.

    Characters are converted independently, so the output has exactly one for each input.
    """
    return [_fold_character(character) for character in characters]


@cache
def _fold_character(character: str) -> str:
    folded = to_simplified(character) if character >= FIRST_CJK_CHARACTER else character.lower()
    return folded[0]


@cache
def _load_converter(config_name: str) -> Any:
    import opencc

    return opencc.OpenCC(config_name)
