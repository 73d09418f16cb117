"""Grouping of a collection's images into objects and books, for formats that combine pages."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from estampage.errors import EstampageError
from estampage.imaging.paths import split_page_path
from estampage.results import PageResult

ROOT_TITLE = "collection"  # of the book of the images that are in no subdirectory


@dataclass(frozen=True)
class PageGroup:
    """The images of one object or book.

    Attributes:
        pages: One or more results, in page order.
        accession: The accession number, if there is one.
        source_name: Without an accession number, the relative path of the image, document or
            directory that the pages have in common.
        is_directory: Whether `source_name` is a directory's.
    """

    pages: Sequence[PageResult]
    accession: str | None = None
    source_name: Path = Path()
    is_directory: bool = False

    @property
    def title(self) -> str:
        """The accession number, or else the name of the image, document or directory."""
        return self.accession or self.source_name.name or ROOT_TITLE


GroupPages = Callable[[Sequence[PageResult]], list[PageGroup]]


def group_by_object(pages: Sequence[PageResult]) -> list[PageGroup]:
    """Group `pages` by accession number, or else by document. Any other image is an object."""
    return _group_pages(pages, by_directory=False)


def group_by_book(pages: Sequence[PageResult]) -> list[PageGroup]:
    """Group `pages` by accession number, or else by document, or else by directory."""
    return _group_pages(pages, by_directory=True)


def get_image_path(page: PageResult) -> Path:
    """Return `page.path`. Raises `EstampageError` if it is None."""
    if page.path is None:
        result = page.result
        raise EstampageError(f"the {result.width}x{result.height} image {result.image} is missing")
    return page.path


def _group_pages(pages: Sequence[PageResult], *, by_directory: bool) -> list[PageGroup]:
    """A page without an accession number takes its document's, if that has exactly one."""
    sources = [split_page_path(Path(page.result.image)) for page in pages]
    document_accessions: dict[Path, set[str]] = defaultdict(set)
    for page, (file_name, page_number) in zip(pages, sources, strict=True):
        if page_number and page.result.accession:
            document_accessions[file_name].add(page.result.accession)
    groups: dict[tuple[str | None, Path, bool], list[PageResult]] = defaultdict(list)
    for page, (file_name, page_number) in zip(pages, sources, strict=True):
        accession = page.result.accession
        if not accession and len(document_accessions[file_name]) == 1:
            (accession,) = document_accessions[file_name]
        if accession:
            groups[accession, Path(), False].append(page)
        elif by_directory and not page_number and file_name.suffix.lower() != ".pdf":
            groups[None, file_name.parent, True].append(page)
        else:
            groups[None, file_name, False].append(page)
    return [PageGroup(group_pages, *key) for key, group_pages in groups.items()]
