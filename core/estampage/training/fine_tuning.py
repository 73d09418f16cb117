"""Fine-tuning of a detector on a user's labels: a generated recipe, and its evaluation."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import cv2
from msgspec.structs import replace

from estampage.annotations import LabeledImage
from estampage.datasets.label_set import LabelSet
from estampage.errors import EstampageError
from estampage.evaluation.report import ScoreRow, build_score_row
from estampage.evaluation.runner import EvaluationJob, describe_dataset
from estampage.evaluation.runs.record import RunRecord
from estampage.evaluation.runs.store import get_run_name
from estampage.inference.detector import load, require_level
from estampage.models.config import DetectorConfig, read_config
from estampage.models.registry import DEFAULT_MODELS, locate_model
from estampage.resources import CHECKPOINTS_DIRECTORY
from estampage.results import Level
from estampage.training.recipe import Recipe, ScheduleConfig, SourceConfig
from estampage.training.splits import exclude_test_split, split_by_group

SCORES_DIRECTORY = "scores"
VALIDATION_FRACTION = 0.2
VALIDATION_COUNT = 4
LEARNING_RATE = 1e-3
MAX_CHARACTER_ASPECT_RATIO = 1.7  # labels with a lower median are taken for characters
LATIN_WORD_PATTERN = r"[!-\u024f]+"


@dataclass(frozen=True)
class FineTuningPlan:
    """A fine-tuning run, as `plan_fine_tuning` derives it from a label set.

    Attributes:
        label_set: The labels, with their level resolved.
        base_model_directory: The model to start from.
        recipe: The generated recipe.
        training_images: The training split.
        validation_images: The validation split; empty if all images are of one group.
        test_image_count: Number of images that are excluded because they are in a test split.
    """

    label_set: LabelSet
    base_model_directory: Path
    recipe: Recipe
    training_images: Sequence[LabeledImage]
    validation_images: Sequence[LabeledImage]
    test_image_count: int

    def evaluate_model(self, model_directory: Path, run_directory: Path) -> ScoreRow:
        """Evaluate a detector on the validation split, on the CPU.

        Args:
            model_directory: The base model or the fine-tuned one.
            run_directory: The training run. The evaluation is stored in it, for the dashboard.

        Returns:
            The scores over all scenes.
        """
        from estampage.evaluation.runs.provenance import add_provenance

        detector = load(model_directory, device="cpu")
        dataset = describe_dataset(self.label_set, detector.config.level, is_validation_split=True)
        record = RunRecord(model=detector.config.name, dataset=dataset)
        record = add_provenance(record, [model_directory], "cpu")
        job = EvaluationJob(self.label_set, self.validation_images, detector, record)
        overall_metrics, *_ = job.evaluate(run_directory / SCORES_DIRECTORY / get_run_name(record))
        return build_score_row(record.dataset.name, record.model, overall_metrics)


def plan_fine_tuning(
    label_set: LabelSet, base_model: str | None, output_name: str, minutes: float
) -> FineTuningPlan:
    """Choose the level, base model, validation split and recipe for `label_set`.

    Args:
        label_set: The user's labels. Without a level, it is that of `base_model`, or inferred.
        base_model: A detector's name or directory. None selects the level's default model.
        output_name: The name of the fine-tuned model.
        minutes: The training time.

    Raises:
        EstampageError: If there are no labels, or `base_model` is not a detector of their level.
    """
    level = label_set.level
    if not level and base_model:
        _, base_config = _locate_detector(base_model, None)
        level = base_config.level
    all_images = LabelSet(label_set.path, label_set.format_name, level).read()
    images = exclude_test_split(all_images)
    if all(label.ignored for image in images for label in image.labels):
        raise EstampageError(f"{label_set.path}: no {level or 'region'}s are labeled")
    level = level or infer_level(images)
    base_directory, base_config = _locate_detector(base_model or DEFAULT_MODELS[level], level)
    is_shipped = base_directory.parent == CHECKPOINTS_DIRECTORY

    validation_groups = select_validation_groups(images)
    source = create_source_config(label_set, validation_groups)
    recipe = Recipe(
        model=replace(base_config, name=output_name),
        sources=[source],
        schedule=ScheduleConfig(
            max_minutes=minutes, learning_rate=LEARNING_RATE, validation_count=VALIDATION_COUNT
        ),
        initial_model=base_directory.name if is_shipped else base_model,
    )
    training_images, validation_images = split_by_group(images, 0, validation_groups)
    return FineTuningPlan(
        label_set=LabelSet(label_set.path, label_set.format_name, level),
        base_model_directory=base_directory,
        recipe=recipe,
        training_images=training_images,
        validation_images=validation_images,
        test_image_count=len(all_images) - len(images),
    )


def create_source_config(label_set: LabelSet, validation_groups: tuple[str, ...]) -> SourceConfig:
    """Return a recipe's source for `label_set`. Its checksum ties the run to these labels."""
    return SourceConfig(
        labels_path=str(label_set.path),
        label_format=label_set.format_name,
        checksum=label_set.sha256,
        validation_groups=validation_groups,
    )


def infer_level(images: Sequence[LabeledImage]) -> Level:
    """Return the level that `images` declare, or else infer it from their labels.

    Nearly square labels are characters. Labels whose texts are varied single Latin words are
    words. All others are lines.
    """
    if declared_level := next((image.level for image in images if image.level), None):
        return declared_level
    labels = [label for image in images for label in image.labels if not label.ignored]
    side_pairs = (sorted(cv2.minAreaRect(label.polygon)[1]) for label in labels)
    aspect_ratio = median(long_side / max(short_side, 1) for short_side, long_side in side_pairs)
    if aspect_ratio < MAX_CHARACTER_ASPECT_RATIO:
        return "character"
    texts = [label.text for label in labels if label.text]
    words = [text for text in texts if re.fullmatch(LATIN_WORD_PATTERN, text)]
    are_words = len(words) > 0.9 * len(texts)
    are_varied = len(set(texts)) > 0.2 * len(texts)
    return "word" if are_words and are_varied else "line"


def _locate_detector(model: str, level: Level | None) -> tuple[Path, DetectorConfig]:
    model_directory = locate_model(model, level)
    config = read_config(model_directory)
    if not config.is_detector:
        raise EstampageError(
            f"model={model!r} has family {config.family!r} and detects no text, "
            "so it trains from a recipe"
        )
    require_level(model, config, level)
    return model_directory, config


def select_validation_groups(images: Sequence[LabeledImage]) -> tuple[str, ...]:
    """Return the declared validation split, or else a fraction of the groups, or the smallest.

    A candidate is used only if it leaves at least one group for training.
    """
    group_sizes = Counter(image.group for image in images)
    _, fraction_images = split_by_group(images, VALIDATION_FRACTION)
    candidates = (
        {image.group for image in images if image.split == "validation"},
        {image.group for image in fraction_images},
        {min(group_sizes, key=group_sizes.__getitem__)},
    )
    for groups in candidates:
        if groups and groups < set(group_sizes):
            return tuple(sorted(groups))
    return ()
