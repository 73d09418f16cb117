"""Score thresholds of page-level reading on validation pages and on pages without readable text."""

import argparse
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import msgspec
from benchmarks.reading_cases import ReadingCase, generate_negative_cases, load_labeled_cases

import estampage
from estampage.evaluation.report import format_table
from estampage.imaging.conversion import RGBImage
from estampage.imaging.rectification import LineRectifier
from estampage.inference.recognition.reader import Reader
from estampage.inference.recognition.recognizer import EncodedLine, Recognition, Recognizer
from estampage.inference.recognition.thresholds import ReadingThresholds
from estampage.layout.rotation import get_page_rotation
from estampage.metrics.text import compare_page_text
from estampage.models.recognition.language_model import LanguageModel
from estampage.models.registry import DEFAULT_READER
from estampage.results import UNREADABLE, Result


class DecisionRow(msgspec.Struct):
    """Totals for one kind of page under one set of thresholds. Errors are those of page CER."""

    kind: str
    changes: str
    pages: int = 0
    characters: int = 0
    errors: int = 0
    wrong_rotations: int = 0
    regions: int = 0
    removed: int = 0
    unreadable: int = 0
    forward_passes: int = 0


class CachingRecognizer(Recognizer):
    """Memoizes a recognizer on one page, so that all thresholds share its work."""

    def __init__(self, recognizer: Recognizer) -> None:
        self.supports_chinese = recognizer.supports_chinese
        self.supports_latin = recognizer.supports_latin
        self.min_confidence = recognizer.min_confidence
        self.source = recognizer.source
        self.request_count = 0
        self._recognizer = recognizer
        self._lines: dict[object, EncodedLine] = {}
        self._recognitions: dict[tuple[int, bool], Recognition] = {}

    def encode_lines(
        self, image: RGBImage, rectifiers: Sequence[LineRectifier]
    ) -> list[EncodedLine]:
        """Return the wrapped recognizer's encodings, and count them in `request_count`."""
        self.request_count += len(rectifiers)
        keys = [(image.strides, line.is_column, line.edges.tobytes()) for line in rectifiers]
        for key, rectifier in zip(keys, rectifiers, strict=True):
            if key not in self._lines:
                (self._lines[key],) = self._recognizer.encode_lines(image, [rectifier])
        return [self._lines[key] for key in keys]

    def decode_lines(
        self, lines: Sequence[EncodedLine], *, right_to_left: bool = False
    ) -> list[Recognition]:
        """Return the wrapped recognizer's recognitions."""
        for line in lines:
            if (key := (id(line), right_to_left)) not in self._recognitions:
                (self._recognitions[key],) = self._recognizer.decode_lines(
                    [line], right_to_left=right_to_left
                )
        return [self._recognitions[id(line), right_to_left] for line in lines]

    def get_language_model(self) -> LanguageModel | None:
        """Return the wrapped recognizer's n-grams."""
        return self._recognizer.get_language_model()


def add_case(
    row: DecisionRow,
    case: ReadingCase,
    detection_result: Result,
    recognizers: Sequence[CachingRecognizer],
) -> None:
    """Read one page with the thresholds in `row.changes`, and add its counts to `row`."""
    thresholds = msgspec.yaml.decode(row.changes, type=ReadingThresholds)
    previous_request_count = sum(recognizer.request_count for recognizer in recognizers)
    regions = Reader("", recognizers, thresholds).read(case.image, detection_result).regions
    counts = compare_page_text(case.text, "".join(region.text or "" for region in regions))
    row.pages += 1
    row.characters += counts.character_count
    row.errors += counts.error_count
    row.wrong_rotations += get_page_rotation(regions) != case.rotation
    row.regions += len(detection_result.regions)
    row.removed += len(detection_result.regions) - len(regions)
    row.unreadable += sum(region.text == UNREADABLE for region in regions)
    row.forward_passes += sum(recognizer.request_count for recognizer in recognizers)
    row.forward_passes -= previous_request_count


def main() -> None:
    """Print a table of counts for each kind of page and set of thresholds."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", nargs="+", type=Path, help="label files of transcribed lines")
    parser.add_argument("--backgrounds", required=True, type=Path, help="photos without text")
    parser.add_argument("--groups", nargs="+", default=[], help="the validation groups")
    parser.add_argument("--pages", type=int, default=4, help="pages of each kind")
    parser.add_argument("--model", help="the line detector")
    parser.add_argument("--read-with", action="append", help="a reader; repeat it for each script")
    parser.add_argument(
        "--changes", nargs="+", default=[], help="each in YAML, such as '{line_margin: 0.3}'"
    )
    options = parser.parse_args()

    detector = estampage.load(options.model)
    readers = map(estampage.load_reader, options.read_with or [DEFAULT_READER])
    recognizers = [recognizer for reader in readers for recognizer in reader.recognizers]
    cases = list(generate_negative_cases(options.backgrounds, options.pages))
    for labels_path in options.labels:
        cases += load_labeled_cases(labels_path, options.groups, options.pages)
    rows: dict[str, dict[str, DecisionRow]] = defaultdict(dict)
    for case in cases:
        detection_result = detector.detect(case.image)
        caching_recognizers = list(map(CachingRecognizer, recognizers))
        for changes in ["{}", *options.changes]:
            row = rows[case.kind].setdefault(changes, DecisionRow(case.kind, changes))
            add_case(row, case, detection_result, caching_recognizers)
    print(format_table([row for kind in rows.values() for row in kind.values()], DecisionRow))


if __name__ == "__main__":
    main()
