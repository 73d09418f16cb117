"""Convert a project or result files, with their corrections, to other formats. No model runs."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from msgspec.structs import replace
from tqdm import tqdm

from estampage.batch.export import plan_export
from estampage.cli.options import add_images_option
from estampage.datasets.accession_table import apply_accession_table
from estampage.errors import EstampageError
from estampage.files import compute_sha256
from estampage.formats.export import check_output_paths, write_output
from estampage.formats.iiif import PLACEHOLDER_BASE_URL
from estampage.formats.registry import EXPORT_FORMATS, get_output_format
from estampage.imaging.paths import split_page_path
from estampage.projects import is_project, iterate_results, open_project
from estampage.results import PageResult


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the arguments of `estampage export` on `parser`."""
    parser.add_argument(
        "results", type=Path, metavar="RESULTS", help="a project, or a directory of result files"
    )
    parser.add_argument(
        "--out", required=True, type=Path, metavar="DIR", help="the output directory"
    )
    parser.add_argument(
        "--format",
        required=True,
        action="append",
        choices=EXPORT_FORMATS,
        help="the output format; repeat it for several",
    )
    parser.add_argument(
        "--accessions",
        type=Path,
        metavar="CSV",
        help="a table of image names and accession numbers",
    )
    add_images_option(parser, "the directory of the images of result files (default: RESULTS)")
    parser.add_argument(
        "--include-images", action="store_true", help="also copy the images to the output directory"
    )
    parser.add_argument(
        "--iiif-base",
        default=PLACEHOLDER_BASE_URL,
        metavar="URL",
        help="the base URL of your IIIF canvases",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace existing outputs")


def run_command(options: Namespace) -> int:
    """Write every output, and print a summary.

    Args:
        options: The parsed arguments.

    Returns:
        0, or 1 if any output could not be written.

    Raises:
        EstampageError: Before anything is written, if the results or the accession table are
            invalid, or if an output exists without `--overwrite` or would replace an input.
    """
    formats = [get_output_format(name, options.iiif_base) for name in dict.fromkeys(options.format)]
    pages = _read_pages(options.results, options.images)
    if options.accessions:
        pages = apply_accession_table(options.accessions, pages)
    if any(output_format.can_reopen for output_format in formats):
        pages = _add_image_digests(pages)
    outputs = plan_export(pages, formats, options.out, include_images=options.include_images)
    input_paths = [split_page_path(page.path)[0] for page in pages if page.path]
    check_output_paths(
        [options.out / output.name for output in outputs],
        [*input_paths, *filter(None, [options.accessions])],
        overwrite=options.overwrite,
    )
    written_count = 0
    for output in tqdm(outputs, unit="file", disable=None):
        try:
            write_output(options.out / output.name, output.encode())
            written_count += 1
        except (EstampageError, OSError) as error:
            tqdm.write(f"estampage: {output.name} was not written: {error}", file=sys.stderr)
    if written_count < len(outputs) and not all(page.path for page in pages):
        print("estampage: --images gives the directory of missing images", file=sys.stderr)
    print(
        f"Images: {len(pages)}. Outputs written: {written_count} of {len(outputs)}.",
        f"Results: {options.out}",
    )
    return int(written_count < len(outputs))


def _read_pages(source: Path, image_directories: Sequence[Path]) -> list[PageResult]:
    """Read the results, and report the images of a project that have none."""
    pages = [
        PageResult(stored.result, stored.image_path)
        for stored in iterate_results(source, image_directories)
    ]
    if is_project(source):
        with open_project(source, create=False) as project:
            if (omitted_count := len(project.list_images()) - len(pages)) > 0:
                print(f"estampage: images without a result: {omitted_count}", file=sys.stderr)
    return pages


def _add_image_digests(pages: Sequence[PageResult]) -> list[PageResult]:
    """Set each missing `image_sha256` from the image's file, if that was found."""
    hash_file = cache(compute_sha256)
    completed_pages = []
    for page in pages:
        digest = page.result.image_sha256
        if digest is None and page.path:
            digest = hash_file(split_page_path(page.path)[0])
        completed_pages.append(PageResult(replace(page.result, image_sha256=digest), page.path))
    return completed_pages
