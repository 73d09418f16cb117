import json
from pathlib import Path

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from estampage import EstampageError, Region, Result, export, read_result
from estampage.results import LEVELS, Alternative

FIXTURE_DIRECTORY = Path(__file__).parents[1] / "fixtures" / "0.4.1" / "results"
VERSION_1_JSON = """{"format_version": 1, "image": "stele.jpg", "width": 750, "height": 1000,
 "model": "dra-net", "regions": [{"polygon": [[412, 80], [470, 80], [470, 905], [412, 905]],
 "score": 0.97, "level": "line", "direction": "top-to-bottom", "text": null}]}"""

region_strategy = st.builds(
    Region,
    st.lists(st.tuples(*[st.integers(0, 10**5)] * 2), min_size=3).map(tuple),
    st.floats(0, 1),
    st.just("line"),
    st.sampled_from(["top-to-bottom", "left-to-right"]),
    st.none() | st.text(),
)


@given(st.text(), st.lists(region_strategy, max_size=4))
def test_result_survives_round_trip(tmp_path_factory, name, regions):
    result = Result(image=name, width=3, height=4, model="dra-net", regions=tuple(regions))
    path = tmp_path_factory.mktemp("results") / "a.json"
    export(result, path)
    assert read_result(path) == result


def test_version_1_without_optional_keys_is_read(tmp_path):
    (tmp_path / "a.json").write_text(VERSION_1_JSON)
    (region,) = read_result(tmp_path / "a.json").regions
    assert region == Region(
        ((412, 80), (470, 80), (470, 905), (412, 905)), 0.97, "line", "top-to-bottom"
    )


def test_newer_format_version_is_rejected(tmp_path):
    (tmp_path / "a.json").write_text(VERSION_1_JSON.replace('version": 1', 'version": 2'))
    with pytest.raises(EstampageError, match="format_version"):
        read_result(tmp_path / "a.json")


@pytest.mark.parametrize("level", LEVELS)
def test_result_from_0_4_1_keeps_every_key_and_value(level):
    path = FIXTURE_DIRECTORY / f"{level}.json"
    result = read_result(path)
    assert {region.level for region in result.regions} == {level}
    expected = json.loads(path.read_bytes())
    expected |= {"status": None, "image_sha256": None, "accepted_indices": []}
    added_fields = dict.fromkeys(("alignment", "character_scores", "code", "line_index"))
    added_fields["rotation"] = 0
    expected["regions"] = [region | added_fields for region in expected["regions"]]
    assert json.loads(msgspec.json.encode(result)) == expected


def test_optional_fields_from_0_4_1_are_read():
    result = read_result(FIXTURE_DIRECTORY / "line.json")
    assert (result.accession, result.canvas.id) == ("1931.4", "https://example.org/iiif/canvas/1")
    assert result.reader
    assert result.main_keywords
    (hit,) = result.hits
    assert hit.keyword == "黄河"
    assert hit.text in result.regions[hit.regions[0]].text


def create_scored_region():
    region = Region(((0, 0), (9, 0), (9, 3)), 0.9, "line", "left-to-right", "𠀀a")
    return region.attach_character_scores([0.9991, 0.618], [Alternative(1, "o", 0.3012)])


def test_character_scores_are_stored_compactly(tmp_path):
    result = Result(image="a", width=9, height=3, model="m", regions=(create_scored_region(),))
    export(result, tmp_path / "a.json")
    stored = json.loads((tmp_path / "a.json").read_bytes())["regions"][0]["character_scores"]
    assert (stored["confidences"], stored["alternatives"]) == ([1, 0.62], [[1, "o", 0.3]])
    scores = read_result(tmp_path / "a.json").regions[0].character_scores
    assert scores.get_alternatives(0) == ()
    assert scores.get_alternatives(1) == (Alternative(1, "o", 0.3),)


@pytest.mark.parametrize("text", ["𠀀o", "𠀀", "", None])
def test_character_scores_are_dropped_when_text_changes(text):
    region = create_scored_region()
    assert msgspec.structs.replace(region, text=text).character_scores is None
    edited_json = msgspec.json.encode(msgspec.to_builtins(region) | {"text": text})
    assert msgspec.json.decode(edited_json, type=Region).character_scores is None


def test_character_scores_survive_polygon_change():
    region = create_scored_region()
    moved = msgspec.structs.replace(region, polygon=((1, 1), (9, 0), (9, 3)))
    assert moved.character_scores.confidences == (1, 0.62)


def test_character_scores_with_index_out_of_range_are_dropped():
    region = create_scored_region().attach_character_scores([1, 1], [Alternative(2, "o", 0.3)])
    assert region.character_scores is None
