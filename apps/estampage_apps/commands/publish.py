"""Push a model, the demo or the dashboard to the Hugging Face Hub. Each is private by default."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from estampage.cli.options import add_runs_option, parse_existing_directory
from estampage.errors import EstampageError
from estampage.extras import require_extra
from estampage.files import require_empty_directory
from estampage.models.config import read_config
from estampage.models.download import REPOSITORY_PATTERN
from estampage.models.registry import locate_model
from estampage.resources import CHECKPOINTS_DIRECTORY, RESULTS_DIRECTORY

if TYPE_CHECKING:
    from estampage.publishing.upload import Upload

UNPUBLISHED_MODEL_NAME = "model"  # the demo's name for a MODEL that has no --to repository


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the arguments of `estampage publish` on `parser`."""
    parser.add_argument("model", nargs="?", metavar="MODEL", help="a shipped model or a directory")
    for option, help_text in (
        ("--to", "the model's repository"),
        ("--demo", "the demo's Space"),
        ("--dashboard", "the dashboard's Space"),
    ):
        parser.add_argument(option, type=_parse_repository, metavar="OWNER/NAME", help=help_text)
    add_runs_option(parser, "stored runs, for the model card and the dashboard")
    parser.add_argument(
        "--data",
        type=parse_existing_directory,
        metavar="DIR",
        help="labeled datasets whose openly licensed images the Spaces show",
    )
    parser.add_argument("--public", action="store_true", help="make the repositories public")
    parser.add_argument("--zero-gpu", action="store_true", help="host the demo on ZeroGPU")
    parser.add_argument("--overwrite", action="store_true", help="replace a repository's files")
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="only build the repositories here, and push nothing"
    )


def run_command(options: Namespace) -> int:
    """Build the requested repositories, and push them unless `--out` is given.

    Args:
        options: The parsed arguments.

    Returns:
        0.

    Raises:
        EstampageError: If the options are inconsistent, the `torch` extra is missing, the model
            does not load, `--out` is not empty, or the upload fails.
    """
    _validate_options(options)
    require_extra("torch", "estampage publish")
    if options.out:
        require_empty_directory(options.out)
        uploads = _build_uploads(options, options.out)
        print("Built:", *(upload.directory for upload in uploads))
        return 0

    from estampage.publishing.upload import push_to_hub

    with TemporaryDirectory() as build_directory:
        urls = push_to_hub(
            _build_uploads(options, Path(build_directory)),
            public=options.public,
            overwrite=options.overwrite,
            zero_gpu=options.zero_gpu,
        )
    print("Public:" if options.public else "Private:", *urls)
    return 0


def _parse_repository(value: str) -> str:
    if not re.fullmatch(REPOSITORY_PATTERN, value, re.ASCII):
        raise ArgumentTypeError(
            f"{value} is not of the form OWNER/NAME, in ASCII letters, digits, '-', '_' and '.'"
        )
    return value


def _validate_options(options: Namespace) -> None:
    if not (options.to or options.demo or options.dashboard):
        raise EstampageError("no repository is given; use --to, --demo or --dashboard")
    if options.to and not options.model:
        raise EstampageError("--to needs a MODEL")
    if options.demo and options.demo == options.dashboard:
        raise EstampageError(
            f"--demo and --dashboard are both {options.demo}; they need separate Spaces"
        )


def _build_uploads(options: Namespace, build_directory: Path) -> list["Upload"]:
    """Build each requested repository in a subdirectory of `build_directory`."""
    from estampage.models.checkpoint import load_network
    from estampage.publishing.card import build_model_repository
    from estampage.publishing.upload import Upload
    from estampage.training.fine_tuning import SCORES_DIRECTORY

    uploads = []
    run_directories = list(options.runs)
    demo_model_directory = None
    if options.model:
        model_directory = locate_model(options.model)
        load_network(model_directory)  # raises if the weights do not match the configuration
        run_directories.append(model_directory.resolve().parent / SCORES_DIRECTORY)
        name = options.to.partition("/")[2] if options.to else UNPUBLISHED_MODEL_NAME
        built_directory = build_directory / "model" / name
        dataset_count = build_model_repository(
            built_directory,
            model_directory,
            options.to,
            [RESULTS_DIRECTORY, *run_directories],
        )
        is_shipped = model_directory.parent == CHECKPOINTS_DIRECTORY
        if not is_shipped and read_config(model_directory).is_detector:
            demo_model_directory = built_directory
        if options.to:
            print(f"Sets with scores on the card: {dataset_count}.")
            uploads.append(Upload(built_directory, options.to))
    return uploads + _build_spaces(options, build_directory, run_directories, demo_model_directory)


def _build_spaces(
    options: Namespace,
    build_directory: Path,
    run_directories: list[Path],
    demo_model_directory: Path | None,
) -> list["Upload"]:
    from estampage.evaluation.runs.store import StoredRun, find_runs
    from estampage.publishing.open_images import find_open_excerpts
    from estampage.publishing.upload import Upload
    from estampage_apps.spaces.builder import build_dashboard_space, build_demo_space

    excerpts = []
    if options.data:
        evaluated_datasets = [
            StoredRun.open(run_path).record.dataset
            for run_directory in (RESULTS_DIRECTORY, *run_directories)
            for run_path in find_runs(run_directory)
        ]
        excerpts = find_open_excerpts(evaluated_datasets, options.data)

    uploads = []
    if options.demo:
        space_directory = build_directory / "demo"
        image_count = build_demo_space(space_directory, demo_model_directory, excerpts)
        print(f"Open images in the demo: {image_count}.")
        uploads.append(Upload(space_directory, options.demo, "gradio"))
    if options.dashboard:
        space_directory = build_directory / "dashboard"
        image_count = build_dashboard_space(space_directory, run_directories, excerpts)
        print(f"Open images in the dashboard: {image_count}.")
        uploads.append(Upload(space_directory, options.dashboard, "docker"))
    return uploads
