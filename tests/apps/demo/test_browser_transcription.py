"""The transcription view in Chromium."""

import math

import msgspec
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import estampage
from estampage.results import Alternative, Region, Result

LINE_TEXTS = ["Anne Martin", "born in Paris", "died in London"]
IMAGE_SIZE = (400, 280)


class TranscriptionPage:
    """The transcription view of a `DemoPage`."""

    def __init__(self, demo_page, directory):
        self.demo_page, self.page, self.directory = demo_page, demo_page.page, directory
        self.press = self.page.keyboard.press
        self.rows = self.page.locator("#lines li")
        self.fields = self.rows.locator("textarea")
        self.accepted_rows = self.page.locator("#lines .accepted")
        self.heading = self.page.locator("#transcription-heading")

    def open_files(self, *paths):
        self.demo_page.upload_files(*paths)
        self.page.get_by_role("tab", name="Transcribe").click()
        expect(self.fields.first).to_be_focused()

    def open_regions(self, image_path, regions):
        """Upload the image with a result file, so that the regions do not depend on a model."""
        width, height = Image.open(image_path).size
        result = Result(
            image=image_path.name, width=width, height=height, model="dra-net", regions=regions
        )
        result_path = self.directory / "result.json"
        result_path.write_bytes(msgspec.json.encode(result))
        self.open_files(image_path, result_path)
        self.assert_texts([region.text for region in regions])

    def assert_texts(self, expected_texts):
        expect(self.fields).to_have_count(len(expected_texts))
        for index, text in enumerate(expected_texts):
            expect(self.fields.nth(index)).to_have_value(text)

    def download_result(self):
        return estampage.read_result(self.demo_page.download_result(self.directory, "json"))


@pytest.fixture
def view(demo_page, tmp_path):
    return TranscriptionPage(demo_page, tmp_path)


@pytest.fixture(scope="module")
def letter(render_text, tmp_path_factory):
    """The path of an image of `LINE_TEXTS`, and its true regions."""
    lines = [(text, 20, 30 + 80 * index, "left-to-right") for index, text in enumerate(LINE_TEXTS)]
    pixels, polygons = render_text(*lines, size=IMAGE_SIZE)
    path = tmp_path_factory.mktemp("letter") / "letter.png"
    Image.fromarray(pixels).save(path)
    regions = [
        Region(tuple(map(tuple, polygon.astype(int).tolist())), 1, "line", "left-to-right", text, 1)
        for polygon, text in zip(polygons, LINE_TEXTS, strict=True)
    ]
    return path, regions


def test_n_keys_check_a_page_and_one_more_opens_the_next_page_of_columns(
    view, letter, poem_path, poem_lines
):
    view.demo_page.upload_files(letter[0], poem_path)
    view.page.get_by_role("tab", name="Collection").click()
    expect(view.page.locator(".image-card")).to_contain_text(["letter.png", "poem.png"])
    view.page.get_by_title("letter.png").click()
    view.assert_texts(LINE_TEXTS)
    image = view.rows.first.locator("img[src]")
    image_box, field_box = image.bounding_box(), view.fields.first.bounding_box()
    assert image_box["height"] >= 80
    assert image_box["x"] == field_box["x"]
    assert 0 <= field_box["y"] - image_box["y"] - image_box["height"] <= 4

    for _ in LINE_TEXTS:
        view.press("Enter")
    expect(view.heading).to_contain_text("Checked")
    expect(view.page.get_by_role("button", name="Next image to check")).to_be_focused()
    view.press("Enter")
    view.assert_texts(poem_lines)

    image_box = view.rows.first.locator("img[src]").bounding_box()
    first_box, second_box = (field.bounding_box() for field in view.fields.all())
    assert image_box["height"] > 3 * image_box["width"]
    assert (first_box["y"], first_box["height"]) == (image_box["y"], image_box["height"])
    assert second_box["x"] < image_box["x"] < first_box["x"]
    for key, expected_index in [("ArrowLeft", 1), ("ArrowDown", 1), ("ArrowRight", 0)]:
        view.press(key)
        expect(view.fields.nth(expected_index)).to_be_focused()

    view.demo_page.click_button("Previous image")
    expect(view.accepted_rows).to_have_count(3)
    result = view.download_result()
    assert (result.status, result.accepted_indices) == ("checked", (0, 1, 2))


def test_keys_move_edit_undo_and_leave_input_methods_alone(view, letter):
    view.open_regions(*letter)
    for key, expected_index in [("ArrowUp", 0), ("ArrowDown", 1), ("ArrowDown", 2), ("ArrowUp", 1)]:
        view.press(key)
        expect(view.fields.nth(expected_index)).to_be_focused()
    view.page.keyboard.type(" 1850")
    view.page.keyboard.down("Enter")
    view.page.keyboard.down("Enter")  # an automatic repeat, which must not accept the next line
    view.page.keyboard.up("Enter")
    expect(view.accepted_rows).to_have_count(1)

    view.press("Control+z")
    expect(view.accepted_rows).to_have_count(0)
    expect(view.fields.nth(1)).to_be_focused()
    view.press("Control+z")
    view.assert_texts(LINE_TEXTS)
    view.press("Escape")
    view.press("Backspace")
    view.press("Control+Shift+z")
    view.assert_texts([LINE_TEXTS[0], "born in Paris 1850", LINE_TEXTS[2]])

    view.fields.first.fill("")
    devtools = view.page.context.new_cdp_session(view.page)
    devtools.send("Input.imeSetComposition", {"text": "an", "selectionStart": 2, "selectionEnd": 2})
    for key, key_code in [("Enter", 13), ("ArrowDown", 40)]:
        event = {"type": "rawKeyDown", "key": key, "windowsVirtualKeyCode": key_code}
        devtools.send("Input.dispatchKeyEvent", event)
    devtools.send("Input.insertText", {"text": "安"})
    # Safari's order: the composition ends, and then its Enter arrives with the key code 229.
    event = {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 229}
    devtools.send("Input.dispatchKeyEvent", event)
    expect(view.fields.first).to_be_focused()
    expect(view.accepted_rows).to_have_count(0)

    view.page.keyboard.insert_text("\n<b>娜</b>")
    expected_texts = ["安 <b>娜</b>", "born in Paris 1850", LINE_TEXTS[2]]
    view.assert_texts(expected_texts)
    view.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    view.demo_page.click_button("Copy")
    expect(view.page.get_by_role("button", name="Copied")).to_be_visible()
    assert view.page.evaluate("navigator.clipboard.readText()") == "\n".join(expected_texts)
    view.demo_page.click_button("Plain text")
    view.page.locator("#plain-text").select_text()
    view.page.evaluate("navigator.clipboard.writeText('')")
    view.press("Control+c")
    assert view.page.evaluate("navigator.clipboard.readText()") == "\n".join(expected_texts)


def test_doubtful_characters_are_marked_and_offer_alternatives(view, letter):
    image_path, regions = letter
    text = "𠮷 dicd in Lomdon"  # the first character has two UTF-16 code units
    confidences = [0.4 if character in "cm" else 1 for character in text]
    alternatives = [Alternative(4, "o", 0.3), Alternative(4, "e", 0.2), Alternative(12, "n", 0.5)]
    doubtful_region = msgspec.structs.replace(regions[2], text=text)
    doubtful_region = doubtful_region.attach_character_scores(confidences, alternatives)
    view.open_regions(image_path, [*regions[:2], doubtful_region])
    marks, choices = view.rows.locator("mark"), view.rows.locator(".alternatives button")
    expect(marks).to_have_text(["c", "m"])

    view.press("Tab")
    expect(view.fields.last).to_be_focused()
    expect(choices).to_have_text(["diod", "died"])
    for key in ("Alt+ArrowDown", "ArrowRight", "Enter"):
        view.press(key)
    expect(view.fields.last).to_have_value("𠮷 died in Lomdon")
    expect(view.accepted_rows).to_have_count(0)

    for key in ("Home", "Delete", "Delete"):
        view.press(key)
    expect(marks).to_have_text(["m"])
    choices.get_by_text("London").click()
    view.assert_texts(LINE_TEXTS)
    expect(view.page.get_by_role("button", name="Next doubt (0)")).to_be_disabled()


def test_split_merge_move_and_delete_keep_acceptance_with_its_line(view, letter):
    view.open_regions(*letter)
    view.demo_page.click_button("Accept line 3")
    view.press("Control+Enter")
    expect(view.page.locator("#lines textarea:invalid")).to_have_count(1)  # the caret is at the end
    for key in ["Home", *["ArrowRight"] * len("Anne"), "Control+Enter"]:
        view.press(key)
    view.assert_texts(["Anne", "Martin", *LINE_TEXTS[1:]])
    expect(view.accepted_rows.locator("textarea")).to_have_value(LINE_TEXTS[2])
    first, second, *_ = view.download_result().regions
    assert 100 < first.points[:, 0].max() == second.points[:, 0].min() < 130

    view.fields.first.press("Control+j")
    view.assert_texts(LINE_TEXTS)
    view.fields.last.focus()
    view.demo_page.click_button("Read earlier")
    view.fields.last.focus()
    view.demo_page.click_button("Delete")
    result = view.download_result()
    assert [region.text for region in result.regions] == [LINE_TEXTS[0], LINE_TEXTS[2]]
    assert (result.regions[0].polygon, result.accepted_indices) == (letter[1][0].polygon, (1,))


def test_detailed_outline_has_four_handles_that_move_their_neighbors(view, letter):
    image_path, regions = letter
    x_values = range(20, 321, 10)
    top_edge = [(x, 30 + round(2 * math.sin(x))) for x in x_values]
    polygon = (*top_edge, *((x, y + 50) for x, y in reversed(top_edge)))
    view.open_regions(image_path, [msgspec.structs.replace(regions[0], polygon=polygon)])
    panel = view.page.locator("#page-panel")
    expect(panel.locator("circle")).to_have_count(4)
    expect(panel.locator("circle").first).to_have_css("fill", "rgba(0, 0, 0, 0)")
    expect(panel.locator(".selected")).to_have_css("fill-opacity", "0")

    corner_x, corner_y = top_edge[-1]
    view.demo_page.drag_mouse(panel, [corner_x, corner_y], [corner_x, corner_y - 20])
    offsets = view.download_result().regions[0].points - polygon
    expected_y_offsets = [*np.linspace(0, -20, len(x_values)), *[0] * len(x_values)]
    assert np.abs(offsets[:, 1] - expected_y_offsets).max() <= 2

    view.demo_page.click_button("Add a region")
    view.demo_page.drag_mouse(panel, *regions[1].points[[0, 2]].tolist())
    view.assert_texts(LINE_TEXTS[:2])


def test_lines_are_listed_before_reading_ends_and_then_filled_in(view, letter):
    def report_unfinished_run(route):
        if route.request.post_data_json["type"] == "ReadMissingTextRequest":
            route.fulfill(body="null")
        else:
            route.fallback()

    view.page.route("**/viewer/request", report_unfinished_run)
    view.page.get_by_text("More options").click()
    view.demo_page.select_option("Read the text", "Only for keywords")
    view.open_files(letter[0])
    expect(view.page.get_by_placeholder("reading…")).to_have_count(3)
    view.press("Enter")
    view.page.keyboard.type("typed first")
    expect(view.accepted_rows).to_have_count(0)
    view.demo_page.select_option("Read the text", "Chinese, French and English")
    view.assert_texts([LINE_TEXTS[0], "typed first", LINE_TEXTS[2]])


def test_long_line_wraps_at_phone_width_below_sticky_toolbar(view, letter):
    image_path, regions = letter
    polygons = [((0, y), (400, y), (400, y + 20), (0, y + 20)) for y in range(0, 200, 20)]
    view.page.set_viewport_size({"width": 360, "height": 740})
    view.open_regions(
        image_path, [msgspec.structs.replace(regions[0], polygon=polygon) for polygon in polygons]
    )
    for _ in polygons[1:]:
        view.press("ArrowDown")
    strips = view.rows.last.locator("img[src]")
    expect(strips).to_have_count(3)
    for element in [*strips.all(), view.fields.last]:
        expect(element).to_be_in_viewport(ratio=0.99)
    assert strips.first.bounding_box()["height"] >= 44
    expect(view.page.get_by_role("toolbar")).to_be_in_viewport(ratio=0.99)
    assert view.page.evaluate("document.documentElement.scrollWidth") == 360
