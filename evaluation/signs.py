"""Measure the sign reader's speed, its detection of scripts and its detection of facing."""

import argparse
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from statistics import median

import numpy as np

import estampage
from estampage.datasets.label_set import read_labels
from estampage.imaging.conversion import RGBImage
from estampage.inference.recognition.reader import Reader
from estampage.inference.signs.reader import SignReader

PLATES = "hieroglyphs/character-test.json"
TEST_SETS = (
    PLATES,
    "oracle/character-test.json",
    "woodblock/character-test.json",
    "inscriptions/line-test.json",
    "manuscripts/line-test.json",
    "posters/line-test.json",
)
REPEAT_COUNT = 5


def measure_milliseconds(function: Callable[[], object]) -> float:
    """Return the median CPU time of `function`, after one call that loads its models."""
    function()
    durations = []
    for _ in range(REPEAT_COUNT):
        start_time = time.process_time()
        function()
        durations.append(1000 * (time.process_time() - start_time))
    return median(durations)


def report_plate(detector: estampage.Detector, reader: Reader, image: RGBImage) -> str:
    """Return the times to find and to read a plate's signs, and the order of its columns."""
    result = detector.detect(image)
    detection_time = measure_milliseconds(lambda: detector.detect(image))
    reading_time = measure_milliseconds(lambda: reader.read(image, result))
    orders = []
    for pixels in (image, np.ascontiguousarray(image[:, ::-1])):
        first, *_, last = reader.read(pixels, detector.detect(pixels)).regions
        side = "right" if first.polygon[0][0] > last.polygon[0][0] else "left"
        orders.append(f"{(last.line_index or 0) + 1} lines from the {side}")
    return (
        f"{len(result.regions)} signs, found in {detection_time:.0f} ms and read in "
        f"{reading_time:.0f} ms; {orders[0]}, and mirrored, {orders[1]}"
    )


def main() -> None:
    """Print a line per test plate, and the count of each detected script per test set."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the datasets' directory")
    parser.add_argument("labels", nargs="*", type=Path, help="further label files")
    options = parser.parse_args()
    detector = estampage.load(level="character", device="cpu")
    reader = estampage.load_reader(device="cpu")
    assert isinstance(reader, SignReader)
    for plate in read_labels(options.data / PLATES):
        print(plate.path.name, report_plate(detector, reader, estampage.load_image(plate.path)))
    for path in [*(options.data / name for name in TEST_SETS), *options.labels]:
        scripts: Counter[str] = Counter()
        for labeled_image in read_labels(path):
            image = estampage.load_image(labeled_image.path)
            scripts[reader.detect_script(image, detector.detect(image)) or "other"] += 1
        print(path.parent.name, dict(scripts))


if __name__ == "__main__":
    main()
