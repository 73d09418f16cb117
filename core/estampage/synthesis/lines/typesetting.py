"""Composition of cached glyph masks into a line, fast enough to run during training."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from estampage.synthesis.arrays import Mask
from estampage.synthesis.glyphs import LINE_FONT_SIZE

CANVAS_HEIGHT = 3 * LINE_FONT_SIZE  # pixels; includes the neighboring line on each side
CANVAS_MARGIN = LINE_FONT_SIZE  # pixels before and after the line


@dataclass(frozen=True)
class PositionedMask:
    """A mask with the position of its top-left corner, in pixels from the line's origin."""

    mask: Mask
    left: int
    top: int

    def shift_by(self, offset_x: int, offset_y: int) -> "PositionedMask":
        """Return the same mask, moved by `offset_x` and `offset_y` pixels."""
        return PositionedMask(self.mask, self.left + offset_x, self.top + offset_y)


def compose_line(
    line: Sequence[PositionedMask], distractors: Sequence[PositionedMask] = ()
) -> tuple[Mask, tuple[int, int]]:
    """Paste masks onto a canvas that is centered on the line's bounding box.

    Args:
        line: The line's glyphs. Single-pixel masks (spaces) do not affect the bounding box.
        distractors: Neighboring text and ruling lines, which are clipped to the canvas.

    Returns:
        The canvas, and the bounding box's (length, thickness) in pixels.
    """
    visible_glyphs = [glyph for glyph in line if glyph.mask.size > 1]
    line_left = min(glyph.left for glyph in visible_glyphs)
    line_top = min(glyph.top for glyph in visible_glyphs)
    length = max(glyph.left + glyph.mask.shape[1] for glyph in visible_glyphs) - line_left
    thickness = max(glyph.top + glyph.mask.shape[0] for glyph in visible_glyphs) - line_top

    canvas_height = CANVAS_HEIGHT + thickness % 2  # equal parity centers the line exactly
    canvas = np.zeros((canvas_height, length + 2 * CANVAS_MARGIN), np.uint8)
    offset_x = CANVAS_MARGIN - line_left
    offset_y = (canvas_height - thickness) // 2 - line_top
    for glyph in (*line, *distractors):
        _paste_clipped(canvas, glyph.mask, glyph.left + offset_x, glyph.top + offset_y)
    return canvas, (length, thickness)


def scale_mask(mask: Mask, scale_x: float, scale_y: float) -> Mask:
    """Return `mask` resized bilinearly by `scale_x` and `scale_y`, to at least one pixel."""
    width = max(1, round(mask.shape[1] * scale_x))
    height = max(1, round(mask.shape[0] * scale_y))
    return np.asarray(cv2.resize(mask, (width, height)))


def _paste_clipped(canvas: Mask, mask: Mask, left: int, top: int) -> None:
    mask = mask[max(0, -top) :, max(0, -left) :]
    window = canvas[max(0, top) :, max(0, left) :][: mask.shape[0], : mask.shape[1]]
    np.maximum(window, mask[: window.shape[0], : window.shape[1]], out=window)
