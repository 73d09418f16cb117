"""A paginated gallery of a run's images, with its cases drawn on them."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import streamlit as st
from markupsafe import Markup

from estampage.errors import EstampageError
from estampage.evaluation.runs.image_cases import list_image_cases
from estampage.evaluation.runs.label_lookup import DatasetLabels
from estampage.evaluation.runs.store import StoredRun
from estampage_apps.dashboard.context import DashboardContext
from estampage_apps.dashboard.drawing import draw_thumbnail
from estampage_apps.dashboard.markup import add_note, build_element, build_link

IMAGES_PER_PAGE = 12
MAX_THREAD_COUNT = 4  # each holds one decoded image


def render_gallery(
    context: DashboardContext,
    run: StoredRun,
    comparison_run: StoredRun | None,
    labels: DatasetLabels | None,
    ranked_images: pd.DataFrame,
    build_caption: Callable[[int], object],
) -> None:
    """Render one page of a gallery, whose cards open the Case page.

    Args:
        context: The page's context. This resolves the parameter `page`.
        run: The run to draw.
        comparison_run: A second run for the Case page.
        labels: The dataset. Without it, the images are only listed.
        ranked_images: Rows of `run.images`, in display order.
        build_caption: Returns the caption for an index of `run.images`.
    """
    if labels:  # a hosted dataset has only its openly licensed images, so list those first
        is_available = ranked_images.file.map(labels.__contains__).astype(bool)
        ranked_images = pd.concat([ranked_images[is_available], ranked_images[~is_available]])
    page_slice, pagination = context.state.paginate(len(ranked_images), IMAGES_PER_PAGE)
    page_images = ranked_images.iloc[page_slice]
    query = context.build_query(run, comparison_run)

    def build_card(image_index: int, image_file: str) -> Markup:
        preview, license_name = _build_preview(run, image_file, labels)
        note = f"{image_file}, {license_name}" if license_name else image_file
        caption = add_note(build_caption(image_index), note)
        return build_link("case", query | {"image": image_file}, preview, caption)

    with ThreadPoolExecutor(MAX_THREAD_COUNT) as executor:
        cards = list(executor.map(build_card, page_images.index, page_images.file))
    st.html(build_element("div", *cards, class_="gallery"))
    st.html(pagination)


def _build_preview(
    run: StoredRun, image_file: str, labels: DatasetLabels | None
) -> tuple[Markup | None, str | None]:
    """Return an image's thumbnail or load error, and its license; None where unavailable."""
    try:
        image = labels.load_image_labels(image_file) if labels else None
        if image is None:
            return None, None
        data_url = draw_thumbnail(image, list_image_cases(run, image_file, labels))
    except EstampageError as error:
        return build_element("p", error, class_="problem"), None
    return build_element("img", src=data_url, alt=image_file, title=image.credit), image.license
