"""The correction pane and the downloads in Chromium."""

import zipfile

import numpy as np
from playwright.sync_api import expect

import estampage
from estampage.datasets.label_set import read_labels


def test_corrected_uploads_export_as_training_set(
    demo_page, poem_path, poem_lines, stele_path, tmp_path
):
    page, correction_pane = demo_page.page, demo_page.correction_pane
    outlines = demo_page.get_outlines("Your corrections")
    demo_page.upload_files(stele_path, poem_path)
    expect(page.locator("#image-list button")).to_contain_text(["stele.jpg", "poem.png"])
    page.locator("#image-list").get_by_text("stele.jpg").click()
    for model in ("dra-net", "dbnet"):
        demo_page.assert_pane_matches_api(model, stele_path, read=True)

    page.locator("#image-list").get_by_text("poem.png").click()
    expect(demo_page.get_pane("dra-net").locator("li")).to_contain_text(poem_lines)
    demo_page.click_button("Correct this result", demo_page.get_pane("dra-net"))
    outlines.first.click()
    demo_page.click_button("Delete", correction_pane)
    expect(outlines).to_have_count(1)
    demo_page.click_button("Add a region", correction_pane)
    demo_page.drag_mouse(correction_pane, [330, 84], [394, 352])
    expect(correction_pane.get_by_label("Text")).to_have_value(poem_lines[0])
    demo_page.drag_mouse(correction_pane, [330, 84], [310, 70])
    correction_pane.get_by_label("Text").fill("<b>白日</b>")
    expect(correction_pane.locator("li")).to_contain_text(["<b>白日</b>", poem_lines[1]])
    page.get_by_label("Accession number").fill("1931.4")

    page.get_by_label("With the images").check()
    export_directory = tmp_path / "export"
    with zipfile.ZipFile(demo_page.download_result(tmp_path, "json", "Download all 2")) as archive:
        archive.extractall(export_directory)
    result = estampage.read_result(export_directory / "poem.json")
    assert (result.accession, result.regions[0].text) == ("1931.4", "<b>白日</b>")
    expected_corners = [[310, 70], [394, 84], [394, 352], [330, 352]]
    assert np.abs(result.regions[0].points - expected_corners).max() <= 3
    assert estampage.read_result(export_directory / "stele.json").accession is None
    images_by_name = {image.path.name: image for image in read_labels(export_directory)}
    texts = [label.text for label in images_by_name["poem.png"].labels]
    assert (texts, images_by_name["poem.png"].path.is_file()) == (
        ["<b>白日</b>", poem_lines[1]],
        True,
    )


def test_correction_that_starts_before_reading_gets_its_text(demo_page, poem_path, poem_lines):
    page, lines = demo_page.page, demo_page.correction_pane.locator("li")
    page.get_by_text("More options").click()
    demo_page.select_option("Read the text", "Only for keywords")
    demo_page.upload_files(poem_path)
    demo_page.click_button("Correct this result", demo_page.get_pane("dra-net"))
    expect(lines).to_have_text(["not read"] * 2)
    lines.first.click()
    demo_page.correction_pane.get_by_label("Text").fill("改")
    demo_page.select_option("Read the text", "Chinese, French and English")
    expect(lines).to_contain_text(["改", poem_lines[1]])
    demo_page.click_button("Undo")
    expect(lines).to_contain_text(poem_lines)


def test_corrections_are_replaced_only_after_confirmation(demo_page, poem_path):
    page, outlines = demo_page.page, demo_page.get_outlines("Your corrections")
    dialog = page.get_by_role("dialog")
    demo_page.upload_files(poem_path)
    demo_page.wait_until_read()
    demo_page.click_button("Correct this result", demo_page.get_pane("dra-net"))
    outlines.first.click()
    page.keyboard.press("Backspace")
    expect(outlines).to_have_count(2)
    for key, expected_count in [("Delete", 1), ("Control+z", 2), ("Control+Shift+Z", 1)]:
        page.keyboard.press(key)
        expect(outlines).to_have_count(expected_count)

    demo_page.click_button("Correct this result", demo_page.get_pane("dbnet"))
    expect(dialog).to_contain_text("Replace your corrections")
    page.keyboard.press("Escape")
    page.get_by_label("Characters").check()
    demo_page.assert_pane_matches_api("yolo-acd", poem_path, read=True)
    expect(outlines).to_have_count(1)
    demo_page.click_button("Correct this result", demo_page.get_pane("yolo-acd"))
    demo_page.click_button("Replace the corrections", dialog)
    expect(outlines).to_have_count(demo_page.get_outlines("yolo-acd").count())
    demo_page.click_button("Undo")
    expect(outlines).to_have_count(1)


def test_downloaded_result_reopens_once_its_image_is_uploaded(demo_page, poem_path, tmp_path):
    page, correction_pane = demo_page.page, demo_page.correction_pane
    demo_page.upload_files(poem_path)
    demo_page.wait_until_read()
    demo_page.click_button("Correct this result", demo_page.get_pane("dbnet"))
    correction_pane.locator("li button").last.click()
    correction_pane.get_by_label("Text").fill("改")
    page.get_by_label("Accession number").fill("E 7")
    for result_path in [demo_page.download_result(tmp_path, name) for name in ("json", "alto")]:
        demo_page.click_button("Remove this image")
        demo_page.click_button("Remove this image", page.get_by_role("dialog"))
        expect(page.locator(".pane")).to_have_count(0)
        demo_page.upload_files(result_path)
        expect(page.locator("#messages")).to_contain_text("Add the image poem.png")
        demo_page.upload_files(poem_path)
        expect(correction_pane.locator("li").last).to_contain_text("改")
        expect(page.get_by_label("Accession number")).to_have_value("E 7")
