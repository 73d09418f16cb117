"""The translations and the phone layout in Chromium."""

import pytest
from playwright.sync_api import expect

# Returns the markup of each visible control that is clipped or extends past the window.
FIND_OVERFLOW_SCRIPT = """elements => elements
    .filter(element => element.checkVisibility())
    .filter(element => element.getBoundingClientRect().right > innerWidth
        || (element.matches("h1, input") && element.scrollWidth > element.clientWidth))
    .map(element => element.outerHTML.slice(0, 100))"""


@pytest.mark.parametrize(
    ("language_name", "width", "texts"),
    [
        (
            "Français",
            360,
            {
                "upload": "Cliquez, déposez ou collez",
                "error": "notes.jpg : ce n’est pas un fichier JPEG",  # noqa: RUF001
                "dismiss": "Fermer le message",
                "correct": "Corriger ce résultat",
                "format": "Texte brut",
            },
        ),
        (
            "中文",
            390,
            {
                "upload": "点击、拖入或粘贴",
                "error": "不是可读取的 JPEG",
                "dismiss": "关闭消息",
                "correct": "校对此结果",
                "format": "纯文本",
            },
        ),
    ],
)
def test_chosen_language_is_remembered_and_fits_phone_width(
    demo_page, poem_path, tmp_path, language_name, width, texts
):
    page = demo_page.page
    page.set_viewport_size({"width": width, "height": 740})
    page.get_by_label(language_name).check()
    expect(page.locator("#upload")).to_contain_text(texts["upload"])
    page.reload()
    expect(page.locator("#upload")).to_contain_text(texts["upload"])
    (tmp_path / "notes.jpg").write_text("not a photo")
    for paths in [(tmp_path / "notes.jpg", poem_path), (tmp_path / "notes.jpg",)]:
        demo_page.upload_files(*paths)
        expect(page.get_by_role("alert")).to_contain_text(texts["error"])
        expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)
        demo_page.click_button(texts["dismiss"])
        expect(page.get_by_role("alert")).to_have_count(0)
    expect(page.locator("#downloads option[value=text]")).to_have_text(texts["format"])

    expect(demo_page.get_pane("dra-net").locator("li")).to_have_count(2)
    demo_page.click_button(texts["correct"], demo_page.get_pane("dra-net"))
    page.locator(".correction .outlines polygon").first.click()
    expect(page.locator(".correction input")).to_be_visible()
    controls = page.locator("h1").or_(
        page.locator("#result-viewer").locator("button, input, select, svg")
    )
    assert controls.evaluate_all(FIND_OVERFLOW_SCRIPT) == []
    page.locator("h1").scroll_into_view_if_needed()
    expect(page.locator("h1")).to_be_in_viewport(ratio=1)  # an ancestor's clipping counts too


def test_first_visit_uses_browser_language_and_opens_comparison(browser, demo_url):
    with browser.new_page(locale="fr-CA") as page:
        page.goto(demo_url)
        tabs = page.locator("#view-tabs").get_by_role("tab")
        expect(tabs).to_have_text(["Comparer", "Transcrire", "Collection", "Recherche"])
        expect(tabs.first).to_have_attribute("aria-selected", "true")
        expect(page.locator("html")).to_have_attribute("lang", "fr")
        tabs.nth(2).click()
        expect(page.locator("#examples")).to_have_count(0)
        tabs.first.click()
        expect(page.locator("#examples")).to_contain_text("Ou essayez un exemple")
        page.get_by_text("Utiliser l’appareil photo").click()  # noqa: RUF001
        prompt = page.locator("#camera [title='grant webcam access'] .wrap")
        content = prompt.evaluate("element => getComputedStyle(element, '::after').content")
        assert "Cliquez pour allumer" in content
