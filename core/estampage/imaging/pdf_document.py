"""Rasterization of PDF pages with PDFium."""

import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import numpy as np
import pypdfium2 as pdfium
from numpy.typing import NDArray

from estampage.errors import ImageError
from estampage.imaging.conversion import RGBImage
from estampage.imaging.pdf_cache import acquire_pdfium_document

DEFAULT_PIXELS_PER_POINT = 200 / 72  # 200 dpi, for a page without a scan
MIN_SCAN_AREA_FRACTION = 0.25  # embedded images that cover more of their page are a scan
MAX_BACKGROUND_PIXELS = 4_000_000  # A4 at 200 dpi; a larger scan is never upsampled
MAX_STRIP_SCALE_RATIO = 1.05  # rounded coordinates give the strips of a scan unequal scales


class PdfDocument:
    """An open PDF. A scanned page is rendered at the resolution of its scan."""

    def __init__(self, document: pdfium.PdfDocument) -> None:
        self._document = document

    def __len__(self) -> int:
        return len(self._document)

    @property
    def producer(self) -> str:
        """The Producer field of the PDF's metadata."""
        return str(self._document.get_metadata_value("Producer"))

    def get_page_size(self, page_index: int) -> tuple[int, int]:
        """Return the rendered width and height in pixels of the zero-based `page_index`."""
        with closing(self._document[page_index]) as page:
            scale = _compute_render_scale(page)
            return math.ceil(page.get_width() * scale), math.ceil(page.get_height() * scale)

    def get_page_corners(self, page_index: int) -> NDArray[np.float64]:
        """Locate the rendered image of the zero-based `page_index` in the page's user space.

        Returns:
            The image's (4, 2) corners, clockwise from its top left. They account for the page's
            crop box and rotation.
        """
        with closing(self._document[page_index]) as page:
            left, bottom, right, top = page.get_bbox()
            corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom)], float)
            return np.roll(corners, page.get_rotation() // 90, axis=0)

    def extract_texts(self, page_index: int, polygons: Sequence[NDArray]) -> list[str]:
        """Return the text of `page_index` in the bounding box of each user-space (N, 2) polygon."""
        with closing(self._document[page_index]) as page, closing(page.get_textpage()) as text_page:
            return [
                text_page.get_text_bounded(*polygon.min(axis=0), *polygon.max(axis=0))
                for polygon in polygons
            ]

    def load_page(self, page_index: int) -> RGBImage:
        """Render the zero-based `page_index` as an RGB array."""
        with (
            closing(self._document[page_index]) as page,
            closing(page.render(_compute_render_scale(page), rev_byteorder=True)) as bitmap,
        ):
            return np.array(bitmap.to_numpy()[..., :3])


@contextmanager
def open_pdf(path: Path) -> Iterator[PdfDocument]:
    """Open the PDF at `path`, holding a process-wide lock until the context exits.

    Raises:
        ImageError: If the file is password-protected.
        pypdfium2.PdfiumError: If the file is damaged.
    """
    with ExitStack() as stack:
        try:
            document = stack.enter_context(acquire_pdfium_document(path))
        except pdfium.PdfiumError as error:
            if error.err_code == pdfium.raw.FPDF_ERR_PASSWORD:
                raise ImageError("it has a password; save a copy without one") from error
            raise
        yield PdfDocument(document)


def is_pdf(path: Path) -> bool:
    """Return whether the file at `path` is a PDF that `open_pdf` can open."""
    try:
        with acquire_pdfium_document(path):
            return True
    except (OSError, pdfium.PdfiumError):
        return False


def _compute_render_scale(page: pdfium.PdfPage) -> float:
    """Return the pixels per point of the page's scan, or the default if it has none."""
    page_area = math.prod(page.get_size())
    page_objects = list(page.get_objects())
    images = [_measure_image(item) for item in page_objects if isinstance(item, pdfium.PdfImage)]
    scale = _find_scan_scale(images, page_area) or DEFAULT_PIXELS_PER_POINT
    has_finer_content = any(map(_is_visible_vector_object, page_objects)) or any(
        image_scale > scale * MAX_STRIP_SCALE_RATIO for image_scale, _ in images
    )
    if has_finer_content and page_area * scale**2 < MAX_BACKGROUND_PIXELS:
        scale = max(scale, DEFAULT_PIXELS_PER_POINT)
    # Reduced slightly, so that rounding the page size up does not add a pixel to the scan's size.
    return scale * (1 - 1e-6)


def _measure_image(image: pdfium.PdfImage) -> tuple[float, float]:
    """Return an embedded image's pixels per point, and its area on the page in square points."""
    matrix, container = image.get_matrix(), image.container
    while container:
        matrix, container = matrix.multiply(container.get_matrix()), container.container
    area = abs(matrix.a * matrix.d - matrix.b * matrix.c)
    return math.sqrt(math.prod(image.get_px_size()) / area) if area else 0, area


def _find_scan_scale(images: list[tuple[float, float]], page_area: float) -> float | None:
    """Return the highest scale at which `images`, as (scale, area), together form a scan."""
    covered_area = 0.0
    for scale, area in sorted(images, reverse=True):
        covered_area += area
        if covered_area > MIN_SCAN_AREA_FRACTION * page_area:
            return scale
    return None


def _is_visible_vector_object(page_object: pdfium.PdfObject) -> bool:
    """Return whether `page_object` is a path, or text other than an invisible OCR layer."""
    if page_object.type == pdfium.raw.FPDF_PAGEOBJ_TEXT:
        render_mode = pdfium.raw.FPDFTextObj_GetTextRenderMode(page_object)
        return bool(render_mode != pdfium.raw.FPDF_TEXTRENDERMODE_INVISIBLE)
    return bool(page_object.type == pdfium.raw.FPDF_PAGEOBJ_PATH)
