"""Converts a rectified line to a recognizer's input: one normalized channel, 32 pixels thick."""

import cv2
import numpy as np
from numpy.typing import NDArray

from estampage.models.recognition.config import RecognitionNetworkConfig

LINE_THICKNESS = 32  # pixels: the height of a row, or the width of a column
STRIDE = 8  # input pixels per feature map cell, and per encoder step
WINDOW_SIZE = LINE_THICKNESS // STRIDE  # cells in each encoder step: about one Chinese character
END_PADDING = 8  # pixels of constant padding at each end of a line
END_PADDING_RATIO = 0.06  # image context kept at each end of a line, as a fraction of its thickness
INTENSITY_MEAN = 128
INTENSITY_STD = 36
MIN_INTENSITY_STD = 4  # limits the gain, so that noise in a blank crop is not amplified into text


def compute_line_length(aspect_ratio: float, config: RecognitionNetworkConfig) -> int:
    """Return the length to resize a line to, before padding.

    Args:
        aspect_ratio: The line's length divided by its thickness.
        config: Provides `length_scale` and `length_offset`.

    Returns:
        A length in pixels that is a multiple of `STRIDE` and at least `LINE_THICKNESS`.
    """
    length = LINE_THICKNESS * (config.length_scale * aspect_ratio + config.length_offset)
    return max(LINE_THICKNESS, STRIDE * round(length / STRIDE))


def count_steps(length: int) -> int:
    """Return the number of encoder steps for a line that is `length` pixels long when padded."""
    return length // STRIDE - WINDOW_SIZE + 1


def convert_to_gray(image: NDArray) -> NDArray[np.float32]:
    """Project an image's colors on their first principal component.

    Unlike luminance, this keeps the contrast between equally bright colors, such as red on green.

    Args:
        image: RGB, (H, W, 3).

    Returns:
        (H, W), with an arbitrary sign and offset.
    """
    colors = image.astype(np.float32)
    _, components = cv2.PCACompute(colors.reshape(-1, 3)[::3], np.empty(0), maxComponents=1)
    return np.asarray(cv2.transform(colors, components / np.float32(3**0.5)), np.float32)


def extract_chroma(image: NDArray) -> NDArray[np.float32] | None:
    """Convert to gray with the brightness removed, which separates paint from rough stone.

    Args:
        image: RGB, (H, W, 3).

    Returns:
        (H, W), or None if the chroma is nearly uniform.
    """
    colors = image.astype(np.float32)
    chroma = convert_to_gray(cv2.transform(colors, np.eye(3) - 1 / 3))
    return chroma if chroma.std() > MIN_INTENSITY_STD else None


def normalize_intensity(gray: NDArray) -> NDArray[np.uint8]:
    """Standardize contrast and polarity, so that text is light on dark.

    Text nearly always covers fewer pixels than its background, so the polarity is chosen to give
    the intensities a positive skew.

    Args:
        gray: (H, W), in any range.

    Returns:
        (H, W), with mean `INTENSITY_MEAN` and standard deviation up to `INTENSITY_STD`.
    """
    centered = gray - np.float32(gray.mean())
    squares = centered * centered
    gain = INTENSITY_STD / max(float(squares.mean()) ** 0.5, MIN_INTENSITY_STD)
    polarity = 1 if np.vdot(squares, centered) > 0 else -1
    return np.asarray((polarity * gain * centered + INTENSITY_MEAN).clip(0, 255), np.uint8)


def pad_line_ends(image: NDArray[np.uint8], *, is_column: bool) -> NDArray[np.uint8]:
    """Add `END_PADDING` pixels of the mean intensity at both ends of a line.

    Args:
        image: A normalized line, (H, W).
        is_column: Pad the top and bottom, instead of the left and right.
    """
    along, across = (END_PADDING, END_PADDING), (0, 0)
    pad_widths = (along, across) if is_column else (across, along)
    return np.pad(image, pad_widths, constant_values=INTENSITY_MEAN)


def transpose_to_rows(features: NDArray) -> NDArray:
    """Transpose feature maps of columns, so that the line runs along the last axis.

    Args:
        features: An array or a tensor, (N, C, H, W). It is returned as it is unless H > W.
    """
    return features.swapaxes(2, 3) if features.shape[2] > features.shape[3] else features
