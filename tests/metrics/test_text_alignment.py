import random

import pytest

from estampage.metrics.text import compare_page_text, compare_text
from estampage.metrics.text_alignment import align_text, split_page_truth


def generate_text(rng, max_length=12):
    return "".join(rng.choices("abAB爲為ﬁé.^ ", k=rng.randrange(max_length)))


def test_edits_index_the_displayed_texts():
    truth, prediction, edits = align_text("le <b>un 爲 x", "le bnn 為")
    assert (truth, prediction) == ("le bun 爲 x", "le bnn 為")
    assert edits == [("u", "n", 4, 4), ("爲", "為", 7, 7), ("x", "", 9, 8)]


@pytest.mark.parametrize("is_page_text", [False, True])
def test_edit_count_equals_error_count(is_page_text):
    rng, compare = random.Random(0), compare_page_text if is_page_text else compare_text
    for _ in range(300):
        truth, prediction = generate_text(rng), generate_text(rng)
        edits = align_text(truth, prediction, is_page_text=is_page_text).edits
        assert len(edits) == compare(truth, prediction).error_count


def test_page_truth_is_split_into_read_missed_and_false_lines():
    truth = "In Memory of\nJohn Quay,\nwho died 1799."
    assert split_page_truth(truth, ["in memory", "OF", "ho died 1799", "zzz"]) == [
        (0, "In Memory"),
        (1, "of"),
        (None, "John Quay,"),
        (2, "who died 1799."),
        (3, ""),
    ]


def test_errors_of_segments_add_up_to_those_of_page():
    rng = random.Random(0)
    for _ in range(300):
        truth = "\n".join(generate_text(rng) for _ in range(rng.randrange(5))).replace("ﬁ", "fi")
        lines = [generate_text(rng) for _ in range(rng.randrange(5))]
        error_count = sum(
            compare_page_text(text, "" if index is None else lines[index]).error_count
            for index, text in split_page_truth(truth, lines)
        )
        assert error_count == compare_page_text(truth, "".join(lines)).error_count
