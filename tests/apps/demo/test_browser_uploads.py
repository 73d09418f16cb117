"""Files, the clipboard and the camera as sources of images, in Chromium."""

import re

import numpy as np
from PIL import Image
from playwright.sync_api import expect

PASTE_SCRIPT = """bytes => {
    const clipboardData = new DataTransfer();
    clipboardData.items.add(new File([new Uint8Array(bytes)], "pasted.png"));
    document.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
}"""


def test_16_bit_scan_and_pdf_open_despite_invalid_file(demo_page, poem_path, tmp_path):
    page, image = demo_page.page, Image.open(poem_path)
    scan_path = tmp_path / "scan.tif"
    Image.fromarray(np.asarray(image.convert("L")).astype(np.uint16) * 16).save(scan_path)
    image.save(tmp_path / "book.pdf", save_all=True, append_images=[image])
    (tmp_path / "notes.jpg").write_text("not a photo")
    demo_page.upload_files(tmp_path / "notes.jpg", tmp_path / "book.pdf", scan_path)
    expect(page.get_by_role("alert")).to_have_text(re.compile(r"^notes\.jpg: not a readable JPEG"))
    demo_page.click_button("Close the message")
    expect(page.locator("#image-list")).to_contain_text("book.pdf#page=2")
    page.locator("#image-list").get_by_text("scan.tif").click()
    expect(page.locator("#heading")).to_contain_text("scan.tif")
    demo_page.assert_pane_matches_api("dra-net", scan_path, read=True)


def test_clipboard_and_camera_add_images(demo_page, poem_path):
    page = demo_page.page
    page.get_by_alt_text("Synthetic stele").wait_for()
    page.evaluate(PASTE_SCRIPT, list(poem_path.read_bytes()))
    demo_page.assert_pane_matches_api("dra-net", poem_path, read=True)
    page.get_by_text("Use the camera").click()
    page.locator("#camera").get_by_title("grant webcam access").click()
    expect(page.locator("#camera video")).to_have_js_property("readyState", 4)
    page.get_by_label("capture photo").click()
    expect(page.locator("#image-list button")).to_have_count(2)
