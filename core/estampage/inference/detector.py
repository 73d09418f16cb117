"""The public pipeline: enhancement, detection, recognition and keyword search."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from estampage.errors import EstampageError
from estampage.imaging.conversion import RGBImage
from estampage.imaging.loading import ImageSource, to_rgb_image
from estampage.inference.detection.boxes import BoxDetectionStrategy
from estampage.inference.detection.lines import LineDetectionStrategy
from estampage.inference.detection.pyramid import refine_with_tiles
from estampage.inference.detection.strategy import DetectionStrategy, RawDetections
from estampage.inference.enhancement import load_enhancer
from estampage.inference.reader_loading import load_reader
from estampage.inference.recognition.reader import SCRIPTS, Reader, Script
from estampage.inference.result_builder import build_result
from estampage.inference.runtimes.base import Device, Runtime
from estampage.inference.runtimes.factory import load_runtime
from estampage.keywords import Keywords
from estampage.layout.options import LAYOUTS, Layout
from estampage.models.config import DetectorConfig, FamilyName, read_config
from estampage.models.registry import DEFAULT_MODELS, DEFAULT_READER, DEFAULT_RESTORER, locate_model
from estampage.results import (
    DIRECTIONS,
    LEVELS,
    SIGN_SCRIPTS,
    Detection,
    Direction,
    Level,
    Region,
    Result,
)

# Each is called with (config, runtime, include_diagnostics, direction, layout).
DETECTION_STRATEGIES: dict[FamilyName, Callable[..., DetectionStrategy]] = {
    "segmentation": LineDetectionStrategy,
    "boxes": BoxDetectionStrategy,
}


@dataclass(frozen=True)
class Inspection:
    """A result with the diagnostics that are needed to try other score thresholds.

    Attributes:
        result: The result that `Detector.detect` gives.
        low_score_regions: The regions that only a lower threshold would add. They are not read.
        raw_detections: The detections before clipping and ordering, with the probability maps.
    """

    result: Result
    low_score_regions: tuple[Region, ...]
    raw_detections: RawDetections


@dataclass(frozen=True)
class Detector:
    """Detects lines, words or characters, and optionally reads them. Create one with `load`.

    A detector is thread-safe.

    Attributes:
        config: The detection model's configuration.
        runtime: The detection network.
        enhancer: Applied to each image before detection. Recognition uses the original image.
        reader: Recognizes each region's text.
        direction: The direction to force on every region, or None to infer it.
        keywords: Searched for in the recognized text.
        script: The script of every region, or None to infer it.
        layout: The layout of every page, or None to infer it.
    """

    config: DetectorConfig
    runtime: Runtime
    enhancer: Callable[[RGBImage], RGBImage] | None = None
    reader: Reader | None = None
    direction: Direction | None = None
    keywords: Keywords | None = None
    script: Script | None = None
    layout: Layout | None = None

    def detect(self, image: ImageSource) -> Result:
        """Run the pipeline on one image.

        Args:
            image: A file path, a Pillow image, or a uint8 RGB array of shape (H, W, 3).

        Returns:
            The regions in reading order, in pixels of the upright original.

        Raises:
            ImageError: If the file cannot be decoded or the array has another shape or type.
        """
        name = Path(image).name if isinstance(image, str | os.PathLike) else ""
        return self.detect_batch([to_rgb_image(image)], [name])[0]

    def detect_batch(self, images: Sequence[RGBImage], names: Sequence[str]) -> list[Result]:
        """Run the pipeline on several images. On a GPU, inputs of one shape are batched.

        Args:
            images: uint8 RGB arrays of shape (H, W, 3). Their sizes may differ.
            names: The `Result.image` of each image.

        Returns:
            One result per image, in order.

        Raises:
            EstampageError: If `images` and `names` differ in length.
            ImageError: If an array has another shape or type.
        """
        if len(images) != len(names):
            raise EstampageError(
                f"images has {len(images)} items and names has {len(names)}; "
                "expected one name per image"
            )
        images = [to_rgb_image(image) for image in images]
        batch_detections = self._detect_raw(images, include_diagnostics=False)
        return list(map(self._build_final_result, images, names, batch_detections))

    def inspect(self, pixels: RGBImage, name: str) -> Inspection:
        """Run the pipeline on one image and keep diagnostics, with no additional forward pass.

        Args:
            pixels: A uint8 RGB array of shape (H, W, 3).
            name: The value for `Result.image`.

        Returns:
            The result, the regions below the score threshold and the probability maps.
        """
        (raw_detections,) = self._detect_raw([pixels], include_diagnostics=True)
        result = self._build_final_result(pixels, name, raw_detections)
        low_score_result = self._build_result(pixels, name, raw_detections.low_score_detections)
        return Inspection(result, low_score_result.regions, raw_detections)

    def _detect_raw(
        self, images: Sequence[RGBImage], *, include_diagnostics: bool
    ) -> list[RawDetections]:
        """Enhance and detect. Coordinates are pixels of `images`, not of the enhanced copies."""
        create_strategy = DETECTION_STRATEGIES[self.config.family]
        strategy = create_strategy(
            self.config, self.runtime, include_diagnostics, self.direction, self.layout
        )
        inputs = [self.enhancer(image) for image in images] if self.enhancer else images
        batch_detections = []
        for image, input_image, coarse_detections in zip(
            images, inputs, strategy.detect_multiscale(inputs), strict=True
        ):
            detections = refine_with_tiles(strategy, input_image, coarse_detections, self.config)
            scale_xy = np.divide(image.shape[1::-1], input_image.shape[1::-1])
            batch_detections.append(detections.scale_coordinates(scale_xy))
        return batch_detections

    def _build_final_result(
        self, image: RGBImage, name: str, raw_detections: RawDetections
    ) -> Result:
        """Build the result, then recognize its text and search it for keywords."""
        result = self._build_result(image, name, raw_detections.detections)
        if self.reader:
            result = self.reader.read(
                image, result, self.direction, script=self.script, layout=self.layout
            )
        if self.keywords:
            result = self.keywords.review(result)
        return result

    def _build_result(self, image: RGBImage, name: str, detections: Sequence[Detection]) -> Result:
        return build_result(
            detections,
            image.shape[1::-1],
            image=name,
            model=self.config.name,
            level=self.config.level,
            direction=self.direction,
            layout=self.layout,
        )


def load(
    model: str | os.PathLike[str] | None = None,
    *,
    level: Level | None = None,
    device: Device = "auto",
    enhance: bool | str | os.PathLike[str] = False,
    read: bool | str | os.PathLike[str] = False,
    direction: Direction | None = None,
    script: Script | None = None,
    layout: Layout | None = None,
    keywords: Keywords | Iterable[str] | None = None,
) -> Detector:
    """Load a detection model, and optionally an enhancer and a reader.

    Args:
        model: A shipped model's name, a model directory, or a Hub repository as
            `OWNER/NAME[@REVISION]`. By default, the default model of `level`.
        level: "line", "word" or "character". By default, the level of `model`, or else "line".
        device: "auto", "cpu", "cuda" or "mps".
        enhance: True to enhance each image with the shipped restorer before detection, or a
            `source` for `load_enhancer`.
        read: True to recognize text with the shipped reader, or a `name` for `load_reader`.
        direction: The direction to force on every region, in detection too. By default, it is
            inferred.
        script: "latin", "chinese", "hieroglyphs" or "oracle", to read every region in that script.
            It implies `read`, and the last two imply the level "character".
        layout: "single-column", "multi-column" or "table". It decides where lines are split and
            how they are ordered. By default, it is inferred.
        keywords: Keywords to search for in the recognized text. They imply `read`.

    Returns:
        The detector.

    Raises:
        EstampageError: If an argument is invalid, a model cannot be loaded, or `model` is not a
            detector of `level`.
    """
    _require_choice("level", level, LEVELS)
    _require_choice("direction", direction, DIRECTIONS)
    _require_choice("script", script, SCRIPTS)
    _require_choice("layout", layout, LAYOUTS)
    level = infer_level(level, script)
    model_directory = locate_model(model or DEFAULT_MODELS[level or "line"], level)
    config = read_config(model_directory)
    if not config.is_detector:
        raise EstampageError(
            f"model={str(model)!r} has family {config.family!r} and detects no text; "
            f"expected {' or '.join(map(repr, DETECTION_STRATEGIES))}"
        )
    require_level(model, config, level)
    enhancer = reader = None
    if enhance:
        enhancer = load_enhancer(DEFAULT_RESTORER if enhance is True else enhance, device)
    if keywords is not None and not isinstance(keywords, Keywords):
        keywords = Keywords(keywords)
    if read or keywords or script:
        reader = load_reader(DEFAULT_READER if isinstance(read, bool) else read, device)
        reader.select_recognizers(script, config.level)  # fails now if the reader lacks the script
    runtime = load_runtime(model_directory, device)
    return Detector(config, runtime, enhancer, reader, direction, keywords, script, layout)


def infer_level(level: Level | None, script: Script | None) -> Level | None:
    """Return `level`, or else "character" if `script` is read sign by sign."""
    return level or ("character" if script in SIGN_SCRIPTS else None)


def _require_choice(name: str, value: str | None, choices: Sequence[str]) -> None:
    if value not in (None, *choices):
        raise EstampageError(f"unknown {name} {value!r}; choose from {', '.join(choices)}")


def require_level(model: object, config: DetectorConfig, level: Level | None) -> None:
    """Check that a model detects regions of the requested level.

    Args:
        model: The model's name or path, for the error message.
        config: The model's configuration.
        level: The requested level, or None to accept any.

    Raises:
        EstampageError: If `level` differs from `config.level`.
    """
    if level not in (None, config.level):
        raise EstampageError(f"{model} finds {config.level}s, not {level}s")
