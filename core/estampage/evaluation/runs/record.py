"""The schema of a stored run's `run.json`: the model, the dataset and the scores."""

from typing import Any, Literal

import msgspec

from estampage.evaluation.report import PageScoreRow, ScoreRow
from estampage.results import Level

Metric = Literal["precision", "recall", "f1", "ap", "ap50", "cer", "word_accuracy", "top1", "top5"]
DETECTION_METRICS: tuple[Metric, ...] = ("f1", "precision", "recall", "ap", "ap50")
TEXT_METRICS: tuple[Metric, ...] = ("cer", "word_accuracy", "top1", "top5")
LOWER_IS_BETTER_METRICS: tuple[Metric, ...] = ("cer",)

GROUND_TRUTH_MODEL = "truth"  # the model name of a run on the labels' polygons
READING_TASK = "reading"  # the task of such a run, if it has a reader
PAGES_TASK = "pages"  # the task of a run that is scored on each page's whole text
ENHANCED_SUFFIX = ", enhanced"  # of the model name, if images were enhanced before detection
ANY_LABEL_FORMAT = "labels"  # the FORMAT in `DatasetInfo.file` if none was specified
TRANSCRIPTIONS_SUFFIX = ".transcriptions"  # of `DatasetInfo.file`, for a `TranscriptionSet`
EXCERPT_FILE = "excerpt.json"  # labels and credits of the images that a Space may show
REFERENCE_VARIANT = "reference"  # the unmodified variant of an ablation study


class LogEntry(msgspec.Struct, frozen=True, omit_defaults=True):
    """One line of a training log. Each metric is keyed by validation set, then by scene."""

    steps: int
    minutes: float
    loss: float
    f1: dict[str, dict[str, float]] = {}
    cer: dict[str, dict[str, float]] = {}
    accuracy: dict[str, dict[str, float]] = {}


class NetworkInfo(msgspec.Struct, frozen=True):
    """The provenance of one network. A third-party network has only a name and a hash.

    Attributes:
        name: The model's name, or the stem of its weights file.
        sha256: The hash of the weights file.
        config: The content of `config.json`.
        parameter_count: The number of parameters.
        gigaflops: The cost of one forward pass on 640x640 pixels. Detectors only.
        training_log: The log that was stored with the weights, if any.
    """

    name: str
    sha256: str
    config: dict[str, Any] | None = None
    parameter_count: int | None = msgspec.field(default=None, name="parameters")
    gigaflops: float | None = None
    training_log: list[LogEntry] = msgspec.field(default_factory=list, name="training")


class DatasetInfo(msgspec.Struct, frozen=True):
    """The identity of the labels that a run was evaluated on.

    Attributes:
        file: `DIRECTORY/FILE`, or `DIRECTORY/FORMAT.*` for a directory of label files, or
            `PARENT/DIRECTORY.transcriptions` for a directory of plain text files.
        sha256: The hash of the labels.
        level: The level at which they were evaluated.
        is_model_labeled: Whether a model made the labels.
        is_validation_split: Whether only the groups excluded from training were evaluated.
        is_page_text: Whether each page's whole text was evaluated, instead of its regions.
    """

    file: str
    sha256: str
    level: Level
    is_model_labeled: bool = msgspec.field(default=False, name="model_labelled")
    is_validation_split: bool = msgspec.field(default=False, name="held_back")
    is_page_text: bool = msgspec.field(default=False, name="pages")

    @property
    def name(self) -> str:
        """The display name, which score files and dashboard URLs contain."""
        stem = self.file.rpartition(".")[0]
        if self.is_page_text:
            return f"{stem}, whole pages"
        return f"{stem}, held back" if self.is_validation_split else stem


class AblationInfo(msgspec.Struct, frozen=True):
    """A run's role in an ablation study.

    Attributes:
        study: The study's title.
        variant: The variant's name. Runs that differ only in their seed share it.
        title: The variant's display name.
        index: The run's position in the study.
        metric: The metric by which variants are compared.
        baseline: The variant to compare with. None for `REFERENCE_VARIANT`.
        claimed_difference: The difference that the paper reports, in percentage points.
        note: A remark for the dashboard.
    """

    study: str
    variant: str
    title: str
    index: int = msgspec.field(name="place")
    metric: Metric
    baseline: str | None = msgspec.field(default=None, name="against")
    claimed_difference: float | None = msgspec.field(default=None, name="claimed")
    note: str = ""


class RunRecord(msgspec.Struct, frozen=True, kw_only=True):
    """The metadata and aggregate scores of a run.

    Attributes:
        model: The detector's name, or `GROUND_TRUTH_MODEL`.
        reader: The reader's name, if text was recognized.
        networks: The networks used, detector first. Empty for another tool's predictions.
        threshold: The detector's score threshold. Regions below it are kept only for curves.
        dataset: The labels.
        hardware: A description of the device.
        milliseconds: The median time per image.
        scores: The row over all images, then one per scene if there are several. Empty for
            `PAGES_TASK`.
        page_score: The score of a run of `PAGES_TASK`.
        ablation: The run's role in an ablation study, if any.
    """

    format_version: Literal[1] = 1
    model: str
    reader: str | None = None
    networks: list[NetworkInfo] = []
    threshold: float = 0
    dataset: DatasetInfo = msgspec.field(name="data")
    hardware: str | None = None
    milliseconds: float | None = None
    scores: list[ScoreRow] = []
    page_score: PageScoreRow | None = None
    ablation: AblationInfo | None = None

    @property
    def task(self) -> str:
        """`PAGES_TASK`, `READING_TASK` for a reader on the labels' polygons, or else the level."""
        if self.dataset.is_page_text:
            return PAGES_TASK
        if self.model == GROUND_TRUTH_MODEL and self.reader:
            return READING_TASK
        return self.dataset.level

    @property
    def title(self) -> str:
        """The display name: `MODEL`, `MODEL + READER`, or `READER` for `READING_TASK`.

        For `PAGES_TASK`, which always reads, a peer that is its own reader is named once.
        """
        if not self.reader or (self.task == PAGES_TASK and self.model.startswith(self.reader)):
            return self.model
        return self.reader if self.task == READING_TASK else f"{self.model} + {self.reader}"

    @property
    def is_enhanced(self) -> bool:
        """Whether images were enhanced before detection."""
        return self.model.endswith(ENHANCED_SUFFIX)

    @property
    def metrics(self) -> tuple[Metric, ...]:
        """The metrics that were measured. A run on the labels' polygons detects nothing."""
        if self.page_score:
            return ("cer",)
        detection_metrics = () if self.model == GROUND_TRUTH_MODEL else DETECTION_METRICS
        text_metrics = (name for name in TEXT_METRICS if getattr(self.scores[0], name) is not None)
        return (*detection_metrics, *text_metrics)

    def get_overall_score(self, metric: Metric) -> float | None:
        """Return `metric` over all images, in percent, or None if it was not measured."""
        if metric not in self.metrics:
            return None
        return self.page_score.page_cer if self.page_score else getattr(self.scores[0], metric)
