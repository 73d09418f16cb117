"""Recognized pages with the true occurrences of each query, for measuring and fitting search."""

import argparse
import random
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import shapely

import estampage
from estampage.annotations import Label, LabeledImage
from estampage.datasets.label_set import LabelSet
from estampage.keywords import normalize_character
from estampage.results import Result
from estampage.text import CHINESE_RUN_PATTERN, strip_editorial_marks

MIN_OVERLAP = 0.4  # of the smaller of a region and a true line, for one to stand for the other
WORD_PATTERN = r"[^\W_]+(?:[-=]\s*\n[^\W_]+)?"  # a word may be hyphenated across lines
ILLEGIBLE_PATTERN = r"xxx"

Line = tuple[int, int]  # the index of a page, and of a label in it


@dataclass(frozen=True)
class SearchDataset:
    """Pages with their results and ground truth.

    Attributes:
        images: The labeled pages.
        results: The result of each page.
        overlaps: For each page and each of its regions, the true lines that the region overlaps.
    """

    images: list[LabeledImage]
    results: list[Result]
    overlaps: list[list[set[Line]]]

    def list_words(self, word_count: int = 1) -> dict[str, list[set[Line]]]:
        """Map each normalized run of `word_count` words to the lines of each of its occurrences."""
        occurrences = defaultdict(list)
        for page_index, image in enumerate(self.images):
            words = list(_split_words(image.labels, page_index))
            for start in range(len(words) - word_count + 1):
                texts, lines = zip(*words[start : start + word_count], strict=True)
                if not re.search(f"{CHINESE_RUN_PATTERN}|{ILLEGIBLE_PATTERN}", "".join(texts)):
                    occurrences[" ".join(texts)].append(set().union(*lines))
        return dict(occurrences)

    def list_chinese_terms(self, length: int) -> dict[str, list[set[Line]]]:
        """Map each run of `length` Chinese characters to the line of each of its occurrences."""
        occurrences = defaultdict(list)
        for page_index, image in enumerate(self.images):
            for line_index, label in enumerate(image.labels):
                for run in re.findall(CHINESE_RUN_PATTERN, _normalize_label(label)):
                    for start in range(len(run) - length + 1):
                        occurrences[run[start : start + length]].append({(page_index, line_index)})
        return dict(occurrences)

    def judge_hits(
        self, occurrences: Sequence[set[Line]], hits: Iterable[tuple[int, Sequence[int]]]
    ) -> Iterator[bool | None]:
        """Yield whether each hit is correct, or None if it is on a line without a transcription.

        Args:
            occurrences: The query's true occurrences. Each makes at most one hit correct.
            hits: The page index and the region indices of each hit, the best first.
        """
        unmatched = list(occurrences)
        for page_index, region_indices in hits:
            lines = set().union(*(self.overlaps[page_index][index] for index in region_indices))
            labels = [self.images[page_index].labels[index] for _, index in lines]
            if occurrence := next((other for other in unmatched if other & lines), None):
                unmatched.remove(occurrence)
                yield True
            else:
                yield None if labels and not any(map(_normalize_label, labels)) else False


def add_dataset_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `load_dataset` to `parser`."""
    parser.add_argument("labels", type=Path, help="a label file of transcribed lines")
    parser.add_argument("--groups", nargs="+", default=[], help="use only these groups of pages")
    parser.add_argument("--pages", type=int, metavar="N", help="use a seeded sample of N pages")
    parser.add_argument("--model", help="the line detector (default: the shipped one)")
    parser.add_argument("--read-with", metavar="READER", help="default: the shipped reader")
    parser.add_argument(
        "--cache", type=Path, metavar="DIR", help="keep these models' results here, and reuse them"
    )


def load_dataset(options: argparse.Namespace) -> SearchDataset:
    """Detect and read the selected pages, unless their results are in `options.cache`."""
    images = [
        image
        for image in LabelSet(options.labels).read()
        if not options.groups or image.group in options.groups
        if any(label.text for label in image.labels)
    ]
    if not images:
        raise SystemExit(f"{options.labels}: no transcribed page is in the groups {options.groups}")
    if options.pages:
        images = random.Random(0).sample(images, min(options.pages, len(images)))
    detector = estampage.load(options.model, read=options.read_with or True)
    results = []
    for image in images:
        path = options.cache and options.cache / f"{image.path.name}.json"
        if path and path.exists():
            results.append(estampage.read_result(path))
            continue
        results.append(detector.detect(image.path))
        if path:
            estampage.export(results[-1], path)
    overlaps = list(map(_find_overlaps, images, results, range(len(images))))
    return SearchDataset(images, results, overlaps)


def _find_overlaps(image: LabeledImage, result: Result, page_index: int) -> list[set[Line]]:
    lines = shapely.make_valid([shapely.Polygon(label.polygon) for label in image.labels])
    overlaps = []
    for region in result.regions:
        outline = shapely.make_valid(shapely.Polygon(region.polygon))
        areas = shapely.area(shapely.intersection(outline, lines))
        is_overlapped = areas > MIN_OVERLAP * shapely.area(lines).clip(max=outline.area)
        overlaps.append({(page_index, int(index)) for index in is_overlapped.nonzero()[0]})
    return overlaps


def _normalize_label(label: Label) -> str:
    text = "" if label.ignored else strip_editorial_marks(label.text or "")
    return "".join(map(normalize_character, text.replace("\n", " ")))


def _split_words(labels: Sequence[Label], page_index: int) -> Iterator[tuple[str, set[Line]]]:
    text = "\n".join(map(_normalize_label, labels))
    for match in re.finditer(WORD_PATTERN, text):
        lines = {(page_index, text.count("\n", 0, offset)) for offset in match.span()}
        yield re.sub(r"\W", "", match[0]), lines
