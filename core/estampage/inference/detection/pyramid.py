"""Tiled detection on an image pyramid, for the small text of large scans and scrolls.

Multiscale detection downscales such an image so far that only its largest text remains. Here the
image is also processed in tiles at scale 1, 1/2, and so on. Each pyramid level contributes the text
whose thickness suits its scale, and overlaps between levels are resolved by scale-weighted score.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import shapely
from numpy.typing import NDArray

from estampage.geometry import compute_intersection_areas, compute_thickness, to_valid_shapes
from estampage.imaging.conversion import RGBImage
from estampage.imaging.resizing import resize_image
from estampage.inference.detection.strategy import DetectionStrategy, RawDetections
from estampage.inference.detection.windows import InferenceWindow, compute_scale_weight
from estampage.models.config import DetectorConfig
from estampage.results import Detection

# Pyramid levels
MAX_UNTILED_PIXELS = 3_000_000
MAX_PHOTO_PIXELS = 17_000_000
MAX_PHOTO_ASPECT_RATIO = 2
PHOTO_START_SCALE = 0.5  # a scan starts at scale 1
MIN_LEVEL_ZOOM = 1.8  # of a level relative to the first window
MIN_FULL_WINDOW_AREA = 0.8  # fraction of the image; a level must be finer than any such window

# Candidates. Tiles contain much more texture, so their score threshold is raised by a fraction of
# its distance to 1.
PHOTO_THRESHOLD_INCREASE = 0.4
SCAN_THRESHOLD_INCREASE = 0.15
DEFAULT_TARGET_THICKNESS = 32  # input pixels, for a model that specifies none
MIN_THICKNESS_RATIO = 0.4  # to the target thickness; the finest level has no minimum
MAX_THICKNESS_RATIO = 2.0
LOG_THICKNESS_TOLERANCE = np.log(1.5)  # text this close to the target thickness has full weight

# Overlaps between a coarse candidate and the candidates of a finer level
MIN_OVERLAP_FRACTION = 0.3  # of the smaller polygon's area
MIN_COVERAGE_FRACTION = 0.4  # of the coarse polygon, for the fine ones to replace it
MIN_WEIGHT_RATIO = 1.03  # fine to coarse, for the same
MIN_BLOCK_WEIGHT_RATIO = 0.9  # the same, if the fine candidates form a block of smaller text
MIN_BLOCK_LINE_COUNT = 3
MAX_BLOCK_THICKNESS_RATIO = 0.6  # fine to coarse


@dataclass(frozen=True)
class _PyramidCandidate:
    """A detection, its thickness in image pixels, and its score times its scale weight."""

    detection: Detection
    thickness: float
    weight: float


def refine_with_tiles(
    strategy: DetectionStrategy, image: RGBImage, coarse: RawDetections, config: DetectorConfig
) -> RawDetections:
    """Correct and complete an image's multiscale detections with tiled detection.

    Args:
        strategy: The strategy of the model's family.
        image: An RGB image of shape (H, W, 3).
        coarse: The output of `strategy.detect_multiscale` for `image`.
        config: The model's configuration.

    Returns:
        The merged detections in image pixels, or `coarse` if the image has at most
        `MAX_UNTILED_PIXELS`.
    """
    height, width = image.shape[:2]
    if height * width <= MAX_UNTILED_PIXELS:
        return coarse
    if _is_photo(width, height):
        start_scale, threshold_increase = PHOTO_START_SCALE, PHOTO_THRESHOLD_INCREASE
    else:
        start_scale, threshold_increase = 1, SCAN_THRESHOLD_INCREASE
    target_thickness = config.decoding.target_thickness or DEFAULT_TARGET_THICKNESS
    min_score = config.decoding.min_score + threshold_increase * (1 - config.decoding.min_score)

    levels = list(_detect_pyramid_levels(strategy, image, coarse.windows, start_scale))
    levels.reverse()  # from coarse to fine
    candidates = _build_candidates(coarse.detections, coarse.windows, target_thickness)
    for level in levels:
        min_ratio = 0 if level is levels[-1] else MIN_THICKNESS_RATIO
        ratio_per_pixel = level.windows[0].scale / target_thickness
        accepted = [detection for detection in level.detections if detection.score >= min_score]
        level_candidates = [
            candidate
            for candidate in _build_candidates(accepted, level.windows, target_thickness)
            if min_ratio < candidate.thickness * ratio_per_pixel < MAX_THICKNESS_RATIO
        ]
        candidates = _resolve_overlaps(candidates, level_candidates)

    detections = [candidate.detection for candidate in candidates]
    low_score_detections: list[Detection] = []
    probability_maps = []
    for level in (coarse, *levels):
        low_score_detections += _drop_overlapping(
            level.low_score_detections, detections + low_score_detections
        )
        probability_maps += list(level.probability_maps)
    return RawDetections(detections, coarse.windows, low_score_detections, probability_maps)


def _is_photo(width: int, height: int) -> bool:
    has_photo_shape = 1 / MAX_PHOTO_ASPECT_RATIO <= width / height <= MAX_PHOTO_ASPECT_RATIO
    return has_photo_shape and height * width <= MAX_PHOTO_PIXELS


def _detect_pyramid_levels(
    strategy: DetectionStrategy,
    image: RGBImage,
    coarse_windows: Sequence[InferenceWindow],
    start_scale: float,
) -> Iterator[RawDetections]:
    """Yield each level's detections in image pixels, halving the scale down to `coarse_windows`."""
    height, width = image.shape[:2]
    covered_scale = max(
        window.scale
        for window in coarse_windows
        if window.width * window.height > MIN_FULL_WINDOW_AREA * width * height
    )
    min_scale = max(MIN_LEVEL_ZOOM * coarse_windows[0].scale, covered_scale)
    scale, level_image = start_scale, image
    while scale > min_scale:
        level_size = max(1, int(width * scale)), max(1, int(height * scale))
        if scale != 1:
            level_image = resize_image(level_image, *level_size)
        scale_xy = np.divide((width, height), level_size)
        yield strategy.detect_tiled(level_image).scale_coordinates(scale_xy)
        scale /= 2


def _build_candidates(
    detections: Sequence[Detection], windows: Sequence[InferenceWindow], target_thickness: float
) -> list[_PyramidCandidate]:
    """Weight each detection by the window that has it closest to `target_thickness`."""
    candidates = []
    for detection in detections:
        thickness = max(compute_thickness(detection.polygon), 1)
        log_error = min(
            abs(np.log(thickness * window.scale / target_thickness)) for window in windows
        )
        scale_weight = float(compute_scale_weight(max(0, log_error - LOG_THICKNESS_TOLERANCE)))
        candidates.append(_PyramidCandidate(detection, thickness, detection.score * scale_weight))
    return candidates


def _resolve_overlaps(
    coarse: list[_PyramidCandidate], fine: list[_PyramidCandidate]
) -> list[_PyramidCandidate]:
    """Keep either each coarse candidate or the fine ones that overlap it.

    Either level can be wrong: a block of small text may be detected as one large line, and one
    stroke of a large character as a small line.
    """
    coarse_indices, fine_indices, areas = _find_overlapping_pairs(
        [candidate.detection for candidate in coarse], [candidate.detection for candidate in fine]
    )
    pair_offsets = np.searchsorted(coarse_indices, np.arange(len(coarse) + 1))
    kept_coarse, suppressed_indices = [], set()
    for candidate, (start, stop) in zip(coarse, pairwise(pair_offsets), strict=True):
        overlapping_indices = fine_indices[start:stop].tolist()
        overlapping = [fine[index] for index in overlapping_indices]
        if not _should_replace(candidate, overlapping, areas[start:stop]):
            kept_coarse.append(candidate)
            suppressed_indices.update(overlapping_indices)
    kept_fine = [
        candidate for index, candidate in enumerate(fine) if index not in suppressed_indices
    ]
    return kept_coarse + kept_fine


def _should_replace(
    coarse: _PyramidCandidate, fine: Sequence[_PyramidCandidate], intersection_areas: NDArray
) -> bool:
    """Return whether the `fine` candidates cover and outweigh the `coarse` one."""
    coarse_area = shapely.Polygon(coarse.detection.polygon).area
    if intersection_areas.sum() <= MIN_COVERAGE_FRACTION * coarse_area:
        return False
    weight = np.average([candidate.weight for candidate in fine], weights=intersection_areas)
    thickness = np.average([candidate.thickness for candidate in fine], weights=intersection_areas)
    is_block = (
        len(fine) >= MIN_BLOCK_LINE_COUNT
        and thickness < MAX_BLOCK_THICKNESS_RATIO * coarse.thickness
    )
    return bool(weight > coarse.weight * (MIN_BLOCK_WEIGHT_RATIO if is_block else MIN_WEIGHT_RATIO))


def _drop_overlapping(
    detections: Sequence[Detection], existing_detections: Sequence[Detection]
) -> list[Detection]:
    overlapping_indices, _, _ = _find_overlapping_pairs(detections, existing_detections)
    dropped_indices = set(overlapping_indices.tolist())
    return [detection for index, detection in enumerate(detections) if index not in dropped_indices]


def _find_overlapping_pairs(
    first: Sequence[Detection], second: Sequence[Detection]
) -> tuple[NDArray, NDArray, NDArray]:
    """Return each pair's index in `first` (ascending), index in `second` and intersection area."""
    first_shapes = to_valid_shapes([detection.polygon for detection in first])
    second_shapes = to_valid_shapes([detection.polygon for detection in second])
    first_indices, second_indices, areas = compute_intersection_areas(first_shapes, second_shapes)
    smaller_areas = np.minimum(
        shapely.area(first_shapes[first_indices]), shapely.area(second_shapes[second_indices])
    )
    is_overlapping = areas > MIN_OVERLAP_FRACTION * smaller_areas
    return first_indices[is_overlapping], second_indices[is_overlapping], areas[is_overlapping]
