import math
from collections import Counter
from itertools import groupby, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from estampage.models.recognition.alphabet import BLANK, Alphabet
from estampage.models.recognition.beam_search import search_prefix_beams
from estampage.models.recognition.config import AlphabetConfig, RecognitionDecodingConfig
from estampage.models.recognition.frame_candidates import FrameCandidates
from estampage.models.recognition.language_model import fit_language_model
from estampage.models.recognition.language_prior import LOWERCASE_SUFFIX, LanguagePrior

ALPHABET = Alphabet(AlphabetConfig(repertoires=("ascii",)))


def create_prior(corpus, order=4, bonus=3):
    model = fit_language_model([(corpus, 1000)], order, max_ngram_count=999)
    config = RecognitionDecodingConfig(language_weight=1, character_bonus=bonus)
    return LanguagePrior(model, ALPHABET, config)


def decode_frames(frames, prior=None):
    """Each frame is a certain character or a {character: probability}. A blank frame follows it."""
    probabilities = np.zeros((2 * len(frames), len(ALPHABET)), np.float32)
    probabilities[1::2, BLANK] = 1
    for row, frame in zip(probabilities[::2], frames, strict=True):
        for character, probability in ({frame: 1} if isinstance(frame, str) else frame).items():
            row[ALPHABET.class_indices[character]] = probability
    best = search_prefix_beams(FrameCandidates.from_probabilities(probabilities), prior)[0]
    return ALPHABET.decode(best.emissions.classes)


@given(st.integers(0, 10**6))
def test_best_hypothesis_sums_all_of_its_alignments(seed):
    frames = 0.01 + 0.97 * np.random.default_rng(seed).dirichlet([0.5] * 3, 3).astype(np.float32)
    probabilities = Counter()
    for alignment in product(range(3), repeat=3):
        classes = tuple(index for index, _ in groupby(alignment) if index != BLANK)
        probabilities[classes] += frames[range(3), alignment].prod()
    ((_, expected_probability),) = probabilities.most_common(1)
    best = search_prefix_beams(FrameCandidates.from_probabilities(frames))[0]
    assert probabilities[tuple(best.emissions.classes)] > expected_probability - 0.01
    assert math.exp(best.score) == pytest.approx(expected_probability, abs=0.01)


def test_search_and_best_path_align_characters_with_their_peaks():
    frames = np.array(
        [[1, 0, 0], [0.3, 0, 0.7], [0, 0, 1], [1, 0, 0], [1, 0, 0], [0, 0, 1], [0.1, 0.9, 0]],
        np.float32,
    )
    candidates = FrameCandidates.from_probabilities(frames)
    for emissions in (search_prefix_beams(candidates)[0].emissions, candidates.decode_greedily()):
        assert (emissions.classes.tolist(), emissions.frames.tolist()) == ([2, 2, 1], [2, 5, 6])


@pytest.mark.parametrize("order", [1, 2, 4])
def test_prior_reorders_close_hypotheses(order):
    frames = ["t", "h", {"c": 0.6, "e": 0.4}]
    assert decode_frames(frames) == "thc"
    assert decode_frames(frames, create_prior("the", order)) == "the"


def test_unigram_prior_ignores_the_context():
    prior = create_prior("abab b", order=1)
    context = prior.initial_context
    first_factor = prior.score_class(context, ALPHABET.class_indices["b"])[0]
    for class_index in ALPHABET.encode("ababa"):
        context = prior.score_class(context, class_index)[1]
    assert context == "a" + LOWERCASE_SUFFIX
    assert prior.score_class(context, ALPHABET.class_indices["b"])[0] == first_factor


@pytest.mark.parametrize(
    ("corpus", "frames", "expected"),
    [
        ("2688", ["2", "6", "8", {"": 0.55, "8": 0.45}], "268"),
        ("1268", [{"": 0.55, "1": 0.45}, "2", "6", "8"], "268"),
        ("23", ["2", {"5": 0.55, "": 0.45}, "3"], "253"),
        ("1926", ["1", {"8": 0.55, "9": 0.45}, "2", "6"], "1826"),
        ("1926", [{"7": 0.55, "1": 0.45}, "9", "2", "6"], "7926"),
        ("314", ["3", {".": 0.55, "": 0.45}, "1", "4"], "3.14"),
        ("Bl", ["B", {"1": 0.92, "l": 0.08}], "B1"),
        ("found", ["f", {"0": 0.6, "o": 0.4}, "u", "n", "d"], "found"),
        ("the", ["t", {"\ufffd": 0.55, "h": 0.45}, "e"], "t\ufffde"),
        ("the", ["t", {"x": 0.55, "\ufffd": 0.45}, "e"], "txe"),
    ],
)
def test_prior_leaves_numbers_and_unknown_class_to_the_network(corpus, frames, expected):
    assert decode_frames(frames, create_prior(corpus)) == expected


def test_chinese_clause_mark_costs_as_much_as_the_end_of_a_line():
    alphabet = Alphabet(AlphabetConfig(repertoires=(), extra_characters="山水一。"))
    model = fit_language_model([("山水", 1000), ("一山", 1000)], 2, max_ngram_count=999)
    prior = LanguagePrior(model, alphabet, RecognitionDecodingConfig(language_weight=1))
    factor, context = prior.score_class("水", alphabet.class_indices["。"])
    assert (factor, context) == (prior.score_class("水", BLANK)[0], prior.initial_context)
    assert factor > prior.score_class("水", alphabet.class_indices["一"])[0]


def test_search_keeps_every_character_of_a_very_long_line():
    frames = [{character: 0.6, "x": 0.3, "": 0.1} for character in "abcdefg" * 500]
    assert decode_frames(frames) == "abcdefg" * 500


def test_recombination_keeps_a_run_longer_than_the_suffix():
    assert decode_frames([{"0": 0.98, "": 0.02}] * 30) == "0" * 30


def test_doubtful_capital_after_lowercase_letter_becomes_lowercase():
    prior = create_prior("lyon mcneil")
    assert decode_frames(["L", "y", {"O": 0.8, "o": 0.2}, "n"], prior) == "Lyon"
    assert decode_frames(["M", "c", {"N": 0.995, "n": 0.005}, *"eil"], prior) == "McNeil"
