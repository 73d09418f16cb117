"""The features of the edit operations that align a query with recognized text, and their weights.

A match's log-odds are the sum of the weights of its operations' features. Each feature is one
entry of a small table, such as "a substitution, at a character whose confidence is 40-60%".
`evaluation/search_weights.py` fits the weights by logistic regression.
"""

from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from math import prod
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from estampage.files import read_typed_file
from estampage.results import UNREADABLE
from estampage.search.symbols import (
    DASH,
    FIRST_UNSPACED_SYMBOL,
    LINE_BREAK,
    PUNCTUATION,
    SEPARATOR_LIMIT,
    SPACE,
    Symbols,
    merge_separators,
)

WeightSet = Literal["latin", "chinese"]
WEIGHTS_DIRECTORY = Path(__file__).with_name("weights")

MATCH, SUBSTITUTION, INSERTION, DELETION = range(4)  # the reader inserted or deleted a symbol
CONFIDENCE_EDGES = (25, 40, 55, 70, 82, 91, 96, 99)  # percent
ALTERNATIVE_EDGES = (1, 2, 4, 8, 16, 30)
CONTEXT_EDGES = (55, 70, 80, 88, 94)  # of the mean confidence around a match
LENGTH_EDGES = (2, 3, 4, 5, 6, 7, 8, 10, 12)  # letters of the query

# Symbol classes 0 to 25 are the letters a to z.
DIGIT, OTHER, UNREAD, WORD_GAP, PUNCTUATION_GAP, LINE_GAP, HYPHENATED_LINE_GAP = range(26, 33)
CLASS_COUNT = 33
# The roles of a query's symbols.
(
    START_BOUNDARY,
    FIRST_LETTER,
    INNER_LETTER,
    DOUBLED_LETTER,
    INNER_SPACE,
    LAST_LETTER,
    END_BOUNDARY,
) = range(7)
ROLE_COUNT = 7

TABLE_SHAPES = {
    "length": (len(LENGTH_EDGES) + 1,),
    "operation": (4,),
    "operation_confidence": (4, 2, len(CONFIDENCE_EDGES) + 1),  # 2: letter or separator
    "operation_context": (4, len(CONTEXT_EDGES) + 1),
    "operation_role_confidence": (4, ROLE_COUNT, 3),
    "operation_class": (4, CLASS_COUNT),
    "alternative": (len(ALTERNATIVE_EDGES) + 1,),
    "class_pair": (CLASS_COUNT, CLASS_COUNT),
    "ending": (4, 2, CLASS_COUNT),  # 2: whether the operation is at the query's end
}
*_OFFSETS, FEATURE_COUNT = accumulate(map(prod, TABLE_SHAPES.values()), initial=0)
TABLE_OFFSETS = dict(zip(TABLE_SHAPES, _OFFSETS, strict=True))


@dataclass(frozen=True)
class Cells:
    """Pairs of a query symbol and a text position. The arrays broadcast against each other.

    Attributes:
        query_symbols: The query's symbol. For an insertion, the one that follows it.
        roles: That symbol's role.
        symbols: The text's symbol. For a deletion, the one that follows it.
        confidences: The text symbol's confidence, in percent.
        previous_confidences: That of the text's previous symbol.
        alternatives: The reader's probability of the query's symbol at this position, in percent.
        contexts: The mean confidence around the match, in percent.
    """

    query_symbols: Symbols
    roles: NDArray
    symbols: Symbols
    confidences: NDArray
    previous_confidences: NDArray
    alternatives: NDArray
    contexts: NDArray

    @property
    def is_match(self) -> NDArray[np.bool_]:
        """Whether the two symbols are equal, if separators are not distinguished."""
        return merge_separators(self.symbols) == self.query_symbols


def list_features(cells: Cells, operation: int) -> list[NDArray]:
    """Return the features of an operation, as arrays of indices into the weights.

    Args:
        cells: Where the operation is applied.
        operation: `INSERTION`, `DELETION`, or `SUBSTITUTION`, which is `MATCH` for equal symbols.
    """
    query_classes, text_classes = _classify(cells.query_symbols), _classify(cells.symbols)
    operations: NDArray | int = operation
    classes, confidences, features = text_classes, cells.confidences, []
    if operation == SUBSTITUTION:
        operations = np.where(cells.is_match, MATCH, SUBSTITUTION)
        features = [
            _locate("class_pair", query_classes, text_classes),
            _locate("alternative", _quantize(cells.alternatives, ALTERNATIVE_EDGES)),
        ]
    elif operation == DELETION:
        classes, confidences = query_classes, np.minimum(confidences, cells.previous_confidences)
    levels = _quantize(confidences, CONFIDENCE_EDGES)
    is_at_end = cells.roles >= (END_BOUNDARY if operation == INSERTION else LAST_LETTER)
    return [
        *features,
        _locate("operation", operations),
        _locate("operation_confidence", operations, classes >= WORD_GAP, levels),
        _locate("operation_context", operations, _quantize(cells.contexts, CONTEXT_EDGES)),
        _locate("operation_role_confidence", operations, cells.roles, levels // 3),
        _locate("operation_class", operations, classes),
        _locate("ending", operations, is_at_end, classes),
    ]


def get_length_feature(query: Symbols) -> int:
    """Return the index of the weight that every match of `query` has."""
    length_bin = int(np.digitize(np.count_nonzero(query != SPACE), LENGTH_EDGES))
    return int(_locate("length", length_bin))


def assign_roles(query: Symbols) -> NDArray[np.int64]:
    """Return the role of each symbol of `query`."""
    roles = np.where(query == SPACE, INNER_SPACE, INNER_LETTER)
    roles[1:][query[1:] == query[:-1]] = DOUBLED_LETTER
    first, last = np.flatnonzero(query != SPACE)[[0, -1]]
    roles[:first], roles[first] = START_BOUNDARY, FIRST_LETTER
    roles[last], roles[last + 1 :] = LAST_LETTER, END_BOUNDARY
    return roles


def select_weight_set(query: Symbols) -> WeightSet:
    """Return "chinese" if most letters of `query` are Chinese, or else "latin"."""
    return "chinese" if np.median(query[query != SPACE]) >= FIRST_UNSPACED_SYMBOL else "latin"


@cache
def load_weights(weight_set: WeightSet) -> NDArray[np.float32]:
    """Return the shipped weights, of shape (`FEATURE_COUNT`,)."""
    tables = read_typed_file(WEIGHTS_DIRECTORY / f"{weight_set}.json", dict[str, list[float]])
    return np.concatenate([tables[name] for name in TABLE_SHAPES], dtype=np.float32)


def _locate(table: str, *indices: NDArray | int) -> NDArray:
    """Return the position in the weights of the entry of `table` at the broadcast `indices`."""
    shape = TABLE_SHAPES[table]
    terms = [
        np.multiply(index, prod(shape[axis + 1 :]), dtype=np.intp)
        for axis, index in enumerate(indices)
    ]
    return np.asarray(sum(sorted(terms, key=np.size), TABLE_OFFSETS[table]))


def _quantize(percentages: NDArray, edges: tuple[int, ...]) -> NDArray:
    return _build_level_table(edges).take(percentages, mode="clip")


@cache
def _build_level_table(edges: tuple[int, ...]) -> NDArray:
    return np.digitize(np.arange(edges[-1] + 1), edges)


def _classify(symbols: Symbols) -> NDArray:
    return _build_class_table().take(symbols, mode="clip")


@cache
def _build_class_table() -> NDArray[np.uint8]:
    table = np.full(ord(UNREADABLE) + 2, OTHER, np.uint8)
    table[ord("a") : ord("z") + 1] = np.arange(26)
    table[ord("0") : ord("9") + 1] = DIGIT
    table[ord(UNREADABLE)] = UNREAD
    for flags in range(SEPARATOR_LIMIT):
        if flags & LINE_BREAK:
            table[flags] = HYPHENATED_LINE_GAP if flags & DASH else LINE_GAP
        else:
            table[flags] = PUNCTUATION_GAP if flags & PUNCTUATION else WORD_GAP
    return table
