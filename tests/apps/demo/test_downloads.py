from io import BytesIO
from zipfile import ZipFile

import pypdfium2
import pytest
from PIL import Image

import estampage
from estampage.formats.registry import OUTPUT_FORMATS
from estampage.results import PageResult
from estampage_apps.demo.downloads import write_download
from estampage_apps.demo.uploads import add_uploads


@pytest.fixture
def download_files(session):
    """Return a function that uploads files and downloads them, with each name as the text."""

    def download(paths, format_name="pdf", *, include_images=False, accession=None):
        add_uploads(session, paths, "line")
        pages = []
        for image in session.images.values():
            polygon = ((0, 0), (90, 0), (90, 9), (0, 9))
            regions = (estampage.Region(polygon, 1, "line", "left-to-right", image.name),)
            width, height = image.size
            result = estampage.Result(
                image=image.name,
                width=width,
                height=height,
                model="",
                regions=regions,
                accession=accession,
            )
            pages.append(PageResult(result, image.path))
        file, output_format = BytesIO(), OUTPUT_FORMATS[format_name]
        return write_download(file, pages, output_format, include_images=include_images), file

    return download


@pytest.mark.parametrize("format_name", OUTPUT_FORMATS)
def test_download_contains_accession_number(download_files, stele_path, format_name):
    _, file = download_files([stele_path], format_name, accession="E.7")
    assert b"E.7" in file.getvalue()


@pytest.fixture
def book_path(tmp_path):
    page = Image.new("RGB", (100, 200))
    page.save(tmp_path / "book.pdf", save_all=True, append_images=[page], resolution=100)
    return tmp_path / "book.pdf"


def test_pdf_download_keeps_physical_size(download_files, tmp_path):
    Image.new("1", (204, 196)).save(tmp_path / "fax.tif", dpi=(204, 98))
    _, file = download_files([tmp_path / "fax.tif"])
    assert pypdfium2.PdfDocument(file)[0].get_size() == (72, 144)


def test_pages_of_a_document_download_as_one_pdf(download_files, book_path):
    file_name, file = download_files([book_path])
    texts = [page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(file)]
    assert (file_name, texts) == ("book.pdf", ["book.pdf#page=1", "book.pdf#page=2"])


def test_archive_has_one_pdf_per_upload(download_files, book_path, stele_path):
    _, file = download_files([book_path, stele_path], include_images=True)
    expected_names = ["book-0001.png", "book-0002.png", "book.pdf"]
    assert sorted(ZipFile(file).namelist()) == [*expected_names, "stele.jpg", "stele.pdf"]
