import json
import os
import shutil
import subprocess
import sys

import pytest
from PIL import Image

from estampage import load_image, read_result
from estampage.datasets.label_set import read_labels
from estampage.formats.registry import OUTPUT_FORMATS
from estampage.text import contains_chinese


@pytest.fixture
def photos_directory(tmp_path, stele_path):
    directory = tmp_path / "photos"
    (directory / "hall").mkdir(parents=True)
    for name in ("a.jpg", "hall/碑.jpg"):
        shutil.copy(stele_path, directory / name)
    return directory


@pytest.fixture
def poems_directory(tmp_path, render_text):
    image, _ = render_text(
        ("白日依山盡", 340, 90, "top-to-bottom"), ("長河入海流", 250, 90, "top-to-bottom")
    )
    directory = tmp_path / "poems"
    directory.mkdir()
    for name in ("a.png", "b.png"):
        Image.fromarray(image).save(directory / name)
    return directory


def test_directory_input_yields_results_and_overlays(
    run_detect, photos_directory, tmp_path, detector, stele_path
):
    assert run_detect(photos_directory, "--out", tmp_path / "out", "--overlay") == 0
    content = json.loads((tmp_path / "out/hall/碑.json").read_bytes())
    assert list(content)[:6] == ["format_version", "image", "width", "height", "model", "regions"]
    assert list(content["regions"][0])[:5] == ["polygon", "score", "level", "direction", "text"]
    assert content["image"] == "hall/碑.jpg"
    assert read_result(tmp_path / "out/a.json").regions == detector.detect(stele_path).regions
    red, green, blue = load_image(tmp_path / "out/a.overlay.jpg").transpose(2, 0, 1)
    is_cyan_outline = (red < 80) & (green > 180) & (blue > 200)
    assert is_cyan_outline.sum() > 500


def test_unreadable_files_are_reported_and_others_are_processed(
    run_detect, photos_directory, tmp_path, capsys
):
    truncated_content = (photos_directory / "a.jpg").read_bytes()[:2000]
    (photos_directory / "broken.jpg").write_bytes(truncated_content)
    assert run_detect(tmp_path / "missing.png", photos_directory, "--out", tmp_path / "out") == 1
    errors = capsys.readouterr().err
    assert "broken.jpg: the file is damaged" in errors
    assert "missing.png: No such file" in errors
    assert {path.name for path in (tmp_path / "out").rglob("*.json")} == {"a.json", "碑.json"}


def test_existing_results_are_replaced_only_with_overwrite(run_detect, photos_directory, capsys):
    arguments = (photos_directory, "--out", photos_directory, "--overlay")
    result_path = photos_directory / "a.json"
    result_path.write_text("corrected")
    assert run_detect(*arguments) == 1
    assert "--overwrite" in capsys.readouterr().err
    assert result_path.read_text() == "corrected"
    assert run_detect(*arguments, "--overwrite") == 0
    assert read_result(result_path).regions
    assert len(list(photos_directory.rglob("*.json"))) == 2  # overlays are not inputs


@pytest.mark.skipif(sys.platform != "linux", reason="other systems reject such file names")
def test_non_utf8_file_name_is_sanitized(run_detect, tmp_path, stele_path):
    image_path = shutil.copy(stele_path, tmp_path / os.fsdecode(b"st\xe8le.jpg"))
    assert run_detect(image_path, "--out", tmp_path / "out") == 0
    assert read_result(tmp_path / "out/stle.json").image == "st\ufffdle.jpg"


def test_empty_directory_is_an_error(run_detect, tmp_path, capsys):
    assert run_detect(tmp_path, "--out", tmp_path / "out") == 1
    assert "no images in" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("level", "sample_name", "expected_model"),
    [("character", "stele.jpg", "yolo-acd"), ("word", "manuscript.jpg", "yolo-manuscript")],
)
def test_level_selects_its_default_model(
    run_detect, tmp_path, stele_path, capsys, level, sample_name, expected_model
):
    image_path = stele_path.with_name(sample_name)
    assert run_detect(image_path, "--out", tmp_path, "--level", level) == 0
    result = read_result(tmp_path / f"{image_path.stem}.json")
    assert result.model == expected_model
    assert {region.level for region in result.regions} == {level}
    assert f"{level.capitalize()}s found: {len(result.regions)}." in capsys.readouterr().out


@pytest.mark.parametrize(
    "options", [["--read"], ["--level", "character"], ["--level", "word", "--enhance"]]
)
def test_cpu_inference_imports_no_torch_and_writes_no_telemetry(tmp_path, stele_path, options):
    program = (
        "import sys; from estampage.cli import main; "
        "assert main() == 0; assert 'torch' not in sys.modules"
    )
    home_directory = tmp_path / "home"
    home_directory.mkdir()
    arguments = ["detect", stele_path, "--out", tmp_path / "out", "--device", "cpu", *options]
    environment = {"HOME": str(home_directory), "PYTHONPYCACHEPREFIX": sys.pycache_prefix}
    subprocess.run([sys.executable, "-c", program, *arguments], check=True, env=environment)
    assert list(home_directory.iterdir()) == []  # ONNX Runtime would queue its events here


def test_one_run_writes_every_format(run_detect, poems_directory, tmp_path):
    output_directory = tmp_path / "out"
    format_options = [f"--format={name}" for name in OUTPUT_FORMATS]
    assert run_detect(poems_directory, "--out", output_directory, *format_options) == 0
    suffixes = ("json", "page.xml", "alto.xml", "iiif.json", "csv", "txt", "gly", "crops", "pdf")
    expected_names = {f"{stem}.{suffix}" for stem in ("a", "b") for suffix in suffixes}
    expected_names |= {"coco.json", "Label.txt", ".estampage"}
    assert {path.name for path in output_directory.iterdir()} == expected_names
    assert (output_directory / "a.txt").read_text(encoding="utf-8") == "白日依山盡\n長河入海流\n"
    coco_images = read_labels(output_directory / "coco.json")
    assert [image.path.resolve() for image in coco_images] == sorted(poems_directory.iterdir())


def test_keyword_hits_are_listed_for_skipped_images_too(
    run_detect, poems_directory, tmp_path, capsys
):
    keywords_path = tmp_path / "keywords.txt"
    keywords_path.write_text("尽长河\n长城", encoding="utf-8")
    arguments = (poems_directory, "--out", tmp_path, "--keywords", keywords_path, "--overlay")
    (tmp_path / "b.json").write_text("corrected")
    assert run_detect(*arguments) == 1
    assert "a.png: 尽长河" in capsys.readouterr().out
    hit_rows = (tmp_path / "keyword-hits.csv").read_text(encoding="utf-8-sig").splitlines()[1:]
    assert hit_rows == ["a.png,尽长河,盡長河,1 2", "b.png,尽长河,盡長河,1 2"]
    assert (tmp_path / "b.json").read_text() == "corrected"
    assert read_result(tmp_path / "a.json").hits[0].regions == (0, 1)
    red, green, blue = load_image(tmp_path / "a.overlay.jpg").transpose(2, 0, 1)
    is_red_hit_outline = (red > 200) & (green < 60) & (blue < 60)
    assert is_red_hit_outline.sum() > 500
    assert run_detect(*arguments) == 1
    assert "b.json exists" in capsys.readouterr().err


def test_script_implies_reading_and_selects_its_model(run_detect, poems_directory, tmp_path):
    texts = {}
    for script in ("chinese", "latin"):
        arguments = ("--out", tmp_path / script, "--script", script)
        assert run_detect(poems_directory / "a.png", *arguments) == 0
        regions = read_result(tmp_path / script / "a.json").regions
        texts[script] = "".join(region.text for region in regions)
    assert texts["chinese"] == "白日依山盡長河入海流"
    assert not contains_chinese(texts["latin"])
