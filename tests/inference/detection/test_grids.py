"""The shipped models on characters that are spaced evenly in x and y."""

import numpy as np
import pytest

import estampage
from estampage.metrics.detection import match_detections
from estampage.synthesis.pages import materials
from estampage.synthesis.pages.canvas import TextCanvas
from estampage.synthesis.pages.glyph_style import GlyphStyle


def render_grid(font_path, render_material, size, pitch, column_count, row_count):
    """Columns are drawn from the right, so that the labels are in reading order."""
    rng = np.random.default_rng(7)
    step = size * pitch
    canvas = TextCanvas(rng, (column_count + 1) * step, (row_count + 1) * step, size)
    for column in range(column_count, 0, -1):
        canvas.draw_line(
            GlyphStyle(font_path, 1, 0), (column * step, step), (0, step), row_count, size
        )
    return canvas, render_material(rng, canvas).clip(0, 255).astype(np.uint8)


@pytest.fixture(scope="module")
def font_path(chinese_fonts):
    return min(chinese_fonts, key=lambda path: "ukai" not in path.name)


@pytest.mark.parametrize("render_material", [materials.render_rubbing, materials.render_paper])
@pytest.mark.parametrize(("size", "pitch"), [(24, 1.2), (48, 1.1), (48, 1.5), (90, 1.25)])
def test_dra_net_detects_even_grid_as_columns(font_path, detector, render_material, size, pitch):
    canvas, image = render_grid(font_path, render_material, size, pitch, 7, 7)
    result = detector.detect(image)
    assert (
        match_detections(canvas.line_labels, [region.points for region in result.regions]).counts.f1
        == 1
    )
    assert {region.direction for region in result.regions} == {"top-to-bottom"}


def test_two_thousand_characters_are_detected_in_reading_order(font_path):
    canvas, image = render_grid(font_path, materials.render_paper, 26, 1.25, 40, 50)
    regions = estampage.load(level="character").detect(image).regions
    counts = match_detections(canvas.character_labels, [region.points for region in regions]).counts
    assert (counts.ground_truth_count, counts.f1) == (2000, pytest.approx(1, abs=0.01))
    centers = np.array([region.points.mean(axis=0) for region in regions])
    x_steps, y_steps = np.diff(centers, axis=0).T
    assert ((np.abs(x_steps) < 13) & (y_steps > 0)).sum() >= len(regions) - 50
    assert centers[0, 0] > centers[-1, 0]
