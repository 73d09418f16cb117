"""Search hits: a match located in its result's regions and image."""

from bisect import bisect_right
from collections.abc import Iterator

import msgspec
import numpy as np

from estampage.keywords import estimate_span_polygon, normalize_character
from estampage.results import Points, Region
from estampage.search.index import IndexedPage
from estampage.search.ranking import Match
from estampage.text import contains_chinese


class SearchHit(msgspec.Struct, frozen=True, rename="camel"):
    """A probable occurrence of a query.

    Attributes:
        key: The image's ID in a project, or the result file's relative path.
        image: The image's name.
        accession: The accession number, if any.
        score: The estimated probability that the query is written there, from 0 to 1.
        is_exact: Whether `text` equals the query after normalization.
        text: The matched text, as it was recognized or corrected.
        before: The text that precedes it in its first region.
        after: The text that follows it in its last region.
        regions: Zero-based indices into `Result.regions`.
        polygons: For each index in `regions`, the polygon of the matched characters, in pixels.
    """

    key: str
    image: str
    accession: str | None
    score: float
    is_exact: bool
    text: str
    before: str
    after: str
    regions: tuple[int, ...]
    polygons: tuple[Points, ...]


def build_hit(match: Match, page: IndexedPage, key: str) -> SearchHit:
    """Locate `match` in the regions and image of `page`, whose `SearchHit.key` is `key`."""
    indices, regions, starts, stops = zip(*_split_by_region(match, page), strict=True)
    spans = list(zip(regions, starts, stops, strict=True))
    texts = [region.text[start:stop] for region, start, stop in spans]
    return SearchHit(
        key=key,
        image=page.image,
        accession=page.accession,
        score=match.score,
        is_exact=match.is_exact,
        text=("" if contains_chinese(texts[0]) else " ").join(texts),
        before=regions[0].text[: starts[0]],
        after=regions[-1].text[stops[-1] :],
        regions=indices,
        polygons=tuple(
            estimate_span_polygon(region, start, stop, page.size) for region, start, stop in spans
        ),
    )


def _split_by_region(match: Match, page: IndexedPage) -> Iterator[tuple[int, Region, int, int]]:
    """Yield each region in which `match` covers text: its index, itself, and that text's range."""
    source_indices = np.frombuffer(page.source_indices, "<i4")
    first, last = source_indices[[match.start, match.stop - 1]].tolist()
    line_starts = page.line_starts
    for index in range(bisect_right(line_starts, first) - 1, bisect_right(line_starts, last)):
        region = msgspec.msgpack.decode(page.regions[index], type=Region)
        text = region.text or ""
        start, stop = (
            max(first - line_starts[index], 0),
            min(last + 1 - line_starts[index], len(text)),
        )
        while stop < len(text) and not normalize_character(text[stop]):  # a combining accent
            stop += 1
        if text[start:stop].strip():
            yield index, region, start, stop
