"""The Case page: one image with the results of one or two models, its lines and its flags."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import streamlit as st

from estampage.annotations import LabeledImage
from estampage.errors import EstampageError
from estampage.evaluation.runs.flags import Flag, read_flags
from estampage.evaluation.runs.image_cases import Case, list_image_cases
from estampage.evaluation.runs.store import StoredRun
from estampage_apps.dashboard import charts, widgets
from estampage_apps.dashboard.context import DashboardContext
from estampage_apps.dashboard.drawing import build_zoomable_figure
from estampage_apps.dashboard.flags import render_flag_form, render_flags
from estampage_apps.dashboard.line_cards import build_card_list, build_line_card, get_line_id
from estampage_apps.dashboard.markup import build_element, build_link, format_count

LINES_PER_PAGE = 30
MAX_OPTION_TEXT_LENGTH = 24  # characters


def render_page(context: DashboardContext) -> None:
    """Render the page.

    Query parameters: `set`, `image`, `model`, `with`, `threshold`, `line`, `page`.

    Raises:
        EstampageError: `set` or `image` is unknown, or the image cannot be read.
    """
    state = context.state
    dataset_name = widgets.resolve_dataset_name(context)
    runs_by_model = context.catalog.runs[dataset_name]
    run = widgets.select_run(context, runs_by_model)
    comparison_run = widgets.select_comparison_run(context, runs_by_model, run)
    run = widgets.select_threshold(context, run)
    image_file = state.resolve("image", set(run.images.file))
    if not image_file:
        requested_file = state.requested.get("image", "")
        raise EstampageError(f"set={dataset_name!r} has no image {requested_file!r}")
    labels = widgets.load_labels(context, run)
    image = labels.load_image_labels(image_file) if labels else None
    cases_by_model = {
        context.get_model_name(shown_run): list_image_cases(shown_run, image_file, labels)
        for shown_run in filter(None, (run, comparison_run))
    }
    is_page_text = not widgets.has_region_scores(run.record)
    gallery_query = context.build_query(run, comparison_run)
    gallery_link = build_link("pages" if is_page_text else "failures", gallery_query, dataset_name)
    st.html(build_element("p", gallery_link, " / ", build_element("b", image_file)))

    image_column, flag_column = st.columns([5, 2], gap="large")
    with flag_column:
        selected_case = _select_line(context, cases_by_model[context.get_model_name(run)])
        if selected_case:
            image_path = image.path if image else None
            st.html(build_line_card({"Read": selected_case}, image_path, is_page_text=is_page_text))
        _render_flags(context, run, image_file, selected_case)
    with image_column:
        if image:
            _render_image(image, cases_by_model, selected_case)
        widgets.warn_if_model_labeled(run)
        _render_lines(context, cases_by_model, image, is_page_text)


def _select_line(context: DashboardContext, cases: Sequence[Case]) -> Case | None:
    """Render a selector of the first model's cases, and return the selected one, if any."""
    state = context.state
    if "model" in state.changed_names and state.requested.get("line", "").startswith("region"):
        del state.requested["line"]  # it is a region of the previous model
    cases_by_id = {get_line_id(case.label_index, case.region_index): case for case in cases}
    cases_by_id.pop("", None)
    titles = {
        line_id: ", ".join(
            filter(
                None,
                (
                    line_id.replace("-", " "),
                    case.failure,
                    (case.truth or case.text or "")[:MAX_OPTION_TEXT_LENGTH],
                ),
            )
        )
        for line_id, case in cases_by_id.items()
    }
    line_id = state.add_dropdown("line", "Line", titles, empty="Whole image")
    widgets.render_controls(context)
    return cases_by_id.get(line_id)


def _render_flags(
    context: DashboardContext, run: StoredRun, image_file: str, case: Case | None
) -> None:
    """Render the form for `case` or the image, and the image's flags from every model."""
    flags_path, key = Path(context.paths.flags_path), context.catalog.get_key(run)
    new_flag = Flag(
        key.dataset,
        key.model,
        image_file,
        labels_sha256=run.record.dataset.sha256,
        label_index=case.label_index if case else None,
        region_index=case.region_index if case and case.label_index is None else None,
    )
    render_flag_form(flags_path, new_flag)
    shown_models = key.model, context.state.parameters.get("with")
    flags = [
        flag
        for flag in read_flags(flags_path)
        if flag.image == image_file
        and flag.find_dataset_name(context.catalog) == key.dataset
        and (flag.region_index is None or flag.model in shown_models)
    ]
    render_flags(context, flags[::-1], name_images=False)


def _render_image(
    image: LabeledImage, cases_by_model: Mapping[str, Sequence[Case]], selected_case: Case | None
) -> None:
    figure = build_zoomable_figure(image, cases_by_model, selected_case)
    figure.update_layout(margin=charts.MARGIN)
    st.plotly_chart(figure, height=560, config=charts.PLOTLY_CONFIG | {"scrollZoom": True})
    hint = "Scroll to zoom, drag to move, and double-click to see it whole. "
    st.html(build_element("small", hint, image.credit))


def _render_lines(
    context: DashboardContext,
    cases_by_model: Mapping[str, Sequence[Case]],
    image: LabeledImage | None,
    is_page_text: bool,
) -> None:
    """Render each model's failures or, for a page-level run, all of its lines in order."""
    listed_cases = {
        model_name: [case for case in cases if case.failure or is_page_text]
        for model_name, cases in cases_by_model.items()
    }
    state = context.state
    page_slice, pagination = state.paginate(max(map(len, listed_cases.values())), LINES_PER_PAGE)
    columns = st.columns(len(listed_cases))
    for column, (model_name, cases) in zip(columns, listed_cases.items(), strict=True):
        summary = format_count(len(cases), "line" if is_page_text else "failure")
        if error_count := sum(case.error_count or 0 for case in cases):
            summary += f", {format_count(error_count, 'character error')}"
        query = state.build_query()
        if model_name != query["model"]:  # the models change places
            query |= {"model": model_name, "with": query["model"]}
            query.pop("threshold", None)
        cards = []
        for case in cases[page_slice]:
            line_id = get_line_id(case.label_index, case.region_index)
            link = build_link("case", query | {"line": line_id}, "Flag") if line_id else None
            image_path = image.path if image else None
            cards.append(
                build_line_card({"Read": case}, image_path, link, is_page_text=is_page_text)
            )
        column.html(build_element("p", build_element("b", model_name), f": {summary}"))
        column.html(build_card_list(cards))
    st.html(pagination)
