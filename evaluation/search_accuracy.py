"""Measure the recall and precision of search on transcribed pages, beside exact search.

The queries are all the transcriptions' words of six letters or more, or else a seeded sample of
their runs of three Chinese characters. Every occurrence counts, also in lines that were not
detected. A hit is correct if its region overlaps a true line with an unmatched occurrence.
"""

import argparse
import random
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from benchmarks.measurement import print_table_row
from benchmarks.search_data import Line, SearchDataset, add_dataset_arguments, load_dataset

import estampage
from estampage.formats.plain_text import format_plain_text
from estampage.metrics.text import TextCounts, compare_page_text
from estampage.projects import Searcher
from estampage.search import DEFAULT_MIN_SCORE

MIN_WORD_LENGTH = 6
CHINESE_TERM_LENGTH = 3
MAX_CHINESE_QUERY_COUNT = 500
TARGET_PRECISION = 0.8
MIN_SCORE = 0.02
MAX_HIT_COUNT = 100  # per query

JudgedHit = tuple[float, bool, bool]  # the score, whether it is exact, and whether it is correct


def select_queries(dataset: SearchDataset, *, chinese: bool) -> dict[str, list[set[Line]]]:
    """Return the true occurrences of each query."""
    if chinese:
        terms = list(dataset.list_chinese_terms(CHINESE_TERM_LENGTH).items())
        return dict(random.Random(0).sample(terms, min(len(terms), MAX_CHINESE_QUERY_COUNT)))
    words = dataset.list_words().items()
    return {word: lines for word, lines in words if word.isalpha() and len(word) >= MIN_WORD_LENGTH}


def run_queries(dataset: SearchDataset, queries: dict[str, list[set[Line]]]) -> list[JudgedHit]:
    """Search the dataset's result files for each query, and judge the hits."""
    judged_hits = []
    with TemporaryDirectory() as directory:
        for page_index, result in enumerate(dataset.results):
            estampage.export(result, Path(directory, f"{page_index}.json"))
        searcher = Searcher(directory)
        for query, occurrences in queries.items():
            hits = searcher.search(query, limit=MAX_HIT_COUNT, min_score=MIN_SCORE)
            locations = [(int(Path(hit.key).stem), hit.regions) for hit in hits]
            judged_hits += [
                (hit.score, hit.is_exact, is_correct)
                for hit, is_correct in zip(
                    hits, dataset.judge_hits(occurrences, locations), strict=True
                )
                if is_correct is not None
            ]
    return judged_hits


def print_scores(hits: Sequence[JudgedHit], occurrence_count: int) -> None:
    """Print the recall and precision of several selections of `hits`, in percent."""
    scores, is_exact, is_correct = map(np.array, zip(*sorted(hits, reverse=True), strict=True))
    precisions = np.cumsum(is_correct) / np.arange(1, len(hits) + 1)
    threshold = scores[precisions >= TARGET_PRECISION].min(initial=1)
    selections = {
        "exact": is_exact,
        "score >= 0.5": scores >= 0.5,
        f"score >= {threshold:.2f} (precision {TARGET_PRECISION:.0%})": scores >= threshold,
        f"default: exact, or score >= {DEFAULT_MIN_SCORE}": is_exact
        | (scores >= DEFAULT_MIN_SCORE),
        f"score >= {MIN_SCORE}": scores >= MIN_SCORE,
    }
    print_table_row("Hits", "Recall", "Precision")
    for name, is_selected in selections.items():
        correct_count = np.count_nonzero(is_correct & is_selected)
        recall, precision = correct_count / occurrence_count, correct_count / is_selected.sum()
        print_table_row(name, f"{100 * recall:.1f}", f"{100 * precision:.1f}")


def main() -> None:
    """Print the dataset's size, its page CER and a table of scores."""
    parser = argparse.ArgumentParser(description=__doc__)
    add_dataset_arguments(parser)
    parser.add_argument("--chinese", action="store_true", help="search for Chinese terms")
    options = parser.parse_args()

    dataset = load_dataset(options)
    queries = select_queries(dataset, chinese=options.chinese)
    occurrence_count = sum(map(len, queries.values()))
    counts = TextCounts()
    for image, result in zip(dataset.images, dataset.results, strict=True):
        true_text = "".join(label.text or "" for label in image.labels)
        counts += compare_page_text(true_text, format_plain_text(result))
    print(
        f"{len(dataset.images)} pages, page CER {100 * counts.cer:.1f}, {len(queries)} queries, "
        f"{occurrence_count} occurrences"
    )
    print_scores(run_queries(dataset, queries), occurrence_count)


if __name__ == "__main__":
    main()
