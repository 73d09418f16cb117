import huggingface_hub
import msgspec
import numpy as np
import onnx
import pytest

import estampage
from estampage.inference.recognition.main_keywords import extract_main_keywords
from estampage.inference.result_builder import build_result
from estampage.metrics.text import compare_text
from estampage.results import Detection, Region

COLUMN, ROW, REVERSED_ROW = "top-to-bottom", "left-to-right", "right-to-left"


@pytest.fixture(scope="module")
def readers(pp_ocr_model_path):
    return {
        "attention-reader": estampage.load_reader(device="cpu"),
        "pp-ocr": estampage.load_reader(pp_ocr_model_path),
    }


def read_regions(reader, image, polygons, direction=None):
    detections = [Detection(polygon, 1) for polygon in polygons]
    result = build_result(
        detections, image.shape[1::-1], image="", model="", level="line", direction=direction
    )
    return reader.read(image, result, direction).regions


@pytest.mark.parametrize("reader_name", ["attention-reader", "pp-ocr"])
@pytest.mark.parametrize(
    ("text", "direction"),
    [
        ("白日依山盡", COLUMN),
        ("国家图书馆", COLUMN),
        ("欢迎光临本店", ROW),
        ("萬世師表", REVERSED_ROW),
        ("Grand Hotel 1925", ROW),
    ],
)
def test_reader_infers_script_and_direction(readers, render_text, reader_name, text, direction):
    (region,) = read_regions(readers[reader_name], *render_text((text, 30, 30, direction)))
    assert (region.text, region.direction) == (text, direction)
    assert region.confidence > 0.6


def test_forced_direction_overrides_inferred_direction(readers, render_text):
    (region,) = read_regions(
        readers["attention-reader"], *render_text(("萬世師表", 30, 30, REVERSED_ROW)), ROW
    )
    assert (region.text, region.direction) == ("表師世萬", ROW)


def test_reader_reads_very_long_line(readers, render_text):
    text = "山水天地日月" * 30
    (region,) = read_regions(
        readers["attention-reader"], *render_text((text, 9, 9, COLUMN), size=(70, 52 * 181))
    )
    assert compare_text(text, region.text).cer < 0.01


@pytest.mark.parametrize("quarter_turns", [1, -1])
def test_reader_reads_rotated_latin_text(readers, render_text, quarter_turns):
    image, _ = render_text(("Museum of Art", 8, 4, ROW), size=(290, 60))
    polygon = np.array([(0, 0), (60, 0), (60, 290), (0, 290)], np.float32)
    (region,) = read_regions(
        readers["attention-reader"], np.rot90(image, quarter_turns).copy(), [polygon]
    )
    assert region.text == "Museum of Art"


@pytest.mark.parametrize("reader_name", ["attention-reader", "pp-ocr"])
@pytest.mark.parametrize("noise_amplitude", [0, 60])
def test_regions_without_text_are_unreadable(readers, render_text, reader_name, noise_amplitude):
    _, polygons = render_text(("山水天地", 30, 90, COLUMN), ("山水天地", 130, 30, ROW))
    noise_image = np.random.default_rng(0).integers(
        90, 91 + noise_amplitude, (480, 640, 3), dtype=np.uint8
    )
    assert {
        region.text for region in read_regions(readers[reader_name], noise_image, polygons)
    } == {"\ufffd"}


def test_pp_ocr_loads_from_published_directory_layout(
    pp_ocr_model_path, render_text, tmp_path, monkeypatch
):
    graph = onnx.load(pp_ocr_model_path)
    characters = graph.metadata_props.pop().value.split("\n")
    onnx.save(graph, tmp_path / "inference.onnx")
    settings = {
        "Global": {},
        "PostProcess": {"name": "CTCLabelDecode", "character_dict": characters},
    }
    (tmp_path / "inference.yml").write_bytes(msgspec.yaml.encode(settings))
    monkeypatch.setattr(
        huggingface_hub, "hf_hub_download", lambda _, name, **options: tmp_path / name
    )
    for name in (tmp_path, "pp-ocr"):
        (region,) = read_regions(estampage.load_reader(name), *render_text(("SALE 50", 9, 9, ROW)))
        assert region.text == "SALE 50"


def test_load_reader_rejects_unknown_name_and_wrong_family(repository_root):
    with pytest.raises(estampage.EstampageError, match="no reader 'tesseract'"):
        estampage.load_reader("tesseract")
    with pytest.raises(estampage.EstampageError, match="model='dra-net' has family 'segmentation'"):
        estampage.load_reader(repository_root / "checkpoints/dra-net")


def test_read_rejects_image_of_different_size(readers, detector, stele_path):
    with pytest.raises(estampage.EstampageError, match="needs the result's"):
        readers["attention-reader"].read(np.zeros((9, 9, 3), np.uint8), detector.detect(stele_path))


def test_main_keywords_rank_large_frequent_and_confident_words():
    lines = [
        (20, "the Garden and the garden shop", 0.9),
        (60, "故宮的博物館", 0.9),
        (90, "xqzzt", 0.4),
    ]
    regions = [
        Region(((0, 0), (400, 0), (400, size), (0, size)), 1, "line", ROW, text, confidence)
        for size, text, confidence in lines
    ]
    assert extract_main_keywords(regions) == ("博物館", "故宮", "Garden", "shop")
