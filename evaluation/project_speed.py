"""Time the demo in Chromium on a project of 1,000 pages of 25 lines.

Opening is timed from the navigation until the first image's regions are painted, with the server
already running. Moving is timed in the transcription view, from the click on "Next image" until
that page's text is painted, and until its first line image is too.
"""

import argparse
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.browser import find_free_port, launch_browser, start_server
from benchmarks.demo_project import build_demo_project
from benchmarks.measurement import print_table_row
from playwright.sync_api import Browser

LINE_COUNT = 25
OPEN_COUNT = 3
MOVE_COUNT = 10
PAUSE_MS = 500  # before each move
# Defines `waitForPaint(predicate)`, which resolves to `performance.now()` one frame after the
# predicate first holds for the viewer's shadow root.
TIMING_SCRIPT = """
window.waitForPaint = async (predicate) => {
    const getRoot = () => [...document.querySelectorAll("#result-viewer *")]
        .find((node) => node.shadowRoot)?.shadowRoot;
    while (!(getRoot() && predicate(getRoot()))) await new Promise(requestAnimationFrame);
    await new Promise(requestAnimationFrame);
    return performance.now();
};
window.openTime = waitForPaint((root) => root.querySelector(".outlines polygon"));
"""
MOVE_SCRIPT = """async (button, imageName) => {
    const startTime = performance.now();
    button.click();
    const textTime = await waitForPaint((root) => root.querySelector("#view").textContent
        .includes(imageName) && root.querySelector("textarea").value);
    const imageTime = await waitForPaint((root) => root.querySelector(".line-image img[src]"));
    return [textTime - startTime, imageTime - startTime];
}"""
COLLECTION_SCRIPT = """async (tab) => {
    const startTime = performance.now();
    tab.click();
    return (await waitForPaint((root) => root.querySelector(".image-card img[src]"))) - startTime;
}"""


def time_browser(browser: Browser, url: str) -> dict[str, list[float]]:
    """Return each action's times, in milliseconds. Each opening has an empty browser cache."""
    open_times = []
    for _ in range(OPEN_COUNT):
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.add_init_script(TIMING_SCRIPT)
        page.goto(url)
        open_times.append(page.evaluate("window.openTime"))
        if len(open_times) < OPEN_COUNT:
            page.close()
    page.get_by_role("tab", name="Transcribe").click()
    next_button = page.get_by_role("button", name="Next image", exact=True)
    move_times = []
    for page_number in range(2, 2 + MOVE_COUNT):
        page.wait_for_timeout(PAUSE_MS)
        move_times.append(next_button.evaluate(MOVE_SCRIPT, f"page-{page_number:04}.jpg"))
    text_times, image_times = map(list, zip(*move_times, strict=True))
    collection_time = page.get_by_role("tab", name="Collection").evaluate(COLLECTION_SCRIPT)
    return {
        "Open the project": open_times,
        "Next image: text": text_times,
        "Next image: line images": image_times,
        "Show the collection's first thumbnail": [collection_time],
    }


def main() -> None:
    """Print a Markdown table of the times."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=1000)
    options = parser.parse_args()
    port = find_free_port()
    with TemporaryDirectory() as directory:
        build_demo_project(Path(directory), options.images, LINE_COUNT)
        with start_server("demo", f"--project={directory}", port=port), launch_browser() as browser:
            times = time_browser(browser, f"http://127.0.0.1:{port}")
    print_table_row("Action", "Median", "Maximum")
    print_table_row(*["---"] * 3)
    for action, milliseconds in times.items():
        print_table_row(action, f"{median(milliseconds):.0f} ms", f"{max(milliseconds):.0f} ms")


if __name__ == "__main__":
    main()
