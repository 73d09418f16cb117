"""A cache of parsed PDFs, which makes the cost of a page independent of the page count."""

import os
import threading
from collections.abc import Buffer, Iterator
from contextlib import contextmanager
from io import FileIO, RawIOBase
from pathlib import Path

import pypdfium2 as pdfium

MAX_DOCUMENT_COUNT = 4
MAX_BYTES_READ = 64_000_000  # per parse; PDFium retains every stream that it has read

_PDFIUM_LOCK = threading.Lock()  # PDFium is not thread-safe


class _CachedPdf(RawIOBase):
    """A parsed PDF, and the stream that PDFium reads it from.

    The stream delegates to `file`, which is open only while the document is in use. A cached
    document therefore neither locks its file on Windows nor shares an offset with forked processes.
    """

    def __init__(self, file: FileIO) -> None:
        self.file = file
        self.bytes_read = 0
        self.document = pdfium.PdfDocument(self)
        self.bytes_read = 0  # repairing a cross-reference table reads the file, but retains nothing

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        return self.file.seek(offset, whence)

    def readinto(self, buffer: Buffer, /) -> int:
        byte_count = self.file.readinto(buffer)
        self.bytes_read += byte_count
        return byte_count


_cached_pdfs: dict[tuple[object, ...], _CachedPdf] = {}  # least recently used first


@contextmanager
def acquire_pdfium_document(path: Path) -> Iterator[pdfium.PdfDocument]:
    """Yield the parsed PDF at `path`, holding a process-wide lock until the context exits.

    The file is parsed again only if it has changed or was evicted. The caller must close the pages
    that it loads, and must not use the document outside the context.

    Raises:
        OSError: If the file cannot be opened.
        pypdfium2.PdfiumError: If the file is damaged or password-protected.
    """
    with _PDFIUM_LOCK, FileIO(path) as file:
        status = os.fstat(file.fileno())
        key = (path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        cached_pdf = _cached_pdfs.pop(key) if key in _cached_pdfs else _CachedPdf(file)
        _cached_pdfs[key] = cached_pdf
        cached_pdf.file = file
        try:
            yield cached_pdf.document
        finally:
            if cached_pdf.bytes_read > MAX_BYTES_READ:
                _cached_pdfs.pop(key).document.close()
            elif len(_cached_pdfs) > MAX_DOCUMENT_COUNT:
                _cached_pdfs.pop(next(iter(_cached_pdfs))).document.close()
