"""Keep the lines of a label file that are recognized as Chinese, and mark the rest as ignored.

poster-net detects runs of Chinese but single words of English, so English line labels would be
wrong targets for it.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import estampage
from estampage.annotations import LabeledImage
from estampage.datasets.label_set import read_labels
from estampage.evaluation.baselines import GroundTruthDetector
from estampage.evaluation.scoring import ImageEvaluation
from estampage.formats.coco import write_coco
from estampage.text import contains_chinese


def ignore_non_chinese_labels(image: LabeledImage, detector: GroundTruthDetector) -> LabeledImage:
    """Return `image` with every label ignored, except those in which `detector` reads Chinese."""
    result = detector.detect(image.path)
    chinese_indices = {
        label_index
        for label_index, region_index in ImageEvaluation(image, result).matching.pairs.items()
        if contains_chinese(result.regions[region_index].text or "")
    }
    labels = tuple(
        replace(label, ignored=index not in chinese_indices)
        for index, label in enumerate(image.labels)
    )
    return replace(image, labels=labels)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path, help="the label file to read")
    parser.add_argument("out", type=Path, help="a new COCO file")
    options = parser.parse_args()
    if options.out.exists():
        parser.error(f"{options.out} exists")
    images = read_labels(options.labels)
    detector = GroundTruthDetector(images, estampage.load_reader())
    output_images = [ignore_non_chinese_labels(image, detector) for image in images]
    write_coco(options.out, output_images, "word")
