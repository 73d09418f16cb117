"""Calibrated character confidence: a logistic regression on the CTC head's probabilities."""

import numpy as np
from numpy.typing import NDArray

from estampage.models.probabilities import sigmoid
from estampage.models.recognition.alphabet import BLANK
from estampage.models.recognition.config import CalibrationConfig
from estampage.models.recognition.frame_candidates import (
    MIN_PROBABILITY_RATIO,
    Emissions,
    FrameCandidates,
)


def compute_confidence_features(candidates: FrameCandidates, emissions: Emissions) -> NDArray:
    """Describe the evidence for each character of a transcription.

    Args:
        candidates: The CTC head's output.
        emissions: A transcription of at least one character.

    Returns:
        (characters, features), with a column for each field of `CalibrationConfig`, in order.
    """
    peaks = candidates[emissions.frames]
    probabilities = peaks.get_probabilities(emissions.classes)
    non_blank_probabilities = np.maximum(1 - peaks.get_probabilities(BLANK), MIN_PROBABILITY_RATIO)
    padded = np.concatenate([probabilities[:1], probabilities, probabilities[-1:]])
    features = np.ones((len(probabilities), 5), np.float32)
    features[:, 0] = probabilities
    features[:, 1] = probabilities / non_blank_probabilities
    features[:, 2] = (padded[:-2] + padded[2:]) / 2
    features[:, 3] = probabilities.mean()
    clipped = features[:, :4].clip(MIN_PROBABILITY_RATIO, 1 - MIN_PROBABILITY_RATIO)
    features[:, :4] = np.log(clipped / (1 - clipped))
    return features


def compute_confidences(
    candidates: FrameCandidates, emissions: Emissions, calibration: CalibrationConfig
) -> NDArray[np.float32]:
    """Return the probability that each character of `emissions` is correct."""
    if not len(emissions.classes):
        return np.zeros(0, np.float32)
    logits = compute_confidence_features(candidates, emissions) @ calibration.coefficients
    return sigmoid(logits)
