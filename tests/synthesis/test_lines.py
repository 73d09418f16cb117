import unicodedata

import numpy as np
import pytest

from estampage import EstampageError
from estampage.models.recognition.config import RecognitionNetworkConfig
from estampage.models.recognition.preprocessing import LINE_THICKNESS
from estampage.synthesis.fonts import GREEK, LATIN_PRINT
from estampage.synthesis.lexicon import load_word_frequencies
from estampage.synthesis.lines.chinese import CorpusSampler, UnknownCharacterSampler
from estampage.synthesis.lines.running_text import RunningTextLineGenerator
from estampage.synthesis.lines.surfaces import render_carving


@pytest.mark.parametrize(
    ("language", "expected_word"),
    [
        ("de", "für"),
        ("it", "città"),
        ("es", "año"),
        ("el", "της"),
        ("ru", "что"),
        ("he", "של"),
        ("ar", "\ufef2\ufed3"),  # final yeh, then initial feh: visual order
    ],
)
def test_word_list_has_common_words_and_only_letters(language, expected_word):
    words = load_word_frequencies(language)
    assert expected_word in words
    assert all(word.isalpha() for word in words)


def test_unknown_language_is_rejected():
    with pytest.raises(EstampageError, match="unknown language 'xx'"):
        load_word_frequencies("xx")


def sample_texts(generator, line_count):
    rng = np.random.default_rng(0)
    lines = [generator.sample_line(rng, 800, is_column=False) for _ in range(line_count)]
    assert all(len(image) == LINE_THICKNESS and np.isfinite(image).all() for image, _ in lines)
    assert generator.sample_line(rng, 800, is_column=True) is None
    return [text for _, text in lines]


def test_running_text_mixes_sentences_and_numbers(require_fonts):
    fonts = require_fonts(LATIN_PRINT)[:1]
    generator = RunningTextLineGenerator(fonts, ["Here lies"], RecognitionNetworkConfig(), ["de"])
    texts = sample_texts(generator, 100)
    assert {"Here lies", "HERE LIES"} <= set(texts)
    assert any(character.isdigit() for character in "".join(texts))
    assert "\u017f" not in "".join(texts)


def test_greek_running_text_has_no_other_script(require_fonts):
    fonts = require_fonts(GREEK)[:1]
    generator = RunningTextLineGenerator(fonts, ["Here lies"], RecognitionNetworkConfig(), ["el"])
    characters = set("".join(sample_texts(generator, 40))) - set(" ·")
    assert all(unicodedata.name(character).startswith("GREEK") for character in characters)


def test_carving_has_most_contrast_at_the_strokes():
    text_mask = np.zeros((32, 200), np.uint8)
    text_mask[8:24:4, :100] = 255
    rng = np.random.default_rng(0)
    images = np.array([render_carving(rng, text_mask) for _ in range(20)])
    assert images.dtype == np.float32
    assert images[:, 8:24, :100].std() > 2 * images[:, 8:24, 110:].std()


def test_unknown_characters_replace_a_third_of_the_text():
    sampler = UnknownCharacterSampler(CorpusSampler("", "山水"), "㐀あ\n")
    rng = np.random.default_rng(0)
    texts = [sampler.sample_text(rng, 10) for _ in range(300)]
    characters = "".join(texts)
    assert set(characters) == set("山水㐀あ")
    assert (characters.count("㐀") + characters.count("あ")) / 3000 == pytest.approx(0.35, abs=0.03)
    assert not any("㐀" in text and "あ" in text for text in texts)
