import json
import os
import shutil
import sys

import pytest
import shapely
from PIL import Image

from estampage import EstampageError, Region, Result, export
from estampage.annotations import LabeledImage
from estampage.datasets.label_set import LabelSet, read_labels
from estampage.formats.coco import write_coco

BOX = [[10, 20], [50, 20], [50, 60], [10, 60]]
TEXT = '1,000 ans, "碑"'
PPOCR_SHAPES = json.dumps([{"transcription": TEXT, "points": BOX}], ensure_ascii=False)
XML_TEXT = TEXT.replace('"', "&quot;")
LABEL_FILES = {
    "coco": (
        "labels.json",
        json.dumps(
            {
                "images": [{"id": 1, "file_name": "hall\\a.png", "width": 100, "height": 80}],
                "annotations": [{"image_id": 1, "bbox": [10, 20, 40, 40], "text": TEXT}],
            },
            indent=1,
        ),
    ),
    "ppocrlabel": ("hall/Label.txt", f"\nhall/a.png\t{PPOCR_SHAPES}\n\n"),
    "icdar": ("gt/gt_a.txt", f"10,20,50,20,50,60,10,60,{TEXT}\n\n"),
    "yolo": ("labels/hall/a.txt", "0 0.3 0.5 0.4 0.5\n\n"),
    "labelme": (
        "hall/a.json",
        json.dumps(
            {
                "imagePath": "C:\\Users\\conservateur\\a.png",
                "imageWidth": 100,
                "imageHeight": 80,
                "shapes": [{"label": TEXT, "points": BOX[2::-2], "shape_type": "rectangle"}],
            },
            indent=1,
        ),
    ),
    "page": (
        "hall/page/a.xml",
        f"""<?xml version="1.0" encoding="UTF-8"?>
        <PcGts xmlns="http://schema.primaresearch.org/PAGE/gts/pagecontent/2013-07-15">
        <Page imageFilename="a.tif" imageWidth="100" imageHeight="80"><TextRegion><TextLine>
        <Coords points="10,20 50,20 50,60 10,60"/>
        <TextEquiv><Unicode>{XML_TEXT}</Unicode></TextEquiv>
        </TextLine></TextRegion></Page></PcGts>""",
    ),
    "alto": (
        "alto/a.xml",
        f"""<alto><Description><MeasurementUnit>mm10</MeasurementUnit></Description>
        <Layout><Page WIDTH="200" HEIGHT="160"><TextLine HPOS="20" VPOS="40" WIDTH="80" HEIGHT="80">
        <String CONTENT="1,000"/><SP/><String CONTENT="{XML_TEXT[6:]}"/></TextLine>
        </Page></Layout></alto>""",
    ),
}


def write_file(directory, name, content="", **options):
    path = directory / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content, **{"encoding": "utf-8", **options})
    return path


def write_image(directory, name, size=(100, 80)):
    path = directory / name
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", size).save(path)


@pytest.fixture
def dataset_directory(tmp_path):
    write_image(tmp_path, "hall/a.png")
    write_file(tmp_path, "README.txt", "Rubbings of the east hall, 1931")
    write_file(tmp_path, "classes.txt", "text")
    return tmp_path


@pytest.mark.parametrize("format_name", LABEL_FILES)
@pytest.mark.parametrize("options", [{}, {"encoding": "utf-8-sig", "newline": "\r\n"}])
def test_label_format_is_detected_in_directory(dataset_directory, format_name, options):
    label_path = write_file(dataset_directory, *LABEL_FILES[format_name], **options)
    label_set = LabelSet(dataset_directory)
    (image,) = label_set.read()
    assert label_set.label_files == {label_path: format_name}
    assert (image.path, image.scene, image.width) == (dataset_directory / "hall/a.png", "hall", 100)
    (label,) = image.labels
    assert label.polygon.round(3).tolist() == BOX
    assert label.text == (None if format_name == "yolo" else TEXT)


@pytest.mark.parametrize("format_name", LABEL_FILES)
def test_missing_image_error_includes_source_location(dataset_directory, format_name):
    label_path = write_file(dataset_directory, *LABEL_FILES[format_name])
    (dataset_directory / "hall/a.png").rename(dataset_directory / "hall/b.png")
    line_number = {"coco": 5, "ppocrlabel": 2, "labelme": 2, "page": 3}.get(format_name, 1)
    with pytest.raises(
        EstampageError, match=f"{label_path}, line {line_number}: the image .*a.* is missing"
    ):
        read_labels(dataset_directory)


@pytest.mark.parametrize("format_name", ["coco", "ppocrlabel", "icdar", "labelme", "page"])
def test_size_mismatch_error_includes_source_location(dataset_directory, format_name):
    label_path = write_file(dataset_directory, *LABEL_FILES[format_name])
    write_image(dataset_directory, "hall/a.png", (25, 20))
    with pytest.raises(EstampageError, match=rf"{label_path}, line \d: the upright image is 25x20"):
        read_labels(dataset_directory)


@pytest.mark.parametrize(
    ("line", "expected_text", "expected_ignored"),
    [
        ("10,20,50,20,50,60,10,60,###", None, True),
        ("10,20,50,20,50,60,10,60", None, False),
        ("10,20,50,20,50,60,10,60,1931", "1931", False),
        ("10,20,50,20,50,60,10,60,1,000,000", "1,000,000", False),
        ("10,20,50,20,50,60,10,60,Chinese,碑, 文", "碑, 文", False),
        ('10,20,50,20,50,60,10,60,0,"碑"', "碑", False),
        ('10,20,50,20,50,60,10,60,1,"碑"', "碑", True),
        ('10, 20, 50, 60, "a, \\"b\\""', 'a, "b"', False),
        ('10 20 50 60 "1 2 3 4"', "1 2 3 4", False),
        ("10,20,20,20,30,20,50,20,50,60,30,60,10,60,####7,1", "7,1", False),
        ("10,20,50,60,50,20,10,60,crossed", "crossed", False),
    ],
)
def test_icdar_variants_are_parsed(dataset_directory, line, expected_text, expected_ignored):
    write_file(dataset_directory, "gt_a.txt", line)
    (label,) = read_labels(dataset_directory)[0].labels
    assert shapely.Polygon(label.polygon).equals(shapely.Polygon(BOX))
    assert (label.text, label.ignored) == (expected_text, expected_ignored)


@pytest.mark.parametrize(
    ("format_name", "malformed_line"),
    [("icdar", "10,20,50,20,50,60,10,text"), ("yolo", "0 30 40 40 40"), ("ppocrlabel", "b.png")],
)
def test_malformed_line_error_includes_line_number(dataset_directory, format_name, malformed_line):
    name, content = LABEL_FILES[format_name]
    write_file(dataset_directory, name, f"{content.strip()}\n{malformed_line}")
    with pytest.raises(EstampageError, match=f"{name}, line 2: expected"):
        read_labels(dataset_directory)


def test_non_utf8_file_is_rejected_instead_of_skipped(dataset_directory):
    write_file(dataset_directory, *LABEL_FILES["icdar"], encoding="utf-16")
    with pytest.raises(EstampageError, match=r"gt_a\.txt: not UTF-8"):
        read_labels(dataset_directory)


def test_same_name_and_empty_label_files_match_images_by_split(tmp_path):
    for split_name in ("train", "val", "test"):
        write_image(tmp_path, f"images/{split_name}/1.png")
        write_file(
            tmp_path,
            f"labels/{split_name}/1.txt",
            "" if split_name == "val" else "0 .1 .1 .5 .1 .5 .6",
        )
    summaries = {
        (image.path.parent.name, image.split, image.scene, len(image.labels))
        for image in read_labels(tmp_path)
    }
    assert summaries == {
        ("train", "train", "unnamed", 1),
        ("val", "validation", "unnamed", 0),
        ("test", "test", "unnamed", 1),
    }


def test_toponym_starting_with_val_is_scene_not_split(tmp_path):
    write_image(tmp_path, "Val-d'Oise/a.png")
    write_file(tmp_path, *LABEL_FILES["icdar"])
    (image,) = read_labels(tmp_path)
    assert (image.scene, image.split) == ("Val-d'Oise", None)


def test_same_name_image_in_another_directory_is_not_matched(dataset_directory):
    write_image(dataset_directory, "yard/b.png")
    write_file(dataset_directory, "yard/a.txt", LABEL_FILES["yolo"][1])
    with pytest.raises(EstampageError, match="the image a is missing"):
        read_labels(dataset_directory)


def test_image_labeled_in_two_formats_requires_format_name(dataset_directory):
    for format_name in ("page", "alto"):
        write_file(dataset_directory, *LABEL_FILES[format_name])
    with pytest.raises(EstampageError, match="--label-format alto or page"):
        read_labels(dataset_directory)
    assert len(LabelSet(dataset_directory, "page").read()) == 1


@pytest.mark.parametrize(
    ("format_name", "name"),
    [
        ("json", "a.json"),
        ("coco", "coco.json"),
        ("page", "a.page.xml"),
        ("alto", "a.alto.xml"),
        ("ppocrlabel", "Label.txt"),
    ],
)
@pytest.mark.parametrize("level", ["line", "word", "character"])
def test_exported_results_are_read_as_labels(dataset_directory, format_name, name, level):
    region = Region(tuple(map(tuple, BOX)), 0.9, level, "left-to-right", "<碑>")
    result = Result(
        image="a.png", width=100, height=80, model="", regions=(region,), accession="1931.4"
    )
    export(
        result,
        dataset_directory / "hall" / name,
        format_name,
        image=dataset_directory / "hall/a.png",
    )
    shutil.move(dataset_directory / "hall", dataset_directory / "moved")
    (image,) = LabelSet(dataset_directory, level=level).read()
    assert [(label.polygon.tolist(), label.text) for label in image.labels] == [(BOX, "<碑>")]
    assert image.group == "1931.4"


def test_image_loaders_raise_only_for_damaged_image(dataset_directory):
    images = [
        {"id": image_id, "file_name": f"hall/{name}.png", "width": 100, "height": 80}
        for image_id, name in enumerate(["a", "damaged", "gone"])
    ]
    (dataset_directory / "set.json").write_text(json.dumps({"images": images, "annotations": []}))
    (dataset_directory / "hall/damaged.png").write_text("no image")
    loaders = LabelSet(dataset_directory / "set.json").get_image_loaders()
    assert list(loaders) == ["hall/a.png", "hall/damaged.png"]
    assert loaders["hall/a.png"]().width == 100
    with pytest.raises(EstampageError, match="not a readable"):
        loaders["hall/damaged.png"]()


@pytest.mark.parametrize(
    "content",
    [
        '"10","20","50","20","50","60","10","60","a"',
        "0.0e+00 3.0e-01 5.0e-01 4.0e-01 5.0E-01",
        "0,0.3,0.5,0.4,0.5,,",
        "0;0,3;0,5;0,4;0,5",
        '0,"0,3","0,5","0,4","0,5"',
        '"0 0.3 0.5 0.4 0.5"',
        'b.png\t"[{""points"": [[10, 20], [50, 60]]}]"\t',
    ],
)
def test_label_file_from_spreadsheet_or_numpy_is_read(tmp_path, content):
    write_image(tmp_path, "b.png")
    write_file(tmp_path, "b.txt", content)
    assert read_labels(tmp_path)[0].labels[0].polygon.round(3).tolist() == BOX


@pytest.mark.parametrize(
    ("name", "content"),
    [("gt/gt_b.txt", "x=10 y=20"), ("hall/b.txt", "龍門"), ("gt/gt_b.csv", "1,2,3,4,a")],
)
def test_unrecognized_file_of_unlabeled_image_is_reported(dataset_directory, name, content):
    write_file(dataset_directory, *LABEL_FILES["icdar"])
    write_file(dataset_directory, "hall/a.txt", "龍門")  # the transcription of a labeled image
    write_image(dataset_directory, "hall/b.png")
    assert len(read_labels(dataset_directory)) == 1
    write_file(dataset_directory, name, content)
    with pytest.raises(EstampageError, match=rf"{name}: named after the unlabeled image .*b\.png"):
        read_labels(dataset_directory)


@pytest.mark.parametrize("line", ["0 50 25 80 12", "0,50,25,80,12", "0 9 50 9 50 60 0 60 12"])
def test_yolo_in_pixels_is_not_read_as_icdar_by_default(dataset_directory, line):
    write_file(dataset_directory, "a.txt", line)
    with pytest.raises(EstampageError, match=r"YOLO in pixels.*--label-format icdar"):
        read_labels(dataset_directory)
    assert LabelSet(dataset_directory, "icdar").read()[0].labels[0].text == "12"


def test_yolo_line_with_empty_field_is_rejected(dataset_directory):
    write_file(dataset_directory, "a.txt", "0,.3,.5,.4,.5\n0,.1,,.5,.1,.5,.6,.1,.6")
    with pytest.raises(EstampageError, match="line 2: expected a class"):
        read_labels(dataset_directory)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems require Unicode file names")
@pytest.mark.parametrize("label_name", ["coco.json", "results/coco.json"])
def test_coco_export_matches_non_utf8_file_names(tmp_path, label_name):
    names = [os.fsdecode(name) for name in (b"all\xe9e/st\xe8le.png", b"cour/st\xe8le.png")]
    for name in names:
        write_image(tmp_path, name)
    images = [LabeledImage(tmp_path / name, 100, 80, (), "stone", "1") for name in names]
    write_coco(tmp_path / label_name, images, "line")
    assert [image.path for image in read_labels(tmp_path / label_name)] == [
        image.path for image in images
    ]


@pytest.mark.parametrize("image_directory", ["store", "links"])
def test_parent_references_are_resolved_through_a_linked_directory(tmp_path, image_directory):
    """`..` means the parent of the link's target or, if no image is there, of the link."""
    for name in ("store/sets/lines", "store/steles", "links/sets", "links/steles"):
        (tmp_path / name).mkdir(parents=True)
    image_path = tmp_path / image_directory / "steles" / "x.webp"
    Image.new("RGB", (40, 30)).save(image_path)
    (tmp_path / "store/sets/lines/Label.txt").write_text("../../steles/x.webp\t[]")
    (tmp_path / "links/sets/lines").symlink_to(tmp_path / "store/sets/lines")
    (image,) = read_labels(tmp_path / "links/sets/lines/Label.txt")
    assert (image.path, image.scene, image.group) == (image_path, "steles", "../../steles/x.webp")
