"""Time the dashboard in Chromium, in seconds, with ten runs on copies of the synthetic samples."""

import argparse
import json
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import msgspec
import pandas as pd
import pyarrow as pa
from benchmarks.browser import SERVER_URL, serve_app
from benchmarks.measurement import read_peak_megabytes
from playwright.sync_api import Page, expect
from pyarrow import parquet

from estampage.datasets.label_set import LabelSet, read_labels
from estampage.evaluation.runner import describe_dataset
from estampage.evaluation.runs.store import CASES_FILE, IMAGES_FILE, RECORD_FILE, StoredRun
from estampage.files import write_json
from estampage.formats.coco import write_coco
from estampage.resources import RESULTS_DIRECTORY

RUN_COUNT = 10
TIMEOUT_MS = 120_000
SAMPLES_DIRECTORY = RESULTS_DIRECTORY / "samples"
TEMPLATE_RUN_DIRECTORY = RESULTS_DIRECTORY / "runs" / "samples-line-test--dra-net--attention-reader"
RENDER_ID_SCRIPT = "document.querySelector('#rendered-view')?.dataset.renderId"


def write_large_dataset(output_directory: Path, image_count: int) -> tuple[LabelSet, int]:
    """Write a dataset that repeats the samples, through numbered symbolic links.

    Args:
        output_directory: An existing directory for the links and the label file.
        image_count: The dataset's size. It is rounded down to a multiple of the sample count.

    Returns:
        The dataset, and the number of copies of the samples in it.
    """
    samples = read_labels(SAMPLES_DIRECTORY / "line-test.json")
    copy_count = image_count // len(samples)
    images = []
    for copy_index in range(copy_count):
        link = output_directory / str(copy_index)
        link.symlink_to(SAMPLES_DIRECTORY)
        images += [replace(sample, path=link / "images" / sample.path.name) for sample in samples]
    labels_path = output_directory / "large.json"
    write_coco(labels_path, images, "line")
    return LabelSet(labels_path), copy_count


def write_large_runs(output_directory: Path, label_set: LabelSet, copy_count: int) -> None:
    """Write `RUN_COUNT` stored runs that repeat the rows of a run on the samples.

    Args:
        output_directory: The parent directory of the runs.
        label_set: The dataset from `write_large_dataset`.
        copy_count: The number of copies of the samples in it.
    """
    template = StoredRun.open(TEMPLATE_RUN_DIRECTORY)
    images = template.images
    cases = parquet.read_table(template.directory / CASES_FILE)
    repeated_images = pd.concat(
        images.assign(file=f"{index}/" + images.file, group=f"{index}/" + images.group)
        for index in range(copy_count)
    )
    repeated_cases = pa.concat_tables(
        cases.set_column(0, "image", pa.array(template.cases.image + index * len(images)))
        for index in range(copy_count)
    )
    dataset = describe_dataset(label_set, "line")
    for index in range(RUN_COUNT):
        run_directory = output_directory / str(index)
        record = msgspec.structs.replace(
            template.record, model=f"model-{index}", reader=None, dataset=dataset
        )
        write_json(run_directory / RECORD_FILE, record)
        repeated_images.to_parquet(run_directory / IMAGES_FILE, index=False)
        parquet.write_table(repeated_cases, run_directory / CASES_FILE)


def time_interactions(page: Page) -> dict[str, float]:
    """Click through the dashboard once, so that no response is cached.

    Args:
        page: A blank browser page.

    Returns:
        The seconds from each action until its result is rendered, by step name.
    """
    seconds_by_step = {}
    page.set_default_timeout(TIMEOUT_MS)

    def time_step(name: str, action: Callable[[], object], selector: str, text: str = "") -> None:
        previous_id = page.evaluate(RENDER_ID_SCRIPT) or ""
        start_time = time.perf_counter()
        action()
        page.wait_for_function(f"id => ({RENDER_ID_SCRIPT} ?? id) !== id", arg=previous_id)
        page.locator(selector).filter(has_text=text).first.wait_for()
        seconds_by_step[name] = round(time.perf_counter() - start_time, 2)
        expect(page.get_by_test_id("stException")).to_have_count(0)

    def time_selection(name: str, label: str, option: str, selector: str) -> None:
        time_step(name, lambda: page.get_by_label(label).select_option(option), selector, option)

    score_links = page.locator(".scores a")
    size_button = page.get_by_role("radio", name="size")
    time_step("first page", lambda: page.goto(SERVER_URL), ".scores", f"model-{RUN_COUNT - 1}")
    time_step("a score's scenes", score_links.first.click, ".scores", "stone")
    time_step("filter: by size", size_button.click, ".scores", "under 16 px")
    time_selection("filter: another model", "Model", "model-1", ".scores")
    time_selection("filter: a second model", "Compare with", "model-2", ".scores")
    time_step("a score's gallery", score_links.nth(2).click, ".gallery img")
    time_selection("filter: scene", "Scene", "couplet", ".gallery a:first-child")
    time_step("a case", page.locator(".gallery a").first.click, ".imagelayer image")
    time_step("misread lines", page.get_by_role("link", name="Reading").click, ".line img")
    time_step("a confusion's lines", score_links.first.click, ".line mark.selected")
    time_step("filter: cutoff", lambda: page.get_by_label("Accept lines").press("PageUp"), "#count")
    return seconds_by_step


def main() -> None:
    """Print the time of each step and the server's peak memory as JSON."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=10_000, help="the size of the dataset")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as data_directory:
        runs_directory = Path(data_directory, "runs")
        label_set, copy_count = write_large_dataset(Path(data_directory), options.images)
        write_large_runs(runs_directory, label_set, copy_count)
        with serve_app("dashboard", f"--runs={runs_directory}", f"--data={data_directory}") as app:
            report = time_interactions(app.browser.new_page())
            report["peak MB"] = read_peak_megabytes(app.server_process_id)
    print(json.dumps(report, indent=2))


if __name__ == "__main__":
    main()
