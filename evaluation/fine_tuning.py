"""Count a model's errors on a test set, before and after fine-tuning on a few labeled pages."""

import argparse
import shutil
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import estampage
from estampage import cli
from estampage.annotations import LabeledImage
from estampage.datasets.label_set import read_labels
from estampage.evaluation.scoring import evaluate_detector
from estampage.formats.coco import write_coco

PAGE_COUNT = 20


def write_training_subset(output_directory: Path, images: Sequence[LabeledImage]) -> None:
    """Copy `PAGE_COUNT` evenly spaced `images` with their labels to a new `output_directory`."""
    output_directory.mkdir()
    copies = []
    for index in range(PAGE_COUNT):
        image = images[index * len(images) // PAGE_COUNT]
        copies.append(replace(image, path=Path(shutil.copy(image.path, output_directory))))
    write_coco(output_directory / "labels.json", copies, "line")


def print_errors(title: str, model_directory: Path, test_images: Sequence[LabeledImage]) -> None:
    """Print the F1 and error count of the model in `model_directory` on `test_images`."""
    overall_metrics = evaluate_detector(estampage.load(model_directory), test_images)[0]
    counts = overall_metrics.detection_counts
    miss_count = counts.ground_truth_count - counts.match_count
    false_alarm_count = counts.detection_count - counts.match_count
    error_count = miss_count + false_alarm_count
    print(f"{title}: F1 {100 * counts.f1:.1f}, {error_count} misses and false alarms")


def main() -> None:
    """Run `estampage train` in a temporary directory, and compare its model with the original."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="the model directory to start from")
    parser.add_argument("train", type=Path, help="the labels from which to take the pages")
    parser.add_argument("test", type=Path, help="the labels to score")
    options = parser.parse_args()
    training_images = read_labels(options.train)
    test_images = read_labels(options.test)
    with TemporaryDirectory() as temporary_directory:
        pages_directory = Path(temporary_directory, "pages")
        run_directory = Path(temporary_directory, "run")
        write_training_subset(pages_directory, training_images)
        exit_code = cli.main(
            ["train", str(pages_directory), f"--model={options.model}", f"--out={run_directory}"]
        )
        if exit_code:
            sys.exit(exit_code)
        print_errors("before", options.model, test_images)
        print_errors("after", run_directory / "model", test_images)


if __name__ == "__main__":
    main()
