import numpy as np
import pytest
from msgspec.structs import replace

from estampage.imaging.rectification import LineRectifier
from estampage.inference.recognition.attention import AttentionRecognizer
from estampage.metrics.calibration import compute_calibration_metrics
from estampage.metrics.text import find_correct_characters
from estampage.models.config import read_config
from estampage.models.probabilities import sigmoid
from estampage.models.recognition.config import CalibrationConfig
from estampage.training.recognition.calibration import (
    CharacterSample,
    add_safety_margin,
    fit_calibration,
)
from estampage.training.recognition.decoding_tuner import DecodingTuner
from estampage.training.recognition.validation_lines import ValidationLine


@pytest.mark.parametrize(
    ("ground_truth", "prediction", "expected"),
    [
        ("abc", "a xc", [True, False, True]),
        ("M^r abc", "Mrac", [True] * 4),
        ("ab", "axb", [True, False, True]),
        ("ab", "", []),
    ],
)
def test_find_correct_characters(ground_truth, prediction, expected):
    assert find_correct_characters(ground_truth, prediction).tolist() == expected


def test_calibration_metrics():
    metrics = compute_calibration_metrics(
        np.array([1, 0.96, 0.5, 0.5]), np.array([True, False, True, False])
    )
    assert (metrics.confident_fraction, metrics.confident_accuracy) == (0.5, 0.5)
    assert metrics.calibration_error == pytest.approx(0.96 / 4)


def test_fit_recovers_the_coefficients_that_generated_the_errors():
    rng = np.random.default_rng(0)
    expected = np.array([0.5, 0.2, 0, 0.4, -1])
    features = np.column_stack([rng.normal(1, 2, (20_000, 4)), np.ones(20_000)])
    sample = CharacterSample(features, rng.random(20_000) < sigmoid(features @ expected))
    assert fit_calibration([sample]).coefficients == pytest.approx(expected, abs=0.06)


def test_tuner_disables_useless_steps_and_calibrates_to_the_accuracy(repository_root, render_text):
    directory = repository_root / "checkpoints/attention-reader-latin"
    config = read_config(directory)
    config = replace(config, decoding=replace(config.decoding, attention_weight=0.3))
    recognizer = AttentionRecognizer.from_directory(directory, config, "cpu")
    image, (polygon,) = render_text(("Grand Hotel", 9, 9, "left-to-right"))
    rectifier = LineRectifier(polygon, is_column=False)
    texts = ["Grand Hotel"] * 3 + ["xxxxx xxxxx"]  # so every character is correct in 3 lines of 4
    line_sets = {"signs": [ValidationLine(image, rectifier, text) for text in texts]}

    decoding = DecodingTuner(recognizer, line_sets, report=lambda _: None).fit_decoding()

    assert (decoding.attention_weight, decoding.tta_confidence_threshold) == (0, 0)
    recognition = recognizer.replace_decoding(decoding).recognize_line(image, rectifier)
    assert recognition.text == "Grand Hotel"
    assert recognition.confidence == pytest.approx(0.75, abs=0.02)


def test_safety_margin_lowers_an_inaccurate_group_below_high_confidence():
    features = np.zeros((200, 5))
    features[:, 0], features[:, 4] = np.repeat([3.2, 6], 100), 1  # confidence 0.961 and 0.998
    sample = CharacterSample(features, np.arange(200) >= 10)
    assert add_safety_margin(CalibrationConfig(), [sample]) == CalibrationConfig(bias=-0.3)
