import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from estampage.layout.sign_order import order_signs

QUADRAT = 60  # pixels
# The boxes of a group in reading order, in quadrats, for signs that face left.
GROUPS = [
    [(0, 0, 1, 1)],
    [(0, 0, 0.4, 1), (0.6, 0, 1, 1)],
    [(0, 0, 1, 0.4), (0, 0.6, 1, 1)],
    [(0, 0, 1, 0.4), (0, 0.6, 0.4, 1), (0.6, 0.6, 1, 1)],
    [(0, 0, 0.4, 0.4), (0, 0.6, 0.4, 1), (0.6, 0, 1, 1)],
]


def generate_lines(rng, line_count, *, are_columns, top=0):
    """Return the boxes of each line, in reading order."""
    lines = []
    for line_index in range(line_count):
        boxes = []
        for group_index in range(9):
            offset = (1.3 * line_index, 1.05 * group_index)[:: 1 if are_columns else -1]
            boxes += [np.add(box, offset * 2) for box in GROUPS[rng.integers(len(GROUPS))]]
        lines.append(QUADRAT * np.add(boxes, (0, top, 0, top)))
    return lines


def assert_order_is_recovered(rng, lines, expected_directions, *, faces_left, slope=0):
    boxes = np.concatenate(lines)
    boxes += slope * np.tile((boxes[:, 1::-1] + boxes[:, :1:-1]) / 2 * (1, -1), 2)
    boxes += rng.uniform(-2, 2, boxes.shape)
    if not faces_left:
        boxes = boxes[:, [2, 1, 0, 3]] * (-1, 1, -1, 1)
    logits = rng.normal(1 if faces_left else -1, 1, len(boxes))  # one sign in six is wrong
    shuffle = rng.permutation(len(boxes))
    ordered_lines = order_signs(boxes[shuffle], logits[shuffle])
    assert [len(line.indices) for line in ordered_lines] == list(map(len, lines))
    assert [shuffle[index] for line in ordered_lines for index in line.indices] == [
        *range(len(boxes))
    ]
    assert [line.direction for line in ordered_lines] == expected_directions


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.integers(1, 7), st.booleans(), st.booleans())
def test_lines_are_read_toward_the_faces(seed, line_count, are_columns, faces_left):
    rng = np.random.default_rng(seed)
    lines = generate_lines(rng, line_count, are_columns=are_columns)
    row_direction = "left-to-right" if faces_left else "right-to-left"
    directions = ["top-to-bottom" if are_columns else row_direction] * line_count
    slope = rng.uniform(-0.06, 0.06) if line_count > 2 else 0
    assert_order_is_recovered(rng, lines, directions, faces_left=faces_left, slope=slope)


def test_rows_above_columns_are_read_first():
    rng = np.random.default_rng(0)
    rows = generate_lines(rng, 2, are_columns=False)
    columns = generate_lines(rng, 7, are_columns=True, top=2.8)
    directions = ["right-to-left"] * 2 + ["top-to-bottom"] * 7
    assert_order_is_recovered(rng, rows + columns, directions, faces_left=False)


def test_forced_direction_overrides_facing():
    boxes = np.array([(0, 0, 50, 50), (60, 0, 110, 50)])
    (line,) = order_signs(boxes, np.array([9, 9]), "right-to-left")
    assert (line.indices, line.direction) == ([1, 0], "right-to-left")


@pytest.mark.parametrize("direction", [None, "top-to-bottom", "left-to-right"])
@settings(max_examples=15)
@given(st.integers(0, 10**6), st.integers(0, 60), st.sampled_from([0, 1, 40]))
def test_every_box_is_in_exactly_one_line(direction, seed, count, max_size):
    rng = np.random.default_rng(seed)
    corners = rng.integers(0, 200, (count, 2))
    boxes = np.hstack([corners, corners + rng.integers(0, max_size + 1, (count, 2))])
    lines = order_signs(boxes, rng.normal(size=count), direction)
    assert sorted(index for line in lines for index in line.indices) == [*range(count)]
