"""Rejection of text that the recognizers cannot read, by evidence from the whole page."""

from collections.abc import Mapping
from itertools import compress

import numpy as np

from estampage.inference.recognition.candidates import Candidate, PageEncoder
from estampage.inference.recognition.thresholds import ReadingThresholds
from estampage.results import UNREADABLE
from estampage.text import contains_chinese


def find_illegible_regions(
    encoder: PageEncoder, candidates: Mapping[int, Candidate], thresholds: ReadingThresholds
) -> set[int]:
    """Find the regions whose transcription would be invented.

    On a page in an unknown script, these are all but the confidently read lines. On another page,
    they are the lines in an unknown script, and those that read far worse than the rest.

    Args:
        encoder: The page's regions.
        candidates: The selected candidate of each region to judge, by index.
        thresholds: The decision thresholds.

    Returns:
        The indices of the illegible regions.
    """
    if not candidates:
        return set()
    indices = list(candidates)
    lengths = encoder.lengths[indices]
    evidence = np.array([encoder.compute_evidence([index], candidates[index]) for index in indices])
    previews = [encoder.get_preview(index, candidates[index]) for index in indices]
    is_foreign = np.array([is_foreign_text(preview.text, thresholds) for preview in previews])
    is_exempt = np.array([line.confidence >= thresholds.certain_confidence for line in previews])
    page_evidence = float(np.average(evidence, weights=lengths))
    is_illegible_page = (
        page_evidence < thresholds.min_page_evidence
        or np.average(is_foreign, weights=lengths) > 0.5
    )
    min_evidence = thresholds.min_line_evidence_ratio * page_evidence
    if is_illegible_page:
        min_evidence = thresholds.confident_evidence
    else:  # the beam search or the chroma view may find text that the preview lacks
        is_exempt |= np.array([not line.text for line in previews])
    return set(compress(indices, is_foreign | ((evidence < min_evidence) & ~is_exempt)))


def is_foreign_text(text: str, thresholds: ReadingThresholds) -> bool:
    """Return whether many letters are unknown. In Chinese, those are rare characters instead."""
    letter_count = sum(character.isalpha() or character == UNREADABLE for character in text)
    max_unknown_count = thresholds.max_unknown_fraction * letter_count
    return text.count(UNREADABLE) > max(1, max_unknown_count) and not contains_chinese(text)
