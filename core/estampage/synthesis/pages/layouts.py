"""Layouts of Chinese text. Every public function implements `LayoutFunction`.

A pitch is the distance in pixels between the centers of neighboring characters or columns.
Columns run from right to left.
"""

from typing import Protocol

import numpy as np
from numpy.random import Generator

from estampage.synthesis.pages.canvas import TextCanvas
from estampage.synthesis.pages.glyph_style import GlyphStyle
from estampage.synthesis.sampling import sample_log_uniform

MIN_SIDE_INSCRIPTION_SIZE = 7  # pixels; a side inscription with smaller characters is omitted
SEAL_PROBABILITY = 0.4  # below a side inscription
NOTE_SIZE_RATIO = 0.54  # width of an interlinear note's characters, relative to the main text
NOTE_OFFSET_RATIO = 0.29  # from the column's axis to a note's, relative to the main text's size
NOTE_ASPECT_RATIO = 0.65


class LayoutFunction[Style](Protocol):
    """Draws random characters in one arrangement."""

    def __call__(self, rng: Generator, style: Style, size: float, max_side: float, /) -> TextCanvas:
        """Create a canvas and draw the text on it.

        Args:
            rng: Random number generator.
            style: Appearance of the characters, such as a `GlyphStyle`.
            size: Width of the main characters, in pixels.
            max_side: Approximate limit on the canvas's longer side, in pixels.

        Returns:
            The canvas, with its line and character labels.
        """


def draw_grid(rng: Generator, style: GlyphStyle, size: float, max_side: float) -> TextCanvas:
    """Draw characters aligned on both axes, often with a larger pitch along y than along x."""
    aspect_ratio = sample_log_uniform(rng, 0.75, 1.4)
    pitch_x = size * rng.uniform(1.03, 1.5)
    pitch_y = size / aspect_ratio * rng.uniform(1.03, 1.85)
    column_count = max(2, int(max_side * rng.uniform(0.4, 0.9) / pitch_x))
    row_count = max(3, int(max_side * rng.uniform(0.6, 0.9) / pitch_y))
    margin = size * rng.uniform(0.15, 1.0)
    width, height = column_count * pitch_x + 2 * margin, row_count * pitch_y + 2 * margin
    canvas = TextCanvas(rng, width, height, size)
    for column in range(column_count):
        first_center = (canvas.width - margin - (column + 0.5) * pitch_x, margin + pitch_y / 2)
        is_short = rng.random() < (0.5 if column == column_count - 1 else 0.08)
        character_count = int(rng.integers(1, row_count + 1)) if is_short else row_count
        canvas.draw_line(style, first_center, (0, pitch_y), character_count, size, aspect_ratio)
    is_ruled = rng.random() < 0.35
    if is_ruled:
        for x in margin + pitch_x * np.arange(column_count + 1):
            canvas.draw_ruling((x, margin), (x, canvas.height - margin))
        for y in margin + pitch_y * np.arange(row_count + 1):
            canvas.draw_ruling((margin, y), (canvas.width - margin, y))
    return canvas


def draw_columns(rng: Generator, style: GlyphStyle, size: float, max_side: float) -> TextCanvas:
    """Draw running text in columns of uneven length and pitch, sometimes with a signature."""
    pitch_x = size * rng.uniform(1.0, 1.6)
    column_count = max(1, int(max_side * rng.uniform(0.25, 0.85) / pitch_x) - 1)
    margin = size * rng.uniform(0.4, 1.4)
    height = max(5 * size, max_side * rng.uniform(0.5, 1))
    canvas = TextCanvas(rng, (column_count + 1) * pitch_x + 2 * margin, height, size)
    mean_pitch_y = size * rng.uniform(0.88, 1.3)
    for column in range(column_count):
        pitch_y = mean_pitch_y * rng.uniform(0.93, 1.07)
        indent = size * rng.integers(1, 3) if rng.random() < 0.15 else 0
        top = margin + size / 2 + indent
        filled_fraction = rng.uniform(0.2, 1) if rng.random() < 0.25 else 1
        character_count = max(1, int((height - margin - top) * filled_fraction / pitch_y))
        x = canvas.width - margin - (column + 0.5) * pitch_x
        canvas.draw_line(style, (x, top), (0, pitch_y), character_count, size)
    has_signature = rng.random() < 0.6
    if has_signature:
        _draw_side_inscription(canvas, style, margin + pitch_x / 2, size * rng.uniform(0.4, 0.7))
    return canvas


def draw_annotated_page(
    rng: Generator, style: GlyphStyle, size: float, max_side: float
) -> TextCanvas:
    """Draw ruled columns, interrupted by interlinear notes of two half-width columns."""
    pitch_x = size * rng.uniform(1.15, 1.5)
    pitch_y = size * rng.uniform(0.9, 1.1)
    column_count = max(2, int(0.7 * max_side / pitch_x))
    row_count = max(4, int(0.9 * max_side / pitch_y))
    canvas = TextCanvas(rng, (column_count + 1) * pitch_x, (row_count + 1) * pitch_y, size)
    step, note_size = (0, pitch_y), NOTE_SIZE_RATIO * size
    for column in range(column_count):
        x = canvas.width - (column + 1) * pitch_x
        row = 0
        is_note = rng.random() < 0.2
        while row < row_count:
            length_limit = row_count if is_note else row_count + 6
            run_length = min(row_count - row, int(rng.integers(2, length_limit)))
            y = (row + 1) * pitch_y
            if is_note:
                for note_x in (x + NOTE_OFFSET_RATIO * size, x - NOTE_OFFSET_RATIO * size):
                    canvas.draw_line(
                        style, (note_x, y), step, run_length, note_size, NOTE_ASPECT_RATIO
                    )
            else:
                canvas.draw_line(style, (x, y), step, run_length, size)
            row += run_length
            is_note = not is_note
    for x in pitch_x * (np.arange(column_count + 1) + 0.5):
        canvas.draw_ruling((x, 0.3 * pitch_y), (x, canvas.height - 0.3 * pitch_y))
    return canvas


def draw_stele(rng: Generator, style: GlyphStyle, size: float, max_side: float) -> TextCanvas:
    """Draw one large column flanked by a date and donors' names, sometimes under a heading."""
    pitch = size * rng.uniform(0.95, 1.5)
    character_count = int(np.clip(0.65 * max_side / pitch, 2, rng.integers(3, 10)))
    top_margin = size * rng.uniform(0.5, 2.0)
    width = size * rng.uniform(2.8, 4.4)
    bottom_margin = size * rng.uniform(0.5, 1.4)
    canvas = TextCanvas(rng, width, top_margin + character_count * pitch + bottom_margin, size)
    small_size = size * rng.uniform(0.35, 0.7)
    center_x = width / 2
    has_heading = top_margin > 1.5 * size
    if has_heading:
        heading_pitch = width / 3.5
        first_center = (center_x + heading_pitch, top_margin - 0.6 * size)
        canvas.draw_line(style, first_center, (-heading_pitch, 0), 3, small_size)
    canvas.draw_line(style, (center_x, top_margin + pitch / 2), (0, pitch), character_count, size)
    for sign in (1, -1):
        offset = (size + small_size) / 2 + size * rng.uniform(0.02, 0.35)
        while offset < center_x - small_size and rng.random() < 0.75:
            _draw_side_inscription(canvas, style, center_x + sign * offset, small_size, top_margin)
            offset += small_size * rng.uniform(1.1, 1.4)
    return canvas


def draw_wayside_stone(
    rng: Generator, style: GlyphStyle, size: float, max_side: float
) -> TextCanvas:
    """Draw a main column, pairs of short columns above and below it, and dates at its sides."""
    pitch = size * rng.uniform(0.9, 1.4)
    small_size = size * rng.uniform(0.65, 1)
    pair_lengths = rng.choice([0, 2, 2, 3], 2)
    upper_count, lower_count = np.where(rng.random(2) < 0.75, pair_lengths, 0).tolist()
    max_main_count = 0.85 * max_side / pitch - upper_count - lower_count
    main_count = int(np.clip(max_main_count, 2, rng.integers(2, 8)))

    # Three blocks, from the top: the upper pair, the main column and the lower pair.
    gaps = size * rng.uniform([0.5, -0.1, -0.1, 0.6], [1.6, 0.6, 0.6, 2])
    block_heights = pitch * np.array(
        [upper_count * small_size / size, main_count, lower_count * small_size / size]
    )
    upper_top, main_top, lower_top = gaps[:3].cumsum() + block_heights.cumsum() - block_heights
    canvas = TextCanvas(rng, size * rng.uniform(3.6, 5.6), gaps.sum() + block_heights.sum(), size)
    center_x = canvas.width / 2

    if rng.random() < 0.9:
        canvas.draw_line(style, (center_x, main_top + pitch / 2), (0, pitch), main_count, size)
    small_pitch = pitch * small_size / size
    for top, character_count in ((upper_top, upper_count), (lower_top, lower_count)):
        offset = small_size * rng.uniform(0.55, 1.2)
        for x in (center_x + offset, center_x - offset):
            first_center = (x, top + small_pitch / 2)
            canvas.draw_line(style, first_center, (0, small_pitch), character_count, small_size)
    has_pairs = upper_count > 0 or lower_count > 0
    for sign in (1, -1):
        if rng.random() < (0.3 if has_pairs else 0.9):
            offset = size * (rng.uniform(1.8, 2.1) if has_pairs else rng.uniform(0.9, 1.5))
            date_size = size * rng.uniform(0.4, 0.65)
            _draw_side_inscription(canvas, style, center_x + sign * offset, date_size)
    return canvas


def draw_plaque(rng: Generator, style: GlyphStyle, size: float, max_side: float) -> TextCanvas:
    """Draw a right-to-left row of a few large characters, at a pitch of up to 2.5 widths."""
    pitch = size * (1 + 1.5 * rng.random() ** 2)
    character_count = int(np.clip(max_side / pitch - 1, 2, rng.integers(3, 7)))
    margin = size * rng.uniform(0.35, 1.2)
    width = (character_count - 1) * pitch + size + 2 * margin
    height = size * rng.uniform(1.5, 2.4)
    canvas = TextCanvas(rng, width, height, size)
    first_center = (width - margin - size / 2, height / 2)
    aspect_ratio = sample_log_uniform(rng, 0.8, 1.2)
    canvas.draw_line(style, first_center, (-pitch, 0), character_count, size, aspect_ratio)
    if margin > 0.7 * size:
        for x in (width - 0.55 * margin, 0.55 * margin):
            _draw_side_inscription(canvas, style, x, size * rng.uniform(0.14, 0.26))
    return canvas


def draw_couplet(rng: Generator, style: GlyphStyle, size: float, max_side: float) -> TextCanvas:
    """Draw one half of a couplet: a single long column on a narrow board or scroll."""
    pitch = size * rng.uniform(1.0, 1.9)
    character_count = int(np.clip(max_side / pitch - 1, 3, rng.integers(5, 16)))
    width = size * rng.uniform(1.3, 2.4)
    margin = size * rng.uniform(0.3, 1.2)
    canvas = TextCanvas(rng, width, character_count * pitch + 2 * margin, size)
    canvas.draw_line(style, (width / 2, margin + pitch / 2), (0, pitch), character_count, size)
    if width > 1.9 * size and rng.random() < 0.7:
        x = width / 2 + rng.choice([-1, 1]) * size * 0.7
        _draw_side_inscription(canvas, style, x, size * rng.uniform(0.22, 0.32))
    return canvas


def _draw_side_inscription(
    canvas: TextCanvas, style: GlyphStyle, x: float, size: float, top: float = 0
) -> None:
    """Draw a column of small characters at `x`, below `top`, sometimes followed by a seal."""
    if size < MIN_SIDE_INSCRIPTION_SIZE:
        return
    rng = canvas.rng
    y = top + size + (canvas.height - top) * rng.uniform(0.05, 0.45)
    pitch = size * rng.uniform(0.95, 1.3)
    character_count = max(2, int((0.9 * canvas.height - y) * rng.uniform(0.45, 1) / pitch))
    canvas.draw_line(style, (x, y), (0, pitch), character_count, size)
    if rng.random() < SEAL_PROBABILITY:
        canvas.draw_seal(style, x, y + (character_count + 0.4) * pitch, size)
