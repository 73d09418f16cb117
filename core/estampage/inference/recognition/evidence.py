"""How strongly a transcription shows that a line was read in the right script and orientation."""

import math
from statistics import fmean

import numpy as np

from estampage.inference.recognition.recognizer import Recognition, Recognizer
from estampage.models.recognition.language_model import WORD_BOUNDARY
from estampage.results import UNREADABLE
from estampage.text import contains_chinese, fold_characters

# The length of line that one character accounts for, in line thicknesses. It allows for spacing.
CHINESE_PITCH = 1.7
LETTER_PITCH = 1.0
SIMPLE_CHARACTERS = frozenset("一二三十丨川八七上工了卜之口日四")  # textures also look like these
WEAK_CHARACTER_WEIGHT = 0.3
# The factor on evidence is interpolated between these mean n-gram gains, in nats per letter.
LANGUAGE_GAIN_RANGE = (-2.4, -1.0)
LANGUAGE_FACTOR_RANGE = (0.55, 1.0)
MIN_LANGUAGE_LETTER_COUNT = 5


def compute_line_evidence(preview: Recognition, length: float, recognizer: Recognizer) -> float:
    """Estimate the fraction of a line that a transcription accounts for.

    Confidence alone is not enough. A model for another script may confidently read a whole word as
    one character, and upside-down letters as other letters.

    Args:
        preview: The line's greedy transcription.
        length: The line's length in line thicknesses.
        recognizer: The model that gave `preview`.

    Returns:
        From 0 to 1, the product of the best path's probability per character, the fraction of
        `length` that the characters cover, their mean weight, and the plausibility of Latin words.
    """
    text = preview.text
    characters = [character for character in text if character.isalnum() or character == UNREADABLE]
    if not characters:
        return 0.0
    is_chinese = np.array([contains_chinese(character) for character in characters])
    pitches = np.where(is_chinese, CHINESE_PITCH, LETTER_PITCH)
    is_weak = np.array([character in SIMPLE_CHARACTERS for character in characters])
    if not recognizer.supports_latin:
        is_weak |= ~is_chinese
    # A few weak characters are normal, as in a date, so only a majority of them lowers the weight.
    weak_fraction = pitches[is_weak].sum() / pitches.sum()
    weight = np.interp(weak_fraction, (0.4, 0.9), (1, WEAK_CHARACTER_WEIGHT))
    weight *= 1 - characters.count(UNREADABLE) / len(characters)
    gain = _compute_language_gain(text, recognizer)
    plausibility = np.interp(gain, LANGUAGE_GAIN_RANGE, LANGUAGE_FACTOR_RANGE)
    coverage = min(1, pitches.sum() / length)
    return float(math.exp(preview.score / len(text)) * coverage * weight * plausibility)


def _compute_language_gain(text: str, recognizer: Recognizer) -> float:
    """Return the mean log ratio of each letter's probability with and without its context.

    It is about 1 for Latin text in a known language, and below -2 for misread foreign or
    upside-down text. It is 0 for short text, and for a model without Latin n-grams.
    """
    model = recognizer.get_language_model() if recognizer.supports_latin else None
    if model is None or sum(map(str.isalpha, text)) < MIN_LANGUAGE_LETTER_COUNT:
        return 0.0
    tokens = WORD_BOUNDARY + "".join(fold_characters(text))
    return fmean(
        model.compute_cost("", token) - model.compute_cost(tokens[:index], token)
        for index, token in enumerate(tokens)
        if token.isalpha()
    )
