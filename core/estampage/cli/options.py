"""Options and argument types that several commands share."""

import math
from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path

from estampage.formats.registry import LABEL_READERS
from estampage.inference.runtimes.base import DEVICES
from estampage.results import LEVELS


def add_device_option(parser: ArgumentParser) -> None:
    """Add `--device` to `parser`."""
    parser.add_argument(
        "--device",
        choices=DEVICES,
        default="auto",
        help="auto uses an NVIDIA GPU if PyTorch can run on it",
    )


def add_data_option(parser: ArgumentParser) -> None:
    """Add `--data`, the value of `$DATA` in recipes, to `parser`."""
    parser.add_argument(
        "--data",
        type=parse_existing_directory,
        default=Path(),
        metavar="DIR",
        help="the value of $DATA in the recipe (default: the current directory)",
    )


def add_label_format_option(parser: ArgumentParser) -> None:
    """Add `--label-format` to `parser`."""
    parser.add_argument(
        "--label-format",
        choices=LABEL_READERS,
        help="the label format to read, if a directory has several",
    )


def add_runs_option(parser: ArgumentParser, help_text: str) -> None:
    """Add `--runs`, a repeatable directory of stored runs.

    Args:
        parser: The command's parser.
        help_text: What the command does with the runs.
    """
    parser.add_argument(
        "--runs",
        action="append",
        default=[],
        type=parse_existing_directory,
        metavar="DIR",
        help=help_text,
    )


def add_images_option(parser: ArgumentParser, help_text: str) -> None:
    """Add the repeatable `--images DIR` to `parser`, with `help_text` as its description."""
    parser.add_argument(
        "--images",
        action="append",
        default=[],
        type=parse_existing_directory,
        metavar="DIR",
        help=help_text,
    )


def add_level_option(parser: ArgumentParser, default_description: str) -> None:
    """Add `--level`, which parses as None if it is omitted.

    Args:
        parser: The command's parser.
        default_description: How the command chooses the level in that case, for the help text.
    """
    parser.add_argument(
        "--level", choices=LEVELS, help=f"what to detect (default: {default_description})"
    )


def add_enhance_options(parser: ArgumentParser) -> None:
    """Add `--enhance` and `--enhance-with`. Both set `enhance`: to True, or to the weights."""
    parser.add_argument(
        "--enhance",
        action="store_true",
        help="sharpen blurry scans first, with the shipped restoration model",
    )
    parser.add_argument(
        "--enhance-with",
        dest="enhance",
        default=False,
        metavar="WEIGHTS",
        help="sharpen with other weights, such as Real-ESRGAN's: a file or a Hub repository",
    )


def add_read_options(parser: ArgumentParser) -> None:
    """Add `--read` and `--read-with` to `parser`."""
    parser.add_argument(
        "--read", action="store_true", help="also read the text, with the shipped reader"
    )
    parser.add_argument(
        "--read-with",
        metavar="READER",
        help="read with another reader: pp-ocr for modern print, or a model directory",
    )


def parse_existing_directory(value: str) -> Path:
    """Return `value` as a path. Raises `ArgumentTypeError` unless it is a directory."""
    path = Path(value)
    if not path.is_dir():
        raise ArgumentTypeError(f"{value} is not a directory")
    return path


def parse_non_negative_int(value: str) -> int:
    """Return `value` as an integer. Raises `ArgumentTypeError` unless it has only digits."""
    if not value.isdecimal():
        raise ArgumentTypeError(f"{value} is not a whole number")
    return int(value)


def parse_positive_float(value: str) -> float:
    """Return `value` as a float. Raises `ArgumentTypeError` unless it is finite and above zero."""
    try:
        number = float(value)
    except ValueError:
        raise ArgumentTypeError(f"{value} is not a number") from None
    if not 0 < number < math.inf:
        raise ArgumentTypeError(f"{value} is not above zero")
    return number
