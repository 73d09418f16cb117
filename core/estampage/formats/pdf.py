"""Searchable PDF: the original pages or images with an invisible text layer."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path

import pikepdf
from msgspec.structs import replace
from numpy.typing import NDArray

from estampage.errors import EstampageError
from estampage.formats.page_groups import PageGroup, get_image_path
from estampage.formats.pdf_font import add_font_descriptor
from estampage.formats.pdf_image import add_image_page
from estampage.formats.pdf_text_layer import add_text_layer, has_text_layer, map_to_user_space
from estampage.formats.serialization import format_creator
from estampage.imaging.conversion import RGBImage
from estampage.imaging.loading import list_pages, load_image
from estampage.imaging.paths import split_page_path
from estampage.imaging.pdf_document import is_pdf, open_pdf
from estampage.imaging.resolution import DEFAULT_RESOLUTION, read_image_resolution
from estampage.results import UNREADABLE, PageResult, Region, Result
from estampage.version import VERSION

TextLayer = tuple[pikepdf.Page, Result, NDArray]  # the arguments of `add_text_layer`


def encode_pdf(result: Result, image: RGBImage, source_path: Path | None = None) -> bytes:
    """Create a single-page searchable PDF.

    Args:
        result: The result, whose readable text is placed invisibly over each region.
        image: The upright original, which is embedded unless `source_path` is a PDF's page.
        source_path: The image's file or page. A PDF's page is copied, and an image file gives both
            resolutions. Without it, the resolution is 150 dpi.

    Raises:
        EstampageError: If `source_path` cannot be read.
    """
    with pikepdf.new() as pdf:
        _set_title(pdf, result.accession or result.image)
        if source_path is None or not is_pdf(split_page_path(source_path)[0]):
            resolution = read_image_resolution(source_path) if source_path else DEFAULT_RESOLUTION
            page_corners = add_image_page(pdf, image, resolution)
            return _encode_with_text(pdf, [(pdf.pages[0], result, page_corners)])
        file_path, _ = split_page_path(source_path)
        layers = _copy_pages(pdf, file_path, [PageResult(result, source_path)])
        return _encode_with_text(pdf, layers)


def encode_book_pdf(book: PageGroup) -> bytes:
    """Create one searchable PDF of the pages of `book`, which may come from any number of files.

    A book that consists of all pages of one PDF is that PDF; see `encode_document_pdf`.

    Raises:
        EstampageError: If an image is missing or cannot be read.
    """
    runs = [
        (file_path, list(pages))
        for file_path, pages in groupby(
            book.pages, lambda page: split_page_path(get_image_path(page))[0]
        )
    ]
    first_path = runs[0][0]
    if len(runs) == 1 and is_pdf(first_path) and len(list_pages(first_path)) == len(book.pages):
        return encode_document_pdf(first_path, book.pages)
    with pikepdf.new() as pdf:
        _set_title(pdf, book.title)
        layers = []
        for file_path, pages in runs:
            if is_pdf(file_path):
                layers += _copy_pages(pdf, file_path, pages)
                continue
            for page in pages:
                path = get_image_path(page)
                page_corners = add_image_page(pdf, load_image(path), read_image_resolution(path))
                layers.append((pdf.pages[-1], page.result, page_corners))
        return _encode_with_text(pdf, layers)


def encode_document_pdf(source_path: Path, pages: Sequence[PageResult]) -> bytes:
    """Create one searchable PDF of all pages of a PDF or a multi-page TIFF.

    A PDF keeps its content, outline, annotations and metadata, and its images are not re-encoded.

    Args:
        source_path: The document.
        pages: Results in any order, each with a path of the form `source_path#page=N`. A page
            without a result is kept without added text.

    Raises:
        EstampageError: If the document cannot be read or rewritten, or has no page for a result.
    """
    page_paths = list_pages(source_path)
    results = {_get_page_index(page.path or source_path): page.result for page in pages}
    if max(results, default=0) >= len(page_paths):
        raise EstampageError(
            f"{source_path}: it has {len(page_paths)} pages, "
            f"but a result is for page {max(results) + 1}"
        )
    is_source_pdf = is_pdf(source_path)
    with _open_source_pdf(source_path) if is_source_pdf else pikepdf.new() as pdf:
        layers = []
        if is_source_pdf:
            for index, page in enumerate(pdf.pages):
                if index in results:
                    layers.append(_plan_text_layer(page, results[index], source_path, index))
        else:
            for index, path in enumerate(page_paths):
                page_corners = add_image_page(pdf, load_image(path), read_image_resolution(path))
                if index in results:
                    layers.append((pdf.pages[index], results[index], page_corners))
        accession = next((result.accession for _, result, _ in layers if result.accession), None)
        if accession or not pdf.docinfo.get(pikepdf.Name.Title):
            # A project stores a file under its digest, so the result has the better name.
            name = Path(pages[0].result.image) if pages else source_path
            _set_title(pdf, accession or split_page_path(name)[0].name or source_path.name)
        return _encode_with_text(pdf, layers)


def _copy_pages(pdf: pikepdf.Pdf, file_path: Path, pages: Sequence[PageResult]) -> list[TextLayer]:
    """Append `pages`, which are those of the PDF at `file_path`, to `pdf`."""
    layers = []
    with _open_source_pdf(file_path) as source_pdf:
        for page in pages:
            page_index = _get_page_index(get_image_path(page))
            pdf.pages.append(source_pdf.pages[page_index])
            copied_page = pdf.pages[-1]
            copied_page.remove_unreferenced_resources()  # shared ones include other pages' images
            layers.append(_plan_text_layer(copied_page, page.result, file_path, page_index))
    return layers


def _get_page_index(page_path: Path) -> int:
    _, page_number = split_page_path(page_path)
    return (page_number or 1) - 1


@contextmanager
def _open_source_pdf(path: Path) -> Iterator[pikepdf.Pdf]:
    """Open a PDF for editing, converting pikepdf's errors inside the context too."""
    try:
        with path.open("rb") as file, pikepdf.open(file) as pdf:
            with open_pdf(path) as document:
                rendered_page_count = len(document)
            # The two parsers can repair a page tree differently, which would misplace the text.
            if len(pdf.pages) != rendered_page_count:
                raise EstampageError(
                    f"{path}: the file is damaged (it declares {rendered_page_count} pages "
                    f"and contains {len(pdf.pages)})"
                )
            yield pdf
    except (pikepdf.PdfError, pikepdf.PasswordError) as error:
        raise EstampageError(f"{path}: text cannot be added to it ({error})") from error


def _plan_text_layer(
    page: pikepdf.Page, result: Result, file_path: Path, page_index: int
) -> TextLayer:
    """Locate `result` on `page`, which is from `file_path`, and drop the text that it has there."""
    with open_pdf(file_path) as document:
        page_corners = document.get_page_corners(page_index)
        if has_text_layer(page):  # the text found would include the layer that is being replaced
            return page, result, page_corners
        polygons = [map_to_user_space(item.points, result, page_corners) for item in result.regions]
        existing_texts = document.extract_texts(page_index, polygons)
    new_regions = tuple(
        region
        for region, existing_text in zip(result.regions, existing_texts, strict=True)
        if _normalize_text(region.text or "") not in _normalize_text(existing_text)
    )
    return page, replace(result, regions=new_regions), page_corners


def _normalize_text(text: str) -> str:
    return "".join(text.split()).casefold()


def _is_readable(region: Region) -> bool:
    return (region.text or "").strip() not in ("", UNREADABLE)


def _set_title(pdf: pikepdf.Pdf, title: str) -> None:
    _set_metadata(pdf, pikepdf.Name.Title, "dc:title", title)


def _set_metadata(pdf: pikepdf.Pdf, key: pikepdf.Name, xmp_key: str, value: str) -> None:
    """Set a field of the information dictionary, and of the XMP packet if there is one."""
    value = value.encode(errors="replace").decode()  # a file name may contain surrogates
    pdf.docinfo[key] = value
    if pikepdf.Name.Metadata in pdf.Root:  # PDF/A requires the two to agree
        with pdf.open_metadata(set_pikepdf_as_editor=False, update_docinfo=False) as xmp:
            xmp[xmp_key] = value


def _encode_with_text(pdf: pikepdf.Pdf, layers: Sequence[TextLayer]) -> bytes:
    """Add the readable text of `layers` to their pages in `pdf`, and serialize it."""
    font_descriptor = add_font_descriptor(pdf)
    for page, result, page_corners in layers:
        readable_result = replace(result, regions=tuple(filter(_is_readable, result.regions)))
        add_text_layer(pdf, page, readable_result, page_corners, font_descriptor)
    producer = format_creator(layers[0][1]) if layers else f"Estampage {VERSION}"
    _set_metadata(pdf, pikepdf.Name.Producer, "pdf:Producer", producer)
    buffer = io.BytesIO()
    # A source's encryption is kept, since it carries the permissions. It excludes a fixed ID.
    pdf.save(buffer, encryption=pdf.is_encrypted, deterministic_id=not pdf.is_encrypted)
    return buffer.getvalue()
