"""Materials that turn a canvas's masks into an RGB image. Each implements `MaterialRenderer`."""

from typing import Protocol

import numpy as np
from numpy.random import Generator

from estampage.synthesis.arrays import (
    FloatImage,
    Mask,
    blend_color,
    blur_image,
    compute_directional_gradient,
    normalize_mask,
)
from estampage.synthesis.noise import (
    generate_blotches,
    generate_cracks,
    generate_fractal_noise,
    generate_smooth_noise,
)
from estampage.synthesis.pages import palette
from estampage.synthesis.pages.canvas import TextCanvas
from estampage.synthesis.sampling import sample_choice, sample_color, sample_log_uniform

PAINTED_GROOVE_PROBABILITY = 0.4
DARK_STONE_INTENSITY = 105  # stone with a lower mean intensity takes light pigments
FRAME_PROBABILITY = 0.75
SEAL_OPACITY = 0.85


class MaterialRenderer(Protocol):
    """Renders a canvas as one physical material."""

    def __call__(self, rng: Generator, canvas: TextCanvas) -> FloatImage:
        """Render the canvas's text, ruling lines and seals.

        Args:
            rng: Random number generator.
            canvas: The masks to render.

        Returns:
            An RGB image of shape (height, width, 3), nominally in 0..255 but not clipped.
        """


def render_stone(rng: Generator, canvas: TextCanvas, *, is_faint: bool = False) -> FloatImage:
    """Render grooves under raking light, sometimes painted, with lichen and rain streaks.

    Args:
        rng: Random number generator.
        canvas: The masks to render.
        is_faint: Make the grooves shallow and unpainted, so that mostly shading reveals them.

    Returns:
        An RGB image, as for `MaterialRenderer`.
    """
    shape = canvas.shape
    grooves = _carve_grooves(rng, canvas)
    stone_color = sample_color(rng, *palette.STONE_COLORS)
    mottling_strength = rng.uniform(0.02, 0.11)
    mottling = generate_fractal_noise(rng, shape, rng.uniform(25, 130), persistence=0.75)
    surface = stone_color * (1 + mottling_strength * mottling)[..., None]

    groove_depth = rng.uniform(0.25, 0.9)
    if is_faint:
        groove_depth *= 0.8
        surface *= (1 + rng.normal(-0.04, 0.1) * grooves)[..., None]
    elif rng.random() < PAINTED_GROOVE_PROBABILITY:
        is_dark = stone_color.mean() < DARK_STONE_INTENSITY
        pigments = palette.DARK_STONE_PIGMENTS if is_dark else palette.LIGHT_STONE_PIGMENTS
        surface = blend_color(surface, sample_color(rng, *pigments), grooves * rng.uniform(0.55, 1))
    else:
        # Dirt darkens a groove, but a fresh cut in dark stone is lighter than the surface.
        is_fresh_cut = rng.random() < 1.25 - stone_color.mean() / 130
        groove_contrast = rng.uniform(0.2, 1) if is_fresh_cut else -groove_depth * 0.6
        surface *= (1 + groove_contrast * grooves)[..., None]
    surface = _add_lichen(rng, surface)

    bumps = rng.uniform(0.02, 0.16) * generate_fractal_noise(rng, shape, rng.uniform(5, 30))
    if is_faint:
        bumps *= 0.4
    shading = _shade_relief(rng, bumps - groove_depth * grooves, canvas.character_size)
    speckle_strength = sample_log_uniform(rng, 0.015, 0.1)
    shading += speckle_strength * generate_smooth_noise(rng, shape, rng.uniform(1, 2.5))
    streak_strength = rng.uniform(0, 0.07)
    shading += streak_strength * generate_smooth_noise(rng, shape, rng.uniform(5, 25), stretch=14)
    return surface * shading[..., None]


def render_faint_stone(rng: Generator, canvas: TextCanvas) -> FloatImage:
    """Render shallow, unpainted grooves: `render_stone` with `is_faint=True`."""
    return render_stone(rng, canvas, is_faint=True)


def render_rubbing(rng: Generator, canvas: TextCanvas) -> FloatImage:
    """Render an ink rubbing, in which every recess stays uninked, damage included."""
    shape = canvas.shape
    damage_scale = canvas.character_size * rng.uniform(0.3, 1.2)
    damage = generate_blotches(rng, shape, damage_scale, threshold=rng.uniform(1.5, 3.2))
    pitting = generate_blotches(rng, shape, rng.uniform(2, 6), threshold=rng.uniform(1.2, 2.8))
    strokes = _roughen_edges(rng, canvas.text_mask, strength=rng.uniform(0.03, 0.2))
    rulings = normalize_mask(canvas.ruling_mask)
    cracks = generate_cracks(rng, shape, crack_count=1)
    uninked = np.maximum.reduce([strokes, 0.4 * rulings, damage, 0.7 * pitting, cracks])
    uninked += rng.uniform(0.01, 0.07) * generate_fractal_noise(rng, shape, 50, persistence=0.9)
    ink_color = sample_color(rng, *palette.RUBBING_INK_COLORS)
    paper_color = sample_color(rng, *palette.UNDYED_PAPER_COLORS)
    return _add_seals(blend_color(ink_color, paper_color, uninked.clip(0, 1)), canvas)


def render_paper(rng: Generator, canvas: TextCanvas, *, allow_dyed: bool = True) -> FloatImage:
    """Render dry-brush strokes on foxed paper.

    Args:
        rng: Random number generator.
        canvas: The masks to render.
        allow_dyed: Whether the paper may be red.

    Returns:
        An RGB image, as for `MaterialRenderer`.
    """
    shape = canvas.shape
    fibers = 0.02 * generate_fractal_noise(rng, shape, 90, persistence=0.85)
    paper_colors = palette.PAPER_COLORS if allow_dyed else palette.UNDYED_PAPER_COLORS
    surface = sample_color(rng, *paper_colors) * (1 + fibers)[..., None]
    foxing = generate_blotches(rng, shape, rng.uniform(10, 90), threshold=1.6)
    foxing_opacity = foxing * rng.uniform(0, 0.35)
    surface = blend_color(surface, sample_color(rng, palette.WOOD), foxing_opacity)
    ruling_color = sample_color(rng, palette.VERMILION, palette.SOOT)
    surface = blend_color(surface, ruling_color, 0.6 * normalize_mask(canvas.ruling_mask))

    dryness = rng.uniform(0, 0.7)
    brush_streaks = (0.5 * generate_smooth_noise(rng, shape, 1.5, stretch=5)).clip(0, 1)
    strokes = _roughen_edges(rng, canvas.text_mask, strength=rng.uniform(0, 0.1))
    ink_opacity = strokes * (1 - dryness * brush_streaks) * rng.uniform(0.65, 1)
    return _add_seals(blend_color(surface, sample_color(rng, palette.SOOT), ink_opacity), canvas)


def render_lacquer(rng: Generator, canvas: TextCanvas) -> FloatImage:
    """Render raised, painted characters on a glossy board, usually with a patterned frame."""
    shape, size = canvas.shape, canvas.character_size
    color_scheme = sample_choice(rng, palette.LACQUER_COLOR_SCHEMES)
    background_color, text_color = (sample_color(rng, color) for color in color_scheme)
    wood_grain = rng.uniform(0, 0.12) * generate_smooth_noise(rng, shape, 2.5, stretch=25)
    board = background_color * (1 + wood_grain)[..., None]
    strokes = normalize_mask(canvas.text_mask | canvas.seal_mask)
    flaking = rng.uniform(0, 0.7) * generate_blotches(rng, shape, size / 2, threshold=1.0)
    surface = blend_color(board, text_color, strokes * (1 - flaking))
    if rng.random() < FRAME_PROBABILITY:
        surface = _add_frame(rng, surface, size)

    height_map = rng.uniform(0, 0.5) * blur_image(strokes, sigma=0.5 + size / 80)
    surface *= _shade_relief(rng, height_map, size)[..., None]
    gloss = rng.uniform(0, 0.3) * generate_smooth_noise(rng, shape, 3 * size).clip(0, 1.5)
    return blend_color(surface, sample_color(rng, palette.CHALK), gloss + rng.uniform(0, 0.15))


def _carve_grooves(rng: Generator, canvas: TextCanvas) -> FloatImage:
    """Return the depth in 0..1 of eroded text, ruling lines, seals and cracks."""
    shape, size = canvas.shape, canvas.character_size
    erosion_strength = rng.uniform(0, 0.75)
    erosion = generate_blotches(rng, shape, 1.2 * size, threshold=rng.uniform(0.4, 2))
    strokes = normalize_mask(canvas.text_mask) * (1 - erosion_strength * erosion)
    depth = np.maximum(strokes, 0.4 * normalize_mask(canvas.ruling_mask | canvas.seal_mask))
    depth = np.maximum(depth, 0.7 * generate_cracks(rng, shape, int(rng.integers(0, 3))))
    return blur_image(depth, sigma=0.5 + size * rng.uniform(0.003, 0.018))


def _add_lichen(rng: Generator, surface: FloatImage) -> FloatImage:
    for _ in range(rng.integers(0, 3)):
        color = sample_color(rng, *palette.LICHEN_COLORS)
        scale, threshold = rng.uniform(8, 80), rng.uniform(0.6, 1.8)
        coverage = generate_blotches(rng, surface.shape, scale, threshold)
        surface = blend_color(surface, color, coverage * rng.uniform(0.15, 0.55))
    return surface


def _add_frame(rng: Generator, surface: FloatImage, character_size: float) -> FloatImage:
    shape = surface.shape[:2]
    frame_width = max(1, int(character_size * rng.uniform(0.05, 0.22)))
    frame = np.ones(shape, np.float32)
    frame[frame_width:-frame_width, frame_width:-frame_width] = 0
    ripples = np.sin(3 * generate_smooth_noise(rng, shape, 1.5 + frame_width / 2))
    pattern = ripples > rng.uniform(-1.5, 0.3)
    frame[~pattern] = 0
    return blend_color(surface, sample_color(rng, *palette.FRAME_COLORS), frame)


def _add_seals(surface: FloatImage, canvas: TextCanvas) -> FloatImage:
    opacity = SEAL_OPACITY * normalize_mask(canvas.seal_mask)
    return blend_color(surface, np.array(palette.VERMILION, np.float32), opacity)


def _roughen_edges(rng: Generator, mask: Mask, strength: float) -> FloatImage:
    """Return the coverage of `mask` in 0..1, with its edges perturbed by fine noise."""
    blurred = blur_image(normalize_mask(mask), sigma=0.6)
    gain = 1 + 2 * strength * generate_smooth_noise(rng, mask.shape, scale=2)
    return np.clip(1.5 * blurred * gain - 0.1, 0, 1)


def _shade_relief(rng: Generator, height_map: FloatImage, character_size: float) -> FloatImage:
    """Return the brightness factor of `height_map` under raking light; 1 where it is flat."""
    light_angle = rng.normal(np.pi / 2, 0.9)
    slope = compute_directional_gradient(height_map, light_angle)
    return np.asarray(1 + slope * (0.13 + character_size / 400), np.float32).clip(0.3, 1.6)
