"""Runs a sign classifier on the boxes of an image."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import batched
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from estampage.errors import EstampageError
from estampage.geometry import Polygon
from estampage.imaging.conversion import RGBImage
from estampage.inference.runtimes.base import Device, Runtime
from estampage.inference.runtimes.factory import load_runtime
from estampage.models.config import SignModelConfig, read_config
from estampage.models.probabilities import sigmoid, softmax
from estampage.models.registry import locate_model
from estampage.models.signs.preprocessing import crop_sign, fit_sign

BATCH_SIZE = 64
CANDIDATE_COUNT = 5
MIN_CERTAIN_PROBABILITY = 0.7  # below this, the logits are averaged with the mirror image's


@dataclass(frozen=True)
class SignPrediction:
    """The classifier's output for one sign.

    Attributes:
        characters: Up to `CANDIDATE_COUNT` distinct characters, the most probable first.
        probabilities: The probability of each of `characters`.
        script_probability: The probability that the sign is of the classifier's script.
        facing_logit: Positive if the sign faces left, and near 0 if it is symmetric.
        embedding: A unit vector. Its dot product with another sign's is their similarity.
    """

    characters: str
    probabilities: tuple[float, ...]
    script_probability: float
    facing_logit: float
    embedding: NDArray[np.float32]


class SignClassifier:
    """A sign classifier of one script. It is thread-safe.

    Args:
        config: The model's configuration.
        runtime: Its network.
    """

    def __init__(self, config: SignModelConfig, runtime: Runtime) -> None:
        self.config = config
        self.runtime = runtime
        # A character's prototypes are adjacent.
        prototype_characters = np.array(list(config.characters))
        is_first = np.append(True, prototype_characters[1:] != prototype_characters[:-1])
        self.first_rows = np.flatnonzero(is_first)
        self.characters = prototype_characters[self.first_rows]

    def classify_signs(self, image: RGBImage, polygons: Sequence[Polygon]) -> list[SignPrediction]:
        """Return a prediction for the bounding box of each of `polygons`, in pixels of `image`."""
        size = self.config.network.input_size
        predictions = []
        for batch in batched(polygons, BATCH_SIZE, strict=False):
            inputs = np.stack([fit_sign(crop_sign(image, polygon), size) for polygon in batch])
            logits, attribute_logits, embeddings = self.runtime.run(inputs)
            if (is_uncertain := softmax(logits).max(axis=1) < MIN_CERTAIN_PROBABILITY).any():
                mirrored_logits = self.runtime(np.ascontiguousarray(inputs[is_uncertain, :, ::-1]))
                logits[is_uncertain] = (logits[is_uncertain] + mirrored_logits) / 2
            predictions += self._decode_outputs(logits, attribute_logits, embeddings)
        return predictions

    def _decode_outputs(
        self,
        logits: NDArray[np.float32],
        attribute_logits: NDArray[np.float32],
        embeddings: NDArray[np.float32],
    ) -> list[SignPrediction]:
        """Score each character by its nearest prototype."""
        logits = logits[:, : len(self.config.characters)]
        probabilities = softmax(np.maximum.reduceat(logits, self.first_rows, axis=1))
        rankings = np.argsort(-probabilities, axis=1)[:, :CANDIDATE_COUNT]
        script_probabilities = sigmoid(attribute_logits[:, 0])
        return [
            SignPrediction(
                characters="".join(self.characters[ranking]),
                probabilities=tuple(probabilities[index, ranking].tolist()),
                script_probability=float(script_probabilities[index]),
                facing_logit=float(attribute_logits[index, 1]),
                embedding=embeddings[index],
            )
            for index, ranking in enumerate(rankings)
        ]


def load_sign_classifier(model: str | Path, device: Device = "auto") -> SignClassifier:
    """Load a shipped model, a model directory or a Hub repository.

    Raises:
        EstampageError: If `model` cannot be loaded or is not a trained sign classifier.
    """
    model_directory = locate_model(model)
    config = read_config(model_directory)
    if config.family != "signs" or not config.characters:
        raise EstampageError(f"model={str(model)!r} is not a sign classifier with `characters`")
    return SignClassifier(config, load_runtime(model_directory, device))
