"""The options above the panes, and the errors that they can cause, in Chromium."""

import re

from PIL import Image
from playwright.sync_api import expect

TABLE_ROWS = [("Paris", "north"), ("Lyon", "east"), ("Nice", "south")]


def test_overrides_give_same_results_as_api(demo_page, render_text, tmp_path):
    cells = [
        (text, x, 100 + 70 * row_index, "left-to-right")
        for row_index, row in enumerate(TABLE_ROWS)
        for text, x in zip(row, (60, 400), strict=True)
    ]
    path = tmp_path / "table.png"
    Image.fromarray(render_text(*cells)[0]).save(path)
    page, lines = demo_page.page, demo_page.get_pane("dra-net").locator("li")
    page.get_by_text("More options").click()
    demo_page.upload_files(path)
    demo_page.select_option("Layout", "Table")
    expect(lines).to_contain_text([text for text, *_ in cells])
    demo_page.select_option("Layout", "One column")
    expect(lines).to_contain_text([" ".join(row) for row in TABLE_ROWS], ignore_case=True)
    demo_page.select_option("Script", "Chinese characters")
    demo_page.select_option("Direction", "Top to bottom")
    expect(lines.first).not_to_contain_text("Paris north")
    demo_page.assert_pane_matches_api(
        "dra-net", path, layout="single-column", script="chinese", direction="top-to-bottom"
    )


def test_refused_keyword_file_blocks_nothing(demo_page, poem_path, poem_lines, tmp_path):
    page, pane = demo_page.page, demo_page.get_pane("dra-net")
    keyword_path = tmp_path / "words.csv"
    keyword_path.write_bytes("长城".encode("gbk"))
    page.get_by_text("More options").click()
    page.locator("#keywords input[type=file]").set_input_files(keyword_path)
    expect(page.get_by_role("alert")).to_have_text(re.compile(r"^words\.csv: not UTF-8"))
    demo_page.upload_files(poem_path)
    expect(pane.locator("li")).to_contain_text(poem_lines)
    pane.locator("li").last.scroll_into_view_if_needed()
    expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)

    keyword_path = tmp_path / "valid.csv"
    keyword_path.write_text('keyword\n长河\n"Paris, 1789"\n', "utf-8")
    page.locator("#keywords input[type=file]").set_input_files(keyword_path)
    expect(page.get_by_role("textbox", name="Keywords")).to_have_value("长河\n“Paris, 1789”")
    expect(pane.locator("mark")).to_have_text(["长河"])
    expect(page.get_by_role("alert")).to_have_count(0)
    text_path = demo_page.download_result(tmp_path, "text")
    assert text_path.name == "poem.txt"
    assert text_path.read_text("utf-8").split() == poem_lines


def test_failed_reader_download_removes_previous_text(demo_page, poem_path, poem_lines):
    page, pane = demo_page.page, demo_page.get_pane("dra-net")
    demo_page.upload_files(poem_path)
    expect(pane).to_contain_text("read by attention-reader")
    page.get_by_text("More options").click()
    demo_page.select_option("Read the text", "Modern print")
    expect(page.get_by_role("alert")).to_contain_text("could not download")
    expect(pane.locator("li")).to_have_count(0)
    expect(pane).not_to_contain_text("read by")
    expect(demo_page.get_outlines("dra-net")).to_have_count(2)
    demo_page.select_option("Read the text", "Chinese, French and English")
    expect(pane.locator("li")).to_contain_text(poem_lines)
    expect(page.get_by_role("alert")).to_have_count(0)


def test_sharpening_and_additional_model_apply_to_open_image(demo_page, poem_path):
    page = demo_page.page
    page.get_by_label("Words", exact=True).check()
    page.get_by_text("More options").click()
    demo_page.upload_files(poem_path)
    page.get_by_label("Sharpen").check()
    expect(page.locator("#heading")).to_contain_text("shown sharpened")
    page.locator("#word-models").get_by_label("poster-net").check()
    demo_page.assert_pane_matches_api("poster-net", poem_path, enhance=True, read=True)
    expect(page.locator(".pane")).to_have_count(3)
