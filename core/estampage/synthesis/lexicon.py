"""Random words and numbers, sampled from wordfreq's frequency lists."""

import re
import string
import unicodedata
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from estampage.errors import EstampageError
from estampage.extras import require_extra
from estampage.synthesis.sampling import sample_choice, sample_weighted_index

VOCABULARY_SIZE = 60_000
SMALL_VOCABULARY_SIZE = 20_000  # candidates considered in languages other than en, fr and zh
LATIN_LANGUAGES = ("en", "fr", "de", "it", "es")
# A word must match its language's pattern, which excludes numbers and other scripts.
WORD_PATTERNS = {
    **dict.fromkeys(("en", "fr"), "[a-zàâçéèêëîïôùûüœ']+"),
    **dict.fromkeys(("de", "it", "es"), "[a-zà-ÿ]+"),
    "zh": "[\u4e00-\u9fff]+",
    "el": "[\u03ac-\u03ce\u0390]+",
    "ru": "[\u0430-\u044f]+",
    "he": "[\u05d0-\u05ea]+",
    "ar": "[\u0628-\u063a\u0641-\u064a]+",
}
LANGUAGES = tuple(WORD_PATTERNS)
# Joined Arabic letters by their decomposition, such as "<initial> 0628"
ARABIC_PRESENTATION_FORMS = {
    unicodedata.decomposition(chr(code_point)): chr(code_point)
    for code_point in range(0xFE80, 0xFEF5)
}
NUMBER_PATTERNS = (
    "9", "99", "99", "999", "1999", "9999", "99%", "$9.99", "9.99", "99€", "9-99", "A9", "AA99",
    "9A", "99/99", "9:99", "9,999", "AAA", "AAAA",
)  # fmt: skip
DOCUMENT_NUMBER_PATTERNS = (
    "9", "99", "999", "999", "9999", "1999", "1999", "99999", "1999.999", "1999/99", "99.9.99",
    "9 \u00d7 99", "99,9", "£99", "$999", "§ 99", "99°", "999-999", "#99", "99%", "99th",
)  # fmt: skip
PATTERN_PLACEHOLDERS = {"9": string.digits, "A": string.ascii_uppercase}
SIGN_WORD_SUFFIXES = (*"..,!:?&-)", "'s")


@dataclass(frozen=True)
class Lexicon:
    """A weighted list of words.

    Attributes:
        words: The words.
        cumulative_weights: Cumulative sum of their sampling weights, of shape (len(words),).
    """

    words: list[str]
    cumulative_weights: NDArray[np.float64]

    def sample_word(self, rng: Generator) -> str:
        """Return a word, with a probability proportional to its weight."""
        return self.words[sample_weighted_index(rng, self.cumulative_weights)]


@cache
def load_word_frequencies(language: str, max_word_count: int = VOCABULARY_SIZE) -> dict[str, float]:
    """Load the most frequent words of a language that are written in its script.

    Args:
        language: One of `LANGUAGES`. "zh" is simplified Chinese.
        max_word_count: Maximum number of words.

    Returns:
        The relative frequency of each lowercase word, most frequent first. Arabic words are
        in presentation forms and in visual order, because text is rendered without shaping.

    Raises:
        EstampageError: If `language` has no word list, or the `words` extra is not installed.
    """
    if language not in LANGUAGES:
        raise EstampageError(f"unknown language {language!r}; choose from {', '.join(LANGUAGES)}")
    require_extra("words", f"the word list for language {language!r}")
    import wordfreq

    frequencies = wordfreq.get_frequency_dict(language)
    if language in ("en", "fr", "zh"):
        candidates = wordfreq.top_n_list(language, 2 * max_word_count)
    else:
        candidates = list(frequencies)[:SMALL_VOCABULARY_SIZE]
    words = list(filter(re.compile(WORD_PATTERNS[language]).fullmatch, candidates))
    return {_to_display_form(word, language): frequencies[word] for word in words[:max_word_count]}


@cache
def load_lexicon(language: str, smoothing: float = 0.0) -> Lexicon:
    """Load a lexicon whose weights are word frequencies raised to the power `1 - smoothing`.

    Args:
        language: One of `LANGUAGES`. "zh" is simplified Chinese.
        smoothing: 0 samples words as often as running text does, and 1 samples them uniformly.

    Returns:
        The cached lexicon.
    """
    frequencies = load_word_frequencies(language)
    weights = np.array(list(frequencies.values())) ** (1 - smoothing)
    return Lexicon(list(frequencies), weights.cumsum())


def sample_sign_word(rng: Generator) -> str:
    """Return a word typical of signs and posters: a name, a noun, a price or a code."""
    source_variate = rng.random()
    if source_variate < 0.1:
        return sample_number(rng)
    if source_variate < 0.16:
        word = "".join(rng.choice(list(string.ascii_lowercase), rng.integers(1, 7)))
    else:
        language = "fr" if source_variate < 0.26 else "en"
        word = load_lexicon(language, smoothing=0.45).sample_word(rng)

    case_variate = rng.random()
    if case_variate < 0.58:
        word = word.upper()
    elif case_variate < 0.83:
        word = word.capitalize()
    if rng.random() < 0.05:
        word += sample_choice(rng, SIGN_WORD_SUFFIXES)
    return word


def sample_number(rng: Generator) -> str:
    """Return a number, price, time or code that follows one of `NUMBER_PATTERNS`."""
    pattern = sample_choice(rng, NUMBER_PATTERNS)
    return "".join(
        sample_choice(rng, PATTERN_PLACEHOLDERS.get(symbol, symbol)) for symbol in pattern
    )


def sample_document_number(rng: Generator) -> str:
    """Return a year, measurement, price or accession number, often with a repeated digit."""
    if rng.random() < 0.2:
        return sample_number(rng)
    digits = [sample_choice(rng, string.digits) for _ in range(sample_choice(rng, (3, 10)))]
    pattern = sample_choice(rng, DOCUMENT_NUMBER_PATTERNS)
    return "".join(sample_choice(rng, digits) if symbol == "9" else symbol for symbol in pattern)


def _to_display_form(word: str, language: str) -> str:
    """Restore Greek's final sigma, which wordfreq case-folds, and join Arabic letters."""
    if language == "el":
        return re.sub("\u03c3$", "\u03c2", word)
    if language != "ar":
        return word
    letters = []
    for index, letter in enumerate(word):
        form = "initial" if index == 0 else "final" if index == len(word) - 1 else "medial"
        letters.append(ARABIC_PRESENTATION_FORMS.get(f"<{form}> {ord(letter):04X}", letter))
    return "".join(reversed(letters))
