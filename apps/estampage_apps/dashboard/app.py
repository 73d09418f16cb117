"""The entry script, which Streamlit reruns on every interaction."""

import sys
from pathlib import Path

import msgspec
import streamlit as st

from estampage.errors import EstampageError
from estampage_apps.dashboard import widgets
from estampage_apps.dashboard.context import DashboardContext
from estampage_apps.dashboard.markup import build_alert
from estampage_apps.dashboard.page_state import PageState
from estampage_apps.dashboard.server import DashboardPaths
from estampage_apps.dashboard.views import (
    ablations,
    case,
    datasets,
    failures,
    flag_list,
    overview,
    pages,
    reading,
    scenes,
)

RENDER_FUNCTIONS = {  # by URL path
    "": overview.render_page,
    "scenes": scenes.render_page,
    "failures": failures.render_page,
    "reading": reading.render_page,
    "pages": pages.render_page,
    "ablations": ablations.render_page,
    "sets": datasets.render_page,
    "flags": flag_list.render_page,
    "case": case.render_page,
}


def render_view() -> None:
    """Render the page that the URL names, then the messages about that URL."""
    query = {name: st.query_params.get_all(name) for name in st.query_params}
    state = PageState(current_page.url_path, query)
    context = DashboardContext.load(msgspec.json.decode(sys.argv[1], type=DashboardPaths), state)
    is_rendered = True
    try:
        RENDER_FUNCTIONS[state.page](context)
    except EstampageError as error:
        is_rendered = False
        widgets.render_header(context).html(build_alert(str(error)))
    messages = state.describe_rejected_parameters() if is_rendered else []
    for message in messages + [f"Left out: {error}" for error in context.catalog.errors]:
        widgets.render_header(context).html(build_alert(message))
    st.html(state.build_marker(is_rendered=is_rendered))


st.set_page_config("Estampage", layout="wide")
current_page = st.navigation(
    [
        st.Page(
            render_view, title=widgets.TAB_TITLES.get(path, "Case"), url_path=path or "overview"
        )
        for path in RENDER_FUNCTIONS
    ],
    position="hidden",
)
st.html(Path(__file__).with_name("style.css"))
navigation_script = Path(__file__).with_name("navigation.js").read_text(encoding="utf-8")
st.html(f"<script>{navigation_script}</script>", unsafe_allow_javascript=True)
current_page.run()
