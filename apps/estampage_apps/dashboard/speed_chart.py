"""Accuracy against speed: a panel per dataset, in which each point is labeled with its model.

The panels are plain HTML. So each label is a link, and the first page does not wait for Plotly.
"""

from collections.abc import Mapping, Sequence
from itertools import cycle

import numpy as np
from markupsafe import Markup
from numpy.typing import NDArray

from estampage.evaluation.runs.record import LOWER_IS_BETTER_METRICS, Metric
from estampage.evaluation.runs.store import StoredRun
from estampage_apps.dashboard.charts import COLORS
from estampage_apps.dashboard.context import DashboardContext
from estampage_apps.dashboard.markup import METRIC_TITLES, build_element, build_link, join_children

MIN_PANEL_HEIGHT = 170  # pixels, like the next
LABEL_HEIGHT = 17
AXIS_PADDING = 0.15  # as a fraction of the values' range


def build_speed_chart(
    context: DashboardContext, runs_by_dataset: Mapping[str, Sequence[StoredRun]], metric: Metric
) -> Markup | None:
    """Plot `metric` against latency for the timed runs of `runs_by_dataset`; None without any."""
    panels = {
        name: timed_runs
        for name, runs in runs_by_dataset.items()
        if (timed_runs := [run for run in runs if run.record.milliseconds])
    }
    if not panels:
        return None
    model_names = (context.get_model_name(run) for runs in panels.values() for run in runs)
    colors = dict(zip(dict.fromkeys(model_names), cycle(COLORS)))
    figures = [_build_panel(context, name, runs, metric, colors) for name, runs in panels.items()]
    corner = "lower" if metric in LOWER_IS_BETTER_METRICS else "upper"
    hint = build_element("small", f"{corner} left is better")
    heading = build_element("h2", "Accuracy against speed ", hint)
    return heading + build_element("div", *figures, class_="speed-chart")


def spread_labels(positions: NDArray, min_distance: float) -> NDArray:
    """Return `positions`, moved apart to `min_distance` with the same order and mean."""
    order = np.argsort(positions)
    steps = min_distance * np.arange(len(positions))
    spread = np.maximum.accumulate(positions[order] - steps) + steps
    return (spread - spread.mean() + positions.mean())[np.argsort(order)]


def _build_panel(
    context: DashboardContext,
    dataset_name: str,
    runs: Sequence[StoredRun],
    metric: Metric,
    colors: Mapping[str, str],
) -> Markup:
    latencies = np.array([run.record.milliseconds for run in runs], float)
    scores = np.array([run.record.get_overall_score(metric) for run in runs], float)
    padding = max(1, AXIS_PADDING * np.ptp(scores))
    min_score, max_score = np.floor(max(0, scores.min() - padding)), np.ceil(scores.max() + padding)
    if metric not in LOWER_IS_BETTER_METRICS:  # only an error rate can exceed 100
        max_score = min(max_score, 100)
    max_latency = np.ceil((1 + AXIS_PADDING) * latencies.max())
    height = max(MIN_PANEL_HEIGHT, LABEL_HEIGHT * (len(runs) + 2))
    tops = height * (max_score - scores) / (max_score - min_score)
    label_shifts = spread_labels(tops, LABEL_HEIGHT) - tops
    points = []
    for index, run in enumerate(runs):
        name, x_fraction = context.get_model_name(run), latencies[index] / max_latency
        text = f"{name}: {scores[index]:.1f}, {latencies[index]:.0f} ms"
        points.append(
            build_element(
                "span",
                build_link(*context.locate_errors(run, metric, {}), text),
                class_="point left" if x_fraction < 0.5 else "point right",
                title=run.record.hardware or False,
                style=f"left: {x_fraction:.1%}; top: {tops[index]:.0f}px; "
                f"--label-shift: {label_shifts[index]:.0f}px; --color: {colors[name]}",
            )
        )
    return build_element(
        "figure",
        build_element("figcaption", dataset_name),
        _build_axis("y-axis", f"{max_score:.0f}", METRIC_TITLES[metric], f"{min_score:.0f}"),
        build_element("div", *points, class_="plot", style=f"height: {height}px"),
        _build_axis("x-axis", "0", "Milliseconds for the median image", f"{max_latency:.0f}"),
    )


def _build_axis(class_name: str, *texts: str) -> Markup:
    labels = join_children(*(build_element("small", text) for text in texts))
    return build_element("div", labels, class_=class_name)
