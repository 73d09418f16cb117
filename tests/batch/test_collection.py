"""Reruns of `estampage detect` after kills, changes and failures, with a fake detector."""

import errno
import json
import os
import random
import re
import shutil
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import pypdfium2 as pdfium
import pytest
from PIL import Image

from estampage import EstampageError, Region, Result, read_result
from estampage.batch import journal, local_runner
from estampage.batch.record_log import RecordLog
from estampage.batch.settings import ModelSettings, hash_value
from estampage.cli import detect, main
from estampage.formats.registry import PerImageFormat
from estampage.formats.result_json import encode_result

WORDS = ("rex", "lux", "pax", "vox")
FORMATS = ("json", "alto", "csv", "text", "crops", "iiif", "coco", "ppocrlabel")


class SimulatedKill(BaseException):
    pass


class FakeDetector:
    """Derives its regions and their text from the image's gray level."""

    config = SimpleNamespace(level="line")
    runtime = SimpleNamespace(batch_size=1)

    def __init__(self, model, keywords, is_reading, detected_names):
        self.model_name = Path(model).name
        self.keywords = keywords
        self.is_reading = is_reading
        self.detected_names = detected_names

    def detect_batch(self, images, names):
        self.detected_names.extend(names)
        return list(map(self.build_result, images, names))

    def build_result(self, image, name):
        gray_level = int(image[0, 0, 0])
        regions = []
        for index in range(1 + gray_level % 3):
            top = 2 + 10 * index
            polygon = ((2, top), (30, top), (30, top + 8), (2, top + 8))
            text = WORDS[(gray_level + index) % len(WORDS)] if self.is_reading else None
            regions.append(Region(polygon, gray_level / 255, "line", "left-to-right", text))
        height, width, _ = image.shape
        result = Result(
            image=name, width=width, height=height, model=self.model_name, regions=tuple(regions)
        )
        return self.keywords.review(result) if self.keywords else result


class Workspace:
    """The working directory, with `scans/`, two models and the output directory `out/`."""

    def __init__(self):
        self.detected_names = []
        for model_name in ("first", "second"):
            Path(model_name).mkdir()
            Path(model_name, "config.json").write_text("{}")
            Path(model_name, "model.safetensors").write_text(model_name)
        for gray_level, name in enumerate(("a.png", "b.png", "hall/c.png")):
            write_image(f"scans/{name}", gray_level)

    def load_detector(self, model, *, keywords, read, **_):
        return FakeDetector(model, keywords, bool(read), self.detected_names)

    def run_detect(self, *options, source="scans", out="out", model="first"):
        self.detected_names.clear()
        return main(["detect", source, "--out", out, "--model", model, *options])


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    workspace = Workspace()
    monkeypatch.setattr(detect, "load", workspace.load_detector)
    monkeypatch.setattr(detect, "run_jobs_locally", run_jobs_sequentially)
    return workspace


def run_jobs_sequentially(detector, jobs):
    for job in jobs:
        yield from local_runner.run_job_batch(detector, [job])


def write_image(path, gray_level):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.new("L", (40, 40), gray_level).save(path)


def read_outputs(directory="out"):
    return {
        path.relative_to(directory).as_posix(): path.read_bytes()
        for path in Path(directory).rglob("*")
        if path.is_file() and journal.STATE_DIRECTORY not in path.parts
    }


def read_coco_names():
    content = json.loads(Path("out/coco.json").read_bytes())
    return [image["file_name"].removeprefix("../scans/") for image in content["images"]]


@contextmanager
def fail_writes(operation_count, error):
    """Raise `error` from every file operation after the first `operation_count`.

    The failing write is truncated. After a `SimulatedKill`, cleanup code cannot delete files.
    """
    remaining_count = operation_count

    def patch_operation(owner, name, write_partially=None):
        original = getattr(owner, name)

        def run_operation(*arguments, **keywords):
            nonlocal remaining_count
            remaining_count -= 1
            if remaining_count >= 0:
                return original(*arguments, **keywords)
            if remaining_count == -1 and write_partially:
                write_partially(arguments[0])
            raise error

        monkeypatch.setattr(owner, name, run_operation)

    def append_truncated_line(path):
        with Path(path).open("ab") as file:
            file.write(b'\n{"key":"output:\xe7\xa2')

    with pytest.MonkeyPatch.context() as monkeypatch, suppress(SimulatedKill):
        patch_operation(Path, "write_bytes", append_truncated_line)
        patch_operation(RecordLog, "write_record", lambda log: append_truncated_line(log._path))
        if isinstance(error, SimulatedKill):
            patch_operation(Path, "replace")
            patch_operation(Path, "unlink")
        yield


@pytest.mark.parametrize("seed", range(20))
def test_any_sequence_of_kills_changes_and_reruns_equals_a_clean_run(workspace, seed):
    rng = random.Random(seed)
    Path("keywords.txt").write_text("rex")
    formats, model, base_url = rng.sample(FORMATS, 3), "first", "https://example.org/0"
    needs_overwrite = False

    def run_detect(out):
        options = [f"--format={name}" for name in formats] + ["--overwrite"] * needs_overwrite
        options += ["--keywords=keywords.txt", f"--iiif-base={base_url}"]
        return workspace.run_detect(*options, out=out, model=model)

    for step in range(1, 7):
        error = rng.choice([SimulatedKill(), SimulatedKill(), OSError(errno.ENOSPC, "full")])
        with fail_writes(rng.randrange(90), error):
            if run_detect("out") == 0:
                needs_overwrite = False
        match rng.randrange(8):
            case 0 | 1:
                write_image(f"scans/{rng.choice(['a', 'b', 'hall/c', 'd'])}.png", rng.randrange(99))
            case 2:
                Path("keywords.txt").write_text("\n".join(rng.sample(WORDS, 2)))
            case 3:
                formats.append(rng.choice(FORMATS))
            case 4:
                for name in sorted(read_outputs()):
                    if rng.random() < 0.3:
                        Path("out", name).unlink()
            case 5:
                base_url = f"https://example.org/{step}"
            case 6 if rng.random() < 0.5:
                model, needs_overwrite = rng.choice(["first", "second"]), True

    assert run_detect("out") == run_detect("clean") == 0
    assert read_outputs() == read_outputs("clean")
    modified_times = [path.stat().st_mtime_ns for path in Path("out").rglob("[!.]*.json")]
    assert run_detect("out") == 0
    assert workspace.detected_names == []
    assert [path.stat().st_mtime_ns for path in Path("out").rglob("[!.]*.json")] == modified_times


@pytest.mark.parametrize("error", [SimulatedKill(), OSError(errno.ENOSPC, "No space left")])
def test_failure_at_every_write_is_repaired_by_the_same_command(workspace, error):
    options = ("--format=json", "--format=coco")
    assert workspace.run_detect(*options, out="before") == 0
    write_image("scans/a.png", 50)
    assert workspace.run_detect(*options, out="clean") == 0
    for operation_count in range(10):
        shutil.rmtree("out", ignore_errors=True)
        shutil.copytree("before", "out")
        with fail_writes(operation_count, error):
            workspace.run_detect(*options)
        assert workspace.run_detect(*options) == 0
        assert read_outputs() == read_outputs("clean")


def test_full_disk_is_reported_and_rerun_writes_the_missing_pdfs(workspace, capsys):
    options = ("--format=json", "--format=pdf", "--format=coco")
    with fail_writes(8, OSError(errno.ENOSPC, "No space left on device")):
        assert workspace.run_detect(*options) == 1
    assert "No space left on device" in capsys.readouterr().err
    assert workspace.run_detect(*options) == 0
    assert workspace.detected_names == ["b.png", "hall/c.png"]
    assert {"a.pdf", "b.pdf", "hall/c.pdf"} < read_outputs().keys()


def test_repaired_image_is_added_to_collection_file(workspace):
    Path("scans/b.png").write_bytes(b"damaged")
    for _ in range(2):
        assert workspace.run_detect("--format=coco") == 1
        assert read_coco_names() == ["a.png", "hall/c.png"]
    write_image("scans/b.png", 1)
    assert workspace.run_detect("--format=coco") == 0
    assert workspace.detected_names == ["b.png"]
    assert read_coco_names() == ["a.png", "b.png", "hall/c.png"]


def test_missing_input_directory_does_not_empty_collection_file(workspace):
    workspace.run_detect("--format=coco")
    shutil.rmtree("scans")
    assert workspace.run_detect("--format=coco") == 1
    assert len(read_coco_names()) == 3


def test_replaced_image_with_same_size_and_mtime_is_processed_again(workspace, monkeypatch):
    monkeypatch.setattr(journal, "TIMESTAMP_RESOLUTION_NS", -1)  # cache every hash
    image_path = Path("scans/d.tif")
    write_image(image_path, 3)
    stat = image_path.stat()
    workspace.run_detect()
    write_image(image_path, 5)
    os.utime(image_path, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert image_path.stat().st_size == stat.st_size
    assert workspace.run_detect() == 0
    assert workspace.detected_names == ["d.tif"]
    assert len(read_result("out/d.json").regions) == 3


def test_concurrent_run_is_refused(workspace, monkeypatch, capsys):
    def start_second_run(detector, jobs):
        assert workspace.run_detect("--format=coco", "--overwrite") == 1
        yield from run_jobs_sequentially(detector, jobs)

    monkeypatch.setattr(detect, "run_jobs_locally", start_second_run)
    assert workspace.run_detect("--format=coco") == 0
    assert "another run is writing to out" in capsys.readouterr().err
    assert len(read_coco_names()) == 3


def test_another_model_needs_overwrite(workspace, capsys):
    workspace.run_detect()
    Path("out/a.json").unlink()
    expected_outputs = read_outputs()
    assert workspace.run_detect(model="second") == 1
    assert re.search("detector='first@.*detector='second@", capsys.readouterr().err)
    Path("first/model.safetensors").write_text("retrained")
    assert workspace.run_detect() == 1
    assert read_outputs() == expected_outputs
    assert workspace.run_detect("--overwrite", model="second") == 0
    assert read_result("out/b.json").model == "second"


@pytest.mark.parametrize("option", ["--script=latin", "--layout=table"])
def test_another_script_or_layout_needs_overwrite(workspace, capsys, option):
    workspace.run_detect("--read")
    assert workspace.run_detect("--read", option) == 1
    name, value = option.removeprefix("--").split("=")
    assert f"{name}=None, but this run has {name}={value!r}" in capsys.readouterr().err
    assert workspace.run_detect("--read", option, "--overwrite") == 0
    assert len(workspace.detected_names) == 3


def test_unset_script_and_layout_keep_journal_keys():
    expected = "ModelSettings(detector='a', reader=None, enhancer=None, direction=None)"
    assert repr(ModelSettings("a")) == expected


def test_text_is_added_without_overwrite_but_never_dropped(workspace):
    workspace.run_detect()
    assert workspace.run_detect("--script=latin") == 0
    assert workspace.run_detect() == 1
    assert read_result("out/a.json").regions[0].text == "rex"


@pytest.mark.parametrize("name", ["a.json", "a.crops/0001.gt.txt", "coco.json"])
def test_edited_file_is_replaced_only_with_overwrite(workspace, capsys, name):
    options = ("--read", "--format=json", "--format=crops", "--format=coco")
    workspace.run_detect(*options)
    Path("out", name).write_text("corrected")
    assert workspace.run_detect(*options) == 0
    write_image("scans/a.png", 50)
    assert workspace.run_detect(*options) == 1
    assert "has been edited" in capsys.readouterr().err
    assert Path("out", name).read_text() == "corrected"
    assert workspace.run_detect(*options, "--overwrite") == 0
    workspace.run_detect(*options, out="clean")
    assert read_outputs() == read_outputs("clean")


def test_file_created_during_the_run_is_kept(workspace, monkeypatch):
    def create_file_and_run(detector, jobs):
        Path("out/b.json").write_text("notes")
        yield from run_jobs_sequentially(detector, jobs)

    monkeypatch.setattr(detect, "run_jobs_locally", create_file_and_run)
    assert workspace.run_detect() == 1
    assert read_outputs().keys() == {"a.json", "b.json", "hall/c.json"}
    assert Path("out/b.json").read_text() == "notes"


@pytest.mark.parametrize("format_name", ["json", "coco"])
@pytest.mark.parametrize("source", ["other", "out"])
def test_outputs_of_another_input_with_the_same_name_are_kept(workspace, format_name, source):
    workspace.run_detect(f"--format={format_name}")
    write_image(f"{source}/a.png", 50)
    expected_outputs = read_outputs()
    assert workspace.run_detect(f"--format={format_name}", source=source) == 1
    assert read_outputs() == expected_outputs


def test_moved_directories_remain_up_to_date(workspace, monkeypatch):
    workspace.run_detect("--format=json", "--format=coco")
    Path("moved").mkdir()
    for name in ("scans", "out", "first"):
        Path(name).rename(f"moved/{name}")
    monkeypatch.chdir("moved")
    assert workspace.run_detect("--format=json", "--format=coco") == 0
    assert workspace.detected_names == []


def test_encoding_error_fails_only_its_output(workspace, monkeypatch, capsys):
    encode_result = PerImageFormat.encode_result

    def encode_or_fail(output_format, result, *arguments):
        if (result.image, output_format.suffix) == ("a.png", ".csv"):
            raise EstampageError("cannot encode")
        return encode_result(output_format, result, *arguments)

    monkeypatch.setattr(PerImageFormat, "encode_result", encode_or_fail)
    assert workspace.run_detect("--format=csv", "--format=json") == 1
    assert "a.csv: cannot encode" in capsys.readouterr().err
    assert read_outputs().keys() == {"a.json", "b.json", "b.csv", "hall/c.json", "hall/c.csv"}


@pytest.mark.parametrize("out", ["out", "scans"])
def test_xml_names_its_image_without_directory(workspace, out):
    assert workspace.run_detect("--format=page", "--format=alto", "--format=json", out=out) == 0
    assert 'imageFilename="c.png"' in Path(out, "hall/c.page.xml").read_text()
    assert "<fileName>c.png<" in Path(out, "hall/c.alto.xml").read_text()
    assert read_result(Path(out, "hall/c.json")).image == "hall/c.png"


@pytest.mark.parametrize(("name", "page_count"), [("b.pdf", 1), ("b.pdf", 3), ("b.tif", 3)])
def test_document_gives_one_searchable_pdf(workspace, name, page_count):
    Path("books").mkdir()
    first_page, *other_pages = (Image.new("L", (40, 40), 3 * index) for index in range(page_count))
    first_page.save(f"books/{name}", save_all=True, append_images=other_pages)
    assert workspace.run_detect("--format=pdf", source="books") == 0
    assert read_outputs().keys() == {"b.pdf"}
    document = pdfium.PdfDocument(Path("out/b.pdf").read_bytes())
    texts = [page.get_textpage().get_text_range().strip() for page in document]
    assert texts == ["rex", "vox", "pax"][:page_count]

    Path("out/b.pdf").unlink()
    assert workspace.run_detect("--format=pdf", source="books") == 0
    assert workspace.detected_names == []
    assert read_outputs().keys() == {"b.pdf"}


def test_files_without_a_journal_are_kept_and_missing_ones_are_written(workspace):
    workspace.run_detect()
    shutil.rmtree(Path("out", journal.STATE_DIRECTORY))
    Path("out/a.json").write_text("corrected")
    expected_outputs = read_outputs()
    assert workspace.run_detect("--format=json", "--format=csv") == 1
    assert expected_outputs.items() < read_outputs().items()
    assert Path("out/a.csv").exists()


def test_interrupted_run_of_version_0_4_resumes(workspace):
    workspace.run_detect("--format=json", "--format=coco", out="clean")
    options = {
        **{"command": "detect", "inputs": ["scans"], "out": Path("out"), "level": None},
        **{"model": "first", "read": False, "read_with": None, "direction": None},
        **{"keywords": None, "enhance": False, "device": "auto", "format": ["json", "coco"]},
        **{"iiif_base": "https://example.org/iiif", "overlay": False, "overwrite": False},
        "ray": None,
    }
    job_key = hash_value((Path("scans/a.png"), "a.png"))[:16]
    result = encode_result(read_result("clean/a.json")).decode().strip()
    Path("out").mkdir()
    Path("out/a.json").write_text("corrected")
    Path("out/.0123456789abcdef.partial").write_text("{")
    journal_path = Path(f"out/.batch-{hash_value((Path.cwd(), options))[:16]}.jsonl")
    journal_path.write_text(f'\n{{"job":"{job_key}","result":{result}}}\n{{"job":"0')

    assert workspace.run_detect("--format=json", "--format=coco") == 0
    assert workspace.detected_names == ["b.png", "hall/c.png"]
    assert read_outputs() == read_outputs("clean") | {"a.json": b"corrected"}
