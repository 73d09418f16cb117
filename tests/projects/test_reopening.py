import hashlib
import json
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from estampage import UNREADABLE, EstampageError, Region, Result, export
from estampage.formats.registry import EXPORT_FORMATS
from estampage.projects.reopening import (
    ImageCandidate,
    ImageMatcher,
    convert_annotation,
    read_annotations,
)
from estampage.results import DIRECTIONS, LEVELS, REVIEW_STATUSES, ROTATIONS

REOPENABLE_FORMATS = [name for name, item in EXPORT_FORMATS.items() if item.can_reopen]
BOX = ((10, 10), (90, 10), (90, 30), (10, 30))


def make_image(image_id, name="IMG_0001.jpg"):
    return ImageCandidate(image_id, name, hashlib.sha256(image_id.encode()).hexdigest(), (200, 300))


IMAGE = make_image("first")


def make_result(*regions, image=IMAGE.name, **fields):
    regions = regions or (Region(BOX, 1, "line", "left-to-right", "a"),)
    return Result(image=image, width=200, height=300, model="", regions=regions, **fields)


def export_and_read(result, format_name, level="line"):
    output_format = EXPORT_FORMATS[format_name]
    file_name = getattr(output_format, "file_name", None) or f"a{output_format.suffix}"
    with TemporaryDirectory() as directory:
        export(result, Path(directory, file_name), format_name)
        (annotation,) = read_annotations(Path(directory, file_name), level)
    return annotation


@st.composite
def generate_polygons(draw):
    left, top = draw(st.integers(0, 150)), draw(st.integers(0, 8)) * 30
    right, bottom = left + draw(st.integers(10, 50)), top + draw(st.integers(10, 60))
    peak = [(left + 3, top)] if draw(st.booleans()) else []
    return ((left, top + 2), *peak, (right, top + 1), (right, bottom), (left, bottom))


@st.composite
def generate_results(draw):
    texts = st.sampled_from([None, "", UNREADABLE, "*", "###", "TEMPORARY", "au nom", "永和 九年"])
    texts |= st.text(f'aé永𠮷<&"\\, \u3000{UNREADABLE}', max_size=6)
    regions = st.builds(
        Region,
        generate_polygons(),
        st.just(1.0),
        st.just(draw(st.sampled_from(LEVELS))),
        st.sampled_from(["left-to-right", *DIRECTIONS]),
        texts,
        st.sampled_from([None, 0.0, 0.25]),
        rotation=st.sampled_from([0, 0, *ROTATIONS]),
    )
    regions = [
        replace(region, confidence=None) if region.text is None else region
        for region in draw(st.lists(regions, min_size=1, max_size=6))
    ]
    accepted_regions = draw(st.sets(st.sampled_from(regions)))
    return make_result(
        *regions,
        accession=draw(st.sampled_from([None, "1931.40", "E <7>"])),
        status=draw(st.sampled_from([None, *REVIEW_STATUSES])),
        image_sha256=IMAGE.sha256,
        accepted_indices=tuple(i for i, region in enumerate(regions) if region in accepted_regions),
    )


@pytest.mark.parametrize("format_name", REOPENABLE_FORMATS)
@settings(max_examples=40)
@given(result=generate_results(), default_level=st.sampled_from(LEVELS))
def test_export_reopens_unchanged(format_name, result, default_level):
    annotation = export_and_read(result, format_name, default_level)
    assert convert_annotation(annotation, IMAGE, default_level) == result


@pytest.mark.parametrize("format_name", ["iiif", "csv", "text", "tei", "epidoc", "docx", "catalog"])
def test_other_formats_are_refused(format_name):
    assert not EXPORT_FORMATS[format_name].can_reopen
    with pytest.raises(EstampageError, match="cannot be reopened"):
        export_and_read(make_result(), format_name)


@pytest.mark.parametrize("format_name", REOPENABLE_FORMATS)
def test_image_is_matched_by_content_and_page(format_name):
    other_photo, renamed_photo = make_image("other"), make_image("first", "renamed.jpg")
    annotation = export_and_read(make_result(image_sha256=IMAGE.sha256), format_name)
    assert ImageMatcher([other_photo]).find_image(annotation) is None
    assert ImageMatcher([other_photo], [renamed_photo]).find_image(annotation) == renamed_photo
    pages = [make_image("first", f"b.pdf#page={number}") for number in (1, 2)]
    result = make_result(image="a.pdf#page=2", image_sha256=IMAGE.sha256)
    assert ImageMatcher(pages).find_image(export_and_read(result, format_name)) == pages[1]


def test_file_without_digest_prefers_image_of_same_upload():
    annotation, other_photo = export_and_read(make_result(), "page"), make_image("other")
    assert ImageMatcher([IMAGE], [other_photo]).find_image(annotation) == IMAGE
    assert ImageMatcher([make_image("b", "b.jpg")], [IMAGE]).find_image(annotation) == IMAGE
    with pytest.raises(EstampageError, match="several images have this name"):
        ImageMatcher([], [IMAGE, other_photo]).find_image(annotation)


def test_labels_of_another_tool_are_sorted_and_unchecked(tmp_path):
    shapes = [
        {"transcription": text, "points": [[10, top], [10, top + 20], [90, top + 20], [90, top]]}
        for text, top in (("###", 70), ("TEMPORARY", 40), ("first", 10))
    ]
    (tmp_path / "Label.txt").write_text(f"photos/{IMAGE.name}\t{json.dumps(shapes)}")
    (annotation,) = read_annotations(tmp_path / "Label.txt", "line")
    result = convert_annotation(annotation, IMAGE, "line")
    assert [region.text for region in result.regions] == ["first", None, UNREADABLE]
    assert (result.regions[0].polygon, result.status, result.accepted_indices) == (BOX, None, ())


@pytest.mark.parametrize("format_name", ["json", "coco"])
def test_image_of_another_size_is_rejected(format_name):
    annotation = export_and_read(replace(make_result(), width=100), format_name)
    with pytest.raises(EstampageError, match="is 200x300, but its result is for 100x300"):
        convert_annotation(annotation, IMAGE, "line")
