"""Cropping and scaling of glyph masks for an atlas."""

import cv2
import numpy as np

from estampage.synthesis.arrays import Mask
from estampage.synthesis.glyph_atlas import ATLAS_CELL_SIZE


def crop_mask(mask: Mask, threshold: int) -> tuple[Mask, int]:
    """Return the bounding box of the pixels of `mask` above `threshold`, and its top row."""
    left, top, width, height = cv2.boundingRect((mask > threshold).astype(np.uint8))
    return mask[top : top + height, left : left + width], top


def scale_within_cell(mask: Mask, scale: float) -> Mask:
    """Return `mask` resized by `scale`, with each side clamped to 1..`ATLAS_CELL_SIZE` pixels."""
    height, width = (min(max(round(side * scale), 1), ATLAS_CELL_SIZE) for side in mask.shape)
    return np.asarray(cv2.resize(mask, (width, height), interpolation=cv2.INTER_AREA))
