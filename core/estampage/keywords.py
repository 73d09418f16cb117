"""Keyword search that ignores case, character width, accents and Chinese script variant."""

import os
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from operator import itemgetter

import numpy as np
from msgspec.structs import replace

from estampage.errors import EstampageError
from estampage.imaging.rectification import LineRectifier
from estampage.results import Hit, Points, Region, Result
from estampage.text import contains_chinese, fold_characters

SUBSTITUTIONS = {"œ": "oe", "æ": "ae", "’": "'", "ʼ": "'", "¬": "-", "\N{SOFT HYPHEN}": "-"}  # noqa: RUF001
DASH_CATEGORY = "Pd"  # Unicode general category
IGNORED_CATEGORIES = ("Mn", "Cf")  # combining marks and invisible format characters


@dataclass(frozen=True)
class NormalizedText:
    """Normalized text without spaces or hyphens, with a mapping back to the original lines.

    Attributes:
        text: The normalized characters of all lines, concatenated.
        source_positions: For each character of `text`, its line index and its index in that line.
        space_indices: Indices into `text` that follow a space or hyphen within a line.
        line_start_indices: Indices into `text` at which a line starts.
    """

    text: str
    source_positions: list[tuple[int, int]]
    space_indices: set[int]
    line_start_indices: set[int]

    @classmethod
    def from_lines(cls, lines: Iterable[str]) -> "NormalizedText":
        """Normalize and concatenate `lines`."""
        characters: list[str] = []
        source_positions, space_indices, line_start_indices = [], set(), set()
        for line_index, line in enumerate(lines):
            line_start_indices.add(len(characters))
            for character_index, original in enumerate(line):
                for character in normalize_character(original):
                    if character.isspace() or unicodedata.category(character) == DASH_CATEGORY:
                        space_indices.add(len(characters))
                    else:
                        characters.append(character)
                        source_positions.append((line_index, character_index))
        space_indices -= line_start_indices
        return cls("".join(characters), source_positions, space_indices, line_start_indices)

    def find_matches(self, keyword: "NormalizedText") -> Iterator[range]:
        """Yield the index range in `text` of each non-overlapping occurrence of `keyword`.

        Alphabetic keywords match whole words only. A match may contain a line break anywhere, but
        a space between letters only where `keyword` has one.
        """
        start = self.text.find(keyword.text)
        while start >= 0:
            span = range(start, start + len(keyword.text))
            is_whole_word = not self._is_inside_word(start) and not self._is_inside_word(span.stop)
            space_offsets = {
                index - start
                for index in span[1:]
                if index in self.space_indices and self._is_between_letters(index)
            }
            is_match = is_whole_word and space_offsets <= keyword.space_indices
            if is_match:
                yield span
            start = self.text.find(keyword.text, span.stop if is_match else start + 1)

    def _is_between_letters(self, index: int) -> bool:
        """Return whether the characters at `index - 1` and `index` are non-Chinese alphanumeric."""
        pair = self.text[max(0, index - 1) : index + 1]
        return len(pair) == 2 and pair.isalnum() and not contains_chinese(pair)

    def _is_inside_word(self, index: int) -> bool:
        follows_separator = index in self.space_indices or index in self.line_start_indices
        return self._is_between_letters(index) and not follows_separator


class Keywords:
    """A list of keywords to search for in recognized text.

    Matching ignores case, character width, accents, and the difference between simplified and
    traditional Chinese. A match may span several regions.

    Args:
        words: The keywords. Blank ones and duplicates after normalization are dropped.

    Attributes:
        patterns: The normalized form of each keyword, keyed by the keyword as given.

    Raises:
        EstampageError: If `words` is a single string or a path.

    Example:
        >>> result = estampage.load(read=True).detect("stele.jpg")
        >>> hits = estampage.Keywords(["龍門", "Saint-Denis"]).review(result).hits
    """

    def __init__(self, words: Iterable[str]) -> None:
        if isinstance(words, str | os.PathLike):
            raise EstampageError(
                f"words={words!r}: give keywords as a list; read_keywords reads one from a file"
            )
        self.patterns: dict[str, NormalizedText] = {}
        seen_keys = set()
        for word in map(str.strip, words):
            pattern = NormalizedText.from_lines([word])
            key = (pattern.text, *sorted(pattern.space_indices))
            if pattern.text and key not in seen_keys:
                seen_keys.add(key)
                self.patterns[word] = pattern

    def review(self, result: Result) -> Result:
        """Search a result's text for the keywords.

        Args:
            result: A result whose regions all have text.

        Returns:
            A copy of `result` with `hits` set to the matches, in reading order.

        Raises:
            EstampageError: If a region's `text` is None.
        """
        if any(region.text is None for region in result.regions):
            raise EstampageError("keywords need a result that has been read")
        page_text = NormalizedText.from_lines(region.text or "" for region in result.regions)
        matches = [
            (span, keyword)
            for keyword, pattern in self.patterns.items()
            for span in page_text.find_matches(pattern)
        ]
        matches.sort(key=lambda match: match[0].start)
        hits = tuple(
            _build_hit(keyword, page_text.source_positions[span.start : span.stop], result)
            for span, keyword in matches
        )
        return replace(result, hits=hits)


@cache
def normalize_character(character: str) -> str:
    """Return the zero or more characters as which `character` is compared in a search."""
    substituted = SUBSTITUTIONS.get(character.lower(), character)
    decomposed = unicodedata.normalize("NFKD", substituted.casefold())
    base_characters = (
        part for part in decomposed if unicodedata.category(part) not in IGNORED_CATEGORIES
    )
    return "".join(fold_characters(base_characters))


def _build_hit(keyword: str, source_positions: list[tuple[int, int]], result: Result) -> Hit:
    region_indices, texts, polygons = [], [], []
    for region_index, positions in groupby(source_positions, key=itemgetter(0)):
        character_indices = [character_index for _, character_index in positions]
        start, stop = character_indices[0], character_indices[-1] + 1
        region = result.regions[region_index]
        region_indices.append(region_index)
        texts.append((region.text or "")[start:stop])
        polygons.append(estimate_span_polygon(region, start, stop, (result.width, result.height)))
    separator = "" if contains_chinese(keyword) else " "
    return Hit(keyword, separator.join(texts), tuple(region_indices), tuple(polygons))


def estimate_span_polygon(
    region: Region, start: int, stop: int, image_size: tuple[int, int]
) -> Points:
    """Locate `region.text[start:stop]` in an image of `image_size`, its width and height."""
    fractions = region.locate_text(start, stop)
    corners = LineRectifier.from_region(region).get_segment(*fractions)
    return tuple((x, y) for x, y in np.rint(corners).clip(0, image_size).astype(int).tolist())
