import numpy as np

from estampage.models.detection.yolo.decoding import ScoredBoxes
from estampage.training.pseudo_labels.alignment import align_words


def align_x_ranges(text, candidates):
    """Align `text` with (left, right, score) candidates on a line from x=0 to x=200."""
    boxes = ScoredBoxes(
        np.array([[left, 0, right, 20] for left, right, _ in candidates], float),
        np.array([score for _, _, score in candidates]),
    )
    aligned = align_words(text.split(), boxes, 0, 200)
    return None if aligned is None else aligned[:, ::2].tolist()


def test_transcription_overrides_high_score_box_that_spans_two_words():
    candidates = [(0, 105, 0.9), (0, 25, 0.2), (32, 105, 0.2), (115, 200, 0.8)]
    assert align_x_ranges("de grandes nouvelles", candidates) == [[0, 25], [32, 105], [115, 200]]


def test_word_detected_as_two_boxes_is_merged():
    candidates = [(0, 30, 0.9), (42, 110, 0.9), (115, 200, 0.9)]
    assert align_x_ranges("un aucunement", candidates) == [[0, 30], [42, 200]]


def test_implausible_alignment_is_rejected():
    assert align_x_ranges("de grandes nouvelles", [(0, 200, 0.9)]) is None
    assert align_x_ranges("de grandes", [(0, 10, 0.9), (12, 40, 0.9)]) is None
