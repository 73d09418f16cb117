"""The schema of a recipe, the YAML file that describes a training run.

Where a field's Python name differs from its key in the file, `msgspec.field(name=...)` gives the
key. Error messages name the key.
"""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import field

from estampage.errors import EstampageError
from estampage.files import read_text, read_typed_file
from estampage.models.config import INPUT_MULTIPLE, ModelConfig
from estampage.settings import (
    Fraction,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    Settings,
    merge_settings,
)
from estampage.synthesis.fonts import SCRIPTS_BY_LANGUAGE

INITIAL_LEARNING_RATE_FACTOR = 0.01

NonNegativeInt = Annotated[int, msgspec.Meta(ge=0)]
CropSize = Annotated[int, msgspec.Meta(ge=64, multiple_of=INPUT_MULTIPLE)]


class SyntheticLinesConfig(Settings, frozen=True):
    """Synthetic text lines for a recognition model, rendered on demand.

    Attributes:
        style: The line generator to use.
        font_directory: Directory of fonts. None selects the system fonts that cover the script.
        background_directory: Directory of photos without text.
        corpus_path: UTF-8 file of Chinese text, for "calligraphy" and "unknown-characters".
        characters_path: UTF-8 file of characters outside the alphabet, for "unknown-characters".
        languages: Language codes of one script, for "running-text". A repeated code is sampled
            more often.
    """

    style: Literal[
        "signs", "handwriting", "running-text", "calligraphy", "chinese-print", "unknown-characters"
    ]
    font_directory: str | None = field(default=None, name="fonts")
    background_directory: str | None = field(default=None, name="backdrops")
    corpus_path: str | None = field(default=None, name="corpus")
    characters_path: str | None = field(default=None, name="characters")
    languages: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for key, value, style in (
            ("characters", self.characters_path, "unknown-characters"),
            ("languages", self.languages, "running-text"),
        ):
            if bool(value) != (self.style == style):
                raise ValueError(
                    f"`{key}` must be set if and only if `style` is {style!r}; "
                    f"got {value!r} with {self.style!r}"
                )
        scripts = {SCRIPTS_BY_LANGUAGE.get(language) for language in self.languages}
        if None in scripts or len(scripts) > 1:
            raise ValueError(
                f"`languages` must be of one script, from {', '.join(SCRIPTS_BY_LANGUAGE)}; "
                f"got {', '.join(self.languages)}"
            )

    def read_corpus(self) -> str:
        """Return the text of `corpus_path`, or "" if it is not set."""
        return read_text(Path(self.corpus_path)) if self.corpus_path else ""


class SourceConfig(Settings, frozen=True):
    """One data source. Exactly one of labels, backgrounds and synthetic lines is set.

    Attributes:
        name: The source's name in the training log. None selects its path.
        labels_path: A label file, or a directory of images and labels.
        label_format: The format to read if the directory contains several.
        checksum: Identifies the labels, so that a run is not resumed with different ones.
        origins: If not empty, only the images whose origin contains one of these are used.
        background_directory: Directory of photos without text, used as negative samples.
        synthetic_lines: Settings of a synthetic line generator.
        weight: Sampling weight, relative to the other sources.
        scene_weights: Sampling weight per scene within this source. Unlisted scenes have weight 1.
        validation_fraction: Maximum fraction of each scene's images in the validation split.
        validation_groups: Groups in the validation split regardless of `validation_fraction`.
        thickness_range: Range, in pixels, to which crops scale the text thickness.
        max_rotation_degrees: Limit of the extra rotation that half of the crops receive.
        mirror: Whether crops may be flipped horizontally, if the schedule allows it.
        rearrange_probability: Probability that a crop's rows or characters are rearranged.
        column_weight_factor: Multiplier of `weight` in a recognizer's batches of vertical lines.
        excluded_text_pattern: A recognizer skips the texts that contain this regular expression.
        skip_unknown_characters: Whether it skips the texts with a character outside its alphabet.
        max_line_crop: Fraction of a line's thickness that augmentation may crop from each side.
        sign_role: For a sign classifier, what the regions are: "photos" of its script, "drawings"
            of its script, to render as stone or rubbings, or characters of an "other-script".
    """

    name: str | None = None
    labels_path: str | None = field(default=None, name="labels")
    label_format: str | None = None
    checksum: str | None = None
    origins: tuple[str, ...] = ()
    background_directory: str | None = field(default=None, name="backgrounds")
    synthetic_lines: SyntheticLinesConfig | None = field(default=None, name="lettering")
    weight: PositiveFloat = 1.0
    scene_weights: dict[str, PositiveFloat] = field(default_factory=dict)
    validation_fraction: Fraction = field(default=0.0, name="validation_share")
    validation_groups: tuple[str, ...] = ()
    thickness_range: tuple[PositiveFloat, PositiveFloat] = field(default=(13, 52), name="thickness")
    max_rotation_degrees: NonNegativeFloat = field(default=0.0, name="turn")
    mirror: bool = True
    rearrange_probability: Fraction = field(default=0.0, name="rearrange")
    column_weight_factor: PositiveFloat = 1.0
    excluded_text_pattern: str | None = None
    skip_unknown_characters: bool = False
    max_line_crop: Annotated[float, msgspec.Meta(ge=0, lt=0.5)] = 0.08
    sign_role: Literal["photos", "drawings", "other-script"] = "photos"

    def __post_init__(self) -> None:
        inputs = self.labels_path, self.background_directory, self.synthetic_lines
        if (input_count := sum(value is not None for value in inputs)) != 1:
            raise ValueError(
                f"set exactly one of `labels`, `backgrounds` and `lettering`; got {input_count}"
            )
        try:
            re.compile(self.excluded_text_pattern or "")
        except re.error as error:
            raise ValueError(
                f"`excluded_text_pattern` {self.excluded_text_pattern!r} is invalid: {error}"
            ) from error

    @property
    def has_validation_split(self) -> bool:
        """Whether this source requests any validation images."""
        return bool(self.validation_fraction or self.validation_groups)


class ScheduleConfig(Settings, frozen=True):
    """The length, batches and optimizer of a run. It ends at the first limit that it reaches.

    Attributes:
        max_steps: Limit on optimizer steps.
        max_minutes: Limit on training time.
        batch_size: Samples per step and process.
        crop_size: Side of a crop, or length of a packed strip, in pixels.
        full_image_size: Long side of the image, in pixels, for crops not scaled by text thickness.
        mirror: Whether crops may be flipped horizontally.
        mosaic_probability: Probability that a YOLO crop is a mosaic of four images.
        column_fraction: Fraction of a recognition model's batches that contain vertical lines.
        flip_probability: Probability that a recognizer's line is turned upside down or mirrored,
            and labeled as unknown.
        dropout_probability: Dropout in a recognizer's encoder.
        buffer_size: Number of recent samples that a step may reuse while the data loader has no
            batch ready. Above 0, the run depends on timing and is not exactly reproducible.
        optimizer: The optimizer's name.
        learning_rate: Peak learning rate.
        backbone_rate_factor: The backbone's learning rate, relative to `learning_rate`.
        classifier_rate_factor: That of a recognizer's classifier.
        weight_decay: Decoupled weight decay, for parameters with more than one dimension.
        warmup_fraction: Fraction of the run over which the learning rate rises.
        decay_fraction: Final fraction of the run over which the learning rate falls to zero.
        validation_end_progress: Progress at which validation stops and its images join training.
        validation_count: Number of validation passes up to `validation_end_progress`.
    """

    max_steps: PositiveInt | None = field(default=None, name="steps")
    max_minutes: PositiveFloat | None = field(default=None, name="minutes")
    batch_size: PositiveInt = 8
    crop_size: CropSize = field(default=320, name="crop")
    full_image_size: PositiveInt = field(default=704, name="side")
    mirror: bool = True
    mosaic_probability: Fraction = field(default=0.5, name="mosaic")
    column_fraction: Fraction = field(default=0.0, name="columns")
    flip_probability: Fraction = 0.0
    dropout_probability: Fraction = 0.0
    buffer_size: NonNegativeInt = 0
    optimizer: Literal["adamw", "muon"] = "adamw"
    learning_rate: PositiveFloat = 2e-3
    backbone_rate_factor: NonNegativeFloat = 0.5
    classifier_rate_factor: NonNegativeFloat = 1.0
    weight_decay: NonNegativeFloat = 0.05
    warmup_fraction: Fraction = field(default=0.02, name="warm_up")
    decay_fraction: Annotated[float, msgspec.Meta(gt=0, le=1)] = 1.0
    validation_end_progress: Fraction = field(default=1.0, name="hold_back_until")
    validation_count: PositiveInt = field(default=8, name="validations")

    def __post_init__(self) -> None:
        if self.max_steps is None and self.max_minutes is None:
            raise ValueError("set `steps`, `minutes` or both")

    def compute_progress(self, step_count: int, elapsed_seconds: float) -> float:
        """Return the fraction of the run, in [0, 1], done at `step_count` and `elapsed_seconds`."""
        step_progress = step_count / self.max_steps if self.max_steps else 0
        time_progress = elapsed_seconds / 60 / self.max_minutes if self.max_minutes else 0
        return min(1.0, max(step_progress, time_progress))

    def compute_learning_rate_factor(self, progress: float) -> float:
        """Return the peak rate's multiplier at `progress`: linear warmup, plateau and decay."""
        warmup_factor = INITIAL_LEARNING_RATE_FACTOR + progress / max(self.warmup_fraction, 1e-9)
        return min(warmup_factor, 1, (1 - progress) / self.decay_fraction)


class Recipe(Settings, frozen=True):
    """A complete training run.

    Attributes:
        model: The configuration of the model to train.
        sources: The data sources.
        schedule: The length, batches and optimizer.
        seed: Seeds the initial weights and every training sample.
        pretrained: Whether to download ImageNet weights for the backbone.
        initial_model: A model whose tensors replace those with the same name and shape.
        quantize: Whether to export a recognizer's encoder in int8.
    """

    model: ModelConfig
    sources: Annotated[list[SourceConfig], msgspec.Meta(min_length=1)] = field(name="data")
    schedule: ScheduleConfig
    seed: NonNegativeInt = 0
    pretrained: bool = True
    initial_model: str | None = field(default=None, name="start_from")
    quantize: bool = False

    def __post_init__(self) -> None:
        reader_settings = {
            "lettering": any(source.synthetic_lines for source in self.sources),
            "quantize": self.quantize,
            "flip_probability": self.schedule.flip_probability,
            "dropout_probability": self.schedule.dropout_probability,
        }
        for key, value in reader_settings.items():
            if value and self.model.family != "reader":
                raise ValueError(
                    f"`{key}` requires model.family 'reader'; got {self.model.family!r}"
                )


def read_recipe(path: Path) -> Recipe:
    """Read the YAML or JSON recipe at `path`, merged into the recipe that it `extends`, if any.

    Raises:
        EstampageError: If the file has an unknown key or an invalid value.
    """
    settings = read_typed_file(path, dict[str, Any])
    if base_name := settings.pop("extends", None):
        base_settings = read_typed_file(path.parent / str(base_name), dict[str, Any])
        if "extends" in base_settings:
            raise EstampageError(f"{path}: extends={base_name!r} must not extend another recipe")
        settings = merge_settings(base_settings, settings)
    try:
        return msgspec.convert(settings, Recipe, strict=False)
    except msgspec.ValidationError as error:
        raise EstampageError(f"{path}: {error}") from error


def is_recipe(path: Path) -> bool:
    """Return whether `path` is a recipe: a YAML file, or JSON like a run's `recipe.json`."""
    if path.suffix == ".json":
        return {"model", "schedule"} <= read_typed_file(path, dict[str, msgspec.Raw]).keys()
    return path.suffix in (".yaml", ".yml")
