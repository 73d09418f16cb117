"""Evaluate text detection, reading order and recognition on labeled images, per scene."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from estampage.cli.options import (
    add_device_option,
    add_enhance_options,
    add_label_format_option,
    add_level_option,
    add_read_options,
)
from estampage.errors import EstampageError
from estampage.models.registry import DEFAULT_READER


def add_arguments(parser: ArgumentParser) -> None:
    """Add the arguments of `estampage evaluate` to `parser`."""
    parser.add_argument(
        "labels",
        nargs="+",
        type=Path,
        metavar="LABELS",
        help="a label file, a directory of labels and images, or a .tsv of cropped words",
    )
    parser.add_argument(
        "--model",
        action="append",
        default=[],
        help="a shipped model, a model directory, rapidocr, rapidocr:UNCLIP_RATIO, or truth for "
        "the labels' polygons; repeat it to compare (default: the level's best model)",
    )
    parser.add_argument(
        "--predictions",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="also evaluate another tool's COCO file, under the file's name",
    )
    parser.add_argument(
        "--pages",
        action="store_true",
        help="score each page's whole text; LABELS may be images with a NAME.txt beside each",
    )
    add_label_format_option(parser)
    add_level_option(parser, "the name of the labels' category, or else line")
    add_read_options(parser)
    add_enhance_options(parser)
    add_device_option(parser)
    parser.add_argument("--out", type=Path, metavar="FILE", help="also save the scores as JSON")
    parser.add_argument(
        "--store", type=Path, metavar="DIR", help="also store each run here, for the dashboard"
    )
    parser.add_argument(
        "--model-labelled",
        action="store_true",
        help="record in the runs that a model made the labels",
    )
    parser.add_argument(
        "--overwrite", action="store_true", help="replace the --out file and stored runs"
    )


def run_command(options: Namespace) -> int:
    """Evaluate the models and print a table of scores.

    Args:
        options: The parsed arguments.

    Returns:
        The exit code, 0.

    Raises:
        EstampageError: An input is invalid, or an output exists without `--overwrite`.
    """
    from estampage.evaluation.job_builder import EvaluationOptions, build_evaluation_jobs
    from estampage.evaluation.page_text import evaluate_page_text
    from estampage.evaluation.report import PageScoreRow, ScoreRow, format_table, write_report
    from estampage.evaluation.runner import run_evaluation_jobs

    if options.predictions and len(options.labels) > 1:
        raise EstampageError(f"--predictions needs a single label file, not {len(options.labels)}")
    if options.pages and options.predictions:
        raise EstampageError("--pages does not take --predictions")
    if options.out and options.out.exists() and not options.overwrite:
        raise EstampageError(f"{options.out} exists; --overwrite replaces it")
    evaluation_options = EvaluationOptions(
        model_names=options.model,
        prediction_paths=options.predictions,
        reader_name=options.read_with or (DEFAULT_READER if options.read else None),
        label_format=options.label_format,
        level=options.level,
        enhance=options.enhance,
        device=options.device,
        is_model_labeled=options.model_labelled,
        include_provenance=options.store is not None,
    )
    rows: list[ScoreRow] | list[PageScoreRow]
    if options.pages:
        rows = evaluate_page_text(
            options.labels, evaluation_options, options.store, overwrite=options.overwrite
        )
    else:
        jobs = build_evaluation_jobs(options.labels, evaluation_options)
        rows = run_evaluation_jobs(jobs, options.store, overwrite=options.overwrite)
    print(format_table(rows, PageScoreRow if options.pages else ScoreRow))
    if options.out:
        write_report(options.out, rows)
    return 0
