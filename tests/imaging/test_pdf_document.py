import io

import numpy as np
import pikepdf
import pytest
from PIL import Image

from estampage import ImageError, load_image
from estampage.imaging import pdf_cache
from estampage.imaging.loading import read_image_size

PAGE_WIDTH, PAGE_HEIGHT = 72, 144  # points
DEFAULT_SIZE = (200, 400)  # pixels
VISIBLE_TEXT = "BT /Font 9 Tf 5 70 Td (Anno Domini) Tj ET"


def write_pdf(path, images=(), operations="", page_count=1):
    """Write equal pages. Each of `images` is (pixel width, pixel height, bottom, top)."""
    pdf = pikepdf.new()
    font = pikepdf.Dictionary(
        Type=pikepdf.Name.Font, Subtype=pikepdf.Name.Type1, BaseFont=pikepdf.Name.Helvetica
    )
    for _ in range(page_count):
        page = pdf.add_blank_page(page_size=(PAGE_WIDTH, PAGE_HEIGHT))
        page.Resources = pikepdf.Dictionary(Font=pikepdf.Dictionary(Font=font), XObject={})
        content = ""
        for index, (width, height, bottom, top) in enumerate(images):
            page.Resources.XObject[f"/Image{index}"] = pdf.make_stream(
                b"\xe0" * width * height,
                Subtype=pikepdf.Name.Image,
                Width=width,
                Height=height,
                ColorSpace=pikepdf.Name.DeviceGray,
                BitsPerComponent=8,
            )
            content += f"q {PAGE_WIDTH} 0 0 {top - bottom} 0 {bottom} cm /Image{index} Do Q "
        page.Contents = pdf.make_stream((content + operations).encode())
    pdf.save(path, compress_streams=False)
    return path


@pytest.mark.parametrize(
    ("images", "operations", "expected_size"),
    [
        pytest.param([], VISIBLE_TEXT, DEFAULT_SIZE, id="no image"),
        pytest.param([(32, 32, 0, 144)], VISIBLE_TEXT, DEFAULT_SIZE, id="background and text"),
        pytest.param([(32, 32, 0, 144)], "5 5 9 9 re f", DEFAULT_SIZE, id="background and path"),
        pytest.param([(32, 32, 0, 144), (300, 50, 0, 12)], "", DEFAULT_SIZE, id="small figure"),
        pytest.param([(100, 200, 0, 144)], "", (100, 200), id="100 dpi scan"),
        pytest.param([(100, 200, 0, 144)], f"3 Tr {VISIBLE_TEXT}", (100, 200), id="OCR layer"),
        pytest.param([(600, 1200, 0, 144)], VISIBLE_TEXT, (600, 1200), id="stamped scan"),
        pytest.param([(75, 150, 0, 144), (300, 600, 0, 144)], "", (300, 600), id="layered scan"),
        pytest.param([(600, 50, y, y + 6) for y in range(0, 144, 6)], "", (600, 1200), id="strips"),
        pytest.param([(100, 200, 0, 144), (9, 9, 5, 5)], "", (100, 200), id="empty image"),
    ],
)
def test_render_size_depends_on_page_content(tmp_path, images, operations, expected_size):
    path = write_pdf(tmp_path / "a.pdf", images, operations)
    assert read_image_size(path) == load_image(path).shape[1::-1] == expected_size


def test_image_with_pdf_signature_in_comment_is_not_a_pdf(tmp_path):
    Image.new("RGB", (9, 7)).save(tmp_path / "a.jpg", comment=b"%PDF-1.4")
    assert read_image_size(tmp_path / "a.jpg") == (9, 7)


def test_bytes_read_per_page_do_not_grow_with_page_count(tmp_path, monkeypatch):
    byte_counts = []

    class CountingFile(io.FileIO):
        def readinto(self, buffer):
            byte_counts.append(len(buffer))
            return super().readinto(buffer)

    monkeypatch.setattr(pdf_cache, "FileIO", CountingFile)
    bytes_per_page = []
    for page_count in (20, 200):
        path = write_pdf(tmp_path / f"{page_count}.pdf", [(8, 16, 0, 144)], page_count=page_count)
        byte_counts.clear()
        for page_number in range(1, page_count + 1):
            load_image(f"{path}#page={page_number}")
        bytes_per_page.append(sum(byte_counts) / page_count)
    assert 0 < bytes_per_page[1] < 1.2 * bytes_per_page[0]


def test_replaced_or_deleted_file_is_not_served_from_cache(tmp_path):
    path = tmp_path / "a.pdf"
    for width in (50, 100):
        write_pdf(path, [(width, 2 * width, 0, 144)])
        assert read_image_size(path) == (width, 2 * width)
    path.unlink()
    with pytest.raises(ImageError, match="No such file"):
        load_image(path)


def test_cache_limits_document_count_and_retained_bytes(tmp_path, monkeypatch):
    monkeypatch.setattr(pdf_cache, "MAX_BYTES_READ", 50_000)
    for index in range(pdf_cache.MAX_DOCUMENT_COUNT + 2):
        path = write_pdf(tmp_path / f"{index}.pdf", [(100, 200, 0, 144)], page_count=8)
        for page_number in range(1, 9):
            assert load_image(f"{path}#page={page_number}").mean() == 0xE0
    cached_pdfs = pdf_cache._cached_pdfs.values()
    assert len(cached_pdfs) <= pdf_cache.MAX_DOCUMENT_COUNT
    assert all(item.file.closed and item.bytes_read <= 50_000 for item in cached_pdfs)


def test_password_is_reported(tmp_path):
    with pikepdf.open(write_pdf(tmp_path / "a.pdf")) as pdf:
        pdf.save(tmp_path / "b.pdf", encryption=pikepdf.Encryption(user="a", owner="b"))
    with pytest.raises(ImageError, match="it has a password"):
        load_image(tmp_path / "b.pdf")


@pytest.mark.parametrize("prefix", [b"\xef\xbb\xbf", b"\r\n", b"x" * 1024], ids=len)
def test_leading_bytes_are_ignored(tmp_path, prefix):
    path = write_pdf(tmp_path / "a.pdf", operations=VISIBLE_TEXT)
    (tmp_path / "b.pdf").write_bytes(prefix + path.read_bytes())
    assert np.array_equal(load_image(tmp_path / "b.pdf"), load_image(path))
