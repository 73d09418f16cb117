# ruff: noqa: RUF001

import pytest
from PIL import Image

from estampage import EstampageError
from estampage.datasets.label_set import read_labels


def write_line(directory, image_name, content):
    Image.new("L", (120, 20)).save(directory / image_name)
    (directory / f"{image_name.partition('.')[0]}.gt.txt").write_bytes(content)


def test_transcriptions_are_paired_with_their_images(tmp_path):
    write_line(tmp_path, "a.png", "\ufeffle ſieur\r\n".encode())
    write_line(tmp_path, "b.bin.png", b"du Roi")
    write_line(tmp_path, "c.tif", b"1,2,3,4,5,6,7,8,9")  # also a valid ICDAR line
    write_line(tmp_path, "d.png", b"\n")
    images = read_labels(tmp_path)
    assert {image.path.name: image.labels[0].text for image in images} == {
        "a.png": "le ſieur",
        "b.bin.png": "du Roi",
        "c.tif": "1,2,3,4,5,6,7,8,9",
        "d.png": None,
    }
    assert images[0].labels[0].polygon.max(axis=0).tolist() == [120, 20]


def test_icdar_file_with_same_suffix_stays_icdar(tmp_path):
    write_line(tmp_path, "a.png", b"1,1,50,1,50,9,1,9,Roi")
    assert read_labels(tmp_path)[0].labels[0].text == "Roi"


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [(b"one\ntwo", "got 2 lines"), ("été".encode("latin-1"), "not UTF-8")],
)
def test_invalid_transcription_is_reported(tmp_path, content, expected_message):
    write_line(tmp_path, "a.png", content)
    with pytest.raises(EstampageError, match=rf"a\.gt\.txt: .*{expected_message}"):
        read_labels(tmp_path)
