"""Train and evaluate each variant of an ablation study. The same command resumes a study."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from estampage.cli.options import add_data_option
from estampage.errors import EstampageError
from estampage.extras import require_extra


def add_arguments(parser: ArgumentParser) -> None:
    """Add the arguments of `estampage ablate` to `parser`."""
    parser.add_argument("study", type=Path, metavar="STUDY", help="a YAML file")
    add_data_option(parser)
    parser.add_argument(
        "--store", required=True, type=Path, metavar="DIR", help="the directory for evaluation runs"
    )
    parser.add_argument(
        "--out",
        type=Path,
        metavar="DIR",
        help="the directory for training runs (default: runs/ablations/STUDY)",
    )
    parser.add_argument(
        "--only",
        action="append",
        metavar="NAME",
        help="only this variant or seed-N; repeatable",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace stored evaluation runs")


def run_command(options: Namespace) -> int:
    """Run the selected trials of `options.study` and print their scores. Returns 0."""
    require_extra("torch", "estampage ablate")
    from estampage.training.ablation import read_study

    study, trials = read_study(options.study)
    trial_names = [trial.name for trial in trials]
    selected_names = set(options.only or trial_names)
    if unknown_names := selected_names - set(trial_names):
        raise EstampageError(
            f"--only: no variant {min(unknown_names)!r}; choose from {', '.join(trial_names)}"
        )

    from estampage.evaluation.report import format_table
    from estampage.training.ablation_runner import run_trial

    training_directory = options.out or Path("runs", "ablations", options.study.stem)
    rows = []
    for trial in trials:
        if trial.name in selected_names:
            rows += run_trial(
                study,
                trial,
                data_directory=options.data,
                training_directory=training_directory,
                store_directory=options.store,
                overwrite=options.overwrite,
            )
    print(format_table(rows))
    return 0
