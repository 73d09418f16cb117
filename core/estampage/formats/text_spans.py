"""The positions of a region's words, for the formats that have word boxes."""

import re
from dataclasses import dataclass

from estampage.results import Region


@dataclass(frozen=True)
class TextSpan:
    """A word and its position in a region.

    Attributes:
        text: The word, without whitespace.
        start: The word's left or top end, as a fraction of the region's rectified length.
        stop: Its right or bottom end, likewise. `LineRectifier.get_segment` takes both.
    """

    text: str
    start: float
    stop: float


def get_word_spans(region: Region) -> list[TextSpan]:
    """Locate the whitespace-separated words of a region.

    Args:
        region: Any region. Without an alignment, positions are proportional to character counts.

    Returns:
        The spans in reading order, which runs from 1 to 0 in a right-to-left row and in text that
        is rotated counterclockwise. A region without text has none.
    """
    words = re.finditer(r"\S+", region.text or "")
    return [TextSpan(word[0], *region.locate_text(*word.span())) for word in words]
