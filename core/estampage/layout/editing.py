"""Splitting and merging of regions, with their outlines, text and character scores."""

import re
from collections.abc import Sequence
from statistics import fmean
from unicodedata import east_asian_width

import numpy as np
import shapely
import shapely.ops
from msgspec.structs import replace

from estampage.errors import EstampageError
from estampage.geometry import to_valid_shapes
from estampage.imaging.rectification import LineRectifier
from estampage.results import Points, Region

CUT_OVERHANG = 1.0  # of the line's thickness, on each side, so a cut also crosses ascenders
OUTLINE_TOLERANCE = 0.5  # pixels; a vertex this close to its neighbors' edge is removed


def split_region(region: Region, text_index: int) -> tuple[Region, Region]:
    """Split a region in two, before a character of its text.

    The outline is cut across the line, midway between the characters on either side. Whitespace
    at the cut is removed. Both parts keep their word positions and character scores.

    Args:
        region: The region to split.
        text_index: The index into `region.text` at which the second part starts.

    Returns:
        The two parts, in reading order.

    Raises:
        EstampageError: If a part would have no text or no area.
    """
    text = region.text or ""
    first_stop = len(text[:text_index].rstrip())
    second_start = len(text) - len(text[text_index:].lstrip())
    if text_index < 0 or first_stop == 0 or second_start == len(text):
        raise EstampageError(f"text_index {text_index} does not have text on both sides")

    first_range = region.locate_text(0, first_stop)
    second_range = region.locate_text(second_start, len(text))
    leading_range, trailing_range = sorted([first_range, second_range])
    cut_fraction = (leading_range[1] + trailing_range[0]) / 2
    outlines = _cut_outline(region, cut_fraction)
    parts = [(outlines[0], (0.0, cut_fraction)), (outlines[1], (cut_fraction, 1.0))]
    if first_range > second_range:  # the text runs from right to left
        parts.reverse()
    return (
        _slice_region(region, range(first_stop), *parts[0]),
        _slice_region(region, range(second_start, len(text)), *parts[1]),
    )


def merge_regions(first: Region, second: Region) -> Region:
    """Merge two regions into one, whose outline also covers the gap between them.

    The texts are joined with a space, except between two characters or two Chinese texts.

    Args:
        first: The region whose text comes first.
        second: The region whose text follows.

    Returns:
        A region with the level, direction and rotation of the one with the larger area.
    """
    first_shape, second_shape = to_valid_shapes([first.points, second.points])
    thickness = max(LineRectifier.from_region(part).thickness for part in (first, second))
    bridge_radius = first_shape.distance(second_shape) + thickness
    facing_parts = [
        first_shape & second_shape.buffer(bridge_radius),
        second_shape & first_shape.buffer(bridge_radius),
    ]
    bridge = shapely.union_all(facing_parts).convex_hull
    merged = replace(
        first if first_shape.area >= second_shape.area else second,
        polygon=_get_outline([first_shape, bridge, second_shape]),
        score=max(first.score, second.score),
    )
    if not (first.text and second.text):
        source = second if second.text else first
        return replace(
            merged,
            text=source.text,
            confidence=source.confidence,
            character_scores=source.character_scores,
        )
    return _join_texts(merged, first, second)


def _cut_outline(region: Region, fraction: float) -> tuple[Points, Points]:
    """Return the outlines before and after `fraction` of the region's length."""
    rectifier = LineRectifier.from_region(region)
    cut_start, _, cut_end, _ = rectifier.get_segment(fraction, fraction)
    overhang = CUT_OVERHANG * (cut_end - cut_start)
    cut = shapely.LineString([cut_start - overhang, cut_end + overhang])
    shape = shapely.make_valid(
        shapely.Polygon(region.points), method="structure", keep_collapsed=False
    )
    pieces = shapely.get_parts(shapely.ops.split(shape, cut))
    centerline = shapely.LineString(rectifier.edges.mean(axis=0))
    positions = shapely.line_locate_point(centerline, shapely.centroid(pieces))
    is_leading = positions < centerline.project(cut.centroid)
    if is_leading.all() or not is_leading.any():
        raise EstampageError(f"the outline cannot be cut at {fraction:.0%} of its length")
    return _get_outline(pieces[is_leading].tolist()), _get_outline(pieces[~is_leading].tolist())


def _get_outline(shapes: Sequence[shapely.Geometry]) -> Points:
    """Return the outer boundary of the union of `shapes`, clockwise from the top left."""
    shape = shapely.union_all(shapes)
    if not isinstance(shape, shapely.Polygon):
        shape = shape.convex_hull
    shape = shape.simplify(OUTLINE_TOLERANCE)
    if shape.area == 0:
        raise EstampageError("the outline has an area of 0 pixels")
    # Shapely's counterclockwise is clockwise in an image, whose y axis points down.
    points = np.rint(shapely.orient_polygons(shape).exterior.coords[:-1]).astype(int)
    points = np.roll(points, -points.sum(axis=1).argmin(), axis=0)
    return tuple((x, y) for x, y in points.tolist())


def _slice_region(
    region: Region, indices: range, polygon: Points, length_range: tuple[float, float]
) -> Region:
    """Return the characters at `indices`, whose `polygon` spans `length_range` of `region`."""
    text = (region.text or "")[indices.start : indices.stop]
    part = replace(region, polygon=polygon, text=text)
    if region.alignment:
        word_spans = np.array([word.span() for word in re.finditer(r"\S+", text)]) + indices.start
        word_ranges = [region.locate_text(start, stop) for start, stop in word_spans]
        fractions = np.interp(word_ranges, length_range, (0, 1)).round(3).tolist()
        part = part.attach_alignment(tuple((start, stop) for start, stop in fractions))
    if scores := region.character_scores:
        confidences = scores.confidences[indices.start : indices.stop]
        alternatives = [
            replace(alternative, index=alternative.index - indices.start)
            for alternative in scores.alternatives
            if alternative.index in indices
        ]
        part = replace(part, confidence=fmean(confidences))
        part = part.attach_character_scores(confidences, alternatives)
    return part


def _join_texts(merged: Region, first: Region, second: Region) -> Region:
    """Return `merged` with the text, confidence and character scores of both parts."""
    first_text, second_text = first.text or "", second.text or ""
    junction = first_text[-1] + second_text[0]
    is_unspaced = (
        merged.level == "character"
        or any(character.isspace() for character in junction)
        or all(east_asian_width(character) in ("W", "F") for character in junction)
    )
    separator = "" if is_unspaced else " "
    confidences = [*_get_confidences(first), *[1.0] * len(separator), *_get_confidences(second)]
    merged = replace(
        merged, text=first_text + separator + second_text, confidence=fmean(confidences)
    )
    if not (first.character_scores or second.character_scores):
        return merged
    alternatives = [
        replace(alternative, index=alternative.index + offset)
        for part, offset in ((first, 0), (second, len(first_text + separator)))
        if part.character_scores
        for alternative in part.character_scores.alternatives
    ]
    return merged.attach_character_scores(confidences, alternatives)


def _get_confidences(region: Region) -> Sequence[float]:
    """Return each character's confidence. Without character scores, it is the region's, or 1."""
    if region.character_scores:
        return region.character_scores.confidences
    return [1.0 if region.confidence is None else region.confidence] * len(region.text or "")
