"""The order of the steps, and their resumable execution."""

import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

from estampage.errors import EstampageError
from estampage.files import read_typed_file, write_json
from preparation.chinese_text import build_chinese_text
from preparation.commands import build_inscriptions, build_synthetic_scenes
from preparation.font_atlases import build_font_atlases
from preparation.font_directories import build_font_directories
from preparation.gravestones import build_gravestones
from preparation.hieroglyphs import build_hieroglyphs
from preparation.inputs import Inputs
from preparation.latin_pages import build_latin_pages
from preparation.oracle_glyphs import build_oracle_glyphs
from preparation.other_scripts import build_other_scripts
from preparation.scanned_glyphs import build_scanned_glyphs
from preparation.woodblock_pages import build_woodblock_pages
from preparation.word_crops import build_word_crops

# Each step writes the directory of its name.
STEPS: dict[str, Callable[[Inputs, Path], None]] = {
    "latin": build_latin_pages,
    "woodblock": build_woodblock_pages,
    "word-crops": build_word_crops,
    "gravestones": build_gravestones,
    "inscriptions": build_inscriptions,
    "chinese": build_chinese_text,
    "scanned-glyphs": build_scanned_glyphs,
    "font-atlases": build_font_atlases,
    "fonts": build_font_directories,
    "synthetic": build_synthetic_scenes,
    "hieroglyph-signs": build_hieroglyphs,
    "oracle-signs": build_oracle_glyphs,
    "other-signs": build_other_scripts,
}
DEPENDENCIES = {
    "scanned-glyphs": ("chinese",),
    "font-atlases": ("chinese",),
    "fonts": ("scanned-glyphs", "font-atlases"),
    "synthetic": ("fonts",),
}
ITEM_LIMIT_FILE = "item-limit.json"


def run_steps(inputs: Inputs, step_names: Iterable[str]) -> None:
    """Run steps and their dependencies, skipping each one whose directory exists.

    A step writes to a temporary directory that is renamed on success, so an interrupted step
    starts over on the next run.

    Args:
        inputs: The sources and the output directory.
        step_names: Keys of `STEPS`.

    Raises:
        EstampageError: If a source is missing, or finished steps used another `item_limit`.
    """
    _check_item_limit(inputs)
    for name in step_names:
        output_directory = inputs.data_directory / name
        if output_directory.exists():
            print(f"{name}: skipped, because {output_directory} exists")
            continue
        dependencies = DEPENDENCIES.get(name, ())
        run_steps(inputs, [step for step in dependencies if not _is_finished(inputs, step)])
        print(f"{name}: building", flush=True)
        # A sibling directory keeps the relative paths in the step's files valid after the rename.
        temporary_directory = inputs.data_directory / f".{name}.partial"
        shutil.rmtree(temporary_directory, ignore_errors=True)
        temporary_directory.mkdir()
        STEPS[name](inputs, temporary_directory)
        temporary_directory.rename(output_directory)


def _is_finished(inputs: Inputs, step_name: str) -> bool:
    return (inputs.data_directory / step_name).exists()


def _check_item_limit(inputs: Inputs) -> None:
    """Record `inputs.item_limit`, so that a subset is never mistaken for a finished full build."""
    path = inputs.data_directory / ITEM_LIMIT_FILE
    if path.exists() and any(_is_finished(inputs, name) for name in STEPS):
        stored_limit = read_typed_file(path, dict[str, int | None])["item_limit"]
        if stored_limit != inputs.item_limit:
            description = f"with --limit {stored_limit}" if stored_limit else "without --limit"
            raise EstampageError(
                f"{inputs.data_directory} was built {description}; choose another --out"
            )
    write_json(path, {"item_limit": inputs.item_limit})
