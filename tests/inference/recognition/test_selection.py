import numpy as np
import pytest

import estampage
from estampage.inference.recognition.reader import Reader
from estampage.inference.recognition.recognizer import EncodedLine, Recognition, Recognizer

LINE_PITCH, LINE_THICKNESS = 40, 20
FRENCH_LINE = ("une longue phrase", 0.9)
GARBAGE = ("一", 0.1)


class ScriptedRecognizer(Recognizer):
    """Returns the (text, confidence) of each upright row, and nothing for another orientation."""

    min_confidence = 0.05
    source = None

    def __init__(self, script, outputs):
        self.supports_chinese = script == "chinese"
        self.supports_latin = script == "latin"
        self.outputs = outputs
        self.encoded_count = 0

    def encode_lines(self, image, rectifiers):
        self.encoded_count += len(rectifiers)
        lines = []
        for rectifier in rectifiers:
            start, end = rectifier.baseline[[0, -1]]
            is_upright = not rectifier.is_column and start[0] < end[0] and image.strides[1] > 0
            text, confidence = self.outputs[int(start[1] // LINE_PITCH)] if is_upright else ("", 1)
            lines.append(EncodedLine(Recognition(text, confidence, len(text) * np.log(confidence))))
        return lines

    def decode_lines(self, lines, *, right_to_left=False):
        return [Recognition("", 0, -np.inf) if right_to_left else line.preview for line in lines]


def read_rows(*rows, **options):
    """Read rows of (length in thicknesses, Latin output, Chinese output)."""
    lengths, latin_outputs, chinese_outputs = zip(*rows, strict=True)
    recognizers = [
        ScriptedRecognizer("latin", latin_outputs),
        ScriptedRecognizer("chinese", chinese_outputs),
    ]
    regions = []
    for index, length in enumerate(lengths):
        top, right = LINE_PITCH * index, LINE_THICKNESS * length
        polygon = (0, top), (right, top), (right, top + LINE_THICKNESS), (0, top + LINE_THICKNESS)
        regions.append(estampage.Region(polygon, 0.9, "line", "left-to-right"))
    height = LINE_PITCH * len(rows)
    result = estampage.Result(image="", width=200, height=height, model="", regions=tuple(regions))
    image = np.random.default_rng(0).integers(0, 256, (height, 200, 3), dtype=np.uint8)
    result = Reader("scripted", recognizers).read(image, result, **options)
    texts = [region.text for region in result.regions]
    return texts, [recognizer.encoded_count for recognizer in recognizers]


def test_confident_upright_page_costs_one_forward_pass_per_line():
    texts, encoded_counts = read_rows(*[(8, FRENCH_LINE, GARBAGE)] * 12)
    assert texts == ["une longue phrase"] * 12
    assert encoded_counts == [12, 0]


def test_cost_of_doubtful_page_does_not_grow_with_its_line_count():
    row = (8, ("une longue phrase", 0.45), GARBAGE)
    extra_counts = [sum(read_rows(*[row] * count)[1]) - count for count in (10, 40)]
    assert extra_counts[0] == extra_counts[1]


@pytest.mark.parametrize("word_length", [1, 2, 4])
def test_confident_single_chinese_character_does_not_replace_latin_word(word_length):
    doubtful_word = (word_length, ("mots", 0.45), ("別", 0.98))
    texts, _ = read_rows(*[(8, FRENCH_LINE, GARBAGE)] * 3, doubtful_word)
    assert texts[-1] == "mots"


@pytest.mark.parametrize(
    ("latin", "chinese", "expected_text"),
    [(("E", 0.7), ("正", 0.9), "正"), (("5", 0.9), ("与", 0.7), "5")],
)
def test_single_glyph_takes_script_that_reads_it_best(latin, chinese, expected_text):
    assert read_rows((1, latin, chinese))[0] == [expected_text]


def test_line_differs_from_its_page_on_strong_evidence():
    chinese_row = (5, ("llE", 0.3), ("欢迎参观馆", 0.95))
    latin_row = (6, ("Musée ouvert", 0.9), ("Musee ouvert", 0.95))
    texts, _ = read_rows(*[latin_row] * 3, chinese_row)
    assert texts == [*["Musée ouvert"] * 3, "欢迎参观馆"]
    texts, _ = read_rows(*[(7, *chinese_row[1:])] * 3, latin_row)
    assert texts == [*["欢迎参观馆"] * 3, "Musée ouvert"]


def test_forced_script_overrides_evidence_and_skips_other_model():
    texts, encoded_counts = read_rows((5, FRENCH_LINE, ("山水天地人", 0.6)), script="chinese")
    assert (texts, encoded_counts[0]) == (["山水天地人"], 0)


def test_page_in_unknown_script_keeps_only_confident_lines():
    foreign_row = (8, ("3\ufffde\ufffd\ufffd \ufffdo\ufffd\ufffd", 0.3), ("三关王老七兰", 0.25))
    lookalike_row = (4, ("MOCKBA", 0.55), GARBAGE)
    texts, _ = read_rows(*[foreign_row] * 3, lookalike_row, (3, ("1926", 0.99), GARBAGE))
    assert texts == [*[estampage.UNREADABLE] * 4, "1926"]


def test_doubtful_line_is_kept_on_faint_page_and_rejected_on_clear_page():
    doubtful_row = (4, ("illi mu", 0.08), GARBAGE)
    faint_row = (8, ("une longue phrase", 0.45), GARBAGE)
    assert read_rows(*[faint_row] * 6, doubtful_row)[0][-1] == "illi mu"
    clear_row = (8, ("une longue phrase", 0.99), GARBAGE)
    assert read_rows(*[clear_row] * 6, doubtful_row)[0][-1] == estampage.UNREADABLE
