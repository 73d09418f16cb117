import csv
import json

import numpy as np
import pypdfium2
import pytest
from PIL import Image

from estampage import EstampageError, export, load_image
from estampage.formats.coco import read_coco
from estampage.formats.registry import EXPORT_FORMATS

IMAGE = np.random.default_rng(0).integers(0, 255, (300, 200, 3), dtype=np.uint8)


@pytest.fixture
def export_as(tmp_path, sample_result):
    def export_result(format_name, result=sample_result, **options):
        export(result, tmp_path / format_name, format_name, **{"image": IMAGE, **options})
        return tmp_path / format_name

    return export_result


@pytest.mark.parametrize("format_name", EXPORT_FORMATS)
def test_result_without_regions_is_exported(export_as, make_result, tmp_path, format_name):
    Image.fromarray(IMAGE).save(tmp_path / "a.png")
    assert export_as(format_name, make_result(), image=tmp_path / "a.png").exists()


def test_iiif_has_plain_text_bodies_and_canvas_targets(export_as, sample_texts):
    content = json.loads(export_as("iiif", iiif_base="https://example.org/steles/").read_bytes())
    bodies = [item["body"] for item in content["items"]]
    assert [(body["value"], body["format"]) for body in bodies] == [
        (text, "text/plain") for text in sample_texts
    ]
    target = content["items"][0]["target"]
    assert target["source"] == "https://example.org/steles/%3Da%3Cb%3E.jpg/canvas"
    assert target["selector"][1]["value"] == "xywh=150,20,40,200"


def test_coco_export_is_readable_as_labels(export_as, sample_texts, tmp_path):
    (record,) = read_coco(export_as("coco", image=tmp_path / "photos" / "a.jpg"))
    assert (record.image_name, record.level) == ("photos/a.jpg", "line")
    assert [label.text for label in record.labels] == [*sample_texts[:-1], None]


def test_ppocr_label_has_relative_image_name_and_texts(export_as, sample_texts, tmp_path):
    line = export_as("ppocrlabel", image=tmp_path / "photos" / "a.jpg").read_text(encoding="utf-8")
    name, shapes = line.split("\t")
    assert name == "photos/a.jpg"
    assert [shape["transcription"] for shape in json.loads(shapes)] == sample_texts


def test_csv_escapes_formulas(export_as, sample_texts):
    rows = list(csv.DictReader(export_as("csv").read_text(encoding="utf-8-sig").splitlines()))
    assert [row["text"] for row in rows] == [*sample_texts[:2], "'=1+1", *sample_texts[3:]]
    assert rows[0]["image"] == "'=a<b>.jpg"


def test_plain_text_joins_words_into_lines(export_as, make_region, make_result):
    word_positions = {"Big": (0, 0), "<b>": (60, 3), "=1+1": (0, 30), "far": (0, 200)}
    words = (
        make_region((x, y, x + 50, y + 20), text, level="word")
        for text, (x, y) in word_positions.items()
    )
    assert export_as("text", make_result(*words)).read_text() == "Big <b>\n=1+1\n\nfar\n"


def test_crops_are_written_and_overwrite_removes_stale_crops(export_as, make_result, sample_result):
    directory = export_as("crops")
    assert np.array_equal(load_image(directory / "0001.png"), IMAGE[20:220, 150:190])
    assert (directory / "0003.gt.txt").read_text() == "=1+1\n"
    assert not (directory / "0005.gt.txt").exists()
    (directory / "notes.txt").touch()
    export_as("crops", make_result(sample_result.regions[0]), overwrite=True)
    assert {path.name for path in directory.iterdir()} == {"0001.png", "0001.gt.txt", "notes.txt"}


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_crop_of_rotated_line_is_upright(export_as, make_region, make_result, rotation):
    result = make_result(make_region((20, 30, 120, 90), "a", rotation=rotation))
    crop = load_image(export_as("crops", result) / "0001.png")
    assert np.array_equal(crop, np.rot90(IMAGE[30:90, 20:120], rotation // 90))


@pytest.mark.parametrize(
    ("rotation", "box", "expected_advance"),
    [
        (90, (20, 20, 50, 220), (0, -1)),
        (180, (20, 20, 190, 50), (-1, 0)),
        (270, (20, 20, 50, 220), (0, 1)),
    ],
)
def test_pdf_text_follows_rotation(
    export_as, make_region, make_result, rotation, box, expected_advance
):
    result = make_result(make_region(box, "old bridge", rotation=rotation))
    text_page = pypdfium2.PdfDocument(export_as("pdf", result))[0].get_textpage()
    assert text_page.get_text_range() == "old bridge"
    advance = np.subtract(
        text_page.get_charbox(9, loose=True), text_page.get_charbox(0, loose=True)
    )
    assert tuple(np.sign(advance[:2].round())) == expected_advance  # y points up


@pytest.mark.parametrize("index", range(4))
def test_pdf_search_locates_text_at_its_region(export_as, sample_result, sample_texts, index):
    page = pypdfium2.PdfDocument(export_as("pdf"))[0]
    text_page = page.get_textpage()
    start, count = text_page.search(sample_texts[index]).get_next()
    boxes = np.array(
        [
            text_page.get_charbox(character_index, loose=True)
            for character_index in range(start, start + count)
        ]
    )
    x, y = (boxes.reshape(-1, 2) * 200 / page.get_width()).T
    (left, top), _, (right, bottom), _ = sample_result.regions[index].polygon
    assert (x.min(), 300 - y.max(), x.max(), 300 - y.min()) == pytest.approx(
        (left, top, right, bottom), abs=2
    )


def test_pdf_preserves_supplementary_plane_characters(export_as, make_region, make_result):
    result = make_result(make_region((9, 9, 49, 99), "𠮷𮞏", "top-to-bottom"))
    assert (
        pypdfium2.PdfDocument(export_as("pdf", result))[0].get_textpage().get_text_bounded()
        == "𠮷𮞏"
    )


def test_pdf_text_layer_is_invisible(export_as):
    page = pypdfium2.PdfDocument(export_as("pdf", image=np.full_like(IMAGE, 200)))[0]
    assert np.abs(page.render().to_numpy()[1:-1, 1:-1, :3].astype(int) - 200).max() < 3


@pytest.mark.parametrize(
    ("format_name", "options", "expected_message"),
    [
        ("odt", {}, "unknown format"),
        ("pdf", {"image": None}, "needs the 200x300 image"),
        ("crops", {"image": IMAGE[:9]}, "needs the 200x300 image"),
        ("book", {}, "the 200x300 image =a<b>.jpg is missing"),
    ],
)
def test_invalid_export_arguments_raise(export_as, format_name, options, expected_message):
    with pytest.raises(EstampageError, match=expected_message):
        export_as(format_name, **options)


@pytest.mark.parametrize("format_name", ["text", "pdf", "book", "docx", "tei", "epidoc"])
def test_text_formats_reject_unread_regions(export_as, make_region, make_result, format_name):
    with pytest.raises(EstampageError, match="needs a result that has been read"):
        export_as(format_name, make_result(make_region((0, 0, 9, 9))))


def test_existing_file_requires_overwrite(export_as):
    export_as("json").write_text("corrected")
    with pytest.raises(EstampageError, match="overwrite"):
        export_as("json")
