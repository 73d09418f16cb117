"""Fitting of the logistic regression that gives each character's confidence."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from estampage.metrics.calibration import compute_calibration_metrics
from estampage.models.probabilities import sigmoid
from estampage.models.recognition.config import CalibrationConfig

NEWTON_STEP_COUNT = 25
RIDGE_WEIGHT = 1e-4  # keeps the fit finite if no character is wrong
COEFFICIENT_DECIMALS = 3
# Required of the confident characters of each validation set. It exceeds `HIGH_CONFIDENCE`, because
# other collections differ from these sets more than they do from each other.
MIN_CONFIDENT_ACCURACY = 0.97
BIAS_REDUCTIONS = np.linspace(0, 1, 11)  # in log odds


@dataclass(frozen=True)
class CharacterSample:
    """The recognized characters of one set of lines.

    Attributes:
        features: From `compute_confidence_features`, (characters, features).
        is_correct: Whether each character matches the transcription, (characters,).
    """

    features: NDArray
    is_correct: NDArray[np.bool]

    def compute_confidences(self, calibration: CalibrationConfig) -> NDArray[np.float32]:
        """Return each character's confidence under `calibration`."""
        return sigmoid(self.features @ calibration.coefficients)


def fit_calibration(samples: Sequence[CharacterSample]) -> CalibrationConfig:
    """Maximize the likelihood by Newton's method, with the same total weight for each sample."""
    features = np.concatenate([sample.features for sample in samples], dtype=np.float64)
    targets = np.concatenate([sample.is_correct for sample in samples])
    sizes = [len(sample.is_correct) for sample in samples]
    weights = 1 / (np.repeat(sizes, sizes) * len(samples))
    coefficients = np.zeros(features.shape[1])
    for _ in range(NEWTON_STEP_COUNT):
        probabilities = sigmoid(features @ coefficients)
        gradient = features.T @ (weights * (probabilities - targets)) + RIDGE_WEIGHT * coefficients
        hessian = (features.T * (weights * probabilities * (1 - probabilities))) @ features
        hessian += RIDGE_WEIGHT * np.eye(len(coefficients))
        coefficients -= np.linalg.solve(hessian, gradient)
    return CalibrationConfig(*coefficients.round(COEFFICIENT_DECIMALS).tolist())


def add_safety_margin(
    calibration: CalibrationConfig, samples: Sequence[CharacterSample]
) -> CalibrationConfig:
    """Lower the bias until no sample is below `MIN_CONFIDENT_ACCURACY`, or by the maximum."""
    for reduction in BIAS_REDUCTIONS.tolist():
        bias = round(calibration.bias - reduction, COEFFICIENT_DECIMALS)
        lowered = replace(calibration, bias=bias)
        metrics = (
            compute_calibration_metrics(sample.compute_confidences(lowered), sample.is_correct)
            for sample in samples
        )
        if not any(metric.confident_accuracy < MIN_CONFIDENT_ACCURACY for metric in metrics):
            break
    return lowered
