import msgspec
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

import estampage
from estampage.geometry import box_to_polygon
from estampage.imaging.rectification import rectify_region
from estampage.inference.recognition.attention import AttentionRecognizer
from estampage.inference.recognition.rulers import has_graduations
from estampage.inference.result_builder import build_result
from estampage.results import Detection

COLUMN, ROW = "top-to-bottom", "left-to-right"
LATIN_LINES = [("Stone head from the gate", 20, 30, ROW), ("Found in the garden", 20, 110, ROW)]
CHINESE_LINES = [("白日依山盡", 300, 30, COLUMN), ("長河入海流", 220, 30, COLUMN)]
LATIN_TEXTS = [line[0] for line in LATIN_LINES]


@pytest.fixture(scope="module")
def reader():
    return estampage.load_reader(device="cpu")


def create_result(image, polygons):
    detections = [Detection(np.float32(polygon), 1) for polygon in polygons]
    return build_result(detections, image.shape[1::-1], image="", model="", level="line")


def rotate_page(image, polygons, rotation):
    for _ in range(rotation // 90):
        polygons = [np.column_stack([len(image) - p[:, 1], p[:, 0]]) for p in polygons]
        image = np.rot90(image, -1)
    return image.copy(), polygons


def fade_ink(image, opacity):
    return (image[0, 0] + opacity * (image.astype(float) - image[0, 0])).astype(np.uint8)


def draw_ticks(image, top, *, has_long_ticks):
    page = Image.fromarray(image)
    for index, x in enumerate(range(10, page.width - 10, 9)):
        length = 25 + has_long_ticks * (15 * (index % 5 == 0) + 10 * (index % 10 == 0))
        ImageDraw.Draw(page).line((x, top, x, top + length), "black", 2)
    return np.asarray(page)


@pytest.mark.parametrize("rotation", [90, 180, 270])
@pytest.mark.parametrize("lines", [LATIN_LINES, CHINESE_LINES], ids=["latin", "chinese"])
def test_rotated_page_is_read_in_order(reader, render_text, lines, rotation):
    upright_image, upright_polygons = render_text(*lines)
    image, polygons = rotate_page(upright_image, upright_polygons, rotation)
    detected = create_result(image, polygons)
    regions = reader.read(image, detected).regions
    assert [(region.text, region.direction, region.rotation) for region in regions] == [
        (text, direction, rotation) for text, _, _, direction in lines
    ]
    assert {region.polygon for region in regions} == {r.polygon for r in detected.regions}
    upright_region = create_result(upright_image, upright_polygons).regions[0]
    expected_crop = rectify_region(upright_image, upright_region).astype(int)
    assert np.abs(rectify_region(image, regions[0]) - expected_crop).mean() < 5


def test_keyword_box_follows_upside_down_text(reader, render_text):
    image, polygons = rotate_page(*render_text(*LATIN_LINES), 180)
    result = reader.read(image, create_result(image, polygons))
    (hit,) = estampage.Keywords(["Stone"]).review(result).hits
    x_values = np.array(hit.polygons[0])[:, 0]
    word_width = ImageFont.load_default(40).getlength("Stone")
    assert (x_values.min(), x_values.max()) == pytest.approx((620 - word_width, 620), abs=15)


def test_missing_text_takes_rotation_from_other_regions(reader, render_text):
    image, polygons = rotate_page(*render_text(*LATIN_LINES, ("99", 20, 190, ROW)), 180)
    result = reader.read(image, create_result(image, polygons))
    unread_region = estampage.Region(result.regions[2].polygon, 1, "line", ROW)
    result = msgspec.structs.replace(result, regions=(unread_region, *result.regions[:2]))
    regions = reader.read_missing_text(image, result).regions
    assert [region.text for region in regions] == ["99", *LATIN_TEXTS]


def test_inverted_line_on_upright_page_is_read(reader, render_text):
    image, polygons = render_text(*LATIN_LINES)
    inverted_image, inverted_polygons = rotate_page(
        *render_text(("Keep the register", 20, 9, ROW)), 180
    )
    image = np.minimum(image, inverted_image)
    regions = reader.read(image, create_result(image, polygons + inverted_polygons)).regions
    assert [region.text for region in regions] == [*LATIN_TEXTS, "Keep the register"]
    assert [region.rotation for region in regions] == [0, 0, 180]


def test_show_through_is_removed_and_equally_faint_text_is_kept(reader, render_text):
    back_image, back_polygons = render_text(*LATIN_LINES)
    back_image = fade_ink(back_image, 0.12)
    regions = reader.read(back_image, create_result(back_image, back_polygons)).regions
    assert [region.text for region in regions] == LATIN_TEXTS

    front_image, front_polygons = render_text(("Reading room", 20, 300, ROW))
    image = np.minimum(front_image, back_image[:, ::-1])
    mirrored_polygons = [polygon * (-1, 1) + (640, 0) for polygon in back_polygons]
    result = create_result(image, mirrored_polygons + front_polygons)
    assert [region.text for region in reader.read(image, result).regions] == ["Reading room"]
    regions = reader.read(image, result, keep_regions=True).regions
    assert [region.text for region in regions] == ["\ufffd", "\ufffd", "Reading room"]


def test_ruler_gives_no_regions(reader, render_text):
    numbers = [(str(number), 90 * number, 385, ROW) for number in (2, 3, 4)]
    image, polygons = render_text(LATIN_LINES[0], ("1926", 20, 260, ROW), *numbers)
    image = draw_ticks(image, 335, has_long_ticks=True)
    result = create_result(image, [*polygons, box_to_polygon(10, 332, 630, 385)])
    texts = [region.text for region in reader.read(image, result).regions]
    assert texts == [LATIN_TEXTS[0], "1926"]


@pytest.mark.parametrize("angle", [0, 7, 45, 94])
@pytest.mark.parametrize("has_long_ticks", [True, False])
def test_only_ticks_of_several_lengths_are_graduations(angle, has_long_ticks):
    image = draw_ticks(np.full((600, 600, 3), 220, np.uint8), 230, has_long_ticks=has_long_ticks)
    image = np.asarray(Image.fromarray(image).rotate(angle, Image.Resampling.BICUBIC))
    assert has_graduations(image, box_to_polygon(285, 280, 315, 320), 3) == has_long_ticks


@pytest.mark.parametrize(
    ("level", "expected_name"),
    [("line", "attention-reader-latin"), ("word", "attention-reader-words")],
)
def test_recognizer_loads_only_when_page_needs_it(render_text, monkeypatch, level, expected_name):
    loaded_names = []
    load_recognizer = AttentionRecognizer.from_directory

    def record_load(model_directory, *arguments):
        loaded_names.append(model_directory.name)
        return load_recognizer(model_directory, *arguments)

    monkeypatch.setattr(AttentionRecognizer, "from_directory", record_load)
    image, polygons = render_text(*LATIN_LINES)
    result = create_result(image, polygons)
    regions = tuple(msgspec.structs.replace(region, level=level) for region in result.regions)
    reader = estampage.load_reader(device="cpu")
    reader.read(image, msgspec.structs.replace(result, regions=regions))
    assert loaded_names == [expected_name]
