"""Converts logits to probabilities with NumPy, so that postprocessing does not need PyTorch."""

import numpy as np
from numpy.typing import NDArray

MAX_LOGIT = 30  # logits are clipped to this magnitude, so that `exp` cannot overflow


def sigmoid(logits: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return the elementwise logistic function of `logits`."""
    return 1 / (1 + np.exp(-logits.clip(-MAX_LOGIT, MAX_LOGIT)))


def softmax(logits: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return the softmax of `logits` over the last axis."""
    exponentials = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(exponentials / exponentials.sum(axis=-1, keepdims=True))
