"""Build the training data from git clones, font packages and the labeled sets.

docs/training-data.md describes the sources and the output.
"""

import argparse
import sys
from pathlib import Path

from preparation import (
    chinese_text,
    hieroglyphs,
    latin_pages,
    oracle_glyphs,
    scanned_glyphs,
    woodblock_pages,
    word_crops,
)
from preparation.font_sources import FONT_SOURCES
from preparation.inputs import Inputs
from preparation.steps import STEPS, run_steps

from estampage.errors import EstampageError

SOURCE_LISTS = {
    "git": [
        *latin_pages.REPOSITORIES,
        woodblock_pages.REPOSITORY,
        chinese_text.REPOSITORY,
        *scanned_glyphs.REPOSITORIES,
        *word_crops.REPOSITORIES,
        hieroglyphs.REPOSITORY,
        *oracle_glyphs.REPOSITORIES,
    ],
    "npm": FONT_SOURCES.list_npm_packages(),
    "debian": FONT_SOURCES.debian_packages,
}
DIRECTORY_OPTIONS = (  # name, default, description
    ("--clones", "runs/clones", "git clones, each at OWNER/NAME"),
    ("--node-modules", "runs/npm/node_modules", "npm font packages"),
    ("--system-fonts", "/usr/share/fonts", "Debian fonts"),
    ("--out", "runs/data", "output directory"),
)


def create_parser() -> argparse.ArgumentParser:
    """Return the parser of this script's options."""
    parser = argparse.ArgumentParser(description=__doc__)
    mode_group = parser.add_mutually_exclusive_group(required=True)
    mode_group.add_argument(
        "--labeled-sets", type=Path, metavar="DIR", help="the labeled sets, as for `train --data`"
    )
    mode_group.add_argument(
        "--list", choices=SOURCE_LISTS, help="print the repositories or packages, and exit"
    )
    for name, default, description in DIRECTORY_OPTIONS:
        help_text = f"{description} (default: %(default)s)"
        parser.add_argument(name, type=Path, default=default, metavar="DIR", help=help_text)
    parser.add_argument(
        "--recipe",
        type=Path,
        default=Path(__file__).with_name("wide") / "attention-reader-chinese.yaml",
        metavar="FILE",
        help="the recipe that defines the Chinese alphabet (default: %(default)s)",
    )
    parser.add_argument(
        "--steps",
        nargs="+",
        choices=STEPS,
        default=list(STEPS),
        help="run only these steps and their dependencies",
    )
    parser.add_argument(
        "--limit", type=int, metavar="N", help="take at most N items per source, for a smoke test"
    )
    return parser


def run_script() -> None:
    """Run the script with the command line's options."""
    parser = create_parser()
    options = parser.parse_args()
    if options.list:
        print(*SOURCE_LISTS[options.list], sep="\n")
        return
    if options.limit is not None and options.limit < 1:
        parser.error(f"--limit must be positive, not {options.limit}")
    inputs = Inputs(
        clones_directory=options.clones,
        node_modules_directory=options.node_modules,
        system_font_directory=options.system_fonts,
        labeled_sets_directory=options.labeled_sets,
        data_directory=options.out,
        recipe_path=options.recipe,
        item_limit=options.limit,
    )
    try:
        run_steps(inputs, options.steps)
    except (EstampageError, OSError) as error:
        sys.exit(f"{parser.prog}: {error}")


if __name__ == "__main__":
    run_script()
