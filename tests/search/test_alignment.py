import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from estampage.results import Region, Result
from estampage.search import candidates, features
from estampage.search.alignment import align_candidates
from estampage.search.candidates import find_candidates
from estampage.search.index import WORD_BITS, SearchIndex, index_page
from estampage.search.symbols import encode_query

TEXTS = st.integers(0, 10**6).map(  # no separators, so a character is a symbol
    lambda seed: "".join(random.Random(seed).choices("一二三四", k=1 + seed % 200))
)
QUERIES = st.text("一二三四", min_size=1, max_size=7)


@pytest.fixture(scope="module", autouse=True)
def use_small_chunks():
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(candidates, "CHUNK_WORD_COUNT", 1)
        yield


def build_index(text):
    region = Region(((0, 0), (9, 0), (9, 9)), 1, "line", "left-to-right", text, 0.7)
    result = Result(image="a.png", width=9, height=9, model="m", regions=(region,))
    return SearchIndex.from_pages([index_page(result)])


@settings(max_examples=60)
@given(TEXTS, QUERIES)
def test_exact_candidates_are_the_occurrences(text, query):
    starts = find_candidates(build_index(text), encode_query(query), 1000, exact=True)
    expected = [start + WORD_BITS for start in range(len(text)) if text.startswith(query, start)]
    assert starts.tolist() == expected


@settings(max_examples=60)
@given(TEXTS, QUERIES)
def test_unit_weights_give_the_minimum_edit_distance(text, query):
    index, symbols = build_index(text), encode_query(query)
    weights = np.zeros(features.FEATURE_COUNT, np.float32)
    weights[features.TABLE_OFFSETS["operation"] :][:4] = (0, -1, -1, -1)
    expected_distance = min(
        Levenshtein.distance(query, text[start : start + length])
        for start in range(len(text))
        for length in range(2 * len(query))
    )

    starts = find_candidates(index, symbols, 1000)

    if expected_distance <= len(query) // 2:
        assert (
            align_candidates(index, symbols, starts, weights).log_odds.max() == -expected_distance
        )
    else:
        assert len(starts) == 0


@settings(max_examples=30)
@given(TEXTS, QUERIES)
def test_log_odds_are_the_sum_of_the_steps_features(text, query):
    index, symbols = build_index(text), encode_query(query)
    weights = np.random.default_rng(0).normal(size=features.FEATURE_COUNT).astype(np.float32)
    alignments = align_candidates(index, symbols, WORD_BITS + np.arange(len(text)), weights)

    sums = np.full(len(text), weights[features.get_length_feature(symbols)], float)
    for operation in (features.SUBSTITUTION, features.INSERTION, features.DELETION):
        is_selected = alignments.operations == operation
        for indices in features.list_features(alignments.cells, operation):
            np.add.at(sums, alignments.owners, weights[indices] * is_selected)

    is_valid = alignments.starts < alignments.stops
    np.testing.assert_allclose(alignments.log_odds[is_valid], sums[is_valid], atol=0.05)
