"""The Data and training page: dataset statistics and training curves."""

from collections import defaultdict

import plotly.graph_objects as go
import streamlit as st

from estampage.evaluation.runs.cases import SHAPE_CATEGORIES
from estampage.evaluation.runs.queries import compute_dataset_statistics
from estampage.evaluation.runs.record import NetworkInfo
from estampage.evaluation.runs.store import StoredRun
from estampage_apps.dashboard import widgets
from estampage_apps.dashboard.charts import escape_text, render_chart
from estampage_apps.dashboard.context import DashboardContext
from estampage_apps.dashboard.markup import build_element, build_link, build_table

CHART_HEIGHT = 320  # pixels


def render_page(context: DashboardContext) -> None:
    """Render the page. Query parameters: `set`, `model`."""
    run = widgets.select_run(context, widgets.select_dataset(context))
    widgets.render_header(context)
    widgets.warn_if_model_labeled(run)
    _render_statistics(run, context.build_query(run))
    st.html(build_element("h2", "Training"))
    for network in run.record.networks:
        name = build_element("b", network.name)
        st.html(build_element("p", name, f", SHA-256 {network.sha256[:12]}"))
        if network.training_log:
            _render_training_curves(network)
        else:
            st.caption("No training log was kept with these weights.")
        if network.config:
            st.json(network.config, expanded=False)
    if not run.record.networks:
        st.caption("This run has no weights of ours.")


def _render_statistics(run: StoredRun, query: dict[str, str]) -> None:
    orientations = SHAPE_CATEGORIES["orientation"]
    rows = []
    for scene, statistics in compute_dataset_statistics(run).to_dict("index").items():
        scene_query = query | {"scene": str(scene)}
        orientation_links = [
            build_link("failures", scene_query | {"orientation": name}, f"{statistics[name]:.0%}")
            for name in orientations
        ]
        rows.append(
            (
                scene,
                statistics["image_count"],
                statistics["group_count"],
                build_link("failures", scene_query, statistics["label_count"]),
                f"{statistics['mean_label_count']:.1f}",
                statistics["max_label_count"],
                *orientation_links,
            )
        )
    count_titles = "Images", "Groups", "Regions", "Per image", "At most"
    st.html(build_table(("Scene", *count_titles, *map(str.capitalize, orientations)), rows))


def _render_training_curves(network: NetworkInfo) -> None:
    log = network.training_log
    x_title = f"Steps of {escape_text(network.name)}"
    loss_column, validation_column = st.columns(2)
    with loss_column:
        figure = go.Figure()
        steps, losses = [entry.steps for entry in log], [entry.loss for entry in log]
        figure.add_scatter(x=steps, y=losses, name="loss")
        render_chart(figure, x_title, "Mean loss", height=CHART_HEIGHT)

    curves: dict[str, dict[int, float]] = defaultdict(dict)  # by title, then by step
    for entry in log:
        for dataset_name, scores_by_scene in (entry.f1 | entry.cer | entry.accuracy).items():
            for scene, score in scores_by_scene.items():
                curves[f"{dataset_name}, {scene}"][entry.steps] = score
    with validation_column:
        if not curves:
            st.caption("No images were held back from this run.")
            return
        figure = go.Figure()
        for title, curve in curves.items():
            figure.add_scatter(x=list(curve), y=list(curve.values()), name=escape_text(title))
        entry = next(entry for entry in log if entry.f1 or entry.cer or entry.accuracy)
        metric_title = "CER" if entry.cer else "accuracy" if entry.accuracy else "F1"
        render_chart(figure, x_title, f"Validation {metric_title}", height=CHART_HEIGHT)
