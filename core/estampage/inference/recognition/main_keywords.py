"""Keyword extraction: an image's most frequent, largest and most confidently read words."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from estampage.geometry import compute_thickness
from estampage.results import Region
from estampage.text import CHINESE_RUN_PATTERN, fold_characters

MAX_KEYWORD_COUNT = 8
MIN_CONFIDENCE = 0.6
# Prefixes of jieba's part-of-speech tags: nouns, verbs, idioms, abbreviations, phrases, locations.
CONTENT_WORD_TAGS = ("n", "v", "i", "j", "l", "s")
LATIN_WORD_PATTERN = r"[A-Za-zÀ-ÖØ-öø-\u017f]{3,}"
STOP_WORDS = frozenset(
    """
    the and for are but not you all any can had has her his its our out was who will with that
    this from they have your what when which their there were been into than then them only also
    les des une que qui est son ses sur par pas pour dans avec vous nous elle elles ils lui leur
    leurs mon mes ton tes ces cet cette ceux celle celui aux ont sont etre être été était etoit
    avoir avait avoit fait faire mais plus comme tout tous toute toutes bien sans même meme dont
    votre notre vos nos moi peu peut très encore aussi point donc car quand quel luy suis ainsi
    """.split()  # noqa: SIM905
)


def extract_main_keywords(regions: Sequence[Region]) -> tuple[str, ...]:
    """Rank words by the sum over their occurrences of confidence times text thickness.

    Args:
        regions: Recognized regions. Those below `MIN_CONFIDENCE` are ignored.

    Returns:
        At most `MAX_KEYWORD_COUNT` words, the highest first, each spelled as it first occurs.
    """
    weights: dict[str, float] = defaultdict(float)
    spellings: dict[str, str] = {}
    for region in regions:
        confidence = region.confidence or 0
        if confidence < MIN_CONFIDENCE:
            continue
        region_weight = confidence * compute_thickness(region.points)
        for word in _extract_content_words(region.text or ""):
            folded_word = "".join(fold_characters(word))
            spellings.setdefault(folded_word, word)
            length_weight = len(word.encode()) ** 0.5  # longer words are rarer
            weights[folded_word] += region_weight * length_weight
    ranked_words = sorted(weights, key=lambda folded_word: -weights[folded_word])
    return tuple(spellings[folded_word] for folded_word in ranked_words[:MAX_KEYWORD_COUNT])


def _extract_content_words(text: str) -> Iterator[str]:
    for word in re.findall(LATIN_WORD_PATTERN, text):
        if word.lower() not in STOP_WORDS:
            yield word
    for chinese_text in re.findall(CHINESE_RUN_PATTERN, text):
        import rjieba  # imported lazily, because its dictionary is slow to load

        simplified_text = "".join(fold_characters(chinese_text))  # the dictionary is simplified
        start = 0
        for word, tag in rjieba.tag(simplified_text, hmm=False):
            if len(word) > 1 and tag.startswith(CONTENT_WORD_TAGS):
                yield chinese_text[start : start + len(word)]
            start += len(word)
