"""Read the empty lines of PAGE or ALTO files, and write copies that have the text."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path

from tqdm import tqdm

from estampage.cli.options import add_device_option, parse_existing_directory
from estampage.datasets.format_detection import detect_label_format
from estampage.datasets.image_index import ImageIndex, find_stored_file
from estampage.errors import EstampageError
from estampage.files import list_visible_files, normalize_file_name, write_atomically
from estampage.formats.export import check_output_paths
from estampage.formats.label_record import LabelRecord
from estampage.imaging.paths import DOCUMENT_SUFFIXES, find_images, make_page_path, split_page_path
from estampage.inference.reader_loading import load_reader
from estampage.inference.recognition.reader import SCRIPTS
from estampage.models.registry import DEFAULT_READER
from estampage.projects.line_filling import fill_lines
from estampage.results import DIRECTIONS


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the arguments of `estampage fill` on `parser`."""
    parser.add_argument(
        "inputs",
        nargs="+",
        type=Path,
        metavar="INPUT",
        help="a PAGE or ALTO file, or a directory of them",
    )
    parser.add_argument(
        "--out", required=True, type=Path, metavar="DIR", help="the output directory"
    )
    parser.add_argument(
        "--images",
        type=parse_existing_directory,
        metavar="DIR",
        help="the directory of the images (default: that of INPUT)",
    )
    parser.add_argument(
        "--read-with",
        default=DEFAULT_READER,
        metavar="READER",
        help="read with another reader: pp-ocr for modern print, or a model directory",
    )
    parser.add_argument(
        "--script", choices=SCRIPTS, help="the script of all text (default: automatic)"
    )
    parser.add_argument(
        "--direction", choices=DIRECTIONS, help="the direction of all text (default: automatic)"
    )
    add_device_option(parser)
    parser.add_argument("--overwrite", action="store_true", help="replace existing outputs")


def run_command(options: Namespace) -> int:
    """Fill every file, and print a summary.

    Args:
        options: The parsed arguments.

    Returns:
        0, or 1 if any file could not be filled.

    Raises:
        EstampageError: Before anything is written, if the inputs have no PAGE or ALTO file or two
            of the same name, if an output exists without `--overwrite`, or if the reader cannot be
            loaded.
    """
    files = _list_layout_files(options.inputs)
    output_paths = {path: options.out / path.relative_to(root) for path, root in files.items()}
    if len(set(map(normalize_file_name, output_paths.values()))) < len(output_paths):
        raise EstampageError("two inputs have the same name; give their common directory instead")
    check_output_paths(list(output_paths.values()), overwrite=options.overwrite)
    reader = load_reader(options.read_with, options.device)
    read_text = partial(
        reader.read_missing_text, direction=options.direction, script=options.script
    )
    get_image_index = cache(lambda root: ImageIndex(find_images(root, DOCUMENT_SUFFIXES)))

    def find_image(record: LabelRecord) -> Path:
        stored_path, page_number = split_page_path(record.label_path.parent / record.image_path)
        if not options.images and (path := find_stored_file(stored_path)):
            return make_page_path(path, page_number) if page_number else path
        return get_image_index(options.images or files[record.label_path]).find_image(record)

    file_count, line_count = 0, 0
    for path, output_path in tqdm(output_paths.items(), unit="file", disable=None):
        try:
            content, filled_count = fill_lines(path, find_image, read_text)
            write_atomically(output_path, content)
        except (EstampageError, OSError, ValueError) as error:
            tqdm.write(f"estampage: {error}", file=sys.stderr)
        else:
            file_count += 1
            line_count += filled_count
    print(
        f"Files done: {file_count} of {len(files)}. Lines filled: {line_count}.",
        f"Results: {options.out}",
    )
    return int(file_count < len(files))


def _list_layout_files(inputs: Sequence[Path]) -> dict[Path, Path]:
    """Map each file to the directory to which its output's name is relative."""
    files = {path: root for input_path in inputs for path, root in _expand_input(input_path)}
    if not files:
        raise EstampageError(f"no PAGE or ALTO files in {', '.join(map(str, inputs))}")
    return files


def _expand_input(input_path: Path) -> Iterator[tuple[Path, Path]]:
    if not input_path.is_dir():
        yield input_path, input_path.parent
        return
    for path in list_visible_files(input_path):
        if path.suffix.lower() == ".xml" and detect_label_format(path):
            yield path, input_path
