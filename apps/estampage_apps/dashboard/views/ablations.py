"""The Ablations page: each variant against its baseline, next to the paper's claim."""

from collections.abc import Sequence

import plotly.graph_objects as go
import streamlit as st

from estampage.errors import EstampageError
from estampage.evaluation.runs.bootstrap import estimate_metrics
from estampage.evaluation.runs.store import StoredRun
from estampage.evaluation.runs.studies import AblationResult, compare_ablations
from estampage_apps.dashboard import widgets
from estampage_apps.dashboard.charts import escape_text, render_chart
from estampage_apps.dashboard.context import DashboardContext
from estampage_apps.dashboard.markup import (
    METRIC_TITLES,
    add_note,
    build_element,
    build_table,
    format_dataset_title,
    format_estimate,
)


def render_page(context: DashboardContext) -> None:
    """Render the page. Query parameters: `study`, and `set` with `variant` for one difference."""
    state, studies = context.state, context.catalog.group_ablation_runs()
    if not studies:
        raise EstampageError("No ablations are stored. `estampage ablate` runs a study.")
    study = state.add_radio_buttons("study", "Study", sorted(studies))
    widgets.render_header(context)
    st.caption(
        "Compact models with short, equal training, scored on groups held back from the training "
        "split, each at its own best threshold. A difference is **within noise** if its 95% paired "
        "bootstrap interval includes 0, or if it is no larger than the seed noise: two standard "
        "deviations of the difference that another seed would make. The papers' claims are "
        "published, on other data. Click a difference for the runs behind it."
    )
    selected_dataset = state.resolve("set", studies[study])
    for dataset_name in sorted(studies[study], key=lambda name: name != selected_dataset):
        runs = studies[study][dataset_name]
        results = compare_ablations(runs)
        st.html(build_element("h2", format_dataset_title(dataset_name, runs[0].record.dataset)))
        if dataset_name == selected_dataset:
            results_by_variant = {result.ablation.variant: result for result in results}
            if variant := state.resolve("variant", results_by_variant):
                _render_runs(context, results_by_variant[variant])
        if results:
            difference_title = f"Difference in {METRIC_TITLES[results[0].ablation.metric]}"
            _render_table(context, results, difference_title)
            _render_differences(results, f"{difference_title} on {escape_text(dataset_name)}")
        else:
            st.caption("No variant is stored with its baseline.")


def _render_runs(context: DashboardContext, result: AblationResult) -> None:
    """Render the runs whose means give the difference of `result`."""
    metric, difference = result.ablation.metric, result.difference
    rows = []
    for run in (*result.runs, *result.baseline_runs):
        estimate = estimate_metrics(run, metrics=[metric])[metric]
        rows.append(
            (
                add_note(_get_title(run), context.get_model_name(run)),
                _get_step_count(run),
                f"{run.threshold:g}",
                format_estimate(estimate, "scenes", context.build_query(run)),
            )
        )
    baseline = "its baseline" if len(result.baseline_runs) == 1 else "the mean of the seeds"
    summary = build_element(
        "p",
        build_element("b", f"{difference.value:+z.1f}"),
        f" {result.ablation.title}: {difference.baseline_value + difference.value:.2f}, ",
        f"against {difference.baseline_value:.2f} for {baseline}.",
        class_="headline",
    )
    table = build_table(("Run", "Steps", "Threshold", METRIC_TITLES[metric]), rows)
    st.html(build_element("div", summary, table, class_="notice", id="difference"))


def _render_table(
    context: DashboardContext, results: Sequence[AblationResult], difference_title: str
) -> None:
    rows = []
    for result in results:
        ablation, difference = result.ablation, result.difference
        run, baseline_run = result.runs[0], result.baseline_runs[0]
        dataset_name = context.catalog.get_key(run).dataset
        query = {"study": ablation.study, "set": dataset_name, "variant": ablation.variant}
        verdict = build_element("b" if difference.is_significant else "span", result.verdict)
        has_equal_steps = _get_step_count(run) == _get_step_count(baseline_run)
        claim = ablation.claimed_difference
        rows.append(
            (
                add_note(ablation.title, ablation.note),
                add_note(_get_title(baseline_run), f"{difference.baseline_value:.1f}"),
                format_estimate(difference, "ablations", query, signed=True),
                None if difference.seed_noise is None else f"±{difference.seed_noise:.1f}",
                add_note(verdict, None if has_equal_steps else "at unequal steps"),
                "not given" if claim is None else f"{claim:+.1f}",
            )
        )
    header = "Change", "Against", difference_title, "Seed noise", "Verdict", "Paper's claim"
    st.html(build_table(header, rows))


def _get_title(run: StoredRun) -> str | None:
    return run.record.ablation.title if run.record.ablation else None


def _get_step_count(run: StoredRun) -> int | None:
    training_log = run.record.networks[0].training_log if run.record.networks else None
    return training_log[-1].steps if training_log else None


def _render_differences(results: Sequence[AblationResult], x_title: str) -> None:
    """Render a forest plot of the measured and the claimed differences."""
    titles = [escape_text(result.ablation.title) for result in results]
    values = [result.difference.value for result in results]
    error_bars: dict[str, list[float]] = {"array": [], "arrayminus": []}
    for value, result in zip(values, results, strict=True):
        lower_bound, upper_bound = result.difference.interval or (value, value)
        error_bars["array"].append(upper_bound - value)
        error_bars["arrayminus"].append(value - lower_bound)
    claims = [result.ablation.claimed_difference for result in results]

    figure = go.Figure()
    figure.add_scatter(
        x=values, y=titles, error_x=error_bars, mode="markers", name="Here", marker_size=9
    )
    figure.add_scatter(
        x=claims, y=titles, mode="markers", name="Published", marker_symbol="diamond"
    )
    figure.update_yaxes(autorange="reversed")
    render_chart(figure, x_title, "", height=130 + 32 * len(results))
