"""Check session isolation in the demo: twenty users upload different images of one name at once."""

import argparse
import time
from pathlib import Path

from benchmarks.browser import UPLOAD_INPUT_SELECTOR, open_demo_page, serve_app
from playwright.sync_api import FilePayload, Page, expect

import estampage
from estampage.datasets.label_set import read_labels

USER_COUNT = 20
TIMEOUT_MS = 300_000


def shows_result(page: Page, expected: estampage.Result) -> bool:
    """Return whether the first pane of `page` shows exactly the polygons of `expected`."""
    elements = page.locator(".pane").first.locator(".outlines polygon").all()
    shown_points = {element.get_attribute("points") for element in elements}
    expected_points = {
        " ".join(f"{x},{y}" for x, y in region.polygon) for region in expected.regions
    }
    return shown_points == expected_points


def main() -> None:
    """Print how many users got the result of their upload, and how long all results took."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path, help="a dataset from which to take the images")
    image_paths = [image.path for image in read_labels(parser.parse_args().labels)[:USER_COUNT]]
    detector = estampage.load(read=True)  # the reader drops regions that are not text
    expected_results = [detector.detect(image_path) for image_path in image_paths]
    with serve_app("demo") as demo:
        pages = [open_demo_page(demo) for _ in image_paths]
        start_time = time.perf_counter()
        for page, image_path in zip(pages, image_paths, strict=True):
            content = image_path.read_bytes()
            upload = FilePayload(name="photo.webp", mimeType="image/webp", buffer=content)
            page.locator(UPLOAD_INPUT_SELECTOR).set_input_files(upload)
        for page in pages:
            expect(page.locator(".pane + .pane")).to_contain_text("read by", timeout=TIMEOUT_MS)
            expect(page.locator("#messages progress")).to_have_count(0, timeout=TIMEOUT_MS)
        seconds = time.perf_counter() - start_time
        correct_count = sum(map(shows_result, pages, expected_results))
    print(f"{correct_count} of {len(pages)} users had their own result, all within {seconds:.1f} s")


if __name__ == "__main__":
    main()
