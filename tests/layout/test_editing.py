import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from estampage.errors import EstampageError
from estampage.layout.editing import merge_regions, split_region
from estampage.results import Alternative, Region


def make_region(box, text, direction="left-to-right", **fields):
    left, top, right, bottom = box
    polygon = ((left, top), (right, top), (right, bottom), (left, bottom))
    return Region(polygon, 0.9, "line", direction, text, 0.5, **fields)


@pytest.mark.parametrize(
    ("direction", "rotation", "box", "expected_first_box", "expected_second_box"),
    [
        ("left-to-right", 0, (0, 0, 400, 50), (0, 0, 100, 50), (100, 0, 400, 50)),
        ("right-to-left", 0, (0, 0, 400, 50), (300, 0, 400, 50), (0, 0, 300, 50)),
        ("top-to-bottom", 0, (0, 0, 50, 400), (0, 0, 50, 100), (0, 100, 50, 400)),
        ("left-to-right", 180, (0, 0, 400, 50), (300, 0, 400, 50), (0, 0, 300, 50)),
        ("left-to-right", 270, (0, 0, 50, 400), (0, 300, 50, 400), (0, 0, 50, 300)),
    ],
)
def test_split_follows_text_direction_and_merge_reverts_it(
    direction, rotation, box, expected_first_box, expected_second_box
):
    region = make_region(box, "白日依山", direction, rotation=rotation)
    first, second = split_region(region, 1)
    assert first == make_region(expected_first_box, "白", direction, rotation=rotation)
    assert second == make_region(expected_second_box, "日依山", direction, rotation=rotation)
    assert merge_regions(first, second) == region


def test_repeated_splits_cut_between_aligned_words():
    region = make_region((0, 0, 1000, 40), "Item 12 francs")
    region = region.attach_alignment(((0.0, 0.1), (0.7, 0.8), (0.9, 1.0)))
    first, remainder = split_region(region, 4)
    parts = [first, *split_region(remainder, 3)]
    assert [part.text for part in parts] == ["Item", "12", "francs"]
    assert [part.points[:, 0].max() for part in parts] == [400, 850, 1000]


def test_character_scores_follow_their_characters():
    region = make_region((0, 0, 500, 40), "ab cd").attach_character_scores(
        [0.5, 0.9, 1.0, 1.0, 0.2], [Alternative(0, "o", 0.4), Alternative(4, "l", 0.7)]
    )
    first, second = split_region(region, 3)
    assert first.character_scores.alternatives == (Alternative(0, "o", 0.4),)
    assert second.character_scores.alternatives == (Alternative(1, "l", 0.7),)
    assert (first.confidence, second.confidence) == pytest.approx((0.7, 0.6))
    assert merge_regions(first, second).character_scores == region.character_scores


@pytest.mark.parametrize(
    ("text", "text_index"), [("ab", 0), ("ab", 2), ("ab", 9), ("abc", -1), (" ab", 1), (None, 0)]
)
def test_split_requires_text_on_both_sides(text, text_index):
    with pytest.raises(EstampageError, match=f"text_index {text_index} "):
        split_region(make_region((0, 0, 400, 50), text), text_index)


def test_outlines_without_area_are_refused():
    region = make_region((0, 5, 400, 5), "ab")
    with pytest.raises(EstampageError, match="outline"):
        split_region(region, 1)
    with pytest.raises(EstampageError, match="outline"):
        merge_regions(region, region)


@pytest.mark.parametrize(
    ("first_text", "second_text", "expected_text"),
    [
        ("Jean", "Dupont", "Jean Dupont"),
        ("Jean ", "Dupont", "Jean Dupont"),
        ("白日", "依山", "白日依山"),
        (None, "Dupont", "Dupont"),
        ("Jean", "", "Jean"),
        (None, None, None),
    ],
)
def test_merge_bridges_gap_and_joins_texts(first_text, second_text, expected_text):
    merged = merge_regions(
        make_region((0, 0, 100, 40), first_text), make_region((300, 0, 500, 40), second_text)
    )
    assert merged.polygon == ((0, 0), (500, 0), (500, 40), (0, 40))
    assert merged.text == expected_text


@given(st.floats(-0.5, 0.5), st.floats(-80, 80), st.integers(1, 19))
def test_split_partitions_curved_outline_and_merge_restores_it(angle, sagitta, text_index):
    x = np.linspace(-400, 400, 20)
    top_edge = np.column_stack([x, sagitta * (x / 400) ** 2])
    matrix = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    points = np.concatenate([top_edge, np.add(top_edge[::-1], (0, 40))]) @ matrix + 500
    polygon = tuple(map(tuple, points.astype(int).tolist()))
    region = Region(polygon, 1, "line", "left-to-right", "x" * 20)

    first, second = split_region(region, text_index)
    shape, first_shape, second_shape, merged_shape = (
        shapely.Polygon(part.polygon)
        for part in (region, first, second, merge_regions(first, second))
    )
    assert first_shape.area / shape.area == pytest.approx(text_index / 20, abs=0.03)
    assert (first_shape & second_shape).area < 0.005 * shape.area
    assert ((first_shape | second_shape) ^ shape).area < 0.03 * shape.area
    assert (merged_shape ^ shape).area < 0.03 * shape.area
