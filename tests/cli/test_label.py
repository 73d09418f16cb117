import shutil

import numpy as np
from PIL import Image

import estampage
from estampage.annotations import Label, LabeledImage
from estampage.cli import main
from estampage.datasets.label_set import read_labels
from estampage.formats.coco import write_coco
from estampage.geometry import box_to_polygon


def test_reader_fills_in_missing_texts(render_text, tmp_path, capsys):
    image, polygons = render_text(
        ("山水天地", 300, 90, "top-to-bottom"), ("日月", 200, 90, "top-to-bottom")
    )
    Image.fromarray(image).save(tmp_path / "a.png")
    labels = tuple(map(Label, polygons, (None, "日月")))
    input_image = LabeledImage(tmp_path / "a.png", 640, 480, labels, "", "a")
    write_coco(tmp_path / "in.json", [input_image], "line")
    options = "--read-with=attention-reader", f"--out={tmp_path}/out.json"
    assert main(["label", str(tmp_path / "in.json"), *options]) == 0
    (output_image,) = read_labels(tmp_path / "out.json")
    assert [label.text for label in output_image.labels] == ["山水天地", "日月"]
    assert "texts: 1. Kept as they were: 1." in capsys.readouterr().out


def test_image_directory_gets_pseudo_labels_in_new_file(tmp_path, stele_path):
    (tmp_path / "photos").mkdir()
    shutil.copy(stele_path, tmp_path / "photos")
    output_path = tmp_path / "labels" / "train.json"
    arguments = ["label", str(tmp_path / "photos"), "--model=yolo-acd", f"--out={output_path}"]
    assert main(arguments) == 0
    (image,) = read_labels(output_path)
    assert (image.scene, image.level, image.path.is_file()) == ("model-labelled", "character", True)
    assert not all(label.ignored for label in image.labels)
    assert main(arguments) == 1


def test_transcribed_lines_are_split_into_words_or_ignored(tmp_path, stele_path):
    image_path = stele_path.with_name("manuscript.jpg")
    result = estampage.load(level="word").detect(image_path)
    first_word, second_word = (region.points for region in result.regions[:2])
    min_xy = np.minimum(first_word[0], second_word[0])
    max_xy = np.maximum(first_word[2], second_word[2])
    text = " ".join("n" * int(np.ptp(word[:, 0]) / 10) for word in (first_word, second_word))
    lines = (
        Label(box_to_polygon(*min_xy, *max_xy), text),
        Label(box_to_polygon(0, 0, 90, 4), "rien"),
    )
    page = LabeledImage(image_path, result.width, result.height, lines, "letter", "writer-1")
    write_coco(tmp_path / "lines.json", [page], "line")
    options = "--model=yolo-manuscript", f"--out={tmp_path}/words.json"
    assert main(["label", str(tmp_path / "lines.json"), *options]) == 0
    (output_page,) = read_labels(tmp_path / "words.json")
    assert output_page.group == "writer-1"
    assert [label.text for label in output_page.labels if not label.ignored] == text.split()
    assert [label.text for label in output_page.labels if label.ignored] == ["rien"]
