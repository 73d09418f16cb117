"""Scans and scrolls: text of very different sizes, across the seams of tiles."""

import numpy as np
import pytest

import estampage
from estampage.annotations import Label
from estampage.imaging.resizing import resize_image
from estampage.metrics.detection import match_detections

POEM = "白日依山盡黃河入海流欲窮千里目更上一層樓"


@pytest.fixture(scope="module")
def render_scan(render_text):
    """A function that renders (text, x, y, zoom) columns and returns the image and labels."""

    def render_columns(size, *columns):
        image, labels = np.full((*size[::-1], 3), (232, 222, 198), np.uint8), []
        for text, x, y, zoom in columns:
            column_size = np.array([64, 52 * len(text) + 16])
            column_image, (polygon,) = render_text(
                (text, 8, 8, "top-to-bottom"), size=tuple(column_size)
            )
            width, height = (column_size * zoom).astype(int)
            image[y : y + height, x : x + width] = resize_image(column_image, width, height)
            labels.append(Label(polygon * np.float32(zoom) + np.float32([x, y])))
        return image, labels

    return render_columns


def count_matches_and_detections(detector, image, labels):
    polygons = [region.points for region in detector.detect(image).regions]
    counts = match_detections(labels, polygons).counts
    return counts.match_count, counts.detection_count


def test_scan_keeps_small_text_and_large_characters(detector, render_scan):
    small_columns = [(POEM * 4, 150 + 410 * index, 300, 0.5) for index in range(7)]
    image, labels = render_scan((4600, 3800), *small_columns, (POEM[:4], 3300, 400, 13))
    assert count_matches_and_detections(detector, image, labels) == (8, 8)


def test_scroll_has_no_split_or_duplicate_lines(detector, render_scan):
    columns = [(POEM * 9, x, 200, 0.55) for x in (120, 180, 400)]
    image, labels = render_scan((600, 12_000), *columns, (POEM[:6], 70, 7000, 7))
    assert count_matches_and_detections(detector, image, labels) == (4, 4)


def test_characters_at_seams_are_not_split_or_duplicated(render_scan):
    columns = [(POEM * 9, x, 100 + x // 9, 0.7) for x in (100, 200, 300)]
    image, _ = render_scan((500, 7000), *columns)
    regions = estampage.load(level="character").detect(image).regions
    for text, x, y, zoom in columns:
        centers = [region.points.mean(axis=0) for region in regions]
        rows = [
            int((center_y - y - 8 * zoom) / (52 * zoom))
            for center_x, center_y in centers
            if 0 < center_x - x < 64
        ]
        assert len(rows) == len(set(rows))
        assert {text[row] for row in set(range(len(text))) - set(rows)} <= {"一"}  # a single stroke


@pytest.mark.parametrize("level", ["line", "character"])
def test_inspection_has_low_score_regions_and_probability_map(stele_path, level):
    detector, image = estampage.load(level=level), estampage.load_image(stele_path)
    inspection = detector.inspect(image, stele_path.name)
    assert inspection.result == detector.detect(stele_path)
    assert all(
        region.score < detector.config.decoding.min_score for region in inspection.low_score_regions
    )
    probabilities = inspection.raw_detections.render_probability_map(image.shape[1::-1], 1)
    x, y = max(inspection.result.regions, key=lambda region: region.score).points.mean(axis=0)
    assert probabilities[int(y), int(x)] > 0.3 > 10 * probabilities[5, 5]
