"""Character alignment of a prediction with its ground truth, consistent with the CER."""

import re
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from estampage.metrics.text import extract_alphanumerics
from estampage.text import strip_editorial_marks


class Edit(NamedTuple):
    """One character error.

    Attributes:
        expected: The ground truth's character, or "" for an insertion.
        predicted: The prediction's character, or "" for a deletion.
        truth_index: The index of `expected`. For an insertion, that of the next character.
        prediction_index: The index of `predicted`. For a deletion, that of the next character.
    """

    expected: str
    predicted: str
    truth_index: int
    prediction_index: int

    @property
    def confusion(self) -> str:
        """The error's name, such as "u→n", or "→n" for an insertion and "u→" for a deletion."""
        return f"{self.expected}→{self.predicted}"

    @property
    def edit_type(self) -> str:
        """One of "substitution", "insertion" and "deletion"."""
        if self.expected and self.predicted:
            return "substitution"
        return "deletion" if self.expected else "insertion"


class TextAlignment(NamedTuple):
    """Two texts in NFC without editorial marks, and the edits, whose indices refer to them."""

    truth: str
    prediction: str
    edits: list[Edit]


class PageSegment(NamedTuple):
    """A part of a page's ground truth. `line_index` is None if no predicted line aligns with it."""

    line_index: int | None
    truth: str


def align_text(truth: str, prediction: str, *, is_page_text: bool = False) -> TextAlignment:
    """Find a minimal list of edits from `truth` to `prediction`.

    Args:
        truth: The label's text.
        prediction: The recognized text.
        is_page_text: Whether to compare as `compare_page_text` does, instead of `compare_text`.

    Returns:
        An alignment with one edit per error that the comparison counts.
    """
    truth, prediction = strip_editorial_marks(truth), strip_editorial_marks(prediction)
    expected, truth_indices = _select_scored_characters(truth, is_page_text)
    predicted, prediction_indices = _select_scored_characters(prediction, is_page_text)
    edits = [
        Edit(
            expected="" if edit.tag == "insert" else expected[edit.src_pos],
            predicted="" if edit.tag == "delete" else predicted[edit.dest_pos],
            truth_index=truth_indices[edit.src_pos],
            prediction_index=prediction_indices[edit.dest_pos],
        )
        for edit in Levenshtein.editops(expected, predicted)
    ]
    return TextAlignment(truth, prediction, edits)


def split_page_truth(truth: str, predicted_lines: Sequence[str]) -> list[PageSegment]:
    """Divide a page's ground truth among its predicted lines.

    Args:
        truth: The page's transcription, with a line break after each line.
        predicted_lines: The recognized lines, in output order.

    Returns:
        A segment for each predicted line and each missed line, in order. The errors of the
        segments add up to those of the page.
    """
    truth = strip_editorial_marks(truth)
    spans = _find_aligned_spans(truth, predicted_lines)
    texts = {index: truth[start:stop] for index, (start, stop) in spans.items()}
    missed_lines: dict[int | None, list[str]] = {}  # by the predicted line that they follow
    for previous, following in pairwise([None, *spans, None]):
        gap_start = 0 if previous is None else spans[previous][1]
        gap = truth[gap_start : None if following is None else spans[following][0]]
        parts = gap.split("\n")
        if len(parts) == 1 and previous is not None and following is not None:
            parts = [*re.split(r"\s", gap, maxsplit=1), ""][:2]  # one line was detected as two
        if previous is not None:
            texts[previous] += parts.pop(0)
        if following is not None:
            texts[following] = parts.pop() + texts[following]
        missed_lines[previous] = [part for part in parts if extract_alphanumerics(part)]

    segments = []
    for index in (None, *range(len(predicted_lines))):
        if index is not None:
            segments.append(PageSegment(index, " ".join(texts.get(index, "").split())))
        segments += [PageSegment(None, line.strip()) for line in missed_lines.get(index, ())]
    return segments


def _find_aligned_spans(truth: str, predicted_lines: Sequence[str]) -> dict[int, tuple[int, int]]:
    """Return the slice bounds in `truth` of the characters that each line matches or replaces."""
    expected, truth_indices = _select_scored_characters(truth, is_page_text=True)
    lines = [
        _select_scored_characters(strip_editorial_marks(line), is_page_text=True)[0]
        for line in predicted_lines
    ]
    predicted = "".join(lines)
    positions = {  # in `expected`, by index in `predicted`
        block.dest_start + offset: block.src_start + offset
        for block in Levenshtein.opcodes(expected, predicted)
        if block.tag in ("equal", "replace")
        for offset in range(block.src_end - block.src_start)
    }
    spans = {}
    for line_index, bounds in enumerate(pairwise(accumulate(map(len, lines), initial=0))):
        pairs = [(predicted[i], positions[i]) for i in range(*bounds) if i in positions]
        if pairs:
            middle = len(pairs) // 2
            first = _contract_alignment(expected, pairs[middle::-1], step=-1)
            last = _contract_alignment(expected, pairs[middle:], step=1)
            spans[line_index] = truth_indices[first], truth_indices[last] + 1
    return spans


def _contract_alignment(expected: str, pairs: Sequence[tuple[str, int]], step: int) -> int:
    """Move each (character, position) next to its predecessor if that adds no error.

    A minimal alignment may match a line's outer characters far inside a missed line.

    Returns:
        The position of the last pair.
    """
    position = pairs[0][1]
    for character, aligned_position in pairs[1:]:
        can_move = expected[position + step] == character or expected[aligned_position] != character
        position = position + step if can_move else aligned_position
    return position


def _select_scored_characters(text: str, is_page_text: bool) -> tuple[str, list[int]]:
    """Return the characters that the CER compares, and their indices followed by `len(text)`."""
    characters = list(map(extract_alphanumerics if is_page_text else str.strip, text))
    indices = [index for index, normalized in enumerate(characters) for _ in normalized]
    return "".join(characters), [*indices, len(text)]
