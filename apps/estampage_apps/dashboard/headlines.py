"""The CER of one or two runs, with what it was measured on."""

from markupsafe import Markup

from estampage.evaluation.runs.bootstrap import estimate_metrics
from estampage.evaluation.runs.queries import count_untranscribed_labels, filter_cases
from estampage.evaluation.runs.record import PAGES_TASK
from estampage.evaluation.runs.store import StoredRun
from estampage_apps.dashboard.context import DashboardContext
from estampage_apps.dashboard.markup import (
    build_element,
    format_count,
    format_interval,
    join_children,
)


def build_cer_headline(
    context: DashboardContext, run: StoredRun, comparison_run: StoredRun | None
) -> Markup:
    """Return a paragraph for each run, on the cases that the page's filters select."""
    if comparison_run is None:
        return _describe_run(context, run, None)
    return join_children(
        *(
            _describe_run(context, shown_run, f"{letter}: {context.get_model_name(shown_run)}. ")
            for letter, shown_run in (("A", run), ("B", comparison_run))
        )
    )


def _describe_run(context: DashboardContext, run: StoredRun, title: str | None) -> Markup:
    case_mask = filter_cases(run, context.state.parameters)
    estimate = estimate_metrics(run, case_mask, ["cer"]).get("cer")
    if estimate is None:
        return build_element("p", title, "No transcribed line matches the filters.")
    cases = run.cases[case_mask]
    interval = format_interval(estimate)
    is_page_text = run.record.task == PAGES_TASK
    scored = format_count(int(cases.is_compared.sum()), "page" if is_page_text else "line")
    unscored_counts = {
        "without a transcription": count_untranscribed_labels(cases),
        "not detected": int((cases.has_label & ~cases.is_detected & ~cases.is_compared).sum()),
    }
    unscored = ", ".join(f"{count:,} {why}" for why, count in unscored_counts.items() if count)
    return build_element(
        "p",
        build_element("b", f"{'Page ' if is_page_text else ''}CER {estimate.value:.1f}"),
        build_element("small", f" ({interval}) " if interval else " "),
        title,
        f"Scored: {scored}.",
        f" Not scored: {unscored}." if unscored else None,
        class_="headline",
    )
