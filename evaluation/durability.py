"""Type edits in Chromium while the demo is killed with SIGKILL at random moments.

After each kill, the project on disk must hold every edit that the page has shown as saved. After
the last restart, it must hold all edits. The exit status is 1 if any is missing.
"""

import argparse
import random
import sys
import threading
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from subprocess import Popen
from tempfile import TemporaryDirectory

from benchmarks.browser import find_free_port, launch_browser, start_server
from benchmarks.demo_project import build_demo_project
from playwright.sync_api import Page

from estampage.projects import iterate_results

LINE_COUNT = 4
MAX_PAUSE_MS = 30  # between edits
MAX_KILL_DELAY_SECONDS = 0.1  # after an edit starts, so a kill can interrupt any part of its save
OFFLINE_EDIT_COUNT = 3  # per kill
FIELD_SELECTOR = "#result-viewer textarea"
# Records the fields' text whenever the indicator reads "saved", also directly after a keystroke.
OBSERVER_SCRIPT = """(indicator) => {
    const root = indicator.getRootNode();
    const recordText = () => {
        if (indicator.dataset.state !== "saved") return;
        window.savedText = [...root.querySelectorAll("textarea")].map((f) => f.value).join(" ");
    };
    new MutationObserver(recordText).observe(indicator, { attributes: true });
    document.addEventListener("input", recordText);
    recordText();
}"""


def type_edits(page: Page, edit_count: int, rng: random.Random) -> Iterator[None]:
    """On each iteration, append a unique marker such as `#7` to a random line."""
    for edit_index in range(edit_count):
        page.locator(FIELD_SELECTOR).nth(rng.randrange(LINE_COUNT)).focus()
        page.keyboard.press("Control+End")
        page.keyboard.insert_text(f" #{edit_index}")
        page.wait_for_timeout(rng.uniform(0, MAX_PAUSE_MS))
        yield


def find_markers(text: str) -> set[str]:
    """Return the edits' markers in `text`."""
    return {word for word in text.split() if word.startswith("#")}


def read_stored_markers(project_directory: Path) -> set[str]:
    """Return the markers in the project on disk."""
    (stored,) = iterate_results(project_directory)
    return find_markers(" ".join(region.text or "" for region in stored.result.regions))


def kill_during_edits(
    server: Popen[str], edits: Iterator[None], edit_count: int, rng: random.Random
) -> None:
    """Type `edit_count` edits, and kill the server shortly before the last ones."""
    list(islice(edits, edit_count - OFFLINE_EDIT_COUNT))
    threading.Timer(rng.uniform(0, MAX_KILL_DELAY_SECONDS), server.kill).start()
    list(islice(edits, OFFLINE_EDIT_COUNT - 1))
    server.wait()
    next(edits)


def count_lost_edits(directory: Path, edit_count: int, kill_count: int, seed: int) -> int:
    """Run the check on the project in `directory`, and print one line per kill."""
    rng, port = random.Random(seed), find_free_port()
    lost_markers: set[str] = set()
    with launch_browser() as browser:
        page = browser.new_page()
        page.set_default_timeout(120_000)
        edits = type_edits(page, edit_count, rng)
        for kill_index in range(kill_count + 1):
            with start_server("demo", f"--project={directory}", port=port) as server:
                if kill_index == 0:
                    page.goto(f"http://127.0.0.1:{port}")
                    page.get_by_role("tab", name="Transcribe").click()
                    page.locator(FIELD_SELECTOR).first.wait_for()
                    page.locator("#save-status").evaluate(OBSERVER_SCRIPT)
                if kill_index == kill_count:
                    list(edits)
                page.locator("#save-status[data-state=saved]").wait_for()
                if kill_index < kill_count:
                    kill_during_edits(server, edits, edit_count // kill_count, rng)
                    page.locator("[data-state=unsaved] [data-notice=offline]").wait_for()
            shown_markers = find_markers(page.evaluate("window.savedText"))
            stored_markers = read_stored_markers(directory)
            lost_markers |= shown_markers - stored_markers
            event = f"kill {kill_index + 1}" if kill_index < kill_count else "end"
            print(f"{event}: {len(shown_markers)} shown as saved, {len(stored_markers)} stored")
    return len(lost_markers | ({f"#{index}" for index in range(edit_count)} - stored_markers))


def main() -> int:
    """Print the number of lost edits, and return the exit status."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edits", type=int, default=200)
    parser.add_argument("--kills", type=int, default=5)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with TemporaryDirectory() as directory:
        build_demo_project(Path(directory), image_count=1, line_count=LINE_COUNT)
        lost_count = count_lost_edits(Path(directory), options.edits, options.kills, options.seed)
    print(f"{options.edits} edits, {options.kills} kills, {lost_count} lost")
    return int(lost_count > 0)


if __name__ == "__main__":
    sys.exit(main())
