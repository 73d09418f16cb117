"""Page-level CER, in which missed lines, false lines and wrong order count as errors."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import msgspec
from tqdm import tqdm

from estampage.annotations import LabeledImage
from estampage.datasets.label_set import LabelSet
from estampage.errors import EstampageError
from estampage.evaluation.job_builder import EvaluationOptions, ModelLoader, build_run_record
from estampage.evaluation.page_labels import (
    TranscriptionSet,
    is_fully_transcribed,
    merge_page_labels,
)
from estampage.evaluation.report import PageScoreRow
from estampage.evaluation.runner import describe_dataset, resolve_run_directories
from estampage.evaluation.runs.record import (
    GROUND_TRUTH_MODEL,
    TRANSCRIPTIONS_SUFFIX,
    DatasetInfo,
)
from estampage.evaluation.runs.store import write_page_run
from estampage.evaluation.scoring import evaluate_image
from estampage.files import to_printable_name
from estampage.metrics.text import TextCounts
from estampage.models.registry import DEFAULT_MODELS, DEFAULT_READER


class PageDataset(NamedTuple):
    """Pages with one label each, their root directory, and their identity in a stored run."""

    pages: list[LabeledImage]
    directory: Path
    info: DatasetInfo


def evaluate_page_text(
    paths: Sequence[Path],
    options: EvaluationOptions,
    store_directory: Path | None = None,
    *,
    overwrite: bool = False,
) -> list[PageScoreRow]:
    """Detect and recognize whole pages, and compare their text with their transcriptions.

    Args:
        paths: One entry per dataset, as `read_page_dataset` takes it.
        options: The models to evaluate. The reader defaults to `DEFAULT_READER`.
        store_directory: The parent of the run directories. None stores nothing.
        overwrite: Whether to replace stored runs of the same name.

    Returns:
        One row per dataset and model.

    Raises:
        EstampageError: A dataset, a model or an image cannot be loaded, a model is `truth`, or a
            run directory must not be replaced.
    """
    if GROUND_TRUTH_MODEL in options.model_names:
        raise EstampageError(f"--pages scores detection too, so it takes no {GROUND_TRUTH_MODEL!r}")
    datasets = {path: read_page_dataset(path, options) for path in paths}
    loader = ModelLoader(replace(options, reader_name=options.reader_name or DEFAULT_READER))
    level = options.level or "line"
    model_names = options.model_names or [DEFAULT_MODELS[level]]
    models = {name: loader.load_model(name, level, ()) for name in model_names}
    jobs = [(path, name) for path in datasets for name in models]
    records = [
        build_run_record(name, models[name], datasets[path].info, options) for path, name in jobs
    ]
    run_directories = resolve_run_directories(records, store_directory, overwrite=overwrite)
    rows = []
    for (path, name), record, run_directory in zip(jobs, records, run_directories, strict=True):
        pages = tqdm(datasets[path].pages, unit="page", leave=False, disable=None)
        evaluations = [evaluate_image(models[name].detector, page) for page in pages]
        counts = sum((evaluation.page_text_counts for evaluation in evaluations), TextCounts())
        row = PageScoreRow(
            dataset=_get_short_name(path),
            model=record.model,
            reader=record.reader or "",
            page_count=len(evaluations),
            character_count=counts.character_count,
            page_cer=round(100 * float(counts.cer), 1),
        )
        if run_directory:
            record = msgspec.structs.replace(record, page_score=row)
            write_page_run(run_directory, record, evaluations, datasets[path].directory)
        rows.append(row)
    return rows


def read_page_dataset(path: Path, options: EvaluationOptions) -> PageDataset:
    """Read the whole text of each page of a dataset.

    Args:
        path: A directory with a plain `NAME.txt` beside each image, or labels in reading order.
            Of labeled pages, only those whose every region is transcribed are returned.
        options: Its `label_format` and `is_model_labeled` apply.

    Raises:
        EstampageError: An image lacks its `.txt`, a file is invalid, or no page is transcribed.
    """
    transcriptions = TranscriptionSet(path) if path.is_dir() and not options.label_format else None
    if transcriptions and transcriptions.is_plain_text:
        pages = [load_page() for load_page in transcriptions.get_image_loaders().values()]
        info = DatasetInfo(
            _get_short_name(path) + TRANSCRIPTIONS_SUFFIX, transcriptions.sha256, "line"
        )
        directory = path
    else:
        label_set = LabelSet(path, options.label_format)
        images = list(filter(is_fully_transcribed, label_set.read()))
        if not any(image.labels for image in images):
            raise EstampageError(f"{path}: no page has a transcription for each of its regions")
        pages = list(map(merge_page_labels, images))
        info, directory = describe_dataset(label_set, "line"), label_set.directory
    info = msgspec.structs.replace(
        info, is_model_labeled=options.is_model_labeled, is_page_text=True
    )
    return PageDataset(pages, directory, info)


def _get_short_name(path: Path) -> str:
    return to_printable_name("/".join(path.resolve().parts[-2:]))
