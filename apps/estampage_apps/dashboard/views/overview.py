"""The Overview page: for each task, one table of scenes by models."""

from collections import defaultdict
from collections.abc import Sequence

import streamlit as st
from markupsafe import Markup

from estampage.errors import EstampageError
from estampage.evaluation.runs.leaderboard import (
    Standing,
    rank_runs,
    read_published_results,
    select_leaderboard_runs,
)
from estampage.evaluation.runs.record import (
    LOWER_IS_BETTER_METRICS,
    PAGES_TASK,
    READING_TASK,
    TEXT_METRICS,
    Metric,
)
from estampage.evaluation.runs.store import StoredRun
from estampage.evaluation.scoring import ALL_SCENES
from estampage_apps.dashboard import widgets
from estampage_apps.dashboard.context import DashboardContext
from estampage_apps.dashboard.markup import (
    METRIC_TITLES,
    add_note,
    build_element,
    build_link,
    build_table,
    format_dataset_title,
    format_interval,
    join_children,
)
from estampage_apps.dashboard.speed_chart import build_speed_chart

TASKS: dict[str, tuple[str, tuple[Metric, ...]]] = {  # the task and its metrics, by title
    "Lines": ("line", ("f1", "precision", "recall", "ap", "cer")),
    "Characters": ("character", ("f1", "ap", "ap50", "precision", "recall")),
    "Words": ("word", ("f1", "ap", "ap50", "precision", "recall")),
    "Reading": (READING_TASK, TEXT_METRICS),
    "Pages": (PAGES_TASK, ("cer",)),
}
TEXT_TASK_CAPTIONS = {
    "line": "Only the transcribed lines that each model detected are scored.",
    READING_TASK: "Each reader is given the labeled lines that have a transcription.",
    PAGES_TASK: "Each page's whole text is scored: missed and false lines and wrong order count.",
}


def render_page(context: DashboardContext) -> None:
    """Render the page. Query parameters: `task`, `score`."""
    state = context.state
    task, metrics = TASKS[state.add_radio_buttons("task", "Task", list(TASKS))]
    metrics_by_title = {METRIC_TITLES[metric]: metric for metric in metrics}
    metric = metrics_by_title[state.add_radio_buttons("score", "Score", list(metrics_by_title))]
    widgets.render_header(context)
    runs_by_dataset: dict[str, list[StoredRun]] = defaultdict(list)
    for run in select_leaderboard_runs(context.catalog.keys, task, metric):
        try:
            run.cases  # noqa: B018 - loads the tables, which verifies their checksums
            runs_by_dataset[context.catalog.get_key(run).dataset].append(run)
        except EstampageError as error:
            context.catalog.errors.append(str(error))
    _render_leaderboard(context, runs_by_dataset, metric)
    st.caption(
        ("Lower is better. " if metric in LOWER_IS_BETTER_METRICS else "")
        + (f"{TEXT_TASK_CAPTIONS[task]} " if metric in TEXT_METRICS else "")
        + "Click a score for what is behind it. Under it is its 95% interval. Models **tie** "
        "where a paired bootstrap cannot tell them from the best. Our models trained on these "
        "sets' training splits, and the peers did not. `rapidocr` is at its defaults, and "
        "`rapidocr:1.0` at its best on these sets. GFLOPs are for one pass over 640 by 640 pixels."
    )
    if speed_chart := build_speed_chart(context, runs_by_dataset, metric):
        st.html(speed_chart)
    if papers := read_published_results(task):
        st.html(build_element("h2", "Published, on other data"))
        rows = [(paper.model, paper.dataset, paper.figures) for paper in papers]
        st.html(build_table(("Model", "The paper's data", "Its figures"), rows))


def _render_leaderboard(
    context: DashboardContext, runs_by_dataset: dict[str, list[StoredRun]], metric: Metric
) -> None:
    """Render a table with a column per model, and a row per dataset and per scene."""
    model_titles: dict[str, Markup] = {}
    for runs in runs_by_dataset.values():
        for run in runs:
            model_name = context.get_model_name(run)
            model_titles.setdefault(model_name, add_note(model_name, _describe_cost(run)))
    rows = []
    for dataset_name, runs in runs_by_dataset.items():
        for scene, title in _get_row_titles(dataset_name, runs).items():
            cells = {
                context.get_model_name(run): _format_standing(context, run, metric, scene, standing)
                for run, standing in rank_runs(runs, metric, scene).items()
            }
            if cells:
                rows.append((title, *map(cells.get, model_titles)))
    st.html(build_table(("Set and scene", *model_titles.values()), rows))


def _get_row_titles(dataset_name: str, runs: Sequence[StoredRun]) -> dict[str, Markup]:
    """Return the title of `ALL_SCENES` and, if the dataset has several, of each scene."""
    name = format_dataset_title(dataset_name, runs[-1].record.dataset)
    titles = {ALL_SCENES: build_element("b", name, class_="set-name")}
    scenes = sorted({scene for run in runs for scene in run.images.scene.unique()})
    if len(scenes) > 1:
        titles |= {scene: build_element("span", scene, class_="scene-name") for scene in scenes}
    return titles


def _describe_cost(run: StoredRun) -> str:
    networks = run.record.networks
    parameter_count = sum(network.parameter_count or 0 for network in networks)
    costs = (
        f"{parameter_count / 1e6:.1f} M" if parameter_count else None,
        f"{networks[0].gigaflops:.1f} GFLOPs" if networks and networks[0].gigaflops else None,
    )
    return ", ".join(filter(None, costs))


def _format_standing(
    context: DashboardContext, run: StoredRun, metric: Metric, scene: str, standing: Standing
) -> Markup:
    filters = {} if scene == ALL_SCENES else {"scene": scene}
    page, query = context.locate_errors(run, metric, filters)
    if scene == ALL_SCENES and metric not in TEXT_METRICS:
        page, query = "scenes", context.build_query(run)
    link = build_link(page, query, f"{standing.estimate.value:.1f}")
    rank = build_element("small", standing.rank, class_=standing.rank) if standing.rank else None
    interval = format_interval(standing.estimate) or "too few images"
    return add_note(join_children(link, rank), interval)
