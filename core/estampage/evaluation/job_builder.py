"""Resolving model names and label paths into evaluation jobs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from estampage.annotations import LabeledImage
from estampage.datasets.label_set import LabelSet
from estampage.evaluation.baselines import (
    RAPIDOCR,
    GroundTruthDetector,
    PredictionFileDetector,
    RapidOcrDetector,
)
from estampage.evaluation.runner import EvaluationJob, describe_dataset
from estampage.evaluation.runs.record import GROUND_TRUTH_MODEL, DatasetInfo, RunRecord
from estampage.evaluation.scoring import SupportsDetect
from estampage.extras import require_extra
from estampage.inference.detector import load
from estampage.inference.reader_loading import load_reader
from estampage.inference.runtimes.base import Device
from estampage.inference.runtimes.factory import resolve_device
from estampage.models.registry import DEFAULT_MODELS, locate_model
from estampage.results import Level


@dataclass(frozen=True, kw_only=True)
class EvaluationOptions:
    """What to evaluate on each dataset.

    Attributes:
        model_names: Models that `locate_model` accepts, `rapidocr[:UNCLIP_RATIO]`, or `truth`.
            With neither these nor `prediction_paths`, each dataset gets its default model.
        prediction_paths: COCO files with other tools' predictions.
        reader_name: The reader to recognize text with, or None for detection only.
        label_format: The format to read, if a directory has several.
        level: The level to evaluate. None takes it from the labels, or else uses "line".
        enhance: The `enhance` argument of `load`. It does not apply to `rapidocr` or `truth`.
        device: The inference device.
        is_model_labeled: Whether a model made the labels.
        include_provenance: Whether to describe weights and hardware, which requires PyTorch.
    """

    model_names: Sequence[str] = ()
    prediction_paths: Sequence[Path] = ()
    reader_name: str | None = None
    label_format: str | None = None
    level: Level | None = None
    enhance: bool | str = False
    device: Device = "auto"
    is_model_labeled: bool = False
    include_provenance: bool = False


class LoadedModel(NamedTuple):
    """A detector or baseline, with what a stored run records about it."""

    detector: SupportsDetect
    reader_name: str | None
    weight_paths: list[Path]
    is_enhanced: bool = False


class ModelLoader:
    """Loads the reader once, and each detector once per level, for all datasets."""

    def __init__(self, options: EvaluationOptions) -> None:
        self._options = options
        self._cache: dict[tuple[str, Level], LoadedModel] = {}
        self._reader = None
        self._reader_name = None
        self._reader_weight_paths = []
        if options.reader_name:
            self._reader = load_reader(options.reader_name, options.device)
            self._reader_name = self._reader.name
            self._reader_weight_paths = self._reader.sources

    def load_model(self, name: str, level: Level, images: Sequence[LabeledImage]) -> LoadedModel:
        """Return the model or baseline called `name`, for a dataset of `images`."""
        if name == GROUND_TRUTH_MODEL:
            detector = GroundTruthDetector(images, self._reader)
            return LoadedModel(detector, self._reader_name, self._reader_weight_paths)
        if (name, level) not in self._cache:
            self._cache[name, level] = self._load_detector(name, level)
        return self._cache[name, level]

    def _load_detector(self, name: str, level: Level) -> LoadedModel:
        if name.partition(":")[0] == RAPIDOCR:
            has_reader = self._reader is not None
            baseline = RapidOcrDetector(name, read=has_reader)
            return LoadedModel(baseline, RAPIDOCR if has_reader else None, [])
        model_directory = locate_model(name, level)
        detector = load(model_directory, device=self._options.device, enhance=self._options.enhance)
        weight_paths = [model_directory, *self._reader_weight_paths]
        return LoadedModel(
            replace(detector, reader=self._reader),
            self._reader_name,
            weight_paths,
            is_enhanced=bool(self._options.enhance),
        )


def build_evaluation_jobs(
    label_paths: Sequence[Path], options: EvaluationOptions
) -> list[EvaluationJob]:
    """Load all labels and models, so that an invalid name fails before any inference.

    Args:
        label_paths: One label file or directory per dataset.
        options: What to evaluate on each.

    Returns:
        For each dataset in order: a job per model, then a job per prediction file.

    Raises:
        EstampageError: Labels, a model or a prediction file cannot be loaded.
    """
    loader = ModelLoader(options)
    jobs = []
    for label_path in label_paths:
        label_set = LabelSet(label_path, options.label_format, options.level)
        images = label_set.read()
        level = options.level or images[0].level or "line"
        dataset = describe_dataset(label_set, level, is_model_labeled=options.is_model_labeled)
        for name in _select_model_names(options, label_set, level):
            model = loader.load_model(name, level, images)
            record = build_run_record(name, model, dataset, options)
            jobs.append(EvaluationJob(label_set, images, model.detector, record))
        for predictions_path in options.prediction_paths:
            detector = PredictionFileDetector(predictions_path, label_path, images, level)
            record = RunRecord(model=detector.name, dataset=dataset)
            jobs.append(EvaluationJob(label_set, images, detector, record, is_timed=False))
    return jobs


def build_run_record(
    model_name: str, model: LoadedModel, dataset: DatasetInfo, options: EvaluationOptions
) -> RunRecord:
    """Return the record, without scores, of `model` on `dataset`.

    PyTorch is imported only for `options.include_provenance`, to count parameters and operations.
    """
    record = RunRecord(model=model_name, reader=model.reader_name, dataset=dataset)
    if not options.include_provenance:
        return record
    require_extra("torch", "--store")
    from estampage.evaluation.runs.provenance import add_provenance

    is_cpu_only = isinstance(model.detector, RapidOcrDetector)
    device = "cpu" if is_cpu_only else resolve_device(options.device)
    return add_provenance(record, model.weight_paths, device, is_enhanced=model.is_enhanced)


def _select_model_names(
    options: EvaluationOptions, label_set: LabelSet, level: Level
) -> Sequence[str]:
    if options.model_names or options.prediction_paths:
        return options.model_names
    has_cropped_words = "crops" in label_set.label_files.values()
    return [GROUND_TRUTH_MODEL if has_cropped_words else DEFAULT_MODELS[level]]
