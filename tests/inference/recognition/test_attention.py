from types import SimpleNamespace

import msgspec
import numpy as np
import pytest

from estampage.imaging.rectification import LineRectifier
from estampage.inference.recognition.attention import AttentionRecognizer
from estampage.inference.recognition.attention_decoding import AttentionHead, AttentionInput
from estampage.metrics.text import compare_text
from estampage.models.config import read_config
from estampage.models.recognition.alphabet import BLANK, Alphabet
from estampage.models.recognition.beam_search import Hypothesis
from estampage.models.recognition.config import AlphabetConfig, RecognitionDecodingConfig
from estampage.models.recognition.frame_candidates import Classifier, Emissions

ALPHABET = Alphabet(AlphabetConfig(repertoires=("ascii",)))
ATTENTION_INPUT = AttentionInput(np.zeros((1, 4, 7), np.float32), np.zeros((4, 1), np.float32))
ROW = "left-to-right"


@pytest.fixture(scope="module")
def recognizer(repository_root):
    directory = repository_root / "checkpoints/attention-reader-latin"
    return AttentionRecognizer.from_directory(directory, read_config(directory), "cpu")


def create_head(predicted_text):
    """Return a head whose decoder predicts `predicted_text`, whatever its input."""
    identity = np.eye(len(ALPHABET), dtype=np.float32)
    embeddings = 20 * identity[ALPHABET.encode(predicted_text) + [BLANK] * 9]

    def run_decoder(_feature_map, _steps, _mask, previous):
        return [np.broadcast_to(embeddings[: previous.shape[1]], previous.shape)]

    classifier = Classifier(identity, np.zeros(len(ALPHABET)))
    return AttentionHead(SimpleNamespace(run=run_decoder), classifier, ALPHABET)


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [("cot", "cat", "cat"), ("268", "2688", "268"), ("c\ufffdt", "cat", "c\ufffdt")],
)
def test_rescoring_changes_only_letters(first, second, expected):
    hypotheses = [
        Hypothesis(Emissions(np.array(ALPHABET.encode(text)), np.arange(len(text))), score)
        for text, score in ((first, -1), (second, -2))
    ]
    best = create_head(second).select_hypothesis(hypotheses, ATTENTION_INPUT, weight=1)
    assert ALPHABET.decode(best.emissions.classes) == expected


def test_greedy_attention_decoding_keeps_repeated_letters():
    candidates = create_head("noon").decode_greedily(ATTENTION_INPUT)
    assert ALPHABET.decode(candidates.decode_greedily().classes) == "noon"


def test_batch_gives_each_line_its_own_result(recognizer, render_text, monkeypatch):
    texts = ["Museum", "Grand Hotel", "Museum"]
    image, polygons = render_text(*((text, 9, 70 * row + 9, ROW) for row, text in enumerate(texts)))
    rectifiers = [LineRectifier(polygon, is_column=False) for polygon in polygons]
    expected = [recognizer.recognize_line(image, rectifier) for rectifier in rectifiers]
    encoder, batch_sizes = recognizer._runtimes["encoder"], []

    def run_batch(images):
        batch_sizes.append(len(images))
        outputs = [encoder.run(image[None]) for image in images]
        return [np.concatenate(arrays) for arrays in zip(*outputs, strict=True)]

    gpu_encoder = SimpleNamespace(batch_size=8, run=run_batch)
    monkeypatch.setitem(recognizer._runtimes, "encoder", gpu_encoder)
    lines = recognizer.encode_lines(image, rectifiers)
    assert batch_sizes == [2, 1]
    recognitions = recognizer.decode_lines(lines)
    assert [line.preview.text for line in lines] == [line.text for line in recognitions] == texts
    expected_confidences = [line.confidence for line in expected]
    assert [line.confidence for line in recognitions] == pytest.approx(expected_confidences, 0.01)
    assert recognizer.decode_lines(recognizer.encode_lines(image, [])) == []


def test_line_longer_than_the_remap_limit_is_read(recognizer, render_text):
    image, _ = render_text(("the old museum", 9, 0, ROW), size=(320, 48))
    image = np.tile(image[::2, ::2], (1, 200, 1))
    height, width = image.shape[:2]
    polygon = np.array([(0, 0), (width, 0), (width, height), (0, height)], np.float32)
    recognition = recognizer.recognize_line(image, LineRectifier(polygon, is_column=False))
    assert compare_text("the old museum" * 200, recognition.text).cer < 0.02
    assert recognition.word_ranges[-1][1] == pytest.approx(1, abs=0.002)


def test_settings_from_0_4_1_leave_probabilities_uncalibrated():
    decoding = msgspec.convert({"language_weight": 0.4}, RecognitionDecodingConfig)
    assert decoding.calibration.coefficients == (1, 0, 0, 0, 0)
    assert decoding.min_character_confidence == 0
