import io
import json
import subprocess
import sys
from dataclasses import replace
from importlib import import_module

import numpy as np
import pytest
from PIL import Image

from estampage import EstampageError
from estampage.datasets.label_set import read_labels
from estampage.geometry import box_to_polygon
from estampage.synthesis.arrays import Glyph

ALTO_PAGE = """<alto xmlns="http://www.loc.gov/standards/alto/ns-v4#"><Layout>
<Page WIDTH="800" HEIGHT="400"><TextBlock>
<TextLine><Shape><Polygon POINTS="0 0 700 0 700 100 0 100"/></Shape><String CONTENT=" été"/></TextLine>
<TextLine><Shape><Polygon POINTS="0 100 700 100 700 200 0 200"/></Shape><String CONTENT="b"/></TextLine>
<TextLine><Shape><Polygon POINTS="0 200 700 200 700 300 0 300"/></Shape></TextLine>
</TextBlock></Page></Layout></alto>"""  # noqa: E501


@pytest.fixture
def import_step(monkeypatch, repository_root):
    monkeypatch.syspath_prepend(repository_root / "training")
    return lambda name: import_module(f"preparation.{name}")


@pytest.fixture
def inputs(import_step, tmp_path):
    names = ("clones", "node_modules", "system-fonts", "labeled-sets", "data", "recipe.yaml")
    return import_step("inputs").Inputs(*(tmp_path / name for name in names))


def create_repository(directory, files):
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content)
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for arguments in (["init"], ["add", "."], [*identity, "commit", "-m", "Add pages"]):
        subprocess.run(["git", "-C", directory, *arguments], check=True, capture_output=True)


def encode_page(intensity):
    buffer = io.BytesIO()
    Image.new("L", (800, 400), intensity).save(buffer, "PNG")
    return buffer.getvalue()


def test_latin_pages_are_downscaled_deduplicated_and_filtered(import_step, inputs, tmp_path):
    latin_pages = import_step("latin_pages")
    files = {}
    for stem, intensity in (("Lettres 1/a", 10), ("Lettres 1/copy", 10), ("BnF NAF 1103/b", 20)):
        files |= {f"{stem}.xml": ALTO_PAGE.encode(), f"{stem}.png": encode_page(intensity)}
    create_repository(inputs.clones_directory / "owner/pages", files)
    latin_pages.build_latin_pages(inputs, tmp_path, [latin_pages.PageSource("owner/pages")])

    (page,) = read_labels(tmp_path / "line-train.json")
    assert (page.group, page.origin) == ("lettres-1", "owner/pages")
    assert (page.width, page.height) == (250, 125)
    assert page.labels[0].text == "été"
    assert page.labels[0].polygon.max(axis=0).tolist() == [219, 31]
    assert [label.ignored for label in page.labels] == [False, False, True]
    (detector_page,) = read_labels(tmp_path / "manuscript-lines.json")
    assert [(label.text, label.ignored) for label in detector_page.labels] == [(None, False)] * 3


def test_missing_clone_and_revision_are_named(inputs):
    with pytest.raises(EstampageError, match="clone owner/pages"):
        inputs.open_repository("owner/pages")
    create_repository(inputs.clones_directory / "owner/pages", {"a.txt": b"a"})
    with pytest.raises(EstampageError, match="at 0123abc"):
        inputs.open_repository("owner/pages", "0123abc").list_blobs(".*")


def test_finished_step_is_skipped_and_failed_step_restarts(import_step, inputs, monkeypatch):
    steps = import_step("steps")
    calls = []

    def build_step(_, output_directory):
        calls.append(output_directory.name)
        assert not any(output_directory.iterdir())
        (output_directory / "file").touch()
        if len(calls) == 2:
            raise EstampageError("interrupted")

    monkeypatch.setattr(steps, "STEPS", dict.fromkeys(steps.STEPS, build_step))
    with pytest.raises(EstampageError, match="interrupted"):
        steps.run_steps(inputs, ["font-atlases"])
    steps.run_steps(inputs, ["chinese", "font-atlases"])
    assert calls == [".chinese.partial", ".font-atlases.partial", ".font-atlases.partial"]
    assert (inputs.data_directory / "font-atlases/file").exists()
    with pytest.raises(EstampageError, match="built without --limit"):
        steps.run_steps(replace(inputs, item_limit=3), ["chinese"])


@pytest.mark.parametrize(
    ("words", "is_duplicate"),
    [(["Coffee!", "a", "b"], True), (["THE", "a"], True), (["the", "a", "b"], False)],
)
def test_photo_that_shares_test_words_is_a_duplicate(import_step, words, is_duplicate):
    assert import_step("word_crops").is_test_duplicate(words, {"coffee", "the"}) == is_duplicate


def test_only_large_gaps_between_gravestone_lines_are_ignored(import_step):
    polygons = [box_to_polygon(10, top, 90, top + 20) for top in (100, 125, 200)]
    labels = import_step("gravestones").make_gap_labels(polygons, 100, 225)
    assert all(label.ignored for label in labels)
    spans = [(label.polygon[:, 1].min(), label.polygon[:, 1].max()) for label in labels]
    assert spans == [(53, 97), (148, 197)]


def test_aliases_and_placeholders_are_removed_from_a_font(import_step):
    diagonal = Glyph(255 * np.eye(28, dtype=np.uint8), 0, 0, 40)
    antidiagonal = replace(diagonal, mask=diagonal.mask[::-1].copy())
    glyphs = dict.fromkeys("发發", diagonal) | dict.fromkeys("甲乙丙丁戊己AB", antidiagonal)
    reference_glyphs = {"发": antidiagonal, "發": diagonal}
    assert set(import_step("font_atlases").remove_aliases(glyphs, reference_glyphs)) == set("發AB")


def test_hieroglyph_sets_exclude_unas_and_hold_back_stelae(
    import_step, inputs, tmp_path, monkeypatch
):
    hieroglyphs = import_step("hieroglyphs")
    monkeypatch.setattr(hieroglyphs, "REVISION", "HEAD")
    monkeypatch.setattr(hieroglyphs, "read_labels", lambda path: [])
    monkeypatch.setattr(hieroglyphs, "_render_font", lambda inputs: [])
    crop_names = ("A1_Duque_1", "A2_Gemert_1", "A3_Segment_image_7_1", "A4_font_glyphs_1")
    files = {f"data/Datensatz_Final/{name}.png": encode_page(0) for name in crop_names}
    page_names = (
        *("Flip_egyptianTexts22.jpg", "Ausschnitt_GOD_Gemert_UnasPyramide (2).jpg"),
        *("Ausschnitt_GOD_ME_StelePay.jpg", "Ausschnitt_GOD_ME_StelePay (2).jpg"),
        "Ausschnitt2_GOD_MET_MagicalStela3.jpg",
    )
    shape = {"name": "rect", "x": 1, "y": 1, "width": 9, "height": 9}
    regions = [{"shape_attributes": shape, "region_attributes": {"Gardiner": "G17"}}]
    entries = {name: {"filename": name, "regions": regions} for name in page_names}
    directory = "data/Testdaten_Segmentierer"
    files |= {f"{directory}/{name}": encode_page(9) for name in page_names}
    files[f"{directory}/Annotationen.json"] = json.dumps(entries).encode()
    create_repository(inputs.clones_directory / hieroglyphs.REPOSITORY, files)
    hieroglyphs.build_hieroglyphs(inputs, tmp_path)

    for name, expected_code in (("crops", "A1"), ("drawings", "A4")):
        (sheet,) = read_labels(tmp_path / f"{name}.json")
        assert [label.text for label in sheet.labels] == [expected_code]
    assert [page.group for page in read_labels(tmp_path / "pages.json")] == ["MET_MagicalStela"]
    assert [page.group for page in read_labels(tmp_path / "stelae-test.json")] == 2 * [
        "ME_StelePay"
    ]


def test_script_lists_every_repository_once(repository_root):
    command = [sys.executable, repository_root / "training/prepare_data.py", "--list", "git"]
    repositories = subprocess.check_output(command, text=True).split()
    assert len(repositories) == len(set(repositories)) == 35
