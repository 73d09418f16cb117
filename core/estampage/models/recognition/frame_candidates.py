"""The most probable classes of each CTC frame: a sparse form of the network's softmax."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from estampage.models.recognition.alphabet import BLANK

MAX_CLASSES_PER_FRAME = 8
MIN_PROBABILITY_RATIO = 1e-4  # relative to the frame's best class; below it, a class counts as 0
MAX_LOGITS_PER_CHUNK = 2**21  # bounds the memory of a long line with a large alphabet


@dataclass(frozen=True)
class Emissions:
    """A transcription, aligned with the frames of its line.

    Attributes:
        classes: The class index of each character, without blanks.
        frames: The index of the frame at which each character peaks, in ascending order.
    """

    classes: NDArray[np.intp]
    frames: NDArray[np.intp]


@dataclass(frozen=True)
class FrameCandidates:
    """Each frame's top classes, by descending probability.

    Attributes:
        classes: Class indices, (frames, `MAX_CLASSES_PER_FRAME`).
        probabilities: Of the same shape. Unused entries are 0, with the class `BLANK`.
    """

    classes: NDArray[np.intp]
    probabilities: NDArray[np.float32]

    @classmethod
    def from_logits(cls, logits: NDArray[np.float32]) -> Self:
        """Select from (frames, classes) `logits`, exponentiating only those near each maximum."""
        frame_count, class_count = logits.shape
        peaks = logits.max(axis=1)
        thresholds = peaks[:, None] + math.log(MIN_PROBABILITY_RATIO)
        frames, classes = np.divmod(np.flatnonzero(logits >= thresholds), class_count)
        weights = np.exp(logits[frames, classes] - peaks[frames])
        totals = np.bincount(frames, weights, frame_count)
        # `frames` is sorted and `weights` is at most 1, so this sorts within each frame.
        order = np.argsort(2.0 * frames - weights)
        ranks = np.arange(len(frames)) - np.searchsorted(frames, np.arange(frame_count))[frames]
        is_kept = ranks < MAX_CLASSES_PER_FRAME
        order, frames, ranks = order[is_kept], frames[is_kept], ranks[is_kept]
        shape = frame_count, MAX_CLASSES_PER_FRAME
        candidates = cls(np.full(shape, BLANK, np.intp), np.zeros(shape, np.float32))
        candidates.classes[frames, ranks] = classes[order]
        candidates.probabilities[frames, ranks] = weights[order] / totals[frames]
        return candidates

    @classmethod
    def from_probabilities(cls, probabilities: NDArray[np.float32]) -> Self:
        """Select from a softmax of shape (frames, classes)."""
        with np.errstate(divide="ignore"):
            return cls.from_logits(np.log(probabilities))

    def __len__(self) -> int:
        return len(self.classes)

    def __getitem__(self, frames: slice | NDArray[np.intp]) -> Self:
        return type(self)(self.classes[frames], self.probabilities[frames])

    def get_probabilities(self, classes: NDArray[np.intp] | int) -> NDArray[np.float32]:
        """Return each frame's probability of one class: `classes`, or its entry for the frame."""
        is_match = self.classes == np.reshape(classes, (-1, 1))
        return np.asarray((self.probabilities * is_match).sum(axis=1))

    def decode_greedily(self) -> Emissions:
        """Return the best path: each frame's top class, without repeats and blanks."""
        best_classes = self.classes[:, 0]
        is_run_start = np.diff(best_classes, prepend=-1) != 0
        # Within each run of one class, the most probable frame sorts first.
        order = np.argsort(2.0 * is_run_start.cumsum() - self.probabilities[:, 0], kind="stable")
        frames = order[is_run_start & (best_classes != BLANK)]
        return Emissions(best_classes[frames], frames)


class Classifier:
    """The output layer, which the CTC head and the attention decoder share.

    Args:
        weight: (classes, embedding).
        bias: (classes,).
    """

    def __init__(self, weight: NDArray, bias: NDArray) -> None:
        self.weight, self.bias = np.asarray(weight, np.float32), np.asarray(bias, np.float32)

    def compute_logits(self, embeddings: NDArray[np.float32]) -> NDArray[np.float32]:
        """Map (..., embedding) to (..., classes)."""
        logits = embeddings @ self.weight.T
        logits += self.bias
        return logits

    def classify_lines(self, lines: Sequence[NDArray[np.float32]]) -> list[FrameCandidates]:
        """Return the candidates of each of `lines`, which are (frames, embedding) arrays.

        Lines share matrix products, because reading a large `weight` dominates a small product.
        """
        if not lines:
            return []
        embeddings = np.concatenate(lines)
        chunk_count = math.ceil(len(embeddings) * len(self.bias) / MAX_LOGITS_PER_CHUNK)
        chunks = [
            FrameCandidates.from_logits(self.compute_logits(chunk))
            for chunk in np.array_split(embeddings, chunk_count)
        ]
        candidates = FrameCandidates(
            np.concatenate([chunk.classes for chunk in chunks]),
            np.concatenate([chunk.probabilities for chunk in chunks]),
        )
        offsets = np.cumsum([0, *map(len, lines)])
        return [candidates[start:stop] for start, stop in pairwise(offsets)]
