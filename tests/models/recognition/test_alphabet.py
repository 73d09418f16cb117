from estampage.models.recognition.alphabet import Alphabet
from estampage.models.recognition.config import AlphabetConfig


def test_default_alphabet_covers_both_chinese_scripts_and_marks_unknown_characters():
    alphabet = Alphabet(AlphabetConfig())
    assert len(alphabet) > 8000
    assert alphabet.decode(alphabet.encode("龍龙 a1𓀀")) == "龍龙 a1\ufffd"
