"""Measure each feature's time and peak memory in Python, on the command line and in the browser.

The demo runs two models. The last column is its time divided by the sum of the command line's
times for the same two models.
"""

import argparse
import time
import timeit
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory, mkdtemp

from benchmarks.browser import UPLOAD_INPUT_SELECTOR, RunningApp, open_demo_page, serve_app
from benchmarks.features import FEATURES, KEYWORD, Feature
from benchmarks.measurement import (
    DETECT_COMMAND,
    Measurement,
    aggregate_measurements,
    measure_detection,
    print_table_row,
    read_peak_megabytes,
)
from playwright.sync_api import Page

import estampage
from estampage.imaging.loading import list_pages
from estampage.models.registry import DEFAULT_MODELS
from estampage_apps.demo.comparison import BASELINE_MODELS

DEFAULT_REPEAT_COUNT = 3
UI_UPDATE_DELAY_MS = 300
# These scripts wait for DOM changes. That is more precise than Playwright's waiting, and unlike
# polling on every frame it takes no CPU time from the server.
FIND_VIEWER_SCRIPT = """
    const viewer = [...document.querySelectorAll("#result-viewer *")]
        .find(element => element.shadowRoot).shadowRoot;
    const waitForChange = () => new Promise(resolve => {
        const observer = new MutationObserver(() => resolve(observer.disconnect()));
        observer.observe(viewer, { childList: true, subtree: true });
    });
"""
WAIT_FOR_RESULTS_SCRIPT = f"""async ([resultSelector, listedImageCount]) => {{
    {FIND_VIEWER_SCRIPT}
    const count = selector => viewer.querySelectorAll(selector).length;
    const isDone = () => count(resultSelector) && !count("progress")
        && count("#image-list button") == listedImageCount;
    while (!isDone()) await waitForChange();
    await new Promise(requestAnimationFrame);
}}"""
WAIT_FOR_REDRAW_SCRIPT = f"""async () => {{
    {FIND_VIEWER_SCRIPT}
    const pane = viewer.querySelector(".pane");
    while (pane.isConnected || viewer.querySelector("progress")) await waitForChange();
}}"""


def measure_python_api(feature: Feature, input_paths: list[Path], repeat_count: int) -> Measurement:
    """Measure a feature through the Python API, with the models already loaded.

    Call this in a new process, so that the peak memory is the feature's alone.

    Args:
        feature: The case to run.
        input_paths: Its input files.
        repeat_count: The number of runs.

    Returns:
        The median time, and this process's peak memory.
    """
    detector = estampage.load(level=feature.level, read=feature.read, enhance=feature.enhance)
    page_paths = _list_all_pages(input_paths)
    results = [detector.detect(path) for path in page_paths] if feature.is_search else []

    def detect_and_export() -> None:
        with TemporaryDirectory() as output_directory:
            for page_path in page_paths:
                image = estampage.load_image(page_path)
                output_path = Path(output_directory, page_path.name)
                result = detector.detect(image)
                estampage.export(result, output_path, feature.format_name, image=image)

    def search_results() -> None:
        keywords = estampage.Keywords([KEYWORD])
        for result in results:
            keywords.review(result)

    benchmark = search_results if feature.is_search else detect_and_export
    seconds = timeit.repeat(benchmark, number=1, repeat=repeat_count)
    return Measurement(median(seconds), read_peak_megabytes())


def measure_command_line(
    feature: Feature, input_paths: list[Path], model: str, repeat_count: int
) -> Measurement:
    """Measure a feature through `estampage detect`, including start-up.

    Args:
        feature: The case to run.
        input_paths: Its input files.
        model: The detector's name.
        repeat_count: The number of runs.

    Returns:
        The median time and the highest peak memory.
    """
    command = [*DETECT_COMMAND, f"--model={model}", f"--format={feature.format_name}"]
    expected_file_count = len(_list_all_pages(input_paths))
    if feature.read:
        command.append("--read")
    if feature.enhance:
        command.append("--enhance")
    if feature.is_search:
        keywords_path = input_paths[0].with_name("keywords.txt")
        keywords_path.write_text(KEYWORD, encoding="utf-8")
        command.append(f"--keywords={keywords_path}")
        expected_file_count += 1  # the table of keyword hits
    return aggregate_measurements(
        [measure_detection(command, input_paths, expected_file_count) for _ in range(repeat_count)]
    )


def time_browser(demo: RunningApp, feature: Feature, input_paths: list[Path]) -> float:
    """Time a feature in a new session of the demo.

    Args:
        demo: The running demo.
        feature: The case to run.
        input_paths: Its input files.

    Returns:
        The seconds from the upload until two models' results are shown, or until the download
        is complete. For a search, the seconds from the click until the results are redrawn.
    """
    page_count = len(_list_all_pages(input_paths))
    listed_image_count = page_count if page_count > 1 else 0  # a single image has no list
    result_selector = ".pane + .pane li" if feature.read else ".pane + .pane svg"
    with open_demo_page(demo) as page:
        _select_demo_options(page, feature)
        start_time = time.perf_counter()
        page.locator(UPLOAD_INPUT_SELECTOR).set_input_files(input_paths)
        page.evaluate(WAIT_FOR_RESULTS_SCRIPT, [result_selector, listed_image_count])
        if feature.format_name != "json":
            page.get_by_label("Download as").select_option(feature.format_name)
            with page.expect_download() as download:
                page.locator("#downloads button:visible").last.click()
            download.value.path()  # blocks until the download is complete
        if feature.is_search:
            page.get_by_role("textbox", name="Keywords").fill(KEYWORD)
            page.wait_for_timeout(UI_UPDATE_DELAY_MS)
            start_time = time.perf_counter()
            page.get_by_role("button", name="Mark the keywords").dispatch_event("click")
            page.evaluate(WAIT_FOR_REDRAW_SCRIPT)
        return time.perf_counter() - start_time


def benchmark_feature(feature: Feature, temporary_directory: Path, repeat_count: int) -> None:
    """Print a table row for each size of `feature`, writing its inputs to `temporary_directory`."""
    # Each task gets a new process. Inputs are generated there too, because a child's peak memory
    # starts at its parent's.
    with get_context("spawn").Pool(1, maxtasksperchild=1) as pool, serve_app("demo") as demo:
        for size in feature.workload.sizes:
            input_directory = Path(mkdtemp(dir=temporary_directory))
            input_paths = pool.apply(feature.write_inputs, (size, input_directory))
            browser_seconds = median(
                time_browser(demo, feature, input_paths) for _ in range(repeat_count)
            )
            default_model = DEFAULT_MODELS[feature.level]
            default_run, baseline_run = (
                measure_command_line(feature, input_paths, model, repeat_count)
                for model in (default_model, BASELINE_MODELS[default_model])
            )
            time_ratio = browser_seconds / (default_run.seconds + baseline_run.seconds)
            print_table_row(
                feature.name,
                f"{size} {feature.workload.unit}",
                pool.apply(measure_python_api, (feature, input_paths, repeat_count)),
                default_run,
                Measurement(browser_seconds, read_peak_megabytes(demo.server_process_id)),
                f"{time_ratio:.2f}",
            )


def _list_all_pages(input_paths: list[Path]) -> list[Path]:
    return [page_path for path in input_paths for page_path in list_pages(path)]


def _select_demo_options(page: Page, feature: Feature) -> None:
    page.get_by_label(f"{feature.level.capitalize()}s", exact=True).check()
    page.get_by_text("More options").click()
    page.wait_for_timeout(UI_UPDATE_DELAY_MS)
    page.get_by_label("Read the text").click()
    page.get_by_role("option").nth(1 if feature.read else 0).click()  # the first is no reader
    page.get_by_label("Sharpen").set_checked(feature.enhance)
    page.wait_for_timeout(UI_UPDATE_DELAY_MS)


def main() -> None:
    """Benchmark the features that are named on the command line, or all of them."""
    parser = argparse.ArgumentParser(description=__doc__)
    feature_names = [feature.name for feature in FEATURES]
    parser.add_argument(
        "names", nargs="*", choices=feature_names, metavar="FEATURE", help="default: all"
    )
    parser.add_argument(
        "--repeat", type=int, default=DEFAULT_REPEAT_COUNT, help="runs per median (default: 3)"
    )
    arguments = parser.parse_args()
    print_table_row("Feature", "Input", "Python", "Command line", "Browser", "Time ratio")
    with TemporaryDirectory() as temporary_directory:
        for feature in FEATURES:
            if not arguments.names or feature.name in arguments.names:
                benchmark_feature(feature, Path(temporary_directory), arguments.repeat)


if __name__ == "__main__":
    main()
