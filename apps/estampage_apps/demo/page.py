"""The Gradio page: the controls, the result viewer and the events that connect them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import gradio as gr
import msgspec

from estampage.files import read_text
from estampage.formats.registry import EXPORT_FORMATS
from estampage.gardiner import HIEROGLYPH_CODE_POINTS, get_gardiner_code
from estampage.imaging.encoding import to_data_url
from estampage.results import Level
from estampage_apps.demo.comparison import ModelComparison
from estampage_apps.demo.controls import Controls, parse_options
from estampage_apps.demo.examples import ExampleImage
from estampage_apps.demo.i18n import DEFAULT_LANGUAGE, load_translations
from estampage_apps.demo.model_run import ModelRun
from estampage_apps.demo.session_stores import SessionStore
from estampage_apps.demo.uploads import MAX_ARCHIVE_BYTES, MAX_FILE_BYTES

FRONTEND_DIRECTORY = Path(__file__).with_name("frontend")
# The scripts whose declarations others use at their top level. The rest follow alphabetically.
BASE_SCRIPTS = ("dom.js", "i18n.js", "api.js", "geometry.js", "view-switch.js", "pane.js")
MAIN_SCRIPT = "main.js"
BASE_STYLESHEET = "result-viewer.css"
# Gradio's cache holds only camera photos and keyword files, which are read once.
CACHE_CLEANUP_INTERVAL_SECONDS = 60
CACHE_TTL_SECONDS = 300

UNQUEUED_EVENT: dict[str, Any] = {
    "show_progress": "hidden",
    "api_visibility": "private",
    "queue": False,
}


def build_page(
    comparison: ModelComparison,
    session_store: SessionStore,
    submit_run: Callable[[ModelRun], object],
    extra_readers: Sequence[str],
    examples: Sequence[ExampleImage],
) -> gr.Blocks:
    """Build the demo's page.

    Args:
        comparison: The loaded models.
        session_store: Holds each user's project.
        submit_run: Executes a model run in the background.
        extra_readers: Reader names to offer after the built-in ones.
        examples: The images of the example gallery.

    Returns:
        The page, ready to launch.
    """

    def start_run(event: gr.EventData, level: Level, *option_values: Any) -> None:
        """Handle the "run" event of connection.js. Gradio has validated the controls' values."""
        session = session_store.get_session(str(event.token))
        is_resumption = not event.imageIds
        if session is None or (is_resumption and session.progress != (0, 0)):
            return
        options = parse_options(*option_values)
        options = replace(options, reader=comparison.resolve_reader_name(options.reader))
        if not options.models:
            default_models, _ = controls.get_defaults(level)
            options = replace(options, models=tuple(default_models))
        submit_run(ModelRun(comparison, session, options, map(str, event.imageIds)))

    with gr.Blocks(
        title="Estampage",
        analytics_enabled=False,
        delete_cache=(CACHE_CLEANUP_INTERVAL_SECONDS, CACHE_TTL_SECONDS),
        fill_width=True,
    ) as page:
        controls = Controls(comparison, extra_readers)
        result_viewer = _build_result_viewer(examples, controls.level.value)
        controls.connect_events(page, result_viewer)
        result_viewer.run(
            start_run,
            inputs=[controls.level, *controls.option_inputs],
            trigger_mode="always_last",
            **UNQUEUED_EVENT,
        )
        gr.on(controls.option_events, fn=None, js=_build_dispatch_script("estampage-options"))
        controls.level.change(
            fn=None, inputs=controls.level, js=_build_dispatch_script("estampage-level")
        )
        controls.camera.input(
            _forward_photo,
            inputs=controls.camera,
            outputs=[result_viewer, controls.camera],
            **UNQUEUED_EVENT,
        )
    return page.queue(api_open=False)


def _build_result_viewer(examples: Sequence[ExampleImage], level: Level) -> Any:
    """Build the component whose scripts render into a shadow root, which Gradio does not modify."""
    return gr.HTML(
        html_template="",
        js_on_load=_concatenate_files("*.js", BASE_SCRIPTS, last_names=[MAIN_SCRIPT]),
        elem_id="result-viewer",
        # The scripts receive the remaining arguments as `props`.
        style=_concatenate_files("*.css", [BASE_STYLESHEET]),
        translations=load_translations(DEFAULT_LANGUAGE),
        control_error=None,
        level=level,
        max_file_bytes=MAX_FILE_BYTES,
        max_archive_bytes=MAX_ARCHIVE_BYTES,
        formats={name: output_format.title for name, output_format in EXPORT_FORMATS.items()},
        reopenable_formats=[name for name, entry in EXPORT_FORMATS.items() if entry.can_reopen],
        gardiner_codes=[get_gardiner_code(chr(point)) for point in HIEROGLYPH_CODE_POINTS],
        examples=[(example.caption, to_data_url(example.thumbnail_jpeg)) for example in examples],
    )


def _concatenate_files(
    pattern: str, first_names: Sequence[str], last_names: Sequence[str] = ()
) -> str:
    """Join the frontend files that match `pattern`, alphabetically except for the named ones."""
    all_names = {path.name for path in FRONTEND_DIRECTORY.glob(pattern)}
    names = [*first_names, *sorted(all_names - {*first_names, *last_names}), *last_names]
    return "\n".join(read_text(FRONTEND_DIRECTORY / name) for name in names)


def _build_dispatch_script(event_type: str) -> str:
    """Return JavaScript that forwards a Gradio event, with its first input, to main.js."""
    return (
        f"(detail) => {{ document.dispatchEvent(new CustomEvent('{event_type}', {{ detail }})) }}"
    )


def _forward_photo(photo_path: str | None) -> tuple[object, None]:
    """Return a camera photo to the viewer, which uploads it as a file, and clear the camera."""
    if photo_path is None:
        return gr.skip(), None
    path = Path(photo_path)
    photo = {"name": path.name, "dataUrl": to_data_url(path.read_bytes())}
    return msgspec.json.encode(photo).decode(), None
