"""Conversion of text to the symbols that search compares.

A symbol is the code point of a normalized letter or digit, or a separator. A separator stands for
a whole run of spaces, punctuation and line breaks; its value is the union of the run's flags.
Chinese has no word boundaries, so there is no separator between two Chinese characters.
"""

import unicodedata
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from estampage.keywords import DASH_CATEGORY, normalize_character
from estampage.results import UNREADABLE
from estampage.text import EDITORIAL_MARKS, FIRST_CJK_CHARACTER

PAGE_BREAK = 0  # no match crosses it
SPACE, PUNCTUATION, DASH, LINE_BREAK = 1, 2, 4, 8
SEPARATOR_LIMIT = 16  # every separator is below it
FIRST_UNSPACED_SYMBOL = ord(FIRST_CJK_CHARACTER)
SKIPPED_CHARACTERS = EDITORIAL_MARKS + "()[]"  # so that "Imp(erator)" is one word

Symbols = NDArray[np.uint32]


@dataclass(frozen=True)
class EncodedText:
    """The symbols of a text.

    Attributes:
        symbols: The symbols. Outside Chinese, the first and last are separators.
        source_indices: For each symbol, the index of its first character in the text. It is -1 or
            the text's length for a separator that precedes or follows the text.
    """

    symbols: Symbols
    source_indices: NDArray[np.int64]


def encode_text(text: str) -> EncodedText:
    """Convert `text`, whose lines are separated by newlines, to symbols."""
    expansions = list(map(_expand_character, f"\n{text}\n"))
    symbols = np.frombuffer("".join(expansions).encode("utf-32-le"), "<u4")
    lengths = np.fromiter(map(len, expansions), np.int64, len(expansions))
    source_indices = np.repeat(np.arange(-1, len(text) + 1), lengths)

    is_separator = symbols < SEPARATOR_LIMIT
    run_starts = np.flatnonzero(np.append(True, ~(is_separator[1:] & is_separator[:-1])))
    symbols = np.bitwise_or.reduceat(symbols, run_starts)
    is_unspaced = np.concatenate([[True], symbols >= FIRST_UNSPACED_SYMBOL, [True]])
    is_kept = ~(is_separator[run_starts] & is_unspaced[:-2] & is_unspaced[2:])
    return EncodedText(symbols[is_kept], source_indices[run_starts][is_kept])


def encode_query(query: str) -> Symbols:
    """Convert `query` to symbols whose separators are all `SPACE`. Empty if it has no letter."""
    return merge_separators(encode_text(query).symbols)


@cache
def encode_character(character: str) -> int:
    """Return the first letter or digit of `character` as a symbol, or `SPACE` if it has none."""
    symbols = (symbol for symbol in map(ord, _expand_text(character)) if symbol >= SEPARATOR_LIMIT)
    return next(symbols, SPACE)


def merge_separators(symbols: Symbols) -> Symbols:
    """Return a copy of `symbols` in which every separator is `SPACE`."""
    return np.where(find_separators(symbols), np.uint32(SPACE), symbols)


def find_separators(symbols: Symbols) -> NDArray[np.bool_]:
    """Return a mask of the separators in `symbols`."""
    return (symbols != PAGE_BREAK) & (symbols < SEPARATOR_LIMIT)


def find_line_breaks(symbols: Symbols) -> NDArray[np.bool_]:
    """Return a mask of the separators in `symbols` that contain a line break."""
    return (symbols >= LINE_BREAK) & (symbols < SEPARATOR_LIMIT)


def _expand_text(text: str) -> str:
    return "".join(map(_expand_character, text))


@cache
def _expand_character(character: str) -> str:
    if character in SKIPPED_CHARACTERS:
        return ""
    if unicodedata.category(character) == "Cs":  # an undecodable byte of a command line
        return chr(PUNCTUATION)
    return "".join(map(_expand_normalized_character, normalize_character(character)))


def _expand_normalized_character(character: str) -> str:
    category = unicodedata.category(character)
    if character == UNREADABLE:
        return character
    if category[0] in "LNM" or category in ("Co", "Cn"):  # private use has rare Chinese characters
        padding = chr(SPACE) if ord(character) >= FIRST_UNSPACED_SYMBOL else ""
        return padding + character + padding
    if character.isspace():
        return chr(LINE_BREAK if character == "\n" else SPACE)
    return chr(DASH if category == DASH_CATEGORY else PUNCTUATION)
