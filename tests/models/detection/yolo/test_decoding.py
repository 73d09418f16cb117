import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torchvision.ops import nms

from estampage.models.detection.yolo.config import SpectralScoreConfig
from estampage.models.detection.yolo.decoding import (
    ScoredBoxes,
    decode_boxes,
    merge_overlapping_boxes,
)
from estampage.models.detection.yolo.spectral_score import embed_boxes, rescore_boxes


@given(st.integers(0, 10**6), st.integers(0, 60), st.sampled_from([0.5, 0.7]))
def test_merging_keeps_the_same_boxes_as_torchvision_nms(seed, box_count, iou_threshold):
    rng = np.random.default_rng(seed)
    min_xy = rng.uniform(0, 30, (box_count, 2))
    max_xy = min_xy + rng.uniform(10, 30, (box_count, 2))
    boxes = ScoredBoxes(np.hstack([min_xy, max_xy]), rng.random(box_count))
    kept = nms(torch.from_numpy(boxes.xyxy), torch.from_numpy(boxes.scores), iou_threshold)
    merged = merge_overlapping_boxes(boxes, iou_threshold, add_scores=False)
    assert merged.scores.tolist() == boxes.scores[kept.numpy()].tolist()


def test_merging_averages_coordinates_and_adds_scores():
    boxes = ScoredBoxes(np.array([[0.0, 0, 20, 20], [4, 0, 24, 20]]), np.array([0.3, 0.1]))
    merged = merge_overlapping_boxes(boxes, 0.5, add_scores=True)
    assert (*merged.xyxy[0], *merged.scores) == pytest.approx((1, 0, 21, 20, 0.4))


def test_decoding_does_not_limit_the_box_count():
    min_xy = 20 * np.indices((150, 150)).reshape(2, -1).T
    logits = np.full(len(min_xy), 3)
    predictions = np.column_stack([logits, min_xy, min_xy + 18]).astype(np.float32)
    assert len(decode_boxes(np.tile(predictions, (3, 1)), 0.5).scores) == 22_500


def test_sc_score_raises_only_the_cluster_nearest_the_centroid():
    rng = np.random.default_rng(0)
    image = rng.integers(0, 20, (32, 32 * 12, 3), dtype=np.uint8)
    image[::6, : 32 * 6] = 255  # six boxes of horizontal strokes
    image[:, 32 * 6 :: 6] = 255  # six boxes of vertical strokes
    xyxy = np.array([[left, 0, left + 32, 32] for left in range(0, 32 * 12, 32)], float)
    centroid = tuple(embed_boxes(image, xyxy[:2], "gradients").mean(axis=0))
    config = SpectralScoreConfig(boost=0.2, centroid=centroid)
    scores = rescore_boxes(ScoredBoxes(xyxy, np.full(12, 0.3)), image, config).scores
    assert scores[:6] == pytest.approx(0.5, abs=0.03)
    assert (scores[6:] == 0.3).all()
