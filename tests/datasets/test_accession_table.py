import pytest

from estampage import EstampageError, Result
from estampage.datasets.accession_table import apply_accession_table
from estampage.results import PageResult


@pytest.fixture
def apply_table(tmp_path):
    def read_accessions(content, names=("east/a.jpg", "b.tif")):
        (tmp_path / "table.csv").write_bytes(content.encode())
        results = [Result(image=name, width=1, height=1, model="", regions=()) for name in names]
        pages = apply_accession_table(tmp_path / "table.csv", list(map(PageResult, results)))
        return [page.result.accession for page in pages]

    return read_accessions


@pytest.mark.parametrize(
    "content",
    [
        'image,accession\na.jpg,"1931,40"\nb.tif,007\n',
        "a.jpg\t1931,40\rb.tif\t007",
        "\ufeffsep=;\r\nFonds 3;;\r\n;;\r\nN° d'inventaire;Titre;Fichier\r\n"
        "1931,40;x;A.JPG\r\n007;;b\r\n",
        '文件名,藏品编号\nC:\\photos\\east\\a.jpg,"1931,40"\nwest/a.jpg,9\n'
        ' b.tif ,"=""007"""\nc.jpg,\n',
    ],
)
def test_table_is_read_as_saved(apply_table, content):
    assert apply_table(content) == ["1931,40", "007"]


def test_document_row_applies_to_pages_without_their_own(apply_table, caplog):
    names = ["a.pdf#page=1", "a.pdf#page=2", "b.jpg"]
    assert apply_table("a.pdf,A\na.pdf#page=2,B\nc.jpg,C", names) == ["A", "B", None]
    assert "rows whose image has no result: 1, such as c.jpg" in caplog.text
    assert "images without an accession number: 1, such as b.jpg" in caplog.text


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        ("b.jpg,1\n\nb.jpg,2", "line 3: b.jpg has the accession number '2', but '1' on line 1"),
        ("a.jpg,1", "line 1: several images are named a.jpg"),
        ("c.jpg,1", "names none of the images"),
        ("b.jpg,1,2", 'the headers "image" and "accession"'),
        ("image,accession\nb.jpg,1931,40", "line 2: it has more cells than the header"),
        ("image,accession\nb.jpg,1.93E+11", "line 2: a spreadsheet has converted"),
        ("image,accession,inv. no.\nb.jpg,1,2", "keep one for each meaning"),
    ],
)
def test_ambiguous_table_is_rejected(apply_table, content, expected_message):
    with pytest.raises(EstampageError, match=expected_message):
        apply_table(content, ["east/a.jpg", "west/a.jpg", "b.jpg"])
