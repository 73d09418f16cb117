"""The text corpus of a recognition model's n-gram language model."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, repeat

from estampage.models.config import RecognitionModelConfig
from estampage.models.recognition.alphabet import Alphabet
from estampage.models.recognition.language_model import LanguageModel, fit_language_model
from estampage.synthesis.lexicon import VOCABULARY_SIZE, load_word_frequencies
from estampage.text import CHINESE_RUN_PATTERN, contains_chinese, fold_characters
from estampage.training.recipe import SyntheticLinesConfig
from estampage.training.recognition.transcriptions import iterate_transcriptions
from estampage.training.sources import DataSource

MAX_NGRAM_COUNT = 300_000
LABEL_WEIGHT = 3  # relative to corpus text, which is further from the target domain
UNIT_WEIGHT_FREQUENCY = 4e-6  # a word with this relative frequency counts as one occurrence


@dataclass(frozen=True)
class WordList:
    """The most frequent words of a language, as weighted texts.

    Attributes:
        language: The language code in wordfreq.
        max_word_count: Number of words to take.
        weight: Multiplier of every word's weight.
        frequency_exponent: A value below 1 flattens the distribution, because signs and names use
            rarer words than running text does.
    """

    language: str
    max_word_count: int = VOCABULARY_SIZE
    weight: float = 1
    frequency_exponent: float = 0.55

    def iterate_weighted_words(self) -> Iterator[tuple[str, float]]:
        """Yield (word, weight) pairs."""
        for word, frequency in load_word_frequencies(self.language, self.max_word_count).items():
            yield word, self.weight * (frequency / UNIT_WEIGHT_FREQUENCY) ** self.frequency_exponent


WORD_LISTS_BY_STYLE = {
    "signs": WordList("en"),
    "handwriting": WordList("fr"),
    # Place names are common on plaques but rare in the poetry corpus, so this list is complete
    # and has a higher weight.
    "chinese-print": WordList("zh", max_word_count=300_000, weight=12, frequency_exponent=0.45),
}
# For "running-text". Its other languages only train the unknown class.
WORD_LISTS_BY_LANGUAGE = {
    language: WordList(language, weight=weight)
    for language, weight in {"en": 1, "fr": 1, "el": 0.5, "de": 0.3, "it": 0.2, "es": 0.2}.items()
}


def train_language_model(
    config: RecognitionModelConfig, sources: Sequence[DataSource], *, exclude_validation: bool
) -> LanguageModel:
    """Fit a character n-gram model to the transcriptions, corpora and word lists of `sources`.

    Args:
        config: Supplies the n-gram order. A Chinese alphabet selects only the Chinese texts, and
            any other alphabet only the rest.
        sources: The data sources.
        exclude_validation: Whether to omit the transcriptions of the validation split.
    """
    alphabet = Alphabet(config.alphabet)
    is_chinese_model = contains_chinese("".join(alphabet.characters))
    transcriptions = iterate_transcriptions(
        sources, alphabet, exclude_validation=exclude_validation
    )
    all_texts = chain(
        zip(transcriptions, repeat(LABEL_WEIGHT)),
        _iterate_synthetic_texts(
            [source.synthetic_lines for source in sources if source.synthetic_lines]
        ),
    )
    weighted_texts = (
        ("".join(fold_characters(text)), weight)
        for text, weight in all_texts
        if contains_chinese(text) == is_chinese_model
    )
    return fit_language_model(weighted_texts, config.decoding.language_order, MAX_NGRAM_COUNT)


def _iterate_synthetic_texts(
    configs: Sequence[SyntheticLinesConfig],
) -> Iterator[tuple[str, float]]:
    """Yield the weighted texts of each distinct corpus and word list of `configs`."""
    for corpus in dict.fromkeys(config.read_corpus() for config in configs):
        yield from zip(re.findall(CHINESE_RUN_PATTERN, corpus), repeat(1))
    word_lists = [WORD_LISTS_BY_STYLE.get(config.style) for config in configs]
    for config in configs:
        word_lists += map(WORD_LISTS_BY_LANGUAGE.get, config.languages)
    for word_list in dict.fromkeys(filter(None, word_lists)):
        yield from word_list.iterate_weighted_words()
