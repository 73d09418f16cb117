"""A canvas of masks that records a label for everything drawn on it."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from estampage.annotations import Label
from estampage.geometry import Polygon, box_to_polygon
from estampage.imaging.resizing import resize_image
from estampage.synthesis.arrays import Glyph, Mask
from estampage.synthesis.pages.glyph_style import GlyphStyle

LINE_PADDING_RATIO = 0.05  # of a line's thickness; real labels have about this much padding
MIN_PADDED_THICKNESS = 8  # pixels; a thinner line is padded as if it had this thickness

Box = tuple[int, int, int, int]  # left, top, right, bottom, in pixels
Point = tuple[float, float]  # x, y, in pixels


def pad_box(box: Box, padding: float) -> Polygon:
    """Return the polygon of `box`, expanded by `padding` pixels on every side."""
    left, top, right, bottom = box
    return box_to_polygon(left - padding, top - padding, right + padding, bottom + padding)


def stack_label_points(labels: Sequence[Label]) -> Polygon:
    """Return the vertices of all `labels` as one array of shape (point_count, 2)."""
    return np.concatenate([label.polygon for label in labels])


class TextCanvas:
    """Masks of text, ruling lines and seals, before a material gives them color.

    A glyph or seal that would cross the canvas's edge is neither drawn nor labeled.

    Attributes:
        text_mask: Coverage of the text, of shape (height, width).
        ruling_mask: Coverage of the ruling lines, of the same shape.
        seal_mask: Coverage of the seals, of the same shape.
        line_labels: One label per line or seal, in drawing order.
        character_labels: One label per glyph or seal, in drawing order.
    """

    def __init__(self, rng: Generator, width: float, height: float, character_size: float) -> None:
        """Create an empty canvas.

        Args:
            rng: Random number generator for everything drawn on the canvas.
            width: Width in pixels, truncated to an integer.
            height: Height in pixels, truncated to an integer.
            character_size: Size of the main characters in pixels. Textures scale with it.
        """
        self.rng = rng
        self.character_size = character_size
        self.width, self.height = int(width), int(height)
        self.text_mask, self.ruling_mask, self.seal_mask = np.zeros((3, *self.shape), np.uint8)
        self.line_labels: list[Label] = []
        self.character_labels: list[Label] = []

    @property
    def shape(self) -> tuple[int, int]:
        """The (height, width) of the masks."""
        return self.height, self.width

    def draw_line(
        self,
        style: GlyphStyle,
        first_center: Point,
        step: Point,
        character_count: int,
        character_size: float,
        aspect_ratio: float = 1.0,
    ) -> None:
        """Draw a line of random Chinese characters, and label the line and each character.

        Args:
            style: Appearance of the characters.
            first_center: Center of the first character.
            step: Offset from each character's center to the next.
            character_count: Number of characters.
            character_size: Width of a full-size character, in pixels.
            aspect_ratio: Character width over character height.
        """
        labels = []
        for index in range(character_count):
            jitter = self.rng.normal(0, 0.04 * character_size * style.irregularity, 2)
            x, y = np.add(first_center, np.multiply(step, index)) + jitter
            width = character_size * (1 - 0.3 * style.irregularity * self.rng.random())
            character, mask = style.sample_character(self.rng, width, width / aspect_ratio)
            if box := self._paste_mask(self.text_mask, mask, x, y):
                labels.append(Label(box_to_polygon(*box), character))
        if not labels:
            return
        points = stack_label_points(labels)
        padding = LINE_PADDING_RATIO * np.ptp(points, axis=0).min()
        polygon = box_to_polygon(*points.min(axis=0) - padding, *points.max(axis=0) + padding)
        self.line_labels.append(Label(polygon, "".join(label.text or "" for label in labels)))
        self.character_labels += labels

    def draw_glyph(
        self, mask: Mask, x: float, y: float, *, padding: float, text: str | None = None
    ) -> None:
        """Draw a rendered character or word, and append its box to `character_labels`.

        Args:
            mask: The character or word, cropped to its strokes.
            x: Horizontal position of the mask's center, in pixels.
            y: Vertical position of the mask's center, in pixels.
            padding: Pixels between the mask and each side of the label's box.
            text: Transcription, if known.
        """
        if box := self._paste_mask(self.text_mask, mask, x, y):
            self.character_labels.append(Label(pad_box(box, padding), text))

    def draw_rendered_line(
        self, line: Glyph, left: float, y: float, padding_ratio: float = 0.1
    ) -> None:
        """Draw a rasterized line, and append its box to `line_labels`. A blank line is skipped.

        Args:
            line: The line, cropped to its strokes.
            left: Position of the mask's left edge, in pixels.
            y: Position to which `line.top` is relative, in pixels.
            padding_ratio: Padding of the label's box, relative to the line's thickness.
        """
        height, width = line.mask.shape
        center = (left + width / 2, y + line.top + height / 2)
        if line.mask.any() and (box := self._paste_mask(self.text_mask, line.mask, *center)):
            padding = padding_ratio * max(height, MIN_PADDED_THICKNESS)
            self.line_labels.append(Label(pad_box(box, padding)))

    def draw_centered_line(self, line: Glyph, y: float) -> None:
        """Call `draw_rendered_line` with `line` centered horizontally."""
        self.draw_rendered_line(line, (self.width - line.mask.shape[1]) / 2, y)

    def transpose_layers(self) -> None:
        """Swap x and y in all masks and labels, so rows of transposed glyphs become columns."""
        self.width, self.height = self.height, self.width
        self.text_mask, self.ruling_mask, self.seal_mask = (
            mask.T.copy() for mask in (self.text_mask, self.ruling_mask, self.seal_mask)
        )
        self.line_labels, self.character_labels = (
            [replace(label, polygon=label.polygon[::-1, ::-1].copy()) for label in labels]
            for labels in (self.line_labels, self.character_labels)
        )

    def draw_ruling(self, start: Point, end: Point) -> None:
        """Draw a straight, unlabeled ruling line from `start` to `end`."""
        points = np.rint([start, end]).astype(np.int32)
        thickness = max(1, int(self.character_size / 40))
        cv2.polylines(self.ruling_mask, [points], False, 255, thickness, cv2.LINE_AA)

    def draw_seal(self, style: GlyphStyle, x: float, y: float, size: float) -> None:
        """Draw a square seal of four characters.

        Its label is marked as ignored: a seal contains characters but is not a text line.

        Args:
            style: Appearance of the characters.
            x: Horizontal position of the seal's center, in pixels.
            y: Vertical position of the seal's center, in pixels.
            size: Side of the seal, in pixels.
        """
        cell_size = max(4, int(size / 2))
        cells = []
        for _ in range(4):
            _, mask = style.sample_character(self.rng, cell_size, cell_size)
            cells.append(resize_image(mask, cell_size, cell_size))
        seal = np.pad(np.block([cells[:2], cells[2:]]), 1, constant_values=255)
        is_intaglio = self.rng.random() < 0.5
        if is_intaglio:
            seal[1:-1, 1:-1] = 255 - seal[1:-1, 1:-1]
        if box := self._paste_mask(self.seal_mask, seal, x, y):
            label = Label(box_to_polygon(*box), ignored=True)
            self.line_labels.append(label)
            self.character_labels.append(label)

    def _paste_mask(self, layer: Mask, mask: Mask, x: float, y: float) -> Box | None:
        """Paste `mask` centered on (x, y) and return its box, or None if it does not fit."""
        height, width = mask.shape
        left, top = round(x - width / 2), round(y - height / 2)
        right, bottom = left + width, top + height
        if left < 0 or top < 0 or right > self.width or bottom > self.height:
            return None
        window = layer[top:bottom, left:right]
        np.maximum(window, mask, out=window)
        return left, top, right, bottom
