"""The Gradio listeners that validate the keyword box and the keyword file.

An invalid list leaves the previous keywords in effect, and its error goes to the result viewer.
"""

import json
import time
from pathlib import Path

import gradio as gr

import estampage
from estampage.formats.keyword_list import parse_keywords


def parse_keyword_text(keyword_text: str | None) -> tuple[object, gr.HTML]:
    """Return the keywords of `keyword_text` as a JSON array, and the result viewer's update."""
    try:
        keywords = list(parse_keywords(keyword_text or "").patterns)
    except estampage.EstampageError as error:
        return gr.skip(), _build_error_update(str(error))
    return json.dumps(keywords, ensure_ascii=False), _build_error_update(None)


def append_keyword_file(keyword_text: str | None, file_path: str) -> tuple[object, object, gr.HTML]:
    """Append a file's keywords to the text box.

    Args:
        keyword_text: The content of the text box.
        file_path: An uploaded text or CSV file.

    Returns:
        The new content of the text box, and then the values of `parse_keyword_text` for it.
    """
    path = Path(file_path)
    try:
        keywords = estampage.read_keywords(path).patterns
    except estampage.EstampageError as error:
        return gr.skip(), gr.skip(), _build_error_update(str(error).replace(file_path, path.name))
    lines = [(keyword_text or "").strip(), *map(_quote_keyword, keywords)]
    keyword_text = "\n".join(lines).strip()
    return keyword_text, *parse_keyword_text(keyword_text)


def _quote_keyword(keyword: str) -> str:
    """Quote a keyword in which `parse_keywords` could find a delimiter or list markup."""
    return keyword if keyword.replace(" ", "").isalpha() else f"“{keyword}”"


def _build_error_update(message: str | None) -> gr.HTML:
    """The timestamp makes a repeated error a change of the prop, so it is shown again."""
    return gr.HTML(control_error={"message": message, "timestamp": time.time()})
