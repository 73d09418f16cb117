"""Forced alignment of a line's transcription with overlapping candidate word boxes.

Horizontal distances are in letter widths: multiples of the width of an average lowercase letter.
"""

import numpy as np
from numpy.typing import NDArray

from estampage.geometry import get_box_sizes
from estampage.models.detection.yolo.decoding import ScoredBoxes

LETTER_WIDTHS = (
    dict.fromkeys("^<>[]", 0.0)  # editorial marks
    | dict.fromkeys(".,;:'\u2019!", 0.4)
    | dict.fromkeys("iljtfrsce\u00e9", 0.8)
    | dict.fromkeys("mw", 1.6)
)
CAPITAL_WIDTH = 1.6
SPACE_WIDTH = 0.8
WORD_PADDING_WIDTH = 0.5  # for entry and exit strokes
LOG_WIDTH_STD = 0.2  # of a word's log width around the value that its letters predict
GAP_RANGE = (-1.5, 2.5)  # gaps that have no cost; negative because slanted words overlap
GAP_TOLERANCE = 1.5  # a gap this far outside `GAP_RANGE` has cost 1
MAX_MERGE_GAP = 1.5  # between two candidates that may be parts of one word
MERGED_SCORE_FACTOR = 0.05  # for a candidate that the model detected only as two boxes
MAX_WORD_COST = 7.0  # of any one word plus the gap before it


def align_words(
    words: list[str], candidates: ScoredBoxes, left: float, right: float
) -> NDArray | None:
    """Select one box per word, by the Viterbi algorithm over widths, scores and gaps.

    Args:
        words: The words of a horizontal line, from left to right.
        candidates: The detected boxes on that line, which may overlap.
        left: The x coordinate at which the line starts, in pixels.
        right: The x coordinate at which it ends.

    Returns:
        An xyxy array of shape (len(words), 4), or None if no alignment is plausible.
    """
    if not words or not len(candidates.scores):
        return None
    expected_widths = np.array([_estimate_word_width(word) for word in words])
    pixels_per_letter = (right - left) / (expected_widths.sum() + SPACE_WIDTH * len(words))
    candidates = _add_merged_candidates(candidates, pixels_per_letter)
    starts = candidates.xyxy[:, 0] / pixels_per_letter
    ends = candidates.xyxy[:, 2] / pixels_per_letter
    widths = get_box_sizes(candidates.xyxy)[:, 0] / pixels_per_letter

    # Shape (words, candidates).
    log_width_ratios = np.log((widths + 1) / (expected_widths[:, None] + 1))
    word_costs = (log_width_ratios / LOG_WIDTH_STD) ** 2 / 2 - np.log(candidates.scores)
    # Shape (previous candidate, next candidate).
    is_in_order = (starts > starts[:, None]) & (ends > ends[:, None])
    transition_costs = np.where(is_in_order, _compute_gap_costs(starts - ends[:, None]), np.inf)
    start_costs = _compute_gap_costs(starts - left / pixels_per_letter)
    end_costs = _compute_gap_costs(right / pixels_per_letter - ends)

    path = _find_best_path(word_costs, transition_costs, start_costs, end_costs)
    path_gap_costs = np.append(start_costs[path[0]], transition_costs[path[:-1], path[1:]])
    path_costs = word_costs[range(len(words)), path] + path_gap_costs
    max_cost = max(path_costs.max(), end_costs[path[-1]])
    return candidates.xyxy[path] if max_cost < MAX_WORD_COST else None


def _find_best_path(
    word_costs: NDArray, transition_costs: NDArray, start_costs: NDArray, end_costs: NDArray
) -> list[int]:
    """Return the candidate index per word that minimizes the total cost."""
    total_costs = start_costs + word_costs[0]
    backpointers = []
    for costs in word_costs[1:]:
        extended_costs = total_costs[:, None] + transition_costs
        backpointers.append(extended_costs.argmin(axis=0))
        total_costs = extended_costs.min(axis=0) + costs
    path = [int((total_costs + end_costs).argmin())]
    for previous_indices in reversed(backpointers):
        path.insert(0, int(previous_indices[path[0]]))
    return path


def _estimate_word_width(word: str) -> float:
    letter_widths = (
        CAPITAL_WIDTH if letter.isupper() else LETTER_WIDTHS.get(letter, 1.0) for letter in word
    )
    return sum(letter_widths) + WORD_PADDING_WIDTH


def _compute_gap_costs(gaps: NDArray) -> NDArray:
    return ((gaps - gaps.clip(*GAP_RANGE)) / GAP_TOLERANCE) ** 2


def _add_merged_candidates(candidates: ScoredBoxes, pixels_per_letter: float) -> ScoredBoxes:
    """Append the union of every pair of horizontally adjacent candidates."""
    xyxy, scores = candidates.xyxy, candidates.scores
    gaps = np.abs(xyxy[:, 0] - xyxy[:, 2, None])
    left_indices, right_indices = np.nonzero(gaps < MAX_MERGE_GAP * pixels_per_letter)
    min_xy = np.minimum(xyxy[left_indices, :2], xyxy[right_indices, :2])
    max_xy = np.maximum(xyxy[left_indices, 2:], xyxy[right_indices, 2:])
    merged_scores = MERGED_SCORE_FACTOR * np.sqrt(scores[left_indices] * scores[right_indices])
    return ScoredBoxes(
        np.vstack([xyxy, np.hstack([min_xy, max_xy])]), np.concatenate([scores, merged_scores])
    )
