"""Measure the calibration of a reader's character confidences on the test sets."""

import argparse
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np

import estampage
from estampage.datasets.label_set import LabelSet
from estampage.evaluation.baselines import GroundTruthDetector
from estampage.evaluation.scoring import evaluate_image
from estampage.files import read_text
from estampage.imaging.paths import find_images
from estampage.inference.recognition.reader import Reader
from estampage.metrics.calibration import compute_calibration_metrics
from estampage.metrics.text import find_correct_characters
from estampage.models.registry import DEFAULT_READER
from estampage.results import Region

LINE_SETS = ("manuscripts", "woodblock", "inscriptions", "posters")
WORD_SETS = ("cute80", "svtp")
PAGE_SETS = ("gravestones",)

type Transcription = tuple[str, Sequence[Region]]  # the ground truth, and the regions that read it


def read_true_regions(path: Path, reader: Reader, stride: int) -> Iterator[Transcription]:
    """Read the transcribed polygons of every `stride`th image of the label file at `path`."""
    images = LabelSet(path).read()[::stride]
    images = [image for image in images if any(label.text for label in image.labels)]
    detector = GroundTruthDetector(images, reader)
    for image in images:
        evaluation = evaluate_image(detector, image)
        for label_index, region_index in evaluation.matching.pairs.items():
            if text := image.labels[label_index].text:
                yield text, [evaluation.result.regions[region_index]]


def read_pages(directory: Path, reader_name: str, stride: int) -> Iterator[Transcription]:
    """Detect and read every `stride`th image of `directory`. Each has a `.txt` beside it."""
    detector = estampage.load(read=reader_name)
    for path in find_images(directory)[::stride]:
        yield read_text(path.with_suffix(".txt")), detector.detect(path).regions


def score_characters(
    transcription: Transcription, *, alphanumeric: bool
) -> Iterator[tuple[float, bool]]:
    """Yield the confidence and correctness of each recognized character that is not a space.

    Args:
        transcription: The texts to compare.
        alphanumeric: Compare only letters and digits, in lower case, as word accuracy does.
    """

    def normalize_character(character: str) -> str:
        if alphanumeric:
            return character.lower()[0] if character.isalnum() else ""
        return character.strip()

    ground_truth, regions = transcription
    scored = [
        (normalize_character(character), confidence)
        for region in regions
        if region.text and region.character_scores
        for character, confidence in zip(
            region.text, region.character_scores.confidences, strict=True
        )
        if normalize_character(character)
    ]
    is_correct = find_correct_characters(
        "".join(map(normalize_character, ground_truth)),
        "".join(character for character, _ in scored),
    )
    yield from zip((confidence for _, confidence in scored), is_correct, strict=True)


def main() -> None:
    """Print one line of calibration metrics for each test set."""
    set_names = (*LINE_SETS, *WORD_SETS, *PAGE_SETS)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory of the labeled sets")
    parser.add_argument("--read-with", default=DEFAULT_READER, help="a reader's name or directory")
    parser.add_argument("--sets", nargs="+", choices=set_names, default=set_names)
    parser.add_argument("--stride", type=int, default=1, help="use every Nth image")
    options = parser.parse_args()

    reader = estampage.load_reader(options.read_with)
    for name in options.sets:
        if name in PAGE_SETS:
            directory = options.data / name / "test"
            transcriptions = read_pages(directory, options.read_with, options.stride)
        else:
            path = (
                f"word-crops/{name}/labels.tsv" if name in WORD_SETS else f"{name}/line-test.json"
            )
            transcriptions = read_true_regions(options.data / path, reader, options.stride)
        scores = chain.from_iterable(
            score_characters(transcription, alphanumeric=name not in LINE_SETS)
            for transcription in transcriptions
        )
        confidences, is_correct = map(np.array, zip(*scores, strict=True))
        print(f"{name}: {compute_calibration_metrics(confidences, is_correct)}", flush=True)


if __name__ == "__main__":
    main()
