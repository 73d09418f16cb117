"""Conversion of decoded classes to a `Recognition`: text, confidences, alternatives and words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from estampage.inference.recognition.alignment import compute_word_ranges
from estampage.inference.recognition.recognizer import Recognition
from estampage.models.recognition.alphabet import BLANK
from estampage.models.recognition.beam_search import Hypothesis
from estampage.models.recognition.confidence import compute_confidences
from estampage.models.recognition.config import CalibrationConfig
from estampage.models.recognition.frame_candidates import Emissions, FrameCandidates
from estampage.results import UNREADABLE, Alternative

MAX_ALTERNATIVE_COUNT = 3  # per character
MIN_ALTERNATIVE_PROBABILITY = 0.01
# Added to the network's probability of the other classes, for errors that it does not foresee.
UNLISTED_PROBABILITY = 0.05


@dataclass(frozen=True)
class RecognitionBuilder:
    """Builds the recognitions of one model.

    Attributes:
        characters: The character of each class.
        calibration: Converts the network's probabilities to confidences.
        min_character_confidence: A character below this confidence becomes `UNREADABLE`.
    """

    characters: Sequence[str]
    calibration: CalibrationConfig = CalibrationConfig()  # noqa: RUF009
    min_character_confidence: float = 0.0

    def build_preview(self, candidates: FrameCandidates) -> Recognition:
        """Return the text, confidence and log probability of the best path through `candidates`."""
        text, emissions = self.spell_emissions(candidates.decode_greedily())
        confidences = self._compute_confidences(text, candidates, emissions)
        log_probability = float(np.log(candidates.probabilities[:, 0]).sum())
        return Recognition(text, _compute_line_confidence(text, confidences), log_probability)

    def build_recognition(
        self, candidates: FrameCandidates, hypothesis: Hypothesis, positions: NDArray | None
    ) -> Recognition:
        """Return `hypothesis` with every field of a recognition.

        Args:
            candidates: The network's output that `hypothesis` was decoded from.
            hypothesis: The selected transcription.
            positions: Each frame's center as a fraction of the line's length, if frames have one.
        """
        text, emissions = self.spell_emissions(hypothesis.emissions)
        confidences = self._compute_confidences(text, candidates, emissions)
        is_rejected = (confidences < self.min_character_confidence) & ~_find_character(text, " ")
        alternatives = self._list_alternatives(candidates, emissions, confidences, is_rejected)
        text = "".join(np.where(is_rejected, UNREADABLE, list(text)).tolist()) if text else ""
        confidences[is_rejected] = 0
        return Recognition(
            text,
            _compute_line_confidence(text, confidences),
            hypothesis.score,
            () if positions is None else compute_word_ranges(text, positions[emissions.frames]),
            tuple(confidences.tolist()),
            alternatives,
        )

    def spell_emissions(self, emissions: Emissions) -> tuple[str, Emissions]:
        """Return the text with normalized whitespace, and the emission of each code point."""
        kept_indices: list[int] = []
        characters: list[str] = []
        for index, class_index in enumerate(emissions.classes.tolist()):
            for character in self.characters[class_index]:
                if not character.isspace() or (characters and characters[-1] != " "):
                    characters.append(" " if character.isspace() else character)
                    kept_indices.append(index)
        text = "".join(characters).rstrip()
        indices = kept_indices[: len(text)]
        return text, Emissions(emissions.classes[indices], emissions.frames[indices])

    def _compute_confidences(
        self, text: str, candidates: FrameCandidates, emissions: Emissions
    ) -> NDArray[np.float32]:
        confidences = compute_confidences(candidates, emissions, self.calibration)
        confidences[_find_character(text, UNREADABLE)] = 0
        return confidences

    def _list_alternatives(
        self,
        candidates: FrameCandidates,
        emissions: Emissions,
        confidences: NDArray[np.float32],
        is_rejected: NDArray[np.bool],
    ) -> tuple[Alternative, ...]:
        """Divide each character's probability of error among the other classes of its frame."""
        peaks = candidates[emissions.frames]
        is_emitted = peaks.classes == emissions.classes[:, None]
        # The unknown class has confidence 0, but its probability belongs to no other class.
        own_probabilities = peaks.get_probabilities(emissions.classes) * (confidences > 0)
        other_totals = 1 - own_probabilities + UNLISTED_PROBABILITY
        shares = peaks.probabilities * ((1 - confidences) / other_totals)[:, None]
        probabilities = np.where(is_emitted, (confidences * is_rejected)[:, None], shares)
        is_listed = (probabilities >= MIN_ALTERNATIVE_PROBABILITY) & (peaks.classes != BLANK)
        alternatives = []
        for index in np.flatnonzero(is_listed.any(axis=1)).tolist():
            row = zip(probabilities[index].tolist(), peaks.classes[index].tolist(), strict=True)
            alternatives += [
                Alternative(index, character, probability)
                for probability, class_index in sorted(row, reverse=True)
                if probability >= MIN_ALTERNATIVE_PROBABILITY
                and len(character := self.characters[class_index]) == 1
                and character != UNREADABLE
            ][:MAX_ALTERNATIVE_COUNT]
        return tuple(alternatives)


def _find_character(text: str, target: str) -> NDArray[np.bool]:
    return np.frombuffer(text.encode("utf-32-le"), "<u4") == ord(target)


def _compute_line_confidence(text: str, confidences: NDArray[np.float32]) -> float:
    return float(confidences[~_find_character(text, " ")].mean()) if text else 0.0
