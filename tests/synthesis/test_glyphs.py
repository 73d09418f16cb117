import pytest

from estampage.synthesis.glyphs import PAGE_CELL_SIZE, render_line_glyph, render_page_glyph


@pytest.mark.parametrize("render_glyph", [render_page_glyph, render_line_glyph])
def test_character_missing_from_font_has_no_glyph(chinese_fonts, render_glyph):
    assert render_glyph(chinese_fonts[0], "\U00013153") is None  # an Egyptian hieroglyph


def test_page_glyph_keeps_its_whole_cell(chinese_fonts):
    mask = render_page_glyph(chinese_fonts[0], "山").mask
    assert mask.shape == (PAGE_CELL_SIZE, PAGE_CELL_SIZE)
    assert mask.any()


def test_line_glyph_is_cropped_to_its_strokes(chinese_fonts):
    glyph = render_line_glyph(chinese_fonts[0], "山")
    edges = (glyph.mask[0], glyph.mask[-1], glyph.mask[:, 0], glyph.mask[:, -1])
    assert all(edge.any() for edge in edges)
    assert glyph.top < 0


def test_space_is_an_empty_pixel_with_an_advance(chinese_fonts):
    glyph = render_line_glyph(chinese_fonts[0], " ")
    assert glyph.mask.tolist() == [[0]]
    assert glyph.advance > 0
