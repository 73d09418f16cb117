"""The shipped sign classifiers, through the public API, on generated images."""

import cv2
import numpy as np
import pytest
from msgspec.structs import replace
from PIL import Image

import estampage
from estampage import UNREADABLE, EstampageError
from estampage.cli import main
from estampage.formats.plain_text import format_plain_text
from estampage.geometry import box_to_polygon
from estampage.inference.result_builder import build_result
from estampage.inference.runtimes.torch import TorchRuntime
from estampage.inference.signs.classifier import SignClassifier, load_sign_classifier
from estampage.models.checkpoint import load_network
from estampage.models.registry import SIGN_MODELS, locate_model
from estampage.results import Detection
from estampage.synthesis.pages.oracle_bones import generate_glyph_rubbing

LINES = ["𓅓𓋹𓆑𓅱𓁹", "𓂋𓈖𓆓𓉐𓆣"]


@pytest.fixture(scope="module")
def reader():
    return estampage.load_reader(device="cpu")


@pytest.fixture
def oracle_glyphs():
    """Three pictographs: a field, a tree and a person with outstretched arms."""
    strokes_by_character = {
        "田": [
            [(26, 24), (70, 24), (70, 72), (26, 72), (26, 24)],
            [(48, 24), (48, 72)],
            [(26, 48), (70, 48)],
        ],
        "木": [
            [(48, 20), (48, 76)],
            [(32, 24), (48, 42), (64, 24)],
            [(32, 74), (48, 56), (64, 74)],
        ],
        "大": [
            [(48, 20), (48, 52)],
            [(30, 48), (48, 32), (66, 48)],
            [(34, 76), (48, 52), (62, 76)],
        ],
    }
    return [
        (
            text,
            cv2.polylines(np.zeros((96, 96), np.uint8), [*map(np.int32, strokes)], False, 255, 2),
        )
        for text, strokes in strokes_by_character.items()
    ]


def build_characters(image, polygons, level="character"):
    detections = [Detection(polygon, 1) for polygon in polygons]
    return build_result(detections, image.shape[1::-1], image="a", model="m", level=level)


@pytest.mark.parametrize("is_mirrored", [False, True])
@pytest.mark.parametrize("are_columns", [False, True])
def test_hieroglyphs_are_read_toward_their_faces(reader, render_signs, are_columns, is_mirrored):
    image, polygons = render_signs(LINES, are_columns=are_columns, is_mirrored=is_mirrored)
    result = reader.read(image, build_characters(image, polygons))
    assert format_plain_text(result).split() == LINES
    row_direction = "right-to-left" if is_mirrored else "left-to-right"
    directions = {region.direction for region in result.regions}
    assert directions == {"top-to-bottom" if are_columns else row_direction}
    owl = result.regions[0]
    assert (result.reader, owl.code, owl.candidates[0].code) == ("signs-hieroglyphs", "G17", "G17")
    assert len({candidate.code for candidate in owl.candidates}) == 5


def test_only_missing_text_is_read(reader, render_signs):
    image, polygons = render_signs(["𓅓𓋹𓆑"], are_columns=True)
    result = build_characters(image, polygons)
    result = replace(result, regions=(replace(result.regions[0], text="𓄿"), *result.regions[1:]))
    regions = reader.read_missing_text(image, result).regions
    assert [region.code for region in regions] == ["G1", "S34", "I9"]


@pytest.mark.parametrize("text", ["白日依山盡", "一", "WALTER"])
def test_other_characters_get_no_code_unless_script_is_named(reader, render_text, text):
    lines = [(sign, 40, 20 + 60 * index, "left-to-right") for index, sign in enumerate(text)]
    image, polygons = render_text(*lines)
    result = build_characters(image, polygons)
    read_result = reader.read(image, result, keep_regions=True)
    assert read_result.reader == "attention-reader"
    assert not any(region.code for region in read_result.regions)
    assert all(region.code for region in reader.read(image, result, script="hieroglyphs").regions)


def test_oracle_characters_get_five_suggestions_and_no_text(reader, oracle_glyphs):
    page = generate_glyph_rubbing(np.random.default_rng(0), oracle_glyphs)
    result = build_characters(page.image, [label.polygon for label in page.labels["character"]])
    regions = reader.read(page.image, result).regions
    regions = sorted(regions, key=lambda region: region.polygon[0][0])
    for (expected, _), region in zip(oracle_glyphs, regions, strict=True):
        suggestions = {candidate.character for candidate in region.candidates}
        assert (region.text, region.code, len(suggestions)) == (UNREADABLE, None, 5)
        assert expected in suggestions


def test_sign_script_needs_character_level(reader):
    with pytest.raises(EstampageError, match="finds lines, not characters"):
        estampage.load("dra-net", script="oracle")
    image = np.zeros((9, 9, 3), np.uint8)
    result = build_characters(image, [box_to_polygon(0, 0, 9, 9)], "word")
    with pytest.raises(EstampageError, match="needs level='character'; got 'word'"):
        reader.read(image, result, script="hieroglyphs")


def test_command_line_detects_reads_and_exports(render_signs, tmp_path):
    pixels, _ = render_signs(["𓋹𓆑𓅱𓁹", "𓂋𓈖𓆓𓆣"], are_columns=True)
    Image.fromarray(pixels).save(tmp_path / "wall.png")
    arguments = ["--script=hieroglyphs", "--format=mdc", "--format=json", f"--out={tmp_path}/out"]
    assert main(["detect", str(tmp_path / "wall.png"), *arguments]) == 0
    expected = "S34-I9-G43-D4-!\nD21-N35-I10-L1-!\n"
    assert (tmp_path / "out/wall.gly").read_text() == expected
    assert '"code": "S34"' in (tmp_path / "out/wall.json").read_text("utf-8")


@pytest.mark.parametrize("model", SIGN_MODELS.values())
def test_graph_matches_pytorch(render_signs, model):
    classifier = load_sign_classifier(model, "cpu")
    runtime = TorchRuntime(load_network(locate_model(model)), "cpu")
    signs, expected_signs = (
        candidate.classify_signs(*render_signs(LINES))
        for candidate in (classifier, SignClassifier(classifier.config, runtime))
    )
    for sign, expected in zip(signs, expected_signs, strict=True):
        assert sign.embedding @ expected.embedding > 0.999
        assert sign.probabilities == pytest.approx(expected.probabilities, abs=0.02)
