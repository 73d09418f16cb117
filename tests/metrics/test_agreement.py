from itertools import pairwise

import numpy as np
import pytest

from estampage.metrics.agreement import RegionMatch, compare_regions
from estampage.results import UNREADABLE, Region


def create_region(left, right, text=None, *, top=0, height=20, confidence=0.9, level="line"):
    polygon = ((left, top), (right, top), (right, top + height), (left, top + height))
    return Region(polygon, 0.9, level, "left-to-right", text, confidence)


def test_line_agrees_with_its_words_in_both_directions():
    line = [create_region(0, 300, "le petit chat", height=30)]
    words = [
        create_region(left, left + 80, text, top=5, level="word")
        for left, text in [(0, "le"), (100, "petit"), (200, "chat")]
    ]
    assert compare_regions(line, words) == [RegionMatch((0, 1, 2), "agreed")]
    assert compare_regions(words, line) == [RegionMatch((0,), "agreed")] * 3


def test_chinese_fragments_are_joined_without_spaces():
    fragments = [create_region(0, 40, "白日"), create_region(40, 100, "依山盡")]
    matches = compare_regions([create_region(0, 100, "白日依山盡")], fragments)
    assert matches == [RegionMatch((0, 1), "agreed")]


def test_overlap_with_neighboring_line_is_no_match():
    regions = [create_region(0, 200), create_region(0, 200, top=14)]
    assert compare_regions(regions, regions[:1]) == [
        RegionMatch((0,), "agreed"),
        RegionMatch((), "missed"),
    ]


def test_line_is_missed_if_only_small_fragment_is_detected():
    (match,) = compare_regions([create_region(0, 200)], [create_region(0, 30)])
    assert match == RegionMatch((0,), "missed")


def test_empty_lists_are_valid():
    assert compare_regions([], [create_region(0, 10)]) == []
    assert compare_regions([create_region(0, 10)], []) == [RegionMatch((), "missed")]


@pytest.mark.parametrize(
    ("other_text", "confidence", "expected_verdict", "expected_segments"),
    [
        ("Maison,", 0.9, "agreed", ("", "M", "aison", ",")),
        ("raison", 0.9, "agreed", ("", "r", "aison")),
        ("maion", 0.9, "agreed", ("mai", "", "on")),
        ("maître", 0.9, "misread", ("ma", "ître")),
        ("maître", 0.3, "agreed", ("ma", "ître")),
        (UNREADABLE, 0.9, "misread", ("", UNREADABLE)),
        (None, None, "agreed", ()),
    ],
)
def test_only_large_confident_text_difference_is_misread(
    other_text, confidence, expected_verdict, expected_segments
):
    region = create_region(0, 100, "maison", confidence=confidence)
    other_region = create_region(2, 104, other_text, confidence=confidence)
    expected_match = RegionMatch((0,), expected_verdict, expected_segments)
    assert compare_regions([region], [other_region]) == [expected_match]


@pytest.mark.parametrize("seed", range(10))
def test_exactly_the_dropped_lines_are_missed_despite_jitter_and_splits(seed):
    random = np.random.default_rng(seed)
    lines = [create_region(10, 400, top=10 + 22 * index) for index in range(30)]
    is_dropped = random.random(len(lines)) < 0.3
    fragments, source_indices = [], []
    for index in np.flatnonzero(~is_dropped).tolist():
        cuts = np.linspace(10, 400, random.integers(2, 6)).astype(int).tolist()
        top = lines[index].polygon[0][1] + int(random.integers(-4, 5))
        fragments += [create_region(*span, top=top) for span in pairwise(cuts)]
        source_indices += [index] * (len(cuts) - 1)
    verdicts = [match.verdict for match in compare_regions(lines, fragments)]
    assert verdicts == ["missed" if dropped else "agreed" for dropped in is_dropped]
    expected_matches = [RegionMatch((index,), "agreed") for index in source_indices]
    assert compare_regions(fragments, lines) == expected_matches
