"""The model panes in Chromium: differences, selection, thresholds and zoom."""

import re

from PIL import Image
from playwright.sync_api import expect

import estampage


def test_default_word_models_mark_few_differences(demo_page):
    page = demo_page.page
    page.get_by_label("Words", exact=True).check()
    page.get_by_text("More options").click()
    expect(page.locator(".models label:visible")).to_have_text(
        [
            re.compile("yolo-manuscript · Words in French handwriting"),
            re.compile("poster-net · Printed words"),
            re.compile("yolov8-word · The baseline .* less training"),
        ]
    )
    page.get_by_alt_text("Synthetic manuscript").click()
    demo_page.wait_until_read()
    expect(page.locator(".pane h3")).to_have_text(["yolo-manuscript", "yolov8-word"])
    expect(demo_page.get_pane("yolov8-word")).to_contain_text("less training")
    demo_page.click_button("Differences")
    pane = demo_page.get_pane("yolo-manuscript")
    expect(pane).to_contain_text("yolov8-word missed")
    word_count = demo_page.get_outlines("yolo-manuscript").count()
    assert word_count > 80
    assert pane.locator("polygon.agreed").count() > 0.8 * word_count


def test_differences_name_model_and_reading_and_selection_spans_panes(
    demo_page, poem_path, poem_lines
):
    def change_baseline_text(image_view):
        for region in image_view["predictions"][1]["regions"]:
            if region["text"] == poem_lines[1]:
                region["text"] = "長河大江東"

    demo_page.edit_image_views(change_baseline_text)
    demo_page.upload_files(poem_path)
    demo_page.wait_until_read()
    panes = first_pane, second_pane = demo_page.get_pane("dra-net"), demo_page.get_pane("dbnet")
    first_pane.get_by_role("button", name=poem_lines[1]).click()
    expect(second_pane.locator(".inspector")).to_contain_text("長河大江東")
    expect(first_pane.locator(".difference-notes")).to_have_text("dbnet reads: 長河大江東")
    for pane in panes:
        expect(pane.locator("li").nth(1)).to_have_attribute("aria-current", "true")
        expect(pane.locator("polygon.selected")).to_have_count(1)
        expect(pane.locator(".crop img")).not_to_have_js_property("naturalWidth", 0)

    demo_page.click_button("Differences")
    expect(demo_page.get_outlines("dra-net")).to_contain_class(["agreed", "misread"])
    expect(first_pane.locator("li ins")).to_have_text(["大江東"])
    expect(first_pane).to_contain_text("dbnet missed 0 and read 1 differently")
    second_pane.get_by_label("Threshold").fill("1")
    expect(first_pane.locator("li .difference")).to_have_text(["Missed by dbnet"] * 2)
    expect(first_pane.locator("polygon.missed")).to_have_count(2)

    demo_page.click_button("Correct this result", first_pane)
    demo_page.get_outlines("dra-net").first.click()
    expect(demo_page.correction_pane.get_by_label("Text")).to_have_value(poem_lines[0])


def test_text_keyword_hits_and_download_follow_threshold(
    demo_page, poem_path, poem_lines, tmp_path
):
    def demote_second_line(image_view):
        prediction = image_view["predictions"][0]
        prediction["hits"] = [hit for hit in prediction["hits"] or () if hit["regions"] == [0]]
        for region in prediction["regions"]:
            if region["text"] == poem_lines[1]:
                region |= {"score": 0.25, "text": None, "confidence": None}

    page, pane = demo_page.page, demo_page.get_pane("dra-net")
    page.get_by_text("More options").click()
    page.get_by_role("textbox", name="Keywords").fill("白日, 长河, 长城")
    demo_page.click_button("Mark the keywords")
    demo_page.edit_image_views(demote_second_line)
    demo_page.upload_files(poem_path)
    expect(pane.locator("mark")).to_have_text(["白日"])
    demo_page.wait_until_read()
    pane.get_by_label("Threshold").fill("0.25")
    expect(pane.locator("li")).to_contain_text(poem_lines)
    expect(pane.locator("mark")).to_have_text(["白日", "长河"])
    expect(pane.locator(".keyword-hits polygon")).to_have_count(2)

    pane.get_by_label("Threshold").fill("1")
    expect(pane).to_contain_text(re.compile("Lines: 0 .* Lower it to 0.*Keyword hits: 0"))
    expect(pane.locator(".keyword-hits polygon")).to_have_count(0)
    assert estampage.read_result(demo_page.download_result(tmp_path, "json")).regions == ()
    page.reload()
    expect(pane.get_by_label("Threshold")).to_have_value("1")


def test_blank_scan_gives_advice_and_zooms_to_full_resolution(demo_page, tmp_path):
    Image.new("RGB", (2000, 600), "white").save(tmp_path / "blank.png")
    demo_page.upload_files(tmp_path / "blank.png")
    demo_page.wait_until_read()
    first_pane, second_pane = demo_page.get_pane("dra-net"), demo_page.get_pane("dbnet")
    expect(first_pane.locator(".advice")).to_contain_text("No text was found. Crop the photo")
    assert first_pane.bounding_box()["y"] == second_pane.bounding_box()["y"]
    demo_page.click_button("Probability map")
    expect(first_pane.locator(".map")).to_be_visible()
    first_pane.locator("svg").hover()
    demo_page.page.mouse.wheel(0, -600)
    detail_patch = second_pane.locator("g > image")
    expect(detail_patch).to_have_attribute("href", re.compile("^data:image/jpeg"))
    assert int(detail_patch.get_attribute("width")) < 1000
    view_box = first_pane.locator("svg").get_attribute("viewBox")
    expect(second_pane.locator("svg")).to_have_attribute("viewBox", view_box)
