"""Validation pages for page-level reading: real ones, their rotations, and pages without text."""

# ruff: noqa: RUF001

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from benchmarks.rendering import find_font, render_color_chart, render_page, render_ruler
from estampage.datasets.label_set import LabelSet
from estampage.imaging.conversion import RGBImage
from estampage.imaging.loading import load_image
from estampage.imaging.paths import find_images
from estampage.results import Rotation
from estampage.training.splits import exclude_test_split

SHOW_THROUGH_OPACITY = 0.15
FOREIGN_PARAGRAPHS = (
    ("Библиотека открыта по будням", "Вход через двор, второй этаж", "Книги выдают на месяц"),
    ("ОХРАНЯЕТСЯ ГОСУДАРСТВОМ", "ЖИЛОЙ ДОМ КУПЦА", "ПЕРВАЯ ПОЛОВИНА ВЕКА"),
    ("بني هذا المسجد في القرن الماضي", "وجددت أبوابه بعد الحريق", "بإشراف أهل المدينة"),
    ("הבית נבנה בידי תושבי העיר", "ושופץ לאחר המלחמה", "לזכר המייסדים"),
)


@dataclass(frozen=True)
class ReadingCase:
    """A page with its expected text and rotation. `kind` names its row in the report."""

    kind: str
    image: RGBImage
    text: str = ""
    rotation: Rotation = 0


def load_labeled_cases(
    labels_path: Path, groups: Sequence[str], page_count: int
) -> Iterator[ReadingCase]:
    """Yield fully transcribed pages. Every other one is also yielded rotated or as show-through.

    Args:
        labels_path: A label file of lines in reading order. A test split is excluded.
        groups: The groups to use, if the file has any of them.
        page_count: How many pages to take, at even intervals.
    """
    images = exclude_test_split(LabelSet(labels_path).read())
    images = [image for image in images if image.group in groups] or images
    images = [image for image in images if all(label.text for label in image.labels)]
    rotations: Iterator[Rotation] = itertools.cycle((180, 90, 180, 270))
    for index, image in enumerate(images[:: max(1, len(images) // page_count)][:page_count]):
        pixels = load_image(image.path)
        text = "".join(label.text or "" for label in image.labels)
        yield ReadingCase(labels_path.parent.name, pixels, text)
        if index % 2 == 0:
            rotation = next(rotations)
            yield ReadingCase("rotated", np.rot90(pixels, -rotation // 90).copy(), text, rotation)
        elif index % 4 == 1:
            yield ReadingCase("show-through", _simulate_show_through(pixels))


def generate_negative_cases(background_directory: Path, page_count: int) -> Iterator[ReadingCase]:
    """Yield pages that must give no letters: photos without text, rulers, charts, other scripts."""
    rng = np.random.default_rng(0)
    font_path = find_font("DejaVuSans.ttf", "fonts-dejavu-core")
    for path in find_images(background_directory):
        yield ReadingCase("background", load_image(path))
    for index in range(page_count):
        lines = FOREIGN_PARAGRAPHS[index % len(FOREIGN_PARAGRAPHS)]
        foreign_page = render_page(lines, font_path, int(rng.integers(22, 44)))
        yield ReadingCase("foreign script", _to_array(foreign_page))
        yield ReadingCase("ruler", _to_array(render_ruler(font_path, rng)))
        yield ReadingCase("color chart", _to_array(render_color_chart(rng)))


def _simulate_show_through(image: RGBImage) -> RGBImage:
    mirrored = cv2.GaussianBlur(image[:, ::-1], (0, 0), 0.8)
    return (230 - SHOW_THROUGH_OPACITY * (255 - mirrored)).astype(np.uint8)


def _to_array(image: Image.Image) -> RGBImage:
    return np.asarray(image.convert("RGB"))
