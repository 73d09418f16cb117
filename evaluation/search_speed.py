"""Time search over 10,000 pages, in a project or in a directory of result files.

Each page has 25 of 50,000 lines of French words, drawn by frequency from wordfreq's whole list.
About 15% of the characters are misread, and a third have alternatives. Needs the `words` extra.
"""

import argparse
import random
import statistics
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory

import wordfreq
from benchmarks.measurement import print_table_row
from PIL import Image

from estampage.formats.result_json import encode_result
from estampage.projects import Searcher, open_project
from estampage.results import Alternative, Region, Result

PAGE_COUNT = 10_000
DISTINCT_LINE_COUNT = 50_000
LINES_PER_PAGE, WORDS_PER_LINE = 25, 8
DELETION_RATE, INSERTION_RATE, SUBSTITUTION_RATE, DOUBT_RATE = 0.035, 0.025, 0.09, 0.25
LETTERS = "eeeeeaaassiinnttrrulodcmpvqfbghjxyz "  # roughly by frequency
QUERY_COUNT = 60


class PageGenerator:
    """Generates seeded results with recognition errors."""

    def __init__(self) -> None:
        frequencies = wordfreq.get_frequency_dict("fr")
        self.words = [word for word in frequencies if word.isalpha()]
        self._cumulative_weights = list(accumulate(frequencies[word] for word in self.words))
        self._random = random.Random(0)
        self._lines_by_row = [
            [self._generate_line(60 * row) for _ in range(DISTINCT_LINE_COUNT // LINES_PER_PAGE)]
            for row in range(LINES_PER_PAGE)
        ]

    def sample_text(self, word_count: int) -> str:
        """Return `word_count` random words."""
        weights = self._cumulative_weights
        return " ".join(self._random.choices(self.words, cum_weights=weights, k=word_count))

    def generate_page(self, name: str) -> Result:
        """Return a page for the image `name`."""
        regions = tuple(self._random.choice(lines) for lines in self._lines_by_row)
        return Result(image=name, width=1200, height=1600, model="dra-net", regions=regions)

    def _generate_line(self, top: int) -> Region:
        characters, confidences, others = zip(
            *self._misread(self.sample_text(WORDS_PER_LINE)), strict=True
        )
        alternatives = [
            Alternative(index, character, (1 - confidences[index]) / (2 + rank))
            for index, other_characters in enumerate(others)
            for rank, character in enumerate(other_characters)
        ]
        upper_edge = [(x, top) for x in range(0, 1200, 60)]
        polygon = (*upper_edge, *((x, top + 50) for x, _ in reversed(upper_edge)))
        region = Region(polygon, 0.9, "line", "left-to-right", "".join(characters), 0.85)
        return region.attach_character_scores(confidences, alternatives)

    def _misread(self, text: str) -> Iterator[tuple[str, float, str]]:
        """Yield each recognized character with its confidence and its alternatives."""
        draw, choose = self._random.random, partial(self._random.choice, LETTERS)
        for character in text:
            if draw() < INSERTION_RATE:
                yield choose(), 0.6 * draw(), choose()
            if draw() < DELETION_RATE:
                continue
            if draw() < SUBSTITUTION_RATE:
                yield choose(), 0.2 + 0.6 * draw(), character + choose()
            elif draw() < DOUBT_RATE:
                yield character, 0.5 + 0.4 * draw(), choose() + choose()
            else:
                yield character, 0.98, ""


def measure_milliseconds(function: Callable[[], object]) -> float:
    """Return the wall time of one call."""
    start = time.perf_counter()
    function()
    return 1000 * (time.perf_counter() - start)


def write_result_files(directory: Path, pages: Iterable[Result]) -> None:
    """Write `pages` as result files in `directory`."""
    for index, page in enumerate(pages):
        (directory / f"{index}.json").write_bytes(encode_result(page))


def write_project(directory: Path, pages: Iterable[Result]) -> None:
    """Store `pages` in a new project in `directory`, each with a distinct image of one pixel."""
    with open_project(directory) as project:
        for index, page in enumerate(pages):
            Image.new("I;16", (1, 1), index).save(path := directory / f"{index}.png")
            [image] = project.add_images(path)
            project.save_result(image.id, page)


def time_search(directory: Path, generator: PageGenerator) -> None:
    """Print the times of searches in the project or the result files in `directory`."""
    for name in ("First search, which builds the index", "First search, from the cached index"):
        searcher = Searcher(directory)
        _print_times(name, [measure_milliseconds(partial(searcher.search, "Montfaucon"))])
    words = random.Random(0)
    query_sets = {
        "Common word": words.sample(generator.words[:500], QUERY_COUNT // 3),
        "Rare word": words.sample(generator.words[500:50_000], QUERY_COUNT // 3),
        "Phrase of 2 to 21 words": [generator.sample_text(2 + n) for n in range(QUERY_COUNT // 3)],
    }
    for name, queries in query_sets.items():
        _print_times(name, [measure_milliseconds(partial(searcher.search, q)) for q in queries])


def _print_times(name: str, milliseconds: list[float]) -> None:
    print_table_row(name, round(statistics.median(milliseconds)), round(max(milliseconds)))


def main() -> None:
    """Print the median and maximum time of each operation."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=PAGE_COUNT, help="the number of pages")
    parser.add_argument("--files", action="store_true", help="search result files, not a project")
    options = parser.parse_args()
    generator = PageGenerator()
    pages = (generator.generate_page(f"{index}.jpg") for index in range(options.pages))
    write_pages = write_result_files if options.files else write_project
    print_table_row("Operation", "Median, ms", "Maximum, ms")
    with TemporaryDirectory() as directory:
        write_pages(Path(directory), pages)
        time_search(Path(directory), generator)


if __name__ == "__main__":
    main()
