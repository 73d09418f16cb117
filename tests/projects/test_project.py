import io
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from msgspec.structs import replace
from PIL import Image

from estampage import EstampageError, ImageError, load_image
from estampage.projects import (
    Correction,
    CorrectionExistsError,
    RevisionConflictError,
    UnknownImageError,
    compute_image_id,
    open_project,
)


@pytest.fixture
def image_id(project, write_image):
    return project.add_images(write_image("page.png", 10))[0].id


@pytest.fixture
def make_correction(make_result):
    def build_correction(*texts, accepted=(), model="dra-net"):
        return Correction(model, make_result(*texts).regions, accepted)

    return build_correction


def test_images_are_identified_by_content(project, write_image):
    [first] = project.add_images(path := write_image("a/IMG_0001.png", 10))
    [same_content] = project.add_images(write_image("renamed.png", 10))
    [same_name] = project.add_images(write_image("b/img_0001.png", 20))

    assert same_content == first
    assert first.id == compute_image_id(path)
    assert (same_name.name, same_name.original_name) == ("img_0001-2.png", "img_0001.png")
    assert project.list_images() == [first, same_name]
    path.unlink()
    assert load_image(project.get_image_path(first))[0, 0, 0] == 10


@pytest.mark.parametrize("name", ["book.tif", "book.pdf"])
def test_pages_share_one_file_until_the_last_is_removed(project, write_image, name):
    path = write_image(name, 0, 255)
    first, second = project.add_images(path)

    assert [first.name, second.name] == [f"{name}#page=1", f"{name}#page=2"]
    assert project.get_stored_bytes() == path.stat().st_size
    project.remove_image(first.id)
    assert load_image(project.get_image_path(second)).min() == 255
    project.remove_image(second.id)
    assert (project.get_stored_bytes(), list(project.directory.glob("images/*"))) == (0, [])


def test_refused_file_leaves_nothing(project, write_image, tmp_path):
    (tmp_path / "notes.jpg").write_text("no image")
    with pytest.raises(ImageError, match=r"^notes\.jpg: not a readable"):
        project.add_images(tmp_path / "notes.jpg")
    with pytest.raises(EstampageError, match="it has 3 new pages; the limit is 2"):
        project.add_images(write_image("book.tif", 1, 2, 3), max_page_count=2)
    assert (project.list_images(), list(project.directory.glob("images/*"))) == ([], [])


def test_name_stays_text(project, write_image):
    [image] = project.add_images(write_image("a.png", 1), name="../x'); DROP TABLE images;--.png")
    assert image.name == "x'); DROP TABLE images;--.png"
    assert project.get_image_path(image).parent == project.directory / "images"


def test_thumbnail_is_stored_on_first_use(project, image_id):
    thumbnail = project.get_thumbnail(image_id)
    project.get_image_path(project.get_image(image_id)).unlink()

    assert Image.open(io.BytesIO(thumbnail)).size == (256, 171)
    assert project.get_thumbnail(image_id) == thumbnail


def test_artifacts_and_settings_survive_reopening(project, image_id):
    project.save_artifacts(image_id, {"preview": b"\0\1", "options": b""})
    project.save_setting("thresholds", {"dra-net": 0.4})

    with open_project(project.directory) as reopened:
        assert reopened.list_artifacts("preview") == {image_id: b"\0\1"}
        assert reopened.get_artifact(image_id, "options") == b""
        assert reopened.get_setting("thresholds", dict[str, float]) == {"dra-net": 0.4}
        assert reopened.get_setting("language", str, "en") == "en"


def test_machine_result_never_replaces_a_correction(
    project, image_id, make_result, make_correction
):
    correction = make_correction("abc", "d", accepted=(0,))
    edited = project.edit_image(image_id, 0, correction=correction, accession="1931.4")
    project.save_result(image_id, make_result("machine"))

    assert project.get_work(image_id) == (replace(edited, has_result=True), correction)
    assert (edited.status, edited.confidence, edited.accepted_count) == ("in-progress", 0.875, 1)
    stored = project.get_stored_result(image_id)
    assert (stored.result.regions, stored.result.accession) == (correction.regions, "1931.4")
    assert project.get_result(image_id) == make_result("machine")


def test_status_follows_the_accepted_regions_unless_given(project, image_id, make_correction):
    edits = [
        ({"accession": "1"}, "new"),
        ({"correction": make_correction("a", "b", accepted=(1, 1))}, "in-progress"),
        ({"correction": make_correction("a", "b", accepted=(1, 0))}, "checked"),
        ({"accession": "2"}, "checked"),
        ({"correction": make_correction("c"), "status": "checked"}, "checked"),
        ({"correction": None}, "new"),
    ]
    for revision, (fields, expected_status) in enumerate(edits):
        assert project.edit_image(image_id, revision, **fields).status == expected_status


def test_invalid_edit_writes_nothing(project, image_id, make_correction):
    region = make_correction("a").regions[0]
    with pytest.raises(EstampageError, match="status='done'"):
        project.edit_image(image_id, 0, status="done")
    with pytest.raises(EstampageError, match="level"):
        project.edit_image(image_id, 0, correction=Correction("m", (replace(region, level="x"),)))
    with pytest.raises(ValueError, match="index 1, but there are 1 regions"):
        make_correction("a", accepted=(1,))
    with pytest.raises(UnknownImageError, match="'missing'"):
        project.edit_image("missing", 0)
    image, correction = project.get_work(image_id)
    assert (image.revision, correction) == (0, None)


def test_only_one_of_concurrent_edits_succeeds(project, image_id, make_correction):
    def try_edit(index):
        try:
            connections[index % 2].edit_image(image_id, 0, correction=make_correction(str(index)))
        except RevisionConflictError as error:
            return error.image.revision
        return "saved"

    with open_project(project.directory) as other, ThreadPoolExecutor(8) as executor:
        connections = (project, other)
        outcomes = list(executor.map(try_edit, range(8)))

    assert sorted(outcomes, key=str) == [1] * 7 + ["saved"]
    assert project.get_correction(image_id) == make_correction(str(outcomes.index("saved")))


def test_replacing_a_correction_needs_permission_and_archives_it(
    project, image_id, write_image, make_correction
):
    first, second, edited = map(make_correction, "abc")
    other_model = make_correction("d", model="dbnet")
    project.import_correction(image_id, first)
    assert project.import_correction(image_id, first).revision == 1
    with pytest.raises(CorrectionExistsError):
        project.import_correction(image_id, second)
    with pytest.raises(CorrectionExistsError):
        project.remove_image(image_id)

    project.import_correction(image_id, second, overwrite=True)
    project.edit_image(image_id, 2, correction=edited)
    project.edit_image(image_id, 3, correction=other_model)
    project.remove_image(image_id, discard_correction=True)
    [added_again] = project.add_images(write_image("page.png", 10))

    archive = project.list_archived_corrections(image_id)
    assert [entry.correction for entry in archive] == [other_model, edited, first]
    assert (added_again.revision, added_again.has_correction) == (5, False)


def test_default_project_is_in_the_user_data_directory(monkeypatch, tmp_path):
    monkeypatch.delenv("ESTAMPAGE_PROJECT")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    with open_project() as project:
        assert project.directory == tmp_path / "estampage" / "project"


@pytest.mark.parametrize(
    ("statement", "expected_message"),
    [
        ("PRAGMA user_version = 2", "format version 2, but this release reads up to version 1"),
        ("PRAGMA application_id = 0", "not an Estampage project"),
        (None, "file is not a database"),
    ],
)
def test_unusable_database_is_refused_unchanged(tmp_path, statement, expected_message):
    open_project(tmp_path).close()
    path = tmp_path / "project.sqlite"
    if statement:
        with closing(sqlite3.connect(path)) as connection:
            connection.execute(statement)
    else:
        path.write_text("damaged" * 100)
    content = path.read_bytes()

    with pytest.raises(EstampageError, match=expected_message):
        open_project(tmp_path)
    assert path.read_bytes() == content


def test_format_version_1_opens(repository_root, tmp_path):
    shutil.copytree(repository_root / "tests/fixtures/project-1", tmp_path / "project")
    with open_project(tmp_path / "project", create=False) as project:
        [image] = project.list_images()
        stored = project.get_stored_result(image.id)
        [archived] = project.list_archived_corrections(image.id)

        assert (image.name, image.accession, image.status) == ("stele.png", "1931.4", "checked")
        assert (stored.result.regions[0].text, stored.accepted) == ("龍門石窟", (0,))
        assert archived.correction.regions[0].text == "龍門石"
        assert project.get_result(image.id).regions[0].text == "龍閂石窟"
        assert compute_image_id(stored.image_path) == image.id
