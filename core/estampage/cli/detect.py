"""Detect lines, words or characters in images, read them, and write a result per image."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from estampage.batch.collection import CollectionRun
from estampage.batch.jobs import JobResult, JobRunner, plan_jobs
from estampage.batch.journal import open_journal
from estampage.batch.legacy_journal import find_legacy_journal
from estampage.batch.local_runner import run_jobs_locally
from estampage.batch.progress import print_above_progress, track_progress
from estampage.batch.ray_runner import run_jobs_on_ray
from estampage.batch.settings import ModelSettings, RunSettings, identify_model
from estampage.cli.options import (
    add_device_option,
    add_enhance_options,
    add_level_option,
    add_read_options,
)
from estampage.formats.iiif import PLACEHOLDER_BASE_URL
from estampage.formats.keyword_list import read_keywords
from estampage.formats.registry import (
    FORMATS_REQUIRING_TEXT,
    HITS_FORMAT,
    OUTPUT_FORMATS,
    OVERLAY_FORMAT,
    OutputFormat,
    get_output_format,
)
from estampage.inference.detector import infer_level, load
from estampage.inference.recognition.reader import SCRIPTS
from estampage.keywords import Keywords
from estampage.layout.options import LAYOUTS
from estampage.models.registry import DEFAULT_MODELS, DEFAULT_READER, DEFAULT_RESTORER, locate_model
from estampage.results import DIRECTIONS, Level

DEFAULT_FORMAT = "json"
MAX_LISTED_CONFLICTS = 5


@dataclass
class _Totals:
    """Counts over the images that were processed without an error."""

    image_count: int = 0
    region_count: int = 0
    hit_count: int = 0


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the arguments of `estampage detect` on `parser`."""
    parser.add_argument(
        "inputs",
        nargs="+",
        metavar="INPUT",
        help="an image, a PDF, a directory, or an IIIF manifest",
    )
    parser.add_argument(
        "--out", required=True, type=Path, metavar="DIR", help="the output directory"
    )
    add_level_option(parser, "the model's level, or else line")
    parser.add_argument(
        "--model",
        help="a shipped model, a directory or OWNER/NAME[@REVISION] (default: the level's best)",
    )
    add_read_options(parser)
    parser.add_argument(
        "--direction", choices=DIRECTIONS, help="the direction of all text (default: automatic)"
    )
    parser.add_argument(
        "--script", choices=SCRIPTS, help="read all text in this script (default: automatic)"
    )
    parser.add_argument(
        "--layout", choices=LAYOUTS, help="the layout of every page (default: automatic)"
    )
    parser.add_argument(
        "--keywords", type=Path, metavar="FILE", help="read, and list where these keywords occur"
    )
    add_enhance_options(parser)
    add_device_option(parser)
    parser.add_argument(
        "--format",
        action="append",
        choices=OUTPUT_FORMATS,
        help=f"the output format; repeat it for several (default: {DEFAULT_FORMAT})",
    )
    parser.add_argument(
        "--iiif-base",
        default=PLACEHOLDER_BASE_URL,
        metavar="URL",
        help="the base URL of your IIIF canvases",
    )
    parser.add_argument("--overlay", action="store_true", help="also draw the result on each image")
    parser.add_argument(
        "--overwrite",
        action="store_true",
        help="also replace edited files, unknown files and another model's results",
    )
    parser.add_argument("--ray", metavar="ADDRESS", help="run on this Ray cluster, such as auto")


def run_command(options: Namespace) -> int:
    """Process every input, and print a summary.

    Args:
        options: The parsed arguments.

    Returns:
        0 if every output is up to date, or 1 if any failed or was not replaced.

    Raises:
        EstampageError: If the inputs hold no image, a model or the keyword list cannot be loaded,
            another run is using the output directory, or its content requires `--overwrite`.
    """
    options.level = infer_level(options.level, options.script)
    format_names = list(dict.fromkeys(options.format or [DEFAULT_FORMAT]))
    plan = plan_jobs(options.inputs, options.out, _select_output_formats(options, format_names))
    keywords = read_keywords(options.keywords) if options.keywords else None
    requires_text = any(name in FORMATS_REQUIRING_TEXT for name in format_names)
    reader_name = options.read_with or (
        DEFAULT_READER if options.read or options.script or keywords or requires_text else None
    )
    runner, level = _create_runner(options, reader_name, keywords)

    job_count = len(plan.jobs)
    with open_journal(options.out, _get_run_settings(options, reader_name, keywords)) as journal:
        collection = CollectionRun(plan, journal, overwrite=options.overwrite)
        if legacy_path := find_legacy_journal(options.out, vars(options), options.keywords):
            collection.import_legacy_journal(legacy_path)
        with closing(collection.run_jobs(runner)) as job_results:
            totals = _report_progress(job_results, job_count)
    for message in collection.errors + _summarize_conflicts(list(collection.conflicts.values())):
        print(f"estampage: {message}", file=sys.stderr)
    summary = [
        f"Images done: {totals.image_count} of {job_count}.",
        f"{level.capitalize()}s found: {totals.region_count}.",
    ]
    if options.keywords:
        summary.append(f"Keyword hits: {totals.hit_count}.")
    print(*summary, f"Results: {options.out}")
    has_failures = collection.errors or collection.conflicts or totals.image_count < job_count
    return 1 if has_failures else 0


def _select_output_formats(options: Namespace, format_names: list[str]) -> list[OutputFormat]:
    formats: list[OutputFormat] = []
    if options.overlay:
        formats.append(OVERLAY_FORMAT)
    if options.keywords:
        formats.append(HITS_FORMAT)
    return formats + [get_output_format(name, options.iiif_base) for name in format_names]


def _get_run_settings(
    options: Namespace, reader_name: str | None, keywords: Keywords | None
) -> RunSettings:
    detector_name = options.model or DEFAULT_MODELS[options.level or "line"]
    enhancer_name = DEFAULT_RESTORER if options.enhance is True else options.enhance
    models = ModelSettings(
        detector=identify_model(locate_model(detector_name, options.level)),
        reader=identify_model(reader_name) if reader_name else None,
        enhancer=identify_model(enhancer_name) if enhancer_name else None,
        direction=options.direction,
        script=options.script,
        layout=options.layout,
    )
    return RunSettings(models, tuple(keywords.patterns) if keywords else None)


def _create_runner(
    options: Namespace, reader_name: str | None, keywords: Keywords | None
) -> tuple[JobRunner, Level]:
    """Load the models. Returns the job runner and the level that it detects."""
    load_detector = partial(
        load,
        options.model,
        level=options.level,
        device=options.device,
        enhance=options.enhance,
        read=reader_name or False,
        direction=options.direction,
        script=options.script,
        layout=options.layout,
        keywords=keywords,
    )
    if options.ray:
        # Each worker loads a detector. This one validates the options on a driver without a GPU.
        level = load_detector(device="cpu").config.level
        return partial(run_jobs_on_ray, options.ray, load_detector, device=options.device), level
    detector = load_detector()
    return partial(run_jobs_locally, detector), detector.config.level


def _summarize_conflicts(messages: list[str]) -> list[str]:
    if not messages:
        return []
    summary = f"existing files left unchanged: {len(messages)}; --overwrite replaces them"
    return [*messages[:MAX_LISTED_CONFLICTS], summary]


def _report_progress(job_results: Iterable[JobResult], job_count: int) -> _Totals:
    """Consume `job_results` under a progress bar, printing errors and keyword hits."""
    totals = _Totals()
    for job_result in track_progress(job_results, job_count, unit="image"):
        result = job_result.result
        if result is None or job_result.error:
            print_above_progress(f"estampage: {job_result.error}", sys.stderr)
            continue
        totals.image_count += 1
        totals.region_count += len(result.regions)
        if result.hits:
            totals.hit_count += len(result.hits)
            keywords = ", ".join(hit.keyword for hit in result.hits)
            print_above_progress(f"{result.image}: {keywords}", sys.stdout)
    return totals
