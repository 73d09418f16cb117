"""A search of the index: candidates, their alignment, and the ranking of the matches."""

import math
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from estampage.errors import EstampageError
from estampage.inference.runtimes.threads import map_in_parallel
from estampage.search.alignment import align_candidates, get_band_width
from estampage.search.candidates import find_candidates
from estampage.search.features import load_weights, select_weight_set
from estampage.search.index import SearchIndex
from estampage.search.symbols import Symbols, encode_query

DEFAULT_LIMIT = 50
DEFAULT_MIN_SCORE = 0.1
MAX_QUERY_LENGTH = 200  # characters
CELLS_PER_BATCH = 150_000  # states of the dynamic program
MIN_CANDIDATE_COUNT = 200
SYMBOLS_PER_CANDIDATE = 200  # a larger text has more chance matches, so more are scored
CANDIDATES_PER_HIT = 4
MAX_MACHINE_SCORE = 1 - 1e-9  # so that an exact match in verified text ranks first


@dataclass(frozen=True)
class Match:
    """An occurrence of a query, in the symbols `start` to `stop` of the page `page_index`."""

    page_index: int
    start: int
    stop: int
    score: float
    is_exact: bool


def find_matches(
    index: SearchIndex,
    query: str,
    *,
    limit: int = DEFAULT_LIMIT,
    min_score: float = DEFAULT_MIN_SCORE,
    exact: bool = False,
) -> list[Match]:
    """Find the most probable occurrences of `query`; see `Searcher.search` for the arguments."""
    if len(query) > MAX_QUERY_LENGTH:
        raise EstampageError(
            f"the query has {len(query)} characters; the limit is {MAX_QUERY_LENGTH}"
        )
    if limit < 1 or not 0 <= min_score <= 1:
        raise EstampageError(
            f"limit={limit}, min_score={min_score}: expected a limit of at least 1, "
            "and a minimum score from 0 to 1"
        )
    symbols = encode_query(query)
    if len(symbols) == 0:
        return []
    batch_size = max(1, CELLS_PER_BATCH // (len(symbols) * get_band_width(symbols)))
    chance_count = min(batch_size, len(index.symbols) // SYMBOLS_PER_CANDIDATE)
    max_count = max(chance_count, CANDIDATES_PER_HIT * limit, MIN_CANDIDATE_COUNT)
    candidate_starts = find_candidates(index, symbols, max_count, exact=exact)
    if len(candidate_starts) == 0:
        return []
    batches = map_in_parallel(
        partial(_score_candidates, index, symbols),
        np.array_split(candidate_starts, math.ceil(len(candidate_starts) / batch_size)),
    )
    starts, stops, scores, is_exact = map(np.concatenate, zip(*batches, strict=True))
    is_eligible = is_exact if exact else is_exact | (scores >= min_score)
    ranked = rank_spans(starts, stops, np.where(is_eligible, scores, -np.inf))
    matches = []
    for candidate in islice(ranked, limit):
        page_index = bisect_right(index.page_starts, starts[candidate]) - 1
        page_start = index.page_starts[page_index]
        start, stop = int(starts[candidate] - page_start), int(stops[candidate] - page_start)
        matches.append(
            Match(page_index, start, stop, float(scores[candidate]), bool(is_exact[candidate]))
        )
    return matches


def rank_spans(starts: NDArray, stops: NDArray, scores: NDArray) -> Iterator[int]:
    """Yield indices by descending score, and then by position.

    A span is skipped if it is empty, its score is minus infinity, or it overlaps a better one.
    """
    covered_positions: set[int] = set()
    order = np.lexsort((starts, -scores))
    for candidate in order[(scores[order] > -np.inf) & (starts[order] < stops[order])].tolist():
        positions = range(starts[candidate], stops[candidate])
        if covered_positions.isdisjoint(positions):
            covered_positions.update(positions)
            yield candidate


def _score_candidates(
    index: SearchIndex, query: Symbols, candidate_starts: NDArray
) -> tuple[NDArray, NDArray, NDArray, NDArray]:
    """Return each candidate's start, stop, probability and whether it is exact."""
    weights = load_weights(select_weight_set(query))
    alignments = align_candidates(index, query, candidate_starts, weights)
    probabilities = np.exp(-np.logaddexp(0, -alignments.log_odds.astype(float)))
    is_certain = alignments.is_exact & alignments.is_verified
    probabilities = np.where(is_certain, 1, np.minimum(probabilities, MAX_MACHINE_SCORE))
    return alignments.starts, alignments.stops, probabilities, alignments.is_exact
