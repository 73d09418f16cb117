from dataclasses import replace
from unittest.mock import Mock

import pytest
from PIL import Image

import estampage
from estampage_apps.demo.comparison import ModelComparison, PipelineOptions
from estampage_apps.demo.model_run import ModelRun
from estampage_apps.demo.uploads import add_uploads


@pytest.fixture
def comparison():
    return ModelComparison({name: estampage.load(name) for name in ("dra-net", "dbnet")}, "cpu")


def test_option_change_repeats_no_work_and_matches_api(comparison, session, poem_path):
    reader = Mock(wraps=comparison.load_reader("attention-reader"))
    comparison.load_reader = lambda _: reader
    comparison.detect_regions = Mock(wraps=comparison.detect_regions)
    add_uploads(session, [poem_path], "line")
    (image,) = session.images.values()
    options = PipelineOptions(("dra-net",), "attention-reader")
    for changes, expected_detection_count, expected_recognition_count in [
        ({}, 1, 1),
        ({"keywords": ("白日",)}, 0, 0),
        ({"models": ("dbnet", "dra-net")}, 1, 1),
        ({"models": ("dra-net",), "script": "latin"}, 0, 1),
        ({"keywords": (), "reader": None, "script": None}, 0, 0),
        ({"direction": "left-to-right"}, 1, 0),
        ({"direction": None, "layout": "table"}, 1, 0),
    ]:
        options = replace(options, **changes)
        comparison.detect_regions.reset_mock()
        reader.reset_mock()
        ModelRun(comparison, session, options).process_images()
        assert comparison.detect_regions.call_count == expected_detection_count
        assert reader.read.call_count == expected_recognition_count
        detector = estampage.load(
            options.models[0],
            read=bool(options.reader),
            direction=options.direction,
            script=options.script,
            layout=options.layout,
            keywords=options.keywords or None,
        )
        result, expected = image.predictions[0].result, detector.detect(poem_path)
        assert (result.regions, result.hits) == (expected.regions, expected.hits)


def test_new_run_cancels_previous_run_and_skips_truncated_image(
    comparison, session, poem_path, tmp_path
):
    image_paths = [tmp_path / f"{index}.jpg" for index in range(3)]
    for index, path in enumerate(image_paths):
        Image.open(poem_path).save(path, quality=90 + index)
    content = image_paths[1].read_bytes()
    image_paths[1].write_bytes(content[: len(content) // 2])
    add_uploads(session, image_paths, "line")
    previous_run = ModelRun(comparison, session, PipelineOptions(("dra-net",)))
    ModelRun(comparison, session, PipelineOptions(("dbnet",))).process_images()
    previous_run.process_images()
    assert [error.split(":")[0] for error in session.errors] == ["1.jpg"]
    models_by_image = [
        [prediction.model for prediction in image.predictions] for image in session.images.values()
    ]
    assert models_by_image == [["dbnet"]] * 2


def test_unavailable_reader_is_loaded_once_and_images_keep_regions(
    comparison, session, poem_path, tmp_path
):
    Image.open(poem_path).save(tmp_path / "copy.jpg")
    add_uploads(session, [poem_path, tmp_path / "copy.jpg"], "line")
    comparison.load_reader = Mock(side_effect=estampage.EstampageError("could not download"))
    options = PipelineOptions(("dra-net",), "pp-ocr", keywords=("白日",))
    ModelRun(comparison, session, options).process_images()
    assert comparison.load_reader.call_count == 1
    assert (session.errors, session.progress) == (["could not download"], (0, 0))
    for image in session.images.values():
        assert [region.text for region in image.predictions[0].result.regions] == [None, None]
