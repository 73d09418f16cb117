"""Progress bars. tqdm is slow to import, so a run on one image does without it."""

from collections.abc import Iterable
from typing import Any, TextIO


def track_progress[Item](items: Iterable[Item], total: int, **bar_options: Any) -> Iterable[Item]:
    """Wrap `total` items in a bar on a terminal, if there are several. Options go to tqdm."""
    if total <= 1:
        return items
    from tqdm import tqdm

    return tqdm(items, total=total, disable=None, **bar_options)


def print_above_progress(message: str, file: TextIO) -> None:
    """Print `message` to `file` without breaking a progress bar."""
    from tqdm import tqdm

    tqdm.write(message, file=file)
