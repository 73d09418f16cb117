"""Lookup of a label record's image when the stored path is missing or from another machine."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path, PurePath

from estampage.files import normalize_file_name, to_printable_name
from estampage.formats.label_record import LabelRecord
from estampage.imaging.paths import DOCUMENT_SUFFIXES, make_page_path, split_page_path

LABEL_AFFIX_PATTERN = r"^gt_|_gt$|\.(?:gt|page|alto)$"  # what label files add to an image's stem
LINE_IMAGE_STEM_SUFFIXES = (".nrm", ".bin")  # OCRopus pairs a.gt.txt with a.bin.png
REPLACEMENT_CHARACTER = "\ufffd"


class AmbiguousImageError(ValueError):
    """Several images match a label record equally well."""


class ImageIndex:
    """An index of image files by normalized stem.

    Args:
        image_paths: The candidate image and PDF files.
    """

    def __init__(self, image_paths: Iterable[Path]) -> None:
        self._paths_by_stem: dict[str, list[Path]] = defaultdict(list)
        self._directories: set[Path] = set()
        for path in image_paths:
            self._paths_by_stem[_make_lookup_key(path.stem)].append(path)
            self._directories.add(path.parent)

    def find_image(self, record: LabelRecord) -> Path:
        """Find the image that a record describes.

        Args:
            record: The record. If it has no `image_name`, its label file's stem is used.

        Returns:
            Of the files with the same stem, the one whose path is most similar to the record's,
            with the record's `#page=N`, if any.

        Raises:
            ValueError: If no file matches.
            AmbiguousImageError: If two match equally well.
        """
        stored_path, page_number = split_page_path(Path(record.image_path))
        stems = [_get_stem(stored_path)] if record.image_name else _infer_stems(record.label_path)
        candidates = self._get_candidates(stems)
        expected_directory = Path(os.path.normpath(record.label_path.parent / stored_path.parent))
        is_bare_name = bool(record.image_name) and not stored_path.parent.parts
        if expected_directory in self._directories and not is_bare_name:
            # That directory has images, so a same-name file elsewhere is a different image.
            candidates = [path for path in candidates if path.parent == expected_directory]
        if not candidates:
            image_name = record.image_name or stems[1]
            raise ValueError(f"{record.get_source_location()}: the image {image_name} is missing")
        similarities = {
            path: _compute_similarity(path, stored_path, record.label_path) for path in candidates
        }
        max_similarity = max(similarities.values())
        best_path, *ties = (path for path in candidates if similarities[path] == max_similarity)
        if ties:
            location = record.get_source_location()
            raise AmbiguousImageError(f"{location}: its image may be {best_path} or {ties[0]}")
        return make_page_path(best_path, page_number) if page_number else best_path

    def find_same_stem_images(self, label_path: Path) -> list[Path]:
        """Return the images, in any directory, after which the file `label_path` may be named."""
        return self._get_candidates(_infer_stems(label_path))

    def _get_candidates(self, stems: Iterable[str]) -> list[Path]:
        """Return the files of the first of `stems` that has any."""
        for stem in stems:
            if paths := self._paths_by_stem.get(_make_lookup_key(stem)):
                return paths
        return []


def find_stored_file(path: Path) -> Path | None:
    """Return a path without inner `..` to the file that a label file's directory and name give.

    After a symbolic link, `..` is the parent of the link's target, as the operating system has it.
    If no file is there, it is the link's own parent, as the label file's writer may have assumed.
    """
    collapsed_path = Path(os.path.normpath(path))
    is_collapsed_file = collapsed_path.is_file()
    if path.is_file() and not (is_collapsed_file and collapsed_path.samefile(path)):
        return path.parent.resolve() / path.name
    return collapsed_path if is_collapsed_file else None


def restore_undecodable_names(path: Path) -> Path:
    """Replace each name in `path` that has U+FFFD with the non-UTF-8 file name that it represents.

    Args:
        path: A path as a label file stores it. A name that matches no file is left unchanged.

    Raises:
        ValueError: If a name matches several files.
    """
    if REPLACEMENT_CHARACTER not in str(path):
        return path
    restored_path = Path()
    for name in path.parts:
        matching_paths = []
        if REPLACEMENT_CHARACTER in name and restored_path.is_dir():
            children = restored_path.iterdir()
            matching_paths = [child for child in children if to_printable_name(child.name) == name]
        if len(matching_paths) > 1:
            raise ValueError(
                f"{path} matches {len(matching_paths)} files whose names are not UTF-8; rename them"
            )
        restored_path = matching_paths[0] if matching_paths else restored_path / name
    return restored_path


def _make_lookup_key(name: str) -> str:
    """Label files store U+FFFD for the bytes of a file name that are not valid UTF-8."""
    return normalize_file_name(to_printable_name(name))


def _get_stem(path: PurePath) -> str:
    """Remove the suffix only if it is that of an image or PDF."""
    return path.stem if path.suffix.lower() in DOCUMENT_SUFFIXES else path.name


def _infer_stems(label_path: Path) -> list[str]:
    """Return the possible image stems for a label file: as is, then without label affixes."""
    without_affixes = re.sub(LABEL_AFFIX_PATTERN, "", label_path.stem, flags=re.IGNORECASE)
    stem = _get_stem(PurePath(without_affixes))
    return [label_path.stem, stem, *(stem + suffix for suffix in LINE_IMAGE_STEM_SUFFIXES)]


def _compute_similarity(
    candidate: Path, stored_path: PurePath, label_path: Path
) -> tuple[int, int, bool]:
    """Return a sort key that is greater for a more likely candidate."""
    common_suffix_length = 0
    part_pairs = zip(reversed(candidate.parts), reversed(stored_path.parts), strict=False)
    for candidate_part, stored_part in part_pairs:
        if _make_lookup_key(candidate_part) != _make_lookup_key(stored_part):
            break
        common_suffix_length += 1
    common_directory_count = len(set(candidate.parent.parts) & set(label_path.parent.parts))
    is_image = candidate.suffix.lower() != ".pdf"  # a same-name PDF may be an export of the image
    return common_suffix_length, common_directory_count, is_image
