"""Run RapidOCR as a process with the arguments of `estampage detect`, for `speed.py`."""

import argparse
from pathlib import Path

from estampage import export
from estampage.evaluation.baselines import RapidOcrDetector


def main() -> None:
    """Write a JSON result for each image on the command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", nargs="+", type=Path)
    parser.add_argument("--out", required=True, type=Path)
    parser.add_argument("--read", action="store_true")
    options = parser.parse_args()
    detector = RapidOcrDetector(read=options.read)
    for image_path in options.images:
        export(detector.detect(image_path), options.out / f"{image_path.stem}.json")


if __name__ == "__main__":
    main()
