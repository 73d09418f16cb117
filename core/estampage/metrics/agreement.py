"""Agreement between two models' regions on one image. No ground truth is needed.

Models split the same text into different regions, and may work at different levels, so a match
is many-to-many and does not use IoU.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal

import msgspec
import numpy as np
import shapely
from rapidfuzz.distance import Levenshtein

from estampage.geometry import compute_intersection_areas, to_valid_shapes
from estampage.metrics.text import compare_page_text
from estampage.results import Region
from estampage.text import contains_chinese

MIN_LINK_FRACTION = 0.5  # of a region's area, inside the region that it is linked to
MIN_COVERED_FRACTION = 0.25  # of a region's area; below this, the other model has missed it
MAX_AGREED_ERROR_RATE = 1 / 3  # edits per letter or digit of the longer text
MIN_RELIABLE_CONFIDENCE = 0.7  # below this, a text changes with any small shift of its outline

Verdict = Literal["agreed", "missed", "misread"]


class RegionMatch(msgspec.Struct, frozen=True, rename="camel"):
    """How another model's regions compare with one region.

    Attributes:
        indices: The other model's regions on the same text, ascending.
        verdict: "missed" if they cover less than `MIN_COVERED_FRACTION` of the region. "misread" if
            the texts differ by more than `MAX_AGREED_ERROR_RATE`, and the confidence of either is
            at least `MIN_RELIABLE_CONFIDENCE`. Otherwise "agreed".
        text_segments: The other model's text, split so that the odd segments are the changes. An
            empty one is a deletion. It is empty if the texts are equal or either is missing.
    """

    indices: tuple[int, ...]
    verdict: Verdict
    text_segments: tuple[str, ...] = ()


def compare_regions(
    regions: Sequence[Region], other_regions: Sequence[Region]
) -> list[RegionMatch]:
    """Find which of one model's regions another model has missed or read differently.

    Each region of either model is linked to the region of the other that contains most of it. Text
    is compared over each connected group, so a line equals its fragments and its words.

    Args:
        regions: One model's regions, in reading order.
        other_regions: Another model's regions on the same image, in reading order.

    Returns:
        A match for each of `regions`.
    """
    shapes = to_valid_shapes([region.points for region in regions])
    other_shapes = to_valid_shapes([region.points for region in other_regions])
    indices, other_indices, areas = compute_intersection_areas(shapes, other_shapes)
    region_areas = shapely.area(shapes)
    is_link = _select_links(indices, areas, region_areas)
    is_link |= _select_links(other_indices, areas, shapely.area(other_shapes))
    covered_areas = np.bincount(indices[is_link], areas[is_link], minlength=len(regions))
    links = sorted(zip(indices[is_link].tolist(), other_indices[is_link].tolist(), strict=True))
    linked_indices = defaultdict(list)
    for index, other_index in links:
        linked_indices[index].append(other_index)

    matches = [RegionMatch((), "missed")] * len(regions)
    for group, other_group in _find_connected_groups(links):
        verdict, text_segments = _compare_texts(
            [regions[index] for index in group], [other_regions[index] for index in other_group]
        )
        for index in group:
            is_missed = covered_areas[index] < MIN_COVERED_FRACTION * region_areas[index]
            matches[index] = RegionMatch(
                tuple(linked_indices[index]), "missed" if is_missed else verdict, text_segments
            )
    return matches


def _select_links(indices: np.ndarray, areas: np.ndarray, region_areas: np.ndarray) -> np.ndarray:
    """Return a mask of each region's largest intersection, if it exceeds `MIN_LINK_FRACTION`."""
    order = np.argsort(-areas, kind="stable")
    _, first_positions = np.unique(indices[order], return_index=True)
    is_largest = np.zeros(len(areas), bool)
    is_largest[order[first_positions]] = True
    return np.asarray(is_largest & (areas > MIN_LINK_FRACTION * region_areas[indices]))


def _find_connected_groups(
    links: Sequence[tuple[int, int]],
) -> Iterator[tuple[list[int], list[int]]]:
    """Yield the sorted indices on both sides of each connected component of a bipartite graph."""
    neighbors = defaultdict(list)  # a node is (side, index)
    for index, other_index in links:
        neighbors[0, index].append((1, other_index))
        neighbors[1, other_index].append((0, index))
    while neighbors:
        start_node, pending_nodes = neighbors.popitem()
        nodes = {start_node}
        while pending_nodes:
            node = pending_nodes.pop()
            nodes.add(node)
            pending_nodes += neighbors.pop(node, [])
        yield (
            sorted(index for side, index in nodes if side == 0),
            sorted(index for side, index in nodes if side == 1),
        )


def _compare_texts(
    group: Sequence[Region], other_group: Sequence[Region]
) -> tuple[Verdict, tuple[str, ...]]:
    if any(region.text is None for region in (*group, *other_group)):
        return "agreed", ()
    text, other_text = _join_texts(group), _join_texts(other_group)
    if text == other_text:
        return "agreed", ()
    counts = compare_page_text(text, other_text)
    length = max(counts.character_count, compare_page_text(other_text, "").character_count)
    is_different = counts.error_count > MAX_AGREED_ERROR_RATE * length
    confidence = max(map(_compute_mean_confidence, (group, other_group)))
    is_misread = is_different and confidence >= MIN_RELIABLE_CONFIDENCE
    return "misread" if is_misread else "agreed", _split_changes(text, other_text)


def _join_texts(regions: Sequence[Region]) -> str:
    texts = [region.text or "" for region in regions]
    return ("" if any(map(contains_chinese, texts)) else " ").join(texts)


def _compute_mean_confidence(regions: Sequence[Region]) -> float:
    """Weight each region by its text's length. A text without a confidence is a person's."""
    confidences = [1 if region.confidence is None else region.confidence for region in regions]
    return float(np.average(confidences, weights=[len(region.text or " ") for region in regions]))


def _split_changes(text: str, other_text: str) -> tuple[str, ...]:
    """Split `other_text` into segments that alternately equal and differ from `text`."""
    segments = [""]
    for opcode in Levenshtein.opcodes(text, other_text):
        is_last_segment_equal = len(segments) % 2 == 1
        if (opcode.tag == "equal") != is_last_segment_equal:
            segments.append("")
        segments[-1] += other_text[opcode.dest_start : opcode.dest_end]
    return tuple(segments)
