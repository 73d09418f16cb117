"""The common style of all Plotly charts."""

import plotly.graph_objects as go
import streamlit as st
from markupsafe import escape

COLORS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#777777")
MARGIN = {"l": 0, "r": 0, "t": 30, "b": 0}
PLOTLY_CONFIG = {
    "displaylogo": False,
    "modeBarButtonsToRemove": ["sendChartToCloud", "lasso2d", "select2d"],
}


def escape_text(text: str | None) -> str:
    """Escape `text` for Plotly, which interprets HTML tags in titles, legends and tooltips."""
    return str(escape(text or ""))


def render_chart(figure: go.Figure, x_title: str, y_title: str, *, height: int = 380) -> None:
    """Style and render a figure.

    Args:
        figure: The figure, which is modified.
        x_title: The title of the x axis, already escaped.
        y_title: The title of the y axis. The pair of titles must be unique on a page.
        height: The height in pixels.
    """
    figure.update_layout(
        xaxis_title=x_title, yaxis_title=y_title, colorway=COLORS, margin=MARGIN, showlegend=True
    )
    st.plotly_chart(figure, height=height, config=PLOTLY_CONFIG, key=f"{x_title} {y_title}")
