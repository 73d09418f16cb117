from itertools import combinations

import cv2
import numpy as np
import pytest
import shapely

from estampage.annotations import Label
from estampage.geometry import box_to_polygon, fill_polygon
from estampage.synthesis.pages import document_layouts
from estampage.synthesis.pages.calibration_targets import append_calibration_target
from estampage.synthesis.pages.canvas import TextCanvas
from estampage.synthesis.pages.documents import rotate_counterclockwise
from estampage.synthesis.pages.font_set import SCRIPTS_BY_USE, find_font_set

STROKE_THRESHOLD = 100  # show-through has a lower coverage


@pytest.fixture(scope="module")
def font_set(require_fonts):
    return {use: require_fonts(script)[:1] for use, script in SCRIPTS_BY_USE.items()}


def rasterize_labels(canvas, labels):
    mask = np.zeros(canvas.shape, np.uint8)
    for label in labels:
        fill_polygon(mask, label.polygon, 1)
    return mask


def assert_labels_cover_strokes(canvas):
    strokes = canvas.text_mask > STROKE_THRESHOLD
    assert all(strokes[rasterize_labels(canvas, [label]) > 0].any() for label in canvas.line_labels)
    labeled_area = cv2.dilate(rasterize_labels(canvas, canvas.line_labels), np.ones((3, 3)))
    assert not strokes[labeled_area == 0].any()


def test_documents_have_labeled_rows_columns_and_blank_pages(font_set):
    orientations = set()
    for seed in range(40):
        canvas = document_layouts.draw_document(np.random.default_rng(seed), font_set, 18, 300)
        assert_labels_cover_strokes(canvas)
        if canvas.line_labels:
            width, height = sum(np.ptp(label.polygon, axis=0) for label in canvas.line_labels)
            orientations.add("rows" if width > height else "columns")
        else:
            assert canvas.text_mask.any()  # only show-through
            orientations.add("blank")
    assert orientations == {"rows", "columns", "blank"}


def test_epitaph_lines_are_labeled_and_centered(font_set):
    for seed in range(5):
        canvas = document_layouts.draw_epitaph(np.random.default_rng(seed), font_set, 30, 640)
        assert canvas.line_labels
        assert_labels_cover_strokes(canvas)
        for label in canvas.line_labels:
            assert label.polygon[:, 0].mean() == pytest.approx(canvas.width / 2, abs=1)


def test_table_cells_have_disjoint_labels(font_set):
    rng = np.random.default_rng(0)
    canvas = TextCanvas(rng, 600, 500, 16)
    bottom = document_layouts.draw_table(rng, canvas, font_set["text"][0], 10, 10, 580)
    assert_labels_cover_strokes(canvas)
    cells = [shapely.Polygon(label.polygon) for label in canvas.line_labels]
    assert len(cells) >= 10
    assert all(shapely.box(10, 10, 590, bottom).covers(cell) for cell in cells)
    assert not any(first.intersects(second) for first, second in combinations(cells, 2))


def test_stamp_label_follows_the_arc(font_set):
    canvas = document_layouts.draw_stamp(np.random.default_rng(0), font_set, 30, 640)
    arc_label = canvas.line_labels[0]
    outer_radii, inner_radii = np.hypot(*(arc_label.polygon - canvas.width / 2).T).reshape(2, -1)
    assert np.ptp(outer_radii) < 0.01
    assert np.ptp(inner_radii) < 0.01
    assert 15 < outer_radii[0] - inner_radii[0] < 45
    assert canvas.text_mask[rasterize_labels(canvas, [arc_label]) > 0].mean() > 25


def test_calibration_target_is_appended_below_the_image():
    image = np.full((50, 300, 3), 7, np.uint8)
    for seed in range(10):
        output = append_calibration_target(np.random.default_rng(seed), image, probability=1)
        assert np.array_equal(output[:50], image)
        assert output[50:].std(axis=1).max() > 10


def test_rotation_moves_labels_with_their_pixels():
    image = np.zeros((20, 50, 3), np.uint8)
    image[2:6, 10:40] = 255
    rotated_image, (label,) = rotate_counterclockwise(image, [Label(box_to_polygon(10, 2, 40, 6))])
    assert shapely.Polygon(label.polygon).bounds == (2, 10, 6, 40)
    assert rotated_image[10:40, 2:6].all()


def test_font_set_prefers_the_subdirectory_named_after_a_use(font_set, tmp_path):
    (tmp_path / "text").mkdir()
    text_path, other_path = tmp_path / "text/serif.ttf", tmp_path / "display.ttf"
    for path in (text_path, other_path):
        path.write_bytes(font_set["text"][0].read_bytes())
    expected = {"text": [text_path], "signs": [other_path, text_path]}
    assert find_font_set(tmp_path, ["text", "signs"]) == expected
