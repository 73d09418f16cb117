"""The centroid of SC-Score: the mean embedding of the training boxes (YOLO-ACD, equation 8)."""

from collections.abc import Sequence

import numpy as np

from estampage.geometry import compute_moment_box
from estampage.models.detection.yolo.config import SpectralScoreConfig
from estampage.models.detection.yolo.spectral_score import embed_boxes
from estampage.training.sources import DataSource

IMAGES_PER_SOURCE = 40
BOXES_PER_IMAGE = 20


def compute_centroid(
    config: SpectralScoreConfig, sources: Sequence[DataSource]
) -> tuple[float, ...]:
    """Return the mean embedding of a fixed random sample of training boxes.

    Args:
        config: Selects the embedding.
        sources: The data sources. Each has the same weight as in training.
    """
    rng = np.random.default_rng(0)
    image_means, weights = [], []
    for source in sources:
        sampler = source.create_sampler(exclude_validation=True)
        for _ in range(IMAGES_PER_SOURCE):
            image, labels = sampler.sample_image(rng)
            boxes = [compute_moment_box(label.polygon) for label in labels if not label.ignored]
            if boxes:
                sampled_boxes = rng.permutation(boxes)[:BOXES_PER_IMAGE]
                image_means.append(embed_boxes(image, sampled_boxes, config.embedding).mean(axis=0))
                weights.append(source.config.weight)
    return tuple(np.average(image_means, axis=0, weights=weights).round(5).tolist())
