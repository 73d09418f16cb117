"""Measure NIQE and word detection on degraded manuscript pages, with and without enhancement."""

import argparse
import json
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np

import estampage
from estampage.annotations import LabeledImage
from estampage.datasets.label_set import read_labels
from estampage.evaluation.scoring import ALL_SCENES, ImageEvaluation, SceneMetrics
from estampage.imaging.conversion import RGBImage
from estampage.imaging.resizing import resize_image
from estampage.inference.enhancement import load_enhancer
from estampage.metrics.niqe import Niqe
from estampage.models.registry import DEFAULT_RESTORER
from estampage.training.degradation import degrade_image

SEVERITIES = (None, 0.5, 1.0)  # None leaves the pages clean


def score_images(
    pages: list[LabeledImage], images: list[RGBImage], detector: estampage.Detector, niqe: Niqe
) -> dict[str, float]:
    """Score the quality of images, and the words detected in them.

    Args:
        pages: The labels, in pixels of the clean pages.
        images: A degraded or enhanced version of each page, at any scale.
        detector: A word detector.
        niqe: The quality model. It depends on scale, so it is applied at the clean page's size.

    Returns:
        The mean NIQE, and F1 and AP in percent.
    """
    evaluations, niqe_scores = [], []
    for page, image in zip(pages, images, strict=True):
        height, width = image.shape[:2]
        scale_xy = np.divide((width, height), (page.width, page.height), dtype=np.float32)
        labels = tuple(replace(label, polygon=label.polygon * scale_xy) for label in page.labels)
        evaluations.append(ImageEvaluation(replace(page, labels=labels), detector.detect(image)))
        niqe_scores.append(niqe.compute_score(resize_image(image, page.width, page.height)))
    metrics = SceneMetrics(ALL_SCENES, evaluations)
    return {
        "niqe": round(fmean(niqe_scores), 1),
        "f1": round(100 * metrics.detection_counts.f1, 1),
        "ap": round(100 * float(metrics.box_metrics.ap), 1),
    }


def main() -> None:
    """Print the scores at each severity as JSON."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clean", type=Path, help="a COCO file of pages to fit NIQE on")
    parser.add_argument("words", type=Path, help="a COCO file of words to score")
    parser.add_argument("--enhance-with", default=DEFAULT_RESTORER)
    options = parser.parse_args()

    niqe = Niqe.fit(estampage.load_image(page.path) for page in read_labels(options.clean))
    detector = estampage.load(level="word")
    enhancer = load_enhancer(options.enhance_with)
    pages = read_labels(options.words)
    clean_images = [estampage.load_image(page.path) for page in pages]
    rng = np.random.default_rng(0)
    rows = []
    for severity in SEVERITIES:
        images = clean_images
        if severity is not None:
            images = [degrade_image(rng, image, severity) for image in clean_images]
        enhanced_images = [enhancer(image) for image in images]
        rows.append(
            {
                "severity": severity,
                "plain": score_images(pages, images, detector, niqe),
                "enhanced": score_images(pages, enhanced_images, detector, niqe),
            }
        )
    print(json.dumps(rows, indent=2))


if __name__ == "__main__":
    main()
