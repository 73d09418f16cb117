"""Names of output files that are unique and that every file system accepts."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from estampage.files import normalize_file_name
from estampage.imaging.paths import split_page_path

MAX_STEM_BYTES = 230  # file systems allow 255 bytes, including the suffix


def get_page_file_name(name: Path) -> Path:
    """Move a page number into the file's stem: `book.pdf#page=3` gives `book-0003.pdf`.

    Args:
        name: An image's path, with or without `#page=N`.

    Returns:
        The path with the page number in its stem, or `name` if it has no page number.
    """
    file_path, page_number = split_page_path(name)
    return file_path.with_stem(f"{file_path.stem}-{page_number:04}") if page_number else name


def generate_unique_stems(
    names: Sequence[Path], suffixes: Sequence[str], reserved_names: Sequence[str]
) -> Iterator[Path]:
    """Choose an output stem per image so that no two output files have the same name.

    `a.jpg` gives `a`. Beside `a.tif` it gives `a.jpg`, and a second `a.jpg` gives `a.jpg-2`.
    Names are compared after `normalize_file_name`.

    Args:
        names: The images' relative paths.
        suffixes: The suffixes that will be appended to every stem.
        reserved_names: Relative paths that no output file may have.

    Yields:
        A relative path without a suffix for each of `names`, in order.
    """
    stem_counts = Counter(normalize_file_name(name.parent / name.stem) for name in names)
    used_names = set(map(normalize_file_name, reserved_names))
    collision_counts: Counter[str] = Counter()

    def list_file_names(stem: Path) -> set[str]:
        return {normalize_file_name(f"{stem}{suffix}") for suffix in suffixes}

    for name in names:
        has_unique_stem = stem_counts[normalize_file_name(name.parent / name.stem)] == 1
        base_stem = name.parent / _truncate_stem(name.stem if has_unique_stem else name.name)
        stem, stem_key = base_stem, normalize_file_name(base_stem)
        while list_file_names(stem) & used_names:
            collision_counts[stem_key] += 1
            stem = Path(f"{base_stem}-{collision_counts[stem_key] + 1}")
        used_names |= list_file_names(stem)
        yield stem


def _truncate_stem(stem: str) -> str:
    """Limit `stem` to `MAX_STEM_BYTES` of valid UTF-8 and at least one character."""
    return os.fsencode(stem)[:MAX_STEM_BYTES].decode(errors="ignore") or "_"
