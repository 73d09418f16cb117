"""Inference in overlapping tiles, which bounds memory for detection and for enhancement."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np
from numpy.typing import NDArray

from estampage.imaging.conversion import RGBImage
from estampage.inference.runtimes.base import Runtime
from estampage.models.config import INPUT_MULTIPLE

MAX_TILE_SIZE = 1408  # pixels per side, including the context


@dataclass(frozen=True)
class TilePrediction:
    """A network's output for one tile. Boxes are in image pixels.

    Attributes:
        inner_xyxy: The tile without its context. Inner boxes neither overlap nor leave gaps.
        input_xyxy: The network's input: the inner box, its context and any padding.
        output: The network's output for `input_xyxy`, without the batch axis.
    """

    inner_xyxy: NDArray[np.int_]
    input_xyxy: NDArray[np.int_]
    output: NDArray[np.float32]


def predict_tiles(
    runtime: Runtime, image: RGBImage, context: int, *, stride: int | None = None, border: int = 0
) -> Iterator[TilePrediction]:
    """Run a network on an image, one tile at a time.

    Each input is padded at the right and the bottom to a multiple of `INPUT_MULTIPLE`.

    Args:
        runtime: The network.
        image: An RGB image of shape (H, W, 3).
        context: The pixels added on each side of a tile's inner box, where the image has them.
        stride: The side of an inner box in pixels. By default, each axis is divided evenly into
            the fewest tiles that fit `MAX_TILE_SIZE`.
        border: The pixels along each edge of `image` that serve only as context.

    Yields:
        The tiles in row-major order. Their inner boxes cover the image inside `border`.
    """
    height, width = image.shape[:2]
    y_spans = _split_axis(border, height - border, context, stride)
    x_spans = _split_axis(border, width - border, context, stride)
    for (top, bottom), (left, right) in product(y_spans, x_spans):
        inner_xyxy = np.array([left, top, right, bottom])
        min_xy = np.maximum(inner_xyxy[:2] - context, 0)
        max_xy = np.minimum(inner_xyxy[2:] + context, (width, height))
        crop = image[min_xy[1] : max_xy[1], min_xy[0] : max_xy[0]]
        right_padding, bottom_padding = (min_xy - max_xy) % INPUT_MULTIPLE
        padded = cv2.copyMakeBorder(crop, 0, bottom_padding, 0, right_padding, cv2.BORDER_REPLICATE)
        input_xyxy = np.concatenate([min_xy, max_xy + np.array([right_padding, bottom_padding])])
        yield TilePrediction(inner_xyxy, input_xyxy, runtime(np.asarray(padded[None], np.uint8))[0])


def _split_axis(start: int, stop: int, context: int, stride: int | None) -> list[tuple[int, int]]:
    """Return the (start, stop) of the inner boxes along one axis."""
    if stride is None:
        tile_count = math.ceil((stop - start) / (MAX_TILE_SIZE - 2 * context))
        stride = math.ceil((stop - start) / tile_count / INPUT_MULTIPLE) * INPUT_MULTIPLE
    return [(offset, min(offset + stride, stop)) for offset in range(start, stop, stride)]
