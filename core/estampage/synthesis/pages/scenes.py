"""Scenes of inscribed objects, composited in perspective over a background."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from estampage import geometry
from estampage.annotations import Label
from estampage.synthesis.arrays import FloatImage, blur_image
from estampage.synthesis.noise import generate_fractal_noise
from estampage.synthesis.pages import layouts, materials
from estampage.synthesis.pages.backgrounds import sample_background
from estampage.synthesis.pages.calibration_targets import append_calibration_target
from estampage.synthesis.pages.canvas import TextCanvas, stack_label_points
from estampage.synthesis.pages.glyph_style import GlyphStyle
from estampage.synthesis.pages.page import SyntheticPage, apply_camera_effects
from estampage.synthesis.sampling import sample_log_uniform

MAX_OBJECT_SIDE = 640  # pixels; approximate
MIN_VISIBLE_FRACTION = 0.5  # a label with less of its area inside the image is ignored
OBJECT_GAP_RATIO = 0.16  # gap between neighboring objects, relative to their other dimension
DRESSED_STONE_PROBABILITY = 0.35  # of a stone being rectangular, not a boulder


@dataclass(frozen=True)
class SceneTemplate[Style]:
    """A type of inscribed object.

    Attributes:
        scene: Scene name in the labels.
        render_material: Renders the object's surface.
        draw_layout: Draws its text.
        character_size_range: Minimum and maximum size of its main characters, in pixels.
        weight: Relative sampling probability.
        max_object_count: Maximum number of such objects in one image.
    """

    scene: str
    render_material: materials.MaterialRenderer
    draw_layout: layouts.LayoutFunction[Style]
    character_size_range: tuple[float, float]
    weight: float
    max_object_count: int = 1


CHINESE_TEMPLATES = (
    SceneTemplate("stone", materials.render_stone, layouts.draw_stele, (26, 85), 18, 2),
    SceneTemplate("stone", materials.render_stone, layouts.draw_grid, (10, 46), 9),
    SceneTemplate("stone", materials.render_stone, layouts.draw_columns, (11, 50), 9),
    SceneTemplate("stone", materials.render_stone, layouts.draw_plaque, (18, 80), 8, 3),
    SceneTemplate("stone", materials.render_stone, layouts.draw_couplet, (13, 50), 4, 3),
    SceneTemplate("couplet", materials.render_lacquer, layouts.draw_couplet, (11, 48), 10, 4),
    SceneTemplate("couplet", materials.render_lacquer, layouts.draw_plaque, (13, 70), 11, 4),
    SceneTemplate("couplet", materials.render_lacquer, layouts.draw_columns, (12, 36), 2),
    SceneTemplate("rubbing", materials.render_rubbing, layouts.draw_grid, (12, 70), 7),
    SceneTemplate("rubbing", materials.render_rubbing, layouts.draw_columns, (12, 50), 3),
    SceneTemplate("rubbing", materials.render_rubbing, layouts.draw_stele, (30, 70), 1),
    SceneTemplate("calligraphy", materials.render_paper, layouts.draw_columns, (12, 60), 6),
    SceneTemplate("calligraphy", materials.render_paper, layouts.draw_grid, (16, 70), 3),
    SceneTemplate("calligraphy", materials.render_paper, layouts.draw_couplet, (34, 75), 4, 2),
    SceneTemplate("calligraphy", materials.render_paper, layouts.draw_plaque, (45, 95), 2, 2),
    SceneTemplate("woodblock", materials.render_paper, layouts.draw_annotated_page, (22, 42), 3),
)
WAYSIDE_TEMPLATES = (
    SceneTemplate("stone", materials.render_faint_stone, layouts.draw_wayside_stone, (30, 70), 10),
    SceneTemplate("stone", materials.render_stone, layouts.draw_wayside_stone, (26, 70), 3),
    SceneTemplate("stone", materials.render_faint_stone, layouts.draw_stele, (34, 85), 4),
    SceneTemplate("stone", materials.render_faint_stone, layouts.draw_columns, (18, 50), 1),
    SceneTemplate("stone", materials.render_faint_stone, layouts.draw_plaque, (26, 80), 1),
)


def generate_scene(
    rng: Generator,
    fonts: Sequence[Path],
    background_paths: Sequence[Path] = (),
    templates: Sequence[SceneTemplate[GlyphStyle]] = CHINESE_TEMPLATES,
) -> SyntheticPage:
    """Generate a photo of one or more objects of the same type, inscribed in Chinese.

    Args:
        rng: Random number generator.
        fonts: Font files that cover Chinese.
        background_paths: Photos that contain no text. If empty, the background is a wall.
        templates: Object types to sample from.

    Returns:
        A page with line and character labels.
    """
    return render_scene(
        rng, templates, lambda: GlyphStyle.sample_style(rng, fonts), background_paths
    )


def render_scene[Style](
    rng: Generator,
    templates: Sequence[SceneTemplate[Style]],
    sample_style: Callable[[], Style],
    background_paths: Sequence[Path],
) -> SyntheticPage:
    """Render a photo of one or more objects from one template, sometimes above a ruler.

    Args:
        rng: Random number generator.
        templates: Object types to sample from.
        sample_style: Returns the style that is passed to an object's layout.
        background_paths: Photos that contain no text. If empty, the background is a wall.

    Returns:
        A page with the line and character labels that the layouts drew.
    """
    weights = np.array([template.weight for template in templates])
    template = templates[rng.choice(len(templates), p=weights / weights.sum())]
    canvases = []
    for _ in range(rng.integers(1, template.max_object_count + 1)):
        style = sample_style()
        character_size = sample_log_uniform(rng, *template.character_size_range)
        canvases.append(template.draw_layout(rng, style, character_size, MAX_OBJECT_SIDE))

    (width, height), centers = _arrange_objects(rng, canvases)
    image = sample_background(rng, background_paths, width, height)
    line_labels, character_labels = [], []
    for canvas, center in zip(canvases, centers, strict=True):
        perspective = sample_homography(rng, canvas, is_only_object=len(canvases) == 1)
        homography = geometry.make_translation_matrix(*center) @ perspective
        silhouette = _sample_silhouette(rng, canvas, is_stone=template.scene == "stone")
        alpha = geometry.warp_image(silhouette, homography, width, height)
        shadow_offset = rng.integers(-4, 9, 2).tolist()
        shadow = blur_image(np.roll(alpha, shadow_offset, axis=(0, 1)), sigma=3)
        image *= (1 - rng.uniform(0, 0.6) * shadow)[..., None]
        surface = (template.render_material(rng, canvas) * silhouette[..., None]).astype(np.float32)
        foreground = geometry.warp_image(surface, homography, width, height)
        image = image * (1 - alpha[..., None]) + foreground
        line_labels += project_labels(canvas.line_labels, homography, width, height)
        character_labels += project_labels(canvas.character_labels, homography, width, height)
    return SyntheticPage(
        template.scene,
        append_calibration_target(rng, apply_camera_effects(rng, image)),
        {"line": line_labels, "character": character_labels},
    )


def _arrange_objects(
    rng: Generator, canvases: Sequence[TextCanvas]
) -> tuple[tuple[int, int], NDArray]:
    """Arrange tall objects side by side and wide objects one above another.

    Returns:
        The image's (width, height), and the objects' centers, of shape (object_count, 2).
    """
    sizes = np.array([(canvas.width, canvas.height) for canvas in canvases], float)
    is_wide = canvases[0].width > canvases[0].height
    main_axis, cross_axis = (1, 0) if is_wide else (0, 1)
    gaps = OBJECT_GAP_RATIO * sizes[:, cross_axis] if len(canvases) > 1 else 0
    slot_lengths = sizes[:, main_axis] + gaps

    image_size = sizes.max(axis=0) * rng.uniform(1.0, 1.25)
    image_size[main_axis] = slot_lengths.sum() * rng.uniform(1.0, 1.25)
    image_size = np.maximum(image_size, MAX_OBJECT_SIDE * rng.uniform(0.55, 0.8))

    centers = sizes / 2 + (image_size - sizes) * rng.uniform(0.25, 0.75, sizes.shape)
    slot_centers = slot_lengths.cumsum() - slot_lengths / 2
    centers[:, main_axis] = slot_centers * image_size[main_axis] / slot_lengths.sum()
    return (int(image_size[0]), int(image_size[1])), centers


def sample_homography(rng: Generator, canvas: TextCanvas, *, is_only_object: bool) -> NDArray:
    """Return a 3x3 matrix that centers `canvas` on the origin, then rotates and foreshortens it."""
    strength = rng.random() * (1 if is_only_object else 0.35)
    rotation, shear = rng.normal(0, 0.1 * strength, 2)
    tilt_x, tilt_y = rng.uniform(-0.4, 0.4, 2) * strength / max(canvas.width, canvas.height)
    scale_x = rng.uniform(0.8, 1)
    homography = np.array(
        [
            [np.cos(rotation) * scale_x, -np.sin(rotation), 0],
            [np.sin(rotation) + shear, np.cos(rotation), 0],
            [tilt_x, tilt_y, 1],
        ]
    )
    return homography @ geometry.make_translation_matrix(-canvas.width / 2, -canvas.height / 2)


def _sample_silhouette(rng: Generator, canvas: TextCanvas, *, is_stone: bool) -> FloatImage:
    """Return the object's alpha in 0..1. A boulder's irregular edge never cuts into the text."""
    silhouette = np.ones(canvas.shape, np.float32)
    if not is_stone or rng.random() < DRESSED_STONE_PROBABILITY:
        return silhouette
    y, x = (np.linspace(-1, 1, length, dtype=np.float32) for length in canvas.shape)
    superellipse_radius = (x**4 + y[:, None] ** 4) ** 0.25
    edge_noise = 0.04 * generate_fractal_noise(rng, canvas.shape, scale=90, persistence=0.4)
    silhouette[superellipse_radius + edge_noise > 0.96] = 0
    if canvas.line_labels:
        text_hull = geometry.compute_convex_hull(stack_label_points(canvas.line_labels))
        for polygon in geometry.offset_polygon(text_hull, canvas.character_size / 4):
            geometry.fill_polygon(silhouette, polygon, 1)
    return blur_image(silhouette, sigma=0.8)


def project_labels(
    labels: Sequence[Label], homography: NDArray, width: int, height: int
) -> list[Label]:
    """Transform `labels` by `homography` and clip them to an image of `width` by `height`."""
    projected_labels = []
    for label in labels:
        polygon = geometry.transform_polygon(label.polygon, homography)
        min_visible_area = MIN_VISIBLE_FRACTION * cv2.contourArea(polygon)
        for visible_polygon in geometry.clip_polygon(polygon, width, height):
            is_ignored = label.ignored or cv2.contourArea(visible_polygon) < min_visible_area
            projected_labels.append(replace(label, polygon=visible_polygon, ignored=is_ignored))
    return projected_labels
