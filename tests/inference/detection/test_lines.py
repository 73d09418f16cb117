"""Multiscale line detection, with a fake network that predicts a black bar as a line."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from estampage import Detector
from estampage.annotations import Label
from estampage.geometry import box_to_polygon
from estampage.inference.detection.lines import MAX_SECOND_INPUT_PIXELS
from estampage.inference.detection.windows import select_first_window
from estampage.models.config import SegmentationModelConfig
from estampage.models.detection.segmentation.config import (
    SegmentationDecodingConfig,
    SegmentationNetworkConfig,
)
from estampage.models.detection.segmentation.targets import TargetMap, build_segmentation_targets

CONFIG = SegmentationModelConfig(
    name="bars",
    network=SegmentationNetworkConfig(
        head="subpixel", shrink_ratio=0.6, predicts_unclip_distance=True
    ),
    decoding=SegmentationDecodingConfig(input_size=576, target_thickness=32),
)


class FakeBarRuntime:
    batch_size = 1

    def __init__(self):
        self.bar_widths, self.input_areas = [], []

    def __call__(self, images):
        left, top, width, height = cv2.boundingRect((images[0, ..., 0] < 128).view(np.uint8))
        self.bar_widths.append(width)
        self.input_areas.append(images[0, ..., 0].size)
        bar = Label(box_to_polygon(left, top, left + width, top + height))
        maps = build_segmentation_targets([bar], images.shape[2], images.shape[1], CONFIG.network)
        logits = 12 * maps[TargetMap.KERNEL] - 6
        return np.stack([logits, maps[TargetMap.AUXILIARY], maps[TargetMap.UNCLIP_DISTANCE]])[None]


@settings(max_examples=30)
@given(st.integers(0, 1000), st.integers(0, 400), st.integers(30, 180))
def test_second_window_has_target_thickness_and_keeps_coordinates(left, top, width):
    image = np.full((1500, 1200, 3), 255, np.uint8)
    image[top : top + 6 * width, left : left + width] = 0
    runtime = FakeBarRuntime()
    (region,) = Detector(CONFIG, runtime).detect(image).regions
    assert 24 < runtime.bar_widths[1] < 48
    assert region.points == pytest.approx(
        box_to_polygon(left, top, left + width, top + 6 * width), abs=4 + width / 10
    )


def test_second_window_crops_to_small_text_in_large_image():
    image = np.full((3000, 4000, 3), 255, np.uint8)
    image[1000:1500, 2000:2070] = 0
    runtime = FakeBarRuntime()
    Detector(CONFIG, runtime).detect(image)
    assert runtime.bar_widths[1] > 2 * runtime.bar_widths[0]
    assert runtime.input_areas[1] < runtime.input_areas[0] < MAX_SECOND_INPUT_PIXELS


def test_first_window_keeps_width_of_scroll():
    assert select_first_window(np.zeros((6000, 400, 3), np.uint8), 576).input_size == (128, 1920)
