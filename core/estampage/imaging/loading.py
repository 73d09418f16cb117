"""Loading of any supported image or PDF page as upright 8-bit RGB.

A page of a PDF or of a multi-page TIFF is selected by its path, as in `book.pdf#page=3`.
"""

import math
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import numpy as np
import pillow_heif
from PIL import (
    Image,
    Jpeg2KImagePlugin,
    JpegImagePlugin,
    PngImagePlugin,
    TiffImagePlugin,
    UnidentifiedImageError,
    WebPImagePlugin,
)

from estampage.errors import ImageError
from estampage.imaging.conversion import RGBImage, convert_to_rgb
from estampage.imaging.paths import make_page_path, split_page_path
from estampage.imaging.raster_document import RasterDocument

if TYPE_CHECKING:
    from estampage.imaging.pdf_document import PdfDocument
    from estampage.imaging.tiff_document import TiffDocument

    type Document = RasterDocument | TiffDocument | PdfDocument

ImageSource = str | os.PathLike[str] | Image.Image | RGBImage

MAX_PIXELS = 500_000_000
TOO_LARGE_MESSAGE = f"it has more than {MAX_PIXELS // 10**6} megapixels"
# Pillow imports all of its plugins, which takes 60 ms, if one of these is not yet registered.
PILLOW_FORMATS = (
    JpegImagePlugin.JpegImageFile.format,
    PngImagePlugin.PngImageFile.format,
    WebPImagePlugin.WebPImageFile.format,
    TiffImagePlugin.TiffImageFile.format,
    Jpeg2KImagePlugin.Jpeg2KImageFile.format,
    "HEIF",
)
PDF_SIGNATURE = b"%PDF-"
MAX_PDF_HEADER_OFFSET = 1024  # bytes; PDF readers ignore this much data before the header

pillow_heif.register_heif_opener(thumbnails=False)
if Image.MAX_IMAGE_PIXELS is not None:  # Pillow's default limit is below MAX_PIXELS
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


def load_image(path: str | os.PathLike[str], *, name: str | None = None) -> RGBImage:
    """Decode an image file or a PDF page. The format is detected from the file's content.

    Args:
        path: A JPEG, PNG, WebP, TIFF, JPEG 2000, HEIC or PDF file. For a multi-page file, append
            the one-based page number, as in `book.pdf#page=3`.
        name: The name to use in error messages instead of `path`.

    Returns:
        A uint8 RGB array of shape (height, width, 3), with the EXIF orientation applied.

    Raises:
        ImageError: If the file is missing, damaged, unsupported or over 500 megapixels, or if
            `path` does not select exactly one page.

    Example:
        >>> height, width, _ = estampage.load_image("stele.jpg").shape
    """
    with _open_page(Path(path), name) as (document, page_index):
        return document.load_page(page_index)


def read_image_size(path: Path, *, name: str | None = None) -> tuple[int, int]:
    """Return an image's upright width and height in pixels, without decoding it.

    The arguments and errors are those of `load_image`.
    """
    with _open_page(path, name) as (document, page_index):
        return document.get_page_size(page_index)


def list_pages(path: Path, *, name: str | None = None) -> list[Path]:
    """List the paths that load each page of a file.

    Args:
        path: An image or PDF file, or one of its pages.
        name: The name to use in error messages instead of `path`.

    Returns:
        `[path]` if it refers to a single page; otherwise `path#page=N` for every page.

    Raises:
        ImageError: If the file cannot be opened.
    """
    with _open_document(path, name) as document:
        _, page_number = split_page_path(path)
        if len(document) == 1 or page_number is not None:
            return [path]
        return [make_page_path(path, number) for number in range(1, len(document) + 1)]


def read_pdf_producer(path: Path) -> str:
    """Return the Producer metadata of the PDF at `path`, or "" for an image file.

    Raises:
        ImageError: If the file cannot be opened.
    """
    with _open_document(path, None) as document:
        return document.producer


def to_rgb_image(image: ImageSource) -> RGBImage:
    """Load, convert or validate an image argument.

    Args:
        image: A file path, a Pillow image, or a uint8 RGB array, which is returned without a copy.

    Returns:
        A uint8 RGB array of shape (height, width, 3).

    Raises:
        ImageError: If the file cannot be loaded, or `image` has another type, dtype or shape.
    """
    if isinstance(image, str | os.PathLike):
        return load_image(image)
    array = convert_to_rgb(image) if isinstance(image, Image.Image) else image
    if not isinstance(array, np.ndarray):
        raise ImageError(f"expected a path, a Pillow image or an array, not {type(array).__name__}")
    if array.dtype != np.uint8 or array.shape[2:] != (3,) or array.size == 0:
        raise ImageError(
            f"expected uint8 RGB of shape (height, width, 3), not {array.dtype} {array.shape}"
        )
    return array


@contextmanager
def _open_document(path: Path, name: str | None) -> Iterator["Document"]:
    """Open a file, converting any exception raised inside the context to an `ImageError`."""
    file_path, _ = split_page_path(path)
    try:
        # Given a path, Pillow memory-maps uncompressed TIFFs and corrupts the rotated ones.
        with file_path.open("rb") as file, _select_decoder(file, file_path) as document:
            yield document
    except Exception as error:  # decoders raise arbitrary exception types on damaged files
        raise ImageError(f"{name or path}: {_describe_error(error, file_path)}") from error


def _select_decoder(file: BinaryIO, path: Path) -> AbstractContextManager["Document"]:
    """Pillow goes first, because an image's metadata may contain the PDF signature."""
    header = file.read(MAX_PDF_HEADER_OFFSET + len(PDF_SIGNATURE))
    try:
        return _open_raster_document(Image.open(file, formats=PILLOW_FORMATS), path)
    except UnidentifiedImageError:
        if header.startswith(tuple(TiffImagePlugin.PREFIXES)):
            from estampage.imaging.tiff_document import open_tiff  # tifffile is slow to import

            return open_tiff(path)
        if PDF_SIGNATURE in header:
            from estampage.imaging.pdf_document import open_pdf  # PDFium is slow to import

            return open_pdf(path)
        raise


@contextmanager
def _open_raster_document(image: Image.Image, path: Path) -> Iterator[RasterDocument]:
    with image:
        yield RasterDocument(image, path)


@contextmanager
def _open_page(path: Path, name: str | None) -> Iterator[tuple["Document", int]]:
    """Open a file and validate the page that `path` selects. Yields its zero-based index too."""
    _, page_number = split_page_path(path)
    with _open_document(path, name) as document:
        page_count = len(document)
        is_ambiguous = page_number is None and page_count > 1
        is_out_of_range = page_number is not None and page_number > page_count
        if is_ambiguous or is_out_of_range:
            raise ImageError(f"it has {page_count} pages; name one, as in NAME#page=1")
        page_index = 0 if page_number is None else page_number - 1
        if math.prod(document.get_page_size(page_index)) > MAX_PIXELS:
            raise ImageError(TOO_LARGE_MESSAGE)
        yield document, page_index


def _describe_error(error: Exception, path: Path) -> str:
    if isinstance(error, UnidentifiedImageError):
        if path.stat().st_size == 0:
            return "the file is empty"
        return "not a readable JPEG, PNG, WebP, TIFF, JPEG 2000, HEIC or PDF file"
    if isinstance(error, Image.DecompressionBombError):
        return TOO_LARGE_MESSAGE
    if isinstance(error, ImageError):
        return str(error)
    if isinstance(error, MemoryError):
        return "there is not enough memory to decode it"
    return getattr(error, "strerror", None) or f"the file is damaged ({str(error).strip()})"
