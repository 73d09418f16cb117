"""Layouts of printed pages, tables, round stamps and epitaphs. Their lines are not transcribed."""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from estampage import geometry
from estampage.annotations import Label
from estampage.synthesis.arrays import Glyph, Mask
from estampage.synthesis.glyphs import load_font
from estampage.synthesis.pages.canvas import TextCanvas
from estampage.synthesis.pages.font_set import FontSet, FontUse
from estampage.synthesis.pages.printed_lines import (
    render_chinese_line,
    render_latin_line,
    render_text,
)
from estampage.synthesis.sampling import sample_choice, sample_log_uniform

LATIN_FONT_USES: tuple[FontUse, ...] = (*("text",) * 6, "signs", "handwriting")
MAX_MULTICOLUMN_FONT_SIZE = 18  # pixels
MIN_TABLE_WIDTH = 12  # ems
SHOW_THROUGH_PROBABILITY = 0.3
ROMAN_EPITAPH_PROBABILITY = 0.3
ARC_POINT_COUNT = 20  # on each long edge of a curved line's label


@dataclass(frozen=True)
class _DocumentStyle:
    """The typography that all blocks of one page share.

    Attributes:
        font_paths: The primary font, then fallbacks for Chinese.
        font_size: Pixels per em of body text.
        leading: Line pitch in ems.
        tracking: Gap between Chinese characters, in ems.
        is_latin: Whether the text is in Latin script, not Chinese.
        is_vertical: Whether the page is transposed afterwards, which turns rows into columns.
    """

    font_paths: list[Path]
    font_size: int
    leading: float
    tracking: float
    is_latin: bool
    is_vertical: bool

    def render_line(
        self, rng: Generator, font_size: int, max_length: float, *, is_heading: bool
    ) -> Glyph:
        if self.is_latin:
            convert_case = str.upper if is_heading and rng.random() < 0.5 else str
            separator = sample_choice(rng, (" ", " ", " ", "  "))
            font = load_font(self.font_paths[0], font_size)
            return render_latin_line(rng, font, max_length, convert_case, separator)
        max_length -= self.font_size / 2
        return render_chinese_line(
            rng, self.font_paths, font_size, max_length, self.tracking, is_column=self.is_vertical
        )


def draw_document(rng: Generator, fonts: FontSet, character_size: float, side: float) -> TextCanvas:
    """Draw paragraphs, lists, headings and tables, in Latin rows, Chinese rows or Chinese columns.

    Args:
        rng: Random number generator.
        fonts: Fonts for every use.
        character_size: Pixels per em of body text.
        side: Approximate side of the canvas, in pixels.

    Returns:
        The canvas. Text that shows through from the verso is not labeled.
    """
    size = round(character_size)
    style = _sample_document_style(rng, fonts, size)
    canvas = TextCanvas(rng, side * rng.uniform(0.8, 1.3), side * rng.uniform(0.5, 1.3), size)
    column_count = sample_choice(rng, (1, 1, 2, 3)) if size <= MAX_MULTICOLUMN_FONT_SIZE else 1
    margin, gutter = size * rng.uniform(0.6, 3.5), size * rng.uniform(1.6, 3.5)
    width = (canvas.width - 2 * margin + gutter) / column_count - gutter
    for column in range(column_count):
        left = margin + column * (width + gutter)
        y = margin * rng.uniform(0.8, 1.2)
        while y < canvas.height - margin - size:
            y = _draw_block(rng, canvas, style, left, y, width)
    if style.is_vertical:
        canvas.transpose_layers()
    if rng.random() < SHOW_THROUGH_PROBABILITY:
        add_show_through(rng, canvas)
    return canvas


def draw_table(
    rng: Generator, canvas: TextCanvas, font_path: Path, left: float, top: float, width: float
) -> float:
    """Draw a table of words and numbers, usually ruled, with one label per nonempty cell.

    Args:
        rng: Random number generator.
        canvas: The canvas, whose `character_size` is the font size.
        font_path: Font that covers Latin script.
        left: Position of the table's left edge, in pixels.
        top: Position of its top edge, in pixels.
        width: Its width in pixels.

    Returns:
        The position of its bottom edge, in pixels.
    """
    size = round(canvas.character_size)
    font = load_font(font_path, size)
    column_count = int(np.clip(width / size / rng.uniform(3.5, 8), 2, 8))
    column_edges = np.linspace(left, left + width, column_count + 1)
    row_height = size * rng.uniform(1.5, 2.6)
    row_edges = top + row_height * np.arange(rng.integers(3, 9) + 1)
    for cell_left, cell_right in pairwise(column_edges):
        digit_count = sample_choice(rng, (0, 0, 1, 1, 2, 4))  # 0 is a column of words
        for row, cell_top in enumerate(row_edges[:-1]):
            if rng.random() >= 0.92:
                continue
            if digit_count and row:
                line = render_text(str(rng.integers(10**digit_count)), font)
            else:
                line = render_latin_line(rng, font, cell_right - cell_left - 2.2 * size)
            y = cell_top + (row_height - 1.3 * size) / 2
            canvas.draw_rendered_line(line, cell_left + 0.5 * size, y, padding_ratio=0.15)
    if rng.random() < 0.65:
        for y in row_edges:
            canvas.draw_ruling((left, y), (left + width, y))
        for x in column_edges:
            canvas.draw_ruling((x, top), (x, row_edges[-1]))
    return float(row_edges[-1])


def add_show_through(rng: Generator, canvas: TextCanvas) -> None:
    """Add a faint mirror image of `canvas`'s text, and sometimes erase the recto's lines."""
    shift = rng.integers(round(canvas.character_size))
    mirrored_text = np.roll(canvas.text_mask[:, ::-1], shift, axis=0)
    verso = cv2.GaussianBlur(mirrored_text, (0, 0), rng.uniform(0.6, 1.6))
    if rng.random() < 0.4:
        blank_top = int(canvas.height * sample_choice(rng, (0, 0, 0.4)))
        kept_labels = []
        for label in canvas.line_labels:
            if label.polygon[:, 1].max() > blank_top:
                geometry.fill_polygon(canvas.text_mask, label.polygon, 0)
            else:
                kept_labels.append(label)
        canvas.line_labels = kept_labels
    faint_verso = (verso * rng.uniform(0.1, 0.28)).astype(np.uint8)
    canvas.text_mask = np.maximum(canvas.text_mask, faint_verso)


def draw_epitaph(rng: Generator, fonts: FontSet, character_size: float, side: float) -> TextCanvas:
    """Draw centered lines of mixed sizes, or a dense block of Roman capitals.

    Args:
        rng: Random number generator.
        fonts: Fonts for the uses "text" and "signs".
        character_size: Pixels per em of the main lines.
        side: Maximum side of the canvas, in pixels.

    Returns:
        The canvas.
    """
    size = character_size
    canvas = TextCanvas(rng, side * rng.uniform(0.55, 1), side * rng.uniform(0.45, 1), size)
    is_roman = rng.random() < ROMAN_EPITAPH_PROBABILITY
    font_path = sample_choice(rng, fonts["text" if rng.random() < 0.85 else "signs"])
    text_width = canvas.width - 2 * size * rng.uniform(0.3, 1.6)
    leading = rng.uniform(0.9, 1.25) if is_roman else rng.uniform(1.05, 1.9)
    separator = sample_choice(rng, ("", "·", " ") if is_roman else (" ", "  ", "   "))
    y = size * rng.uniform(0.4, 3)
    while y < canvas.height - 1.5 * size and (is_roman or rng.random() < 0.96):
        font_size = round(size * (1 if is_roman else sample_choice(rng, (0.6, 0.8, 1, 1, 1.35))))
        max_length = text_width * (1 if is_roman else rng.uniform(0.3, 1))
        if not is_roman and rng.random() < 0.2:
            font_path = sample_choice(rng, fonts["text"])
        convert_case = str.upper if is_roman or rng.random() < 0.45 else str
        font = load_font(font_path, font_size)
        line = render_latin_line(rng, font, max_length, convert_case, separator)
        canvas.draw_centered_line(line, y)
        y += font_size * leading
    if rng.random() < 1 / 3:
        canvas.text_mask = np.asarray(cv2.dilate(canvas.text_mask, np.ones((2, 2), np.uint8)))
    return canvas


def draw_stamp(rng: Generator, fonts: FontSet, character_size: float, side: float) -> TextCanvas:
    """Draw a round stamp: lines along one or two arcs, optional rings, and a central line.

    Args:
        rng: Random number generator.
        fonts: Fonts for the uses "text" and "signs".
        character_size: Pixels per em.
        side: Approximate maximum side of the canvas, in pixels.

    Returns:
        The canvas. Its first label is the top arc.
    """
    size = round(character_size)
    font = load_font(sample_choice(rng, fonts["text" if rng.random() < 0.7 else "signs"]), size)
    radius = min(size * rng.uniform(3, 8), side * 0.38)
    canvas = TextCanvas(rng, 2 * radius + 4 * size, 2 * radius + 4 * size, size)
    center = canvas.width / 2

    convert_case = sample_choice(rng, (str.upper, str.upper, str.title))
    line = render_latin_line(rng, font, radius * rng.uniform(1.5, 4.8), convert_case)
    _draw_arc(canvas, line.mask, radius, is_bottom=False)
    free_length = 2 * np.pi * radius - line.mask.shape[1] - 5 * size
    if free_length > 3 * size and rng.random() < 0.6:
        line = render_latin_line(rng, font, min(free_length, 2.5 * radius), convert_case)
        _draw_arc(canvas, line.mask, radius, is_bottom=True)

    for direction in (1, -1)[: rng.integers(3)]:
        ring_radius = int(radius + direction * size * rng.uniform(0.8, 1.1))
        ring_width = int(rng.integers(1, 4))
        cv2.circle(canvas.text_mask, (int(center),) * 2, ring_radius, 255, ring_width, cv2.LINE_AA)
    line = render_latin_line(rng, font, 1.4 * (radius - 1.2 * size), str.upper)
    canvas.draw_centered_line(line, center - 0.6 * size)
    return canvas


def _draw_arc(canvas: TextCanvas, line_mask: Mask, radius: float, *, is_bottom: bool) -> None:
    """Bend a line around the square canvas's center, upright and from left to right."""
    center = canvas.width / 2
    mask = np.pad(line_mask, 2)
    thickness, length = mask.shape
    outward = -1 if is_bottom else 1  # 1 if the letters' tops point away from the center
    y, x = np.indices(canvas.shape) - center
    source_x = (np.arctan2(x, -outward * y) * radius + length / 2).astype(np.float32)
    source_y = (thickness / 2 + outward * (radius - np.hypot(x, y))).astype(np.float32)
    arc_mask = cv2.remap(mask, source_x, source_y, cv2.INTER_LINEAR)
    canvas.text_mask = np.maximum(canvas.text_mask, arc_mask)
    angles = np.linspace(-0.5, 0.5, ARC_POINT_COUNT) * length / radius
    directions = np.column_stack([np.sin(angles), -outward * np.cos(angles)])
    top_edge = directions * (radius + outward * 0.55 * thickness)
    bottom_edge = directions[::-1] * (radius - outward * 0.55 * thickness)
    polygon = center + np.concatenate([top_edge, bottom_edge])
    canvas.line_labels.append(Label(polygon.astype(np.float32)))


def _sample_document_style(rng: Generator, fonts: FontSet, font_size: int) -> _DocumentStyle:
    script_variate = rng.random()
    is_latin = script_variate < 0.5
    if is_latin:
        font_paths = [sample_choice(rng, fonts[sample_choice(rng, LATIN_FONT_USES)])]
    else:
        font_use: FontUse = "chinese-print" if rng.random() < 0.8 else "calligraphy"
        font_paths = [sample_choice(rng, fonts[font_use]), *fonts["chinese-print"]]
    return _DocumentStyle(
        font_paths,
        font_size,
        leading=rng.uniform(1.0, 1.9) if is_latin else sample_log_uniform(rng, 1.22, 2.1),
        tracking=rng.uniform(-0.03, 0.06),
        is_latin=is_latin,
        is_vertical=script_variate >= 0.9,
    )


def _draw_block(
    rng: Generator, canvas: TextCanvas, style: _DocumentStyle, left: float, y: float, width: float
) -> float:
    """Draw a table, paragraph, list or heading at `y`, and return where the next block starts."""
    size = style.font_size
    block_variate = rng.random()
    if block_variate < 0.17 and style.is_latin and width > MIN_TABLE_WIDTH * size:
        return draw_table(rng, canvas, style.font_paths[0], left, y, width) + size
    is_heading, is_list = block_variate > 0.85, 0.7 < block_variate <= 0.85
    font_size = round(size * rng.uniform(1.1, 1.9)) if is_heading else size
    line_count = 1 if is_heading else int(rng.integers(2, 12))
    for index in range(line_count):
        length = width * (rng.uniform(0.1, 0.95) if is_list or index == line_count - 1 else 1)
        indent = size * sample_choice(rng, (0, 2)) if index == 0 else 0
        line = style.render_line(rng, font_size, length - indent, is_heading=is_heading)
        offset_x = (width - line.mask.shape[1]) / 2 if is_heading else indent
        canvas.draw_rendered_line(line, left + offset_x, y)
        y += font_size * style.leading
    return y + size * sample_choice(rng, (0, 0, 0.7, 1.5, 5))
