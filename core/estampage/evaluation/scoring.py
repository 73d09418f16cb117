"""Metrics of a detector, and of its reader if it has one, per image and per scene."""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, starmap
from pathlib import Path
from typing import Protocol

import numpy as np

from estampage.annotations import LabeledImage
from estampage.errors import EstampageError
from estampage.formats.plain_text import format_transcription
from estampage.metrics.average_precision import (
    BoxMatches,
    BoxMetrics,
    compute_box_metrics,
    match_boxes,
)
from estampage.metrics.detection import DetectionCounts, Matching, match_detections
from estampage.metrics.signs import compute_top_k_accuracy, get_compared_texts, rank_true_character
from estampage.metrics.text import TextCounts, compare_page_text, compare_text
from estampage.results import Region, Result

ALL_SCENES = "all"


class SupportsDetect(Protocol):
    """A `Detector` or a baseline."""

    def detect(self, image_path: Path, /) -> Result:
        """Return the text regions of the image file."""


@dataclass(frozen=True)
class ImageEvaluation:
    """The result on one image, compared with its labels.

    Attributes:
        image: The ground truth.
        result: The prediction.
        seconds: The time from opening the file to the result, if it was measured.
        low_score_regions: Regions below the detector's threshold, for precision-recall curves.
    """

    image: LabeledImage
    result: Result
    seconds: float | None = None
    low_score_regions: tuple[Region, ...] = ()

    @cached_property
    def matching(self) -> Matching:
        """The polygon matching under the ICDAR 2015 protocol."""
        polygons = [region.points for region in self.result.regions]
        return match_detections(self.image.labels, polygons)

    @cached_property
    def box_matches(self) -> BoxMatches:
        """The bounding box matching under the COCO protocol."""
        return match_boxes(self.image.labels, self.result.regions)

    @cached_property
    def compared_texts(self) -> dict[int, tuple[str, str]]:
        """The ground truth and the prediction, by index, of each matched label that has both."""
        texts = {}
        for label_index, region_index in self.matching.pairs.items():
            ground_truth = self.image.labels[label_index].text
            region = self.result.regions[region_index]
            if ground_truth and region.text is not None:
                texts[label_index] = get_compared_texts(ground_truth, region)
        return texts

    @cached_property
    def text_counts(self) -> TextCounts:
        """Recognition counts over `compared_texts`."""
        return sum(starmap(compare_text, self.compared_texts.values()), TextCounts())

    @cached_property
    def character_ranks(self) -> dict[int, int]:
        """The rank of each matched character's label among the reader's candidates, by index."""
        labels, regions = self.image.labels, self.result.regions
        return {
            label_index: rank
            for label_index, region_index in self.matching.pairs.items()
            if (rank := rank_true_character(labels[label_index].text, regions[region_index]))
        }

    @cached_property
    def page_text_counts(self) -> TextCounts:
        """Recognition counts on the page's whole text, in the labels' and the result's order."""
        ground_truth = "\n".join(label.text or "" for label in self.image.labels)
        return compare_page_text(ground_truth, format_transcription(self.result))

    @property
    def end_to_end_counts(self) -> DetectionCounts:
        """Counts in which a match also needs correct text. Untranscribed labels are excluded."""
        transcribed_count = sum(
            1 for label in self.image.labels if label.text and not label.ignored
        )
        counts = self.matching.counts
        false_positive_count = counts.detection_count - counts.match_count
        return DetectionCounts(
            match_count=self.text_counts.correct_count,
            ground_truth_count=transcribed_count,
            detection_count=self.text_counts.region_count + false_positive_count,
        )

    @property
    def pairwise_order(self) -> list[bool]:
        """For each two consecutive matched labels, whether the result has them in that order."""
        pairs = self.matching.pairs
        region_indices = [pairs[label_index] for label_index in sorted(pairs)]
        return [previous < current for previous, current in pairwise(region_indices)]


@dataclass(frozen=True)
class SceneMetrics:
    """Metrics aggregated over the images of one scene, or of `ALL_SCENES`."""

    scene: str
    evaluations: Sequence[ImageEvaluation]

    @property
    def detection_counts(self) -> DetectionCounts:
        counts = (evaluation.matching.counts for evaluation in self.evaluations)
        return sum(counts, DetectionCounts())

    @cached_property
    def box_metrics(self) -> BoxMetrics:
        """COCO's AP and AR, with the regions of all images in one ranking."""
        scores = [
            region.score for evaluation in self.evaluations for region in evaluation.result.regions
        ]
        ranking = np.argsort(np.negative(scores), kind="stable")
        image_matches = [evaluation.box_matches for evaluation in self.evaluations]
        ranked = BoxMatches(
            np.concatenate([matches.true_positives for matches in image_matches])[ranking],
            np.concatenate([matches.counted for matches in image_matches])[ranking],
        )
        return compute_box_metrics(ranked, self.detection_counts.ground_truth_count)

    @property
    def text_counts(self) -> TextCounts:
        return sum((evaluation.text_counts for evaluation in self.evaluations), TextCounts())

    @property
    def end_to_end_counts(self) -> DetectionCounts:
        counts = (evaluation.end_to_end_counts for evaluation in self.evaluations)
        return sum(counts, DetectionCounts())

    def compute_top_k_accuracy(self, k: int) -> float | None:
        """Return the fraction of characters within the first `k` candidates; None without any."""
        ranks = [rank for image in self.evaluations for rank in image.character_ranks.values()]
        return compute_top_k_accuracy(ranks, k) if ranks else None

    @property
    def order_accuracy(self) -> float | None:
        """The fraction of consecutive line pairs in the labels' order; None without any pair."""
        is_ordered: list[bool] = []
        for evaluation in self.evaluations:
            if evaluation.image.level in ("line", None):
                is_ordered += evaluation.pairwise_order
        return sum(is_ordered) / len(is_ordered) if is_ordered else None


def evaluate_detector(
    detector: SupportsDetect, images: Iterable[LabeledImage]
) -> list[SceneMetrics]:
    """Run a detector on labeled images and aggregate the metrics.

    Args:
        detector: The model or baseline to evaluate.
        images: The ground truth.

    Returns:
        The metrics over all images, then those of each scene if there are several.

    Raises:
        EstampageError: An image cannot be read, or its size differs from that in its labels.
    """
    return group_by_scene(evaluate_image(detector, image) for image in images)


def evaluate_image(detector: SupportsDetect, image: LabeledImage) -> ImageEvaluation:
    """Run and time a detector on one labeled image.

    Args:
        detector: The model or baseline to evaluate.
        image: The ground truth, with the path of the image file.

    Returns:
        The result, paired with the ground truth.

    Raises:
        EstampageError: The image cannot be read, or its size differs from that in its labels.
    """
    start_time = time.perf_counter()
    result = detector.detect(image.path)
    validate_image_size(image, result.width, result.height)
    return ImageEvaluation(image, result, time.perf_counter() - start_time)


def group_by_scene(evaluations: Iterable[ImageEvaluation]) -> list[SceneMetrics]:
    """Aggregate image evaluations by their scene.

    Args:
        evaluations: One evaluation per image.

    Returns:
        The metrics of `ALL_SCENES`, then, if there are several scenes, those of each by name.
    """
    by_scene = defaultdict(list)
    for evaluation in evaluations:
        by_scene[evaluation.image.scene].append(evaluation)
    all_evaluations = [evaluation for group in by_scene.values() for evaluation in group]
    scene_metrics = [SceneMetrics(ALL_SCENES, all_evaluations)]
    if len(by_scene) > 1:
        scene_metrics += [SceneMetrics(scene, by_scene[scene]) for scene in sorted(by_scene)]
    return scene_metrics


def validate_image_size(image: LabeledImage, width: int, height: int) -> None:
    """Check that an image has the size that its labels state.

    Args:
        image: The labels.
        width: The width of the decoded, upright image, in pixels.
        height: Its height, in pixels.

    Raises:
        EstampageError: The sizes differ.
    """
    if (width, height) != (image.width, image.height):
        raise EstampageError(
            f"{image.path}: the upright image is {width}x{height}, "
            f"but its labels are for {image.width}x{image.height}"
        )
