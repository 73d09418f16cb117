"""The Scenes page: metrics by scene or text shape, with confidence intervals and curves."""

from collections.abc import Sequence
from itertools import cycle
from typing import NamedTuple

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from estampage.evaluation.runs.bootstrap import (
    MIN_GROUP_COUNT,
    MIN_UNIT_COUNT,
    Estimate,
    estimate_metrics,
)
from estampage.evaluation.runs.queries import (
    BREAKDOWN_COLUMNS,
    compute_precision_recall_curve,
    count_untranscribed_labels,
    partition_cases,
)
from estampage.evaluation.runs.record import TEXT_METRICS, Metric
from estampage.evaluation.runs.store import StoredRun
from estampage_apps.dashboard import widgets
from estampage_apps.dashboard.charts import COLORS, escape_text, render_chart
from estampage_apps.dashboard.context import DashboardContext
from estampage_apps.dashboard.markup import (
    METRIC_TITLES,
    add_note,
    build_element,
    build_table,
    format_estimate,
)


class _Subset(NamedTuple):
    """One run's cases with one value of the breakdown column: a table row and a curve."""

    name: str
    run: StoredRun
    case_mask: pd.Series | None
    estimates: dict[Metric, Estimate]

    @property
    def cases(self) -> pd.DataFrame:
        return self.run.cases if self.case_mask is None else self.run.cases[self.case_mask]


def render_page(context: DashboardContext) -> None:
    """Render the page. Query parameters: `set`, `model`, `with`, `threshold`, `by`."""
    runs_by_model = widgets.select_dataset(context)
    run = widgets.select_run(context, runs_by_model)
    comparison_run = widgets.select_comparison_run(context, runs_by_model, run)
    run = widgets.select_threshold(context, run)
    column = context.state.add_radio_buttons("by", "Break down by", BREAKDOWN_COLUMNS)
    widgets.render_header(context)
    widgets.warn_if_model_labeled(run)

    subsets = _build_subsets(run, comparison_run, column)
    _render_table(context, subsets, column)
    st.caption(
        "Click a score for the images behind it. Under each is its 95% bootstrap interval: over "
        f"groups, over images where there are under {MIN_GROUP_COUNT} groups, and none for under "
        f"{MIN_UNIT_COUNT} images. Size is a region's thickness."
    )
    if detection_subsets := [subset for subset in subsets if "f1" in subset.estimates]:
        st.html(build_element("h2", "Precision against recall"))
        _render_curves(context, detection_subsets, comparison_run)
        st.caption("Dots mark the threshold. A line model's curve is exact only at its default.")


def _build_subsets(run: StoredRun, comparison_run: StoredRun | None, column: str) -> list[_Subset]:
    """Interleave both runs' subsets. `comparison_run` keeps its default threshold."""
    comparison_masks = partition_cases(comparison_run, column) if comparison_run else {}
    subsets = []
    for name, case_mask in partition_cases(run, column).items():
        subsets.append(_Subset(name, run, case_mask, estimate_metrics(run, case_mask)))
        if comparison_run and name in comparison_masks:
            estimates = estimate_metrics(comparison_run, comparison_masks[name])
            subsets.append(_Subset(name, comparison_run, comparison_masks[name], estimates))
    return subsets


def _render_table(context: DashboardContext, subsets: Sequence[_Subset], column: str) -> None:
    """Render each group of metrics that some subset has, after the count that it is taken on."""
    rows = [
        {column.capitalize(): subset.name, "Model": context.get_model_name(subset.run)}
        | _format_cells(context, subset, column)
        for subset in subsets
    ]
    titles = list(dict.fromkeys(title for row in rows for title in row))
    st.html(build_table(titles, [list(map(row.get, titles)) for row in rows]))


def _format_cells(context: DashboardContext, subset: _Subset, column: str) -> dict[str, object]:
    """Return a subset's cells by column title. An estimate links to the errors behind it."""
    filters = {} if subset.case_mask is None else {column: subset.name}
    cases = subset.cases
    cells: dict[str, object] = {}
    for metric, estimate in subset.estimates.items():
        if metric in TEXT_METRICS:
            untranscribed_count = count_untranscribed_labels(cases)
            note = f"{untranscribed_count} not transcribed" if untranscribed_count else None
            cells["Lines scored"] = add_note(int(cases.is_compared.sum()), note)
        else:
            cells["True regions"] = int(cases.has_label.sum())
        page, query = context.locate_errors(subset.run, metric, filters)
        cells[METRIC_TITLES[metric]] = format_estimate(estimate, page, query)
    return cells


def _render_curves(
    context: DashboardContext, subsets: Sequence[_Subset], comparison_run: StoredRun | None
) -> None:
    colors = dict(zip(dict.fromkeys(subset.name for subset in subsets), cycle(COLORS)))
    figure = go.Figure()
    for subset in subsets:
        title = subset.name
        if comparison_run:
            title += f", {context.get_model_name(subset.run)}"
        dash = "dot" if subset.run is comparison_run else "solid"
        style = {
            "legendgroup": escape_text(title),
            "name": escape_text(title),
            "line": {"color": colors[subset.name], "dash": dash},
        }
        curve = compute_precision_recall_curve(subset.cases)
        figure.add_scatter(
            x=curve.recall, y=curve.precision, text=curve.index, mode="lines", **style
        )
        figure.add_scatter(  # the operating point
            x=[subset.estimates["recall"].value],
            y=[subset.estimates["precision"].value],
            mode="markers",
            marker_size=11,
            showlegend=False,
            **style,
        )
    render_chart(figure, "Recall", "Precision", height=460)
