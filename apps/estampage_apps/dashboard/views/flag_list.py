"""The Flags page: every reviewer's flags, newest first, and their export."""

from pathlib import Path

import streamlit as st

from estampage.evaluation.runs.catalog import RunCatalog
from estampage.evaluation.runs.flags import read_flags
from estampage.formats.csv_tables import encode_csv
from estampage_apps.dashboard import widgets
from estampage_apps.dashboard.context import DashboardContext
from estampage_apps.dashboard.flags import build_flag_query, render_flags
from estampage_apps.dashboard.line_cards import get_line_id
from estampage_apps.dashboard.markup import add_note, build_element, build_url, format_count

FLAGS_PER_PAGE = 20
CSV_HEADER = "set,model,image,note,address,line,reviewer,created"


def render_page(context: DashboardContext) -> None:
    """Render the page. Query parameter: `page`."""
    widgets.render_header(context)
    flags_path = Path(context.paths.flags_path)
    flags = read_flags(flags_path)
    with st.container(horizontal=True, vertical_alignment="center"):
        heading = build_element("b", format_count(len(flags), "flag"))
        st.html(build_element("p", add_note(heading, f"Saved in {flags_path}"), class_="headline"))
        st.download_button(
            "Export the list",
            lambda: _export_flags(context.catalog, flags_path),  # runs at the time of the click
            "flags.csv",
            "text/csv",
            on_click="ignore",
        )
    if not flags:
        st.caption("To flag an image or a line, open it from Failures, Reading or Pages.")
    page_slice, pagination = context.state.paginate(len(flags), FLAGS_PER_PAGE)
    render_flags(context, flags[::-1][page_slice], name_images=True)
    st.html(pagination)


def _export_flags(catalog: RunCatalog, flags_path: Path) -> bytes:
    rows = []
    for flag in read_flags(flags_path):
        query = build_flag_query(catalog, flag)
        url = build_url("case", query).removeprefix("./") if query else None
        line_id = get_line_id(flag.label_index, flag.region_index)
        rows.append(
            (
                flag.dataset,
                flag.model,
                flag.image,
                flag.note,
                url,
                line_id,
                flag.reviewer,
                flag.created,
            )
        )
    return encode_csv(CSV_HEADER, rows)
