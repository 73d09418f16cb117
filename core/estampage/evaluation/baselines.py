"""Baselines behind the `SupportsDetect` interface, so that the same metrics apply to all."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace

from estampage.annotations import LabeledImage
from estampage.errors import EstampageError
from estampage.evaluation.runs.record import GROUND_TRUTH_MODEL
from estampage.extras import require_extra
from estampage.files import to_printable_name
from estampage.formats.coco import read_coco_predictions
from estampage.imaging.loading import load_image
from estampage.inference.recognition.reader import Reader
from estampage.inference.result_builder import build_result
from estampage.inference.runtimes.threads import get_thread_count
from estampage.models.onnxruntime_import import import_onnxruntime
from estampage.results import Detection, Level, Result

RAPIDOCR = "rapidocr"


class GroundTruthDetector:
    """Returns the labels' polygons, to evaluate recognition and reading order in isolation.

    Args:
        images: The labeled images that `detect` will be called on.
        reader: The reader to apply to the polygons, if any.
    """

    def __init__(self, images: Iterable[LabeledImage], reader: Reader | None = None) -> None:
        self.images_by_path = {image.path: image for image in images}
        self.reader = reader

    def detect(self, image_path: Path) -> Result:
        """Return a region with score 1 for each label of `image_path` that is not ignored."""
        labeled_image = self.images_by_path[image_path]
        image = load_image(image_path)
        detections = [
            Detection(label.polygon, 1) for label in labeled_image.labels if not label.ignored
        ]
        # Otherwise ties in reading order would resolve to the labels' order and inflate the metric.
        detections.sort(key=lambda detection: detection.polygon.sum())
        height, width = image.shape[:2]
        result = build_result(
            detections,
            (width, height),
            image=image_path.name,
            model=GROUND_TRUTH_MODEL,
            level=labeled_image.level or "line",
        )
        return self.reader.read(image, result, keep_regions=True) if self.reader else result


class RapidOcrDetector:
    """Runs RapidOCR.

    Args:
        name: `rapidocr` for its default settings, or `rapidocr:UNCLIP_RATIO`.
        read: Whether to run its orientation classifier and recognizer too.

    Raises:
        EstampageError: The `peers` extra is not installed, or the unclip ratio is not a number.
    """

    def __init__(self, name: str = RAPIDOCR, *, read: bool = False) -> None:
        import_onnxruntime()
        require_extra("peers", f"model {name!r}")
        from rapidocr import RapidOCR

        self.name = name
        self.has_text = read
        parameters: dict[str, object] = {
            "Global.use_cls": read,
            "Global.use_rec": read,
            "Global.log_level": "error",
            "EngineConfig.onnxruntime.intra_op_num_threads": get_thread_count(),
        }
        if unclip_ratio := name.partition(":")[2]:
            try:
                parameters["Det.unclip_ratio"] = float(unclip_ratio)
            except ValueError as error:
                raise EstampageError(
                    f"model={name!r}: the unclip ratio must be a number, not {unclip_ratio!r}"
                ) from error
        self.engine = RapidOCR(params=parameters)

    def detect(self, image_path: Path) -> Result:
        """Return the text lines that RapidOCR detects in `image_path`."""
        image = load_image(image_path)
        bgr_image = np.ascontiguousarray(image[..., ::-1])
        output: Any = self.engine(bgr_image)
        boxes = getattr(output, "boxes", None)
        detections = [
            Detection(
                np.asarray(box, np.float32),
                float(output.scores[index]),
                output.txts[index] if self.has_text else None,
            )
            for index, box in enumerate(() if boxes is None else boxes)
        ]
        height, width = image.shape[:2]
        result = build_result(
            detections, (width, height), image=image_path.name, model=self.name, level="line"
        )
        return replace(result, reader=RAPIDOCR) if self.has_text else result


class PredictionFileDetector:
    """Returns another tool's predictions from a COCO file, and takes that file's stem as its name.

    Args:
        predictions_path: A COCO dataset, or a COCO results list.
        labels_path: The label file, which defines the image ids of a results list.
        images: The labeled images that `detect` will be called on.
        level: The level of the predicted regions.

    Raises:
        EstampageError: An image is missing or ambiguous, or a score is outside [0, 1].
    """

    def __init__(
        self,
        predictions_path: Path,
        labels_path: Path,
        images: Sequence[LabeledImage],
        level: Level,
    ) -> None:
        self.name = predictions_path.stem
        self.level = level
        by_file_name = defaultdict(list)
        for predicted in read_coco_predictions(predictions_path, labels_path):
            by_file_name[predicted.path.name].append(predicted)
        self.predictions_by_path = {}
        for image in images:
            listed_path = Path(to_printable_name(str(image.path)))  # JSON holds only valid UTF-8
            self.predictions_by_path[image.path] = _select_image(
                listed_path, by_file_name[listed_path.name], predictions_path
            )
        labels = [label for image in self.predictions_by_path.values() for label in image.labels]
        for label in labels:
            if label.score is not None and not 0 <= label.score <= 1:
                raise EstampageError(
                    f"{predictions_path}: score={label.score}; scores must be from 0 to 1"
                )
        self.has_text = any(label.text for label in labels)

    def detect(self, image_path: Path) -> Result:
        """Return the predictions for `image_path`. A missing score counts as 1."""
        predicted = self.predictions_by_path[image_path]
        detections = [
            Detection(
                label.polygon,
                1 if label.score is None else label.score,
                (label.text or "") if self.has_text else None,
            )
            for label in predicted.labels
        ]
        image_size = predicted.width, predicted.height
        result = build_result(
            detections, image_size, image=image_path.name, model=self.name, level=self.level
        )
        return replace(result, reader=self.name) if self.has_text else result


def _select_image(
    image_path: Path, candidates: list[LabeledImage], predictions_path: Path
) -> LabeledImage:
    """Select by the shortest unique path suffix: the tool may have used another root directory."""
    for part_count in range(1, len(image_path.parts) + 1):
        suffix = image_path.parts[-part_count:]
        candidates = [image for image in candidates if image.path.parts[-part_count:] == suffix]
        if len(candidates) == 1:
            return candidates[0]
    raise EstampageError(
        f"{predictions_path} must list {image_path.name} once, "
        "with enough parent directories to identify it"
    )
