import pytest
from PIL import Image

from estampage import EstampageError
from estampage.datasets.label_set import read_labels


@pytest.mark.parametrize(
    ("row", "expected_text"),
    [
        ('a.png\t"Hôtel"', '"Hôtel"'),
        ('a.png\t"Hôtel, ""Nord"""', 'Hôtel, "Nord"'),
        ('"a.png"\t"Hôtel"', "Hôtel"),
        ('a.png\t"Oui", dit-il', '"Oui", dit-il'),
    ],
)
def test_tsv_quoting_is_removed_but_literal_quotes_are_kept(tmp_path, row, expected_text):
    Image.new("RGB", (40, 20)).save(tmp_path / "a.png")
    (tmp_path / "LABELS.TSV").write_text(row + "\r\n", encoding="utf-8")
    assert read_labels(tmp_path / "LABELS.TSV")[0].labels[0].text == expected_text


def test_header_and_empty_cells_are_skipped_and_extra_column_is_rejected(tmp_path):
    Image.new("RGB", (40, 20)).save(tmp_path / "a.png")
    path = tmp_path / "labels.tsv"
    path.write_text("File name\tText\t\n\t\t\na.png\troi\t\n")
    assert [image.labels[0].text for image in read_labels(path)] == ["roi"]
    path.write_text("a.png\troi\tchecked\n")
    with pytest.raises(EstampageError, match="line 1: expected a file name, a tab and a text"):
        read_labels(path)
