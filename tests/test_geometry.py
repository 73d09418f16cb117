import cv2
import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from estampage import geometry

rectangles = st.builds(
    lambda x, y, width, height, angle: cv2.boxPoints(((x, y), (width, height), angle)),
    *[st.integers(-50, 150)] * 2,
    *[st.integers(20, 200)] * 2,
    st.integers(0, 179),
)


@given(rectangles, st.floats(1, 8))
def test_offset_polygon_outward_inverts_inward(rectangle, distance):
    (shrunk,) = geometry.offset_polygon(rectangle, -distance)
    (restored,) = geometry.offset_polygon(shrunk, distance)
    assert shapely.hausdorff_distance(shapely.Polygon(restored), shapely.Polygon(rectangle)) < 0.3


@given(rectangles)
def test_clip_polygon_matches_shapely(rectangle):
    expected_area = shapely.Polygon(rectangle).intersection(shapely.box(0, 0, 100, 80)).area
    parts = geometry.clip_polygon(rectangle, 100, 80)
    assert sum(map(cv2.contourArea, parts)) == pytest.approx(expected_area, abs=20)
    assert all(part.min() >= 0 and (part <= (100, 80)).all() for part in parts)


@given(rectangles)
def test_thickness_of_rectangle_is_short_side(rectangle):
    side_lengths = np.linalg.norm(rectangle[:2] - rectangle[1:3], axis=1)
    assert geometry.compute_thickness(rectangle) == pytest.approx(side_lengths.min(), rel=0.01)


def test_warp_image_is_consistent_with_transform_polygon():
    image = np.zeros((20, 20), np.float32)
    image[4:10, 6:8] = 1
    homography = geometry.make_translation_matrix(5, 2) @ np.diag([3, 2, 1])
    warped = geometry.warp_image(image, homography, 70, 50)
    rows, columns = np.indices(warped.shape) + 0.5
    center = [np.average(columns, weights=warped), np.average(rows, weights=warped)]
    box = geometry.transform_polygon(geometry.box_to_polygon(6, 4, 8, 10), homography)
    assert center == pytest.approx(box.mean(axis=0), abs=0.05)


@given(st.floats(1, 300), st.floats(1, 300), st.floats(-0.3, 0.3))
def test_moment_box_preserves_center_and_size_under_rotation(width, height, angle):
    corners = cv2.boxPoints(((400, 500), (width, height), np.degrees(angle)))
    box = geometry.compute_moment_box(corners)
    assert (box[:2] + box[2:]) / 2 == pytest.approx((400, 500), abs=0.05)
    assert np.hypot(*geometry.get_box_sizes(box)) == pytest.approx(np.hypot(width, height), rel=0.2)


@given(st.lists(st.tuples(*[st.integers(0, 99)] * 2), min_size=3, max_size=12))
def test_remove_self_intersections_gives_valid_polygon_no_larger_than_hull(points):
    hull = shapely.MultiPoint(points).convex_hull
    polygon = geometry.remove_self_intersections(np.float32(points))
    assert shapely.Polygon(polygon).is_valid or not hull.area
    assert shapely.Polygon(polygon).area <= hull.area + 1e-2
    assert not hull.area or shapely.make_valid(shapely.Polygon(polygon)).area > 0


@pytest.mark.parametrize(
    ("second_box", "is_crowd", "expected_iou"),
    [
        ((0, 0, 10, 10), False, 1),
        ((5, 0, 15, 10), False, 1 / 3),
        ((5, 0, 15, 10), True, 1 / 2),
        ((20, 20, 30, 30), False, 0),
        ((5, 5, 5, 5), False, 0),
    ],
)
def test_box_iou_divides_by_union_or_by_first_area_for_crowd(second_box, is_crowd, expected_iou):
    first_xyxy, second_xyxy = np.float32([(0, 0, 10, 10)]), np.float32([second_box])
    iou = geometry.compute_box_iou(first_xyxy, second_xyxy, is_crowd=is_crowd)
    assert iou.dtype == np.float32
    assert iou == pytest.approx([expected_iou])
