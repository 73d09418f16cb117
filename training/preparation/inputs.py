"""The locations and options that every step receives."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from estampage.errors import EstampageError
from estampage.synthesis.fonts import CHINESE, CHINESE_PRINT
from preparation.git_repository import GitRepository

# With an item limit, atlases have only the ideographs that `find_fonts` requires.
SUBSET_IDEOGRAPHS = CHINESE.required_characters + CHINESE_PRINT.required_characters


@dataclass(frozen=True)
class Inputs:
    """What the steps read.

    Attributes:
        clones_directory: Has one git clone per repository, at `OWNER/NAME`.
        node_modules_directory: Has the npm font packages.
        system_font_directory: Has the Debian fonts, at any depth.
        labeled_sets_directory: Has the labeled sets, such as `inscriptions/line-train.json`.
        data_directory: Has the output of earlier steps.
        recipe_path: The Chinese recognizer's recipe, which defines the alphabet.
        item_limit: Maximum number of items taken from each source, or None for all.
    """

    clones_directory: Path
    node_modules_directory: Path
    system_font_directory: Path
    labeled_sets_directory: Path
    data_directory: Path
    recipe_path: Path
    item_limit: int | None = None

    def open_repository(self, name: str, revision: str = "HEAD") -> GitRepository:
        """Return the clone of the repository `name`, which is `OWNER/NAME`, at `revision`.

        Raises:
            EstampageError: If the clone's directory does not exist.
        """
        directory = self.clones_directory / name
        if not directory.is_dir():
            raise EstampageError(f"{directory} is missing: clone {name} there")
        return GitRepository(directory, revision)

    def includes_ideograph(self, character: str) -> bool:
        """Return whether atlases should have the ideograph `character`, given `item_limit`."""
        return self.item_limit is None or character in SUBSET_IDEOGRAPHS

    def apply_limit[Item](self, items: Sequence[Item]) -> Sequence[Item]:
        """Return the first `item_limit` of `items`."""
        return items[: self.item_limit]
