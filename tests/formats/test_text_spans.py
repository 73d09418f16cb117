import pytest
from msgspec.structs import replace

from estampage import Region, Result, export, read_result
from estampage.formats.text_spans import TextSpan, get_word_spans

POLYGON = ((0, 0), (100, 0), (100, 20), (0, 20))
REGION = Region(POLYGON, 1, "line", "left-to-right", "ab cdefg")
ALIGNED_REGION = REGION.attach_alignment(((0.1, 0.5), (0.6, 0.9)))


def test_spans_follow_alignment():
    assert get_word_spans(ALIGNED_REGION) == [TextSpan("ab", 0.1, 0.5), TextSpan("cdefg", 0.6, 0.9)]


@pytest.mark.parametrize(
    ("word_ranges", "expected"),
    [(((0.1, 0.5), (0.6, 0.9)), (0.3, 0.66)), (((0.5, 0.9), (0.1, 0.4)), (0.34, 0.7))],
)
def test_characters_are_interpolated_within_aligned_words(word_ranges, expected):
    assert REGION.attach_alignment(word_ranges).locate_text(1, 4) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "direction", "expected"),
    [
        (None, "left-to-right", []),
        (" \t", "left-to-right", []),
        (" ab cdefg\n", "left-to-right", [("ab", 0, 0.25), ("cdefg", 0.375, 1)]),
        ("永和 abc", "top-to-bottom", [("永和", 0, 0.5), ("abc", 0.625, 1)]),
        ("永和 abc", "right-to-left", [("永和", 0.5, 1), ("abc", 0, 0.375)]),
    ],
)
def test_spans_without_alignment_are_proportional(text, direction, expected):
    region = replace(REGION, text=text, direction=direction)
    assert get_word_spans(region) == [TextSpan(*span) for span in expected]


@pytest.mark.parametrize(
    "correction",
    [
        {"text": "abcde fg"},
        {"text": None},
        {"direction": "right-to-left"},
        {"polygon": ((9, 0), *POLYGON[1:])},
    ],
)
def test_correction_discards_alignment(correction):
    assert replace(ALIGNED_REGION, **correction).alignment is None


def test_result_file_keeps_alignment_until_text_is_edited(tmp_path):
    path = tmp_path / "a.json"
    export(Result(image="a", width=100, height=20, model="", regions=(ALIGNED_REGION,)), path)
    assert read_result(path).regions[0].alignment.word_ranges == ((0.1, 0.5), (0.6, 0.9))
    path.write_text(path.read_text().replace("ab cdefg", "abcde fg"))
    assert read_result(path).regions[0].alignment is None
