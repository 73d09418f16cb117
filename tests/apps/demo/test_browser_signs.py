"""Codes, suggestions and the search by shape, in Chromium."""

import pytest
from msgspec.structs import replace
from PIL import Image
from playwright.sync_api import expect

import estampage
from estampage.inference.result_builder import build_result
from estampage.results import Alternative, Detection


@pytest.fixture
def write_page(render_signs, tmp_path):
    """Return a function that writes a column of signs, and a result whose last sign is unread."""

    def write_files(name, signs):
        pixels, polygons = render_signs([signs], are_columns=True)
        Image.fromarray(pixels).save(tmp_path / f"{name}.png")
        detections = [Detection(box, 1, sign) for box, sign in zip(polygons, signs, strict=True)]
        result = build_result(
            detections, (480, 480), image=f"{name}.png", model="m", level="character"
        )
        last_region = replace(result.regions[-1], text=estampage.UNREADABLE)
        suggestions = [Alternative(0, "日", 0.5), Alternative(0, "目", 0.2)]
        regions = (*result.regions[:-1], last_region.attach_character_scores([0], suggestions))
        estampage.export(replace(result, regions=regions), tmp_path / f"{name}.json")
        return [tmp_path / f"{name}.png", tmp_path / f"{name}.json"]

    return write_files


def test_signs_are_captioned_corrected_and_found_elsewhere(demo_page, write_page):
    page = demo_page.page
    demo_page.upload_files(*write_page("a", "𓋹𓅓𓁹"), *write_page("b", "𓈖𓋹𓉐"))
    page.get_by_role("tab", name="Collection").click()
    expect(page.locator(".image-card")).to_have_count(2)
    page.locator(".image-card").first.click()
    rows, fields = page.locator("#lines li"), page.locator("#lines textarea")
    for index, caption in enumerate(["S34", "G17", "Perhaps 日 目"]):
        expect(rows.nth(index)).to_have_attribute("data-caption", caption)
    page.wait_for_function(
        "[...document.fonts].some((f) => f.family.includes('Hieroglyphs') && f.status == 'loaded')"
    )

    fields.nth(2).click()
    expect(page.locator(".suggestion")).to_have_text(["日50%", "目20%"])
    page.locator(".suggestion").last.click()
    expect(fields.nth(2)).to_have_value("目")
    fields.nth(1).fill("g1")
    page.locator(".suggestion").click()
    expect(fields.nth(1)).to_have_value("𓄿")

    fields.first.click()
    demo_page.click_button("Find this sign elsewhere")
    best_hit = page.locator("#similar-signs li button").first
    expect(best_hit).to_contain_text("b.png · S34")
    expect(best_hit.locator("img")).to_be_visible()
    best_hit.click()
    expect(fields.nth(1)).to_have_value("𓋹")
    expect(fields.nth(1)).to_be_focused()
