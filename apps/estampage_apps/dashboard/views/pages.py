"""The Pages page: a gallery of whole pages, highest CER first."""

import streamlit as st
from markupsafe import Markup

from estampage.evaluation.runs.queries import rank_pages_by_cer
from estampage.evaluation.runs.record import PAGES_TASK
from estampage_apps.dashboard import widgets
from estampage_apps.dashboard.context import DashboardContext
from estampage_apps.dashboard.drawing import build_legend
from estampage_apps.dashboard.gallery import render_gallery
from estampage_apps.dashboard.headlines import build_cer_headline
from estampage_apps.dashboard.markup import build_element, format_count, join_children


def render_page(context: DashboardContext) -> None:
    """Render the page. Query parameters: `set`, `model`, `with`, `scene`, `page`."""
    runs_by_model = widgets.select_dataset(context, lambda record: record.task == PAGES_TASK)
    run = widgets.select_run(context, runs_by_model)
    comparison_run = widgets.select_comparison_run(context, runs_by_model, run)
    case_mask = widgets.select_cases(context, run)
    labels = widgets.load_labels(context, run)
    widgets.warn_if_model_labeled(run)
    st.html(build_cer_headline(context, run, comparison_run))
    description = "Missed lines, false lines and wrong order count. Open a page for its lines."
    st.html(build_element("p", description, build_legend(run.record) if labels else None))

    pages = rank_pages_by_cer(run, case_mask)
    comparison_cers = {}
    if comparison_run:
        comparison_pages = rank_pages_by_cer(comparison_run, comparison_run.cases.has_label)
        comparison_cers = dict(zip(comparison_pages.file, comparison_pages.cer, strict=True))

    def build_caption(image_index: int) -> Markup:
        page = pages.loc[image_index].to_dict()
        comparison_cer = comparison_cers.get(page["file"])
        return join_children(
            build_element("b", f"CER {page['cer']:.1f}"),
            None if comparison_cer is None else f" (B: {comparison_cer:.1f})",
            f", {format_count(page['errors'], 'error')} in ",
            format_count(page["characters"], "character"),
        )

    render_gallery(context, run, comparison_run, labels, pages, build_caption)
