import cv2
import numpy as np
import pytest
import torch
from PIL import Image

import estampage
from estampage.annotations import Label
from estampage.imaging.resizing import resize_image
from estampage.inference.runtimes.torch import TorchRuntime
from estampage.metrics.detection import match_detections
from estampage.models.checkpoint import load_network
from estampage.models.registry import locate_model


def compute_f1(expected, actual, scale=1):
    labels = [Label(region.points * scale) for region in expected.regions]
    return match_detections(labels, [region.points for region in actual.regions]).counts.f1


def test_path_pillow_image_and_array_give_same_regions(detector, stele_path):
    result = detector.detect(stele_path)
    assert (result.image, result.model) == ("stele.jpg", "dra-net")
    assert result.regions
    for image in (str(stele_path), Image.open(stele_path), estampage.load_image(stele_path)):
        assert detector.detect(image).regions == result.regions


def test_polygons_are_clockwise_and_inside_image(detector, stele_path):
    result = detector.detect(estampage.load_image(stele_path)[200:, :])
    assert result.regions
    for region in result.regions:
        assert cv2.contourArea(region.points, oriented=True) > 0
        assert region.points.min() >= 0
        assert (region.points <= (result.width, result.height)).all()


def test_coordinates_refer_to_original_image(detector, stele_path):
    image = estampage.load_image(stele_path.with_name("calligraphy.jpg"))
    large_image = resize_image(image, 5 * image.shape[1], 5 * image.shape[0])
    assert compute_f1(detector.detect(image), detector.detect(large_image), scale=5) == 1


@pytest.mark.parametrize("shape", [(1, 1), (3, 20_000), (900, 700)])
@pytest.mark.parametrize("level", ["line", "word", "character"])
def test_blank_image_has_no_regions(shape, level):
    detector = estampage.load(level=level)
    for gray in (0, 128, 255):
        assert detector.detect(np.full((*shape, 3), gray, np.uint8)).regions == ()


@pytest.mark.parametrize("image", [np.zeros((9, 9)), np.zeros((9, 9, 4), np.uint8), b"jpeg"])
def test_detect_rejects_non_rgb_input(detector, image):
    with pytest.raises(estampage.ImageError, match="expected"):
        detector.detect(image)


@pytest.mark.parametrize("model", ["dra-net", "yolo-acd"])
def test_batch_results_match_single_image_results(model, stele_path):
    detector = estampage.load(model, device="cpu")
    runtime = TorchRuntime(load_network(locate_model(model)), "cpu")
    runtime.batch_size = 2
    image = estampage.load_image(stele_path)
    images = [image, image[100:], image[:, ::-1], 255 - image]
    results = estampage.Detector(detector.config, runtime).detect_batch(images, "abcd")
    assert [result.image for result in results] == list("abcd")
    for image, result in zip(images, results, strict=True):
        assert compute_f1(detector.detect(image), result) == 1


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU")
def test_gpu_results_match_cpu_results(detector, stele_path):
    gpu_detector = estampage.load()
    assert gpu_detector.runtime.uses_gpu
    assert compute_f1(detector.detect(stele_path), gpu_detector.detect(stele_path)) == 1


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a CUDA GPU")
def test_load_rejects_unavailable_gpu():
    with pytest.raises(estampage.EstampageError, match="no cuda device"):
        estampage.load(device="cuda")


@pytest.mark.parametrize(
    ("model", "level", "expected_name"),
    [
        (None, None, "dra-net"),
        (None, "character", "yolo-acd"),
        (None, "word", "yolo-manuscript"),
        ("yolov8", "word", "yolov8-word"),
        ("yolov8", None, "yolov8-character"),
    ],
)
def test_load_selects_model_by_level(model, level, expected_name):
    assert estampage.load(model, level=level).config.name == expected_name


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "dra-net", "level": "word"}, "finds lines, not words"),
        ({"level": "page"}, "unknown level"),
        ({"model": "restorer"}, "model='restorer' has family 'restoration' and detects no text"),
    ],
)
def test_load_rejects_wrong_level_or_family(options, message):
    with pytest.raises(estampage.EstampageError, match=message):
        estampage.load(**options)


def test_unknown_model_error_lists_shipped_models():
    with pytest.raises(estampage.EstampageError, match="dra-net, dbnet"):
        estampage.load("dranet")


@pytest.mark.parametrize("names", [["a"], ["a", "b", "c"]])
def test_detect_batch_requires_one_name_per_image(detector, names):
    images = [np.zeros((9, 9, 3), np.uint8)] * 2
    with pytest.raises(estampage.EstampageError, match=f"2 items and names has {len(names)}"):
        detector.detect_batch(images, names)


@pytest.mark.parametrize("option", ["script", "layout"])
def test_load_rejects_unknown_script_and_layout(option):
    with pytest.raises(estampage.EstampageError, match=f"unknown {option} 'runic'; choose from"):
        estampage.load(**{option: "runic"})


def test_load_rejects_script_that_reader_lacks():
    with pytest.raises(estampage.EstampageError, match="no model for script='chinese'"):
        estampage.load(read=locate_model("attention-reader-latin"), script="chinese")
