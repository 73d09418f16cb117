"""Renders synthetic pages for the reading benchmarks."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from estampage.synthesis.fonts import SYSTEM_FONT_DIRECTORIES

MARGIN = 60  # pixels
PAPER_LEVEL = 245
INK_LEVEL = 20


def find_font(file_name: str, debian_package: str) -> Path:
    """Return the path of a system font, or exit with the name of the package that has it."""
    for directory in SYSTEM_FONT_DIRECTORIES:
        for path in directory.rglob(file_name):
            return path
    raise SystemExit(f"font {file_name} is not installed; on Debian, install {debian_package}")


def render_page(
    lines: Sequence[str], font_path: Path, font_size: int, line_spacing: float = 1.5
) -> Image.Image:
    """Render left-aligned lines as a grayscale page.

    Args:
        lines: The text of each line.
        font_path: The font file.
        font_size: The font's size in pixels.
        line_spacing: The distance between baselines, as a multiple of `font_size`.
    """
    font = ImageFont.truetype(font_path, font_size)
    width = max(map(font.getlength, lines)) + 2 * MARGIN
    height = len(lines) * line_spacing * font_size + 2 * MARGIN
    page = Image.new("L", (int(width), int(height)), PAPER_LEVEL)
    draw = ImageDraw.Draw(page)
    for index, line in enumerate(lines):
        draw.text((MARGIN, MARGIN + index * line_spacing * font_size), line, INK_LEVEL, font)
    return page


def render_ruler(font_path: Path, rng: np.random.Generator) -> Image.Image:
    """Render a numbered ruler of random scale, polarity and angle, on a gray background."""
    pitch = int(rng.integers(8, 20))  # pixels between ticks, before the final downscaling
    background_level, tick_level = rng.permutation([235, 25]).tolist()
    ruler = Image.new("L", (106 * pitch, 18 * pitch), background_level)
    draw = ImageDraw.Draw(ruler)
    font = ImageFont.truetype(font_path, int(rng.uniform(3.5, 6) * pitch))
    for index in range(101):
        x = (index + 3) * pitch
        tick_length = pitch * (3 + 2 * (index % 5 == 0) + 2 * (index % 10 == 0))
        draw.line((x, 0, x, tick_length), tick_level, max(2, pitch // 5))
        if index % 10 == 0:
            draw.text((x, 7.5 * pitch), str(index // 10), tick_level, font, "ma")
    page = Image.new("L", (ruler.width + 4 * MARGIN, ruler.height + 8 * MARGIN), 140)
    page.paste(ruler, (2 * MARGIN, 4 * MARGIN))
    angle = rng.uniform(-4, 4) + 90 * rng.integers(2)
    return page.rotate(angle, Image.Resampling.BICUBIC, expand=True, fillcolor=140).reduce(2)


def render_color_chart(rng: np.random.Generator) -> Image.Image:
    """Render a grid of random color patches on a dark card."""
    row_count, column_count = rng.integers(1, 5), rng.integers(6, 13)
    pitch, gap = int(rng.integers(30, 70)), int(rng.integers(0, 9))
    size = (int(column_count * pitch + 4 * MARGIN), int(row_count * pitch + 4 * MARGIN))
    chart = Image.new("RGB", size, (30, 30, 30))
    for row, column in np.ndindex(row_count, column_count):
        x, y = 2 * MARGIN + column * pitch, 2 * MARGIN + row * pitch
        color = tuple(rng.integers(30, 256, 3).tolist())
        chart.paste(color, (x, y, x + pitch - gap, y + pitch - gap))
    return chart
