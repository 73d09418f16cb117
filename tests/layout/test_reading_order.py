import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from estampage.geometry import box_to_polygon as box
from estampage.layout.reading_order import compute_reading_order


def make_rows(left, top, length, count, pitch=30):
    return [box(left, y, left + length, y + 20) for y in range(top, top + count * pitch, pitch)]


def make_arc(center_x, start_degrees, stop_degrees):
    directions = np.exp(1j * np.radians(np.linspace(start_degrees, stop_degrees, 20)))
    points = center_x + np.concatenate([110 * directions, 90 * directions[::-1]])
    return points.astype(np.complex64).view(np.float32).reshape(-1, 2)


def make_stamp(center_x):
    center_rows = make_rows(center_x - 50, -25, 100, 2)
    return [make_arc(center_x, -210, 30), *center_rows, make_arc(center_x, 45, 135)]


PAGES = {
    "columns": [box(80, 9, 100, 200), box(50, 0, 70, 200), box(20, 5, 40, 90)],
    "a column in two parts": [box(48, 0, 68, 90), box(51, 110, 71, 200), box(20, 0, 40, 200)],
    "rows": [box(0, 2, 90, 22), box(110, 0, 200, 20), box(0, 30, 200, 50)],
    "a double-column note": [
        *(box(100, 0, 130, 90), box(116, 95, 130, 180), box(100, 95, 114, 170)),
        *(box(100, 185, 130, 300), box(60, 0, 90, 300)),
    ],
    "facing pages under a heading": [
        box(100, 0, 400, 20),
        *(box(x, y, x + 220, y + 20) for x in (0, 260) for y in range(40, 190, 30)),
    ],
    "a table": [box(x, y, x + 60, y + 20) for y in range(0, 120, 30) for x in (0, 200)],
    "a table with two columns of long cells": [
        box(x, y, x + length, y + 20)
        for y in range(0, 150, 30)
        for x, length in ((0, 150), (180, 150), (360, 12))
    ],
    "a table with wrapped cells": [
        line
        for y in range(0, 320, 80)
        for line in (*make_rows(0, y, 60, 1), *make_rows(90, y, 90, 2), *make_rows(220, y, 60, 1))
    ],
    "a full-width abstract, two short columns and a caption": [
        *make_rows(0, 0, 480, 5),
        *(*make_rows(0, 160, 220, 4), *make_rows(260, 170, 220, 4)),
        *make_rows(100, 400, 280, 1),
    ],
    "two articles under headlines that span two of three columns": [
        line
        for y in (0, 200)
        for line in (
            box(0, y, 400, y + 40),
            *(row for x in (0, 240, 480) for row in make_rows(x, y + 55, 200, 4)),
        )
    ],
    "an article in two columns beside a sidebar": [
        box(0, 0, 400, 40),
        *(*make_rows(0, 60, 200, 4), *make_rows(240, 60, 200, 4), *make_rows(480, 0, 200, 6)),
    ],
    "two round stamps": [*make_stamp(0), *make_stamp(300)],
    "a plaque, its dedication and a couplet": [
        *(box(90, 0, 210, 40), box(215, 4, 223, 36), box(77, 4, 85, 36)),
        *(box(270, 60, 295, 300), box(5, 60, 30, 300)),
    ],
    "a stele": [box(40, 0, 100, 300), box(110, 20, 125, 200), box(15, 100, 30, 280)],
    "registers": [box(x, y, x + 20, y + 100) for y in (0, 130) for x in range(150, 0, -25)],
    "six-eight verse": [
        box(x, top, x + 20, end) for x in range(150, 0, -25) for top, end in ((0, 120), (140, 300))
    ],
}


@pytest.mark.parametrize("page_name", PAGES)
@settings(max_examples=15)
@given(st.randoms(), st.floats(-0.15, 0.15))
def test_order_is_invariant_to_input_order_and_skew(page_name, random, skew):
    lines = PAGES[page_name]
    permutation = random.sample(range(len(lines)), len(lines))
    rotation = np.array([[np.cos(skew), np.sin(skew)], [-np.sin(skew), np.cos(skew)]], np.float32)
    order = compute_reading_order([lines[index] @ rotation for index in permutation])
    assert [permutation[index] for index, _ in order] == sorted(permutation)


@given(st.lists(st.tuples(*[st.integers(0, 200)] * 2, *[st.integers(1, 90)] * 2), max_size=25))
def test_every_line_appears_once(boxes):
    order = compute_reading_order(
        [box(x, y, x + width, y + height) for x, y, width, height in boxes]
    )
    assert sorted(index for index, _ in order) == list(range(len(boxes)))


@pytest.mark.parametrize("level", ["line", "word", "character"])
def test_forced_direction_sets_order_and_direction(level):
    row = [box(0, 0, 40, 40), box(60, 0, 100, 40)]
    assert compute_reading_order(row, level, "left-to-right") == [
        (0, "left-to-right"),
        (1, "left-to-right"),
    ]
    assert compute_reading_order(row, level, "right-to-left") == [
        (1, "right-to-left"),
        (0, "right-to-left"),
    ]


@pytest.mark.parametrize(
    ("length", "layout", "expected_order"),
    [
        (60, "multi-column", [0, 1, 2, 3, 4, 5]),
        (200, "table", [0, 3, 1, 4, 2, 5]),
        (200, "single-column", [0, 3, 1, 4, 2, 5]),
    ],
)
def test_forced_layout_overrides_line_length(length, layout, expected_order):
    page = [*make_rows(0, 0, length, 3), *make_rows(240, 0, length, 3)]
    assert [index for index, _ in compute_reading_order(page, layout=layout)] == expected_order


def test_digits_in_table_are_rows():
    page = [box(0, 0, 50, 20), *(line for x in (80, 120, 160) for line in make_rows(x, 0, 9, 4))]
    assert {direction for _, direction in compute_reading_order(page)} == {"left-to-right"}


def test_square_line_takes_page_direction_and_heading_does_not():
    page = [box(80, 40, 100, 300), box(50, 40, 72, 60), box(0, 0, 100, 20)]
    assert dict(compute_reading_order(page)) == {
        0: "top-to-bottom",
        1: "top-to-bottom",
        2: "left-to-right",
    }


def test_words_are_ordered_along_sloping_rows():
    words = [
        box(70 * word, top + 6 * word, 70 * word + 60, top + 6 * word + 24)
        for top in (0, 36, 72)
        for word in range(10)
    ]
    assert compute_reading_order(words[::-1], "word") == [
        (29 - index, "left-to-right") for index in range(30)
    ]
