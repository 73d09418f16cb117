"""Selection of a trained recognizer's decoding settings on validation lines."""

from collections.abc import Callable
from functools import cache

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from estampage.inference.recognition.attention import AttentionRecognizer
from estampage.inference.recognition.line_views import compute_sharpness
from estampage.inference.recognition.recognizer import EncodedLine
from estampage.metrics.text import compare_text, find_correct_characters
from estampage.models.recognition.confidence import compute_confidence_features
from estampage.models.recognition.config import RecognitionDecodingConfig
from estampage.models.recognition.frame_candidates import Emissions, FrameCandidates
from estampage.results import UNREADABLE
from estampage.text import contains_chinese
from estampage.training.recognition.calibration import (
    CharacterSample,
    add_safety_margin,
    fit_calibration,
)
from estampage.training.recognition.validation_lines import ValidationLine, ValidationSets

# In CER, averaged over the sets:
MIN_GAIN = 0.001  # a smaller one is noise
MAX_REJECTION_COST = 0.001  # from the correct characters that become `UNREADABLE`
MIN_RESCORING_GAIN = 0.003  # on any one set, since only short lines are rescored

MAX_LANGUAGE_STEP_COUNT = 3
LANGUAGE_WEIGHT_FACTOR = 1.3
BONUS_STEP = 0.8  # nats of n-gram cost
ATTENTION_WEIGHT = 0.3
PRUNING_RATIOS = (0.02, 0.01, 0.003)  # the fastest first
TTA_THRESHOLDS = (0.0, 0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95)
REJECTION_THRESHOLDS = (0.0, 0.05, 0.1, 0.15, 0.2)

type _Decoded = tuple[str, FrameCandidates, Emissions]


class DecodingTuner:
    """Fits the `decoding` section of a configuration, reusing the encoder's outputs throughout.

    Args:
        recognizer: A model with a CTC head, loaded with its attention decoder.
        line_sets: The validation lines. Every set has the same weight.
        report: Receives a line of text for each setting that is scored.
    """

    def __init__(
        self,
        recognizer: AttentionRecognizer,
        line_sets: ValidationSets,
        report: Callable[[str], None] = print,
    ) -> None:
        self._recognizer = recognizer
        self._report = report
        self._set_names = list(line_sets)
        self._lines = [line for lines in line_sets.values() for line in lines]
        self._set_indices = np.repeat(range(len(line_sets)), list(map(len, line_sets.values())))
        lengths = [compare_text(line.text, "").character_count for line in self._lines]
        self._set_lengths = np.bincount(self._set_indices, lengths)
        self._encoded_lines = [
            recognizer.encode_lines(line.image, [line.rectifier])[0] for line in self._lines
        ]
        self._decode_lines = cache(self._decode_lines_uncached)

    def fit_decoding(self) -> RecognitionDecodingConfig:
        """Return the recognizer's settings, with each fitted field replaced."""
        decoding = replace(
            self._recognizer.config.decoding, attention_weight=0.0, tta_confidence_threshold=0.0
        )
        decoding = self._select_pruning_ratio(decoding)
        if decoding.language_weight:
            decoding = self._tune_language_prior(decoding)
        if self._recognizer.config.loss.attention_weight:
            decoding = self._select_attention_weight(decoding)
        decoding = self._select_tta_threshold(decoding)
        return self._fit_confidence(decoding)

    def collect_samples(self, decoding: RecognitionDecodingConfig) -> dict[str, CharacterSample]:
        """Return each set's recognized characters, except spaces and `UNREADABLE`."""
        unfitted = self._recognizer.config.decoding
        decoding = replace(  # the search ignores these fields, so restore the cached passes' keys
            decoding,
            calibration=unfitted.calibration,
            min_character_confidence=unfitted.min_character_confidence,
        )
        features, matches, set_indices = [], [], []
        for line, set_index, (text, candidates, emissions) in zip(
            self._lines, self._set_indices, self._decode_with_tta(decoding), strict=True
        ):
            if text:
                characters = np.array(list(text))
                is_counted = (characters != " ") & (characters != UNREADABLE)
                features.append(compute_confidence_features(candidates, emissions)[is_counted])
                is_correct = find_correct_characters(line.text, text)
                matches.append(is_correct[is_counted[characters != " "]])
                set_indices += [set_index] * is_counted.sum()
        all_features, all_matches = np.concatenate(features), np.concatenate(matches)
        return {
            name: CharacterSample(all_features[mask], all_matches[mask])
            for index, name in enumerate(self._set_names)
            if (mask := np.equal(set_indices, index)).any()
        }

    def _select_pruning_ratio(self, base: RecognitionDecodingConfig) -> RecognitionDecodingConfig:
        variants = [replace(base, pruning_ratio=ratio) for ratio in PRUNING_RATIOS]
        scores = [self._score(other, f"pruning_ratio {other.pruning_ratio}") for other in variants]
        return variants[_find_first_near_best(scores)]

    def _tune_language_prior(self, best: RecognitionDecodingConfig) -> RecognitionDecodingConfig:
        """Descend on the weight and the bonus. The bonus is scaled along with the weight."""

        @cache
        def score_prior(decoding: RecognitionDecodingConfig) -> float:
            label = f"language_weight {decoding.language_weight}, bonus {decoding.character_bonus}"
            return float(self._score(decoding, label).mean())

        for _ in range(MAX_LANGUAGE_STEP_COUNT):
            weight, bonus = best.language_weight, best.character_bonus
            factors = LANGUAGE_WEIGHT_FACTOR, 1 / LANGUAGE_WEIGHT_FACTOR
            pairs = [(weight * factor, bonus * factor) for factor in factors]
            pairs += [(weight, bonus + sign * BONUS_STEP * weight) for sign in (1, -1)]
            neighbors = [
                replace(best, language_weight=new_weight, character_bonus=new_bonus)
                for new_weight, new_bonus in np.round(pairs, 2).tolist()
            ]
            neighbor = min(neighbors, key=score_prior)
            if score_prior(neighbor) > score_prior(best) - MIN_GAIN:
                break
            best = neighbor
        return best

    def _select_attention_weight(
        self, base: RecognitionDecodingConfig
    ) -> RecognitionDecodingConfig:
        rescoring = replace(base, attention_weight=ATTENTION_WEIGHT)
        gains = self._score(base, "no rescoring") - self._score(rescoring, "attention rescoring")
        return rescoring if gains.max() >= MIN_RESCORING_GAIN and gains.mean() > 0 else base

    def _select_tta_threshold(self, base: RecognitionDecodingConfig) -> RecognitionDecodingConfig:
        """Return the lowest, and so the fastest, threshold that is nearly as good as the best."""
        variants = [replace(base, tta_confidence_threshold=value) for value in TTA_THRESHOLDS]
        scores = []
        for variant, threshold in zip(variants, TTA_THRESHOLDS, strict=True):
            fraction = self._find_augmented_lines(variant).mean()
            label = f"TTA below {threshold} ({fraction:.0%} of lines)"
            scores.append(self._score(variant, label))
        return variants[_find_first_near_best(scores)]

    def _fit_confidence(self, base: RecognitionDecodingConfig) -> RecognitionDecodingConfig:
        """Fit the calibration, and reject as many characters as `MAX_REJECTION_COST` allows."""
        samples = list(self.collect_samples(base).values())
        calibration = add_safety_margin(fit_calibration(samples), samples)
        costs = [
            [np.mean(sample.is_correct & (confidences < value)) for value in REJECTION_THRESHOLDS]
            for sample in samples
            for confidences in [sample.compute_confidences(calibration)]
        ]
        is_affordable = np.mean(costs, axis=0) <= MAX_REJECTION_COST
        threshold = REJECTION_THRESHOLDS[np.flatnonzero(is_affordable)[-1]]
        return replace(base, calibration=calibration, min_character_confidence=threshold)

    def _score(self, decoding: RecognitionDecodingConfig, label: str) -> NDArray:
        """Report and return each set's CER under `decoding`."""
        error_counts = [
            compare_text(line.text, text).error_count
            for line, (text, *_) in zip(self._lines, self._decode_with_tta(decoding), strict=True)
        ]
        rates = np.bincount(self._set_indices, error_counts) / self._set_lengths
        details = (f"{name} {rate:.1%}" for name, rate in zip(self._set_names, rates, strict=True))
        self._report(f"{label}: CER {rates.mean():.2%} ({', '.join(details)})")
        return rates

    def _find_augmented_lines(self, decoding: RecognitionDecodingConfig) -> NDArray[np.bool]:
        unaugmented = self._decode_lines(replace(decoding, tta_confidence_threshold=0.0))
        sharpness = [compute_sharpness(candidates) for _, candidates, _ in unaugmented]
        return np.less(sharpness, decoding.tta_confidence_threshold)

    def _decode_with_tta(self, decoding: RecognitionDecodingConfig) -> list[_Decoded]:
        """Choose per line between two cached passes, so that a threshold costs no further pass."""
        passes = {False: 0.0, True: max(TTA_THRESHOLDS)}
        return [
            self._decode_lines(replace(decoding, tta_confidence_threshold=passes[is_set]))[index]
            for index, is_set in enumerate(self._find_augmented_lines(decoding).tolist())
        ]

    def _decode_lines_uncached(self, decoding: RecognitionDecodingConfig) -> list[_Decoded]:
        recognizer = self._recognizer.replace_decoding(decoding)
        decoded = []
        for line, encoded in zip(self._lines, self._encoded_lines, strict=True):
            right_to_left = _is_right_to_left(line, encoded)
            candidates, hypothesis = recognizer.search_line(encoded, right_to_left=right_to_left)
            text, emissions = recognizer.builder.spell_emissions(hypothesis.emissions)
            decoded.append((text, candidates, emissions))
        return decoded


def _find_first_near_best(error_rates: list[NDArray]) -> int:
    """Return the index of the first variant whose mean CER is within `MIN_GAIN` of the lowest."""
    means = np.mean(error_rates, axis=1)
    return int(np.argmax(means < means.min() + MIN_GAIN))


def _is_right_to_left(line: ValidationLine, encoded: EncodedLine) -> bool:
    """Infer a Chinese row's direction from its transcription, since few labels state it."""
    if line.rectifier.is_column or not contains_chinese(line.text):
        return False
    text = encoded.preview.text
    forward, backward = (compare_text(line.text, text[::step]).error_count for step in (1, -1))
    return bool(backward < forward)
