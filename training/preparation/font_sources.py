"""The contents of `font_sources.toml`, and the lookup of the font files that it names."""

from functools import cache
from pathlib import Path

import msgspec

from estampage.errors import EstampageError
from estampage.synthesis.fonts import FONT_SUFFIXES
from preparation.inputs import Inputs


class FontSources(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The font lists and weights. `font_sources.toml` describes each field."""

    debian_packages: list[str]
    sign_families: list[str]
    latin_only_sign_families: list[str]
    handwriting_families: list[str]
    text_font_substrings: list[str]
    system_text_fonts: list[str]
    system_handwriting_fonts: list[str]
    system_greek_fonts: list[str]
    system_cyrillic_fonts: list[str]
    system_semitic_fonts: list[str]
    unknown_character_atlases: list[str]
    mainland_face_atlases: list[str]
    atlas_packages: dict[str, str]
    calligraphy_weights: dict[str, int]
    chinese_print_weights: dict[str, int]

    def list_npm_packages(self) -> list[str]:
        """Return the names of all npm packages."""
        families = self.sign_families + self.latin_only_sign_families + self.handwriting_families
        return [*(f"@fontsource/{family}" for family in families), *self.atlas_packages.values()]


FONT_SOURCES = msgspec.toml.decode(
    Path(__file__).with_suffix(".toml").read_bytes(), type=FontSources
)


def find_system_font(inputs: Inputs, stem: str) -> Path:
    """Return the system font whose file name has the stem `stem`.

    Raises:
        EstampageError: If it is not installed.
    """
    font_path = _index_fonts(inputs.system_font_directory).get(stem)
    if font_path is None:
        raise EstampageError(
            f"no font {stem} in {inputs.system_font_directory}: "
            "install the packages that `--list debian` prints"
        )
    return font_path


def find_npm_package(inputs: Inputs, package_name: str) -> Path:
    """Return the directory of the npm package `package_name`.

    Raises:
        EstampageError: If it is not installed.
    """
    directory = inputs.node_modules_directory / package_name
    if not directory.is_dir():
        raise EstampageError(
            f"{directory} is missing: install the packages that `--list npm` prints"
        )
    return directory


@cache
def _index_fonts(directory: Path) -> dict[str, Path]:
    paths = sorted(path for path in directory.rglob("*") if path.suffix in FONT_SUFFIXES)
    return {path.stem: path for path in paths}
