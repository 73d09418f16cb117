import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from estampage import EstampageError
from estampage.formats.icdar import read_icdar

QUAD = "10,10,90,10,90,22,10,22"
HEXAGON = "10,25,50,24,90,25,90,35,50,35,20,32"


def read_content(tmp_path, content):
    (tmp_path / "gt_a.txt").write_text(content, encoding="utf-8")
    return read_icdar(tmp_path / "gt_a.txt", "line")[0].labels


@pytest.mark.parametrize(
    ("content", "expected_coordinates", "expected_text"),
    [
        (f"{QUAD},1 2 3 4 5 6", QUAD, "1 2 3 4 5 6"),
        (f"{QUAD},12 rue Neuve", QUAD, "12 rue Neuve"),
        (f"{QUAD},1,500", QUAD, "1,500"),
        (f"{QUAD},1e5", QUAD, "1e5"),
        (f"{QUAD},007", QUAD, "007"),
        (f"{QUAD}\t1,2", QUAD, "1,2"),
        (f"{HEXAGON},hexagon", HEXAGON, "hexagon"),
        (f"{HEXAGON}\thexagon", HEXAGON, "hexagon"),
        (f"{HEXAGON},###", HEXAGON, None),
        (f'{HEXAGON},""', HEXAGON, None),
        (f'{QUAD},"1,2,3,4,5,6"', QUAD, "1,2,3,4,5,6"),
        (f'"{QUAD},a ""b"""', QUAD, 'a "b"'),
        (f"x1,y1,x2,y2,x3,y3,x4,y4,text\n,,,\n{QUAD},a,,", QUAD, "a"),
        ("1.0e+01,10,90,10,90,22,10,2.2e+01,a", QUAD, "a"),
        ("10,5;10;90;10;90;22;10;22;a, b", "10.5,10,90,10,90,22,10,22", "a, b"),
    ],
)
def test_coordinates_are_separated_from_text(
    tmp_path, content, expected_coordinates, expected_text
):
    (label,) = read_content(tmp_path, content)
    assert label.polygon.ravel().tolist() == list(map(float, expected_coordinates.split(",")))
    assert label.text == expected_text


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        (HEXAGON, "may be a polygon of 6 points"),
        (f"{HEXAGON},1931", "may be a polygon of 6 points"),
        (f"{QUAD},500,600,700,800,900,950", "may be a polygon of 7 points"),
        ("10,10 90,10 90,22 10,22 a", "decimal number or an x,y pair"),
        ("10;10;1.050;10;1.050;22;10;22;a", "thousands or a decimal"),
        ("10\t10\t1,050\t10\t1,050\t22\t10\t22\ta", "thousands or a decimal"),
        (f"{QUAD},a\tnote", "several fields"),
        (".1,.1,.9,.1,.9,.2,.1,.2,a", "in pixels"),
    ],
)
def test_ambiguous_line_is_rejected(tmp_path, content, expected_message):
    with pytest.raises(EstampageError, match=f"line 1: .*{expected_message}"):
        read_content(tmp_path, content)


@pytest.mark.parametrize(
    ("fields", "expected_texts", "expected_warning"),
    [
        (["a,", "b,,", "###,"], ["a", "b", None], False),
        (['"a,"', '"b",'], ["a,", "b"], False),
        (["a,"], ["a"], True),
        (["a,", "b,c"], ["a", "b,c"], True),
        (["a,", "b"], ["a,", "b"], True),
    ],
)
def test_trailing_comma_is_padding_or_is_logged(
    tmp_path, caplog, fields, expected_texts, expected_warning
):
    labels = read_content(tmp_path, "".join(f"{QUAD},{field}\n" for field in fields))
    assert [label.text for label in labels] == expected_texts
    assert ("line 1: the trailing ','" in caplog.text) == expected_warning


@given(
    st.lists(st.text('a碑 10,;".', min_size=1).map(str.strip).filter(bool), min_size=1, max_size=4),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
)
def test_spreadsheet_export_round_trips(tmp_path_factory, texts, delimiter, quoting):
    path = tmp_path_factory.mktemp("icdar") / "gt_a.txt"
    coordinates = list(map(int, QUAD.split(",")))
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, delimiter=delimiter, quoting=quoting)
        writer.writerows([*coordinates, text] for text in texts)
    labels = read_icdar(path, "line")[0].labels
    assert [(label.polygon.ravel().tolist(), label.text) for label in labels] == [
        (coordinates, text) for text in texts
    ]
