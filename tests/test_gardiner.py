import pytest
from msgspec.structs import replace

from estampage import Region
from estampage.gardiner import HIEROGLYPH_CODE_POINTS, get_gardiner_code, get_hieroglyph


def test_every_hieroglyph_round_trips_through_its_code():
    hieroglyphs = list(map(chr, HIEROGLYPH_CODE_POINTS))
    assert [get_hieroglyph(get_gardiner_code(sign)) for sign in hieroglyphs] == hieroglyphs


@pytest.mark.parametrize(
    ("text", "expected_code"),
    [
        *[(text, "G17") for text in ("G17", " g017 ", "\uff27\uff11\uff17", "𓅓")],
        ("AA15", "Aa15"),
        ("A14A", "A14a"),
        ("O50", "O50"),
        *[(text, None) for text in ("M195", "UNKNOWN", "日", "𓅓𓅓", "", None)],
    ],
)
def test_label_text_is_normalized(text, expected_code):
    assert get_gardiner_code(get_hieroglyph(text)) == expected_code


def test_region_code_follows_text():
    region = Region(((0, 0), (9, 0), (9, 9)), 1, "character", "top-to-bottom", "𓅓")
    codes = [replace(region, text=text).code for text in ("𓅓", "𓈖", "日", "G17", None)]
    assert codes == ["G17", "N35", None, None, None]
