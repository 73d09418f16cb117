import pypdfium2
import pytest
from msgspec.structs import replace
from PIL import Image

from estampage import Region, Result, export, read_result
from estampage.cli import main
from estampage.datasets.label_set import read_labels
from estampage.files import compute_sha256
from estampage.formats.registry import EXPORT_FORMATS
from estampage.projects import Correction, open_project

REGION = Region(((5, 5), (95, 5), (95, 25), (5, 25)), 1, "line", "left-to-right", "misread", 0.5)


def make_result(image, text="misread", size=(100, 200)):
    regions = (replace(REGION, text=text),)
    return Result(image=image, width=size[0], height=size[1], model="dra-net", regions=regions)


def list_names(directory):
    return {path.relative_to(directory).as_posix() for path in directory.rglob("*.*")}


def read_pdf_texts(path):
    return [page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(path)]


@pytest.fixture
def run_export(tmp_path):
    def run_export_command(source, *format_names, options=(), output_directory=tmp_path / "out"):
        formats = [f"--format={name}" for name in format_names]
        return main(
            list(map(str, ["export", source, "--out", output_directory, *formats, *options]))
        )

    return run_export_command


@pytest.fixture
def project_directory(tmp_path):
    """A corrected photo, a two-page PDF of the same object, and a photo without a result."""
    page = Image.new("RGB", (100, 200), "white")
    page.save(tmp_path / "cover.jpg")
    page.save(tmp_path / "new.png")
    page.save(tmp_path / "leaves.pdf", save_all=True, append_images=[page], resolution=100)
    with open_project(tmp_path / "project") as project:
        for file_name in ("cover.jpg", "leaves.pdf"):
            for image in project.add_images(tmp_path / file_name):
                size = (image.width, image.height)
                project.save_result(image.id, make_result(image.name, image.name, size))
                project.edit_image(image.id, image.revision, accession="Ms 1/2")
        correction = Correction("dra-net", (replace(REGION, text="corrected"),), accepted=(0,))
        cover = project.list_images()[0]
        project.edit_image(cover.id, cover.revision, correction=correction)
        project.add_images(tmp_path / "new.png")
    return tmp_path / "project"


def test_project_is_exported_with_corrections(run_export, project_directory, tmp_path, capsys):
    assert run_export(project_directory, *EXPORT_FORMATS) == 0
    assert "images without a result: 1" in capsys.readouterr().err
    output_directory = tmp_path / "out"
    suffixes = ("json", "page.xml", "alto.xml", "iiif.json", "csv", "txt", "gly", "crops")
    stems = ("cover", "leaves-0001", "leaves-0002")
    assert {path.name for path in output_directory.iterdir()} == {
        *(f"{stem}.{suffix}" for stem in stems for suffix in suffixes),
        *(f"Ms 1_2.{suffix}" for suffix in ("book.pdf", "docx", "tei.xml", "epidoc.xml")),
        *("cover.pdf", "leaves.pdf", "coco.json", "Label.txt", "catalog.xlsx"),
    }
    result = read_result(output_directory / "cover.json")
    assert (result.regions[0].text, result.status) == ("corrected", "checked")
    page_texts = ["leaves.pdf#page=1", "leaves.pdf#page=2"]
    assert read_pdf_texts(output_directory / "Ms 1_2.book.pdf") == ["corrected", *page_texts]
    assert read_pdf_texts(output_directory / "leaves.pdf") == page_texts
    assert read_labels(output_directory / "coco.json")[0].labels[0].text == "corrected"


def test_included_images_match_their_results(run_export, project_directory, tmp_path):
    assert run_export(project_directory, "json", "coco", options=["--include-images"]) == 0
    images = read_labels(tmp_path / "out" / "coco.json")
    expected_names = ["cover.jpg", "leaves-0001.png", "leaves-0002.png"]
    assert [image.path for image in images] == [tmp_path / "out" / name for name in expected_names]
    for image in images:
        result = read_result(image.path.with_suffix(".json"))
        assert (result.image, result.image_sha256) == (image.path.name, compute_sha256(image.path))


def test_result_files_take_images_and_accessions(run_export, tmp_path, capsys):
    (tmp_path / "photos").mkdir()
    for name in ("p10.png", "p2.png"):
        Image.new("RGB", (100, 200)).save(tmp_path / "photos" / name)
        export(make_result(name, name), tmp_path / "results" / f"{name}.json")
    assert run_export(tmp_path / "results", "book") == 1
    assert "image p2.png is missing\nestampage: --images" in capsys.readouterr().err
    (tmp_path / "table.csv").write_text("image;accession\np2;1931.40\np10;1931.40\n")
    options = ["--images", tmp_path / "photos", "--accessions", tmp_path / "table.csv"]
    assert run_export(tmp_path / "results", "book", options=options) == 0
    assert read_pdf_texts(tmp_path / "out" / "1931.40.book.pdf") == ["p2.png", "p10.png"]


def test_existing_output_requires_overwrite(run_export, tmp_path, capsys):
    export(make_result("a.png"), tmp_path / "results" / "a.json")
    export(make_result("a.png", "edited"), tmp_path / "out" / "a.txt", "text")
    assert run_export(tmp_path / "results", "csv", "text") == 1
    assert "--overwrite" in capsys.readouterr().err
    assert list_names(tmp_path / "out") == {"a.txt"}
    assert (tmp_path / "out" / "a.txt").read_text() == "edited\n"
    assert run_export(tmp_path / "results", "text", options=["--overwrite"]) == 0
    assert (tmp_path / "out" / "a.txt").read_text() == "misread\n"


def test_source_image_is_never_replaced(run_export, tmp_path, capsys):
    Image.new("RGB", (100, 200)).save(tmp_path / "a.pdf", resolution=100)
    export(make_result("a.pdf"), tmp_path / "a.json")
    assert run_export(tmp_path, "pdf", options=["--overwrite"], output_directory=tmp_path) == 1
    assert "a.pdf is an input" in capsys.readouterr().err


def test_output_names_are_unique_and_inside_output_directory(run_export, tmp_path):
    for index, name in enumerate(["../../a.jpg", "/a.jpg", "", "x/.b?.jpg", "con.jpg"]):
        export(make_result(name), tmp_path / "results" / f"{index}.json")
    assert run_export(tmp_path / "results", "text") == 0
    expected_names = {"a.jpg.txt", "a.jpg-2.txt", "image.txt", "x/_b_.txt", "_con.txt"}
    assert list_names(tmp_path / "out") == expected_names
