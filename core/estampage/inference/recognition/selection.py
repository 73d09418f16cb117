"""Selection of a page's script and rotation, and of the lines that differ from their page."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from estampage.inference.recognition.candidates import INFORMATIVE_LENGTH, Candidate, PageEncoder
from estampage.inference.recognition.legibility import is_foreign_text
from estampage.inference.recognition.recognizer import Recognizer
from estampage.inference.recognition.thresholds import ReadingThresholds
from estampage.results import ROTATIONS
from estampage.text import contains_chinese

MIN_SAMPLE_SIZE = 3  # regions that decide for the page
MAX_SAMPLE_SIZE = 8
MIN_SAMPLE_LENGTH = 16  # line thicknesses
MAX_FAILURE_COUNT = 2  # lines on which a candidate may lose before it has won on the page
FAILURES_PER_WIN = 8
SCREENING_RATIO = 0.6  # of the required evidence, which a rotation needs on the first sampled line


class CandidateSelector:
    """Decides how each region of one page is read.

    Args:
        encoder: The page's regions, at least one.
        recognizers: The models to select from.
        thresholds: The decision thresholds.
    """

    def __init__(
        self, encoder: PageEncoder, recognizers: Sequence[Recognizer], thresholds: ReadingThresholds
    ) -> None:
        self._encoder = encoder
        self._thresholds = thresholds
        is_vertical = np.array(encoder.is_vertical)
        self._is_vertical_page = encoder.lengths[is_vertical].sum() > encoder.lengths.sum() / 2
        # Columns are usually Chinese. Rows start with the Latin model, which is the faster one.
        recognizers = sorted(
            recognizers, key=lambda model: model.supports_chinese != self._is_vertical_page
        )
        self._candidates = [
            Candidate(recognizer, rotation) for rotation in ROTATIONS for recognizer in recognizers
        ]
        self._page_evidence = 0.0
        self._win_counts: Counter[Candidate] = Counter()
        self._failure_counts: Counter[Candidate] = Counter()

    def select_page_candidate(self) -> Candidate:
        """Return the script and rotation that best read a sample of the page's lines.

        A page that its first candidate reads confidently costs no additional forward pass.
        """
        encoder, thresholds = self._encoder, self._thresholds
        sample = self._select_sample()
        first, *others = self._list_candidates(sample[0])
        best, best_evidence = first, encoder.compute_evidence(sample, first)
        first_text = "".join(encoder.get_preview(index, first).text for index in sample)
        min_evidence = thresholds.min_foreign_evidence * is_foreign_text(first_text, thresholds)
        length_margin = thresholds.length_margin / encoder.lengths[sample].sum()
        for candidate in others:
            is_opposite = best.rotation == 90 and candidate == replace(best, rotation=270)
            sufficient_evidence = self._get_sufficient_evidence(candidate, best) + length_margin
            if best_evidence >= sufficient_evidence and not is_opposite:
                continue
            required_evidence = max(best_evidence + length_margin, min_evidence)
            if len(first_text) == 1 and not candidate.rotation:
                required_evidence = best_evidence  # a single glyph's shape implies no script
            if candidate.rotation:
                required_evidence = max(
                    required_evidence + (0 if best.rotation else thresholds.rotation_margin),
                    thresholds.min_rotated_latin_evidence
                    if candidate.recognizer.supports_latin
                    else thresholds.min_rotated_chinese_evidence,
                )
                first_line_evidence = encoder.compute_evidence(sample[:1], candidate)
                if first_line_evidence < SCREENING_RATIO * required_evidence:
                    continue
            evidence = encoder.compute_evidence(sample, candidate)
            if evidence > required_evidence:
                best, best_evidence = candidate, evidence
        self._page_evidence = best_evidence
        return best

    def select_line_candidates(
        self, indices: Sequence[int], page_candidate: Candidate
    ) -> dict[int, Candidate]:
        """Return the candidate of each region: the page's, unless another is clearly better."""
        encoder = self._encoder
        defaults = {index: self._list_candidates(index, page_candidate)[0] for index in indices}
        for candidate, group in group_by_candidate(defaults).items():
            encoder.encode_lines(group, candidate)

        def compute_unread_length(index: int) -> float:
            evidence = encoder.compute_evidence([index], defaults[index])
            return (1 - evidence) * min(encoder.lengths[index], INFORMATIVE_LENGTH)

        # The worst lines come first, since they show which other candidates the page needs.
        return defaults | {
            index: self._select_line_candidate(index, page_candidate)
            for index in sorted(indices, key=compute_unread_length, reverse=True)
        }

    def _select_line_candidate(self, index: int, page_candidate: Candidate) -> Candidate:
        encoder, thresholds = self._encoder, self._thresholds
        best, *others = self._list_candidates(index, page_candidate)
        best = self._prefer_latin_model(index, best)
        best_evidence = encoder.compute_evidence([index], best)
        for candidate in sorted(others, key=lambda candidate: -self._win_counts[candidate]):
            is_rotated = candidate.rotation != page_candidate.rotation
            win_count = self._win_counts[candidate]
            max_evidence = self._get_sufficient_evidence(candidate, best)
            max_failure_count = MAX_FAILURE_COUNT + FAILURES_PER_WIN * win_count
            if is_rotated and not win_count:
                doubtful_evidence = thresholds.doubtful_evidence_ratio * self._page_evidence
                is_same_model = candidate.recognizer == best.recognizer
                max_evidence = doubtful_evidence if is_same_model else max_evidence
                max_failure_count = 1
            if (
                best_evidence >= max_evidence
                or self._failure_counts[candidate] >= max_failure_count
            ):
                continue
            required_evidence = best_evidence + thresholds.length_margin / encoder.lengths[index]
            if not win_count:
                required_evidence = max(
                    required_evidence + thresholds.line_margin,
                    self._get_min_line_evidence(candidate, best) if is_rotated else 0,
                )
            evidence = encoder.compute_evidence([index], candidate)
            if evidence > required_evidence and self._has_distinctive_text(index, candidate):
                best, best_evidence = candidate, evidence
                self._win_counts[candidate] += 1
            else:
                self._failure_counts[candidate] += 1
        return best

    def _get_sufficient_evidence(self, candidate: Candidate, best: Candidate) -> float:
        """Return the evidence for `best` above which `candidate` is not worth a forward pass."""
        if candidate.recognizer != best.recognizer and candidate.rotation != best.rotation:
            return self._thresholds.max_wrong_script_evidence
        return self._thresholds.confident_evidence

    def _get_min_line_evidence(self, candidate: Candidate, best: Candidate) -> float:
        """Return what a rotated line needs. Sideways Latin, as on a spine, is the common case."""
        if candidate.recognizer.supports_latin and not best.recognizer.supports_latin:
            return self._thresholds.min_rotated_latin_evidence
        return self._thresholds.min_rotated_line_evidence

    def _has_distinctive_text(self, index: int, candidate: Candidate) -> bool:
        """Return whether the text is long enough, and in the script of the candidate's model."""
        text = self._encoder.get_preview(index, candidate).text
        character_count = sum(character.isalnum() for character in text)
        if contains_chinese(text):
            return character_count >= (1 if self._win_counts[candidate] else 2)
        return candidate.recognizer.supports_latin and character_count >= 3

    def _prefer_latin_model(self, index: int, candidate: Candidate) -> Candidate:
        """Return the Latin model for a row in which the Chinese model finds no credible Chinese."""
        if candidate.recognizer.supports_latin:
            return candidate
        preview = self._encoder.get_preview(index, candidate)
        chinese_count = sum(map(contains_chinese, preview.text))
        is_mixed = chinese_count and preview.confidence > self._thresholds.confident_evidence
        if is_mixed or 2 * chinese_count >= len(preview.text):
            return candidate
        latin_candidates = (
            other
            for other in self._list_candidates(index)
            if other.recognizer.supports_latin and other.rotation == candidate.rotation
        )
        is_row = not self._encoder.is_column(index, candidate)
        return next(latin_candidates, candidate) if is_row else candidate

    def _list_candidates(self, index: int, page: Candidate | None = None) -> list[Candidate]:
        """Return a region's applicable candidates, with those closest to `page` first."""
        encoder = self._encoder
        page = page or self._candidates[0]
        candidates = [
            candidate for candidate in self._candidates if encoder.is_applicable(index, candidate)
        ]
        candidates.sort(
            key=lambda candidate: (candidate.rotation != page.rotation, candidate != page)
        )
        return candidates

    def _select_sample(self) -> list[int]:
        """Return the indices of a few long, confidently detected regions on the page's axis."""
        encoder = self._encoder
        indices = encoder.sort_by_informativeness(
            index
            for index, is_vertical in enumerate(encoder.is_vertical)
            if is_vertical == self._is_vertical_page
        )[:MAX_SAMPLE_SIZE]
        sample_size = 1 + np.searchsorted(encoder.lengths[indices].cumsum(), MIN_SAMPLE_LENGTH)
        return indices[: max(int(sample_size), MIN_SAMPLE_SIZE)]


def group_by_candidate(candidates: dict[int, Candidate]) -> dict[Candidate, list[int]]:
    """Return the region indices of each candidate, so that they can be processed as a batch."""
    groups = defaultdict(list)
    for index, candidate in candidates.items():
        groups[candidate].append(index)
    return groups
