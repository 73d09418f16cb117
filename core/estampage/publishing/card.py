"""Builds a model's Hub repository: the model's files, and a card with its measured scores."""

import hashlib
import re
import shutil
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from estampage.errors import EstampageError
from estampage.evaluation.runs.record import READING_TASK, DatasetInfo, Metric, RunRecord
from estampage.evaluation.runs.store import StoredRun, find_runs
from estampage.files import compute_sha256
from estampage.models.config import WEIGHTS_FILE, ModelConfig, read_config
from estampage.models.registry import MODEL_FILES
from estampage.publishing.markdown import (
    CARD_FILE,
    escape_markdown,
    format_markdown_table,
    read_card,
    write_card,
)

# A section counts as generated only if it has exactly the generated form.
GENERATED_USAGE_PATTERN = re.compile(
    r"\n## Use\n\n```sh\nestampage detect INPUT --out DIR --[\w-]+ (?:\S*@main|MODEL_DIRECTORY)\n"
    r"```\n(?=\s*(?:\n#+ |\Z))"
)
GENERATED_SCORES_PATTERN = re.compile(
    r"\n## Scores\n\n(?:None has been measured\.\n"
    r"|In percent, from `estampage evaluate`\..*\n\n((?:\|.*\n)+))"
)
RESULTS_KEY = "model-index"  # the Hub's metadata key for evaluation results


@dataclass(frozen=True)
class _ScoreTable:
    """The metric columns of a card's score table, and the text above it."""

    metric_titles: dict[Metric, str]
    caption: str


_DETECTION_TABLE = _ScoreTable(
    {"precision": "Precision", "recall": "Recall", "f1": "F1", "ap": "AP"},
    "In percent, from `estampage evaluate`.",
)
_RECOGNITION_TABLE = _ScoreTable(
    {"cer": "CER", "word_accuracy": "Word accuracy"},
    "In percent, from `estampage evaluate`. The reader for each region is chosen by its script.",
)
_SIGN_TABLE = _ScoreTable(
    {"top1": "Top-1 accuracy", "top5": "Top-5 accuracy"},
    "In percent, from `estampage evaluate`. The boxes are the true ones.",
)


def build_model_repository(
    output_directory: Path,
    model_directory: Path,
    repository: str | None,
    run_directories: Sequence[Path],
) -> int:
    """Copy a model's files, and write its card with usage and scores appended.

    Args:
        output_directory: The directory to create.
        model_directory: The model. If it has a card, that text and metadata are kept.
        repository: The Hub repository, `owner/name`, for the usage example. With None, the
            example loads a local directory.
        run_directories: Directories of stored runs, in which to look for the model's scores.

    Returns:
        The number of datasets that the card has scores for.

    Raises:
        EstampageError: If the model's card or a stored run is invalid.
    """
    output_directory.mkdir(parents=True)
    for file_name in MODEL_FILES:
        if (model_directory / file_name).exists():
            shutil.copyfile(model_directory / file_name, output_directory / file_name)

    config = read_config(model_directory)
    records = find_model_records(model_directory, run_directories)
    reader_table = _SIGN_TABLE if config.family == "signs" else _RECOGNITION_TABLE
    table = _DETECTION_TABLE if config.is_detector else reader_table
    metadata, body = _read_authored_card(model_directory, config)
    if records:
        results = [_build_hub_result(record, config, table) for record in records]
        metadata.setdefault(RESULTS_KEY, []).append({"name": config.name, "results": results})
    model_argument = f"{repository}@main" if repository else "MODEL_DIRECTORY"
    command = f"estampage detect INPUT --out DIR {config.cli_option} {model_argument}"
    body += f"\n## Use\n\n```sh\n{command}\n```\n\n"
    body += f"## Scores\n\n{_format_scores(records, table)}"
    write_card(output_directory, metadata, body)
    return len(records)


def find_model_records(model_directory: Path, run_directories: Sequence[Path]) -> list[RunRecord]:
    """Find the stored runs that evaluate a model in isolation, with identical weights and config.

    Args:
        model_directory: The model.
        run_directories: Directories of stored runs. For a dataset, the last matching run is used.

    Returns:
        One record per dataset, sorted by dataset name.
    """
    config = read_config(model_directory)
    weights_sha256 = compute_sha256(model_directory / WEIGHTS_FILE)
    records_by_dataset = {}
    for run_directory in run_directories:
        for run_path in find_runs(run_directory):
            record = StoredRun.open(run_path).record
            if _uses_model(record, config, weights_sha256) and _is_isolated_run(record, config):
                records_by_dataset[record.dataset.name] = record
    return [records_by_dataset[name] for name in sorted(records_by_dataset)]


def _uses_model(record: RunRecord, config: ModelConfig, weights_sha256: str) -> bool:
    return any(
        network.sha256 == weights_sha256 and msgspec.convert(network.config, type(config)) == config
        for network in record.networks
    )


def _is_isolated_run(record: RunRecord, config: ModelConfig) -> bool:
    """A detector must run without reader or enhancer, and a reader on ground-truth regions."""
    if config.is_detector:
        return not record.reader and not record.is_enhanced
    return record.task == READING_TASK


def _read_authored_card(model_directory: Path, config: ModelConfig) -> tuple[dict[str, Any], str]:
    """Return the card's metadata and body, without what an earlier publication generated."""
    metadata: dict[str, Any] = {"library_name": "estampage"}
    if not (model_directory / CARD_FILE).exists():
        description = "An Estampage model"
        if config.detection_level:
            description += f" that finds {config.detection_level}s of text"
        return metadata, f"# {escape_markdown(config.name)}\n\n{description}.\n"
    authored_metadata, body = read_card(model_directory)
    metadata |= authored_metadata
    entries = metadata.pop(RESULTS_KEY, None) or []
    if not isinstance(entries, list):
        raise EstampageError(f"{model_directory / CARD_FILE}: `{RESULTS_KEY}` is not a list")
    body = body.rstrip("\n") + "\n"
    tables = "".join(GENERATED_SCORES_PATTERN.findall(body))
    if entries := [entry for entry in entries if not _is_generated_entry(entry, config, tables)]:
        metadata[RESULTS_KEY] = entries
    return metadata, GENERATED_SCORES_PATTERN.sub("", GENERATED_USAGE_PATTERN.sub("", body))


def _is_generated_entry(entry: object, config: ModelConfig, score_tables: str) -> bool:
    """Return whether a `model-index` entry has only datasets of the generated `score_tables`."""

    def is_in_tables(result: object) -> bool:
        match result:
            case {"dataset": {"name": str(dataset_name)}}:
                return f"| {escape_markdown(dataset_name)} " in score_tables
        return False

    match entry:
        case {"name": config.name, "results": [_, *_] as results}:
            return all(map(is_in_tables, results))
    return False


def _get_dataset_id(dataset_name: str) -> str:
    """Return an ASCII id, as the Hub requires. A hash suffix keeps non-ASCII names distinct."""
    decomposed_name = unicodedata.normalize("NFKD", dataset_name)
    dataset_id = re.sub(r"\W+", "-", decomposed_name.encode("ascii", "ignore").decode()).strip("-")
    if dataset_id and dataset_name.isascii():
        return dataset_id
    name_hash = hashlib.sha256(decomposed_name.encode()).hexdigest()[:8]
    return f"{dataset_id}-{name_hash}".lstrip("-")


def _build_hub_result(
    record: RunRecord, config: ModelConfig, table: _ScoreTable
) -> dict[str, object]:
    """Return a run's overall scores as an entry of the Hub's `model-index`."""
    dataset_id = _get_dataset_id(record.dataset.name)
    return {
        "task": {"type": config.pipeline_tag},
        "dataset": {"name": _format_dataset_name(record.dataset), "type": dataset_id},
        "metrics": [
            {"type": metric, "name": title, "value": record.get_overall_score(metric)}
            for metric, title in table.metric_titles.items()
        ],
    }


def _format_scores(records: Sequence[RunRecord], table: _ScoreTable) -> str:
    if not records:
        return "None has been measured.\n"
    headers = ["Set", "Scene", "Regions", *table.metric_titles.values()]
    rows = [
        [
            _format_dataset_name(record.dataset),
            score_row.scene,
            score_row.ground_truth_count,
            *(getattr(score_row, metric) for metric in table.metric_titles),
        ]
        for record in records
        for score_row in record.scores
    ]
    return f"{table.caption}\n\n{format_markdown_table(headers, rows)}"


def _format_dataset_name(dataset: DatasetInfo) -> str:
    return f"{dataset.name}, model-labelled" if dataset.is_model_labeled else dataset.name
