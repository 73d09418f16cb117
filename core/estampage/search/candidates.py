"""The first stage of a search: find the positions that are a few edits from the query.

This is Wu and Manber's bit-parallel algorithm, transposed so that each bit is a position in the
text. A position matches its own symbol and the reader's alternatives.
"""

from collections.abc import Iterator, Sequence
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from estampage.search.index import WORD_BITS, Bitmap, SearchIndex, pack_bits
from estampage.search.symbols import LINE_BREAK, SPACE, Symbols, find_separators

MAX_SEED_LENGTH = 14  # with edits, only this many symbols of a longer query are compared
MAX_EDIT_COUNT = 5
COMMON_SEED_DIVISOR = 4  # a seed is common if its exact matches fill 1/4 of the candidates
CHUNK_WORD_COUNT = 4096  # so that a chunk's bitmaps stay in the processor's cache


def find_candidates(
    index: SearchIndex, query: Symbols, max_count: int, *, exact: bool = False
) -> NDArray[np.int64]:
    """Find approximate occurrences of a query.

    Args:
        index: The text.
        query: The query's symbols.
        max_count: The maximum number of candidates. Those with fewer edits are preferred, and then
            the earlier ones.
        exact: Whether to allow no edit and no alternative. Line breaks are skipped in any case.

    Returns:
        The approximate position of each occurrence's first symbol, ascending.
    """
    get_bitmap = cache(partial(_get_bitmap, index, exact=exact))
    line_breaks = index.bitmaps[LINE_BREAK]
    seed_length = len(query) if exact else min(len(query), MAX_SEED_LENGTH)
    last_start = len(query) - seed_length
    # A phrase may start with a common formula, so the seed is its first part that is rare.
    for seed_start in (*range(0, last_start, seed_length), last_start):
        seed = [get_bitmap(symbol) for symbol in query[seed_start:][:seed_length].tolist()]
        common_count = max_count // COMMON_SEED_DIVISOR
        if (
            seed_start == last_start
            or len(_find_ends(seed, line_breaks, 0, common_count)) < common_count
        ):
            break
    max_edit_count = 0 if exact else min(seed_length // 2, MAX_EDIT_COUNT)
    ends = _find_ends(seed, line_breaks, max_edit_count, max_count)
    return np.sort(ends) + 1 - seed_length - seed_start


def _find_ends(
    seed: Sequence[Bitmap], line_breaks: Bitmap, max_edit_count: int, max_count: int
) -> NDArray[np.int64]:
    """Return the first `max_count` positions at which `seed` ends, by ascending edit count."""
    ends_by_edit_count = [np.empty(0, np.int64)] * (max_edit_count + 1)
    overlap_word_count = 2 * len(seed) // WORD_BITS + 1
    for first_word in range(0, len(line_breaks), CHUNK_WORD_COUNT):
        chunk = slice(max(0, first_word - overlap_word_count), first_word + CHUNK_WORD_COUNT)
        levels = _generate_new_ends([bitmap[chunk] for bitmap in seed], line_breaks[chunk])
        remaining_count = max_count
        for edit_count, ends in enumerate(ends_by_edit_count):
            remaining_count -= len(ends)
            if remaining_count <= 0:  # candidates with more edits would be dropped
                break
            new_ends = _list_positions(next(levels)[first_word - chunk.start :], remaining_count)
            ends_by_edit_count[edit_count] = np.concatenate(
                [ends, new_ends + first_word * WORD_BITS]
            )
            remaining_count -= len(new_ends)
    return np.concatenate(ends_by_edit_count)[:max_count]


def _generate_new_ends(seed: Sequence[Bitmap], line_breaks: Bitmap) -> Iterator[Bitmap]:
    """Yield the positions at which `seed`, a bitmap per symbol, ends with 0, 1, 2, ... edits."""
    everywhere = np.full_like(line_breaks, np.iinfo(np.uint64).max)
    # For each prefix of the seed: where it ends, and the positions that follow those.
    ends, next_positions = [everywhere], [everywhere]
    for bitmap in seed:
        ends.append(next_positions[-1] & bitmap)
        following = _shift_forward(ends[-1])
        next_positions.append(following | _shift_forward(following & line_breaks))
    yield ends[-1]
    for edit_count in range(1, len(seed) + 1):
        previous_ends, previous_next = ends, next_positions
        ends, next_positions = [everywhere] * (edit_count + 1), [everywhere] * (edit_count + 1)
        for length in range(edit_count + 1, len(seed) + 1):
            prefix_ends = next_positions[-1] & seed[length - 1]
            prefix_ends |= previous_next[length - 1]  # substitution
            prefix_ends |= previous_ends[length - 1]  # deletion
            prefix_ends |= previous_next[length]  # insertion
            ends.append(prefix_ends)
            next_positions.append(_shift_forward(prefix_ends))
        # The neighbors of a match are the same match with one more edit.
        yield ends[-1] & ~_dilate(previous_ends[-1])


def _get_bitmap(index: SearchIndex, symbol: int, *, exact: bool) -> Bitmap:
    if symbol in index.bitmaps and not exact:
        return index.bitmaps[symbol]
    mask = find_separators(index.symbols) if symbol == SPACE else index.symbols == symbol
    if not exact:
        mask[index.alternative_positions[index.alternative_symbols == symbol]] = True
    return pack_bits(mask)


def _shift_forward(bitmap: Bitmap) -> Bitmap:
    shifted = bitmap << 1
    shifted[1:] |= bitmap[:-1] >> WORD_BITS - 1
    return shifted


def _dilate(bitmap: Bitmap) -> Bitmap:
    dilated = bitmap | _shift_forward(bitmap) | bitmap >> 1
    dilated[:-1] |= bitmap[1:] << WORD_BITS - 1
    return dilated


def _list_positions(bitmap: Bitmap, max_count: int) -> NDArray[np.int64]:
    word_indices = np.flatnonzero(bitmap)[:max_count]
    bits = np.flatnonzero(np.unpackbits(bitmap[word_indices].view(np.uint8), bitorder="little"))
    return (word_indices[bits // WORD_BITS] * WORD_BITS + bits % WORD_BITS)[:max_count]
