"""The header, and the selectors and notices that several pages use."""

from collections.abc import Callable, Iterable, Mapping

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from estampage.errors import EstampageError
from estampage.evaluation.runs.cases import SHAPE_CATEGORIES
from estampage.evaluation.runs.catalog import get_versioned_name, is_bundled_run
from estampage.evaluation.runs.label_lookup import DatasetLabels
from estampage.evaluation.runs.queries import (
    filter_cases,
    find_min_threshold,
    select_correct_in_comparison,
)
from estampage.evaluation.runs.record import PAGES_TASK, RunRecord
from estampage.evaluation.runs.store import StoredRun, apply_threshold
from estampage_apps.dashboard.context import DashboardContext
from estampage_apps.dashboard.markup import build_alert, build_element, build_link
from estampage_apps.dashboard.page_state import CHANGED_PARAMETER

TAB_TITLES = {  # by URL path
    "": "Overview",
    "scenes": "Scenes",
    "failures": "Failures",
    "reading": "Reading",
    "pages": "Pages",
    "ablations": "Ablations",
    "sets": "Data and training",
    "flags": "Flags",
}
RUN_TABS = ("scenes", "failures", "reading", "pages", "sets")  # these keep the selection
SELECTION_PARAMETERS = ("set", "model", "with", "threshold", "scene")
SAMPLES_DATASET = "samples/line-test"


def render_header(context: DashboardContext) -> DeltaGenerator:
    """Render the tabs and the controls added so far, once. Return the container for alerts."""
    if context.alert_container is None:
        state = context.state
        selection = {
            name: value for name, value in state.parameters.items() if name in SELECTION_PARAMETERS
        }
        selection[CHANGED_PARAMETER] = "tab"
        links = [
            build_link(
                page, selection if page in RUN_TABS else {}, title, is_current=page == state.page
            )
            for page, title in TAB_TITLES.items()
        ]
        tabs = build_element("nav", build_element("b", "Estampage"), *links, class_="tabs")
        st.html(tabs)
        render_controls(context)
        context.alert_container = st.container()
    return context.alert_container


def render_controls(context: DashboardContext) -> None:
    """Render the controls that were added since the last call."""
    if context.state.controls:
        st.html(build_element("div", *context.state.controls, class_="controls"))
    context.state.controls.clear()


def has_region_scores(record: RunRecord) -> bool:
    """Return whether a run is scored region by region, and not on whole pages."""
    return record.task != PAGES_TASK


def select_dataset(
    context: DashboardContext, is_supported: Callable[[RunRecord], bool] = has_region_scores
) -> dict[str, StoredRun]:
    """Add the dataset selector, and return that dataset's supported runs by model name.

    Raises:
        EstampageError: No run is supported.
    """
    state, runs_by_dataset = context.state, {}
    for name, runs in context.catalog.runs.items():
        if supported := {model: run for model, run in runs.items() if is_supported(run.record)}:
            runs_by_dataset[name] = supported
    _replace_versioned_name(context)
    if not runs_by_dataset:
        raise EstampageError(
            "No stored run applies to this page. See `estampage evaluate --store`."
        )
    candidates = {name: runs.values() for name, runs in runs_by_dataset.items()}
    default = _choose_default(context, candidates)
    return runs_by_dataset[state.add_dropdown("set", "Set", list(runs_by_dataset), default)]


def resolve_dataset_name(context: DashboardContext) -> str:
    """Return the requested dataset's name, for a page without a dataset selector.

    Raises:
        EstampageError: No run is on that dataset.
    """
    _replace_versioned_name(context)
    if name := context.state.resolve("set", context.catalog.runs):
        return name
    raise EstampageError(f"set={context.state.requested.get('set', '')!r} has no stored run")


def select_run(context: DashboardContext, runs_by_model: Mapping[str, StoredRun]) -> StoredRun:
    """Add the model selector, and return the selected run."""
    default = _choose_default(context, {name: [run] for name, run in runs_by_model.items()})
    return runs_by_model[context.state.add_dropdown("model", "Model", list(runs_by_model), default)]


def select_comparison_run(
    context: DashboardContext, runs_by_model: Mapping[str, StoredRun], selected_run: StoredRun
) -> StoredRun | None:
    """Add a selector for a run that shares a metric with `selected_run`, and return that run."""
    model_names = [
        name
        for name, run in runs_by_model.items()
        if run is not selected_run and set(run.record.metrics) & set(selected_run.record.metrics)
    ]
    if not model_names:
        return None
    return runs_by_model.get(
        context.state.add_dropdown("with", "Compare with", model_names, empty="No other")
    )


def select_threshold(context: DashboardContext, run: StoredRun) -> StoredRun:
    """Add the threshold slider if `run` is a detector's, and return `run` at that threshold."""
    state, default = context.state, run.record.threshold
    if "f1" not in run.record.metrics:
        return run
    if value := state.requested.pop(f"from-{default:g}", None):  # the parameter's name in 0.4.1
        state.requested["threshold"] = value
    if state.changed_names and state.is_changed("set", "model"):  # scores are specific to a model
        state.requested.pop("threshold", None)
    title = f"Threshold (default {default:g})"
    return apply_threshold(
        run, state.add_slider("threshold", title, find_min_threshold(run), default)
    )


def select_cases(context: DashboardContext, run: StoredRun) -> pd.Series:
    """Add the filters by scene and shape, and return a boolean mask over `run.cases`."""
    options_by_column = {"scene": tuple(sorted(run.images.scene.unique()))}
    if has_region_scores(run.record):
        options_by_column |= SHAPE_CATEGORIES
    for column, options in options_by_column.items():
        context.state.add_dropdown(column, column.capitalize(), options)
    return filter_cases(run, context.state.parameters)


def select_correct_in_other(
    context: DashboardContext, run: StoredRun, comparison_run: StoredRun | None
) -> pd.Series | bool:
    """Add the filter for what `comparison_run` gets right. Return its mask, or True if it's off."""
    title = "Only what the other gets right"
    if comparison_run and context.state.add_checkbox("other-right", title):
        return select_correct_in_comparison(run, comparison_run)
    return True


def load_labels(context: DashboardContext, run: StoredRun) -> DatasetLabels | None:
    """Return the labels of `run`, and render a notice if they are missing, edited or invalid."""
    dataset, alerts = run.record.dataset, render_header(context)
    try:
        labels = context.find_labels(run)
    except EstampageError as error:
        alerts.html(build_alert(str(error)))
        return None
    message: tuple[object, ...]
    if labels is None:
        samples = SAMPLES_DATASET + ("" if has_region_scores(run.record) else ", whole pages")
        page = "failures" if context.state.page == "case" else context.state.page
        message = (
            f"A run holds no images or labels, and {dataset.file} was not found. To see them, "
            "start the dashboard with ",
            build_element("code", "--data"),
            " and their directory. Or open ",
            build_link(page, {"set": samples}, "the synthetic samples"),
            ", which come with Estampage.",
        )
        alerts.html(build_element("p", *message, class_="notice"))
    elif labels.is_edited:
        message = (
            f"{dataset.file} was edited after this run. The labels shown are the current ones, "
            "and the scores are those of the run. To score it again, run ",
            build_element("code", "estampage evaluate --store DIR --overwrite"),
            ".",
        )
        alerts.html(build_element("p", *message, class_="notice"))
    return labels


def warn_if_model_labeled(run: StoredRun) -> None:
    """Render a caveat if a model made the labels of `run`."""
    if run.record.dataset.is_model_labeled:
        st.caption("This set is **model-labelled**, so some of the failures are the labels' own.")


def _replace_versioned_name(context: DashboardContext) -> None:
    """Accept a name with a hash suffix also after the dataset's other versions are removed."""
    for name, dataset in context.catalog.datasets.items():
        if context.state.requested.get("set") == get_versioned_name(dataset):
            context.state.requested["set"] = name


def _choose_default(context: DashboardContext, runs: Mapping[str, Iterable[StoredRun]]) -> str:
    """Return the first name in `runs` after a control or tab, else the first with a bundled run.

    So a URL that omits a parameter opens the same view whatever runs the user adds.
    """
    bundled_names = [name for name in runs if any(map(is_bundled_run, runs[name]))]
    return next(iter(runs if context.state.changed_names else bundled_names or runs))
