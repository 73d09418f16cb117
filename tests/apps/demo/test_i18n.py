import re

import pytest

import estampage
from estampage.formats.keyword_list import parse_keywords
from estampage.formats.registry import EXPORT_FORMATS
from estampage.models.registry import locate_model, shipped_models
from estampage_apps.demo.comparison import BASELINE_MODELS
from estampage_apps.demo.i18n import (
    ERROR_SOURCE_PREFIX,
    LANGUAGES,
    TRANSLATIONS_DIRECTORY,
    load_translations,
    read_translation_table,
)

PLACEHOLDER_PATTERN = r"\{\d\}"


def list_placeholders(language):
    return {
        key: sorted(re.findall(PLACEHOLDER_PATTERN, text))
        for key, text in load_translations(language).items()
    }


def has_error_template(message):
    return any(
        re.fullmatch(".*".join(map(re.escape, re.split(PLACEHOLDER_PATTERN, text))), message)
        for key, text in load_translations("fr").items()
        if key.startswith(ERROR_SOURCE_PREFIX)
    )


def test_all_languages_have_same_placeholders():
    english, chinese, french = map(list_placeholders, LANGUAGES)
    assert english == chinese == french


def test_key_in_two_files_is_error(tmp_path):
    for file_name in ("translations.yaml", "translations-view.yaml"):
        (tmp_path / file_name).write_text("undo: [a, b, c]")
    with pytest.raises(ValueError, match="undo"):
        read_translation_table(tmp_path)


def test_every_script_key_format_and_model_has_text():
    scripts = "".join(path.read_text("utf-8") for path in TRANSLATIONS_DIRECTORY.rglob("*.js"))
    expected_keys = {
        *re.findall(r'translate\(\s*"([\w-]+)"', scripts),
        *(f"format-{name}" for name in EXPORT_FORMATS),
        *(f"model-{name}" for name in shipped_models()),
    }
    assert expected_keys - load_translations("en").keys() == set()


@pytest.mark.parametrize(("model", "baseline"), BASELINE_MODELS.items())
def test_baseline_description_mentions_less_training_if_its_card_does(model, baseline):
    card_text = " ".join((locate_model(baseline) / "README.md").read_text("utf-8").split())
    description = load_translations("en")[f"model-{baseline}"]
    assert f"baseline for {model}" in description
    assert ("less training" in description) == ("less training" in card_text)


@pytest.mark.parametrize(
    ("load_file", "file_name", "content"),
    [
        (estampage.load_image, "empty.jpg", b""),
        (estampage.load_image, "text.jpg", b"not a photo"),
        (estampage.load_image, "truncated.pdf", b"%PDF-1.4"),
        (estampage.read_keywords, "gbk.csv", "长城".encode("gbk")),
        (estampage.read_keywords, "utf16.txt", "wall".encode("utf-16-le")),
        (estampage.read_keywords, "empty.txt", b"\n"),
        (estampage.read_keywords, "columns.csv", b"a,b\nc,d"),
        (estampage.read_keywords, "headers.csv", b"keyword,keywords\nc,d"),
        (estampage.read_keywords, "row.csv", b"note,keyword\na,b,c"),
        (lambda path: parse_keywords(path.read_text()), "numbered.txt", b"14. Juli"),
    ],
)
def test_errors_of_invalid_files_match_templates(tmp_path, load_file, file_name, content):
    (tmp_path / file_name).write_bytes(content)
    with pytest.raises(estampage.EstampageError) as error:
        load_file(tmp_path / file_name)
    assert has_error_template(str(error.value))
