"""Measure the time and peak memory of `estampage detect` on huge scans and thousands of images."""

import argparse
import math
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from benchmarks.measurement import DETECT_COMMAND, measure_detection
from PIL import Image

import estampage
from estampage.datasets.label_set import read_labels

SCAN_SIZES = ((600, 30_000), (16_000, 12_500), (25_000, 20_000))  # width and height in pixels
IMAGE_COUNTS = (500, 5000)


def write_tiled_scan(page_path: Path, width: int, height: int, output_directory: Path) -> Path:
    """Write a JPEG that is tiled with one page, so that all of it has text.

    Args:
        page_path: The image to repeat.
        width: The scan's width in pixels.
        height: The scan's height in pixels.
        output_directory: Where to write it.

    Returns:
        The scan's path.
    """
    page = estampage.load_image(page_path)
    page_height, page_width = page.shape[:2]
    repeats = (math.ceil(height / page_height), math.ceil(width / page_width), 1)
    scan_path = output_directory / f"{width}x{height}.jpg"
    Image.fromarray(np.tile(page, repeats)[:height, :width]).save(scan_path, quality=85)
    return scan_path


def main() -> None:
    """Print a measurement for each scan size and each image count."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path, help="a dataset of pages")
    page_paths = [image.path.resolve() for image in read_labels(parser.parse_args().labels)]
    with TemporaryDirectory() as temporary_name:
        input_directory = Path(temporary_name)
        for width, height in SCAN_SIZES:
            # A child's peak memory starts at its parent's, so this process must not hold the scan.
            with ProcessPoolExecutor(1) as pool:
                task = pool.submit(write_tiled_scan, page_paths[0], width, height, input_directory)
                scan_path = task.result()
            print(scan_path.stem, measure_detection(DETECT_COMMAND, [scan_path]), flush=True)

        links = [input_directory / f"{index}.webp" for index in range(max(IMAGE_COUNTS))]
        for index, link in enumerate(links):
            link.symlink_to(page_paths[index % len(page_paths)])
        for image_count in IMAGE_COUNTS:
            measurement = measure_detection(DETECT_COMMAND, links[:image_count])
            print(f"{image_count} images", measurement, flush=True)


if __name__ == "__main__":
    main()
