import numpy as np
import pytest

from estampage.inference.recognition.recognition_builder import RecognitionBuilder
from estampage.models.recognition.beam_search import Hypothesis
from estampage.models.recognition.config import CalibrationConfig
from estampage.models.recognition.frame_candidates import FrameCandidates
from estampage.results import UNREADABLE

CHARACTERS = ["", UNREADABLE, " ", *"abcde"]


def create_candidates(*frames):
    probabilities = [[frame.get(character, 0) for character in CHARACTERS] for frame in frames]
    return FrameCandidates.from_probabilities(np.array(probabilities, np.float32))


def build_recognition(candidates, **settings):
    hypothesis = Hypothesis(candidates.decode_greedily(), 0.0)
    positions = np.linspace(0, 1, len(candidates))
    builder = RecognitionBuilder(CHARACTERS, **settings)
    return builder.build_recognition(candidates, hypothesis, positions)


def test_scores_follow_text_whose_whitespace_is_normalized():
    space, uncertain = {" ": 1}, {"b": 0.5, "c": 0.3, "d": 0.1, "e": 0.06, "a": 0.04}
    candidates = create_candidates(space, {"a": 1}, space, {"": 1}, space, uncertain, space)
    recognition = build_recognition(candidates)
    assert recognition.text == "a b"
    assert recognition.character_confidences == pytest.approx((1, 1, 0.5), abs=1e-3)
    assert recognition.confidence == pytest.approx(0.75, abs=1e-3)
    assert len(recognition.word_ranges) == 2
    assert [(other.index, other.character) for other in recognition.alternatives] == [
        (2, "c"),
        (2, "d"),
        (2, "e"),
    ]
    assert recognition.alternatives[0].probability == pytest.approx(0.3, abs=0.03)


def test_calibration_applies_to_preview_and_recognition():
    candidates = create_candidates({"a": 0.9, "b": 0.1})
    calibration = CalibrationConfig(peak_weight=0.5)  # odds of 9 become 3
    preview = RecognitionBuilder(CHARACTERS, calibration).build_preview(candidates)
    recognition = build_recognition(candidates, calibration=calibration)
    assert (preview.confidence, recognition.confidence) == pytest.approx((0.75, 0.75))


def test_unknown_and_hopeless_characters_are_unreadable_and_keep_their_guesses():
    hopeless = {"b": 0.35, "c": 0.33, "": 0.32}
    candidates = create_candidates({"a": 1}, hopeless, {UNREADABLE: 0.8, "d": 0.2})
    recognition = build_recognition(candidates, min_character_confidence=0.4)
    assert recognition.text == "a" + 2 * UNREADABLE
    assert recognition.character_confidences == pytest.approx((1, 0, 0), abs=1e-3)
    guesses = [(other.index, other.character) for other in recognition.alternatives]
    assert guesses == [(1, "b"), (1, "c"), (2, "d")]
    assert recognition.alternatives[2].probability == pytest.approx(0.2, abs=0.02)


def test_blank_line_has_no_text():
    recognition = build_recognition(create_candidates({"": 1}, {" ": 1}))
    assert (recognition.text, recognition.confidence, recognition.alternatives) == ("", 0, ())
