"""The attention reader's inputs for a line, and the geometry of its output frames."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from estampage.imaging.conversion import RGBImage
from estampage.imaging.rectification import LineRectifier
from estampage.models.recognition import preprocessing
from estampage.models.recognition.alphabet import BLANK
from estampage.models.recognition.config import RecognitionNetworkConfig
from estampage.models.recognition.frame_candidates import FrameCandidates

VIEW_WEIGHT_EXPONENT = 4  # a view's weight in the average is its sharpness to this power


def crop_line(
    image: RGBImage, rectifier: LineRectifier, side_padding: float, config: RecognitionNetworkConfig
) -> RGBImage:
    """Rectify a line. Its length does not depend on `side_padding`, so all views' frames align."""
    length = preprocessing.compute_line_length(rectifier.aspect_ratio, config)
    padding = side_padding, preprocessing.END_PADDING_RATIO
    return rectifier.rectify_crop(image, preprocessing.LINE_THICKNESS, length, padding)


def convert_to_input(gray: NDArray, *, is_column: bool) -> NDArray[np.uint8]:
    """Convert a single-channel crop, (H, W), to the encoder's input without its batch axis."""
    normalized = preprocessing.normalize_intensity(gray)
    return preprocessing.pad_line_ends(normalized, is_column=is_column)[..., None]


def compute_sharpness(candidates: FrameCandidates) -> float:
    """Return 0 to 1: how concentrated each frame's non-blank probability is on a single class."""
    character_probabilities = candidates.probabilities * (candidates.classes != BLANK)
    squared_peaks = np.square(character_probabilities.max(axis=1))
    return float(squared_peaks.sum() / ((1 - candidates.get_probabilities(BLANK)).sum() + 1e-3))


def fuse_views(
    view_frames: Sequence[NDArray[np.float32]], view_candidates: Sequence[FrameCandidates]
) -> NDArray[np.float32]:
    """Average the (frames, embedding) arrays of a line's views, favoring the sharper ones."""
    sharpness = np.array([compute_sharpness(candidates) for candidates in view_candidates])
    weights = sharpness**VIEW_WEIGHT_EXPONENT + 1e-9
    return np.asarray(np.average(view_frames, axis=0, weights=weights), np.float32)


def compute_frame_positions(
    frame_count: int, aspect_ratio: float, config: RecognitionNetworkConfig
) -> NDArray:
    """Return each CTC frame's center as a fraction of the line's length, without any padding."""
    frame_width = preprocessing.STRIDE / config.frames_per_step
    offsets = (np.arange(frame_count) - (frame_count - 1) / 2) * frame_width  # from the center
    crop_length = preprocessing.compute_line_length(aspect_ratio, config)
    line_length = crop_length / (1 + 2 * preprocessing.END_PADDING_RATIO / aspect_ratio)
    return np.asarray(0.5 + offsets / line_length)
