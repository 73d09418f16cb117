import pytest

from estampage.metrics.text import TextCounts, compare_text


@pytest.mark.parametrize(
    ("ground_truth", "prediction", "error_count", "character_count", "correct_count"),
    [
        pytest.param("M^r >le< Duc", "Mr leDuc", 0, 7, 1, id="editorial marks and whitespace"),
        pytest.param("e\u0301te\u0301", "été", 0, 3, 1, id="NFC"),
        pytest.param("Joe's", "JOES", 4, 5, 1, id="case and punctuation"),
        pytest.param("龍門", "龙門山", 2, 2, 0, id="substitution and insertion"),
        pytest.param("山水天", "\ufffd", 3, 3, 0, id="unreadable"),
    ],
)
def test_compare_text_counts_errors_after_normalization(
    ground_truth, prediction, error_count, character_count, correct_count
):
    expected = TextCounts(error_count, character_count, correct_count, region_count=1)
    assert compare_text(ground_truth, prediction) == expected
