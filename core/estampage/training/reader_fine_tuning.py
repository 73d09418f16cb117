"""Fine-tuning of a recognizer on a user's transcriptions, kept only if it reads them better."""

import dataclasses
import math
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec.structs import replace

from estampage.annotations import LabeledImage
from estampage.datasets.label_set import LabelSet
from estampage.errors import EstampageError
from estampage.files import make_temporary_path
from estampage.imaging.loading import load_image
from estampage.inference.recognition.attention import AttentionRecognizer
from estampage.metrics.text import TextCounts, compare_text
from estampage.models.config import INPUT_MULTIPLE, RecognitionModelConfig, read_config
from estampage.models.recognition.alphabet import Alphabet
from estampage.models.recognition.preprocessing import LINE_THICKNESS, compute_line_length
from estampage.models.registry import DEFAULT_READER, READER_MODELS, locate_model
from estampage.resources import CHECKPOINTS_DIRECTORY
from estampage.text import contains_chinese
from estampage.training.adaptation_task import (
    ALPHABETIC_SETTINGS,
    CHINESE_SETTINGS,
    AdaptationSettings,
    AdaptationTask,
)
from estampage.training.fine_tuning import infer_level
from estampage.training.reader_report import READER_DIRECTORY, ReaderReport
from estampage.training.recipe import Recipe, ScheduleConfig, SourceConfig
from estampage.training.recognition import user_lines
from estampage.training.recognition.line_crops import create_label_rectifier
from estampage.training.sources import DataSource
from estampage.training.trainer import train_model

READER_RUN_DIRECTORY = "reader-run"
MIN_TEXT_COUNT = 10  # distinct transcriptions
STRIP_LENGTH = 1536  # pixels, unless a line is longer or the set is small
MIN_STRIPS_PER_EPOCH = 16
STRIP_COUNT = 2  # per batch
DROPOUT_PROBABILITY = 0.1
WARMUP_FRACTION = 0.05


class TooFewLinesError(EstampageError):
    """The labels have fewer than `MIN_TEXT_COUNT` distinct transcriptions to train on."""


@dataclasses.dataclass(frozen=True)
class ReaderPlan:
    """A fine-tuning run, as `plan_reader_fine_tuning` derives it.

    Attributes:
        base_model_directory: The recognizer to start from.
        recipe: The generated recipe.
        settings: The settings of the model's script.
        source: The training and validation lines.
        new_characters: The characters that are added to the alphabet.
        other_script_count: The lines that are omitted because another model reads their script.
    """

    base_model_directory: Path
    recipe: Recipe
    settings: AdaptationSettings
    source: DataSource
    new_characters: str
    other_script_count: int

    @property
    def training_line_count(self) -> int:
        """The size of the training split."""
        return len(user_lines.list_texts(self.source.training_images))

    @property
    def validation_line_count(self) -> int:
        """The size of the validation split."""
        return len(user_lines.list_texts(self.source.validation_images))

    def train_model(
        self, run_directory: Path, report_progress: Callable[[float], object] | None = None
    ) -> Path:
        """Start or resume training in `run_directory`, and return the candidate's directory.

        Args:
            run_directory: Receives `READER_RUN_DIRECTORY`.
            report_progress: Called after each step with the completed fraction of the run.
        """
        assert self.recipe.model.family == "reader"
        # Validation is left to `keep_if_better`, which decodes with the n-grams.
        source = dataclasses.replace(self.source, validation_images=[])
        task = AdaptationTask(self.recipe.model, [source], self.base_model_directory, self.settings)
        return train_model(
            self.recipe,
            run_directory / READER_RUN_DIRECTORY,
            Path(),
            task=task,
            report_progress=report_progress,
        )

    def keep_if_better(self, candidate_directory: Path, run_directory: Path) -> ReaderReport:
        """Compare a candidate with the base model on the validation lines.

        Args:
            candidate_directory: The output of `train_model`.
            run_directory: Receives a copy as `READER_DIRECTORY`, if the candidate is better.
        """
        base, tuned = _count_errors(
            [self.base_model_directory, candidate_directory], self.source.validation_images
        )
        report = ReaderReport(
            self.training_line_count,
            self.validation_line_count,
            base_cer=round(100 * float(base.cer), 1),
            tuned_cer=round(100 * float(tuned.cer), 1),
            is_better=tuned.error_count < base.error_count,
        )
        reader_directory = run_directory / READER_DIRECTORY
        if report.is_better and not reader_directory.exists():
            staging_directory = make_temporary_path(reader_directory)
            shutil.copytree(candidate_directory, staging_directory)
            card = report.format_card(read_config(self.base_model_directory).name)
            (staging_directory / "README.md").write_text(card, encoding="utf-8")
            staging_directory.rename(reader_directory)
        return report


def plan_reader_fine_tuning(
    label_set: LabelSet, base_reader: str | None, output_name: str, minutes: float
) -> ReaderPlan:
    """Choose the base model, alphabet, validation split and recipe for `label_set`.

    Args:
        label_set: The user's labels. Its path may also be a project's directory.
        base_reader: A recognizer's name, directory or Hub repository. None selects the shipped
            model for the script of most lines.
        output_name: The name of the fine-tuned model.
        minutes: The limit on training time. A small set finishes its epochs sooner.

    Raises:
        TooFewLinesError: If there are too few transcriptions in the base model's script.
        EstampageError: If the labels are invalid, or `base_reader` is not a recognizer with a CTC
            head.
    """
    all_images = user_lines.read_transcribed_images(label_set)
    if base_reader in (None, DEFAULT_READER):
        base_reader = _select_shipped_model(all_images)
    base_directory, base_config = _locate_recognizer(str(base_reader))
    base_characters = Alphabet(base_config.alphabet).characters
    is_chinese = contains_chinese("".join(base_characters))
    images = user_lines.filter_labels(
        all_images, lambda label: contains_chinese(label.text or "") == is_chinese
    )
    texts = user_lines.list_texts(images)
    if len(set(texts)) < MIN_TEXT_COUNT:
        raise TooFewLinesError(
            f"training {base_config.name} needs {MIN_TEXT_COUNT} distinct accepted transcriptions "
            f"in its script; found {len(set(texts))}"
        )

    training_images, validation_images = user_lines.split_lines(images)
    training_text = "".join(user_lines.list_texts(training_images))
    new_characters = "".join(sorted(set(training_text).difference(base_characters)))
    is_shipped = base_directory.parent == CHECKPOINTS_DIRECTORY
    config = replace(
        _extend_config(base_config, new_characters),
        name=output_name,
        replaces=base_directory.name if is_shipped else base_config.replaces,
    )
    source = SourceConfig(
        name="transcriptions",
        labels_path=str(label_set.path),
        checksum=user_lines.compute_lines_checksum(images),
    )
    settings = CHINESE_SETTINGS if is_chinese else ALPHABETIC_SETTINGS
    recipe = Recipe(
        model=config,
        sources=[source],
        schedule=_plan_schedule(training_images, config, settings, minutes),
        initial_model=base_directory.name if is_shipped else base_reader,
    )
    return ReaderPlan(
        base_model_directory=base_directory,
        recipe=recipe,
        settings=settings,
        source=DataSource(source, "transcriptions", training_images, validation_images),
        new_characters=new_characters,
        other_script_count=len(user_lines.list_texts(all_images)) - len(texts),
    )


def _select_shipped_model(images: Sequence[LabeledImage]) -> str:
    latin_model, chinese_model, word_model = READER_MODELS
    texts = user_lines.list_texts(images)
    if 2 * sum(map(contains_chinese, texts)) > len(texts):
        return chinese_model
    # A TSV file declares the word level even for crops of lines, so the texts must agree.
    are_words = 10 * sum(" " in text for text in texts) < len(texts)
    return word_model if are_words and infer_level(images) == "word" else latin_model


def _locate_recognizer(model: str) -> tuple[Path, RecognitionModelConfig]:
    model_directory = locate_model(model)
    config = read_config(model_directory)
    if config.family != "reader" or not config.loss.ctc_weight:
        raise EstampageError(
            f"reader={model!r} is not a recognizer with a CTC head, so it cannot be fine-tuned"
        )
    return model_directory, config


def _extend_config(config: RecognitionModelConfig, new_characters: str) -> RecognitionModelConfig:
    """Append to the alphabet, and skip the attention decoder if decoding does not use it."""
    extra_characters = config.alphabet.extra_characters + new_characters
    alphabet = replace(config.alphabet, extra_characters=extra_characters)
    # A sampled softmax would rarely contrast a character with its variant forms.
    loss = replace(config.loss, sampled_classes=None)
    if not config.decoding.attention_weight:
        # Every padded line is longer than `LINE_THICKNESS`, so the decoder never runs.
        loss = replace(loss, attention_weight=0, max_attention_length=LINE_THICKNESS)
    return replace(config, alphabet=alphabet, loss=loss)


def _plan_schedule(
    images: Sequence[LabeledImage],
    config: RecognitionModelConfig,
    settings: AdaptationSettings,
    minutes: float,
) -> ScheduleConfig:
    rectifiers = [create_label_rectifier(label) for image in images for label in image.labels]
    lengths = [compute_line_length(line.aspect_ratio, config.network) for line in rectifiers]
    strip_length = max(
        min(STRIP_LENGTH, sum(lengths) / MIN_STRIPS_PER_EPOCH), *lengths, 2 * LINE_THICKNESS
    )
    crop_size = INPUT_MULTIPLE * math.ceil(strip_length / INPUT_MULTIPLE)
    return ScheduleConfig(
        max_steps=math.ceil(settings.epoch_count * sum(lengths) / (STRIP_COUNT * crop_size)),
        max_minutes=minutes,
        batch_size=STRIP_COUNT,
        crop_size=crop_size,
        column_fraction=sum(bool(line.is_column) for line in rectifiers) / len(rectifiers),
        dropout_probability=DROPOUT_PROBABILITY,
        learning_rate=settings.learning_rate,
        classifier_rate_factor=settings.classifier_rate_factor,
        weight_decay=0,  # it would also shrink the classifier's frozen rows
        warmup_fraction=WARMUP_FRACTION,
        validation_count=1,
    )


def _count_errors(
    model_directories: Sequence[Path], images: Sequence[LabeledImage]
) -> list[TextCounts]:
    """Return each model's counts on the labels of `images`, which are decoded only once."""
    recognizers = [
        AttentionRecognizer.from_directory(*_locate_recognizer(str(directory)), "cpu")
        for directory in model_directories
    ]
    totals = [TextCounts() for _ in recognizers]
    for image in images:
        pixels = load_image(image.path)
        for label in image.labels:
            rectifier, is_reversed = (
                create_label_rectifier(label),
                label.direction == "right-to-left",
            )
            for index, recognizer in enumerate(recognizers):
                recognition = recognizer.recognize_line(
                    pixels, rectifier, right_to_left=is_reversed
                )
                totals[index] += compare_text(label.text or "", recognition.text)
    return totals
