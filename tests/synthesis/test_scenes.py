import numpy as np
import pytest
import shapely

from estampage.synthesis.pages.glyph_style import GlyphStyle
from estampage.synthesis.pages.scenes import CHINESE_TEMPLATES, WAYSIDE_TEMPLATES, generate_scene


@pytest.mark.parametrize(
    "template",
    CHINESE_TEMPLATES + WAYSIDE_TEMPLATES,
    ids=lambda template: f"{template.scene}-{template.draw_layout.__name__}",
)
def test_layout_labels_cover_exactly_the_drawn_text(chinese_fonts, template):
    rng = np.random.default_rng(1)
    style = GlyphStyle.sample_style(rng, chinese_fonts)
    canvas = template.draw_layout(rng, style, np.mean(template.character_size_range), 640)
    lines = [label for label in canvas.line_labels if not label.ignored]
    characters = [label for label in canvas.character_labels if not label.ignored]
    line_text = "".join(line.text for line in lines)
    assert line_text != ""
    assert line_text == "".join(character.text for character in characters)

    unlabeled_mask = canvas.text_mask.copy()
    for character in characters:
        (left, top), _, (right, bottom), _ = character.polygon.astype(int)
        assert canvas.text_mask[top:bottom, left:right].any()
        character_box = shapely.box(left, top, right, bottom)
        assert any(shapely.Polygon(line.polygon).covers(character_box) for line in lines)
        unlabeled_mask[top:bottom, left:right] = 0
    assert not unlabeled_mask.any()
    assert np.isfinite(template.render_material(rng, canvas)).all()


def test_seed_determines_the_generated_scene(chinese_fonts):
    page, same_seed_page, different_seed_page = (
        generate_scene(np.random.default_rng(seed), chinese_fonts) for seed in (1, 1, 2)
    )
    assert np.array_equal(page.image, same_seed_page.image)
    assert not np.array_equal(page.image, different_seed_page.image)
