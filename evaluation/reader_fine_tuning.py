"""Measure the CER on a hand's other pages, before and after fine-tuning on 100 of its lines."""

import argparse
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.hands import HANDS, TEST_HANDS
from benchmarks.measurement import print_table_row

import estampage
from estampage.annotations import LabeledImage
from estampage.datasets.label_set import LabelSet
from estampage.evaluation.baselines import GroundTruthDetector
from estampage.evaluation.scoring import evaluate_detector, evaluate_image
from estampage.formats.coco import write_coco
from estampage.models.registry import DEFAULT_READER
from estampage.training.reader_fine_tuning import plan_reader_fine_tuning
from estampage.training.reader_report import READER_DIRECTORY

LINE_COUNT = 100
# A run ends after its epochs, so the result does not depend on the machine's load.
UNLIMITED_MINUTES = 1e6
SELECTIONS = ("fullest-pages", "page-order", "least-confident")

type Pages = Sequence[LabeledImage]


def take_first_lines(pages: Pages) -> Pages:
    """Return the first `LINE_COUNT` lines of `pages`."""
    selected_pages, missing_count = [], LINE_COUNT
    for page in pages:
        if missing_count > 0:
            selected_pages.append(replace(page, labels=page.labels[:missing_count]))
            missing_count -= len(page.labels)
    return selected_pages


def take_least_confident_lines(pages: Pages) -> Pages:
    """Return the `LINE_COUNT` lines that the shipped reader reads with the least confidence."""
    detector = GroundTruthDetector(pages, estampage.load_reader(device="cpu"))
    ranking = []
    for page_index, page in enumerate(pages):
        evaluation = evaluate_image(detector, page)
        for label_index, region_index in evaluation.matching.pairs.items():
            confidence = evaluation.result.regions[region_index].confidence or 0
            ranking.append((confidence, page_index, label_index))
    selected = sorted(sorted(ranking)[:LINE_COUNT], key=lambda entry: entry[1:])
    return [
        replace(page, labels=tuple(page.labels[j] for _, i, j in selected if i == page_index))
        for page_index, page in enumerate(pages)
    ]


def split_pages(pages: Pages, selection: str) -> tuple[Pages, Pages]:
    """Return the lines to train on, and the test pages, of which none has such a line."""
    if selection == "fullest-pages":
        pages = sorted(pages, key=lambda page: -len(page.labels))
        training_pages = take_first_lines(pages)
        return training_pages, pages[len(training_pages) :]
    pool_size = 2 * len(pages) // 3  # the other selections share their test pages
    take_lines = take_first_lines if selection == "page-order" else take_least_confident_lines
    return take_lines(pages[:pool_size]), pages[pool_size:]


def compute_cer(reader: str | Path, pages: Pages) -> float:
    """Return the CER of `reader` on the labeled lines of `pages`, in percent."""
    detector = GroundTruthDetector(pages, estampage.load_reader(reader, "cpu"))
    return 100 * float(evaluate_detector(detector, pages)[0].text_counts.cer)


def measure_hand(name: str, clones_directory: Path, selection: str, directory: Path) -> None:
    """Fine-tune in the empty `directory` with the default settings, and print a table row."""
    pages = HANDS[name].extract_pages(clones_directory, directory / "pages")
    training_pages, test_pages = split_pages(pages, selection)
    labels_path, run_directory = directory / "labels.json", directory / "run"
    write_coco(labels_path, training_pages, "line")

    start_time = time.process_time()
    plan = plan_reader_fine_tuning(LabelSet(labels_path), None, name, UNLIMITED_MINUTES)
    report = plan.keep_if_better(plan.train_model(run_directory), run_directory)
    cpu_minutes = (time.process_time() - start_time) / 60

    before = compute_cer(DEFAULT_READER, test_pages)
    after = (
        compute_cer(run_directory / READER_DIRECTORY, test_pages) if report.is_better else before
    )
    test_line_count = sum(len(page.labels) for page in test_pages)
    print_table_row(
        name,
        selection,
        test_line_count,
        *(f"{cer:.1f}" for cer in (before, after)),
        f"{1 - after / before:.0%}",
        f"{cpu_minutes:.1f}",
    )


def main() -> None:
    """Print a Markdown table with a row per hand and selection."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path, help="has each hand's git clone, at OWNER/NAME")
    parser.add_argument("--hands", nargs="+", choices=HANDS, default=list(TEST_HANDS))
    parser.add_argument(
        "--selections",
        nargs="+",
        choices=SELECTIONS,
        default=SELECTIONS[:1],
        help="how the lines to train on are chosen",
    )
    options = parser.parse_args()
    headers = "Hand", "Lines from", "Test lines", "CER before", "After", "Reduction", "CPU minutes"
    print_table_row(*headers)
    print_table_row(*["---"] * len(headers))
    for name in options.hands:
        for selection in options.selections:
            with TemporaryDirectory() as directory:
                measure_hand(name, options.clones, selection, Path(directory))


if __name__ == "__main__":
    main()
