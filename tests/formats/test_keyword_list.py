import pytest

from estampage import EstampageError, read_keywords


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "龍門\nSaint Denis\n"),
        ("a.txt", "\ufeff 龍門 \r\n\r\nSaint Denis"),
        ("a.txt", "龍門、Saint Denis,"),
        ("a.csv", "龍門,Saint Denis"),
        ("a.csv", '龍門,,\r\n"Saint Denis",,\r\n,,\r\n'),
        ("a.CSV", '\ufeffkind,Keyword\nplace,龍門\n"a, b",Saint Denis\nshort\n'),
        ("a.csv", "sep=;\nMot-clé;note\n龍門;1,5\nSaint Denis;\n"),
        ("a.csv", "Our list\n\nterm;note\n龍門;\nSaint Denis;x\n"),
        ("a.txt", '"龍門"\n“Saint Denis”'),
        ("a.txt", "「龍門」、« Saint Denis »"),
        ("a.txt", '["龍門", "Saint Denis"]'),
        ("a.txt", "1. 龍門\n2) 'Saint Denis'"),
        ("a.txt", "一、龍門\n二、Saint Denis"),
        ("a.txt", "7.\t龍門\n8\tSaint Denis"),
        ("a.txt", "1、龍門 \uff1b2、Saint Denis"),
        ("a.txt", "# Sites\nKeywords:\n\uf0b7\t龍門\nTowns:\n  - **Saint Denis**"),
        ("a.txt", "Keywords: 龍門, Saint Denis"),
        ("a.txt", "note\tkeyword\ncave\t龍門\n\tSaint Denis"),
        ("a.csv", '# Exported\nOur list\nKeywords\n• 龍門\n"""Saint Denis"""'),
        ("a.tsv", "关键词\t类别\n龍門\t地\nSaint Denis\t地\n"),
    ],
)
def test_read_keywords_parses_text_and_table_layouts(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    assert list(read_keywords(tmp_path / name).patterns) == ["龍門", "Saint Denis"]


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        ("龍門".encode("gbk"), "save it as UTF-8"),
        ("sale".encode("utf-16"), "save it as UTF-8"),
        ("sale".encode("utf-16-le"), "save it as UTF-8"),
        (b"a,b\nc,d\n", "several columns"),
        (b"a,b\nc,mot\nd,e\n", "several columns"),
        (b"keyword,keywords\na,b\n", "several keyword columns"),
        (b"keyword\nParis, France\n", "more cells than the header"),
        (b"roi\n14. Juli\n", "may be list numbering"),
        (b'"sale\nprice\n', "unexpected end"),
        (b"\n \n", "no keywords"),
        (b"a\n" * 600_000, "at most"),
    ],
    ids=range(11),
)
def test_invalid_or_ambiguous_list_is_rejected(tmp_path, content, expected_message):
    (tmp_path / "a.csv").write_bytes(content)
    with pytest.raises(EstampageError, match=rf"a\.csv: .*{expected_message}"):
        read_keywords(tmp_path / "a.csv")


@pytest.mark.parametrize(
    ("name", "content", "expected_keywords"),
    [
        ("a.csv", "Dieu,mot,roi,abbaye", ["Dieu", "mot", "roi", "abbaye"]),
        ("a.txt", "mot\nroi", ["mot", "roi"]),
        ("a.txt", '"Paris, France"; "14. Juli"', ["Paris, France", "14. Juli"]),
        ("a.txt", "l'an, d'or\n'tis\nJ. Dupont", ["l'an", "d'or", "'tis", "J. Dupont"]),
        ("a.txt", "1931\n3.14\n12 rue\n一、二", ["1931", "3.14", "12 rue", "一", "二"]),
    ],
)
def test_keywords_that_resemble_markup_are_kept(tmp_path, name, content, expected_keywords):
    (tmp_path / name).write_bytes(content.encode())
    assert list(read_keywords(tmp_path / name).patterns) == expected_keywords


@pytest.mark.parametrize(("name", "content"), [("a.csv", "mot\nroi"), ("a.txt", "1. roi")])
def test_ambiguous_header_or_number_is_logged(tmp_path, caplog, name, content):
    (tmp_path / name).write_bytes(content.encode())
    assert list(read_keywords(tmp_path / name).patterns) == ["roi"]
    assert "is read as" in caplog.text


@pytest.mark.parametrize(
    ("content", "is_logged"),
    [
        ("Abbey charters\n\nroi\nabbaye\n", True),
        ("Abbey charters,\r\n,\r\nroi,\r\nabbaye,\r\n", True),
        ("# Abbey charters\n\nroi\nabbaye\n", False),
        ("Abbey charters\n\nkeyword\nroi\n", False),
        ("Dieu\n\nroi\n\nabbaye\n", False),
    ],
)
def test_possible_title_is_logged_if_it_becomes_a_keyword(tmp_path, caplog, content, is_logged):
    (tmp_path / "list.csv").write_text(content)
    read_keywords(tmp_path / "list.csv")
    assert ("if it is a title" in caplog.text) == is_logged
