"""Regenerate stored runs in place from their records. An ablation run is trained again."""

import argparse
import subprocess
import sys
import tempfile
from importlib.resources import files
from pathlib import Path

from estampage import cli
from estampage.evaluation.runs.label_lookup import find_dataset_labels
from estampage.evaluation.runs.record import REFERENCE_VARIANT, AblationInfo
from estampage.evaluation.runs.store import StoredRun
from estampage.inference.recognition.pp_ocr import PP_OCR_NAME
from estampage.models.registry import SIGN_MODELS
from estampage.resources import RESULTS_DIRECTORY

KRAKEN_MODEL = "kraken"
KRAKEN_SCRIPT = Path(__file__).with_name("kraken_lines.py")
STUDIES_DIRECTORY = Path(__file__).parents[1] / "training" / "ablations"


def build_ablate_arguments(
    ablation: AblationInfo, data_directory: Path, temporary_directory: Path
) -> list[str]:
    """Return the `estampage` arguments that train and score one variant of a study.

    Args:
        ablation: The run's role in its study.
        data_directory: The value of `$DATA`.
        temporary_directory: Where the variant trains.
    """
    is_reference = ablation.variant == REFERENCE_VARIANT
    trial_name = f"seed-{ablation.index}" if is_reference else ablation.variant
    return [
        "ablate",
        str(STUDIES_DIRECTORY / f"{ablation.study}.yaml"),
        f"--only={trial_name}",
        f"--data={data_directory}",
        f"--out={temporary_directory}",
    ]


def prepare_evaluate_arguments(
    run: StoredRun, data_directories: list[Path], kraken_python: str, temporary_directory: Path
) -> list[str]:
    """Return the `estampage` arguments that repeat an evaluation, running kraken first if needed.

    Args:
        run: The run to repeat.
        data_directories: Where to look for its labels, besides the shipped samples.
        kraken_python: An interpreter that has kraken. Only kraken's run uses it.
        temporary_directory: Where kraken's predictions are written.

    Raises:
        SystemExit: If the run's labels are not found.
    """
    record = run.record
    labels = find_dataset_labels(record.dataset, [RESULTS_DIRECTORY / "samples", *data_directories])
    if not labels or labels.is_edited:
        sys.exit(
            f"--data does not contain the {record.dataset.file} that {run.directory} was scored on"
        )
    labels_path = labels.source.path
    arguments = ["evaluate", str(labels_path)]
    if record.dataset.is_page_text:
        arguments.append("--pages")
    if record.dataset.is_model_labeled:
        arguments.append("--model-labelled")
    if record.model == KRAKEN_MODEL:
        predictions_path = temporary_directory / f"{KRAKEN_MODEL}.json"
        subprocess.run([kraken_python, KRAKEN_SCRIPT, labels_path, predictions_path], check=True)
        return [*arguments, f"--predictions={predictions_path}"]
    if record.reader == PP_OCR_NAME:
        # The stored runs use the copy of PP-OCR that RapidOCR bundles.
        models_directory = Path(str(files("rapidocr") / "models"))
        (graph_path,) = models_directory.glob(f"{record.networks[-1].name}.onnx")
        arguments.append(f"--read-with={graph_path}")
    elif record.reader in SIGN_MODELS.values():
        arguments.append(f"--read-with={record.reader}")
    elif record.reader:
        arguments.append("--read")
    return [*arguments, f"--model={record.model}"]


def main() -> None:
    """Regenerate each run on the command line, and stop at the first that fails."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="+", type=Path, metavar="RUN")
    parser.add_argument(
        "--data",
        required=True,
        action="append",
        type=Path,
        help="a directory of datasets; repeatable. An ablation trains on the first",
    )
    parser.add_argument("--kraken", metavar="PYTHON", help="an interpreter that has kraken")
    options = parser.parse_args()
    runs = [StoredRun.open(run_directory) for run_directory in options.runs]
    if not options.kraken and any(run.record.model == KRAKEN_MODEL for run in runs):
        parser.error("kraken's run needs --kraken")
    for run in runs:
        with tempfile.TemporaryDirectory() as temporary_name:
            temporary_directory = Path(temporary_name)
            if ablation := run.record.ablation:
                arguments = build_ablate_arguments(ablation, options.data[0], temporary_directory)
            else:
                arguments = prepare_evaluate_arguments(
                    run, options.data, options.kraken, temporary_directory
                )
            exit_code = cli.main([*arguments, f"--store={run.directory.parent}", "--overwrite"])
        if exit_code:
            sys.exit(exit_code)


if __name__ == "__main__":
    main()
