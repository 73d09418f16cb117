import tracemalloc
import zipfile

import pytest
from msgspec.structs import replace
from PIL import Image

import estampage
from estampage.formats.result_json import encode_result
from estampage.projects import Correction
from estampage_apps.demo import archives, uploads
from estampage_apps.demo.sessions import Quota
from estampage_apps.demo.uploads import add_uploads

REGION = estampage.Region(((0, 0), (30, 0), (30, 9), (0, 9)), 1, "line", "left-to-right", "a")


@pytest.fixture
def make_photo(tmp_path):
    """Return a function that writes a 40x30 image. Each gray level gives other content."""

    def write_photo(gray_level, name="IMG_0001.png"):
        path = tmp_path / str(gray_level) / name
        path.parent.mkdir(exist_ok=True)
        Image.new("L", (40, 30), gray_level).save(path)
        return path

    return write_photo


def encode_annotation(image_name, text, **fields):
    regions = (replace(REGION, text=text),)
    return encode_result(
        estampage.Result(image=image_name, width=40, height=30, model="", regions=regions, **fields)
    )


def write_archive(path, members, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def get_texts(session):
    """Map each image's name to the text of its correction, or to None."""
    corrections = {
        image.name: session.project.get_correction(image.id) for image in session.images.values()
    }
    return {name: entry and entry.regions[0].text for name, entry in corrections.items()}


def test_same_content_is_one_image_and_same_name_is_numbered(session, make_photo):
    add_uploads(session, [make_photo(1), make_photo(1, "copy.png"), make_photo(2)], "line")
    assert [image.name for image in session.images.values()] == ["IMG_0001.png", "IMG_0001-2.png"]


def test_archive_annotates_its_own_photos_not_others_of_that_name(session, make_photo, tmp_path):
    add_uploads(session, [make_photo(1)], "line")
    members = {
        "../east/IMG_0001.json": encode_annotation("IMG_0001.png", "east"),
        "../east/IMG_0001.png": make_photo(2).read_bytes(),
        "west\\IMG_0001.png": make_photo(3).read_bytes(),
        "west\\IMG_0001.json": encode_annotation("IMG_0001.png", "west"),
        "Thumbs.db": "",
        "__MACOSX/._IMG_0001.png": "",
    }
    report = add_uploads(session, [write_archive(tmp_path / "all.zip", members)], "line")
    assert report.errors == []
    assert list(get_texts(session).values()) == [None, "east", "west"]


def test_result_waits_for_the_image_with_its_digest(session, make_photo, tmp_path):
    own_path = make_photo(2, "renamed.png")
    digest = estampage.files.compute_sha256(own_path)
    result_path = tmp_path / "result.json"
    result_path.write_bytes(encode_annotation("IMG_0001.png", "own", image_sha256=digest))
    add_uploads(session, [make_photo(1), result_path], "line")
    add_uploads(session, [own_path], "line")
    assert get_texts(session) == {"IMG_0001.png": None, "renamed.png": "own"}


@pytest.mark.parametrize(
    ("text", "accession", "needs_confirmation"),
    [("older", None, True), ("a", "E.1", True), ("a", "E.2", False)],
)
def test_import_never_replaces_work(
    session, make_photo, tmp_path, text, accession, needs_confirmation
):
    (image,) = add_uploads(session, [make_photo(1)], "line").images
    correction = Correction("dra-net", (REGION,), accepted=(0,))
    record = session.project.edit_image(image.id, 0, correction=correction, accession="E.2")
    (tmp_path / "old.json").write_bytes(encode_annotation(image.name, text, accession=accession))
    add_uploads(session, [tmp_path / "old.json"], "line")
    assert session.project.get_work(image.id) == (record, correction)
    assert (image.id in session.pending_imports) == needs_confirmation


@pytest.mark.parametrize(
    ("stem", "encoding"),
    [("龍門", "gbk"), ("碑", "gbk"), ("甛", "gbk"), ("龍門", "utf-8"), ("stèle", "cp437")],
)
def test_archive_names_without_utf8_flag_are_decoded(session, make_photo, tmp_path, stem, encoding):
    encoded_stem = stem.encode(encoding)  # in GBK, the last byte of 甛 is a backslash
    placeholder = "Z" * len(encoded_stem)
    members = {
        f"{placeholder}.png": make_photo(1).read_bytes(),
        "labels.json": encode_annotation(f"{stem}.png", "text"),
    }
    path = write_archive(tmp_path / "all.zip", members)
    path.write_bytes(
        path.read_bytes().replace(f"{placeholder}.png".encode(), encoded_stem + b".png")
    )
    add_uploads(session, [path], "line")
    assert get_texts(session) == {f"{stem}.png": "text"}


def test_oversized_files_and_members_are_refused_unread(session, make_photo, tmp_path, monkeypatch):
    monkeypatch.setattr(uploads, "MAX_FILE_BYTES", 1_000_000)
    (tmp_path / "large.png").write_bytes(bytes(1_000_001))
    members = {"large.json": bytes(20_000_000), "b.png": make_photo(2).read_bytes()}
    paths = [tmp_path / "large.png", write_archive(tmp_path / "all.zip", members)]
    add_uploads(session, [make_photo(1, "a.png")], "line")  # imports the decoders before tracing
    tracemalloc.start()
    report = add_uploads(session, paths, "line")
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert report.errors == [
        f"large.{suffix}: the limit is 1 MB per file" for suffix in ("png", "json")
    ]
    assert list(get_texts(session)) == ["a.png", "b.png"]
    assert peak_bytes < 5_000_000


def test_unsafe_or_damaged_archives_are_refused(session, tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MAX_EXTRACTED_BYTES", 100)
    (tmp_path / "damaged.zip").write_bytes(b"PK")
    paths = [
        write_archive(tmp_path / "bzip2.zip", {"a.json": "{}"}, zipfile.ZIP_BZIP2),
        write_archive(tmp_path / "large.zip", {"a.json": bytes(60), "b.json": bytes(60)}),
        tmp_path / "damaged.zip",
    ]
    assert add_uploads(session, paths, "line").errors == [
        "a.json: save the ZIP file with Deflate compression",
        "large.zip: its files have more than 0 GB in total",
        "damaged.zip: the ZIP file is damaged or has a password",
    ]


@pytest.mark.parametrize("quota", [Quota(1, 10**9), Quota(10, 100)])
def test_visitor_quota_refuses_only_the_excess(session, make_photo, quota):
    session.quota = quota
    report = add_uploads(session, [make_photo(1, "a.png"), make_photo(2, "b.png")], "line")
    assert list(get_texts(session)) == ["a.png"]
    assert [error.split(":")[0] for error in report.errors] == ["b.png"]


def test_visitor_has_lower_limit_for_annotation_files(session, tmp_path, monkeypatch):
    monkeypatch.setattr(uploads, "MAX_VISITOR_ANNOTATION_BYTES", 1_000_000)
    (tmp_path / "a.json").write_bytes(encode_annotation("a.png", "a" * 1_000_000))
    assert add_uploads(session, [tmp_path / "a.json"], "line").errors == []
    session.quota = Quota(10, 10**9)
    report = add_uploads(session, [tmp_path / "a.json"], "line")
    assert report.errors == ["a.json: the limit is 1 MB per file"]
