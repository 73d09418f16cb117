"""Recognition metrics: character error rate (CER) and word accuracy."""

import unicodedata
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

from estampage.text import strip_editorial_marks


@dataclass(frozen=True)
class TextCounts:
    """Counts that are summed over regions before the metrics are computed, as fractions.

    The fields are integers, or arrays that broadcast together for vectorized metrics.

    Attributes:
        error_count: The Levenshtein distance from the ground truth.
        character_count: The length of the ground truth.
        correct_count: Regions whose letters and digits are all correct, ignoring case.
        region_count: Regions compared.
    """

    error_count: Any = 0
    character_count: Any = 0
    correct_count: Any = 0
    region_count: Any = 0

    def __add__(self, addend: "TextCounts") -> "TextCounts":
        return TextCounts(*np.add(astuple(self), astuple(addend)).tolist())

    @property
    def cer(self) -> Any:
        return self.error_count / np.maximum(self.character_count, 1)

    @property
    def word_accuracy(self) -> Any:
        return self.correct_count / np.maximum(self.region_count, 1)


def compare_text(ground_truth: str, prediction: str) -> TextCounts:
    """Compare two transcriptions after NFC, without editorial marks or whitespace.

    Args:
        ground_truth: The label's text.
        prediction: The recognized text.

    Returns:
        The counts for this one region.
    """
    ground_truth, prediction = _normalize_text(ground_truth), _normalize_text(prediction)
    is_correct = extract_alphanumerics(ground_truth) == extract_alphanumerics(prediction)
    return TextCounts(
        error_count=Levenshtein.distance(ground_truth, prediction),
        character_count=len(ground_truth),
        correct_count=int(is_correct),
        region_count=1,
    )


def compare_page_text(ground_truth: str, prediction: str) -> TextCounts:
    """Compare the whole text of two pages, on letters and digits in lower case.

    Args:
        ground_truth: The page's transcription.
        prediction: The recognized lines, joined in reading order.

    Returns:
        The counts for this page, which counts as one region.
    """
    return compare_text(extract_alphanumerics(ground_truth), extract_alphanumerics(prediction))


def find_correct_characters(ground_truth: str, prediction: str) -> NDArray[np.bool]:
    """Align two transcriptions as `compare_text` does, and mark the predictions that match.

    Args:
        ground_truth: The label's text.
        prediction: The recognized text.

    Returns:
        A value for each character of `prediction` that is not whitespace.
    """
    characters = "".join(prediction.split())
    is_correct = np.ones(len(characters), bool)
    for operation in Levenshtein.editops(characters, _normalize_text(ground_truth)):
        if operation.tag != "insert":
            is_correct[operation.src_pos] = False
    return is_correct


def extract_alphanumerics(text: str) -> str:
    """Return the letters and digits of `text`, in NFKC and lower case."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).lower()))


def _normalize_text(text: str) -> str:
    return "".join(strip_editorial_marks(text).split())
