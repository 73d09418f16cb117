"""The sign classifier's targets and loss."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

UNKNOWN = -1
LABEL_SMOOTHING = 0.05
ATTRIBUTE_WEIGHT = 0.5


def build_sign_target(
    prototypes: range, *, is_in_script: bool, faces_left: bool | None
) -> NDArray[np.float32]:
    """Return the target row of one sign.

    Args:
        prototypes: The classifier's rows that are correct. Empty if the sign is unidentified.
        is_in_script: Whether the sign is of the model's script.
        faces_left: Whether the sign faces left, or None if that is unknown.
    """
    facing = UNKNOWN if faces_left is None else faces_left
    return np.array([prototypes.start, prototypes.stop, is_in_script, facing], np.float32)


def compute_sign_loss(outputs: tuple[Tensor, Tensor, Tensor], targets: Tensor) -> Tensor:
    """Return the cross-entropy of the correct prototypes' total probability, plus the attributes'.

    Args:
        outputs: The outputs of a `SignNetwork`.
        targets: Rows from `build_sign_target`, (N, 4).
    """
    logits, attribute_logits, _ = outputs
    starts, stops, attributes = targets.split([1, 1, 2], dim=1)
    rows = torch.arange(logits.shape[1], device=logits.device)
    is_correct = (starts <= rows) & (rows < stops)
    log_probabilities = logits.float().log_softmax(dim=1)
    log_likelihoods = log_probabilities.masked_fill(~is_correct, -1e4).logsumexp(dim=1)
    class_losses = -log_likelihoods.lerp(log_probabilities.mean(dim=1), LABEL_SMOOTHING)
    attribute_loss = functional.binary_cross_entropy_with_logits(
        attribute_logits.float(), attributes.clamp(min=0), weight=(attributes != UNKNOWN).float()
    )
    return (class_losses * is_correct.any(dim=1)).mean() + ATTRIBUTE_WEIGHT * attribute_loss
