import ntpath
from pathlib import PureWindowsPath
from types import SimpleNamespace

import pytest

from estampage import EstampageError, files


@pytest.mark.parametrize(
    ("directory", "expected_name"), [("D:/out", "../scans/a.jpg"), ("C:/out", "D:/scans/a.jpg")]
)
def test_relative_name_is_absolute_only_across_windows_drives(
    monkeypatch, directory, expected_name
):
    monkeypatch.setattr(files, "os", SimpleNamespace(path=ntpath, fsencode=str.encode))
    image_path = PureWindowsPath("D:/scans/a.jpg")
    assert files.get_relative_name(image_path, PureWindowsPath(directory)) == expected_name


def test_text_that_is_not_utf8_is_reported_with_its_line(tmp_path):
    (tmp_path / "keywords.txt").write_bytes("roi\nstèle".encode("latin-1"))
    with pytest.raises(EstampageError, match=r"not UTF-8 \(line 2\)"):
        files.read_text(tmp_path / "keywords.txt")
