from typing import NamedTuple

import cv2
import numpy as np
import pytest

from estampage.models.detection.segmentation.config import SegmentationDecodingConfig
from estampage.models.detection.segmentation.postprocessing.decoding import LineDecoder, LineMaps


class Patch(NamedTuple):
    box: tuple[int, int, int, int]  # left, top, right, bottom
    probability: float = 0.9
    unclip_distance: float = 5


def decode_line_boxes(*patches, layout=None):
    """Draw the patches in order, and return the sorted bounding boxes of the decoded lines."""
    maps = LineMaps(np.zeros((200, 200), np.float32), np.ones((200, 200), np.float32))
    for patch in patches:
        left, top, right, bottom = patch.box
        maps.probability[top:bottom, left:right] = patch.probability
        maps.unclip_distance[top:bottom, left:right] = patch.unclip_distance
    detections = LineDecoder(maps, SegmentationDecodingConfig(), layout).decode_lines(min_score=0.7)
    polygons = [detection.polygon for detection in detections]
    return sorted((*polygon.min(axis=0), *polygon.max(axis=0)) for polygon in polygons)


def test_decoder_splits_column_at_double_column_note():
    column = [Patch(box, unclip_distance=6) for box in [(46, 10, 54, 70), (46, 110, 54, 190)]]
    forks = [Patch(box, unclip_distance=5) for box in [(42, 68, 58, 70), (42, 110, 58, 112)]]
    notes = [Patch(box, unclip_distance=3) for box in [(42, 70, 46, 110), (54, 70, 58, 110)]]
    boxes = decode_line_boxes(*column, *forks, *notes)
    vertical_ranges = sorted((top, bottom) for _, top, _, bottom in boxes)
    assert np.ravel(vertical_ranges) == pytest.approx([4, 70, 67, 113, 67, 113, 110, 196], abs=2)


def test_decoder_does_not_split_column_at_small_hole():
    column = Patch(box=(46, 10, 54, 190), probability=0.9, unclip_distance=6)
    hole = Patch(box=(49, 90, 51, 94), probability=0.1, unclip_distance=6)
    assert len(decode_line_boxes(column, hole)) == 1


@pytest.mark.parametrize(
    ("second_word", "gap_probability", "expected_count"),
    [
        pytest.param(Patch((92, 51, 180, 57)), 0.3, 1, id="word gap"),
        pytest.param(Patch((92, 51, 180, 57)), 0.0, 2, id="gutter"),
        pytest.param(Patch((160, 51, 190, 57)), 0.15, 2, id="long gap"),
        pytest.param(Patch((92, 64, 180, 70)), 0.3, 2, id="next row"),
        pytest.param(Patch((92, 51, 180, 57), unclip_distance=2), 0.3, 2, id="smaller text"),
    ],
)
def test_decoder_merges_only_across_word_gaps(second_word, gap_probability, expected_count):
    gap = Patch((80, 40, 150, 80), probability=gap_probability)
    first_word = Patch((10, 50, 80, 56))
    assert len(decode_line_boxes(gap, first_word, second_word)) == expected_count


@pytest.mark.parametrize(
    ("neighboring_rows", "expected_count"),
    [
        pytest.param([(10, 38, 190, 42), (10, 62, 190, 66)], 3, id="running text on both sides"),
        pytest.param([(10, 38, 190, 42)], 3, id="two columns under a title"),
    ],
)
def test_decoder_merges_across_zero_probability_only_inside_paragraph(
    neighboring_rows, expected_count
):
    boxes = [(10, 50, 80, 54), (115, 50, 190, 54), *neighboring_rows]
    patches = [Patch(box, unclip_distance=3) for box in boxes]
    assert len(decode_line_boxes(*patches)) == expected_count


def make_word_patches(rows):
    """Return a patch for each (left, right) word of each of `rows`, which are 12 pixels apart."""
    return [
        Patch((left, 20 + 12 * index, right, 23 + 12 * index), unclip_distance=2.5)
        for index, words in enumerate(rows)
        for left, right in words
    ]


SPACED_TEXT = [
    [(10, 50), (75, 120), (140, 190)],
    [(10, 90), (115, 190)],
    [(10, 35), (60, 135), (160, 190)],
    [(10, 100), (125, 190)],
]
TABLE = [[(10, right), (75, right + 70), (140, 180)] for right in (50, 35, 45, 40)]
EPITAPH = [[(30, 70), (100, 170)], [(60, 85), (110, 140)], [(80, 120)]]
TWO_ROW_TABLE = [[(10, 50), (75, 120)], [(10, 50), (75, 110)]]


@pytest.mark.parametrize(
    ("rows", "layout", "expected_count"),
    [
        pytest.param(SPACED_TEXT, None, 4, id="word gaps"),
        pytest.param(EPITAPH, None, 3, id="centered rows"),
        pytest.param(TABLE, None, 12, id="table"),
        pytest.param(TWO_ROW_TABLE, None, 4, id="table of two rows"),
        pytest.param([*SPACED_TEXT, [(10, 190)], *TABLE], None, 17, id="table below spaced text"),
        pytest.param(TABLE, "single-column", 4, id="forced single column"),
        pytest.param([*SPACED_TEXT, [(10, 190)], *TABLE[:3]], "table", 14, id="forced table"),
    ],
)
def test_decoder_tells_word_gaps_from_gutters_by_layout(rows, layout, expected_count):
    assert len(decode_line_boxes(*make_word_patches(rows), layout=layout)) == expected_count


@pytest.mark.parametrize(("layout", "expected_count"), [(None, 6), ("table", 12)])
def test_decoder_merges_aligned_list_numbers_unless_layout_is_forced(layout, expected_count):
    gap = Patch((25, 10, 35, 100), probability=0.2)
    words = make_word_patches([[(10, 25), (35, 150)]] * 6)
    assert len(decode_line_boxes(gap, *words, layout=layout)) == expected_count


@pytest.mark.parametrize(
    ("gap_probability", "lower_distance", "expected_count"),
    [
        pytest.param(0.3, 5, 1, id="crack"),
        pytest.param(0.0, 5, 2, id="two registers"),
        pytest.param(0.15, 5, 2, id="short heading"),
        pytest.param(0.3, 3.5, 2, id="signature"),
    ],
)
def test_decoder_merges_column_only_across_probable_gap(
    gap_probability, lower_distance, expected_count
):
    gap, upper = Patch((50, 80, 56, 110), gap_probability), Patch((50, 10, 56, 80))
    lower = Patch((50, 110, 56, 190), unclip_distance=lower_distance)
    assert len(decode_line_boxes(gap, upper, lower)) == expected_count


@pytest.mark.parametrize(("interline_probability", "expected_count"), [(0, 8), (0.4, 4)])
def test_decoder_finds_faint_digits_in_table_rows(interline_probability, expected_count):
    column = Patch((100, 10, 103, 70), interline_probability)
    digits = [Patch((100, y, 103, y + 3), probability=0.4) for y in range(20, 68, 12)]
    boxes = decode_line_boxes(column, *digits, *make_word_patches([[(10, 50)]] * 4))
    assert len(boxes) == expected_count
    for index, box in enumerate(boxes[4:]):
        assert box == pytest.approx((98, 17 + 12 * index, 105, 26 + 12 * index), abs=1)


def test_decoder_keeps_arc_with_low_probability_word_gaps_whole():
    probability = np.zeros((200, 200), np.float32)
    for start, stop, value in [
        (170, 370, 0.6),
        (170, 230, 0.95),
        (240, 300, 0.95),
        (310, 370, 0.95),
    ]:
        cv2.ellipse(probability, (100, 100), (80, 80), 0, start, stop, value, 4)
    maps = LineMaps(probability, np.full_like(probability, 4))
    (line,) = LineDecoder(maps, SegmentationDecodingConfig()).decode_lines(0.7)
    assert np.ptp(line.polygon[:, 0]) == pytest.approx(172, abs=3)


def test_decoder_keeps_low_score_word_only_in_high_score_row():
    high_score_word = Patch((10, 50, 80, 56), probability=0.95)
    low_score_word = Patch((92, 51, 130, 57), probability=0.62)
    gap = Patch((80, 40, 150, 80), probability=0.3)
    assert decode_line_boxes(low_score_word) == []
    ((_, _, right, _),) = decode_line_boxes(gap, high_score_word, low_score_word)
    assert right > 130


@pytest.mark.parametrize(
    ("low_probability_area", "second_column", "expected_count"),
    [
        pytest.param(np.s_[50:54, 16:26], np.s_[10:90, 26:32], 2, id="between two columns"),
        pytest.param(np.s_[50:54, 10:16], np.s_[0:0], 1, id="within one column"),
    ],
)
def test_decoder_splits_at_low_probability_only_between_parallel_lines(
    low_probability_area, second_column, expected_count
):
    probability = np.zeros((100, 50), np.float32)
    probability[10:90, 10:16] = probability[second_column] = 0.95
    probability[low_probability_area] = 0.55
    maps = LineMaps(probability, np.full_like(probability, 4))
    config = SegmentationDecodingConfig()
    assert len(LineDecoder(maps, config).decode_lines(config.min_score)) == expected_count
