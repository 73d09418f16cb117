"""Correction of a block that was detected as columns, on a grid of hollow squares."""

import cv2
import numpy as np
import pytest

from estampage.geometry import box_to_polygon
from estampage.inference.detection.direction import correct_direction
from estampage.results import Detection

COLUMN_COUNT, ROW_COUNT, COLUMN_PITCH, MARGIN = 10, 4, 30, 60


def draw_grid(character_size, row_pitch):
    """Return an image of characters of one (width, height), and a detection for each column."""
    image = np.full((400, 420, 3), 240, np.uint8)
    columns = []
    for x in range(MARGIN, MARGIN + COLUMN_COUNT * COLUMN_PITCH, COLUMN_PITCH):
        for y in range(MARGIN, MARGIN + ROW_COUNT * row_pitch, row_pitch):
            cv2.rectangle(image, (x + 1, y + 1, *np.subtract(character_size, 2).tolist()), 0, 2)
        columns.append(Detection(box_to_polygon(x, MARGIN, x + 28, y + character_size[1]), 0.9))
    return image, columns


@pytest.mark.parametrize("is_transposed", [False, True])
@pytest.mark.parametrize("is_negative", [False, True])
def test_spaced_lines_of_square_characters_replace_crosswise_lines(is_transposed, is_negative):
    image, columns = draw_grid((28, 28), row_pitch=45)
    detections = columns[:6]  # the lines extend over the characters that were missed
    axes = [1, 0] if is_transposed else [0, 1]
    image = (255 - image if is_negative else image).transpose(*axes, 2).copy()
    detections = [Detection(column.polygon[:, axes].copy(), 0.9) for column in detections]
    polygons = [line.polygon[:, axes] for line in correct_direction(image, detections)]
    boxes = np.sort([[*polygon.min(axis=0), *polygon.max(axis=0)] for polygon in polygons], axis=0)
    expected_boxes = [[58, y - 2, 360, y + 30] for y in range(60, 240, 45)]
    assert boxes == pytest.approx(np.array(expected_boxes), abs=2.5)


@pytest.mark.parametrize(
    ("character_size", "row_pitch", "direction", "expected_count"),
    [
        pytest.param((26, 26), 29, None, COLUMN_COUNT, id="printed columns"),
        pytest.param((28, 19), 45, None, COLUMN_COUNT, id="clerical script"),
        pytest.param((21, 30), 45, None, COLUMN_COUNT, id="seal script"),
        pytest.param((28, 28), 45, "top-to-bottom", COLUMN_COUNT, id="forced columns"),
        pytest.param((28, 19), 45, "left-to-right", ROW_COUNT, id="forced rows"),
    ],
)
def test_columns_change_only_on_evidence_or_request(
    character_size, row_pitch, direction, expected_count
):
    image, columns = draw_grid(character_size, row_pitch)
    assert len(correct_direction(image, columns, direction)) == expected_count


def test_block_is_corrected_on_scroll_wider_than_opencv_limit():
    image, columns = draw_grid((28, 28), row_pitch=45)
    scroll = np.pad(image, ((0, 0), (0, 33_000), (0, 0)), "edge")
    assert len(correct_direction(scroll, columns)) == ROW_COUNT
