"""Word positions from a CTC head's output. Positions are fractions of the line's length."""

import re

import numpy as np
from numpy.typing import NDArray

WordRanges = tuple[tuple[float, float], ...]  # the start and stop of each word, in reading order

# From a word's outermost CTC peak to its edge, in character pitches. It exceeds 0.5 because a peak
# can be off its character's center.
WORD_MARGIN = 0.7


def compute_word_ranges(text: str, positions: NDArray) -> WordRanges:
    """Convert the positions of characters to ranges of words.

    Args:
        text: The decoded text, before its whitespace is normalized.
        positions: The position of each character's CTC peak, in ascending or descending order.

    Returns:
        A range within 0 to 1 for each word, or none if there are fewer than two words. Ranges do
        not overlap.
    """
    words = [word.span() for word in re.finditer(r"\S+", text)]
    if len(words) < 2:
        return ()
    if positions[0] > positions[-1]:
        return mirror_word_ranges(compute_word_ranges(text, 1 - positions))
    first_peaks = positions[[start for start, _ in words]]
    last_peaks = positions[[stop - 1 for _, stop in words]]
    margin = WORD_MARGIN * np.median(np.diff(positions))
    limits = np.clip([0, *(last_peaks[:-1] + first_peaks[1:]) / 2, 1], 0, 1)
    starts = np.clip(first_peaks - margin, limits[:-1], limits[1:])
    stops = np.clip(last_peaks + margin, limits[:-1], limits[1:])
    return tuple(zip(starts.tolist(), stops.tolist(), strict=True))


def mirror_word_ranges(word_ranges: WordRanges) -> WordRanges:
    """Measure `word_ranges` from the line's opposite end, keeping their order."""
    return tuple((1 - stop, 1 - start) for start, stop in word_ranges)
