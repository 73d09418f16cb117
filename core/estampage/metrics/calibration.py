"""How well confidences predict whether characters are correct."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

HIGH_CONFIDENCE = 0.95
BIN_COUNT = 10


@dataclass(frozen=True)
class CalibrationMetrics:
    """The calibration of a set of characters. All but the count are fractions.

    Attributes:
        character_count: The number of characters.
        accuracy: The fraction that is correct.
        mean_confidence: The fraction that is expected to be.
        confident_fraction: The fraction with at least `HIGH_CONFIDENCE`.
        confident_accuracy: The fraction of those that is correct, or NaN if there are none.
        calibration_error: The expected calibration error (ECE), over `BIN_COUNT` equal bins.
    """

    character_count: int
    accuracy: float
    mean_confidence: float
    confident_fraction: float
    confident_accuracy: float
    calibration_error: float

    def __str__(self) -> str:
        return (
            f"{self.character_count} characters, {self.accuracy:.1%} correct, "
            f"mean confidence {self.mean_confidence:.1%}, ECE {self.calibration_error:.1%}; "
            f"{self.confident_fraction:.1%} have {HIGH_CONFIDENCE} or more, "
            f"of which {self.confident_accuracy:.1%} are correct"
        )


def compute_calibration_metrics(
    confidences: NDArray, is_correct: NDArray[np.bool]
) -> CalibrationMetrics:
    """Compare at least one character's confidence, from 0 to 1, with whether it is correct."""
    is_confident = confidences >= HIGH_CONFIDENCE
    bins = np.minimum(confidences * BIN_COUNT, BIN_COUNT - 1).astype(int)
    bin_errors = np.bincount(bins, confidences - is_correct)
    return CalibrationMetrics(
        character_count=len(confidences),
        accuracy=float(is_correct.mean()),
        mean_confidence=float(confidences.mean()),
        confident_fraction=float(is_confident.mean()),
        confident_accuracy=float(is_correct[is_confident].mean()) if is_confident.any() else np.nan,
        calibration_error=float(np.abs(bin_errors).sum() / len(confidences)),
    )
