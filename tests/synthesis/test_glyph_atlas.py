import json

import numpy as np
import pytest

from estampage import EstampageError
from estampage.synthesis import glyphs
from estampage.synthesis.arrays import Glyph
from estampage.synthesis.fonts import CHINESE, LATIN_PRINT, find_fonts
from estampage.synthesis.glyph_atlas import load_glyph_atlas, write_glyph_atlas
from estampage.synthesis.strokes import crop_to_foreground


def make_solid_glyph(height, width):
    return Glyph(np.full((height, width), 255, np.uint8), left=0, top=-height, advance=40)


@pytest.fixture
def atlas_path(tmp_path):
    entries = [(character, make_solid_glyph(30, 20)) for character in CHINESE.required_characters]
    entries += [("山", make_solid_glyph(10, 36))] * 200  # spans two rows of cells
    write_glyph_atlas(tmp_path / "brush.webp", entries)
    return tmp_path / "brush.webp"


def test_atlas_round_trip_keeps_masks_and_metrics(atlas_path):
    glyph = glyphs.render_line_glyph(atlas_path, "水")
    assert (glyph.mask.shape, glyph.top, glyph.advance) == ((30, 20), -30, 40)
    assert glyph.mask.min() > 200
    assert load_glyph_atlas(atlas_path)["山"][-1].mask.min() > 200
    assert glyphs.render_line_glyph(atlas_path, "火") is None
    assert glyphs.render_page_glyph(atlas_path, "火") is None


def test_sampling_returns_every_variant(atlas_path):
    rng = np.random.default_rng(0)
    shapes = {glyphs.sample_line_glyph(rng, atlas_path, "山").mask.shape for _ in range(3000)}
    assert shapes == {(30, 20), (10, 36)}


def test_page_glyph_is_upscaled_and_centered(atlas_path):
    mask = glyphs.render_page_glyph(atlas_path, "水").mask
    assert mask.shape == (glyphs.PAGE_CELL_SIZE, glyphs.PAGE_CELL_SIZE)
    assert crop_to_foreground(mask).shape == (60, 40)
    assert np.array_equal(mask > 128, mask[::-1, ::-1] > 128)


def test_atlas_rasterizes_text_runs(atlas_path):
    font = glyphs.load_font(atlas_path, 80)
    assert font.getlength("山火水") == 160
    mask = glyphs.rasterize_text(font, [("山水", (0, 100))], (200, 150))
    assert crop_to_foreground(mask).shape == (60, 120)


def test_index_without_matching_cell_is_rejected(atlas_path):
    atlas_path.with_suffix(".json").write_text(json.dumps([["山", 10, 10, 0, 40]] * 321))
    with pytest.raises(EstampageError, match="glyph 320"):
        load_glyph_atlas(atlas_path)


def test_find_fonts_returns_atlases_and_skips_other_images(atlas_path, tmp_path):
    (tmp_path / "photo.webp").write_bytes(b"")
    assert find_fonts(tmp_path) == [atlas_path]


def test_manifest_weights_fonts_and_allows_partial_ones(atlas_path, tmp_path):
    write_glyph_atlas(tmp_path / "partial.webp", [("山", make_solid_glyph(9, 9))])
    directory = tmp_path / "calligraphy"
    directory.mkdir()
    (directory / "fonts.json").write_text('{"../brush.webp": 2, "../partial.webp": 1}')
    assert find_fonts(directory) == [atlas_path, atlas_path, tmp_path / "partial.webp"]
    with pytest.raises(EstampageError, match="no Latin font"):
        find_fonts(directory, LATIN_PRINT)
    (directory / "fonts.json").write_text('{"missing.ttf": 1}')
    with pytest.raises(EstampageError, match=r"no such file: missing\.ttf"):
        find_fonts(directory)
