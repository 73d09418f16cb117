"""Conversion of COCO's run-length encoded (RLE) masks to polygons."""

import cv2
import msgspec
import numpy as np

from estampage.geometry import Polygon

MAX_MASK_PIXELS = 2**30
CHARACTER_OFFSET = 48  # a compressed count is a sequence of 6-bit groups, stored from "0" upward
PAYLOAD_BITS = 5  # the sixth bit marks a continuation
MAX_COUNT_BITS = 35


class RleMask(msgspec.Struct):
    """A binary mask in column-major order.

    Attributes:
        size: The height and width, in pixels.
        counts: Alternating background and foreground run lengths, or their compressed string.
    """

    size: tuple[int, int]
    counts: list[int] | str


def trace_mask_outlines(mask: RleMask) -> list[Polygon]:
    """Return the outer boundary of each connected component, along the pixel edges.

    Raises:
        ValueError: If the mask is larger than `MAX_MASK_PIXELS`, or its runs do not fit its size.
    """
    height, width = mask.size
    if min(mask.size) < 1 or height * width > MAX_MASK_PIXELS:
        raise ValueError(f"mask size={list(mask.size)}; expected 1 to {MAX_MASK_PIXELS:,} pixels")
    counts = _decompress_counts(mask.counts) if isinstance(mask.counts, str) else mask.counts
    if sum(counts) != height * width or min(counts) < 0:
        raise ValueError(f"the mask's counts are not the run lengths of size={list(mask.size)}")
    if len(counts) < 2:
        return []
    # Only the columns from the first to the last foreground run are decoded.
    left, leading_count = divmod(counts[0], height)
    run_lengths = [leading_count, *counts[1 : len(counts) // 2 * 2]]
    run_lengths.append(-sum(run_lengths) % height)
    run_values = (np.arange(len(run_lengths)) % 2).astype(np.uint8)
    pixels = np.repeat(run_values, run_lengths).reshape(-1, height).T
    # Contours pass through pixel centers. After this dilation, those are the mask's pixel corners.
    corners = cv2.dilate(np.pad(pixels, ((0, 1), (0, 1))), np.ones((2, 2), np.uint8))
    contours, _ = cv2.findContours(
        corners, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=(left, 0)
    )
    return [contour.reshape(-1, 2).astype(np.float32) for contour in contours]


def _decompress_counts(text: str) -> list[int]:
    """Decode signed variable-length integers. From the fourth on, each is a delta to index - 2."""
    counts: list[int] = []
    value = bit_count = 0
    for character in text:
        has_continuation, payload = divmod(ord(character) - CHARACTER_OFFSET, 2**PAYLOAD_BITS)
        value += payload << bit_count
        bit_count += PAYLOAD_BITS
        if has_continuation not in (0, 1) or bit_count > MAX_COUNT_BITS:
            raise ValueError(f"the mask's counts={text[:20]!r} is not a compressed RLE string")
        if not has_continuation:
            if value >> (bit_count - 1):  # two's complement
                value -= 1 << bit_count
            counts.append(value + (counts[-2] if len(counts) > 2 else 0))
            value = bit_count = 0
    return counts
