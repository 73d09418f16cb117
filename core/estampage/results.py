"""Data types for detection and recognition results.

The field names of `Result` and of the structs that it contains are the keys of the result file.
"""

import re
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args
from unicodedata import east_asian_width

import msgspec
import numpy as np

from estampage.gardiner import get_gardiner_code
from estampage.geometry import Polygon

Level = Literal["line", "word", "character"]
LEVELS: tuple[Level, ...] = get_args(Level)
Direction = Literal["top-to-bottom", "left-to-right", "right-to-left"]
DIRECTIONS: tuple[Direction, ...] = get_args(Direction)
SignScript = Literal["hieroglyphs", "oracle"]  # the scripts that are read sign by sign
SIGN_SCRIPTS: tuple[SignScript, ...] = get_args(SignScript)
Rotation = Literal[0, 90, 180, 270]
ROTATIONS: tuple[Rotation, ...] = get_args(Rotation)
ReviewStatus = Literal["new", "in-progress", "checked"]
REVIEW_STATUSES: tuple[ReviewStatus, ...] = get_args(ReviewStatus)
Points = tuple[tuple[int, int], ...]  # polygon vertices as (x, y), in pixels
PROBABILITY_DECIMALS = 2  # in `CharacterScores`

UNREADABLE = "\N{REPLACEMENT CHARACTER}"
"""The placeholder in `Region.text` for an unrecognized character or a whole unrecognized line.

Example:
    >>> legible = [region for region in result.regions if region.text != estampage.UNREADABLE]
"""


class Alignment(msgspec.Struct, frozen=True):
    """The positions of a region's words, from the reader's CTC output.

    Attributes:
        word_ranges: The start and stop of each word of `Region.text.split()`, as fractions of the
            region's length from its left or top.
        checksum: The CRC-32 of the polygon, rotation, direction and text that were aligned.
    """

    word_ranges: tuple[tuple[float, float], ...]
    checksum: int


class Alternative(msgspec.Struct, frozen=True, array_like=True):
    """Another reading of one character, stored as `[index, character, probability]`.

    Attributes:
        index: The index into `Region.text` of the character that it would replace.
        character: The replacement.
        probability: The probability that the replacement is correct, from 0 to 1.
    """

    index: int
    character: str
    probability: float

    @property
    def code(self) -> str | None:
        """The Gardiner code of `character`, if it is a hieroglyph."""
        return get_gardiner_code(self.character)


class CharacterScores(msgspec.Struct, frozen=True):
    """The reader's confidence in each character of a region's text, and its next-best readings.

    Attributes:
        confidences: For each code point of `Region.text`, the probability that it is correct.
        alternatives: By ascending index, then by descending probability. A confident character
            has none.
        checksum: The CRC-32 of the text that was scored.
    """

    confidences: tuple[float, ...]
    alternatives: tuple[Alternative, ...]
    checksum: int

    def get_alternatives(self, index: int) -> tuple[Alternative, ...]:
        """Return the alternatives to `Region.text[index]`, the most probable first."""
        return tuple(alternative for alternative in self.alternatives if alternative.index == index)

    def matches_text(self, text: str) -> bool:
        """Return whether these scores were computed for `text`."""
        return (
            self.checksum == zlib.crc32(_encode_text(text))
            and len(self.confidences) == len(text)
            and all(0 <= alternative.index < len(text) for alternative in self.alternatives)
        )


class Region(msgspec.Struct, frozen=True):
    """A detected line, word or character, with its text if it has been recognized.

    Attributes:
        polygon: Vertices as (x, y) in pixels of the upright original, clockwise from the top left.
        score: Detection confidence, from 0 to 1. Comparable only within one model.
        level: "line", "word" or "character".
        direction: "top-to-bottom", "left-to-right" or "right-to-left".
        text: The transcription in reading order, or None if recognition has not run.
        confidence: Recognition confidence, from 0 to 1, or None if recognition has not run.
        alignment: The words' positions, if the reader found several words. It becomes None when
            the polygon, rotation, direction or text changes, in Python or in a result file.
        character_scores: Each character's confidence and alternatives, if a reader gave the text.
            It becomes None when the text changes.
        rotation: The clockwise angle of the text in the image: 0, 90, 180 or 270 degrees.
            `direction` and `alignment` describe the text once it is upright.
        code: The Gardiner code, such as "G17", if `text` is one hieroglyph. It follows `text`.
        line_index: The zero-based column or row of a hieroglyph that a reader has ordered.

    Example:
        >>> polygon = ((412, 80), (470, 80), (470, 905), (412, 905))
        >>> estampage.Region(polygon, 0.97, "line", "top-to-bottom").points.shape
        (4, 2)
    """

    polygon: Points
    score: float
    level: Level
    direction: Direction
    text: str | None = None
    confidence: float | None = None
    alignment: Alignment | None = None
    character_scores: CharacterScores | None = None
    rotation: Rotation = 0
    code: str | None = None
    line_index: int | None = None

    def __post_init__(self) -> None:
        """Update the derived fields. msgspec also calls this after decoding and `replace`."""
        msgspec.structs.force_setattr(self, "code", get_gardiner_code(self.text))
        if self.alignment and (
            self.alignment.checksum != self._compute_checksum()
            or len(self.alignment.word_ranges) != len((self.text or "").split())
        ):
            msgspec.structs.force_setattr(self, "alignment", None)
        if self.character_scores and not self.character_scores.matches_text(self.text or ""):
            msgspec.structs.force_setattr(self, "character_scores", None)

    @property
    def points(self) -> Polygon:
        """The polygon as a float32 array of shape (N, 2)."""
        return np.array(self.polygon, np.float32)

    @property
    def candidates(self) -> tuple[Alternative, ...]:
        """A single character's readings, the most probable first, with its text unless unreadable.

        It is empty unless the level is "character" and a reader gave the text.
        """
        scores, text = self.character_scores, self.text or ""
        if self.level != "character" or not scores or len(text) != 1:
            return ()
        if text == UNREADABLE:
            return scores.alternatives
        return Alternative(0, text, scores.confidences[0]), *scores.alternatives

    def attach_alignment(self, word_ranges: tuple[tuple[float, float], ...]) -> "Region":
        """Return a copy whose `alignment` has `word_ranges`; see `Alignment`."""
        alignment = Alignment(word_ranges, self._compute_checksum())
        return msgspec.structs.replace(self, alignment=alignment)

    def attach_character_scores(
        self, confidences: Iterable[float], alternatives: Iterable[Alternative] = ()
    ) -> "Region":
        """Return a copy with `character_scores` for its text, rounded to `PROBABILITY_DECIMALS`."""
        scores = CharacterScores(
            tuple(_round_probability(confidence) for confidence in confidences),
            tuple(
                Alternative(other.index, other.character, _round_probability(other.probability))
                for other in alternatives
            ),
            zlib.crc32(_encode_text(self.text or "")),
        )
        return msgspec.structs.replace(self, character_scores=scores)

    def locate_text(self, start: int, stop: int) -> tuple[float, float]:
        """Find the position of `text[start:stop]` along the region.

        Positions are interpolated between the word boundaries of `alignment` or, without one,
        between the region's ends. A full-width character counts as two letters.

        Args:
            start: The index of the first character.
            stop: The index after the last character.

        Returns:
            Two ascending fractions of the region's length from its left or top.
        """
        text = self.text or ""
        widths = [2 if east_asian_width(character) in ("W", "F") else 1 for character in text]
        offsets = np.cumsum([0, *widths])
        if self.alignment:
            index_ranges = [word.span() for word in re.finditer(r"\S+", text)]
            fractions = np.array(self.alignment.word_ranges)
            is_reversed = fractions[0].sum() > fractions[-1].sum()
        else:
            index_ranges = [(len(text) - len(text.lstrip()), len(text.rstrip()))]
            fractions = np.array([(0.0, 1.0)])
            is_reversed = self.direction == "right-to-left"
        boundaries = (fractions[:, ::-1] if is_reversed else fractions).ravel()
        ends = np.interp(offsets[[start, stop]], offsets[np.ravel(index_ranges)], boundaries)
        return float(ends.min()), float(ends.max())

    def _compute_checksum(self) -> int:
        content = _encode_text(f"{self.rotation or ''}{self.direction} {self.text}")
        return zlib.crc32(self.points.astype("<f4").tobytes() + content)


class Hit(msgspec.Struct, frozen=True):
    """One occurrence of a keyword, which may span several regions.

    Attributes:
        keyword: The keyword as the user typed it.
        text: The recognized text that matched.
        regions: Zero-based indices into `Result.regions`.
        polygons: For each index in `regions`, the polygon of the matched characters, in pixels.

    Example:
        >>> for hit in estampage.Keywords(["龍門"]).review(result).hits:
        ...     print(hit.keyword, [result.regions[index].text for index in hit.regions])
    """

    keyword: str
    text: str
    regions: tuple[int, ...]
    polygons: tuple[Points, ...]


class Canvas(msgspec.Struct, frozen=True):
    """The IIIF canvas of an image. `width` and `height` are in canvas units, not pixels.

    If the image covers part of the canvas, `id` ends in `#xywh=X,Y,W,H`, and the size is W by H.
    """

    id: str
    width: int
    height: int


class Result(msgspec.Struct, frozen=True, kw_only=True):
    """The detection and recognition output for one image. Immutable.

    Attributes:
        format_version: The version of the result file's schema.
        image: The image's file name, or its path relative to the input directory.
        width: Width of the upright original, in pixels.
        height: Height of the upright original, in pixels.
        model: The detection model's name.
        regions: The detected regions, in reading order.
        reader: The recognition model's name, or None if recognition has not run.
        main_keywords: Keywords extracted from the text, or None if recognition has not run.
        hits: Matches of the user's keywords, or None if no keywords were given.
        accession: The museum's accession number for the object.
        canvas: The IIIF canvas, if the image came from a manifest.
        status: The review status, if the result was exported from a project.
        image_sha256: The SHA-256 digest of the image's file, if known. It identifies the image on
            import.
        accepted_indices: The indices into `regions` of those that a person has accepted.

    Example:
        >>> import msgspec
        >>> result = estampage.load().detect("stele.jpg")
        >>> result = msgspec.structs.replace(result, accession="1931.4")
    """

    format_version: Literal[1] = 1
    image: str
    width: int
    height: int
    model: str
    regions: tuple[Region, ...]
    reader: str | None = None
    main_keywords: tuple[str, ...] | None = None
    hits: tuple[Hit, ...] | None = None
    accession: str | None = None
    canvas: Canvas | None = None
    status: ReviewStatus | None = None
    image_sha256: str | None = None
    accepted_indices: tuple[int, ...] = ()


@dataclass(frozen=True)
class PageResult:
    """A result with the path of its source image, if known."""

    result: Result
    path: Path | None = None


@dataclass(frozen=True)
class Detection:
    """A decoder's output polygon, before clipping to the image and sorting into reading order."""

    polygon: Polygon
    score: float
    text: str | None = None


def _encode_text(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def _round_probability(probability: float) -> float:
    return round(float(probability), PROBABILITY_DECIMALS)
