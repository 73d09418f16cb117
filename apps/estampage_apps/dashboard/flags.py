"""The form that flags an image or a line, and a list of flags with their notes."""

from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path

import msgspec
import streamlit as st
from markupsafe import Markup

from estampage.evaluation.runs.catalog import RunCatalog
from estampage.evaluation.runs.flags import Flag, add_flag, remove_flag
from estampage_apps.dashboard.context import DashboardContext
from estampage_apps.dashboard.line_cards import get_line_id
from estampage_apps.dashboard.markup import add_note, build_element, build_link, join_children

MAX_NOTE_LENGTH = 2000  # characters
MAX_NAME_LENGTH = 80
REVIEWER_KEY = "reviewer"  # in the session state, like the next
SAVED_COUNT_KEY = "saved flag count"


def render_flag_form(flags_path: Path, flag: Flag) -> None:
    """Render a form that adds a flag.

    Args:
        flags_path: The flags file.
        flag: What to flag. The note and the reviewer come from the form.

    Raises:
        EstampageError: The flags file is invalid or cannot be written.
    """
    target = "line" if get_line_id(flag.label_index, flag.region_index) else "image"
    saved_count = st.session_state.get(SAVED_COUNT_KEY, 0)
    key = f"{flag.dataset} {flag.image} {saved_count}"  # a new key empties the form
    with st.form(key, border=False):
        note = st.text_area("Note", max_chars=MAX_NOTE_LENGTH, height=68, key=f"note {key}")
        reviewer = st.text_input(
            "Your name (optional)",
            st.session_state.get(REVIEWER_KEY, ""),
            max_chars=MAX_NAME_LENGTH,
            key=f"name {key}",
        )
        is_submitted = st.form_submit_button(f"Flag this {target}", type="primary")
    if is_submitted:
        created = datetime.now(UTC).isoformat()
        add_flag(
            flags_path, msgspec.structs.replace(flag, note=note, reviewer=reviewer, created=created)
        )
        st.session_state[REVIEWER_KEY] = reviewer
        st.session_state[SAVED_COUNT_KEY] = saved_count + 1
        st.rerun()


def render_flags(context: DashboardContext, flags: Iterable[Flag], *, name_images: bool) -> None:
    """Render each of `flags` with a link to what it names and a button that removes it.

    Raises:
        EstampageError: The flags file is invalid or cannot be written.
    """
    for flag in dict.fromkeys(flags):
        with st.container(horizontal=True, border=True, vertical_alignment="center"):
            st.html(_format_flag(context.catalog, flag, name_images))
            confirmation = st.popover("Remove", key=f"confirm {flag}", type="tertiary")
            if confirmation.button("Delete this note for everyone", key=f"remove {flag}"):
                remove_flag(Path(context.paths.flags_path), flag)
                st.rerun()


def build_flag_query(catalog: RunCatalog, flag: Flag) -> dict[str, str] | None:
    """Return the Case page's parameters for `flag`, or None if no run has its dataset."""
    dataset_name = flag.find_dataset_name(catalog)
    if dataset_name is None:
        return None
    query = {"set": dataset_name, "image": flag.image}
    has_model = flag.model in catalog.runs[dataset_name]
    if has_model:
        query["model"] = flag.model
    line_id = get_line_id(flag.label_index, flag.region_index if has_model else None)
    if line_id and not _has_earlier_labels(catalog, flag):
        query["line"] = line_id
    return query


def _has_earlier_labels(catalog: RunCatalog, flag: Flag) -> bool:
    dataset = catalog.datasets.get(flag.find_dataset_name(catalog) or "")
    return dataset is not None and flag.labels_sha256 not in (None, dataset.sha256)


def _format_flag(catalog: RunCatalog, flag: Flag, name_image: bool) -> Markup:
    target = get_line_id(flag.label_index, flag.region_index).replace("-", " ") or "whole image"
    if name_image:
        target = f"{flag.image}, {target}"
    query = build_flag_query(catalog, flag)
    details = (
        flag.dataset if name_image else None,
        flag.model,
        flag.reviewer,
        flag.created[:10],
        "on an earlier version of the labels" if _has_earlier_labels(catalog, flag) else None,
        None if query else "no run of this set is loaded",
    )
    heading = add_note(
        build_link("case", query, target) if query else target, " · ".join(filter(None, details))
    )
    return join_children(
        build_element("div", heading, class_="flag"), build_element("p", flag.note, class_="note")
    )
