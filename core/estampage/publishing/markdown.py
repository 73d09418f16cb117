"""Markdown for the `README.md` of a Hub repository, which the Hub calls its card."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import msgspec
from tabulate import tabulate

from estampage.errors import EstampageError
from estampage.files import read_text

CARD_FILE = "README.md"


def escape_markdown(text: str) -> str:
    """Return `text` on one line, with the characters escaped that Markdown would interpret."""
    return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", " ".join(text.split()))


def format_markdown_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Format a table.

    Args:
        headers: The column titles, in Markdown.
        rows: The cell values. Each is converted with `str` and escaped.

    Returns:
        The table, ending in a newline.
    """
    cells = [[escape_markdown(str(value)) for value in row] for row in rows]
    return tabulate(cells, headers, tablefmt="github", disable_numparse=True) + "\n"


def read_card(directory: Path) -> tuple[dict[str, Any], str]:
    """Read a card.

    Args:
        directory: The directory that holds `CARD_FILE`.

    Returns:
        The YAML front matter, which is empty if the card has none, and the Markdown body.

    Raises:
        EstampageError: If the file is unreadable, or its front matter is not a YAML mapping.
    """
    content = read_text(directory / CARD_FILE)
    if match := re.fullmatch(r"---\n(.*?)\n---\n(.*)", content, re.DOTALL):
        try:
            return msgspec.yaml.decode(match[1], type=dict | None) or {}, match[2]
        except msgspec.DecodeError as error:
            raise EstampageError(
                f"{directory / CARD_FILE}: invalid front matter: {error}"
            ) from error
    return {}, content


def write_card(directory: Path, metadata: dict[str, Any], body: str) -> None:
    """Write a card.

    Args:
        directory: The directory in which to write `CARD_FILE`.
        metadata: The YAML front matter.
        body: The Markdown that follows it.
    """
    front_matter = msgspec.yaml.encode(metadata).decode()
    content = f"---\n{front_matter}---\n\n{body.lstrip()}"
    (directory / CARD_FILE).write_text(content, encoding="utf-8")
