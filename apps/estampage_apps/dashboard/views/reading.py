"""The Reading page: misread lines worst first, their confusions, and CER against confidence."""

from collections.abc import Mapping
from itertools import cycle

import pandas as pd
import plotly.graph_objects as go
import streamlit as st
from markupsafe import Markup

from estampage.errors import EstampageError
from estampage.evaluation.runs.image_cases import list_image_cases
from estampage.evaluation.runs.label_lookup import DatasetLabels
from estampage.evaluation.runs.queries import filter_cases
from estampage.evaluation.runs.reading import (
    compute_confidence_curve,
    list_character_errors,
    rank_confusions,
    rank_misread_lines,
)
from estampage.evaluation.runs.record import RunRecord
from estampage.evaluation.runs.store import StoredRun
from estampage_apps.dashboard import widgets
from estampage_apps.dashboard.charts import COLORS, render_chart
from estampage_apps.dashboard.context import DashboardContext
from estampage_apps.dashboard.headlines import build_cer_headline
from estampage_apps.dashboard.line_cards import (
    build_card_list,
    build_line_card,
    get_line_id,
)
from estampage_apps.dashboard.markup import (
    build_element,
    build_link,
    build_table,
    format_count,
    join_children,
)

LINES_PER_PAGE = 20
CONFUSION_ROW_COUNT = 15
EDIT_TYPES = {
    "all": "All",
    "substitution": "Confused",
    "insertion": "Inserted",
    "deletion": "Deleted",
}


def render_page(context: DashboardContext) -> None:
    """Render the page.

    Query parameters: `set`, `model`, `with`, `threshold`, `other-right`, `edit`, `page`, and the
    filters `scene`, `size`, `orientation`, `aspect`, `cutoff` and `confusion`.
    """
    state = context.state
    runs_by_model = widgets.select_dataset(context, _has_line_cer)
    run = widgets.select_run(context, runs_by_model)
    comparison_run = widgets.select_comparison_run(context, runs_by_model, run)
    run = widgets.select_threshold(context, run)
    case_mask = widgets.select_cases(context, run)
    case_mask &= widgets.select_correct_in_other(context, run, comparison_run)
    labels = widgets.load_labels(context, run)
    widgets.warn_if_model_labeled(run)
    st.html(build_cer_headline(context, run, comparison_run))
    runs = {"A": run, "B": comparison_run} if comparison_run else {"Read": run}

    line_column, analysis_column = st.columns([2, 1], gap="large")
    with analysis_column:
        if run.cases.confidence.notna().any() and (cutoff := _select_cutoff(context, runs)):
            case_mask &= run.cases.confidence >= cutoff
        has_confusion = _select_confusion(context, run, labels) if labels else True
    lines = rank_misread_lines(run, case_mask & has_confusion)
    page_slice, pagination = state.paginate(len(lines), LINES_PER_PAGE)
    with line_column:
        st.html(_build_list_heading(context, len(lines)))
        st.html(_build_cards(context, runs, labels, lines.iloc[page_slice]))
        st.html(pagination)
    if labels:  # last, since its first call aligns every misread line
        analysis_column.html(_build_confusion_table(context, run, labels, case_mask))


def _has_line_cer(record: RunRecord) -> bool:
    return "cer" in record.metrics and widgets.has_region_scores(record)


def _select_cutoff(context: DashboardContext, runs: Mapping[str, StoredRun]) -> float:
    """Render CER against confidence with a slider, and return the selected cutoff."""
    state = context.state
    st.html(build_element("h2", "CER against confidence"))
    cutoff = state.add_slider("cutoff", "Accept lines with a confidence from", 0, 0)
    widgets.render_controls(context)
    figure, summaries = go.Figure(), []
    for (title, run), color in zip(runs.items(), cycle(COLORS)):
        prefix = f"{title}: " if len(runs) > 1 else ""
        curve = compute_confidence_curve(run.cases[filter_cases(run, state.parameters)])
        style = {"x": curve.index, "mode": "lines", "line_color": color, "yhoverformat": ".1f"}
        figure.add_scatter(y=curve.cer, name=f"{prefix}CER", **style)
        figure.add_scatter(
            y=curve.line_percent,
            name=f"{prefix}lines accepted",
            yaxis="y2",
            line_dash="dot",
            **style,
        )
        accepted = curve[curve.index >= cutoff].head(1).to_dict("records")
        summary = "{line_percent:.0f}% of the lines are accepted, with a CER of {cer:.1f}."
        summaries.append(prefix + (summary.format(**accepted[0]) if accepted else "None accepted."))
    st.html(build_element("div", *(build_element("p", text) for text in summaries), id="accepted"))
    figure.add_vline(cutoff, line_width=1, line_color="gray")
    figure.update_layout(
        hovermode="x unified",
        legend={"orientation": "h", "y": 1, "yanchor": "bottom"},
        yaxis_rangemode="tozero",
        yaxis2={"overlaying": "y", "side": "right", "range": (0, 102), "ticksuffix": "%"},
        yaxis2_showgrid=False,
        yaxis2_tickmode="auto",
    )
    render_chart(figure, "Confidence cutoff", "CER of accepted lines", height=250)
    return cutoff


def _select_confusion(
    context: DashboardContext, run: StoredRun, labels: DatasetLabels
) -> pd.Series | bool:
    """Render the confusions' controls. Return the selected one's mask, or True if there is none."""
    state = context.state
    st.html(build_element("h2", "Confusions"))
    state.add_radio_buttons("edit", "Errors", EDIT_TYPES)
    widgets.render_controls(context)
    if "confusion" not in state.requested:
        return True
    errors = list_character_errors(run, labels)
    if name := state.resolve("confusion", set(errors.confusion.unique())):
        return run.cases.index.to_series().isin(errors.case[errors.confusion == name])
    return True


def _build_confusion_table(
    context: DashboardContext, run: StoredRun, labels: DatasetLabels, case_mask: pd.Series
) -> Markup:
    state, errors = context.state, list_character_errors(run, labels)
    errors = errors[case_mask.to_numpy()[errors.case.to_numpy(int)]]
    if state.parameters["edit"] != "all":
        errors = errors[errors.edit_type == state.parameters["edit"]]
    rows = []
    for name, *counts in rank_confusions(errors).head(CONFUSION_ROW_COUNT).itertuples():
        query = state.build_query(confusion=name)
        is_current = name == state.parameters.get("confusion")
        link = build_link("reading", query, _describe_confusion(name), is_current=is_current)
        rows.append((link, *counts))
    return build_table(("Truth → read", "Errors", "Lines"), rows)


def _describe_confusion(name: str) -> Markup:
    first, last = build_element("kbd", name[0]), build_element("kbd", name[-1])
    if len(name) == len("a→b"):
        return first + " → " + last
    return last + " inserted" if name.startswith("→") else first + " deleted"


def _build_list_heading(context: DashboardContext, line_count: int) -> Markup:
    heading = build_element(
        "h2", f"{format_count(line_count, 'line')} with errors, worst first", id="count"
    )
    parameters, conditions = context.state.parameters, []
    if confusion := parameters.get("confusion"):
        conditions.append("with " + _describe_confusion(confusion))
    if cutoff := parameters.get("cutoff"):
        conditions.append(join_children("with a confidence from ", cutoff))
    if not conditions:
        return heading
    link = build_link("reading", context.state.build_query(confusion="", cutoff=""), "Show all")
    return heading + build_element("p", "Only lines ", Markup(" and ").join(conditions), ". ", link)


def _build_cards(
    context: DashboardContext,
    runs: Mapping[str, StoredRun],
    labels: DatasetLabels | None,
    lines: pd.DataFrame,
) -> Markup:
    """Build a card for each of `lines`, which are cases of the first run, image by image."""
    run, *comparison_runs = runs.values()
    cards: dict[object, Markup] = {}
    for image_file, image_lines in lines.groupby(run.images.file.to_numpy()[lines.image]):
        query = context.build_query(run, *comparison_runs) | {"image": str(image_file)}
        try:
            cards |= _build_image_cards(context, runs, labels, image_lines.label, query)
        except EstampageError as error:
            cards |= dict.fromkeys(image_lines.index, build_element("p", error, class_="problem"))
    return build_card_list(cards[index] for index in lines.index)


def _build_image_cards(
    context: DashboardContext,
    runs: Mapping[str, StoredRun],
    labels: DatasetLabels | None,
    label_indices: pd.Series,
    query: dict[str, str],
) -> dict[object, Markup]:
    image_file = query["image"]
    image = labels.load_image_labels(image_file) if labels else None
    cases_by_run = {
        title: {case.label_index: case for case in list_image_cases(run, image_file, labels)}
        for title, run in runs.items()
    }
    cards = {}
    for case_index, label_index in label_indices.astype(int).items():
        line_query = query | {"line": get_line_id(label_index, None)}
        cards[case_index] = build_line_card(
            {
                title: cases[label_index]
                for title, cases in cases_by_run.items()
                if label_index in cases
            },
            image.path if image else None,
            build_link("case", line_query, "Open or flag"),
            build_element("small", image.license, title=image.credit)
            if image and image.license
            else None,
            confusion=context.state.parameters.get("confusion", ""),
        )
    return cards
