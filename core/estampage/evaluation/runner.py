"""Running evaluation jobs, each one model on one dataset, and storing their runs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
from tqdm import tqdm

from estampage.annotations import LabeledImage
from estampage.datasets.label_set import LabelSet
from estampage.errors import EstampageError
from estampage.evaluation.report import ScoreRow, build_score_row
from estampage.evaluation.runs.record import ANY_LABEL_FORMAT, DatasetInfo, RunRecord
from estampage.evaluation.runs.store import RECORD_FILE, get_run_name, restore_run_backup, write_run
from estampage.evaluation.scoring import (
    SceneMetrics,
    SupportsDetect,
    evaluate_image,
    group_by_scene,
)
from estampage.files import to_printable_name
from estampage.imaging.loading import load_image
from estampage.inference.detector import Detector
from estampage.results import Level


@dataclass(frozen=True)
class EvaluationJob:
    """One model to evaluate on one dataset.

    Attributes:
        label_set: The source of the labels. A stored run's image paths are relative to it.
        images: The images to evaluate: all of `label_set`, or a subset.
        detector: The model or baseline.
        record: The run's metadata, without scores.
        is_timed: False if the time that `detector` takes is not inference time.
    """

    label_set: LabelSet
    images: Sequence[LabeledImage]
    detector: SupportsDetect
    record: RunRecord
    is_timed: bool = True

    def evaluate(self, run_directory: Path | None = None) -> list[SceneMetrics]:
        """Evaluate every image, with a progress bar on a terminal.

        Args:
            run_directory: Where to store the run, replacing any that is there. None stores nothing.

        Returns:
            The metrics over all images, then those of each scene if there are several.

        Raises:
            EstampageError: An image cannot be read, or its size differs from that in its labels.
        """
        record = self.record
        # Stored runs keep low-score regions for their curves. Baselines do not provide any.
        low_score_detector = None
        if run_directory and isinstance(self.detector, Detector):
            low_score_detector = replace(self.detector, reader=None)
            threshold = self.detector.config.decoding.min_score
            record = msgspec.structs.replace(record, threshold=threshold)

        description = f"{record.title} on {record.dataset.name}"
        evaluations = []
        for image in tqdm(self.images, description, unit="image", leave=False, disable=None):
            evaluation = evaluate_image(self.detector, image)
            if low_score_detector:  # a second pass, so that it is not timed
                inspection = low_score_detector.inspect(load_image(image.path), "")
                evaluation = replace(evaluation, low_score_regions=inspection.low_score_regions)
            if not self.is_timed:
                evaluation = replace(evaluation, seconds=None)
            evaluations.append(evaluation)

        scene_metrics = group_by_scene(evaluations)
        if run_directory:
            write_run(run_directory, record, scene_metrics, self.label_set.directory)
        return scene_metrics


def run_evaluation_jobs(
    jobs: Sequence[EvaluationJob], store_directory: Path | None = None, *, overwrite: bool = False
) -> list[ScoreRow]:
    """Run jobs in order, after checking that all of their runs can be stored.

    Args:
        jobs: The jobs to run.
        store_directory: The parent of the run directories. None stores nothing.
        overwrite: Whether to replace stored runs of the same name.

    Returns:
        One row per job and scene.

    Raises:
        EstampageError: Two runs have the same name, or a run directory must not be replaced.
    """
    records = [job.record for job in jobs]
    run_directories = resolve_run_directories(records, store_directory, overwrite=overwrite)
    return [
        build_score_row(job.record.dataset.name, job.record.model, metrics)
        for job, run_directory in zip(jobs, run_directories, strict=True)
        for metrics in job.evaluate(run_directory)
    ]


def describe_dataset(
    label_set: LabelSet,
    level: Level,
    *,
    is_model_labeled: bool = False,
    is_validation_split: bool = False,
) -> DatasetInfo:
    """Identify a label set by name and hash, without its absolute path.

    Args:
        label_set: The labels.
        level: The level at which they are evaluated.
        is_model_labeled: Whether a model made the labels.
        is_validation_split: Whether only the groups excluded from training are evaluated.

    Returns:
        The dataset's entry for a `RunRecord`.
    """
    if label_set.path.is_dir():
        file_name = f"{label_set.format_name or ANY_LABEL_FORMAT}.*"
    else:
        file_name = label_set.path.name
    file = to_printable_name(f"{label_set.directory.resolve().name}/{file_name}")
    return DatasetInfo(file, label_set.sha256, level, is_model_labeled, is_validation_split)


def resolve_run_directories(
    records: Sequence[RunRecord], store_directory: Path | None, *, overwrite: bool
) -> Sequence[Path | None]:
    """Return the directory in `store_directory` for each of `records`; all None without a store.

    Raises:
        EstampageError: Two runs have the same name, or a run directory must not be replaced.
    """
    if store_directory is None:
        return [None] * len(records)
    directories = [store_directory / get_run_name(record) for record in records]
    for directory in directories:
        if directories.count(directory) > 1:
            raise EstampageError(
                f"two runs would be stored as {directory}; rename a model or a dataset"
            )
        restore_run_backup(directory)
        is_replaceable = overwrite and (directory / RECORD_FILE).exists()
        if directory.exists() and not is_replaceable:
            raise EstampageError(f"{directory} exists; --overwrite replaces a stored run")
    return directories
