"""Scans and photos of printed documents, and photos of epitaphs in Latin script."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.random import Generator

from estampage.annotations import Label
from estampage.imaging.conversion import RGBImage
from estampage.synthesis.pages import materials, palette
from estampage.synthesis.pages.calibration_targets import append_calibration_target
from estampage.synthesis.pages.document_layouts import draw_document, draw_epitaph, draw_stamp
from estampage.synthesis.pages.font_set import SCRIPTS_BY_USE, FontSet, FontUse
from estampage.synthesis.pages.page import SyntheticPage
from estampage.synthesis.pages.scenes import SceneTemplate, render_scene
from estampage.synthesis.sampling import sample_choice, sample_log_uniform

DOCUMENT_FONT_USES = tuple(SCRIPTS_BY_USE)
EPITAPH_FONT_USES: tuple[FontUse, ...] = ("text", "signs")
PHOTO_PROBABILITY = 0.4  # otherwise a document is a flat scan
SCAN_SIDE = 760  # pixels; approximate
DOCUMENT_ROTATION_PROBABILITY = 0.06
EPITAPH_ROTATION_PROBABILITY = 0.02

_render_undyed_paper = partial(materials.render_paper, allow_dyed=False)
DOCUMENT_TEMPLATES = (
    SceneTemplate("print", _render_undyed_paper, draw_document, (12, 34), 5),
    SceneTemplate("print", materials.render_lacquer, draw_document, (14, 34), 1),
    SceneTemplate("stone", materials.render_stone, draw_stamp, (24, 50), 0.5),
)
EPITAPH_TEMPLATES = (
    SceneTemplate("stone", materials.render_stone, draw_epitaph, (20, 70), 7),
    SceneTemplate("stone", materials.render_faint_stone, draw_epitaph, (20, 70), 10),
    SceneTemplate("stone", materials.render_lacquer, draw_epitaph, (20, 70), 2),
    SceneTemplate("stone", materials.render_rubbing, draw_epitaph, (20, 70), 1),
)


def generate_document(
    rng: Generator, fonts: FontSet, background_paths: Sequence[Path] = ()
) -> SyntheticPage:
    """Generate a scan or a photo of a printed page or a round stamp.

    Args:
        rng: Random number generator.
        fonts: Fonts for `DOCUMENT_FONT_USES`.
        background_paths: Photos that contain no text. If empty, the background is a wall.

    Returns:
        A page with untranscribed line labels. It has none if it only has show-through.
    """
    if rng.random() < PHOTO_PROBABILITY:
        page = render_scene(rng, DOCUMENT_TEMPLATES, lambda: fonts, background_paths)
    else:
        page = _generate_scan(rng, fonts)
    return _rotate_randomly(rng, page, DOCUMENT_ROTATION_PROBABILITY)


def generate_epitaph(
    rng: Generator, fonts: FontSet, background_paths: Sequence[Path] = ()
) -> SyntheticPage:
    """Generate a photo of a gravestone, a memorial plaque or a Roman inscription.

    Args:
        rng: Random number generator.
        fonts: Fonts for `EPITAPH_FONT_USES`.
        background_paths: Photos that contain no text. If empty, the background is a wall.

    Returns:
        A page with untranscribed line labels.
    """
    page = render_scene(rng, EPITAPH_TEMPLATES, lambda: fonts, background_paths)
    return _rotate_randomly(rng, page, EPITAPH_ROTATION_PROBABILITY)


def rotate_counterclockwise(
    image: RGBImage, labels: Sequence[Label]
) -> tuple[RGBImage, list[Label]]:
    """Return `image` and `labels` rotated by 90 degrees counterclockwise."""
    rotated_labels = []
    for label in labels:
        x, y = label.polygon.T
        rotated_labels.append(replace(label, polygon=np.column_stack([y, image.shape[1] - x])))
    return np.ascontiguousarray(np.rot90(image)), rotated_labels


def _generate_scan(rng: Generator, fonts: FontSet) -> SyntheticPage:
    draw_layout = draw_stamp if rng.random() < 0.1 else draw_document
    canvas = draw_layout(rng, fonts, sample_log_uniform(rng, 12, 40), SCAN_SIDE)
    if rng.random() < 0.4:
        paper_color, ink_color = (255, 255, 255), np.zeros(3)
    else:
        paper_color = sample_choice(rng, palette.UNDYED_PAPER_COLORS)
        ink_color = rng.uniform(0, 80, 3)
    colors_by_coverage = np.linspace(paper_color, ink_color, 256).astype(np.uint8)
    image = colors_by_coverage[np.maximum(canvas.text_mask, canvas.ruling_mask)]
    image = append_calibration_target(rng, image)
    return SyntheticPage("print", image, {"line": canvas.line_labels})


def _rotate_randomly(rng: Generator, page: SyntheticPage, probability: float) -> SyntheticPage:
    """Rotate `page` by a multiple of 90 degrees with `probability`, keeping only line labels."""
    image, labels = page.image, page.labels["line"]
    for _ in range(rng.integers(1, 4) if rng.random() < probability else 0):
        image, labels = rotate_counterclockwise(image, labels)
    return SyntheticPage(page.scene, image, {"line": labels})
