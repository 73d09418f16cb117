"""The collection and search views in Chromium."""

import msgspec
import pytest
from PIL import Image
from playwright.sync_api import expect

from estampage.results import Alternative, Region, Result


@pytest.fixture
def write_page(render_text, tmp_path):
    """Return a function that writes an image of two lines, and a result file with its readings."""

    def write_files(name, texts, confidence, alternative=None):
        lines = [(text, 20, 30 + 80 * index, "left-to-right") for index, text in enumerate(texts)]
        pixels, polygons = render_text(*lines, size=(400, 200))
        Image.fromarray(pixels).save(tmp_path / f"{name}.png")
        regions = []
        for text, polygon in zip(texts, polygons, strict=True):
            points = tuple(map(tuple, polygon.astype(int).tolist()))
            regions.append(Region(points, 1, "line", "left-to-right", text, confidence))
        if alternative:
            confidences = [1.0] * len(texts[-1])
            confidences[alternative.index] = 1 - alternative.probability
            regions[-1] = regions[-1].attach_character_scores(confidences, [alternative])
        result = Result(image=f"{name}.png", width=400, height=200, model="m", regions=regions)
        (tmp_path / f"{name}.json").write_bytes(msgspec.json.encode(result))
        return [tmp_path / f"{name}.png", tmp_path / f"{name}.json"]

    return write_files


def show_view(page, name):
    page.get_by_role("tab", name=name).click()


def test_cards_show_status_and_confidence_in_either_order(demo_page, write_page):
    page, cards = demo_page.page, demo_page.page.locator(".image-card")
    demo_page.upload_files(
        *write_page("a", ["one", "two"], 0.9),
        *write_page("b", ["three", "four"], 0.3),
        *write_page("c", ["five", "six"], 0.6),
    )
    show_view(page, "Collection")
    expect(cards.locator(".confidence")).to_have_text(["90%", "30%", "60%"])
    expect(cards.last.locator("img")).to_have_js_property("naturalWidth", 256)
    page.get_by_label("Sort by").select_option("Need of review")
    expect(cards).to_contain_text(["b.png", "c.png", "a.png"])

    cards.first.click()
    expect(page.get_by_role("textbox", name="Line 1")).to_be_focused()
    for _ in range(3):
        page.keyboard.press("Enter")
    expect(page.get_by_role("textbox", name="Line 1")).to_have_value("five")
    show_view(page, "Collection")
    expect(cards).to_contain_text(["c.png", "a.png", "b.png"])
    expect(cards.locator(".badge")).to_have_text(["In progress", "In progress", "Checked"])
    demo_page.click_button("Checked 1")
    expect(cards).to_have_text(["b.png Checked100%"])


def test_collection_of_1000_images_loads_only_nearby_cards(demo_page, write_page):
    page, cards = demo_page.page, demo_page.page.locator(".image-card")
    demo_page.upload_files(*write_page("a", ["one", "two"], 0.9))
    show_view(page, "Collection")
    thumbnail_url = cards.locator("img[src]").get_attribute("src")
    requested_ids = []

    def add_images(route):
        status = route.fetch(headers=route.request.headers | {"if-none-match": ""}).json()
        (image,) = status["images"]
        for index in range(1, 1000):
            status["images"].append(image | {"id": str(index), "name": f"{index}.png"})
        route.fulfill(json=status)

    def send_thumbnails(route):
        image_ids = route.request.post_data_json.get("imageIds")
        if image_ids is None:
            route.fallback()
            return
        requested_ids.extend(image_ids)
        route.fulfill(json=[thumbnail_url] * len(image_ids))

    page.route("**/viewer/request", send_thumbnails)
    page.route("**/viewer/status", add_images)
    expect(cards.nth(1).locator("img")).to_have_attribute("src", thumbnail_url)
    page.evaluate("scrollTo(0, document.documentElement.scrollHeight)")
    expect(cards.last).to_contain_text("999.png")
    expect(cards.last.locator("img")).to_have_attribute("src", thumbnail_url)
    assert cards.count() < 100
    assert len(requested_ids) < 100

    cards.last.focus()
    for _ in range(2):  # the second poll starts after the first status is applied
        page.wait_for_event("response", lambda response: response.url.endswith("/status"))
    expect(cards.last).to_be_focused()
    expect(cards.last).to_be_in_viewport()


def test_search_ranks_misreadings_and_opens_the_line(demo_page, write_page):
    page, hits = demo_page.page, demo_page.page.locator("#hits button")
    demo_page.upload_files(
        *write_page("a", ["Here lies", "Jean Lefebvne"], 0.9, Alternative(11, "r", 0.45)),
        *write_page("b", ["Anne Lefebvre", "born in Paris"], 1.0),
    )
    expect(page.locator("#image-list button")).to_have_count(2)
    show_view(page, "Search")
    page.keyboard.type("lefebvre")
    expect(hits.locator("mark")).to_have_text(["Lefebvre", "Lefebvne"])
    expect(hits).to_contain_text(["b.png · Line 1 · exact", "% likely"])
    expect(hits.last.locator("img")).to_have_js_property("naturalHeight", 80)

    hits.last.click()
    field = page.get_by_role("textbox", name="Line 2")
    expect(field).to_be_focused()
    page.keyboard.type("Dupont")  # replaces the hit, which is selected
    expect(field).to_have_value("Jean Dupont")
    show_view(page, "Search")
    expect(hits).to_contain_text(["b.png"])
    expect(hits).to_have_count(1)
    page.get_by_role("searchbox").fill("<i>Zacharie")
    expect(page.locator("#search [role=status]")).to_have_text("No hit for “<i>Zacharie”.")
