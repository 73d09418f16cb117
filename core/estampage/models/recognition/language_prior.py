"""The beam search's prior: a weighted n-gram model that is neutral on numbers and unknown text."""

import math
from functools import lru_cache

from estampage.models.recognition.alphabet import BLANK, UNKNOWN, Alphabet
from estampage.models.recognition.config import RecognitionDecodingConfig
from estampage.models.recognition.language_model import WORD_BOUNDARY, LanguageModel
from estampage.text import fold_characters

CACHE_SIZE = 50_000  # (context, class) pairs
DIGIT_TOKEN = "1"  # stands for every digit in the n-grams
SEPARATOR_CONTEXT = "\0"  # after the punctuation or spaces that follow a digit
LOWERCASE_SUFFIX = "\1"  # ends the context after a lowercase letter, as the n-grams ignore case
# The Chinese n-grams have a boundary in place of these.
CLAUSE_MARKS = frozenset("，。、：；！？")  # noqa: RUF001
INNER_CAPITAL_FACTOR = math.exp(-4)  # for a capital directly after a lowercase letter
MIN_NUMBER_FACTOR = math.exp(-4)  # for a number's first digit
MIN_FIXED_DIGIT_PROBABILITY = 0.9

type Frame = list[tuple[int, float]]  # (class index, probability), the most probable first


class LanguagePrior:
    """Scores each character given the preceding ones, as a factor on the network's probability.

    The n-grams judge whether a number starts, but not its value: all digits get the same factor,
    which is at most 1 for the first, and exactly 1 for the other digits and separators. So neither
    frequent numbers nor `character_bonus` can insert, delete or replace a digit in a number.

    Args:
        model: The n-grams.
        alphabet: The recognizer's classes.
        config: Supplies `language_weight` and `character_bonus`.

    Attributes:
        score_class: Maps a context and a class to its factor and the next context. The class
            `BLANK` ends the line.
    """

    initial_context = WORD_BOUNDARY

    def __init__(
        self, model: LanguageModel, alphabet: Alphabet, config: RecognitionDecodingConfig
    ) -> None:
        self._model = model
        self._characters = alphabet.characters
        self._config = config
        self.score_class = lru_cache(CACHE_SIZE)(self._score_class)

    def restrict_frame(self, frame: Frame) -> Frame:
        """Return the classes that the prior may choose from.

        The network alone decides on a confident digit, and on the unknown class, which has no
        n-grams.
        """
        best_class, probability = frame[0]
        if best_class == UNKNOWN or (
            probability >= MIN_FIXED_DIGIT_PROBABILITY and self._characters[best_class].isdecimal()
        ):
            return frame[:1]
        return [candidate for candidate in frame if candidate[0] != UNKNOWN]

    def _score_class(self, context: str, class_index: int) -> tuple[float, str]:
        if class_index == UNKNOWN:
            return 1.0, ""
        character = WORD_BOUNDARY if class_index == BLANK else self._characters[class_index]
        is_inner_capital = context.endswith(LOWERCASE_SUFFIX) and character.isupper()
        context = context.removesuffix(LOWERCASE_SUFFIX)
        is_in_number = context in (DIGIT_TOKEN, SEPARATOR_CONTEXT)
        if character.isdecimal():
            factor = 1.0 if is_in_number else self._compute_factor(context, DIGIT_TOKEN)
            return min(max(factor, MIN_NUMBER_FACTOR), 1.0), DIGIT_TOKEN
        if is_in_number and not character.isalpha():
            return 1.0, SEPARATOR_CONTEXT
        if context == SEPARATOR_CONTEXT:
            context = WORD_BOUNDARY
        token = WORD_BOUNDARY if character in CLAUSE_MARKS else fold_characters(character)[0]
        next_context = (context + token)[-max(1, self._model.order - 1) :]
        next_context += LOWERCASE_SUFFIX if character.islower() else ""
        case_factor = INNER_CAPITAL_FACTOR if is_inner_capital else 1.0
        return case_factor * self._compute_factor(context, token), next_context

    def _compute_factor(self, context: str, token: str) -> float:
        cost = self._config.language_weight * self._model.compute_cost(context, token)
        return math.exp(self._config.character_bonus - cost)
