import io
import os
from pathlib import Path

import docx
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from estampage import UNREADABLE
from estampage.formats.catalog_sheet import encode_catalog_sheet
from estampage.formats.docx import encode_docx
from estampage.formats.page_groups import PageGroup, group_by_book, group_by_object
from estampage.formats.tei import NAMESPACE, encode_epidoc, encode_tei
from estampage.results import DIRECTIONS, LEVELS, ROTATIONS, PageResult

SCHEMA_FILES = {encode_tei: "tei_all.rng", encode_epidoc: "tei-epidoc.rng"}


def make_group(*results, accession=None):
    return PageGroup([PageResult(result) for result in results], accession)


def select_nodes(root, path):
    return root.xpath(path, namespaces={"t": NAMESPACE})


@pytest.fixture(scope="module")
def tei_schemas():
    """Compiling tei_all.rng takes ten seconds, so validation is opt-in."""
    directory = os.environ.get("ESTAMPAGE_TEI_SCHEMAS")
    if not directory:
        return None
    return {
        encode: etree.RelaxNG(etree.parse(Path(directory, file_name)))
        for encode, file_name in SCHEMA_FILES.items()
    }


@pytest.mark.parametrize("encode", SCHEMA_FILES)
@settings(max_examples=25)
@given(data=st.data(), level=st.sampled_from(LEVELS), accession=st.none() | st.text(min_size=1))
def test_tei_links_resolve_and_schema_accepts_it(
    tei_schemas, make_region, make_result, encode, data, level, accession
):
    regions = st.builds(
        make_region,
        st.tuples(*[st.integers(-40, 340)] * 4),
        st.text() | st.text(f"a永 {UNREADABLE}"),
        st.sampled_from(DIRECTIONS),
        st.just(level),
        rotation=st.sampled_from(ROTATIONS),
    )
    pages = data.draw(
        st.lists(st.tuples(st.lists(regions, max_size=4), st.text()), min_size=1, max_size=3)
    )
    results = [make_result(*regions, image=name) for regions, name in pages]
    root = etree.fromstring(encode(make_group(*results, accession=accession)))
    assert {link[1:] for link in select_nodes(root, "//@facs")} == set(
        select_nodes(root, "//@xml:id")
    )
    zones = select_nodes(root, f"//t:zone[@type='{level}']")
    assert len(zones) == sum(len(result.regions) for result in results)
    if tei_schemas:
        tei_schemas[encode].assertValid(root)


@pytest.mark.parametrize("encode", SCHEMA_FILES)
def test_tei_line_has_text_and_zone(sample_result, sample_texts, encode):
    root = etree.fromstring(encode(make_group(sample_result, accession="1931.40")))
    line_breaks = select_nodes(root, "//t:lb")
    assert [(element.tail or "").strip() for element in line_breaks] == [*sample_texts[:-1], ""]
    assert [element.get("n") for element in line_breaks] == list("12345")
    assert line_breaks[-1].getnext().get("extent") == "unknown"
    (zone,) = select_nodes(root, f"//t:zone[@xml:id='{line_breaks[0].get('facs')[1:]}']")
    assert zone.get("points") == "150,20 190,20 190,220 150,220"
    assert line_breaks[0].getparent().get("style") == "writing-mode: vertical-rl"
    assert select_nodes(root, "//t:msIdentifier/t:idno/text()") == ["1931.40"]


@pytest.mark.parametrize(("level", "expected"), [("character", "永和ab"), ("word", "永 和 ab")])
def test_tei_adds_no_whitespace_within_a_line(make_region, make_result, level, expected):
    texts = ["永", "和", f"a{UNREADABLE * 2}b"]
    regions = [
        make_region((30 * index, 5, 30 * index + 25, 30), text, level=level)
        for index, text in enumerate(texts)
    ]
    root = etree.fromstring(encode_tei(make_group(make_result(*regions))))
    assert select_nodes(root, "string(//t:ab)").strip() == expected
    assert select_nodes(root, "//t:gap/@quantity") == ["2"]


def test_docx_has_a_page_per_image(make_region, make_result):
    texts = {0: "=1+1", 25: '<b>été & "co"</b>', 250: "永和九年"}
    regions = [make_region((0, top, 99, top + 20), text) for top, text in texts.items()]
    second_result = make_result(make_region((0, 0, 99, 20), "a\0b"), image="b.jpg")
    content = encode_docx(make_group(make_result(*regions), second_result, accession="E.7"))
    document = docx.Document(io.BytesIO(content))
    paragraphs = document.paragraphs
    assert [paragraph.text for paragraph in paragraphs] == [
        *("E.7", "=a<b>.jpg", '=1+1\n<b>été & "co"</b>', "永和九年"),
        *("b.jpg", f"a{UNREADABLE}b", ""),
    ]
    assert [item.text for item in paragraphs if item.paragraph_format.page_break_before] == [
        "b.jpg"
    ]
    assert document.core_properties.title == "E.7"


def read_catalog_rows(*results):
    content = encode_catalog_sheet([PageResult(result) for result in results])
    return list(openpyxl.load_workbook(io.BytesIO(content)).active.iter_rows(min_row=2))


def test_catalog_has_a_row_per_object(make_region, make_result):
    box = (0, 0, 99, 20)
    front = make_region(box, "abc", confidence=0.1)
    rows = read_catalog_rows(
        make_result(front, image="a.jpg", accession="7", status="checked", accepted_indices=(0,)),
        make_result(make_region(box), image="b.jpg"),
        make_result(make_region(box, "d", confidence=0.6), image="c.jpg", accession="7"),
    )
    assert [[cell.value for cell in row] for row in rows] == [
        ["7", "a.jpg … c.jpg", 2, 1, "in-progress", 0.9, "abc\n\nd"],
        [None, "b.jpg", 1, 0, "new", None, None],
    ]


@pytest.mark.parametrize("text", ["=1+1", "1931.40", "007", "1-2", "http://a.b", "<r><t>a</t></r>"])
def test_catalog_text_stays_text(make_region, make_result, text):
    (row,) = read_catalog_rows(make_result(make_region((0, 0, 9, 9), text), accession=text))
    assert [(cell.value, cell.data_type) for cell in (row[0], row[-1])] == [(text, "s")] * 2


def test_catalog_continues_long_text_in_further_columns(make_region, make_result):
    text = "𠮷" * 40_000
    (row,) = read_catalog_rows(make_result(make_region((0, 0, 9, 9), text)))
    parts = [cell.value for cell in row[6:]]
    assert "".join(parts) == text
    assert max(len(part.encode("utf-16-le")) // 2 for part in parts) <= 32_767


@pytest.mark.parametrize(
    ("group_pages", "expected_groups"),
    [
        (group_by_book, [("collection", 2), ("v1", 2), ("A", 3), ("c.pdf", 1), ("B", 1), ("C", 1)]),
        (
            group_by_object,
            [
                *(("a.jpg", 1), ("b.jpg", 1), ("1.jpg", 1), ("2.jpg", 1)),
                *(("A", 3), ("c.pdf", 1), ("B", 1), ("C", 1)),
            ],
        ),
    ],
)
def test_pages_are_grouped_by_accession_then_source(make_result, group_pages, expected_groups):
    accessions = dict.fromkeys(["a.jpg", "b.jpg", "v1/1.jpg", "v1/2.jpg", "b.pdf#page=1"])
    accessions |= {"b.pdf#page=2": "A", "cover.jpg": "A"}
    accessions |= {"c.pdf#page=1": None, "c.pdf#page=2": "B", "c.pdf#page=3": "C"}
    pages = [
        PageResult(make_result(image=name, accession=value)) for name, value in accessions.items()
    ]
    assert [(group.title, len(group.pages)) for group in group_pages(pages)] == expected_groups
