import numpy as np
import pytest

from estampage import EstampageError
from estampage.formats.alto import read_alto
from estampage.formats.page_xml import read_page_xml

BOX = 'HPOS="10" VPOS="20" WIDTH="80" HEIGHT="20"'
SHAPE = '<Shape><Polygon POINTS="10 20 90 20 90 40 10 40"/></Shape>'
PAGE_LINE = '<TextLine><Coords points="10,20 90,20 90,40 10,40"/></TextLine>'


@pytest.fixture
def read_lines(tmp_path):
    def read_labels(format_name, lines, level="line"):
        root_tag, read = {"page": ("PcGts", read_page_xml), "alto": ("alto", read_alto)}[
            format_name
        ]
        path = tmp_path / "a.xml"
        path.write_text(f"<{root_tag}><Page>{lines}</Page></{root_tag}>", encoding="utf-8")
        return read(path, level)[0].labels

    return read_labels


def make_alto_line(*texts, string_shape=""):
    strings = "".join(f'<String CONTENT="{text}" {BOX}>{string_shape}</String>' for text in texts)
    return f"<TextLine {BOX}>{SHAPE}{strings}</TextLine>"


@pytest.mark.parametrize(
    ("format_name", "lines"),
    [
        ("page", PAGE_LINE + '<TextLine><Baseline points="10,65 90,67"/></TextLine>'),
        (
            "page",
            PAGE_LINE + '<TextLine><Coords points=""/><Baseline points="10,65 90,67"/></TextLine>',
        ),
        ("alto", make_alto_line("a") + '<TextLine BASELINE="10 65 90 67"/>'),
        (
            "alto",
            make_alto_line("a")
            + '<TextLine BASELINE="10 65 90 67" HPOS="10" VPOS="65" WIDTH="80" HEIGHT="2"/>',
        ),
    ],
)
def test_line_with_only_baseline_is_ignored_region(read_lines, format_name, lines):
    complete_label, ignored_label = read_lines(format_name, lines + "<TextLine/>")
    assert (complete_label.ignored, ignored_label.ignored) == (False, True)
    assert np.sort(ignored_label.polygon[:, 1]).tolist() == [50, 52, 70, 72]


@pytest.mark.parametrize("format_name", ["page", "alto"])
def test_page_without_any_coordinates_is_rejected(read_lines, format_name):
    with pytest.raises(EstampageError, match="no TextLine has a polygon or a baseline"):
        read_lines(format_name, "<TextLine/>")


@pytest.mark.parametrize("level", ["word", "character"])
@pytest.mark.parametrize(
    ("format_name", "line"),
    [
        ("page", PAGE_LINE),
        ("alto", make_alto_line("au nom du roi")),
        ("alto", make_alto_line("永和九年")),
        ("alto", make_alto_line("")),
        ("alto", make_alto_line("au nom du roi", string_shape=SHAPE)),  # as 0.4.1 writes a line
    ],
)
def test_page_of_unsegmented_lines_is_rejected(read_lines, format_name, line, level):
    assert len(read_lines(format_name, 2 * line)) == 2
    with pytest.raises(EstampageError, match=f"no {level} boxes; read it with --level line"):
        read_lines(format_name, 2 * line, level)


def test_unsegmented_line_among_words_is_ignored_region(read_lines):
    lines = make_alto_line("au", "nom") + make_alto_line("du roi") + make_alto_line("Amen")
    labels = read_lines("alto", lines, "word")
    assert [label.text for label in labels] == ["au", "nom", None, "Amen"]
    assert [label.ignored for label in labels] == [False, False, True, False]


def test_strings_are_characters_only_if_most_have_length_one(read_lines):
    labels = read_lines("alto", make_alto_line("永", "rn", "和", string_shape=SHAPE), "character")
    assert [label.text for label in labels] == ["永", "rn", "和"]
    with pytest.raises(EstampageError, match="no character boxes"):
        read_lines("alto", make_alto_line("au", "nom"), "character")


@pytest.mark.parametrize("format_name", ["page", "alto"])
def test_deeply_nested_xml_is_rejected(read_lines, format_name):
    with pytest.raises(EstampageError, match=r"a\.xml: elements are nested more than 256 deep"):
        read_lines(format_name, f"<TextLine>{'<Word>' * 5000}{'</Word>' * 5000}</TextLine>")
