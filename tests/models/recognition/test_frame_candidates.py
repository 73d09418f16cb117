import numpy as np
import pytest

from estampage.models.probabilities import softmax
from estampage.models.recognition import frame_candidates
from estampage.models.recognition.frame_candidates import MAX_CLASSES_PER_FRAME, Classifier


@pytest.mark.parametrize("seed", range(5))
def test_chunked_candidates_equal_top_of_full_softmax(seed, monkeypatch):
    monkeypatch.setattr(frame_candidates, "MAX_LOGITS_PER_CHUNK", 1000)
    rng = np.random.default_rng(seed)
    classifier = Classifier(rng.normal(size=(200, 16)), rng.normal(size=200))
    lines = [rng.normal(size=(length, 16)).astype(np.float32) for length in (1, 30, 7)]
    for line, candidates in zip(lines, classifier.classify_lines(lines), strict=True):
        probabilities = softmax(line @ classifier.weight.T + classifier.bias)
        expected = -np.sort(-probabilities)[:, :MAX_CLASSES_PER_FRAME]
        assert candidates.probabilities == pytest.approx(expected, abs=2e-3)
        assert (candidates.classes[:, 0] == probabilities.argmax(axis=1)).all()
