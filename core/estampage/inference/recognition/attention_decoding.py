"""Decoding with the attention head: rescoring of CTC hypotheses, or greedy decoding without CTC."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from estampage.inference.runtimes.base import Runtime
from estampage.models.probabilities import softmax
from estampage.models.recognition.alphabet import BLANK, UNKNOWN, Alphabet
from estampage.models.recognition.beam_search import Hypothesis
from estampage.models.recognition.frame_candidates import Classifier, FrameCandidates
from estampage.models.recognition.preprocessing import transpose_to_rows

MAX_RESCORING_GAP = 4.0  # nats below the best hypothesis
MIN_PROBABILITY = 1e-9  # keeps the logarithm finite


@dataclass(frozen=True)
class AttentionInput:
    """The encoder's outputs that the attention decoder needs for one line."""

    feature_map: NDArray[np.float32]  # (channels, H, W)
    steps: NDArray[np.float32]  # (steps, width)


@dataclass(frozen=True)
class AttentionHead:
    """The attention decoder's graph, with the output layer and its classes."""

    runtime: Runtime
    classifier: Classifier
    alphabet: Alphabet

    def select_hypothesis(
        self, hypotheses: Sequence[Hypothesis], line: AttentionInput, weight: float
    ) -> Hypothesis:
        """Return the best hypothesis after adding `weight` times the decoder's log likelihood.

        The decoder is also a language model, so it only chooses among the hypotheses that have the
        first one's digits and unknown characters.

        Args:
            hypotheses: The beam search's output, by descending score.
            line: The encoder's outputs.
            weight: The decoder's weight, relative to `Hypothesis.score`.
        """
        best = hypotheses[0]
        hypotheses = [
            hypothesis
            for hypothesis in hypotheses
            if hypothesis.score > best.score - MAX_RESCORING_GAP
            and self._list_fixed_classes(hypothesis) == self._list_fixed_classes(best)
        ]
        if len(hypotheses) == 1:
            return best
        lengths = np.array([len(hypothesis.emissions.classes) for hypothesis in hypotheses])
        sequences = np.full((len(hypotheses), lengths.max() + 2), BLANK)  # BLANK starts and ends
        for sequence, hypothesis, length in zip(sequences, hypotheses, lengths, strict=True):
            sequence[1 : 1 + length] = hypothesis.emissions.classes
        probabilities = softmax(self._predict_logits(line, sequences[:, :-1]))
        likelihoods = np.take_along_axis(probabilities, sequences[:, 1:, None], axis=2)[..., 0]
        is_counted = np.arange(likelihoods.shape[1]) <= lengths[:, None]
        log_likelihoods = (np.log(likelihoods + MIN_PROBABILITY) * is_counted).sum(axis=1)
        scores = np.array([hypothesis.score for hypothesis in hypotheses])
        return hypotheses[int((scores + weight * log_likelihoods).argmax())]

    def decode_greedily(self, line: AttentionInput) -> FrameCandidates:
        """Decode as the paper does: take the most probable class until the line ends.

        Returns:
            A frame for each prediction. A blank frame follows each, so repeats do not collapse.
        """
        classes, logits = [BLANK], []
        for _ in range(2 * len(line.steps)):
            logits.append(self._predict_logits(line, np.array([classes]))[0, -1])
            classes.append(int(logits[-1].argmax()))
            if classes[-1] == BLANK:
                break
        frames = np.full((2 * len(logits), len(self.alphabet)), -np.inf, np.float32)
        frames[::2], frames[1::2, BLANK] = logits, 0
        return FrameCandidates.from_logits(frames)

    def _list_fixed_classes(self, hypothesis: Hypothesis) -> list[int]:
        return [
            class_index
            for class_index in hypothesis.emissions.classes.tolist()
            if class_index == UNKNOWN or self.alphabet.characters[class_index].isdecimal()
        ]

    def _predict_logits(self, line: AttentionInput, sequences: NDArray) -> NDArray[np.float32]:
        """Return the decoder's (N, length, classes) logits for (N, length) `sequences`."""
        sequence_count = len(sequences)
        (embeddings,) = self.runtime.run(
            transpose_to_rows(line.feature_map[None]).repeat(sequence_count, axis=0),
            line.steps[None].repeat(sequence_count, axis=0),
            np.ones((sequence_count, len(line.steps)), np.float32),  # no step is masked
            self.classifier.weight[sequences],
        )
        return self.classifier.compute_logits(embeddings)
