"""Overlays of labels and regions on an image: thumbnails, and a zoomable figure."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import plotly.graph_objects as go
from markupsafe import Markup
from plotly.subplots import make_subplots

from estampage.annotations import LabeledImage
from estampage.evaluation.runs.image_cases import Case
from estampage.evaluation.runs.record import PAGES_TASK, RunRecord
from estampage.geometry import Polygon
from estampage.imaging.conversion import RGBImage
from estampage.imaging.encoding import encode_image, to_data_url
from estampage.imaging.loading import load_image
from estampage.imaging.resizing import resize_image, shrink_to_fit
from estampage_apps.dashboard.charts import escape_text
from estampage_apps.dashboard.markup import build_element

THUMBNAIL_SIDE = 480  # pixels, of the longer side
MAX_ZOOMABLE_SIDE = 2400


class OverlayStyle(NamedTuple):
    """The legend entry, RGB color and line widths in pixels of one class of polygons."""

    name: str
    color: tuple[int, int, int]
    thumbnail_line_width: int
    figure_line_width: float


DETECTED_STYLE = OverlayStyle("found", (40, 200, 120), 1, 1.2)
CORRECT_STYLE = OverlayStyle("read right", (40, 200, 120), 1, 1.2)
UNSCORED_STYLE = OverlayStyle("text not scored", (150, 160, 175), 1, 1.2)
FAILED_LABEL_STYLE = OverlayStyle("the label of a failure", (255, 205, 0), 2, 2.5)
FAILED_REGION_STYLE = OverlayStyle("the region of a failure", (255, 40, 200), 2, 2.5)
SELECTED_STYLE = OverlayStyle("selected", (0, 170, 255), 4, 5)
STYLES = (  # in drawing order
    UNSCORED_STYLE,
    DETECTED_STYLE,
    CORRECT_STYLE,
    FAILED_LABEL_STYLE,
    FAILED_REGION_STYLE,
)


def build_legend(record: RunRecord) -> Markup:
    """Return the HTML legend of the colors that the thumbnails of a run can have."""
    if record.task == PAGES_TASK:
        styles = [CORRECT_STYLE, FAILED_REGION_STYLE]
    else:
        styles = [CORRECT_STYLE, UNSCORED_STYLE] if "cer" in record.metrics else [DETECTED_STYLE]
        styles += [FAILED_LABEL_STYLE, *([FAILED_REGION_STYLE] if "f1" in record.metrics else [])]
    swatches = (
        build_element("span", style.name, class_="swatch", style=f"border-color: rgb{style.color}")
        for style in styles
    )
    return build_element("span", *swatches)


def draw_thumbnail(labeled_image: LabeledImage, cases: Sequence[Case]) -> str:
    """Draw cases on a thumbnail of their image.

    Args:
        labeled_image: The image's path and size.
        cases: The cases on that image.

    Returns:
        A JPEG data URL.

    Raises:
        EstampageError: The image cannot be read.
    """
    canvas = _load_thumbnail(labeled_image.path).copy()
    scale = canvas.shape[1] / labeled_image.width
    for style, overlays in _group_by_style(cases).items():
        polygons = [np.rint(polygon * scale).astype(np.int32) for polygon, _ in overlays]
        cv2.polylines(canvas, polygons, True, style.color, style.thumbnail_line_width, cv2.LINE_AA)
    return encode_data_url(canvas)


def build_zoomable_figure(
    labeled_image: LabeledImage,
    cases_by_model: Mapping[str, Sequence[Case]],
    selected_case: Case | None,
) -> go.Figure:
    """Build a figure with one subplot per model, side by side, with linked axes.

    Args:
        labeled_image: The image's path and size.
        cases_by_model: Each model's cases on that image.
        selected_case: A case to highlight in every subplot.

    Returns:
        A figure whose coordinates are pixels of the original image.

    Raises:
        EstampageError: The image cannot be read.
    """
    image = shrink_to_fit(load_image(labeled_image.path), MAX_ZOOMABLE_SIDE)
    data_url = encode_data_url(image)
    pixel_size = labeled_image.width / image.shape[1]
    placement = {"x0": pixel_size / 2, "y0": pixel_size / 2, "dx": pixel_size, "dy": pixel_size}
    titles = [escape_text(model_name) for model_name in cases_by_model]
    figure = make_subplots(1, len(titles), subplot_titles=titles, horizontal_spacing=0.01)
    selection, legend_styles = {}, set()
    if selected_case and selected_case.visible_polygon is not None:
        selection[SELECTED_STYLE] = [(selected_case.visible_polygon, selected_case)]
    for column, cases in enumerate(cases_by_model.values(), 1):
        figure.add_image(source=data_url, **placement, hoverinfo="skip", row=1, col=column)
        for style, overlays in (selection | _group_by_style(cases)).items():
            trace = _build_trace(style, overlays).update(showlegend=style not in legend_styles)
            figure.add_trace(trace, row=1, col=column)
            legend_styles.add(style)
    figure.update_xaxes(visible=False, matches="x")
    figure.update_yaxes(visible=False, matches="y")
    return figure.update_layout(
        dragmode="pan", legend={"orientation": "h", "y": 0, "yanchor": "top"}
    )


def encode_data_url(image: RGBImage) -> str:
    """Return `image` as a JPEG data URL."""
    return to_data_url(encode_image(image, "JPEG", quality=85))


def _group_by_style(cases: Sequence[Case]) -> dict[OverlayStyle, list[tuple[Polygon, Case]]]:
    """Return the polygons to draw, each with its case, in drawing order."""
    overlays = defaultdict(list)
    has_text = any(case.text is not None or case.confidence is not None for case in cases)
    for case in cases:
        label_polygon = case.label.polygon if case.label else None
        if case.failure:
            polygons = {FAILED_LABEL_STYLE: label_polygon, FAILED_REGION_STYLE: case.polygon}
        elif case.error_count is not None:
            polygons = {CORRECT_STYLE: case.visible_polygon}
        else:
            polygons = {UNSCORED_STYLE if has_text else DETECTED_STYLE: case.visible_polygon}
        for style, polygon in polygons.items():
            if polygon is not None:
                overlays[style].append((polygon, case))
    return {style: overlays[style] for style in STYLES if style in overlays}


def _build_trace(style: OverlayStyle, overlays: Iterable[tuple[Polygon, Case]]) -> go.Scatter:
    """Build one trace for many polygons. A NaN vertex separates them."""
    separator = np.full((1, 2), np.nan)
    rings, tooltips = [], []
    for polygon, case in overlays:
        ring = np.vstack([polygon, polygon[:1], separator])
        rings.append(ring)
        tooltips += [_format_tooltip(case, style)] * len(ring)
    x, y = np.concatenate(rings).T
    return go.Scatter(
        x=x,
        y=y,
        text=tooltips,
        hoverinfo="text",
        mode="lines",
        line={"color": f"rgb{style.color}", "width": style.figure_line_width},
        name=style.name,
        legendgroup=style.name,
    )


def _format_tooltip(case: Case, style: OverlayStyle) -> str:
    lines = case.failure or style.name, case.truth, case.text
    return "<br>".join(escape_text(line) for line in lines if line)


@lru_cache(maxsize=200)
def _load_thumbnail(path: Path) -> RGBImage:
    image = load_image(path)
    height, width = image.shape[:2]
    scale = THUMBNAIL_SIDE / max(height, width)
    return resize_image(image, max(1, round(scale * width)), max(1, round(scale * height)))
