import pytest

from estampage import UNREADABLE, Region, Result
from estampage.formats.csv_tables import encode_regions_csv
from estampage.formats.manuel_de_codage import encode_manuel_de_codage
from estampage.formats.plain_text import format_plain_text
from estampage.gardiner import get_hieroglyph
from estampage.results import Alternative

# Each sign's code and box, within a quadrat of 10 pixels.
GROUPS = [
    [("G17", 0, 0, 10, 10)],
    [("N35", 0, 0, 10, 4), ("X1", 0, 6, 4, 10), ("Z1", 6, 6, 10, 10)],
    [("Q3", 0, 0, 4, 4), ("X1", 0, 6, 4, 10), (None, 6, 0, 10, 10)],
]


def build_result(direction, *, is_mirrored=False, accession=None):
    """Return two equal lines of `GROUPS`."""
    regions = []
    for line_index in range(2):
        for group_index, group in enumerate(GROUPS):
            x, y = (11 * group_index, 14 * line_index)[:: -1 if direction == "top-to-bottom" else 1]
            for code, left, top, right, bottom in group:
                corners = [(left, top), (right, top), (right, bottom), (left, bottom)]
                polygon = tuple(
                    (40 - x - dx if is_mirrored else x + dx, y + dy) for dx, dy in corners
                )
                text = get_hieroglyph(code) or UNREADABLE
                regions.append(
                    Region(polygon, 1, "character", direction, text, line_index=line_index)
                )
    return Result(image="a", width=40, height=40, model="m", regions=regions, accession=accession)


@pytest.mark.parametrize(
    ("direction", "is_mirrored", "expected_line"),
    [
        ("left-to-right", False, "G17-N35:X1*Z1-Q3:X1-//-!\n"),
        ("right-to-left", True, "G17-N35:X1*Z1-Q3:X1-//-!\n"),
        ("top-to-bottom", False, "G17-N35-X1*Z1-(Q3:X1)*//-!\n"),
        ("top-to-bottom", True, "G17-N35-X1*Z1-(Q3:X1)*//-!\n"),
    ],
)
def test_groups_keep_their_layout(direction, is_mirrored, expected_line):
    result = build_result(direction, is_mirrored=is_mirrored)
    assert encode_manuel_de_codage(result).decode() == 2 * expected_line
    assert format_plain_text(result).split() == 2 * [f"𓅓𓈖𓏏𓏤𓊪𓏏{UNREADABLE}"]


def test_accession_number_cannot_end_its_comment():
    content = encode_manuel_de_codage(build_result("left-to-right", accession="E+s\n7")).decode()
    assert content.splitlines()[0] == "+l E\N{FULLWIDTH PLUS SIGN}s 7+s-!"


def test_csv_lists_codes_and_candidates():
    region = build_result("left-to-right").regions[0]
    region = region.attach_character_scores([0.7], [Alternative(0, "𓄿", 0.2)])
    result = Result(image="a", width=40, height=40, model="m", regions=(region,))
    header, row = encode_regions_csv(result).decode("utf-8-sig").splitlines()
    assert (header.split(",")[-2:], row.split(",")[-2:]) == (
        ["code", "candidates"],
        ["G17", "G17 G1"],
    )
