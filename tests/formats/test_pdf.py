import io

import numpy as np
import pikepdf
import pypdfium2
import pytest
from PIL import ExifTags, Image

from estampage import UNREADABLE, EstampageError, Region, Result, export, load_image
from estampage.formats import pdf_text_layer
from estampage.formats.pdf import encode_document_pdf, encode_pdf
from estampage.formats.text_spans import TextSpan
from estampage.imaging.loading import list_pages, read_image_size
from estampage.results import PageResult

BLANK_IMAGE = np.full((300, 200, 3), 200, np.uint8)
COLUMNS = ["永和九年歲在癸丑", "暮", "春之初會于會稽", "山陰之蘭亭"]


def make_region(text, box=(20, 30, 120, 50), direction="left-to-right"):
    left, top, right, bottom = box
    polygon = (left, top), (right, top), (right, bottom), (left, bottom)
    return Region(polygon, 1, "line", direction, text)


def make_result(*regions, size=(200, 300)):
    return Result(image="a", width=size[0], height=size[1], model="m", regions=regions)


def make_page_result(path, *regions):
    return PageResult(make_result(*regions, size=read_image_size(path)), path)


def extract_texts(content):
    return [page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(content)]


def find_highlight(content, text, size=(200, 300)):
    """Return the box of `text` on the first page, in pixels of a rendering of `size`."""
    page = pypdfium2.PdfDocument(content)[0]
    text_page = page.get_textpage()
    start, count = text_page.search(text).get_next()
    boxes = [text_page.get_charbox(index) for index in range(start, start + count)]
    converter = pypdfium2.PdfPosConv(page, (0, 0, *size, 0))
    points = np.array([converter.to_bitmap(*point) for point in np.reshape(boxes, (-1, 2))])
    return (*points.min(axis=0), *points.max(axis=0))


def write_scan_pdf(path, page_count=1):
    noise = np.random.default_rng(0).integers(0, 255, (page_count, 300, 200, 3), np.uint8)
    first_page, *other_pages = map(Image.fromarray, noise)
    first_page.save(path, save_all=True, append_images=other_pages, resolution=100, title="Annals")
    return path


def make_exif(**tags):
    exif = Image.Exif()
    exif.update({ExifTags.Base[name]: value for name, value in tags.items()})
    return exif


@pytest.mark.parametrize(
    ("file_name", "options", "expected_size"),
    [
        ("a.png", {"dpi": (300, 300)}, (48, 72)),
        ("a.tif", {"dpi": (200, 100)}, (72, 216)),
        ("a.jpg", {"dpi": (200, 100)}, (72, 216)),
        ("a.jpg", {"dpi": (200, 100), "exif": make_exif(Orientation=6)}, (216, 72)),
        ("a.tif", {"dpi": (200, 100), "exif": make_exif(Orientation=6)}, (216, 72)),
        ("a.jpg", {"exif": make_exif(XResolution=300, YResolution=300)}, (48, 72)),
        ("a.webp", {"exif": make_exif(XResolution=300, YResolution=300)}, (48, 72)),
        ("a.tif", {"resolution": 100, "resolution_unit": 3}, (56.7, 85)),
        ("a.tif", {"x_resolution": 2, "y_resolution": 1, "resolution_unit": 1}, (96, 288)),
        ("a.tif", {"dpi": (1, 1)}, (96, 144)),
        ("a.tif", {"dpi": (0, 0)}, (96, 144)),
        ("a.tif", {}, (96, 144)),
        ("a.png", {}, (96, 144)),
        ("a.jpg", {"exif": make_exif(Make="camera")}, (96, 144)),
    ],
)
def test_page_has_physical_size_of_image_file(tmp_path, file_name, options, expected_size):
    path = tmp_path / file_name
    Image.fromarray(BLANK_IMAGE).save(path, **options)
    result = make_page_result(path, make_region("Anno")).result
    export(result, tmp_path / "a.pdf", "pdf", image=path)
    content = (tmp_path / "a.pdf").read_bytes()
    assert pypdfium2.PdfDocument(content)[0].get_size() == pytest.approx(expected_size, abs=0.1)
    highlight = find_highlight(content, "Anno", (result.width, result.height))
    assert highlight == pytest.approx((20, 30, 120, 50), abs=1)


def test_bilevel_image_is_stored_losslessly(tmp_path):
    image = np.random.default_rng(0).choice(np.uint8([0, 255]), (300, 203, 1)).repeat(3, axis=2)
    (tmp_path / "a.pdf").write_bytes(encode_pdf(make_result(size=(203, 300)), image))
    assert np.array_equal(load_image(tmp_path / "a.pdf"), image)


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_text_follows_rotation_and_crop_box(tmp_path, rotation):
    path = tmp_path / "a.pdf"
    with pikepdf.open(write_scan_pdf(tmp_path / "scan.pdf")) as pdf:
        pdf.Root.Pages.Rotate = rotation  # inherited by the page
        pdf.pages[0].CropBox = [18, 36, 500, 198]  # partly outside the media box
        pdf.pages[0].contents_add(b" q 2 0 0 2 9 9 cm")  # not restored
        pdf.save(path)
    columns = [
        make_region(text, (150 - 20 * index, 60, 165 - 20 * index, 160), "top-to-bottom")
        for index, text in enumerate(COLUMNS)
    ]
    page = make_page_result(path, make_region("Anno Domini"), *columns)
    content = encode_document_pdf(path, [page])
    highlight = find_highlight(content, "Anno Domini", read_image_size(path))
    assert highlight == pytest.approx((20, 30, 120, 50), abs=1)
    assert extract_texts(content)[0].split() == ["Anno", "Domini", *COLUMNS]
    assert extract_texts(content)[0].startswith("Anno Domini")
    (tmp_path / "b.pdf").write_bytes(content)
    assert np.array_equal(load_image(tmp_path / "b.pdf"), load_image(path))


def test_document_keeps_size_metadata_and_pages_without_results(tmp_path):
    path = write_scan_pdf(tmp_path / "a.pdf", page_count=3)
    first_path, _, third_path = list_pages(path)
    pages = [
        make_page_result(third_path, make_region("three")),
        make_page_result(first_path, make_region("one")),
    ]
    content = encode_document_pdf(path, pages)
    assert extract_texts(content) == ["one", "", "three"]
    assert len(content) < path.stat().st_size + 4000
    metadata = pypdfium2.PdfDocument(content).get_metadata_dict()
    assert (metadata["Title"], metadata["Producer"].split()[0]) == ("Annals", "Estampage")
    assert content == encode_document_pdf(path, pages)


def test_export_copies_one_page_of_a_pdf(tmp_path):
    path = write_scan_pdf(tmp_path / "a.pdf", page_count=3)
    page = make_page_result(list_pages(path)[1], make_region("two"))
    export(page.result, tmp_path / "b.pdf", "pdf", image=page.path)
    assert extract_texts(tmp_path / "b.pdf") == ["two"]
    assert np.array_equal(load_image(tmp_path / "b.pdf"), load_image(page.path))
    assert (tmp_path / "b.pdf").stat().st_size < path.stat().st_size / 2


def test_tiff_pages_keep_their_own_resolutions(tmp_path):
    path = tmp_path / "a.tif"
    first_page, second_page = Image.new("1", (200, 300)), Image.new("L", (200, 300), 9)
    second_page.encoderinfo = {"dpi": (200, 100)}
    first_page.save(path, save_all=True, append_images=[second_page], dpi=(100, 100))
    content = encode_document_pdf(path, [make_page_result(list_pages(path)[1], make_region("two"))])
    assert [page.get_size() for page in pypdfium2.PdfDocument(content)] == [(144, 216), (72, 216)]
    assert extract_texts(content) == ["", "two"]


def test_pages_with_shared_resources_get_their_own_text(tmp_path):
    path = tmp_path / "a.pdf"
    with pikepdf.open(write_scan_pdf(tmp_path / "scan.pdf", page_count=2)) as pdf:
        first_page, second_page = pdf.pages
        first_page.Resources = second_page.Resources = pdf.make_indirect(first_page.Resources)
        first_page.Contents = second_page.Contents = pdf.make_indirect([first_page.Contents])
        pdf.save(path)
    pages = [make_page_result(item, make_region(item.name)) for item in list_pages(path)]
    assert extract_texts(encode_document_pdf(path, pages)) == ["a.pdf#page=1", "a.pdf#page=2"]


def test_second_run_replaces_text_layer(tmp_path):
    path = write_scan_pdf(tmp_path / "a.pdf")
    for text in ("Anno Domimi", "Anno", "Anno"):
        path.write_bytes(encode_document_pdf(path, [make_page_result(path, make_region(text))]))
        assert extract_texts(path.read_bytes()) == [text]


def test_existing_text_is_not_duplicated(tmp_path):
    path = tmp_path / "a.pdf"
    with pikepdf.open(write_scan_pdf(tmp_path / "scan.pdf")) as pdf:
        font = pikepdf.Object.parse(b"<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>")
        pdf.pages[0].Resources.Font = pikepdf.Dictionary(Font=font)
        pdf.pages[0].contents_add(b" BT 3 Tr /Font 9 Tf 20 183 Td (Anno) Tj ET")
        pdf.save(path)
    page = make_page_result(path, make_region("Anno"), make_region("Anno", (20, 90, 120, 110)))
    assert extract_texts(encode_document_pdf(path, [page]))[0].split() == ["Anno", "Anno"]


def test_encrypted_source_keeps_its_permissions(tmp_path):
    buffer, path = io.BytesIO(), tmp_path / "a.pdf"
    permissions = pikepdf.Permissions(print_highres=False)
    with pikepdf.open(write_scan_pdf(path)) as pdf:
        pdf.save(buffer, encryption=pikepdf.Encryption(owner="a", user="", allow=permissions))
    path.write_bytes(buffer.getvalue())
    content = encode_document_pdf(path, [make_page_result(path, make_region("Anno"))])
    assert extract_texts(content) == ["Anno"]
    assert not pikepdf.open(io.BytesIO(content)).allow.print_highres


def test_result_for_missing_page_is_rejected(tmp_path):
    path = write_scan_pdf(tmp_path / "a.pdf", page_count=2)
    with pytest.raises(EstampageError, match="it has 2 pages, but a result is for page 3"):
        encode_document_pdf(path, [PageResult(make_result(), tmp_path / "a.pdf#page=3")])


def test_columns_are_extracted_in_reading_order():
    columns = [
        make_region(text, (left, 20, left + 20, 20 + 20 * len(text)), "top-to-bottom")
        for left, text in zip((170, 140, 110, 80), COLUMNS, strict=True)
    ]
    (text,) = extract_texts(encode_pdf(make_result(*columns), BLANK_IMAGE))
    assert [line.strip() for line in text.splitlines()] == COLUMNS


def make_curved_row(text, top, curvature, slope=0):
    top_edge = [
        (x, round(top + slope * x + curvature * (x - 100) ** 2)) for x in range(10, 191, 10)
    ]
    polygon = (*top_edge, *[(x, y + 12) for x, y in reversed(top_edge)])
    return Region(polygon, 1, "line", "left-to-right", text)


@pytest.mark.parametrize("curvature", [0, 0.001, -0.002])
def test_skewed_or_curved_rows_are_not_interleaved(curvature):
    texts = ["in the year of our lord", "I saw a second line", "and then a third one"]
    for slope in np.linspace(-0.15, 0.15, 13):
        rows = [
            make_curved_row(text, 80 + 14 * index, curvature, slope)
            for index, text in enumerate(texts)
        ]
        (extracted_text,) = extract_texts(encode_pdf(make_result(*rows), BLANK_IMAGE))
        assert extracted_text.split() == " ".join(texts).split()


def test_highlights_follow_curved_line():
    region = make_curved_row("here lies the good abbot", 50, 0.005)
    content = encode_pdf(make_result(region), BLANK_IMAGE)
    assert extract_texts(content) == [region.text]
    assert find_highlight(content, "the")[1::2] == pytest.approx((50, 62), abs=3)


@pytest.mark.parametrize("direction", ["left-to-right", "right-to-left", "top-to-bottom"])
def test_phrase_is_searchable_in_every_direction(direction):
    box = (20, 30, 40, 230) if direction == "top-to-bottom" else (20, 30, 180, 50)
    regions = [make_region(text, box, direction) for text in ("in the year", " ", UNREADABLE)]
    content = encode_pdf(make_result(*regions), BLANK_IMAGE)
    assert extract_texts(content) == ["in the year"]
    assert find_highlight(content, "in the year") == pytest.approx(box, abs=1)


@pytest.mark.parametrize(
    ("direction", "expected_boxes"),
    [
        ("left-to-right", [(0, 0, 20, 200), (100, 0, 200, 200)]),
        ("top-to-bottom", [(0, 0, 200, 20), (0, 100, 200, 200)]),
    ],
)
def test_highlights_follow_word_spans(monkeypatch, direction, expected_boxes):
    spans = [TextSpan("illicit", 0, 0.1), TextSpan("WM", 0.5, 1)]
    monkeypatch.setattr(pdf_text_layer, "get_word_spans", lambda _: spans)
    result = make_result(make_region("illicit WM", (0, 0, 200, 200), direction))
    content = encode_pdf(result, BLANK_IMAGE)
    boxes = [find_highlight(content, span.text) for span in spans]
    assert np.array(boxes) == pytest.approx(np.array(expected_boxes), abs=4)  # PDFium pads by 1/64
