"""The Failures page: a gallery of a run's images, worst first."""

import streamlit as st

from estampage.evaluation.runs.queries import (
    list_failure_names,
    rank_images_by_failures,
    select_failures,
)
from estampage_apps.dashboard import widgets
from estampage_apps.dashboard.context import DashboardContext
from estampage_apps.dashboard.drawing import build_legend
from estampage_apps.dashboard.gallery import render_gallery
from estampage_apps.dashboard.markup import build_element


def render_page(context: DashboardContext) -> None:
    """Render the page.

    Query parameters: `set`, `model`, `with`, `threshold`, `other-right`, `page`, and the filters
    `kind`, `scene`, `size`, `orientation` and `aspect`.
    """
    runs_by_model = widgets.select_dataset(context)
    run = widgets.select_run(context, runs_by_model)
    comparison_run = widgets.select_comparison_run(context, runs_by_model, run)
    run = widgets.select_threshold(context, run)
    failure_name = context.state.add_dropdown("kind", "Kind", list_failure_names(run))
    case_mask = widgets.select_cases(context, run)
    case_mask &= widgets.select_correct_in_other(context, run, comparison_run)
    if failure_name:
        case_mask &= select_failures(run, failure_name)
    labels = widgets.load_labels(context, run)
    widgets.warn_if_model_labeled(run)

    ranked_images = rank_images_by_failures(run, case_mask)
    summary = (
        f"Failures: {ranked_images.failure_count.sum()}, "
        f"on {len(ranked_images)} of {len(run.images)} images. "
    )
    legend = build_legend(run.record) if labels else None
    st.html(build_element("p", build_element("b", summary, id="count"), legend))

    def build_caption(image_index: int) -> str:
        counts = run.cases.failure[case_mask & (run.cases.image == image_index)].value_counts()
        return ", ".join(f"{count} {name}" for name, count in counts.items() if count)

    render_gallery(context, run, comparison_run, labels, ranked_images, build_caption)
