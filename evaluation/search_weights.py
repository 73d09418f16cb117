"""Fit the weights of search to a reader's errors on transcribed pages that it did not train on.

Alternates between aligning each query with its candidates and logistic regression on the
alignments' features, so that a hit's score is the probability that it is correct. Needs PyTorch.
"""

import argparse
import random
from dataclasses import dataclass
from math import prod
from pathlib import Path

import numpy as np
import torch
from benchmarks.search_data import Line, SearchDataset, add_dataset_arguments, load_dataset
from numpy.typing import NDArray

from estampage.files import write_json
from estampage.search import features
from estampage.search.alignment import Alignments, align_candidates
from estampage.search.candidates import find_candidates
from estampage.search.features import FEATURE_COUNT, TABLE_OFFSETS, TABLE_SHAPES
from estampage.search.index import SearchIndex, index_page
from estampage.search.ranking import rank_spans
from estampage.search.symbols import Symbols, encode_query

ROUND_COUNT = 3
CANDIDATE_COUNT = 80  # per query
MAX_QUERY_COUNT = 2000  # of words, or of Chinese terms
PHRASE_COUNT = 150  # per phrase length
CHINESE_TERM_LENGTHS = (1, 2, 3, 4, 6)
EASY_LOG_ODDS = -6  # false candidates below it are subsampled
EASY_SAMPLING_RATE = 0.1
L2_PENALTY = 1.0
SMOOTHNESS_PENALTY = 10.0  # on the differences between adjacent levels of these tables:
ORDERED_TABLES = ("length", "operation_confidence", "operation_context", "alternative")
WEIGHT_DECIMALS = 2

Queries = dict[str, list[set[Line]]]


@dataclass(frozen=True)
class Example:
    """One aligned candidate. `features` indexes the weights, with repetitions."""

    features: NDArray
    is_correct: bool
    sample_weight: float


class ExampleBuilder:
    """Aligns queries with the pages of `dataset`, and judges the candidates."""

    def __init__(self, dataset: SearchDataset) -> None:
        self._dataset = dataset
        self._generator = random.Random(0)
        pages = [index_page(result) for result in dataset.results]
        self._index = SearchIndex.from_pages(pages)
        self._locations = [(0, 0)] * len(self._index.symbols)  # page index and region index
        for page_index, page in enumerate(pages):
            source_indices = np.frombuffer(page.source_indices, "<i4")
            region_indices = np.searchsorted(page.line_starts[1:], source_indices, "right")
            for position, index in enumerate(region_indices, self._index.page_starts[page_index]):
                self._locations[position] = page_index, int(index)

    def build_examples(
        self, query: str, occurrences: list[set[Line]], weights: NDArray
    ) -> list[Example]:
        """Return the examples of one query, aligned under `weights`."""
        symbols = encode_query(query)
        starts = find_candidates(self._index, symbols, CANDIDATE_COUNT)
        alignments = align_candidates(self._index, symbols, starts, weights)
        ranked = list(rank_spans(alignments.starts, alignments.stops, alignments.log_odds))
        spans = [self._locations[alignments.starts[i] : alignments.stops[i]] for i in ranked]
        hits = [(span[0][0], sorted({index for _, index in span})) for span in spans]
        owners, indices = _list_alignment_features(alignments, symbols)
        examples = []
        for candidate, is_correct in zip(
            ranked, self._dataset.judge_hits(occurrences, hits), strict=True
        ):
            is_easy = not is_correct and alignments.log_odds[candidate] < EASY_LOG_ODDS
            rate = EASY_SAMPLING_RATE if is_easy else 1
            if is_correct is not None and self._generator.random() < rate:
                examples.append(Example(indices[owners == candidate], is_correct, 1 / rate))
        return examples


def sample_queries(dataset: SearchDataset, *, chinese: bool) -> Queries:
    """Return a seeded sample of the transcriptions' words and phrases, or of Chinese terms."""
    if chinese:
        count = MAX_QUERY_COUNT // len(CHINESE_TERM_LENGTHS)
        pools = [(dataset.list_chinese_terms(length), count) for length in CHINESE_TERM_LENGTHS]
    else:
        pools = [(dataset.list_words(), MAX_QUERY_COUNT)]
        pools += [(dataset.list_words(word_count), PHRASE_COUNT) for word_count in (2, 3)]
    queries: Queries = {}
    for pool, count in pools:
        # A more frequent query has so many candidates that its true ones would be cut off.
        items = [item for item in pool.items() if len(item[1]) <= CANDIDATE_COUNT // 10]
        queries.update(random.Random(0).sample(items, min(count, len(items))))
    return queries


def fit_weights(dataset: SearchDataset, queries: Queries) -> NDArray[np.float32]:
    """Return the weights after `ROUND_COUNT` rounds, starting from those of plain edit distance."""
    builder = ExampleBuilder(dataset)
    prior = np.zeros(FEATURE_COUNT, np.float32)
    prior[TABLE_OFFSETS["operation"] :][:4] = (0.5, -2.5, -2.5, -2.5)
    weights = prior
    previous_examples: list[Example] = []
    for round_index in range(ROUND_COUNT):
        examples = [
            example
            for query, occurrences in queries.items()
            for example in builder.build_examples(query, occurrences, weights)
        ]
        # With two rounds' alignments, the weights do not oscillate between them.
        weights = fit_regression(list(filter(None, [previous_examples, examples])), prior, weights)
        previous_examples = examples
        print(f"round {round_index + 1}: {len(examples)} examples", flush=True)
    return weights


def fit_regression(rounds: list[list[Example]], prior: NDArray, initial: NDArray) -> NDArray:
    """Minimize the mean logistic loss of `rounds`, plus penalties on the distance from `prior`."""
    examples = [example for examples in rounds for example in examples]
    owners = np.repeat(np.arange(len(examples)), [len(example.features) for example in examples])
    keys = owners * FEATURE_COUNT + np.concatenate([example.features for example in examples])
    unique_keys, counts = map(torch.from_numpy, np.unique(keys, return_counts=True))
    rows, columns = unique_keys // FEATURE_COUNT, unique_keys % FEATURE_COUNT
    targets = torch.tensor([float(example.is_correct) for example in examples])
    sample_weights = torch.tensor([example.sample_weight / len(rounds) for example in examples])
    # Scaling each weight by its feature's frequency makes L-BFGS converge in fewer steps.
    scales = (torch.bincount(columns, counts.float() ** 2, FEATURE_COUNT) / 100 + 2).rsqrt()
    parameters = (torch.from_numpy(initial) / scales).requires_grad_()
    optimizer = torch.optim.LBFGS([parameters], max_iter=60, line_search_fn="strong_wolfe")

    def compute_loss() -> torch.Tensor:
        optimizer.zero_grad()
        weights = parameters * scales
        terms = weights.gather(0, columns) * counts
        log_odds = torch.zeros(len(examples)).scatter_add(0, rows, terms)
        loss = torch.nn.functional.binary_cross_entropy_with_logits(
            log_odds, targets, sample_weights, reduction="sum"
        )
        loss += L2_PENALTY * (weights - torch.from_numpy(prior)).square().sum()
        for name in ORDERED_TABLES:
            table = _get_table(weights, name).reshape(TABLE_SHAPES[name])
            loss += SMOOTHNESS_PENALTY * table.diff(n=2).square().sum()
        loss.backward()
        return loss

    optimizer.step(compute_loss)
    return (parameters * scales).detach().numpy()


def _get_table(weights: torch.Tensor, name: str) -> torch.Tensor:
    return weights[TABLE_OFFSETS[name] :][: prod(TABLE_SHAPES[name])]


def _list_alignment_features(alignments: Alignments, query: Symbols) -> tuple[NDArray, NDArray]:
    """Return the candidate and the weight index of every feature of all alignments."""
    candidate_count = len(alignments.starts)
    owners = [np.arange(candidate_count)]
    indices = [np.full(candidate_count, features.get_length_feature(query))]
    for operation in (features.SUBSTITUTION, features.INSERTION, features.DELETION):
        is_selected = alignments.operations == operation
        for step_indices in features.list_features(alignments.cells, operation):
            owners.append(alignments.owners[is_selected])
            indices.append(np.broadcast_to(step_indices, is_selected.shape)[is_selected])
    return np.concatenate(owners), np.concatenate(indices)


def main() -> None:
    """Fit one set of weights and write it."""
    parser = argparse.ArgumentParser(description=__doc__)
    add_dataset_arguments(parser)
    parser.add_argument("--chinese", action="store_true", help="fit the weights for Chinese")
    parser.add_argument("--out", type=Path, metavar="FILE", help="default: the shipped weights")
    options = parser.parse_args()

    dataset = load_dataset(options)
    weights = fit_weights(dataset, sample_queries(dataset, chinese=options.chinese))
    rounded = torch.from_numpy(weights).double().round(decimals=WEIGHT_DECIMALS)
    tables = {name: _get_table(rounded, name).tolist() for name in TABLE_SHAPES}
    shipped_path = features.WEIGHTS_DIRECTORY / f"{'chinese' if options.chinese else 'latin'}.json"
    write_json(options.out or shipped_path, tables, indent=0)


if __name__ == "__main__":
    main()
