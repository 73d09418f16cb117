"""Corrects a block of characters that was cut across its lines: rows into columns, or the reverse.

Printed Chinese forms a grid, so its characters line up in both directions. They nearly touch along
a line, whereas lines are spaced apart. Projection profiles of the ink measure both spacings.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray

from estampage.geometry import box_to_polygon, snap_to_pixel_bounds
from estampage.imaging.conversion import RGBImage
from estampage.imaging.rectification import MAX_CROP_SIDE
from estampage.layout.rows import split_by_rank
from estampage.results import Detection, Direction

# Blocks. Lengths are in line thicknesses.
MIN_LINE_ASPECT_RATIO = 1.5
MIN_BLOCK_LINE_COUNT = 4  # or 2, if the direction is forced
MAX_LINE_GAP = 0.35
MAX_FORCED_LINE_GAP = 1.5

# Bands: the ranges of ink across a block's lines. Lengths are in line pitches.
SAMPLES_PER_PITCH = 20
MAX_BLOCK_SIDE = 400  # a larger block is not checked
END_PADDING = 1.5  # beyond the ends of the detected lines
SIDE_PADDING = 60  # beside the block, where a band may continue
MAX_CHARACTER_GAP = 1.2
MIN_BAND_INK_FRACTION = 0.8  # of the block's ink
LINE_PADDING = 0.08


@dataclass(frozen=True)
class _BandCriteria:
    """When bands are a block's true lines.

    Attributes:
        max_blank_fraction: The ink between two bands, relative to the profile's upper quartile.
        thickness_range: Of the median band.
        min_pitch: The median distance between the centers of consecutive bands.
        max_character_spacing: The blank fraction of the bands' length.
        min_character_count: Of the longest band.
    """

    max_blank_fraction: float
    thickness_range: tuple[float, float]
    min_pitch: float
    max_character_spacing: float
    min_character_count: int


# Columns of calligraphy are often spaced like rows. Unlike print, clerical script has flat
# characters, seal script has narrow ones, and a sheet of either has few columns.
INFERRED_CRITERIA = _BandCriteria(0.08, (0.82, 1.1), 1.12, 0.2, 7)
FORCED_CRITERIA = _BandCriteria(0.25, (0.3, 2), 0, 1, 0)


@dataclass(frozen=True)
class _BlockFrame:
    """Coordinates in which a block's lines are columns, `SAMPLES_PER_PITCH` apart.

    Attributes:
        origin: The block's corner in image pixels.
        axes: The x and y unit vectors in image pixels, as rows.
        size: The block's width and height.
    """

    origin: NDArray
    axes: NDArray
    size: NDArray

    def sample_image(self, image: RGBImage, side_padding: int) -> NDArray:
        """Return the block's green channel, with `side_padding` more columns on each side."""
        corner = self.origin - side_padding * self.axes[0]
        width, height = np.add(self.size, (2 * side_padding, 0)).tolist()
        vertices = box_to_polygon(0, 0, width, height) @ self.axes + corner
        (left, top), (right, bottom) = snap_to_pixel_bounds(
            vertices.min(axis=0), vertices.max(axis=0), np.array(image.shape[1::-1])
        )
        stride = 1 + max(right - left, bottom - top) // MAX_CROP_SIDE
        translation = corner + self.axes.sum(axis=0) / 2 - np.add((left, top), 0.5)
        return cv2.warpAffine(
            image[top:bottom:stride, left:right:stride],
            np.column_stack([self.axes.T, translation]) / stride,
            (width, height),
            flags=cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )[..., 1]


def correct_direction(
    image: RGBImage, detections: Sequence[Detection], direction: Direction | None = None
) -> list[Detection]:
    """Replace each block of lines that run in the wrong direction with the lines across them.

    Args:
        image: An RGB image of shape (H, W, 3).
        detections: Its lines, in image pixels.
        direction: The direction that lines must have, or None to infer it from their spacing.
            A single line, and a block whose characters do not line up, keep their outlines.

    Returns:
        The corrected lines.
    """
    criteria = FORCED_CRITERIA if direction else INFERRED_CRITERIA
    lines = list(detections)
    for block in _group_blocks(detections, direction):
        if crosswise_lines := _find_crosswise_lines(image, block, criteria):
            polygons = [line.polygon for line in (*block, *crosswise_lines)]
            hull = shapely.convex_hull(shapely.multipoints(np.concatenate(polygons)))
            is_replaced = shapely.contains_xy(hull, [line.polygon.mean(axis=0) for line in lines])
            lines = [*compress(lines, ~is_replaced), *crosswise_lines]
    return lines


def _group_blocks(
    detections: Sequence[Detection], direction: Direction | None
) -> list[list[Detection]]:
    """Group parallel lines that lie close together, except for those that have `direction`."""
    min_count, max_gap = (
        (2, MAX_FORCED_LINE_GAP) if direction else (MIN_BLOCK_LINE_COUNT, MAX_LINE_GAP)
    )
    if len(detections) < min_count:
        return []
    bounds = np.array([cv2.boundingRect(detection.polygon) for detection in detections], float)
    blocks = []
    for axis in (0, 1):  # the axis along which the lines run
        sizes = bounds[:, 2:]
        indices = np.flatnonzero(sizes[:, axis] > MIN_LINE_ASPECT_RATIO * sizes[:, 1 - axis])
        if len(indices) < min_count or (direction and (direction == "top-to-bottom") == axis):
            continue
        margins = np.outer(sizes[indices, 1 - axis], np.eye(2)[1 - axis]) * max_gap / 2
        min_xy = bounds[indices, :2]
        boxes = shapely.box(*(min_xy - margins).T, *(min_xy + sizes[indices] + margins).T)
        areas = shapely.get_parts(shapely.union_all(boxes))
        box_indices, area_indices = shapely.STRtree(areas).query(shapely.centroid(boxes), "within")
        blocks += [indices[box_indices[group]] for group in split_by_rank(area_indices)]
    return [[detections[index] for index in block] for block in blocks if len(block) >= min_count]


def _find_crosswise_lines(
    image: RGBImage, block: Sequence[Detection], criteria: _BandCriteria
) -> list[Detection]:
    """Return one line per band of ink across `block`, or none if the bands are not its lines."""
    frame = _fit_block_frame(block)
    if not frame or frame.size.max() > MAX_BLOCK_SIDE * SAMPLES_PER_PITCH:
        return []
    threshold, is_light = cv2.threshold(frame.sample_image(image, 0), 0, 1, cv2.THRESH_OTSU)
    has_light_ink = is_light.mean() < 0.5
    bands = _find_bands(is_light == has_light_ink, criteria)
    if not bands.size:
        return []

    side_padding = SIDE_PADDING * SAMPLES_PER_PITCH
    ink = (frame.sample_image(image, side_padding) > threshold) == has_light_ink
    score = float(np.mean([line.score for line in block]))
    padding = LINE_PADDING * SAMPLES_PER_PITCH
    lines, max_length = [], 0
    for top, bottom in bands:
        max_gap = MAX_CHARACTER_GAP * SAMPLES_PER_PITCH
        for left, right in _find_runs(ink[top:bottom].any(axis=0), max_gap) - side_padding:
            if right > 0 and left < frame.size[0]:
                max_length = max(max_length, right - left)
                box = box_to_polygon(
                    left - padding, top - padding, right + padding, bottom + padding
                )
                lines.append(Detection((box @ frame.axes + frame.origin).astype(np.float32), score))
    return lines if max_length > criteria.min_character_count * SAMPLES_PER_PITCH else []


def _fit_block_frame(block: Sequence[Detection]) -> _BlockFrame | None:
    """Return the frame of a block of parallel lines, or None if they do not lie side by side."""
    corners = np.array([cv2.boxPoints(cv2.minAreaRect(line.polygon)) for line in block], float)
    sides = np.diff(corners[:, :3], axis=1) @ (1, 1j)
    # Squaring gives opposite vectors one angle, and cancels each short side against a long one.
    y_axis = np.exp(0.5j * np.angle(np.square(sides).sum()))
    axes = np.array([[y_axis.imag, -y_axis.real], [y_axis.real, y_axis.imag]])
    points = corners @ axes.T
    steps = np.diff(np.sort(points[..., 0].mean(axis=1)))
    steps = steps[steps > np.median(np.abs(sides).min(axis=1)) / 2]
    if not steps.size:
        return None
    pitch = np.median(steps)
    padding = np.array([0, END_PADDING * pitch])
    min_xy, max_xy = points.min(axis=(0, 1)) - padding, points.max(axis=(0, 1)) + padding
    step = pitch / SAMPLES_PER_PITCH
    return _BlockFrame(min_xy @ axes, step * axes, np.ceil((max_xy - min_xy) / step).astype(int))


def _find_bands(ink: NDArray[np.bool_], criteria: _BandCriteria) -> NDArray:
    """Return the (N, 2) start and stop of each band of `ink`, if they meet `criteria`."""
    profile = np.count_nonzero(ink, axis=1)
    runs = _find_runs(profile > criteria.max_blank_fraction * np.quantile(profile, 0.75), 0)
    thicknesses = np.diff(runs)[:, 0] / SAMPLES_PER_PITCH
    min_thickness, max_thickness = criteria.thickness_range
    # A short last line has too little ink for its band to be as thick as the others.
    is_band = (thicknesses > min_thickness / 2) & (thicknesses < max_thickness)
    bands = runs[is_band & (runs[:, 0] > 0) & (runs[:, 1] < len(profile))]
    if (
        len(bands) >= 2
        and 1 - ink.any(axis=0).mean() <= criteria.max_character_spacing
        and np.median(thicknesses[is_band]) >= min_thickness
        and np.median(np.diff(bands.mean(axis=1))) >= criteria.min_pitch * SAMPLES_PER_PITCH
        and sum(profile[start:stop].sum() for start, stop in bands)
        >= MIN_BAND_INK_FRACTION * profile.sum()
    ):
        return np.asarray(bands)
    return np.empty((0, 2), int)


def _find_runs(mask: NDArray[np.bool_], max_gap: float) -> NDArray:
    """Return the (N, 2) start and stop of each run in `mask`, joined over gaps up to `max_gap`."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    joined_stops = 1 + 2 * np.flatnonzero(np.diff(edges)[1::2] <= max_gap)
    return np.delete(edges, [joined_stops, joined_stops + 1]).reshape(-1, 2)
