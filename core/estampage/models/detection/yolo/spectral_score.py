"""SC-Score (YOLO-ACD, section 3.4): raises the scores of boxes that resemble the training set's."""

import math
from collections.abc import Callable
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from estampage.extras import require_extra
from estampage.geometry import snap_to_pixel_bounds
from estampage.imaging.conversion import RGBImage
from estampage.imaging.resizing import resize_image
from estampage.models.detection.yolo.config import EmbeddingName, SpectralScoreConfig
from estampage.models.detection.yolo.decoding import ScoredBoxes

CROP_SIZE = 32  # pixels
CELLS_PER_SIDE = 4  # of the gradient histograms
ORIENTATION_BINS = 8
MAX_CLUSTERED_BOXES = 400  # at a time, because spectral clustering takes cubic time
VGG16_BATCH_SIZE = 64


def rescore_boxes(boxes: ScoredBoxes, image: RGBImage, config: SpectralScoreConfig) -> ScoredBoxes:
    """Split the boxes into two clusters, and raise the scores of the one nearer the centroid.

    Equation 9, for a box of that cluster with embedding p, and the training centroid c:

        score += lambda * exp(-|p - c|^2 / (2 * sigma^2))

    Args:
        boxes: The candidates, in pixels of `image`.
        image: The image that they were detected in.
        config: The embedding, lambda, sigma and c.

    Returns:
        The same boxes, with scores of at most 1.
    """
    count = len(boxes.scores)
    if count < 2 or not config.centroid:
        return boxes
    embeddings = embed_boxes(image, boxes.xyxy, config.embedding)
    squared_distances = np.square(embeddings - config.centroid).sum(axis=1)
    scores = boxes.scores.copy()
    batch_count = math.ceil(count / MAX_CLUSTERED_BOXES)
    for batch_index in range(batch_count):
        batch = np.arange(batch_index, count, batch_count)
        clusters = [batch[mask] for mask in _split_in_two(embeddings[batch], config.spread)]
        nearest = min(clusters, key=lambda cluster: squared_distances[cluster].mean())
        similarities = np.exp(-squared_distances[nearest] / (2 * config.spread**2))
        scores[nearest] += config.boost * similarities
    return ScoredBoxes(boxes.xyxy, scores.clip(max=1))


def embed_boxes(image: RGBImage, xyxy: NDArray, embedding: EmbeddingName) -> NDArray[np.float32]:
    """Embed the crop of each box.

    Args:
        image: The image to crop.
        xyxy: At least one box, in pixels, (count, 4).
        embedding: `gradients` for histograms of oriented gradients, or `vgg16`.

    Returns:
        Unit vectors, (count, dimensions).

    Raises:
        EstampageError: If `embedding` is `vgg16` and PyTorch is not installed.
    """
    height, width = image.shape[:2]
    min_xy, max_xy = snap_to_pixel_bounds(xyxy[:, :2], xyxy[:, 2:], np.array([width, height]))
    crops = np.stack(
        [
            resize_image(image[top:bottom, left:right], CROP_SIZE, CROP_SIZE)
            for (left, top), (right, bottom) in zip(min_xy, max_xy, strict=True)
        ]
    )
    embed_crops = _compute_gradient_histograms if embedding == "gradients" else _load_vgg16()
    vectors = embed_crops(crops)
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9), np.float32)


def _split_in_two(embeddings: NDArray, bandwidth: float) -> list[NDArray[np.bool_]]:
    """Return the masks of the normalized cut's nonempty sides, from the second eigenvector."""
    affinity = np.exp((embeddings @ embeddings.T - 1) / bandwidth**2).astype(float) + 1e-12
    inverse_sqrt_degree = affinity.sum(axis=1) ** -0.5
    normalized = inverse_sqrt_degree[:, None] * affinity * inverse_sqrt_degree
    is_positive = np.linalg.eigh(normalized).eigenvectors[:, -2] > 0
    return [mask for mask in (is_positive, ~is_positive) if mask.any()]


def _compute_gradient_histograms(crops: NDArray[np.uint8]) -> NDArray:
    """Use unsigned orientations, so that dark and light strokes give the same histograms."""
    gradient_y, gradient_x = np.gradient(crops.mean(axis=3, dtype=np.float32), axis=(1, 2))
    magnitude, angle = cv2.cartToPolar(
        gradient_x.reshape(-1, CROP_SIZE), gradient_y.reshape(-1, CROP_SIZE)
    )
    orientation = np.rint(angle / np.pi * ORIENTATION_BINS) % ORIENTATION_BINS
    one_hot = orientation[..., None] == np.arange(ORIENTATION_BINS)
    cell_size = CROP_SIZE // CELLS_PER_SIDE
    votes = (magnitude[..., None] * one_hot).reshape(
        len(crops), CELLS_PER_SIDE, cell_size, CELLS_PER_SIDE, cell_size, ORIENTATION_BINS
    )
    return np.sqrt(votes.sum(axis=(2, 4))).reshape(len(crops), -1)


@cache
def _load_vgg16() -> Callable[[NDArray[np.uint8]], NDArray]:
    """Return a function from crops, (count, H, W, 3), to VGG-16's last features, flattened."""
    require_extra("torch", "SC-Score's vgg16 embedding")
    import torch

    from estampage.models.backbone import TimmBackbone

    backbone = TimmBackbone("vgg16.tv_in1k", deformable=False, pretrained=True).eval()

    @torch.inference_mode()
    def extract_features(crops: NDArray[np.uint8]) -> NDArray:
        batches = torch.from_numpy(crops).permute(0, 3, 1, 2).split(VGG16_BATCH_SIZE)
        return torch.cat([backbone(batch.float())[-1].flatten(1) for batch in batches]).numpy()

    return extract_features
