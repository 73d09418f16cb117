"""Time `estampage detect` against RapidOCR or kraken, each as a whole process."""

import argparse
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measurement import (
    DETECT_COMMAND,
    Measurement,
    aggregate_measurements,
    measure_detection,
    measure_process,
    print_table_row,
    run_interleaved,
)

from estampage.datasets.label_set import read_labels

SCRIPTS_DIRECTORY = Path(__file__).parent
RAPIDOCR_COMMAND = (sys.executable, str(SCRIPTS_DIRECTORY / "benchmarks" / "rapidocr_detect.py"))
KRAKEN_SCRIPT = SCRIPTS_DIRECTORY / "kraken_lines.py"
DEFAULT_REPEAT_COUNT = 3


def compare_with_rapidocr(image_paths: list[Path], repeat_count: int, *, read: bool) -> None:
    """Print a table row that compares interleaved runs of Estampage and RapidOCR.

    Args:
        image_paths: The images that each run processes.
        repeat_count: The number of runs of each system.
        read: Whether both also recognize the text.
    """
    flags = ["--read"] if read else []
    benchmarks = {
        "estampage": partial(measure_detection, [*DETECT_COMMAND, *flags], image_paths),
        "rapidocr": partial(measure_detection, [*RAPIDOCR_COMMAND, *flags], image_paths),
    }
    measurements = run_interleaved(benchmarks, repeat_count)
    _print_comparison(
        len(image_paths),
        aggregate_measurements(measurements["estampage"]),
        aggregate_measurements(measurements["rapidocr"]),
    )


def compare_with_kraken(image_paths: list[Path], labels_path: Path, kraken_python: str) -> None:
    """Print a table row for one run of kraken, which takes minutes, between two of Estampage.

    Args:
        image_paths: The images that Estampage processes.
        labels_path: The COCO file that lists them, for kraken.
        kraken_python: An interpreter that has kraken.
    """
    before = measure_detection(DETECT_COMMAND, image_paths)
    with TemporaryDirectory() as output_directory:
        output_path = Path(output_directory, "lines.json")
        baseline = measure_process([kraken_python, KRAKEN_SCRIPT, labels_path, output_path])
    after = measure_detection(DETECT_COMMAND, image_paths)
    _print_comparison(len(image_paths), aggregate_measurements([before, after]), baseline)


def _print_comparison(image_count: int, measurement: Measurement, baseline: Measurement) -> None:
    speedup = baseline.seconds / measurement.seconds
    print_table_row(image_count, measurement, baseline, f"{speedup:.2f}")


def main() -> None:
    """Compare on all images and, against RapidOCR, on the first image alone."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path, help="a COCO file that lists the images")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--read", action="store_true", help="both also read the text")
    mode.add_argument("--kraken", metavar="PYTHON", help="compare with this interpreter's kraken")
    parser.add_argument(
        "--repeat", type=int, default=DEFAULT_REPEAT_COUNT, help="runs per median (default: 3)"
    )
    options = parser.parse_args()
    image_paths = [image.path for image in read_labels(options.labels)]
    if options.kraken:
        compare_with_kraken(image_paths, options.labels, options.kraken)
    else:
        compare_with_rapidocr(image_paths, options.repeat, read=options.read)
        compare_with_rapidocr(image_paths[:1], options.repeat, read=options.read)


if __name__ == "__main__":
    main()
