"""The search index: the pages' symbols, with the reader's confidences and alternatives."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from string import ascii_lowercase

import msgspec
import numpy as np
from numpy.typing import NDArray

from estampage.results import Alternative, Region, Result
from estampage.search.symbols import (
    LINE_BREAK,
    PAGE_BREAK,
    SEPARATOR_LIMIT,
    SPACE,
    EncodedText,
    Symbols,
    encode_character,
    encode_text,
    find_line_breaks,
    merge_separators,
)

CERTAIN = 100  # probabilities are stored in percent
VERIFIED = 101  # the confidence of text that a person typed or accepted
WORD_BITS = 64
BITMAP_SYMBOLS = (SPACE, LINE_BREAK, *map(ord, ascii_lowercase))  # ascending

Bitmap = NDArray[np.uint64]  # bit i of word w is position 64 * w + i


class IndexedPage(msgspec.Struct, frozen=True, array_like=True):
    """One page's part of the index. The arrays are bytes, so that pages are joined quickly.

    Attributes:
        image: The image's name.
        accession: The accession number, if any.
        size: The image's width and height in pixels.
        regions: Each region as MessagePack, so that a hit decodes only its own.
        line_starts: The index of each region's text in the page's text, which has a newline after
            each, and then that text's length.
        symbols: uint32, padded to a multiple of `WORD_BITS` with at least one `PAGE_BREAK`.
        confidences: uint8, one per symbol.
        source_indices: int32, one per symbol without the padding, into the page's text.
        bitmaps: uint64 of shape (word count, len(BITMAP_SYMBOLS)): the positions at which each
            symbol is the text or an alternative. That of `SPACE` has all separators.
        alternative_positions: int32 indices into `symbols`, ascending.
        alternative_symbols: uint32, one per alternative.
        alternative_probabilities: uint8, one per alternative.
    """

    image: str
    accession: str | None
    size: tuple[int, int]
    regions: tuple[bytes, ...]
    line_starts: tuple[int, ...]
    symbols: bytes
    confidences: bytes
    source_indices: bytes
    bitmaps: bytes
    alternative_positions: bytes
    alternative_symbols: bytes
    alternative_probabilities: bytes


@dataclass(frozen=True)
class SearchIndex:
    """The arrays of all pages, concatenated after an empty page; see `IndexedPage`.

    Attributes:
        page_starts: The position of each page's first symbol.
        bitmaps: The bitmap of each of `BITMAP_SYMBOLS`.
    """

    page_starts: NDArray[np.int32]
    symbols: Symbols
    confidences: NDArray[np.uint8]
    bitmaps: dict[int, Bitmap]
    alternative_positions: NDArray[np.int32]
    alternative_symbols: Symbols
    alternative_probabilities: NDArray[np.uint8]

    @classmethod
    def from_pages(cls, pages: Sequence[IndexedPage]) -> "SearchIndex":
        """Concatenate `pages`."""
        pages = [index_page(Result(image="", width=0, height=0, model="", regions=())), *pages]

        def join_field(name: str, dtype: str) -> NDArray:
            return np.frombuffer(b"".join([getattr(page, name) for page in pages]), dtype)

        page_starts = np.cumsum(
            [0, *(len(page.confidences) for page in pages[:-1])], dtype=np.int32
        )
        positions = page_starts.repeat([len(page.alternative_probabilities) for page in pages])
        positions += join_field("alternative_positions", "<i4")
        bitmaps = join_field("bitmaps", "<u8").reshape(-1, len(BITMAP_SYMBOLS)).T.copy()
        return cls(
            page_starts[1:],
            join_field("symbols", "<u4"),
            join_field("confidences", "u1"),
            dict(zip(BITMAP_SYMBOLS, bitmaps, strict=True)),
            positions,
            join_field("alternative_symbols", "<u4"),
            join_field("alternative_probabilities", "u1"),
        )


def index_page(result: Result) -> IndexedPage:
    """Index one page.

    A region is verified if it is accepted, the page is checked, or it has no confidence. In any
    other region without character scores, each character has the region's confidence.
    """
    texts = [region.text or "" for region in result.regions]
    line_starts = tuple(accumulate((len(text) + 1 for text in texts), initial=0))
    encoded = encode_text("\n".join(texts))
    bare_regions = [
        msgspec.structs.replace(region, confidence=None, character_scores=None)
        for region in result.regions
    ]
    verified_indices = (
        range(len(texts)) if result.status == "checked" else set(result.accepted_indices)
    )
    regions = [
        bare_regions[index] if index in verified_indices else region
        for index, region in enumerate(result.regions)
    ]
    symbol_count = len(encoded.symbols)
    symbols = np.full((symbol_count // WORD_BITS + 1) * WORD_BITS, PAGE_BREAK, "<u4")
    symbols[:symbol_count] = encoded.symbols
    confidences = np.ones(len(symbols))
    confidences[:symbol_count] = _list_confidences(regions)[encoded.source_indices + 1]

    positions, alternatives, probabilities = _list_alternatives(regions, line_starts, encoded)
    # An alternative that normalizes to the symbol itself, such as é for e, adds to its confidence.
    is_same = alternatives == merge_separators(symbols[positions])
    gains = np.bincount(positions[is_same], probabilities[is_same], len(symbols))
    confidences = np.where(gains > 0, np.minimum(confidences + gains, 1), confidences)
    return IndexedPage(
        result.image,
        result.accession,
        (result.width, result.height),
        tuple(map(msgspec.msgpack.encode, bare_regions)),
        line_starts,
        symbols.tobytes(),
        _encode_percentages(confidences),
        encoded.source_indices.astype("<i4").tobytes(),
        _build_bitmaps(symbols, positions, alternatives).T.tobytes(),
        positions[~is_same].astype("<i4").tobytes(),
        alternatives[~is_same].tobytes(),
        _encode_percentages(probabilities[~is_same]),
    )


def pack_bits(mask: NDArray[np.bool_]) -> Bitmap:
    """Pack the last axis of `mask`, whose length is a multiple of `WORD_BITS`."""
    return np.packbits(mask, axis=-1, bitorder="little").view("<u8")


def _list_confidences(regions: Sequence[Region]) -> NDArray[np.float64]:
    """Return the confidence of each character of the page's text, after one for its start."""
    confidences = [1.0]
    for region in regions:
        if region.character_scores:
            confidences += region.character_scores.confidences
        else:
            confidence = (
                VERIFIED / CERTAIN if region.confidence is None else min(region.confidence, 1)
            )
            confidences += [confidence] * len(region.text or "")
        confidences.append(1.0)
    return np.array(confidences).clip(0, VERIFIED / CERTAIN)


def _list_alternatives(
    regions: Sequence[Region], line_starts: Sequence[int], encoded: EncodedText
) -> tuple[NDArray[np.int64], Symbols, NDArray[np.float64]]:
    """Return the position, symbol and probability of each alternative, by ascending position."""
    character_indices: list[int] = []
    alternatives: list[Alternative] = []
    for line_start, region in zip(line_starts, regions, strict=False):
        if scores := region.character_scores:
            character_indices += [line_start + other.index for other in scores.alternatives]
            alternatives += scores.alternatives
    symbols = np.array([encode_character(other.character) for other in alternatives], "<u4")
    probabilities = np.array([other.probability for other in alternatives]).clip(0, 1)

    # A character's position is that of its letter, or else of its separator, or else -1.
    positions_by_character = np.full(line_starts[-1] + 1, -1)
    positions_by_character[encoded.source_indices] = np.arange(len(encoded.symbols))
    letter_positions = np.flatnonzero(encoded.symbols >= SEPARATOR_LIMIT)
    positions_by_character[encoded.source_indices[letter_positions]] = letter_positions
    positions = positions_by_character[character_indices]
    order = positions.argsort(kind="stable")
    order = order[positions[order] >= 0]
    return positions[order], symbols[order], probabilities[order]


def _build_bitmaps(symbols: Symbols, positions: NDArray, alternatives: Symbols) -> Bitmap:
    bitmap_symbols = np.array(BITMAP_SYMBOLS, np.uint32)
    masks = bitmap_symbols[:, None] == merge_separators(symbols)
    masks[BITMAP_SYMBOLS.index(LINE_BREAK)] = find_line_breaks(symbols)
    rows = np.searchsorted(bitmap_symbols[:-1], alternatives)
    has_bitmap = bitmap_symbols[rows] == alternatives
    masks[rows[has_bitmap], positions[has_bitmap]] = True
    return pack_bits(masks)


def _encode_percentages(probabilities: NDArray) -> bytes:
    return np.rint(probabilities * CERTAIN).astype(np.uint8).tobytes()
