"""Planning of the files that an export of stored results consists of. No model runs."""

import dataclasses
import hashlib
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from estampage.batch.naming import generate_unique_stems, get_page_file_name
from estampage.formats.page_groups import PageGroup, get_image_path
from estampage.formats.registry import (
    CollectionFormat,
    EncodedOutput,
    GroupFormat,
    OutputFormat,
    PerImageFormat,
)
from estampage.imaging.encoding import encode_image
from estampage.imaging.loading import load_image
from estampage.imaging.paths import split_page_path
from estampage.results import PageResult

# What some file system forbids in a name, and the leading dot that would hide a file.
INVALID_NAME_PATTERN = r'[\x00-\x1f<>:"/\\|?*]|^\.|(?i:^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$)))'
GROUP_NAME_SUFFIX = ".object"  # keeps the end of "1931.4" from being taken for a file suffix


@dataclass(frozen=True)
class PlannedOutput:
    """One file or directory of an export.

    Attributes:
        name: Its relative path, with forward slashes.
        encode: Returns its content. Raises `EstampageError` if a required image or text is missing.
    """

    name: str
    encode: Callable[[], EncodedOutput]


def plan_export(
    pages: Sequence[PageResult],
    formats: Sequence[OutputFormat],
    output_directory: Path | None = None,
    *,
    include_images: bool = False,
) -> list[PlannedOutput]:
    """Name every output of an export. Nothing is encoded yet, so memory holds one at a time.

    Args:
        pages: The results in page order, with their image paths where known.
        formats: The formats to write.
        output_directory: The directory to which label files make image paths relative. If None,
            they name each image as its result does.
        include_images: Whether to add the images, which makes the export a training set.

    Returns:
        Outputs with unique names that are valid on any file system and have no `..`.
    """
    return list(_ExportPlanner(pages, formats, output_directory, include_images).plan_outputs())


class _ExportPlanner:
    def __init__(
        self,
        pages: Sequence[PageResult],
        formats: Sequence[OutputFormat],
        output_directory: Path | None,
        include_images: bool,
    ) -> None:
        self._pages = pages
        self._formats = formats
        self._output_directory = output_directory
        self._used_names = [
            item.file_name for item in formats if isinstance(item, CollectionFormat)
        ]
        names = [get_page_file_name(_sanitize_path(page.result.image)) for page in pages]
        suffixes = ["", *(item.suffix for item in formats if isinstance(item, PerImageFormat))]
        self._stems = list(generate_unique_stems(names, suffixes, self._used_names))
        self._image_names = [
            _choose_image_name(*arguments)
            for arguments in zip(pages, names, self._stems, strict=True)
            if include_images
        ]
        self._indices = {id(page): index for index, page in enumerate(pages)}
        self._rendered_digests: dict[int, str] = {}  # of the PNG files of pages, by page index

    def plan_outputs(self) -> Iterator[PlannedOutput]:
        for index, name in enumerate(self._image_names):
            yield self._add_output(name, partial(self._encode_image, index))
        groups: list[tuple[PageGroup, str, Callable[[], bytes]]] = []
        for item in self._formats:
            if isinstance(item, CollectionFormat):
                yield PlannedOutput(item.file_name, partial(self._encode_collection, item))
            elif isinstance(item, GroupFormat):
                for group in item.group_pages(self._pages):
                    groups.append((group, item.suffix, partial(self._encode_group, item, group)))
            else:
                documents = self._find_documents() if item.encode_document else {}
                for index, page in enumerate(self._pages):
                    if page.path is None or split_page_path(page.path)[0] not in documents:
                        name = f"{self._stems[index].as_posix()}{item.suffix}"
                        yield self._add_output(name, partial(self._encode_page, item, index))
                for path, group in documents.items():
                    groups.append(
                        (group, item.suffix, partial(_encode_document, item, path, group))
                    )
        for suffix in dict.fromkeys(suffix for _, suffix, _ in groups):
            selected = [(group, encode) for group, other, encode in groups if other == suffix]
            names = [_get_group_file_name(group) for group, _ in selected]
            stems = list(generate_unique_stems(names, [suffix], self._used_names))
            for stem, (_, encode) in zip(stems, selected, strict=True):
                yield self._add_output(f"{stem.as_posix()}{suffix}", encode)

    def _add_output(self, name: str, encode: Callable[[], EncodedOutput]) -> PlannedOutput:
        self._used_names.append(name)
        return PlannedOutput(name, encode)

    def _find_documents(self) -> dict[Path, PageGroup]:
        """Group the pages by their file, omitting the files that have one result."""
        pages_by_path: dict[Path, list[PageResult]] = {}
        for page in self._pages:
            if page.path and (source := split_page_path(page.path))[1]:
                pages_by_path.setdefault(source[0], []).append(page)
        return {
            path: PageGroup(pages, source_name=split_page_path(Path(pages[0].result.image))[0])
            for path, pages in pages_by_path.items()
            if len(pages) > 1
        }

    def _get_exported_page(self, index: int) -> PageResult:
        """Return a page whose result names the exported copy of its image, if there is one."""
        page = self._pages[index]
        if not self._image_names:
            return page
        digest = page.result.image_sha256
        if page.path and _is_document_page(page.path):
            if index not in self._rendered_digests:
                self._encode_image(index)
            digest = self._rendered_digests[index]
        result = replace(page.result, image=self._image_names[index], image_sha256=digest)
        return PageResult(result, page.path)

    def _encode_image(self, index: int) -> bytes:
        """Return the image's file, or for a document's page a PNG, which any tool reads."""
        path = get_image_path(self._pages[index])
        if not _is_document_page(path):
            return path.read_bytes()
        content = encode_image(load_image(path), "PNG", compress_level=1)
        self._rendered_digests[index] = hashlib.sha256(content).hexdigest()
        return content

    def _encode_page(self, output_format: PerImageFormat, index: int) -> EncodedOutput:
        page = self._get_exported_page(index)
        output_format.check_text([page])
        pixels = load_image(get_image_path(page)) if output_format.needs_image else None
        return output_format.encode_result(page.result, pixels, page.path)

    def _encode_group(self, output_format: GroupFormat, group: PageGroup) -> bytes:
        output_format.check_text(group.pages)
        if self._image_names:
            pages = [self._get_exported_page(self._indices[id(page)]) for page in group.pages]
            group = dataclasses.replace(group, pages=pages)
        return output_format.encode(group)

    def _encode_collection(self, output_format: CollectionFormat) -> bytes:
        pages = [self._get_exported_page(index) for index in range(len(self._pages))]
        if self._image_names or self._output_directory is None:
            return output_format.encode([PageResult(page.result) for page in pages], Path())
        return output_format.encode(pages, self._output_directory)


def _encode_document(output_format: PerImageFormat, path: Path, group: PageGroup) -> bytes:
    assert output_format.encode_document
    output_format.check_text(group.pages)
    return output_format.encode_document(path, group.pages)


def _is_document_page(path: Path) -> bool:
    return split_page_path(path)[1] is not None or path.suffix.lower() == ".pdf"


def _choose_image_name(page: PageResult, name: Path, stem: Path) -> str:
    """Extend `stem`, that of the image's outputs, unless a name collision made it all of `name`."""
    if page.path and _is_document_page(page.path):
        return f"{stem.as_posix()}.png"
    return stem.as_posix() if stem == name else f"{stem.as_posix()}{name.suffix}"


def _get_group_file_name(group: PageGroup) -> Path:
    """Return a path whose stem names the output of `group`."""
    if group.accession:
        return Path(f"{_sanitize_name(group.accession)}{GROUP_NAME_SUFFIX}")
    if group.is_directory:
        return _sanitize_path(f"{group.source_name.parent / group.title}{GROUP_NAME_SUFFIX}")
    return _sanitize_path(str(group.source_name))


def _sanitize_path(name: str) -> Path:
    """Convert a stored image name to a relative path that stays inside the output directory."""
    parts = [part for part in re.split(r"[/\\]", name) if part not in ("", ".", "..")]
    return Path(*map(_sanitize_name, parts or ["image"]))


def _sanitize_name(name: str) -> str:
    return re.sub(INVALID_NAME_PATTERN, "_", name)
