"""The Gradio controls above the result viewer, and their translated labels."""

import html
import json
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import gradio as gr
import msgspec
from gradio.blocks import Block

from estampage.files import read_text
from estampage.inference.recognition.pp_ocr import PP_OCR_NAME
from estampage.inference.recognition.reader import SCRIPTS, Script
from estampage.layout.options import LAYOUTS, Layout
from estampage.models.registry import DEFAULT_READER
from estampage.results import DIRECTIONS, Direction, Level
from estampage_apps.demo.comparison import PROJECT_READER, ModelComparison, PipelineOptions
from estampage_apps.demo.i18n import DEFAULT_LANGUAGE, LANGUAGES, Translations, load_translations
from estampage_apps.demo.keyword_input import append_keyword_file, parse_keyword_text

LEVEL_CHOICES: tuple[Level, ...] = ("line", "character", "word")  # in display order
# Translation key -> reader name.
READER_CHOICES = {"readerOnDemand": "", "defaultReader": DEFAULT_READER, "ppOcrReader": PP_OCR_NAME}
MAX_MODEL_COUNT = 4
CAMERA_CONSTRAINTS = {
    "video": {"facingMode": "environment", "width": {"ideal": 4096}, "height": {"ideal": 3072}}
}
CONTROLS_CSS = read_text(Path(__file__).with_name("controls.css"))
CONTROL_EVENT: dict[str, Any] = {
    "show_progress": "hidden",
    "api_visibility": "private",
    "queue": False,
    "trigger_mode": "always_last",
}
# An embedded page may have no access to `localStorage`.
LOAD_LANGUAGE_SCRIPT = f"""() => {{
    const tags = [...navigator.languages];
    try {{ tags.unshift(localStorage.getItem("estampage-language") ?? ""); }} catch {{}}
    const codes = tags.map((tag) => tag.slice(0, 2).toLowerCase());
    return codes.find((code) => {json.dumps(list(LANGUAGES))}.includes(code)) ?? "en";
}}"""
SAVE_LANGUAGE_SCRIPT = """(language) => {
    try { localStorage.setItem("estampage-language", language); } catch {}
}"""

BlockT = TypeVar("BlockT", bound=Block)
# Returns the language-dependent keyword arguments of one component.
Localizer = Callable[[Translations], dict[str, Any]]


class Controls:
    """The page's input components. Create them inside a `gr.Blocks` context.

    Args:
        comparison: Supplies the detectors to choose from.
        extra_readers: Reader names to offer after `READER_CHOICES`.

    Attributes:
        option_inputs: The components whose values `parse_options` takes, in its parameter order.
        option_events: The events after which the models must run with the new options.
    """

    def __init__(self, comparison: ModelComparison, extra_readers: Sequence[str]) -> None:
        self.comparison = comparison
        self._localizers: dict[Block, Localizer] = {}
        initial_level = next(iter(comparison.detectors.values())).config.level
        with gr.Row(elem_id="title"):
            gr.HTML("<h1>Estampage</h1>", elem_id="name")
            language_choices = [(name, code) for code, name in LANGUAGES.items()]
            self.language = gr.Radio(
                language_choices, value=DEFAULT_LANGUAGE, container=False, elem_id="language"
            )
        with gr.Row(equal_height=True):
            self.level = self._add_localized(
                gr.Radio, _localize_level, value=initial_level, elem_id="level"
            )
            self.upload = self._add_localized(gr.HTML, _localize_upload, elem_id="upload")
        with self._add_labeled(gr.Accordion, "camera", open=False):
            # With an `image_mode`, Gradio would convert the file.
            self.camera = gr.Image(
                sources=["webcam"],
                type="filepath",
                image_mode=None,
                show_label=False,
                height=320,
                webcam_options=gr.WebcamOptions(mirror=False, constraints=CAMERA_CONSTRAINTS),
                elem_id="camera",
            )
        with self._add_labeled(gr.Accordion, "options", open=False):
            self._add_options(initial_level, extra_readers)

    def get_defaults(self, level: Level) -> tuple[list[str], str]:
        """Return the default detector names and reader name for `level`."""
        reader = PROJECT_READER if self.comparison.project_directory else DEFAULT_READER
        return self.comparison.list_default_models(level), reader

    def connect_events(self, page: gr.Blocks, result_viewer: gr.HTML) -> None:
        """Add the listeners that change the controls themselves.

        Args:
            page: The page that contains the controls.
            result_viewer: Receives the props `translations` and `control_error`.
        """
        result_viewer.select_project_reader(
            None, outputs=self.reader, js=f"() => {json.dumps(PROJECT_READER)}"
        )
        self.language.change(
            self._translate_page,
            inputs=self.language,
            outputs=[*self._localizers, result_viewer],
            **CONTROL_EVENT,
        )
        page.load(None, outputs=self.language, js=LOAD_LANGUAGE_SCRIPT)
        self.language.input(None, inputs=self.language, js=SAVE_LANGUAGE_SCRIPT)
        # Typed keywords do not apply on every keystroke.
        gr.on(
            [self._search_button.click, self._keyword_text.blur],
            parse_keyword_text,
            inputs=self._keyword_text,
            outputs=[self._keywords_json, result_viewer],
            **CONTROL_EVENT,
        )
        self._keyword_file.upload(
            append_keyword_file,
            inputs=[self._keyword_text, self._keyword_file],
            outputs=[self._keyword_text, self._keywords_json, result_viewer],
            **CONTROL_EVENT,
        )

    def _translate_page(self, language: str) -> list[object]:
        translations = load_translations(language)
        updates = [gr.update(**localize(translations)) for localize in self._localizers.values()]
        return [*updates, gr.HTML(translations=translations)]

    def _add_options(self, level: Level, extra_readers: Sequence[str]) -> None:
        def localize_reader(translations: Translations) -> dict[str, Any]:
            choices = [(translations[key], name) for key, name in READER_CHOICES.items()]
            if self.comparison.project_directory:
                choices.insert(1, (translations["projectReader"], PROJECT_READER))
            return {"label": translations["reader"], "choices": [*choices, *extra_readers]}

        # controls.css shows only the selected level's list, so a level change needs no request.
        model_lists = [
            self._add_localized(
                gr.CheckboxGroup,
                partial(_localize_models, models=self.comparison.list_models(model_level)),
                value=self.comparison.list_default_models(model_level),
                elem_id=f"{model_level}-models",
                elem_classes="models",
            )
            for model_level in LEVEL_CHOICES
        ]
        _, default_reader = self.get_defaults(level)
        with gr.Row():
            self.reader = self._add_localized(gr.Dropdown, localize_reader, value=default_reader)
            script = self._add_override("script", {name: f"script-{name}" for name in SCRIPTS})
            direction = self._add_override("direction", {name: name for name in DIRECTIONS})
            layout = self._add_override("layout", {name: f"layout-{name}" for name in LAYOUTS})
        enhance = self._add_labeled(gr.Checkbox, "enhance")
        self._keyword_text = self._add_localized(gr.Textbox, _localize_keywords, lines=3)
        with gr.Row():
            self._search_button = self._add_localized(
                gr.Button, lambda translations: {"value": translations["applyKeywords"]}
            )
            with gr.Column(elem_id="keywords"):
                self._keyword_file = self._add_labeled(gr.UploadButton, "keywordFile")
        # Only valid keywords reach this component, so invalid ones cannot block a model run.
        self._keywords_json = gr.Textbox("[]", visible="hidden")
        self.option_inputs: list[Any] = [
            self.level,
            self.reader,
            script,
            direction,
            layout,
            enhance,
            self._keywords_json,
            *model_lists,
        ]
        self.option_events = [control.change for control in self.option_inputs]

    def _add_override(self, label_key: str, keys_by_value: Mapping[str, str]) -> gr.Dropdown:
        """Add a drop-down list whose first choice, an empty string, means automatic."""

        def localize(translations: Translations) -> dict[str, Any]:
            keys = {"": "automatic", **keys_by_value}
            choices = [(translations[key], value) for value, key in keys.items()]
            return {"label": translations[label_key], "choices": choices}

        return self._add_localized(gr.Dropdown, localize, filterable=False)

    def _add_localized(
        self, component_class: Callable[..., BlockT], localize: Localizer, **arguments: Any
    ) -> BlockT:
        component = component_class(**localize(load_translations(DEFAULT_LANGUAGE)), **arguments)
        self._localizers[component] = localize
        return component

    def _add_labeled(
        self, component_class: Callable[..., BlockT], label_key: str, **arguments: Any
    ) -> BlockT:
        return self._add_localized(
            component_class, lambda translations: {"label": translations[label_key]}, **arguments
        )


def parse_options(
    level: Level,
    reader: str | None,
    script: Script | None,
    direction: Direction | None,
    layout: Layout | None,
    enhance: bool,
    keywords_json: str,
    *model_lists: list[str],
) -> PipelineOptions:
    """Convert the values of `Controls.option_inputs` into pipeline options.

    Args:
        level: The selected level.
        reader: The selected reader. If it is empty, keywords or a script select the default reader.
        script: The forced script. An empty value means automatic.
        direction: The forced direction. An empty value means automatic.
        layout: The forced layout. An empty value means automatic.
        enhance: Whether to enhance each image before detection.
        keywords_json: The keywords, as a JSON array.
        *model_lists: The selected detectors of each of `LEVEL_CHOICES`. Only the first
            `MAX_MODEL_COUNT` of `level` are used.

    Returns:
        The options.
    """
    keywords = msgspec.json.decode(keywords_json, type=tuple[str, ...])
    return PipelineOptions(
        models=tuple(model_lists[LEVEL_CHOICES.index(level)][:MAX_MODEL_COUNT]),
        reader=reader or (DEFAULT_READER if keywords or script else None),
        script=script or None,
        direction=direction or None,
        layout=layout or None,
        enhance=enhance,
        keywords=keywords,
    )


def _localize_level(translations: Translations) -> dict[str, Any]:
    choices = [(translations[level], level) for level in LEVEL_CHOICES]
    return {"label": translations["levelPrompt"], "choices": choices}


def _localize_models(translations: Translations, models: Sequence[str]) -> dict[str, Any]:
    choices = [
        (f"{name} · {translations.get(f'model-{name}', translations['customModel'])}", name)
        for name in models
    ]
    return {"label": translations["models"], "choices": choices}


def _localize_upload(translations: Translations) -> dict[str, Any]:
    """Build the drop zone. frontend/uploader.js sends its files."""
    title, hint = html.escape(translations["upload"]), html.escape(translations["uploadHint"])
    return {"value": f'<label><b>{title}</b> {hint}<input type="file" multiple></label>'}


def _localize_keywords(translations: Translations) -> dict[str, Any]:
    return {"label": translations["keywords"], "info": translations["keywordsHint"]}
