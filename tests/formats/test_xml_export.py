import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from estampage import Region
from estampage.formats.alto import read_alto
from estampage.formats.alto_writer import encode_alto
from estampage.formats.page_xml import encode_page_xml, read_page_xml
from estampage.results import DIRECTIONS, LEVELS, ROTATIONS

ENCODERS = {"page": encode_page_xml, "alto": encode_alto}
READERS = {"page": read_page_xml, "alto": read_alto}
SCHEMA_FILES = {"page": "pagecontent-2019-07-15.xsd", "alto": "alto-4-4.xsd"}


@pytest.fixture
def make_row(make_region, make_result):
    def make_row_result(level, texts):
        boxes = [(30 * index, 5, 30 * index + 25, 30) for index in range(len(texts))]
        return make_result(
            *(make_region(box, text, level=level) for box, text in zip(boxes, texts, strict=True))
        )

    return make_row_result


def encode_tree(format_name, result):
    return etree.fromstring(ENCODERS[format_name](result))


region_lists = st.sampled_from(LEVELS).flatmap(
    lambda level: st.lists(
        st.builds(
            Region,
            st.lists(st.tuples(*[st.integers(-40, 340)] * 2), min_size=3, max_size=7).map(tuple),
            st.floats(0, 1),
            st.just(level),
            st.sampled_from(DIRECTIONS),
            st.none() | st.text() | st.text("a永 \n"),
            st.none() | st.floats(0, 1),
            rotation=st.sampled_from(ROTATIONS),
        ),
        max_size=5,
    )
)


@pytest.fixture(scope="module")
def schemas(repository_root, require_available):
    directory = repository_root.parent / "shared" / "schemas"
    require_available(directory.is_dir(), "the PAGE and ALTO schemas are not in ../shared/schemas")

    class LocalSchemaResolver(etree.Resolver):
        def resolve(self, url, _, context):
            return self.resolve_filename(str(directory / url.rpartition("/")[2]), context)

    parser = etree.XMLParser()
    parser.resolvers.add(LocalSchemaResolver())
    return {
        format_name: etree.XMLSchema(etree.parse(directory / file_name, parser))
        for format_name, file_name in SCHEMA_FILES.items()
    }


@pytest.mark.parametrize("format_name", ENCODERS)
@settings(max_examples=60)
@given(regions=region_lists, name=st.text())
def test_xml_is_valid_for_any_result(schemas, make_result, format_name, regions, name):
    review = {"status": "checked", "image_sha256": "ab" * 32, "accepted_indices": (0, 2)}
    result = make_result(*regions, image=name, accession=name, **review)
    schemas[format_name].assertValid(encode_tree(format_name, result))


@pytest.mark.parametrize(
    ("format_name", "expected_url"),
    [
        ("page", "http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15/pagecontent.xsd"),
        ("alto", "http://www.loc.gov/standards/alto/v4/alto-4-4.xsd"),
    ],
)
def test_root_declares_schema_location(sample_result, format_name, expected_url):
    root = encode_tree(format_name, sample_result)
    location = root.get(f"{{{root.nsmap['xsi']}}}schemaLocation")
    assert location == f"{root.nsmap[None]} {expected_url}"


def test_page_xml_has_texts_directions_and_clipped_coordinates(sample_result, sample_texts):
    tree = encode_tree("page", sample_result)
    assert [element.text for element in tree.iterfind(".//{*}Unicode")] == sample_texts
    first_block = tree.find(".//{*}TextRegion")
    assert first_block.get("readingDirection") == "top-to-bottom"
    assert first_block.get("textLineOrder") == "right-to-left"
    assert tree.findall(".//{*}Coords")[-1].get("points") == "0,280 200,280 200,300 0,300"


@pytest.mark.parametrize(("rotation", "expected_angle"), [(90, "-90"), (180, "180"), (270, "90")])
def test_rotation_is_stored_counterclockwise(make_region, make_result, rotation, expected_angle):
    result = make_result(make_region((10, 10, 50, 50), "a", rotation=rotation))
    assert encode_tree("page", result).find(".//{*}TextRegion").get("orientation") == expected_angle
    assert encode_tree("alto", result).find(".//{*}TextBlock").get("ROTATION") == expected_angle


def test_alto_has_directions_and_reading_order(sample_result):
    tree = encode_tree("alto", sample_result)
    directions = [line.get("BASEDIRECTION") for line in tree.iterfind(".//{*}TextLine")]
    assert directions == ["ttb", "rtl", "ltr", "ltr", "ltr"]
    block_ids = [element.get("ID") for element in tree.iterfind(".//{*}TextBlock")]
    assert [element.get("REF") for element in tree.iterfind(".//{*}ElementRef")] == block_ids


@pytest.mark.parametrize(
    ("format_name", "text_path"),
    [("page", "x:Word/x:TextEquiv/x:Unicode/text()"), ("alto", "x:String/@CONTENT")],
)
@pytest.mark.parametrize(("level", "expected"), [("character", "永和九"), ("word", "永 和 九")])
def test_words_joined_by_spaces_give_line_text(make_row, format_name, text_path, level, expected):
    """eScriptorium's importer builds a line's text this way."""
    root = encode_tree(format_name, make_row(level, "永和九"))
    texts = root.xpath(f"//x:TextLine/{text_path}", namespaces={"x": root.nsmap[None]})
    assert " ".join(texts) == expected


def test_alto_word_boxes_follow_alignment(make_region, make_result):
    region = make_region((50, 10, 150, 40), "WM illicit")
    result = make_result(region.attach_alignment(((0.05, 0.5), (0.6, 0.9))))
    line = encode_tree("alto", result).find(".//{*}TextLine")
    assert [etree.QName(child).localname for child in line] == ["Shape", "String", "SP", "String"]
    assert [
        [string.get(name) for name in ("CONTENT", "HPOS", "VPOS", "WIDTH", "HEIGHT")]
        for string in line.iterfind("{*}String")
    ] == [["WM", "55", "10", "45", "30"], ["illicit", "110", "10", "30", "30"]]


@pytest.mark.parametrize("format_name", ENCODERS)
@pytest.mark.parametrize(
    ("level", "texts"),
    [
        ("line", ["永和九年", "=1+1", '<b>été & "co"</b>']),
        ("word", ["Grand", "Hotel"]),
        ("word", ["Hotel"]),
        ("word", [None]),
        ("character", ["永", "rn", "永"]),
        ("character", [None, None]),
    ],
)
def test_export_is_readable_as_labels(tmp_path, make_row, format_name, level, texts):
    result = make_row(level, texts)
    path = tmp_path / "a.xml"
    path.write_bytes(ENCODERS[format_name](result))
    (record,) = READERS[format_name](path, result.regions[0].level)
    assert [(label.polygon.tolist(), label.text, label.ignored) for label in record.labels] == [
        (region.points.tolist(), region.text, False) for region in result.regions
    ]
