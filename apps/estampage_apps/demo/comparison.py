"""Detection and recognition with several models, independent of the user interface."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from operator import attrgetter
from pathlib import Path
from statistics import fmean

import cv2
import msgspec

import estampage
from estampage.imaging.conversion import RGBImage
from estampage.imaging.encoding import encode_image
from estampage.inference.detection.strategy import RawDetections
from estampage.inference.enhancement import load_enhancer
from estampage.inference.recognition.reader import Reader, Script
from estampage.inference.runtimes.base import Device
from estampage.layout.insertion import insert_regions
from estampage.layout.options import Layout
from estampage.models.registry import DEFAULT_READER, DEFAULT_RESTORER
from estampage.projects.readers import find_newest_reader, list_project_readers
from estampage.results import Direction, Level, Region, Result

PROJECT_READER = "project-reader"  # stands for the newest fine-tuned reader, or the default one
MAX_HEATMAP_PIXELS = 500_000
HEATMAP_JPEG_QUALITY = 85
# Each default model's baseline, which is trained for the same kinds of image.
BASELINE_MODELS = {
    "dra-net": "dbnet",
    "yolo-manuscript": "yolov8-word",
    "yolo-acd": "yolov8-character",
}

# Cached, because every image of a search uses the same keyword list.
_compile_keywords = lru_cache(maxsize=8)(estampage.Keywords)


@dataclass(frozen=True)
class PipelineOptions:
    """The options that a user has selected.

    Attributes:
        models: The detectors' names, in display order.
        reader: The reader's name, or None to skip recognition.
        direction: The direction to force on every region, or None to infer it.
        enhance: Whether to enhance each image before detection.
        keywords: Searched for in the recognized text.
        script: The script to read every region in, or None to infer it.
        layout: The layout to force on the page, or None to infer it.
    """

    models: tuple[str, ...]
    reader: str | None = None
    direction: Direction | None = None
    enhance: bool = False
    keywords: tuple[str, ...] = ()
    script: Script | None = None
    layout: Layout | None = None

    def has_same_detection_options(self, options: "PipelineOptions") -> bool:
        """Return whether a model detects the same regions under these options and `options`."""
        get_detection_options = attrgetter("direction", "layout", "enhance")
        return get_detection_options(self) == get_detection_options(options)

    def search_keywords(self, result: Result) -> Result:
        """Return a copy of `result` with new `hits`, which are None if `keywords` is empty."""
        if self.keywords:
            return _compile_keywords(self.keywords).review(result)
        return msgspec.structs.replace(result, hits=None)


@dataclass(frozen=True)
class ModelPrediction:
    """One model's output for one image.

    Attributes:
        model: The detector's name.
        level: The level of its regions.
        default_threshold: The minimum score in the model's configuration.
        detection_result: The regions at `default_threshold`, before recognition.
        result: `detection_result` after recognition and keyword search, where they have run.
        low_score_regions: The regions below `default_threshold`. They have no text.
        milliseconds: The detection time.
        heatmap_jpeg: The probability map, color-coded.
        reader: The name of the reader that produced the text of `result`, if any.
        script: The script that was forced on that reader, if any.
    """

    model: str
    level: Level
    default_threshold: float
    detection_result: Result
    result: Result
    low_score_regions: tuple[Region, ...]
    milliseconds: float
    heatmap_jpeg: bytes
    reader: str | None = None
    script: Script | None = None

    def apply_threshold(self, threshold: float) -> Result:
        """Select regions by score, with no forward pass.

        Args:
            threshold: The minimum score, inclusive, from 0 to 1.

        Returns:
            The result with the selected regions, low-score ones included, in reading order.
        """
        if threshold == self.default_threshold:
            return self.result
        regions = insert_regions(
            _filter_by_score(self.result.regions, threshold),
            _filter_by_score(self.low_score_regions, threshold),
        )
        return msgspec.structs.replace(self.result, regions=tuple(regions))

    @cached_property
    def confidence(self) -> float:
        """The mean over the regions of detection score times text confidence.

        It is 0 without regions, because such an image is the first that a user should check.
        """
        confidences = [
            region.score * (1 if region.confidence is None else region.confidence)
            for region in self.result.regions
        ]
        return fmean(confidences) if confidences else 0


class ModelComparison:
    """The loaded models, which all sessions use.

    Args:
        detectors: The detectors by name, in display order.
        device: The device for the enhancer and the readers.
        project_directory: A local project, whose fine-tuned readers are loaded by their names.

    Attributes:
        enhancer: The shipped restorer.
        load_reader: Returns the reader of a given name, which is loaded only once.
    """

    def __init__(
        self,
        detectors: Mapping[str, estampage.Detector],
        device: Device,
        project_directory: Path | None = None,
    ) -> None:
        self.device = device
        self.project_directory = project_directory
        self.detectors = detectors
        self.enhancer = load_enhancer(DEFAULT_RESTORER, device)
        self.load_reader = cache(self._load_reader)

    def resolve_reader_name(self, name: str | None) -> str | None:
        """Return the reader that `PROJECT_READER` stands for now, and any other `name` as it is."""
        if name != PROJECT_READER:
            return name
        reader_path = self.project_directory and find_newest_reader(self.project_directory)
        return reader_path.name if reader_path else DEFAULT_READER

    def list_models(self, level: Level) -> list[str]:
        """Return the names of the detectors of `level`, in display order."""
        return [name for name, detector in self.detectors.items() if detector.config.level == level]

    def list_default_models(self, level: Level) -> list[str]:
        """Return the first detector of `level`, and its baseline or else the second detector."""
        models = self.list_models(level)
        baseline = BASELINE_MODELS.get(models[0]) if models else None
        return [models[0], baseline] if baseline in models else models[:2]

    def detect_regions(
        self,
        model: str,
        image: RGBImage,
        input_image: RGBImage,
        image_name: str,
        options: PipelineOptions,
    ) -> ModelPrediction:
        """Run one detector on one image.

        Args:
            model: A key of `detectors`.
            image: The original, of shape (H, W, 3). Coordinates refer to it.
            input_image: `image` or its enhanced copy, which is computed once for all models.
            image_name: The value for `Result.image`.
            options: Supplies the forced direction and layout.

        Returns:
            The prediction, without text.
        """
        detector = replace(
            self.detectors[model],
            enhancer=lambda _: input_image,
            direction=options.direction,
            layout=options.layout,
        )
        start_time = time.perf_counter()
        inspection = detector.inspect(image, image_name)
        milliseconds = 1000 * (time.perf_counter() - start_time)
        height, width = image.shape[:2]
        return ModelPrediction(
            model=model,
            level=detector.config.level,
            default_threshold=detector.config.decoding.min_score,
            detection_result=inspection.result,
            result=inspection.result,
            low_score_regions=inspection.low_score_regions,
            milliseconds=milliseconds,
            heatmap_jpeg=_encode_heatmap(inspection.raw_detections, width, height),
        )

    def recognize_text(
        self,
        prediction: ModelPrediction,
        load_pixels: Callable[[], RGBImage],
        options: PipelineOptions,
    ) -> ModelPrediction:
        """Recognize a prediction's text and search it for keywords.

        Text from the same reader and script is reused, so new keywords need no forward pass.

        Args:
            prediction: The regions, with or without text.
            load_pixels: Returns the original image. It is called only if the reader runs.
            options: Supplies the reader, the keywords, and the forced script, direction and layout.

        Returns:
            A copy of `prediction` with the new `result` and `reader`.

        Raises:
            EstampageError: If the reader or the image cannot be loaded.
        """
        if (options.reader, options.script) == (prediction.reader, prediction.script):
            result = prediction.result
        elif options.reader:
            reader = self.load_reader(options.reader)
            result = reader.read(
                load_pixels(),
                prediction.detection_result,
                options.direction,
                script=options.script,
                layout=options.layout,
            )
        else:
            result = prediction.detection_result
        return replace(
            prediction,
            result=options.search_keywords(result),
            reader=options.reader,
            script=options.script,
        )

    def _load_reader(self, name: str) -> Reader:
        paths = list_project_readers(self.project_directory) if self.project_directory else {}
        return estampage.load_reader(paths.get(name, name), self.device)


def _filter_by_score(regions: Sequence[Region], min_score: float) -> list[Region]:
    return [region for region in regions if region.score >= min_score]


def _encode_heatmap(raw_detections: RawDetections, width: int, height: int) -> bytes:
    """Render the probability map as a JPEG of at most `MAX_HEATMAP_PIXELS`."""
    scale = min(1, (MAX_HEATMAP_PIXELS / (width * height)) ** 0.5)
    probabilities = raw_detections.render_probability_map((width, height), scale)
    intensities = cv2.convertScaleAbs(probabilities, alpha=255)
    heatmap = cv2.applyColorMap(intensities, cv2.COLORMAP_INFERNO)[..., ::-1]  # BGR to RGB
    return encode_image(heatmap.astype("uint8"), "JPEG", quality=HEATMAP_JPEG_QUALITY)
