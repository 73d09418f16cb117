import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from estampage.geometry import box_to_polygon
from estampage.imaging.rectification import LineRectifier, rectify_region
from estampage.results import Region

IMAGE = np.random.default_rng(0).integers(0, 255, (120, 160, 3), dtype=np.uint8)


@given(st.integers(0, 3), st.booleans(), st.booleans())
def test_axis_aligned_box_gives_exact_crop_for_any_vertex_order(start_index, reverse, is_column):
    polygon = np.roll(box_to_polygon(20, 30, 100, 70), start_index, axis=0)
    if reverse:
        polygon = polygon[::-1]
    rectifier = LineRectifier(polygon, is_column=is_column)
    assert np.array_equal(
        rectifier.rectify_crop(IMAGE, rectifier.thickness, rectifier.length), IMAGE[30:70, 20:100]
    )


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
@pytest.mark.parametrize("direction", ["left-to-right", "top-to-bottom"])
def test_rotated_region_gives_upright_crop(direction, rotation):
    points = ((20, 10), (50, 10), (50, 110), (20, 110))
    region = Region(polygon=points, score=1, level="line", direction=direction, rotation=rotation)
    expected_crop = np.rot90(IMAGE[10:110, 20:50], rotation // 90)
    assert np.array_equal(rectify_region(IMAGE, region), expected_crop)


@given(st.integers(-40, 40), st.booleans())
def test_curved_line_is_straightened(curve_depth, is_column):
    x = np.linspace(20, 380, 19)
    centerline = np.column_stack([x, 200 + curve_depth * ((x - 200) / 180) ** 2])
    polygon = np.concatenate([centerline - (0, 16), centerline[::-1] + np.array([0, 16])]).astype(
        np.float32
    )
    if is_column:
        centerline, polygon = centerline[:, ::-1], np.ascontiguousarray(polygon[:, ::-1])
    image = np.zeros((400, 400, 3), np.uint8)
    cv2.polylines(image, [centerline.round().astype(np.int32)], False, (255, 255, 255), 3)
    crop = LineRectifier(polygon, is_column=is_column).rectify_crop(image, 32, 360)[..., 0]
    assert np.abs(crop.argmax(axis=1 if is_column else 0) - 15.5).max() <= 2.5


@given(st.lists(st.tuples(st.integers(-50, 250), st.integers(-50, 250)), min_size=3, max_size=9))
def test_arbitrary_polygon_gives_crop_and_finite_geometry(points):
    rectifier = LineRectifier(np.array(points, np.float32), is_column=False)
    assert rectifier.rectify_crop(IMAGE, 32, 64).shape == (32, 64, 3)
    assert np.isfinite([*rectifier.get_segment(0.2, 0.7), *rectifier.baseline]).all()


@pytest.mark.parametrize("apex_y", [-1, 1], ids=["top arc", "bottom arc"])
@pytest.mark.parametrize(("span_degrees", "height_ratio"), [(100, 1), (320, 1), (190, 0.7)])
def test_arc_is_straightened_from_left_to_right_and_upright(apex_y, span_degrees, height_ratio):
    angles = np.radians(np.linspace(-span_degrees / 2, span_degrees / 2, 40))
    centerline = 200 + 200j + 160 * (np.sin(angles) + 1j * apex_y * height_ratio * np.cos(angles))
    tangents = np.gradient(centerline)
    upward = -1j * tangents / np.abs(tangents)
    top, stripe, bottom = (
        (centerline + offset * upward).view(float).reshape(-1, 2) for offset in (16, 8, -16)
    )
    image = np.zeros((400, 400, 3), np.uint8)
    for points, color in ((stripe[:21], (255, 0, 0)), (stripe[20:], (0, 255, 0))):
        cv2.polylines(image, [points.round().astype(np.int32)], False, color, 3)
    polygon = np.concatenate([top, bottom[::-1]], dtype=np.float32)
    crop = LineRectifier(polygon, is_column=False).rectify_crop(image, 32, 400)
    stripe_rows = np.append(crop[:, 20:190, 0].argmax(axis=0), crop[:, 220:380, 1].argmax(axis=0))
    assert stripe_rows == pytest.approx(6.5, abs=3.5)  # the top of the stripe


def test_line_longer_than_remap_limit_keeps_its_length():
    image = np.tile(IMAGE[:4], (1, 250, 1))
    rectifier = LineRectifier(box_to_polygon(0, 0, 40_000, 4), is_column=False)
    assert np.abs(rectifier.rectify_crop(image, 4, 40_000).astype(int) - image).max() <= 8
