"""A model directory's file names, and its `config.json`: one class for each model family.

These classes are the PyTorch-free half of a family's interface; `families` has the other half.
"""

import unicodedata
from pathlib import Path
from typing import ClassVar, Literal

from estampage.files import read_typed_file
from estampage.gardiner import get_hieroglyph
from estampage.models.detection.segmentation.config import (
    SegmentationDecodingConfig,
    SegmentationLossConfig,
    SegmentationNetworkConfig,
)
from estampage.models.detection.yolo.config import (
    YoloDecodingConfig,
    YoloLossConfig,
    YoloNetworkConfig,
)
from estampage.models.recognition.config import (
    AlphabetConfig,
    RecognitionDecodingConfig,
    RecognitionLossConfig,
    RecognitionNetworkConfig,
)
from estampage.models.restoration.config import RestorationNetworkConfig
from estampage.models.signs.config import SignNetworkConfig
from estampage.results import UNREADABLE, Level, SignScript
from estampage.settings import Settings

CONFIG_FILE = "config.json"
WEIGHTS_FILE = "model.safetensors"
LOG_FILE = "log.jsonl"  # the training log; optional
INPUT_MULTIPLE = 32  # input heights and widths are multiples of the backbones' coarsest stride
WHOLE_NETWORK = ""  # the part name of a graph that holds an entire network

FamilyName = Literal["segmentation", "boxes", "reader", "restoration", "signs"]


class _BaseModelConfig(Settings, frozen=True, kw_only=True, tag_field="family"):
    """The interface that every family's configuration implements.

    `family` and `is_detector` are literals in each subclass, so testing either one narrows a
    `ModelConfig` for the type checker.

    Attributes:
        family: The value of the `family` key in `config.json`.
        is_detector: Whether the model locates text.
        pipeline_tag: The model's task, as the Hugging Face Hub names it.
        cli_option: The option of `estampage detect` that takes such a model.
        graph_parts: The names of the exported ONNX graphs; see `get_graph_file_name`.
        validation_metric: The metric that training reports; None if it computes none.
    """

    family: ClassVar[FamilyName]
    is_detector: ClassVar[bool]
    pipeline_tag: ClassVar[str]
    cli_option: ClassVar[str]
    graph_parts: ClassVar[tuple[str, ...]] = (WHOLE_NETWORK,)
    validation_metric: ClassVar[Literal["f1", "cer", "accuracy"] | None] = None

    format_version: Literal[1] = 1
    name: str

    @property
    def detection_level(self) -> Level | None:
        """The level of the regions that the model detects; None unless it is a detector."""
        return None

    @property
    def uses_language_model(self) -> bool:
        """Whether the model's directory holds a character n-gram model."""
        return False


class _BaseDetectorConfig(_BaseModelConfig, frozen=True, kw_only=True):
    is_detector: ClassVar[Literal[True]] = True
    pipeline_tag: ClassVar[str] = "object-detection"
    cli_option: ClassVar[str] = "--model"
    validation_metric: ClassVar[Literal["f1"]] = "f1"

    level: Level

    @property
    def detection_level(self) -> Level:
        """The level of the regions that the model detects."""
        return self.level


class SegmentationModelConfig(_BaseDetectorConfig, frozen=True, kw_only=True, tag="segmentation"):
    """A detector that segments text kernels: DRA-Net, DBNet, DBNet++ or the poster network."""

    family: ClassVar[Literal["segmentation"]] = "segmentation"

    level: Level = "line"
    network: SegmentationNetworkConfig = SegmentationNetworkConfig()
    decoding: SegmentationDecodingConfig = SegmentationDecodingConfig()
    loss: SegmentationLossConfig = SegmentationLossConfig()

    def __post_init__(self) -> None:
        if self.decoding.target_thickness and not self.network.predicts_unclip_distance:
            raise ValueError("decoding.thickness needs network.predicts_margin")

    @property
    def target_unclip_distance(self) -> float | None:
        """The unclip distance, in map pixels, of a long line at `decoding.target_thickness`."""
        if self.decoding.target_thickness is None:
            return None
        return self.decoding.target_thickness * self.network.unclip_ratio / self.network.stride


class YoloModelConfig(_BaseDetectorConfig, frozen=True, kw_only=True, tag="boxes"):
    """A detector that regresses boxes: YOLOv8, YOLO-ACD or the manuscript detector."""

    family: ClassVar[Literal["boxes"]] = "boxes"

    level: Level = "character"
    network: YoloNetworkConfig = YoloNetworkConfig()
    decoding: YoloDecodingConfig = YoloDecodingConfig()
    loss: YoloLossConfig = YoloLossConfig()


class RestorationModelConfig(_BaseModelConfig, frozen=True, kw_only=True, tag="restoration"):
    """A super-resolution model that runs before detection."""

    family: ClassVar[Literal["restoration"]] = "restoration"
    is_detector: ClassVar[Literal[False]] = False
    pipeline_tag: ClassVar[str] = "image-to-image"
    cli_option: ClassVar[str] = "--enhance-with"

    network: RestorationNetworkConfig = RestorationNetworkConfig()


class RecognitionModelConfig(_BaseModelConfig, frozen=True, kw_only=True, tag="reader"):
    """A text line recognizer with a CTC head and an attention decoder.

    Attributes:
        replaces: The shipped model that this one replaces in the default reader, if it was
            fine-tuned from it.
    """

    family: ClassVar[Literal["reader"]] = "reader"
    is_detector: ClassVar[Literal[False]] = False
    pipeline_tag: ClassVar[str] = "image-to-text"
    cli_option: ClassVar[str] = "--read-with"
    graph_parts: ClassVar[tuple[str, ...]] = ("encoder", "decoder")
    validation_metric: ClassVar[Literal["cer"]] = "cer"

    alphabet: AlphabetConfig = AlphabetConfig()
    network: RecognitionNetworkConfig = RecognitionNetworkConfig()
    decoding: RecognitionDecodingConfig = RecognitionDecodingConfig()
    loss: RecognitionLossConfig = RecognitionLossConfig()
    replaces: str | None = None

    @property
    def uses_language_model(self) -> bool:
        """Whether the model's directory holds a character n-gram model."""
        return self.decoding.language_weight > 0


class SignModelConfig(_BaseModelConfig, frozen=True, kw_only=True, tag="signs"):
    """A classifier of single hieroglyphs or oracle bone characters.

    Attributes:
        script: The script that the model reads.
        characters: The character of each prototype, with repeats adjacent. If a recipe leaves it
            empty, training takes it from the labels.
        has_prototype_per_drawing: Whether each drawing in the training data, rather than each
            character, has a prototype. It suits a dictionary of dissimilar variants.
        network: The architecture.
    """

    family: ClassVar[Literal["signs"]] = "signs"
    is_detector: ClassVar[Literal[False]] = False
    pipeline_tag: ClassVar[str] = "image-classification"
    cli_option: ClassVar[str] = "--read-with"
    validation_metric: ClassVar[Literal["accuracy"]] = "accuracy"

    script: SignScript
    characters: str = ""
    has_prototype_per_drawing: bool = False
    network: SignNetworkConfig = SignNetworkConfig()

    def __post_init__(self) -> None:
        if len(self.characters) > self.network.prototype_count:
            raise ValueError(
                f"`characters` has {len(self.characters)} items; expected at most "
                f"network.prototype_count, {self.network.prototype_count}"
            )

    def parse_label(self, text: str | None) -> str | None:
        """Return the one character that a label's `text` names, or None if it names none.

        A hieroglyph may be given by its Gardiner code.
        """
        if self.script == "hieroglyphs":
            return get_hieroglyph(text)
        text = unicodedata.normalize("NFC", text or "").strip()
        return text if len(text) == 1 and text != UNREADABLE else None


DetectorConfig = SegmentationModelConfig | YoloModelConfig
ModelConfig = DetectorConfig | RestorationModelConfig | RecognitionModelConfig | SignModelConfig

GRAPH_PARTS = (WHOLE_NETWORK, *RecognitionModelConfig.graph_parts)  # of all families


def get_graph_file_name(part: str = WHOLE_NETWORK) -> str:
    """Return the name of the ONNX file for `part`, one of a configuration's `graph_parts`."""
    return f"{part or 'model'}.onnx"


def read_config(directory: Path) -> ModelConfig:
    """Read the `config.json` of a model directory.

    Args:
        directory: The model directory.

    Returns:
        An instance of the class that the file's `family` key selects.

    Raises:
        EstampageError: If the file is unreadable, or has an unknown key or an invalid value.
    """
    return read_typed_file(directory / CONFIG_FILE, ModelConfig)  # type: ignore[arg-type]
