# ruff: noqa: RUF001

import pytest
from msgspec.structs import replace
from PIL import Image

import estampage
from estampage.cli import main
from estampage.datasets.label_set import LabelSet
from estampage.models.config import read_config
from estampage.projects import Correction, open_project
from estampage.publishing.card import build_model_repository
from estampage.training.reader_fine_tuning import plan_reader_fine_tuning
from estampage.training.recognition.user_lines import list_texts, read_transcribed_images

WORDS = ("sas", "sis", "sus", "ses", "sos", "ask", "use", "isle", "list", "most", "rust", "past")


@pytest.fixture(scope="module")
def lines_directory(render_text, tmp_path_factory):
    """Line images whose transcriptions have a long s, which the shipped alphabet lacks."""
    directory = tmp_path_factory.mktemp("lines")
    for index, word in enumerate(WORDS):
        pixels, _ = render_text((word, 4, 0, "left-to-right"), size=(90, 50))
        Image.fromarray(pixels).save(directory / f"{index}.png")
        (directory / f"{index}.gt.txt").write_text(word.replace("s", "ſ"), "utf-8")
    return directory


def read_region(reader, pixels, polygon, direction):
    region = estampage.Region(tuple(map(tuple, polygon.astype(int).tolist())), 1, "line", direction)
    height, width = pixels.shape[:2]
    result = estampage.Result(image="", width=width, height=height, model="", regions=(region,))
    return reader.read(pixels, result).regions[0].text


def test_published_reader_has_new_character_and_still_reads_chinese(
    lines_directory, render_text, tmp_path, capsys
):
    assert main(["train", str(lines_directory), f"--out={tmp_path}/run"]) == 0
    stdout = capsys.readouterr().out
    assert "Lines to train on: 9. Held back: 3. New characters: ſ" in stdout
    assert f"--read-with {tmp_path}/run/reader" in stdout
    assert not (tmp_path / "run/model").exists()

    build_model_repository(tmp_path / "hub", tmp_path / "run/reader", "museum/letters", [])
    assert "On 3 held-back lines, the CER fell" in (tmp_path / "hub/README.md").read_text("utf-8")
    reader = estampage.load_reader(tmp_path / "hub")
    assert reader.recognizers[0].get_language_model().compute_cost("", "ſ") < 3
    for text, direction, expected_text in [
        ("must", "left-to-right", "muſt"),
        ("白日依山盡", "top-to-bottom", "白日依山盡"),
    ]:
        pixels, (polygon,) = render_text((text, 20, 20, direction))
        assert read_region(reader, pixels, polygon, direction) == expected_text


def test_model_that_is_no_better_is_not_kept(lines_directory, tmp_path):
    plan = plan_reader_fine_tuning(LabelSet(lines_directory), None, "tuned", 1)
    assert not set(list_texts(plan.source.training_images)).intersection(
        list_texts(plan.source.validation_images)
    )
    report = plan.keep_if_better(plan.base_model_directory, tmp_path)
    assert (report.is_better, report.tuned_cer) == (False, report.base_cer)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        (["--model=dra-net"], "cannot fine-tune a detector"),
        (["--read-with=dra-net"], "not a recognizer"),
        (["--read-with=attention-reader-chinese"], "in its script; found 0"),
    ],
)
def test_unsuitable_model_is_refused(lines_directory, tmp_path, capsys, options, expected_message):
    assert main(["train", str(lines_directory), f"--out={tmp_path}/run", *options]) == 1
    assert expected_message in capsys.readouterr().err
    assert not (tmp_path / "run").exists()


def test_unreviewed_text_is_omitted_from_project_and_its_exports(tmp_path):
    Image.new("L", (300, 200)).save(tmp_path / "page.png")
    row = estampage.Region(((0, 0), (200, 0), (200, 30), (0, 30)), 0.9, "line", "left-to-right")
    texts = {"accepted": 0.4, "recognized": 0.9, "imported": None, "l\ufffdst": 0.2}
    regions = tuple(replace(row, text=text, confidence=score) for text, score in texts.items())
    with open_project(tmp_path / "project") as project:
        (image,) = project.add_images(tmp_path / "page.png")
        project.import_correction(image.id, Correction("dra-net", regions, accepted=(0, 3)))
        result = project.get_stored_result(image.id).result
    estampage.export(result, tmp_path / "page.json")
    for path in (tmp_path / "project", tmp_path / "page.json"):
        assert list_texts(read_transcribed_images(LabelSet(path))) == ["accepted", "imported"]


def test_chinese_columns_select_chinese_model_and_extend_its_alphabet(tmp_path):
    for index, character in enumerate("一二三四五六七八九十A"):
        Image.new("L", (30, 90)).save(tmp_path / f"{index}.png")
        text = "A" if character == "A" else f"𥼶{character}"
        (tmp_path / f"{index}.gt.txt").write_text(text, "utf-8")
    Image.new("L", (90, 30)).save(tmp_path / "10.png")
    plan = plan_reader_fine_tuning(LabelSet(tmp_path), None, "tuned", 1)
    base_characters = read_config(plan.base_model_directory).alphabet.extra_characters
    assert plan.recipe.model.replaces == "attention-reader-chinese"
    assert plan.recipe.model.alphabet.extra_characters == f"{base_characters}𥼶"
    assert (plan.recipe.schedule.column_fraction, plan.other_script_count) == (1, 1)
