"""Word or character pseudo-labels from a YOLO detector."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import msgspec
import numpy as np
import shapely

from estampage.annotations import Label, LabeledImage
from estampage.errors import EstampageError
from estampage.evaluation.scoring import validate_image_size
from estampage.geometry import box_to_polygon, get_box_centers
from estampage.imaging.conversion import RGBImage
from estampage.imaging.loading import load_image
from estampage.inference.detector import Detector
from estampage.models.detection.yolo.decoding import ScoredBoxes
from estampage.results import Region
from estampage.training.pseudo_labels.alignment import align_words

PSEUDO_LABEL_SCENE = "model-labelled"
MIN_LABEL_SCORE = 0.35
MIN_IGNORED_SCORE = 0.12  # from here up to `MIN_LABEL_SCORE`, a box is neither text nor background
MIN_CANDIDATE_SCORE = 0.02
CANDIDATE_NMS_IOU_THRESHOLD = 0.75
MIN_DARK_FRACTION = 0.33  # of a box that lies on a rubbing


class BoxLabeler:
    """Labels images with the boxes of a detector.

    Args:
        detector: A word or character detector.

    Raises:
        EstampageError: If the detector's family is not "boxes".
    """

    def __init__(self, detector: Detector) -> None:
        config = detector.config
        if config.family != "boxes":
            raise EstampageError(
                f"model={config.name!r} has family {config.family!r}; "
                "expected 'boxes', a word or character detector"
            )
        self.level = config.level

        def create_detector(**decoding_overrides: float) -> Detector:
            decoding = msgspec.structs.replace(config.decoding, **decoding_overrides)
            return Detector(msgspec.structs.replace(config, decoding=decoding), detector.runtime)

        self.label_detector = create_detector(min_score=MIN_IGNORED_SCORE)
        self.candidate_detector = create_detector(
            min_score=MIN_CANDIDATE_SCORE, nms_iou_threshold=CANDIDATE_NMS_IOU_THRESHOLD
        )

    def label_image(self, path: Path, *, is_rubbing: bool) -> LabeledImage:
        """Label an image with its detections. Those below `MIN_LABEL_SCORE` are marked as ignored.

        Args:
            path: The image file.
            is_rubbing: Whether to drop detections on the blank paper around a rubbing, which are
                captions such as catalog numbers.
        """
        image = load_image(path)
        result = self.label_detector.detect(image)
        regions = _select_dark_regions(result.regions, image) if is_rubbing else result.regions
        labels = tuple(
            Label(region.points, ignored=region.score < MIN_LABEL_SCORE) for region in regions
        )
        return LabeledImage(
            path, result.width, result.height, labels, PSEUDO_LABEL_SCENE, group=path.name
        )

    def label_words(self, page: LabeledImage) -> LabeledImage:
        """Split the transcribed lines of `page` into words. Unaligned lines are marked as ignored.

        Raises:
            EstampageError: If the image's size differs from the size in its labels.
        """
        result = self.candidate_detector.detect(page.path)
        validate_image_size(page, result.width, result.height)
        polygons = [region.points for region in result.regions]
        xyxy = np.array([[*polygon.min(axis=0), *polygon.max(axis=0)] for polygon in polygons])
        scores = np.array([region.score for region in result.regions])
        candidates = ScoredBoxes(xyxy.reshape(-1, 4), scores)
        words = [word for line in page.labels for word in _split_line(line, candidates)]
        return replace(page, labels=tuple(words), scene=PSEUDO_LABEL_SCENE)


def _select_dark_regions(regions: Sequence[Region], image: RGBImage) -> Iterator[Region]:
    _, dark_mask = cv2.threshold(image.max(axis=2), 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)
    for region in regions:
        left, top, width, height = cv2.boundingRect(region.points)
        if dark_mask[top : top + height, left : left + width].mean() > MIN_DARK_FRACTION:
            yield region


def _split_line(line: Label, candidates: ScoredBoxes) -> list[Label]:
    """Return one label per word of `line`, or the line as an ignored label if alignment fails."""
    words = [] if line.ignored else (line.text or "").split()
    line_shape = shapely.Polygon(line.polygon)
    is_on_line = shapely.contains_xy(line_shape, get_box_centers(candidates.xyxy))
    left, _, right, _ = line_shape.bounds
    boxes = align_words(words, candidates.select(is_on_line), left, right)
    if boxes is None:
        return [replace(line, ignored=True)]
    return [Label(box_to_polygon(*box), word) for box, word in zip(boxes, words, strict=True)]
