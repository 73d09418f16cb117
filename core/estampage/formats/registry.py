"""The output formats and label readers, by the names that the CLI and the API accept."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from pathlib import Path

from estampage.errors import EstampageError
from estampage.formats.alto import detect_alto_level, read_alto
from estampage.formats.alto_writer import encode_alto
from estampage.formats.catalog_sheet import encode_catalog_sheet
from estampage.formats.coco import encode_coco, read_coco
from estampage.formats.crops import encode_crops, read_crop_labels, read_line_transcription
from estampage.formats.csv_tables import encode_hits_csv, encode_regions_csv
from estampage.formats.docx import encode_docx
from estampage.formats.icdar import read_icdar
from estampage.formats.iiif import PLACEHOLDER_BASE_URL, encode_iiif
from estampage.formats.label_record import LabelRecord
from estampage.formats.labelme import read_labelme
from estampage.formats.manuel_de_codage import encode_manuel_de_codage
from estampage.formats.overlay import encode_overlay
from estampage.formats.page_groups import GroupPages, PageGroup, group_by_book, group_by_object
from estampage.formats.page_xml import detect_page_level, encode_page_xml, read_page_xml
from estampage.formats.plain_text import encode_plain_text
from estampage.formats.ppocr_label import encode_ppocr_label, read_ppocr_label
from estampage.formats.result_json import encode_result, read_result_labels
from estampage.formats.tei import encode_epidoc, encode_tei
from estampage.formats.yolo import read_yolo
from estampage.imaging.conversion import RGBImage
from estampage.results import Level, PageResult, Result

EncodedOutput = bytes | Mapping[str, bytes]  # a file's content, or a directory's files by name
LabelReader = Callable[[Path, Level], list[LabelRecord]]


@dataclass(frozen=True)
class _Format:
    """What all output formats have.

    Attributes:
        title: The name shown to users.
        can_reopen: Whether the demo can import the output again, with its corrections.
        needs_text: Whether every region must have been read.
    """

    title: str
    _: KW_ONLY
    can_reopen: bool = False
    needs_text: bool = False

    def check_text(self, pages: Sequence[PageResult]) -> None:
        """Raise `EstampageError` if `needs_text` is set and a region of `pages` has no text."""
        for page in pages:
            if self.needs_text and any(region.text is None for region in page.result.regions):
                raise EstampageError(
                    f"{page.result.image}: {self.title} needs a result that has been read"
                )


@dataclass(frozen=True)
class PerImageFormat(_Format):
    """An output format with one file or directory per image.

    Attributes:
        suffix: Appended to the image's stem to name the output.
        encode: Takes the result and, if `needs_image`, the upright original.
        needs_image: Whether the output contains image data.
        needs_source: Whether `encode` takes the image's file as a third argument.
        options: The arguments that are bound to `encode`, so that a change can be detected.
        encode_document: If set, a PDF or multi-page TIFF gets one output instead of one per page.
            Takes the file's path and its pages' results.
    """

    suffix: str
    encode: Callable[..., EncodedOutput]
    needs_image: bool = False
    needs_source: bool = False
    options: str = ""
    encode_document: Callable[[Path, Sequence[PageResult]], bytes] | None = None

    def encode_result(
        self, result: Result, image: RGBImage | None, source_path: Path | None = None
    ) -> EncodedOutput:
        """Serialize one result.

        Args:
            result: The result.
            image: The upright original. It may be None unless `needs_image` is set.
            source_path: The image's file or page, if any, which gives its physical size.
        """
        if self.needs_source:
            return self.encode(result, image, source_path)
        return self.encode(result, image) if self.needs_image else self.encode(result)


@dataclass(frozen=True)
class GroupFormat(_Format):
    """An output format with one file per object or per book.

    Attributes:
        suffix: Appended to the group's name to name the output.
        group_pages: Splits a collection into the groups.
        encode: Takes one group.
    """

    suffix: str
    group_pages: GroupPages
    encode: Callable[[PageGroup], bytes]


@dataclass(frozen=True)
class CollectionFormat(_Format):
    """An output format with one file for all images.

    Attributes:
        file_name: The output file's name.
        encode: Takes all results and the output directory.
    """

    file_name: str
    encode: Callable[[Sequence[PageResult], Path], bytes]


OutputFormat = PerImageFormat | GroupFormat | CollectionFormat


def _encode_pdf(result: Result, image: RGBImage, source_path: Path | None) -> bytes:
    from estampage.formats.pdf import encode_pdf  # fontTools is slow to import

    return encode_pdf(result, image, source_path)


def _encode_document_pdf(source_path: Path, pages: Sequence[PageResult]) -> bytes:
    from estampage.formats.pdf import encode_document_pdf

    return encode_document_pdf(source_path, pages)


def _encode_book_pdf(book: PageGroup) -> bytes:
    from estampage.formats.pdf import encode_book_pdf

    return encode_book_pdf(book)


PDF_FORMAT = PerImageFormat(
    "Searchable PDF",
    ".pdf",
    _encode_pdf,
    needs_image=True,
    needs_source=True,
    needs_text=True,
    encode_document=_encode_document_pdf,
)
IIIF_FORMAT = PerImageFormat("IIIF annotations", ".iiif.json", encode_iiif)
CROPS_FORMAT = PerImageFormat("Line crops", ".crops", encode_crops, needs_image=True)
# The formats of `estampage detect`.
OUTPUT_FORMATS: dict[str, OutputFormat] = {
    "json": PerImageFormat("JSON", ".json", encode_result, can_reopen=True),
    "page": PerImageFormat("PAGE XML", ".page.xml", encode_page_xml, can_reopen=True),
    "alto": PerImageFormat("ALTO", ".alto.xml", encode_alto, can_reopen=True),
    "iiif": IIIF_FORMAT,
    "coco": CollectionFormat("COCO", "coco.json", encode_coco, can_reopen=True),
    "ppocrlabel": CollectionFormat(
        "PPOCRLabel", "Label.txt", lambda pages, _: encode_ppocr_label(pages), can_reopen=True
    ),
    "csv": PerImageFormat("CSV", ".csv", encode_regions_csv),
    "text": PerImageFormat("Plain text", ".txt", encode_plain_text, needs_text=True),
    "mdc": PerImageFormat("Manuel de Codage", ".gly", encode_manuel_de_codage, needs_text=True),
    "crops": CROPS_FORMAT,
    "pdf": PDF_FORMAT,
}
# The formats of stored results, which also have accession numbers and a review status.
EXPORT_FORMATS: dict[str, OutputFormat] = {
    **OUTPUT_FORMATS,
    "book": GroupFormat(
        "Searchable PDF per book", ".book.pdf", group_by_book, _encode_book_pdf, needs_text=True
    ),
    "docx": GroupFormat("Word", ".docx", group_by_book, encode_docx, needs_text=True),
    "tei": GroupFormat("TEI", ".tei.xml", group_by_book, encode_tei, needs_text=True),
    "epidoc": GroupFormat("EpiDoc", ".epidoc.xml", group_by_object, encode_epidoc, needs_text=True),
    "catalog": CollectionFormat(
        "Catalog sheet", "catalog.xlsx", lambda pages, _: encode_catalog_sheet(pages)
    ),
}
FORMATS_REQUIRING_TEXT = tuple(name for name, item in EXPORT_FORMATS.items() if item.needs_text)

# These two are selected by --overlay and --keywords, not by --format.
OVERLAY_FORMAT = PerImageFormat("Overlay", ".overlay.jpg", encode_overlay, needs_image=True)
HITS_FORMAT = CollectionFormat(
    "Keyword hits", "keyword-hits.csv", lambda pages, _: encode_hits_csv(pages)
)

LABEL_READERS: dict[str, LabelReader] = {
    "json": read_result_labels,
    "coco": read_coco,
    "ppocrlabel": read_ppocr_label,
    "icdar": read_icdar,
    "labelme": read_labelme,
    "yolo": read_yolo,
    "page": read_page_xml,
    "alto": read_alto,
    "crops": read_crop_labels,
    "lines": read_line_transcription,
}
# For the label formats that nest several levels: the level of an exported result.
LEVEL_DETECTORS: dict[str, Callable[[Path], Level | None]] = {
    "page": detect_page_level,
    "alto": detect_alto_level,
}


def get_output_format(name: str, iiif_base: str = PLACEHOLDER_BASE_URL) -> OutputFormat:
    """Look up an output format.

    Args:
        name: A key of `EXPORT_FORMATS`.
        iiif_base: The base URL for the "iiif" format; other formats ignore it.

    Raises:
        EstampageError: If `name` is unknown.
    """
    if name not in EXPORT_FORMATS:
        raise EstampageError(f"unknown format {name!r}; choose from {', '.join(EXPORT_FORMATS)}")
    if EXPORT_FORMATS[name] is IIIF_FORMAT:
        return replace(
            IIIF_FORMAT, encode=partial(encode_iiif, base_url=iiif_base), options=iiif_base
        )
    return EXPORT_FORMATS[name]
