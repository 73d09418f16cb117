"""Sampling and augmentation of real text lines."""

from collections import Counter
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from estampage.models.recognition.config import RecognitionNetworkConfig
from estampage.models.recognition.preprocessing import LINE_THICKNESS, compute_line_length
from estampage.synthesis.arrays import FloatImage, normalize_mask
from estampage.synthesis.lines.distortion import LineDistortion, degrade_line, warp_line
from estampage.synthesis.lines.surfaces import render_inscribed_surface
from estampage.synthesis.noise import generate_smooth_noise
from estampage.synthesis.sampling import sample_choice, sample_log_uniform, sample_weighted_index
from estampage.training.augmentation.appearance import blend_stroke_width
from estampage.training.recognition.line_crops import CROP_THICKNESS, LineCrop

BACKGROUND_INTENSITY = np.uint8(105)  # around the strokes of a normalized line
GROUP_SIZE_EXPONENT = 0.6  # a group's total weight is its line count to this power
MAX_LENGTH_RATIO = 1.35  # a line this much longer than `max_length` is not worth augmenting


class RealLineSampler:
    """A `LineSource` over crops of real images.

    Args:
        lines: The lines to sample from.
        network_config: Determines the length to which a line is resized.
        max_crop: Fraction of a line's thickness that may be cropped from each side.
    """

    def __init__(
        self, lines: Sequence[LineCrop], network_config: RecognitionNetworkConfig, max_crop: float
    ) -> None:
        self.network_config = network_config
        self.max_crop = max_crop
        # Both dictionaries are keyed by `is_column`.
        self.lines = {
            is_column: [line for line in lines if line.is_column == is_column]
            for is_column in (False, True)
        }
        self.cumulative_weights = {
            is_column: _compute_cumulative_weights(oriented_lines)
            for is_column, oriented_lines in self.lines.items()
        }

    def has_lines(self, *, is_column: bool) -> bool:
        """Return whether there is any vertical line if `is_column`, or else any horizontal one."""
        return bool(self.lines[is_column])

    def sample_line(
        self, rng: Generator, max_length: int, *, is_column: bool
    ) -> tuple[FloatImage, str] | None:
        """Return an augmented line and its text, or None. See `LineSource.sample_line`."""
        lines = self.lines[is_column]
        # Sample the rarer orientation less often, or the network would overfit to its few lines.
        if rng.random() * max(map(len, self.lines.values())) >= len(lines):
            return None
        line = lines[sample_weighted_index(rng, self.cumulative_weights[is_column])]
        length = compute_line_length(line.aspect_ratio, self.network_config)
        if length > MAX_LENGTH_RATIO * max_length:
            return None
        gray = _augment_surface(rng, self._augment_shape(rng, line), is_column=is_column)
        return degrade_line(rng, gray, 0.55 * rng.random() ** 2), line.text

    def _augment_shape(self, rng: Generator, line: LineCrop) -> NDArray[np.uint8]:
        image, is_column = line.image, line.is_column
        if rng.random() < 0.5:
            width_delta = sample_choice(rng, (-1, 1) if is_column else (-1, 1, 1, 2))
            image = blend_stroke_width(image, width_delta, opacity=rng.uniform(0.3, 1))
        elastic_scale = rng.uniform(8, 28)
        distortion = LineDistortion(
            rotation=rng.normal(0, 0.12) / max(line.aspect_ratio, 1.5),
            slant=rng.normal(0, 0.05 if is_column else 0.2),
            arc_angle=rng.normal(0, 0.4) / max(line.aspect_ratio, 2),
            taper=rng.normal(0, 0.04),
            elastic_amplitude=rng.uniform(0, 1.7) * (elastic_scale / 16) ** 0.7,
            elastic_scale=elastic_scale,
            max_padding=sample_choice(rng, (0.06, 0.12, 0.22)),
            max_crop=self.max_crop,
        )
        line_size = CROP_THICKNESS * line.aspect_ratio, CROP_THICKNESS
        stretch = sample_log_uniform(rng, *((0.85, 1.25) if is_column else (0.72, 1.2)))
        return warp_line(rng, image, line_size, distortion, self.network_config, stretch=stretch)


def _augment_surface(rng: Generator, image: NDArray[np.uint8], *, is_column: bool) -> FloatImage:
    """Change the material or the gamma of a normalized line, and add a manuscript's defects."""
    if rng.random() < (0.3 if is_column else 0.05):  # the real strokes as a carving or rubbing
        foreground = np.maximum(image, BACKGROUND_INTENSITY) - BACKGROUND_INTENSITY
        text_mask = np.asarray(cv2.convertScaleAbs(foreground, alpha=2.5), np.uint8)
        gray = render_inscribed_surface(rng, text_mask)
    else:
        gamma = sample_log_uniform(rng, 0.5, 2)
        gray = np.asarray(255 * normalize_mask(image) ** gamma, np.float32)
    if not is_column and rng.random() < 0.3:
        gray = _add_ink_defects(rng, gray)
    if not is_column and rng.random() < 0.04:
        _draw_horizontal_stroke(rng, gray)
    return gray


def _add_ink_defects(rng: Generator, gray: FloatImage) -> FloatImage:
    """Return `gray` with uneven ink density and verso bleed-through."""
    ink = (gray - gray.mean()).clip(min=0)
    density_change = rng.uniform(0, 0.35) * generate_smooth_noise(rng, gray.shape, 8)
    verso = cv2.blur(np.roll(ink[:, ::-1], rng.integers(LINE_THICKNESS), axis=0), (3, 3))
    return np.asarray(gray + density_change * ink + rng.uniform(0, 0.45) * verso, np.float32)


def _draw_horizontal_stroke(rng: Generator, gray: FloatImage) -> None:
    """Draw an underline or a strikethrough on `gray`, in place."""
    left, right = sorted(rng.integers(gray.shape[1], size=2).tolist())
    left_y = int(rng.integers(14, 29))
    right_y = left_y + int(rng.integers(-2, 3))
    cv2.line(gray, (left, left_y), (right, right_y), 0.9 * float(gray.max()))


def _compute_cumulative_weights(lines: Sequence[LineCrop]) -> NDArray[np.float64]:
    """Weight lines so that many by one writer count less than as many by different writers."""
    group_sizes = Counter(line.group for line in lines)
    return np.cumsum([group_sizes[line.group] ** (GROUP_SIZE_EXPONENT - 1) for line in lines])
