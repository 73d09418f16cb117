"""Builds the directories of the two Spaces. Each has a copy of the source in the wheel's layout."""

import shutil
from collections.abc import Sequence
from importlib.metadata import requires, version
from importlib.resources import files
from pathlib import Path
from typing import Any

from estampage.annotations import LabeledImage
from estampage.evaluation.runs.store import find_runs
from estampage.publishing.markdown import format_markdown_table, write_card
from estampage.publishing.open_images import DatasetExcerpt, write_examples, write_excerpts
from estampage.resources import CHECKPOINTS_DIRECTORY, RESULTS_DIRECTORY

TEMPLATES_DIRECTORY = Path(__file__).with_name("templates")
DEMO_PYTHON_VERSION = "3.12"  # ZeroGPU offers only 3.10 and 3.12
DASHBOARD_PORT = 7860  # must match PORT in the Dockerfile
# Each Space adds only the package data that it needs, and neither publishes anything.
EXCLUDED_DIRECTORIES = ("__pycache__", "checkpoints", "results", "publishing", "spaces")


def build_demo_space(
    output_directory: Path, model_directory: Path | None, excerpts: Sequence[DatasetExcerpt]
) -> int:
    """Build the demo as a Gradio Space.

    Args:
        output_directory: The directory to create.
        model_directory: A detector to offer in addition to the shipped models, or None.
        excerpts: The openly licensed images from which examples are selected.

    Returns:
        The number of images that were included from `excerpts`.
    """
    _copy_source(output_directory, "demo", extra_requirements=["spaces"])
    shutil.copytree(CHECKPOINTS_DIRECTORY, output_directory / "estampage" / "checkpoints")
    if model_directory:
        shutil.copytree(model_directory, output_directory / "models" / model_directory.name)
    examples = write_examples(output_directory / "examples", excerpts)
    metadata = {
        "title": "Estampage",
        "sdk": "gradio",
        "sdk_version": version("gradio"),
        "python_version": DEMO_PYTHON_VERSION,
        "app_file": "app.py",
    }
    summary = "Finds and reads text on heritage objects."
    _write_space_card(output_directory, metadata, summary, examples)
    return len(examples)


def build_dashboard_space(
    output_directory: Path, run_directories: Sequence[Path], excerpts: Sequence[DatasetExcerpt]
) -> int:
    """Build the dashboard as a Docker Space.

    Args:
        output_directory: The directory to create.
        run_directories: Directories of stored runs to show in addition to the shipped runs.
        excerpts: The openly licensed images on which failures are drawn.

    Returns:
        The number of images that were included from `excerpts`.
    """
    _copy_source(output_directory, "dashboard")
    shutil.copytree(RESULTS_DIRECTORY, output_directory / "estampage" / "results")
    run_paths = [path for directory in run_directories for path in find_runs(directory)]
    for index, run_path in enumerate(run_paths):
        shutil.copytree(run_path, output_directory / "runs" / str(index))
    write_excerpts(output_directory / "data", excerpts)
    images = [image for excerpt in excerpts for image in excerpt.images]
    metadata = {"title": "Estampage dashboard", "sdk": "docker", "app_port": DASHBOARD_PORT}
    summary = "Scores, ablations and failures of Estampage's models."
    _write_space_card(output_directory, metadata, summary, images)
    return len(images)


def _copy_source(
    output_directory: Path, template_name: str, extra_requirements: Sequence[str] = ()
) -> None:
    """Copy a template and both packages, and list the dependencies outside of any extra."""
    ignore = shutil.ignore_patterns(*EXCLUDED_DIRECTORIES)
    shutil.copytree(TEMPLATES_DIRECTORY / template_name, output_directory, ignore=ignore)
    for package in ("estampage", "estampage_apps"):
        shutil.copytree(str(files(package)), output_directory / package, ignore=ignore)
    requirements = [line for line in requires("estampage") or () if "extra ==" not in line]
    requirements += extra_requirements
    (output_directory / "requirements.txt").write_text("\n".join(requirements) + "\n")


def _write_space_card(
    output_directory: Path, metadata: dict[str, Any], summary: str, images: Sequence[LabeledImage]
) -> None:
    body = f"# {metadata['title']}\n\n{summary} The code is under Apache-2.0.\n"
    if images:
        rows = [(image.path.name, image.credit) for image in images]
        body += "\n## Images\n\nThey may be resized copies.\n\n"
        body += format_markdown_table(["File", "Credit"], rows)
    write_card(output_directory, metadata, body)
