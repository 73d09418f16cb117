"""Translations of the user interface."""

from functools import cache
from pathlib import Path

from estampage.files import read_typed_file

TRANSLATIONS_DIRECTORY = Path(__file__).parent
TRANSLATIONS_PATTERN = "translations*.yaml"
# ISO 639-1 code -> native name, in the column order of the translation files.
LANGUAGES = {"en": "English", "zh": "中文", "fr": "Français"}
DEFAULT_LANGUAGE = "en"
ERROR_KEY_PREFIX = "error"
ERROR_SOURCE_PREFIX = "source:"  # frontend/i18n.js has the same constant

Translations = dict[str, str]


@cache
def load_translations(language: str) -> Translations:
    """Return the text of every translation key in `language`, a key of `LANGUAGES`.

    Errors are raised in English, and the browser translates them by template. For that, each key
    that starts with `ERROR_KEY_PREFIX` also has its English text under `ERROR_SOURCE_PREFIX + key`.
    """
    table = read_translation_table(TRANSLATIONS_DIRECTORY)
    column_index = list(LANGUAGES).index(language)
    error_sources = {
        ERROR_SOURCE_PREFIX + key: english_text
        for key, (english_text, *_) in table.items()
        if key.startswith(ERROR_KEY_PREFIX)
    }
    return {key: texts[column_index] for key, texts in table.items()} | error_sources


def read_translation_table(directory: Path) -> dict[str, tuple[str, str, str]]:
    """Merge the translation files of `directory` into one table, with a text per language.

    Raises:
        ValueError: If two files define the same key.
    """
    table: dict[str, tuple[str, str, str]] = {}
    for path in sorted(directory.glob(TRANSLATIONS_PATTERN)):
        entries = read_typed_file(path, dict[str, tuple[str, str, str]])
        if duplicate_keys := sorted(table.keys() & entries.keys()):
            raise ValueError(f"{path.name}: another file also defines the keys {duplicate_keys}")
        table |= entries
    return table
