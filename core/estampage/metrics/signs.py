"""Top-1 and top-5 accuracy of single characters, from the rank of the true one."""

import unicodedata
from collections.abc import Iterable

from estampage.gardiner import get_hieroglyph
from estampage.results import Region

NOT_A_CANDIDATE = 99  # the rank of a true character that is not among the candidates


def get_compared_texts(ground_truth: str, region: Region) -> tuple[str, str]:
    """Return a label's text and the region's, in the form in which they are compared.

    A Gardiner code becomes its hieroglyph, and a character's first suggestion counts as its text.
    """
    if region.code:
        ground_truth = get_hieroglyph(ground_truth) or ground_truth
    return ground_truth, region.candidates[0].character if region.candidates else region.text or ""


def rank_true_character(ground_truth: str | None, region: Region) -> int | None:
    """Return the one-based rank of `ground_truth` in `region.candidates`, or `NOT_A_CANDIDATE`.

    It is None unless `region` is a character that has been read, and `ground_truth` is not empty.
    """
    if not ground_truth or region.level != "character" or region.text is None:
        return None
    ground_truth, prediction = get_compared_texts(ground_truth.strip(), region)
    readings = [prediction, *(candidate.character for candidate in region.candidates[1:])]
    ground_truth = unicodedata.normalize("NFC", ground_truth)
    return readings.index(ground_truth) + 1 if ground_truth in readings else NOT_A_CANDIDATE


def compute_top_k_accuracy(ranks: Iterable[int], k: int) -> float:
    """Return the fraction of `ranks`, of which there is at least one, that are at most `k`."""
    is_correct = [rank <= k for rank in ranks]
    return sum(is_correct) / len(is_correct)
