import numpy as np
import pytest
from PIL import ImageFont

import estampage
from estampage.formats.text_spans import get_word_spans
from estampage.inference.recognition.alignment import compute_word_ranges

TEXT = "little illicit MUMMY was in WOW Museum"


@pytest.fixture(scope="module", params=["attention-reader", "pp-ocr"])
def reader(request, pp_ocr_model_path):
    name = pp_ocr_model_path if request.param == "pp-ocr" else request.param
    return estampage.load_reader(name, device="cpu")


def test_descending_positions_give_descending_word_ranges():
    word_ranges = compute_word_ranges(" ab c", np.array([0.9, 0.8, 0.7, 0.6, 0.05]))
    assert np.array(word_ranges) == pytest.approx(np.array([(0.63, 0.87), (0, 0.12)]))


@pytest.mark.parametrize("quarter_turns", [0, 1, -1])
def test_word_boundaries_are_within_one_letter(reader, render_text, quarter_turns):
    font = ImageFont.load_default(40)
    length = round(font.getlength(TEXT)) + 16
    image, _ = render_text((TEXT, 8, 4, "left-to-right"), size=(length, 60))
    image = np.rot90(image, quarter_turns).copy()
    height, width = image.shape[:2]
    polygon = ((0, 0), (width, 0), (width, height), (0, height))
    direction = "top-to-bottom" if quarter_turns else "left-to-right"
    regions = (estampage.Region(polygon, 1, "line", direction),)
    result = estampage.Result(image="", width=width, height=height, model="", regions=regions)

    spans = get_word_spans(reader.read(image, result).regions[0])

    starts = np.array([8 + font.getlength(TEXT[: TEXT.index(word)]) for word in TEXT.split()])
    expected = np.column_stack([starts, starts + [font.getlength(word) for word in TEXT.split()]])
    boundaries = length * np.array([(span.start, span.stop) for span in spans])
    assert boundaries == pytest.approx(expected, abs=font.getlength("M"))
