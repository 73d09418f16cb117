"""The second stage of a search: align the query with each candidate, by weighted edit distance.

The dynamic program runs on all candidates at once, in a band around the diagonal. In the state
(row, offset), `row` query symbols and `row + offset` symbols of the candidate's window are used.
"""

from dataclasses import dataclass, fields

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from estampage.search import features
from estampage.search.features import DELETION, INSERTION, SUBSTITUTION, Cells
from estampage.search.index import VERIFIED, SearchIndex
from estampage.search.symbols import PAGE_BREAK, SEPARATOR_LIMIT, Symbols, find_line_breaks

MIN_BAND_RADIUS = 3  # symbols
SYMBOLS_PER_BAND_STEP = 10  # the radius grows by 1 for this many symbols of the query
FORBIDDEN = -1e4  # log-odds


@dataclass(frozen=True)
class Alignments:
    """The best alignment of the query with each of N candidates.

    Attributes:
        log_odds: (N,) the log-odds that the query is written there.
        starts: (N,) the position in the index of the first letter that the alignment covers.
        stops: (N,) the position after the last one. It is not above the start if there is none.
        is_exact: (N,) whether the only edits are skipped line breaks.
        is_verified: (N,) whether a person typed or accepted all the covered letters.
        owners: (S,) for each step of all alignments, the index of its candidate.
        operations: (S,) each step's `SUBSTITUTION` (or match), `INSERTION` or `DELETION`.
        cells: (S,) each step's symbols.
    """

    log_odds: NDArray[np.float32]
    starts: NDArray[np.int64]
    stops: NDArray[np.int64]
    is_exact: NDArray[np.bool_]
    is_verified: NDArray[np.bool_]
    owners: NDArray[np.int64]
    operations: NDArray[np.int8]
    cells: Cells


def get_band_width(query: Symbols) -> int:
    """Return the number of offsets per row. The time is proportional to it."""
    return 2 * (MIN_BAND_RADIUS + len(query) // SYMBOLS_PER_BAND_STEP) + 1


def align_candidates(
    index: SearchIndex, query: Symbols, candidate_starts: NDArray, weights: NDArray[np.float32]
) -> Alignments:
    """Align `query` with the text near each position of `candidate_starts`, under `weights`."""
    window_starts = candidate_starts - get_band_width(query) // 2
    cells = _gather_cells(index, query, window_starts)
    operation_weights = {
        operation: np.asarray(
            sum(weights.take(indices) for indices in features.list_features(cells, operation))
        )
        for operation in (SUBSTITUTION, INSERTION, DELETION)
    }
    for operation in (SUBSTITUTION, INSERTION):
        operation_weights[operation][cells.symbols == PAGE_BREAK] = FORBIDDEN
    final_scores, choices = _run_viterbi(*operation_weights.values())
    rows, offsets, owners, operations = _trace_back(choices, final_scores.argmax(axis=0))

    steps = Cells(
        *(
            np.broadcast_to(getattr(cells, field.name), cells.symbols.shape)[rows, offsets, owners]
            for field in fields(Cells)
        )
    )
    candidate_count = len(candidate_starts)
    is_letter = (operations != DELETION) & (steps.symbols >= SEPARATOR_LIMIT)
    is_boundary = np.isin(steps.roles, (features.START_BOUNDARY, features.END_BOUNDARY))
    is_letter &= ~(is_boundary & (operations == SUBSTITUTION))
    is_letter &= final_scores.max(axis=0)[owners] > FORBIDDEN / 2
    letter_positions = (window_starts[owners] + rows + offsets)[is_letter]
    starts, stops = np.full(candidate_count, len(index.symbols)), np.zeros(candidate_count, int)
    np.minimum.at(starts, owners[is_letter], letter_positions)
    np.maximum.at(stops, owners[is_letter], letter_positions + 1)
    is_edit = np.where(operations == SUBSTITUTION, ~steps.is_match, True)
    is_edit &= ~((operations == INSERTION) & find_line_breaks(steps.symbols))
    is_unverified = is_letter & (steps.confidences != VERIFIED)
    return Alignments(
        final_scores.max(axis=0) + weights[features.get_length_feature(query)],
        starts,
        stops,
        np.bincount(owners[is_edit], minlength=candidate_count) == 0,
        np.bincount(owners[is_unverified], minlength=candidate_count) == 0,
        owners,
        operations,
        steps,
    )


def _gather_cells(index: SearchIndex, query: Symbols, window_starts: NDArray) -> Cells:
    """Return the cells of all states, of shape (query length, band width, candidate count)."""
    band_width = get_band_width(query)
    window_length = len(query) + band_width - 1
    positions = window_starts + np.arange(-1, window_length)[:, None]
    symbols = index.symbols.take(positions[1:], mode="clip")  # both ends are page breaks
    confidences = index.confidences.take(positions, mode="clip")

    def view_as_band(windows: NDArray) -> NDArray:
        return sliding_window_view(windows, band_width, axis=0).swapaxes(1, 2)

    return Cells(
        query_symbols=query[:, None, None],
        roles=features.assign_roles(query)[:, None, None],
        symbols=view_as_band(symbols),
        confidences=view_as_band(confidences[1:]),
        previous_confidences=view_as_band(confidences[:-1]),
        alternatives=_gather_alternatives(index, query, window_starts),
        contexts=confidences.mean(axis=0).astype(int),
    )


def _gather_alternatives(index: SearchIndex, query: Symbols, window_starts: NDArray) -> NDArray:
    """Return the probability of each row's query symbol as an alternative, in each state."""
    band_width = get_band_width(query)
    window_stops = window_starts + len(query) + band_width - 1
    # With another dtype, searchsorted would convert the index's whole array.
    bounds = np.array([window_starts, window_stops], index.alternative_positions.dtype)
    firsts, stops = np.searchsorted(index.alternative_positions, bounds)
    counts = stops - firsts
    owners = np.repeat(np.arange(len(counts)), counts)
    entries = np.arange(len(owners)) + (firsts - (np.cumsum(counts) - counts))[owners]
    rows, matching = np.nonzero(query[:, None] == index.alternative_symbols[entries])
    owners, entries = owners[matching], entries[matching]
    offsets = index.alternative_positions[entries] - window_starts[owners] - rows
    is_in_band = (offsets >= 0) & (offsets < band_width)
    probabilities = np.zeros((len(query), band_width, len(counts)), np.int16)
    states = rows[is_in_band], offsets[is_in_band], owners[is_in_band]
    np.add.at(probabilities, states, index.alternative_probabilities[entries[is_in_band]])
    return probabilities


def _run_viterbi(
    substitutions: NDArray, insertions: NDArray, deletions: NDArray
) -> tuple[NDArray[np.float32], NDArray[np.int8]]:
    """Return the last row's scores, and the operation that leads to each state after row 0.

    Each argument has the weights of leaving each state by that operation.
    """
    row_count, band_width, candidate_count = substitutions.shape
    scores = np.zeros((band_width, candidate_count), np.float32)
    choices = np.full(substitutions.shape, SUBSTITUTION, np.int8)
    for row in range(row_count):
        after_deletion = scores[1:] + deletions[row, 1:]
        scores = scores + substitutions[row]
        choices[row, :-1][after_deletion > scores[:-1]] = DELETION
        np.maximum(scores[:-1], after_deletion, out=scores[:-1])
        if row + 1 < row_count:
            # With prefix sums, any run of insertions is one running maximum.
            costs = np.zeros_like(scores)
            np.cumsum(insertions[row + 1, :-1], axis=0, out=costs[1:])
            relative_scores = scores - costs
            best_scores = np.maximum.accumulate(relative_scores, axis=0)
            is_insertion = best_scores > relative_scores
            choices[row][is_insertion] = INSERTION
            scores = np.where(is_insertion, best_scores + costs, scores)
    return scores, choices


def _trace_back(choices: NDArray[np.int8], offsets: NDArray) -> list[NDArray]:
    """Return the row, offset, candidate and operation of each step, by the state that it leaves."""
    owners = np.arange(len(offsets))
    rows = np.full(len(offsets), len(choices))
    steps: list[tuple[NDArray, ...]] = []
    while not steps or len(owners):
        operations = choices[rows - 1, offsets, owners]
        rows = rows - (operations != INSERTION)
        offsets = offsets + (operations == DELETION) - (operations == INSERTION)
        steps.append((rows, offsets, owners, operations))
        rows, offsets, owners = rows[rows > 0], offsets[rows > 0], owners[rows > 0]
    return [np.concatenate(arrays) for arrays in zip(*steps, strict=True)]
