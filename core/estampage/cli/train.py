"""Fine-tune a model on your labels, or train from a recipe. The same command resumes a run."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path
from shlex import quote
from typing import TYPE_CHECKING

from estampage.cli.options import (
    add_data_option,
    add_label_format_option,
    add_level_option,
    parse_positive_float,
)
from estampage.datasets.label_set import LabelSet
from estampage.errors import EstampageError
from estampage.extras import require_extra
from estampage.files import to_printable_name
from estampage.training.reader_report import DEFAULT_MINUTES, READER_DIRECTORY

if TYPE_CHECKING:
    from estampage.training.fine_tuning import FineTuningPlan
    from estampage.training.reader_fine_tuning import ReaderPlan

FINE_TUNING_OPTIONS = ("model", "level", "minutes", "label_format", "read_with", "only")
CROP_FORMATS = {"crops", "lines"}  # their labels cover whole images, so they train no detector


def add_arguments(parser: ArgumentParser) -> None:
    """Add the arguments of `estampage train` to `parser`."""
    parser.add_argument(
        "input",
        type=Path,
        metavar="LABELS|RECIPE",
        help="a project, a directory of images and labels, a label file, or a YAML recipe",
    )
    parser.add_argument(
        "--out",
        type=Path,
        metavar="DIR",
        help="the run directory (default: runs/ and the input's name)",
    )
    parser.add_argument("--model", help="the detector to fine-tune (default: the level's best)")
    parser.add_argument(
        "--read-with",
        metavar="READER",
        help="the reader to fine-tune (default: the shipped one for the labels' script)",
    )
    parser.add_argument(
        "--only",
        choices=("detector", "reader"),
        help="fine-tune only this model (default: each that the labels can train)",
    )
    add_level_option(parser, "inferred from the labels")
    parser.add_argument(
        "--minutes",
        type=parse_positive_float,
        help=f"the time limit of each model (default: {DEFAULT_MINUTES})",
    )
    add_label_format_option(parser)
    add_data_option(parser)


def run_command(options: Namespace) -> int:
    """Train from the recipe, or fine-tune on the labels, in `options.input`. Returns 0."""
    require_extra("torch", "estampage train")
    from estampage.training.recipe import is_recipe

    run_directory = options.out or Path("runs", options.input.resolve().stem)
    if is_recipe(options.input):
        _print_usage("model", "--model", _train_from_recipe(options, run_directory))
    else:
        _fine_tune_models(options, run_directory)
    return 0


def _train_from_recipe(options: Namespace, run_directory: Path) -> Path:
    from estampage.training.recipe import read_recipe

    for option_name in FINE_TUNING_OPTIONS:
        if getattr(options, option_name):
            flag = f"--{option_name.replace('_', '-')}"
            raise EstampageError(f"{flag} applies only to labels, but {options.input} is a recipe")
    recipe = read_recipe(options.input)  # before PyTorch is imported, so that a typo fails fast

    from estampage.training.trainer import train_model

    return train_model(recipe, run_directory, options.data)


def _fine_tune_models(options: Namespace, run_directory: Path) -> None:
    """Plan both models before training either, so that invalid input fails at once."""
    from estampage.training.fine_tuning import plan_fine_tuning
    from estampage.training.signs.fine_tuning import plan_sign_fine_tuning, select_sign_model

    label_set = LabelSet(options.input, options.label_format, options.level)
    run_name = to_printable_name(run_directory.resolve().name)
    minutes = options.minutes or DEFAULT_MINUTES
    detector_plan = reader_plan = sign_plan = None
    if _should_train_detector(options, label_set):
        detector_plan = plan_fine_tuning(label_set, options.model, f"{run_name}-tuned", minutes)
    has_text_level = detector_plan is None or detector_plan.label_set.level != "character"
    if options.only != "detector" and (model := select_sign_model(label_set, options.read_with)):
        sign_plan = plan_sign_fine_tuning(label_set, model, f"{run_name}-signs", minutes)
    elif options.read_with or (options.only != "detector" and has_text_level):
        from estampage.training.reader_fine_tuning import TooFewLinesError, plan_reader_fine_tuning

        try:
            reader_plan = plan_reader_fine_tuning(
                label_set, options.read_with, f"{run_name}-reader", minutes
            )
        except TooFewLinesError as error:
            if options.read_with or not detector_plan:
                raise
            _print_once(f"The reader stays as it is: {error}.")
    if detector_plan:
        _print_usage("model", "--model", _fine_tune_detector(detector_plan, options, run_directory))
    if reader_plan:
        _fine_tune_reader(reader_plan, run_directory)
    if sign_plan:
        from estampage.cli.train_signs import fine_tune_signs

        if model_directory := fine_tune_signs(sign_plan, run_directory, _print_once):
            _print_usage("sign classifier", "--level character --read-with", model_directory)


def _should_train_detector(options: Namespace, label_set: LabelSet) -> bool:
    """Return whether to train a detector. Raises `EstampageError` for contradictory options."""
    from estampage.projects import is_project

    if options.only == "detector" and options.read_with:
        raise EstampageError("--read-with names a reader to fine-tune, but --only is detector")
    if options.only == "reader":
        reason = "--only is reader"
    elif is_project(label_set.path):
        reason = f"{label_set.path} is a project; export its checked pages as labels first"
    elif CROP_FORMATS.intersection(label_set.label_files.values()):
        reason = f"{label_set.path} has cropped lines or words"
    else:
        return True
    if options.model or options.only == "detector":
        raise EstampageError(f"cannot fine-tune a detector: {reason}")
    return False


def _fine_tune_reader(plan: "ReaderPlan", run_directory: Path) -> None:
    base_name = plan.recipe.initial_model
    summary = (
        f"Fine-tuning {base_name} to read, for up to {plan.recipe.schedule.max_minutes:g} minutes. "
        f"Lines to train on: {plan.training_line_count}. Held back: {plan.validation_line_count}."
    )
    if plan.other_script_count:
        summary += f" Left out, as another script: {plan.other_script_count}."
    if plan.new_characters:
        summary += f" New characters: {' '.join(plan.new_characters)}"
    _print_once(summary)
    candidate_directory = plan.train_model(run_directory)
    if not _is_main_process():
        return
    report = plan.keep_if_better(candidate_directory, run_directory)
    print(f"CER on the held-back lines: {report.base_cer} before, {report.tuned_cer} after.")
    if report.is_better:
        _print_usage("reader", "--read-with", run_directory / READER_DIRECTORY)
    else:
        print(f"That is no better, so keep {base_name}, or transcribe more lines.")


def _fine_tune_detector(plan: "FineTuningPlan", options: Namespace, run_directory: Path) -> Path:
    summary = (
        f"Fine-tuning {plan.recipe.initial_model} to find {plan.label_set.level}s, for "
        f"{plan.recipe.schedule.max_minutes:g} minutes. "
        f"Images to train on: {len(plan.training_images)}. "
        f"Held back: {len(plan.validation_images)}."
    )
    if plan.test_image_count:
        summary += f" Left out, as a test split: {plan.test_image_count}."
    _print_once(summary)

    from estampage.training.trainer import train_model

    model_directory = train_model(plan.recipe, run_directory, options.data)
    if not plan.validation_images:
        _print_once("With a single object, none can be held back, so there is no before and after.")
    elif _is_main_process():
        _compare_with_base_model(plan, model_directory, run_directory)
    return model_directory


def _compare_with_base_model(
    plan: "FineTuningPlan", model_directory: Path, run_directory: Path
) -> None:
    """Evaluate the base model and the fine-tuned one on the validation split, and print both."""
    from estampage.evaluation.report import format_table

    base_row = plan.evaluate_model(plan.base_model_directory, run_directory)
    tuned_row = plan.evaluate_model(model_directory, run_directory)
    print(format_table([base_row, tuned_row]))
    print(f"F1 on the held-back images: {base_row.f1} before, {tuned_row.f1} after.")
    if tuned_row.f1 <= base_row.f1:
        print(f"That is no better than {base_row.model}. Label more images, or keep that model.")
    runs_argument, data_argument = quote(str(run_directory)), quote(str(plan.label_set.directory))
    print(f"See its mistakes: estampage dashboard --runs {runs_argument} --data {data_argument}")


def _print_usage(noun: str, flag: str, model_directory: Path) -> None:
    arguments = f"INPUT --out DIR {flag} {quote(str(model_directory))}"
    _print_once(f"The {noun} is ready: estampage detect {arguments}")


def _print_once(message: str) -> None:
    """Print `message` in the main process only."""
    if _is_main_process():
        print(message, flush=True)


def _is_main_process() -> bool:
    return os.environ.get("RANK", "0") == "0"  # torchrun sets RANK
