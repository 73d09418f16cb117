"""One font directory per use, each with a `fonts.json` that lists its fonts and their weights."""

import shutil
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from estampage.files import get_relative_name, write_json
from estampage.synthesis.fonts import FONT_MANIFEST_FILE
from preparation.font_sources import FONT_SOURCES, find_npm_package, find_system_font
from preparation.inputs import Inputs
from preparation.scanned_glyphs import SCANNED_ATLASES, SEMI_CURSIVE_ATLAS

REGULAR = ("400-normal",)
REGULAR_AND_BOLD = (*REGULAR, "700-normal")
SIGN_STYLES = (*REGULAR_AND_BOLD, "400-italic")
# Weights in running text, in addition to the weight of 1 that every sign font has
WEB_TEXT_FONT_WEIGHT = 3
SYSTEM_TEXT_FONT_WEIGHT = 6


def build_font_directories(inputs: Inputs, output_directory: Path) -> None:
    """Copy the alphabetic fonts to `files/`, and write the directories that recipes name.

    The directories below `scenes/` are for `estampage synthesize`, and weight all fonts equally.
    """
    file_directory = output_directory / "files"
    file_directory.mkdir()
    alphabetic_fonts = _collect_alphabetic_fonts(inputs)
    for path in set().union(*alphabetic_fonts.values()):
        shutil.copyfile(path, file_directory / path.name)
    weights_by_use = {
        use: {file_directory / path.name: weight for path, weight in weights.items()}
        for use, weights in alphabetic_fonts.items()
    } | _collect_atlases(inputs)
    for use in ("text", "signs", "handwriting", "chinese-print", "calligraphy"):
        # The semi-cursive atlas has too few characters to fill a page.
        paths = [path for path in weights_by_use[use] if path.stem != SEMI_CURSIVE_ATLAS]
        weights_by_use[f"scenes/{use}"] = dict.fromkeys(paths, 1)
    for use, weights in weights_by_use.items():
        directory = output_directory / use
        manifest = {get_relative_name(path, directory): weight for path, weight in weights.items()}
        write_json(directory / FONT_MANIFEST_FILE, manifest)


def _collect_alphabetic_fonts(inputs: Inputs) -> dict[str, Counter[Path]]:
    """Return the weight of each installed font file, by use."""
    sources = FONT_SOURCES

    def find_system_fonts(stems: Iterable[str]) -> list[Path]:
        return [find_system_font(inputs, stem) for stem in stems]

    def find_web_fonts(families: Iterable[str], subset: str, styles: Sequence[str]) -> list[Path]:
        paths = (
            find_npm_package(inputs, f"@fontsource/{family}")
            / f"files/{family}-{subset}-{style}.woff"
            for family in families
            for style in styles
        )
        return [path for path in paths if path.exists()]  # few families have every style

    sign_families = sources.sign_families + sources.latin_only_sign_families
    sign_fonts = find_web_fonts(sign_families, "latin", SIGN_STYLES)
    web_text_fonts = [
        path
        for path in sign_fonts
        if any(substring in path.name for substring in sources.text_font_substrings)
    ]
    system_text_fonts = find_system_fonts(sources.system_text_fonts)
    paths_by_use = {
        "signs": sign_fonts,
        "text": web_text_fonts + system_text_fonts,
        "running-text": sign_fonts
        + WEB_TEXT_FONT_WEIGHT * web_text_fonts
        + SYSTEM_TEXT_FONT_WEIGHT * system_text_fonts,
        "handwriting": find_web_fonts(sources.handwriting_families, "latin", REGULAR)
        + find_system_fonts(sources.system_handwriting_fonts),
        "greek": find_web_fonts(sources.sign_families, "greek", REGULAR_AND_BOLD)
        + find_system_fonts(sources.system_greek_fonts),
        "cyrillic": find_web_fonts(sources.sign_families, "cyrillic", REGULAR_AND_BOLD)
        + find_system_fonts(sources.system_cyrillic_fonts),
        "semitic": find_system_fonts(sources.system_semitic_fonts),
    }
    return {use: Counter(paths) for use, paths in paths_by_use.items()}


def _collect_atlases(inputs: Inputs) -> dict[str, dict[Path, int]]:
    """Return the weight of each atlas, by use."""

    def locate_atlases(weights: Mapping[str, int]) -> dict[Path, int]:
        weights_by_path = {}
        for name, weight in weights.items():
            step_name = "scanned-glyphs" if name in SCANNED_ATLASES else "font-atlases"
            weights_by_path[inputs.data_directory / step_name / f"{name}.webp"] = weight
        return weights_by_path

    # A line mixes unknown characters with known ones, so it needs both atlases of a font.
    unknown_weights = {
        prefix + name: 1
        for name in FONT_SOURCES.unknown_character_atlases
        for prefix in ("unknown-", "")
    }
    return {
        "calligraphy": locate_atlases(FONT_SOURCES.calligraphy_weights),
        "chinese-print": locate_atlases(FONT_SOURCES.chinese_print_weights),
        "unknown-calligraphy": locate_atlases(unknown_weights),
    }
