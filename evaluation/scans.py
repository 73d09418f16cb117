"""Measure detection accuracy on labeled images that are enlarged, or tiled as a scan or scroll."""

import argparse
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

import estampage
from estampage.annotations import Label, LabeledImage
from estampage.datasets.label_set import read_labels
from estampage.imaging.conversion import RGBImage
from estampage.imaging.resizing import resize_image
from estampage.metrics.detection import DetectionCounts, match_detections

PHOTO_PIXEL_COUNT = 12e6
MIN_SCAN_WIDTH = 8000  # pixels
SCROLL_WIDTH = 600  # pixels
FIRST_IMAGE_SCALE = 6  # gives a scan text of very different sizes
GAP_PIXELS = 60
BACKGROUND_GRAY = 128


class Sample(NamedTuple):
    """A decoded image and its labels."""

    image: RGBImage
    labels: list[Label]


def load_scaled_sample(labeled_image: LabeledImage, scale: float) -> Sample:
    """Load `labeled_image`, and resize it and its labels by the factor `scale`."""
    width, height = round(labeled_image.width * scale), round(labeled_image.height * scale)
    labels = [
        replace(label, polygon=label.polygon * np.float32(scale)) for label in labeled_image.labels
    ]
    return Sample(resize_image(estampage.load_image(labeled_image.path), width, height), labels)


def build_mosaic(samples: Sequence[Sample], width: int) -> Sample:
    """Arrange `samples` in rows on a gray canvas that is `width` pixels wide."""
    origins = []
    x = y = bottom = 0
    for sample in samples:
        sample_height, sample_width = sample.image.shape[:2]
        if x > 0 and x + sample_width > width:
            x, y = 0, bottom + GAP_PIXELS
        origins.append((x, y))
        x += sample_width + GAP_PIXELS
        bottom = max(bottom, y + sample_height)

    canvas = np.full((bottom, width, 3), BACKGROUND_GRAY, np.uint8)
    labels = []
    for (x, y), sample in zip(origins, samples, strict=True):
        sample_height, sample_width = sample.image.shape[:2]
        canvas[y : y + sample_height, x : x + sample_width] = sample.image
        offset = np.array((x, y), np.float32)
        labels += [replace(label, polygon=label.polygon + offset) for label in sample.labels]
    return Sample(canvas, labels)


def _generate_originals(images: Sequence[LabeledImage]) -> Iterator[Sample]:
    for image in images:
        yield load_scaled_sample(image, 1)


def _generate_photos(images: Sequence[LabeledImage]) -> Iterator[Sample]:
    for image in images:
        yield load_scaled_sample(image, (PHOTO_PIXEL_COUNT / image.width / image.height) ** 0.5)


def _generate_scan(images: Sequence[LabeledImage]) -> Iterator[Sample]:
    enlarged = load_scaled_sample(images[0], FIRST_IMAGE_SCALE)
    width = max(MIN_SCAN_WIDTH, enlarged.image.shape[1])
    yield build_mosaic([enlarged, *_generate_originals(images[1:])], width)


def _generate_scroll(images: Sequence[LabeledImage]) -> Iterator[Sample]:
    samples = [load_scaled_sample(image, min(1, SCROLL_WIDTH / image.width)) for image in images]
    yield build_mosaic(samples, SCROLL_WIDTH)


SCENARIOS: dict[str, Callable[[Sequence[LabeledImage]], Iterator[Sample]]] = {
    "as they are": _generate_originals,
    "12 megapixels each": _generate_photos,
    "one scan": _generate_scan,
    "one scroll": _generate_scroll,
}


def main() -> None:
    """Print a row per dataset and scenario: the last image's size, precision, recall and F1."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", nargs="+", type=Path)
    parser.add_argument("--count", type=int, default=40, help="images per dataset")
    options = parser.parse_args()
    for labels_path in options.labels:
        all_images = read_labels(labels_path)
        step = max(1, len(all_images) // options.count)
        images = all_images[::step][: options.count]
        detector = estampage.load(level=images[0].level)
        for scenario_name, generate_samples in SCENARIOS.items():
            counts = DetectionCounts()
            for sample in generate_samples(images):
                polygons = [region.points for region in detector.detect(sample.image).regions]
                counts += match_detections(sample.labels, polygons).counts
            height, width = sample.image.shape[:2]
            scores = [
                f"{100 * score:.1f}" for score in (counts.precision, counts.recall, counts.f1)
            ]
            print(labels_path.parent.name, scenario_name, f"{width}x{height}", *scores, sep="\t")


if __name__ == "__main__":
    main()
