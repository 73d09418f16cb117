import cv2
import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from estampage.annotations import Label
from estampage.geometry import box_to_polygon
from estampage.models.detection.segmentation.config import (
    SegmentationDecodingConfig,
    SegmentationNetworkConfig,
)
from estampage.models.detection.segmentation.postprocessing.decoding import LineDecoder, LineMaps
from estampage.models.detection.segmentation.targets import TargetMap, build_segmentation_targets

PAPER_CONFIG = SegmentationNetworkConfig()
POSTER_CONFIG = SegmentationNetworkConfig(second_map="border", corner_shrink=(0.25, 0.25))
COMPACT_CONFIG = SegmentationNetworkConfig(
    head="subpixel", shrink_ratio=0.6, predicts_unclip_distance=True
)


def encode_and_decode(polygons, config):
    targets = build_segmentation_targets([Label(polygon) for polygon in polygons], 320, 320, config)
    logits = 20 * targets[[TargetMap.KERNEL, TargetMap.AUXILIARY]] - 10
    output = np.stack([*logits, targets[TargetMap.UNCLIP_DISTANCE]])
    decoding_config = SegmentationDecodingConfig()
    maps = LineMaps.from_output(output, config, decoding_config)
    detections = LineDecoder(maps, decoding_config).decode_lines(decoding_config.min_score)
    return [detection.polygon * config.stride for detection in detections]


def compute_polygon_iou(first, second):
    first, second = shapely.Polygon(first), shapely.Polygon(second)
    return first.intersection(second).area / first.union(second).area


@pytest.mark.parametrize("config", [PAPER_CONFIG, COMPACT_CONFIG, POSTER_CONFIG])
@given(st.integers(24, 80), st.integers(40, 280), st.integers(0, 179))
def test_decoding_inverts_the_targets(config, thickness, length, angle):
    line = cv2.boxPoints(((160.3, 159.1), (thickness, length), angle))
    (decoded,) = encode_and_decode([line], config)
    assert compute_polygon_iou(decoded, line) > 0.7


def test_decoding_preserves_a_curved_line():
    angles = np.linspace(0.2, 2.9, 14)
    arc = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    line = np.concatenate([160 + 140 * arc, 160 + 110 * arc[::-1]]).astype(np.float32)
    (decoded,) = encode_and_decode([line], COMPACT_CONFIG)
    assert compute_polygon_iou(decoded, line) > 0.8


@pytest.mark.parametrize(("connected_kernels", "expected_count"), [(False, 2), (True, 1)])
def test_connected_kernels_keep_a_narrowing_line_in_one_piece(connected_kernels, expected_count):
    top = np.array([(20, 140), (140, 140), (150, 156), (170, 156), (180, 140), (300, 140)])
    line = np.vstack([top, (0, 320) + (1, -1) * top[::-1]]).astype(np.float32)
    decoded = encode_and_decode(
        [line], replace(COMPACT_CONFIG, connected_kernels=connected_kernels)
    )
    assert len(decoded) == expected_count


def test_touching_columns_decode_separately():
    columns = [box_to_polygon(left, 20, left + 16, 300) for left in range(20, 180, 16)]
    assert len(encode_and_decode(columns, COMPACT_CONFIG)) == len(columns)


def test_kernel_and_threshold_targets_follow_the_paper():
    targets = build_segmentation_targets(
        [Label(box_to_polygon(100, 100, 200, 200))], 320, 320, PAPER_CONFIG
    )
    kernel_columns = np.flatnonzero(targets[TargetMap.KERNEL, 150])
    # Equation 7 shrinks each side by 10000 * 0.84 / 400 = 21.
    assert [kernel_columns[0], kernel_columns[-1]] == pytest.approx([121, 179], abs=1)
    thresholds = targets[TargetMap.AUXILIARY, 150, [70, 80, 100, 150]]
    assert thresholds == pytest.approx([0, 0.33, 0.7, 0.3], abs=0.02)


def test_line_inside_ignored_region_is_supervised():
    labels = [
        Label(box_to_polygon(40, 40, 80, 200)),
        Label(box_to_polygon(0, 0, 160, 160), ignored=True),
    ]
    loss_mask = build_segmentation_targets(labels, 320, 320, PAPER_CONFIG)[TargetMap.LOSS_MASK]
    assert (loss_mask[100, 60], loss_mask[100, 120], loss_mask[300, 300]) == (1, 0, 1)


def test_degenerate_and_out_of_bounds_labels_have_no_kernel():
    labels = [Label(box_to_polygon(9, 9, 9, 90)), Label(box_to_polygon(-300, -300, -200, -100))]
    assert not build_segmentation_targets(labels, 320, 320, COMPACT_CONFIG)[TargetMap.KERNEL].any()
