from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image, ImageDraw

from estampage import load, load_image
from estampage.cli import main
from estampage.datasets.label_set import read_labels
from estampage.evaluation.scoring import evaluate_detector
from estampage.synthesis.fonts import EGYPTIAN, FRENCH
from estampage.synthesis.pages import dataset
from estampage.synthesis.pages.font_set import SCRIPTS_BY_USE


def compute_detection_f1(images, level):
    return evaluate_detector(load(level=level), images)[0].detection_counts.f1


def test_synthesize_writes_a_dataset_and_does_not_overwrite_it(chinese_fonts, tmp_path):
    command = ["synthesize", "--out", str(tmp_path), "--count", "3"]
    assert main(command) == 0
    line_images = read_labels(tmp_path / "line-train.json")
    character_images = read_labels(tmp_path / "character-train.json")
    assert len(line_images) == 3
    for line_image, character_image in zip(line_images, character_images, strict=True):
        assert load_image(line_image.path).shape == (line_image.height, line_image.width, 3)
        assert 0 < len(line_image.labels) < len(character_image.labels)
    assert main(command) == 1


@pytest.mark.parametrize(
    ("script_name", "font_script", "level"),
    [("hieroglyphs", EGYPTIAN, "character"), ("french", FRENCH, "word")],
)
def test_synthesized_boxes_match_detected_text(
    require_fonts, tmp_path, script_name, font_script, level
):
    require_fonts(font_script)
    command = ["synthesize", "--script", script_name, "--out", str(tmp_path), "--count", "3"]
    assert main(command) == 0
    images = read_labels(tmp_path / f"{level}-train.json")
    assert all(label.text for image in images for label in image.labels)
    assert compute_detection_f1(images, level) > 0.6


def test_oracle_script_requires_and_draws_the_glyph_atlas(tmp_path, capsys):
    atlas = Image.new("L", (192, 96), 255)
    ImageDraw.Draw(atlas).line([(30, 20), (66, 76), (30, 76), (66, 20)], 0, 3)
    atlas.save(tmp_path / "glyphs.png")
    command = ["synthesize", "--script", "oracle", "--out", str(tmp_path / "out"), "--count", "4"]
    assert main(command) == 1
    assert "needs --glyphs" in capsys.readouterr().err
    assert main([*command, "--glyphs", str(tmp_path / "glyphs.png")]) == 0
    images = read_labels(tmp_path / "out/character-train.json")
    assert compute_detection_f1(images, "character") > 0.6


@pytest.mark.parametrize("script_name", ["document", "epitaph", "sign"])
def test_printed_scripts_write_only_line_labels(require_fonts, tmp_path, script_name, monkeypatch):
    # Threads share the cached word lists, which each worker process would load again.
    monkeypatch.setattr(dataset, "ProcessPoolExecutor", lambda **_: ThreadPoolExecutor(1))
    for font_script in SCRIPTS_BY_USE.values():
        require_fonts(font_script)
    command = ["synthesize", "--script", script_name, "--out", str(tmp_path), "--count", "2"]
    assert main(command) == 0
    assert [path.name for path in tmp_path.glob("*.json")] == ["line-train.json"]
    images = read_labels(tmp_path / "line-train.json")
    assert len(images) == 2
    assert any(image.labels for image in images)
    for image in images:
        assert load_image(image.path).shape == (image.height, image.width, 3)
