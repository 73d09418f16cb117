"""The fonts of documents, epitaphs and signs, grouped by use."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Literal

from estampage.synthesis import fonts

FontUse = Literal["text", "signs", "handwriting", "chinese-print", "calligraphy"]
FontSet = Mapping[FontUse, Sequence[Path]]

SCRIPTS_BY_USE: dict[FontUse, fonts.Script] = {
    "text": fonts.LATIN_PRINT,
    "signs": fonts.LATIN_PRINT,
    "handwriting": fonts.FRENCH,
    "chinese-print": fonts.CHINESE_PRINT,
    "calligraphy": fonts.CHINESE,
}


def find_font_set(directory: Path | None, uses: Iterable[FontUse]) -> FontSet:
    """Find the fonts for each use.

    Args:
        directory: As for `find_fonts`. A subdirectory named after a use is searched in its place.
        uses: The uses that a generator needs.

    Returns:
        Font paths by use.

    Raises:
        EstampageError: If a use has no font.
    """
    return {
        use: fonts.find_fonts(
            directory / use if directory and (directory / use).is_dir() else directory,
            SCRIPTS_BY_USE[use],
        )
        for use in uses
    }
