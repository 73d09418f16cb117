"""Inference windows: the part of an image that a network receives, and its scale.

A network is most accurate on text of one thickness. The first window therefore covers the whole
image and measures the text, and later windows crop to the text and rescale it to that thickness.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import batched

import numpy as np
from numpy.typing import NDArray

from estampage.imaging.conversion import RGBImage
from estampage.imaging.resizing import resize_image
from estampage.inference.runtimes.base import Runtime
from estampage.models.config import INPUT_MULTIPLE

MAX_INPUT_SIDE = 8192  # pixels
REFERENCE_ASPECT_RATIO = 3 / 4  # the first window has as many pixels as a photo of this shape
FALLBACK_ZOOM = 1.6  # if the first window has no text, in case the text was too small for it
SCALE_WEIGHT_SIGMA = 0.6  # in natural-log units of thickness


@dataclass(frozen=True)
class InferenceWindow:
    """A rectangle in image pixels, and the size to which it is resized for the network.

    Attributes:
        input_size: The network input's (width, height) in pixels.
    """

    left: int
    top: int
    width: int
    height: int
    input_size: tuple[int, int]

    @classmethod
    def from_scale(cls, min_xy: NDArray, size: NDArray, scale: float) -> "InferenceWindow":
        """Create a window whose input size is the nearest multiple of `INPUT_MULTIPLE`.

        Args:
            min_xy: The top-left corner in image pixels, as integers.
            size: The (width, height) in image pixels, as integers.
            scale: Input pixels per image pixel. It is lowered to fit `MAX_INPUT_SIDE`.

        Returns:
            The window.
        """
        scale = min(scale, MAX_INPUT_SIDE / size.max())
        multiples = np.maximum(np.rint(size * scale / INPUT_MULTIPLE), 1)
        input_width, input_height = multiples * INPUT_MULTIPLE
        (left, top), (width, height) = min_xy.tolist(), size.tolist()
        return cls(left, top, width, height, (int(input_width), int(input_height)))

    @classmethod
    def from_image_size(cls, width: int, height: int) -> "InferenceWindow":
        """Create the window that covers an image of `width` by `height` pixels at scale 1."""
        return cls(0, 0, width, height, (width, height))

    @property
    def min_xy(self) -> NDArray[np.int_]:
        """The top-left corner in image pixels."""
        return np.array([self.left, self.top])

    @property
    def size(self) -> NDArray[np.int_]:
        """The (width, height) in image pixels."""
        return np.array([self.width, self.height])

    @property
    def scale(self) -> float:
        """Input pixels per image pixel, as the geometric mean of both axes."""
        return float(np.sqrt(np.prod(self.input_size) / (self.width * self.height)))

    def scale_coordinates(self, scale_xy: NDArray) -> "InferenceWindow":
        """Return this window on a copy of its image that is resized by the (x, y) `scale_xy`."""
        rectangle = np.multiply([self.min_xy, self.size], scale_xy)
        left, top, width, height = rectangle.round().astype(int).ravel().tolist()
        return InferenceWindow(left, top, width, height, self.input_size)

    def contains_points(self, points: NDArray) -> NDArray[np.bool_]:
        """Return whether each of the (N, 2) `points` is inside the window or on its edge."""
        offsets = points - self.min_xy
        return np.asarray(((offsets >= 0) & (offsets <= self.size)).all(axis=1))

    def extract_input(self, image: RGBImage) -> RGBImage:
        """Crop the window from `image` and resize it to `input_size`."""
        crop = image[self.top : self.top + self.height, self.left : self.left + self.width]
        return resize_image(crop, *self.input_size)


def select_first_window(image: RGBImage, input_size: int) -> InferenceWindow:
    """Select the window that covers the whole image.

    The input's area is fixed, not its long side, so that a scroll keeps a usable width.

    Args:
        image: An RGB image of shape (H, W, 3).
        input_size: The input's long side in pixels for a 4:3 image.

    Returns:
        The window.
    """
    image_size = np.array(image.shape[1::-1])
    scale = input_size * np.sqrt(REFERENCE_ASPECT_RATIO / image_size.prod())
    return InferenceWindow.from_scale(np.zeros(2, int), image_size, scale)


def select_fallback_window(first_window: InferenceWindow) -> InferenceWindow:
    """Return `first_window` magnified by `FALLBACK_ZOOM`, for an image in which it had no text."""
    scale = FALLBACK_ZOOM * first_window.scale
    return InferenceWindow.from_scale(first_window.min_xy, first_window.size, scale)


def compute_scale_weight(log_thickness_ratio: NDArray | float) -> NDArray:
    """Return a Gaussian weight for `log_thickness_ratio`, log(observed / target thickness)."""
    return np.asarray(np.exp(-0.5 * (log_thickness_ratio / SCALE_WEIGHT_SIGMA) ** 2) + 1e-6)


def predict_windows(
    runtime: Runtime, images: Sequence[RGBImage], windows: Sequence[InferenceWindow]
) -> list[NDArray[np.float32]]:
    """Run a network on one window of each image.

    Only inputs of equal size are batched. Padding would make an output depend on the other images.

    Args:
        runtime: The network.
        images: RGB images of shape (H, W, 3).
        windows: The window of each image.

    Returns:
        The network's output for each window, without the batch axis.
    """
    indices_by_size = defaultdict(list)
    for index, window in enumerate(windows):
        indices_by_size[window.input_size].append(index)
    outputs: dict[int, NDArray[np.float32]] = {}
    for indices in indices_by_size.values():
        for batch in batched(indices, runtime.batch_size):
            inputs = np.stack([windows[index].extract_input(images[index]) for index in batch])
            outputs.update(zip(batch, runtime(inputs), strict=True))
    return [outputs[index] for index in range(len(windows))]
