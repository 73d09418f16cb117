"""Discovery of the font files and glyph atlases that cover a script."""

from dataclasses import dataclass
from pathlib import Path

from estampage.errors import EstampageError
from estampage.files import read_typed_file
from estampage.settings import PositiveInt
from estampage.synthesis.glyph_atlas import is_glyph_atlas
from estampage.synthesis.glyphs import render_page_glyph
from estampage.synthesis.lexicon import LATIN_LANGUAGES

FONT_SUFFIXES = (".ttf", ".ttc", ".otf", ".woff", ".woff2")
FONT_MANIFEST_FILE = "fonts.json"  # maps paths, relative to its directory, to integer weights
SYSTEM_FONT_DIRECTORIES = (
    Path("/usr/share/fonts"),
    Path("/Library/Fonts"),
    Path("C:/Windows/Fonts"),
)


@dataclass(frozen=True)
class Script:
    """The font requirements of a writing system in one style.

    Attributes:
        name: Name used in error messages.
        required_characters: Characters that a font must have.
        file_name_hints: Lowercase substrings of the file names of suitable system fonts.
        debian_package: A package that provides a suitable font.
    """

    name: str
    required_characters: str
    file_name_hints: tuple[str, ...]
    debian_package: str


CHINESE = Script(
    name="Chinese",
    required_characters="山水天人",
    file_name_hints=(
        "kouzan", "aoyagi", "ukai", "tw-kai", "cwkai", "cwfs", "wenkai-bold", "serifcjk-bold",
        "simkai", "simfang", "kaiti",
    ),
    debian_package="fonts-arphic-ukai",
)  # fmt: skip
CHINESE_PRINT = Script(
    name="Chinese",
    required_characters="店们这",
    file_name_hints=("cjk-", "ukai", "simhei", "msyh"),
    debian_package="fonts-noto-cjk",
)
EGYPTIAN = Script(
    name="hieroglyph",
    required_characters="\U00013153\U00013216",
    file_name_hints=("egyptianhiero", "seguihis"),
    debian_package="fonts-noto-core",
)
FRENCH = Script(
    name="handwriting",
    required_characters="aqz",
    file_name_hints=(
        "joscelyn", "dancingscript", "kristi", "ecolier-court", "typoscript", "dkgit", "segoesc",
    ),
    debian_package="fonts-dancingscript",
)  # fmt: skip
LATIN_PRINT = Script(
    name="Latin",
    required_characters="aqzAQZ09",
    file_name_hints=("notosans-", "notoserif-", "arial", "times"),
    debian_package="fonts-noto-core",
)
GREEK = Script(
    name="Greek",
    required_characters="\u03b1\u03c9\u0391\u03a9",
    file_name_hints=LATIN_PRINT.file_name_hints,
    debian_package="fonts-noto-core",
)
CYRILLIC = Script(
    name="Cyrillic",
    required_characters="\u0430\u044f\u0410\u042f",
    file_name_hints=LATIN_PRINT.file_name_hints,
    debian_package="fonts-noto-core",
)
HEBREW_AND_ARABIC = Script(
    name="Hebrew and Arabic",
    required_characters="\u05d0\u05ea\u0628\ufe91",
    file_name_hints=("dejavusans.", "dejavusans-bold.", "arial"),
    debian_package="fonts-dejavu-core",
)
SCRIPTS_BY_LANGUAGE = {
    **dict.fromkeys(LATIN_LANGUAGES, LATIN_PRINT),
    "zh": CHINESE_PRINT,
    "el": GREEK,
    "ru": CYRILLIC,
    "he": HEBREW_AND_ARABIC,
    "ar": HEBREW_AND_ARABIC,
}


def find_fonts(directory: Path | None = None, script: Script = CHINESE) -> list[Path]:
    """Find the font files and glyph atlases that cover a script.

    If `directory` has a `fonts.json`, its fonts are those that the file lists. One of them must
    cover the script; the others may be partial, as a set of scanned glyphs is.

    Args:
        directory: Directory to search recursively. By default, the system font directories are
            searched for files that match `script.file_name_hints`.
        script: The script to cover.

    Returns:
        Resolved font paths, sorted. A font in `fonts.json` is repeated as often as its weight.

    Raises:
        EstampageError: If no font has all of `script.required_characters`, or `fonts.json` is
            invalid or lists a missing file.
    """
    if directory and (directory / FONT_MANIFEST_FILE).is_file():
        font_paths = _read_font_manifest(directory / FONT_MANIFEST_FILE)
        if not any(_covers_script(path, script) for path in font_paths):
            font_paths = []
    else:
        candidates = _list_font_files(directory) if directory else _list_system_fonts(script)
        distinct_paths = sorted({candidate.resolve() for candidate in candidates})
        font_paths = [path for path in distinct_paths if _covers_script(path, script)]
    if not font_paths:
        raise EstampageError(
            f"no {script.name} font found in {directory or 'the system font directories'}: "
            f"install one (on Debian, {script.debian_package}) or pass --fonts"
        )
    return font_paths


def _covers_script(font_path: Path, script: Script) -> bool:
    return all(render_page_glyph(font_path, character) for character in script.required_characters)


def _read_font_manifest(manifest_path: Path) -> list[Path]:
    font_paths = []
    for name, weight in read_typed_file(manifest_path, dict[str, PositiveInt]).items():
        font_path = (manifest_path.parent / name).resolve()
        if not font_path.is_file():
            raise EstampageError(f"{manifest_path}: no such file: {name}")
        font_paths += [font_path] * weight
    return sorted(font_paths)


def _list_system_fonts(script: Script) -> list[Path]:
    return [
        path
        for directory in SYSTEM_FONT_DIRECTORIES
        for path in _list_font_files(directory)
        if any(hint in path.name.lower() for hint in script.file_name_hints)
    ]


def _list_font_files(directory: Path) -> list[Path]:
    return [
        path
        for path in directory.rglob("*")
        if path.suffix.lower() in FONT_SUFFIXES
        or (is_glyph_atlas(path) and path.with_suffix(".json").is_file())
    ]
