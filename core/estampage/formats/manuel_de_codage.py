"""Manuel de Codage, the ASCII encoding of hieroglyphic text that JSesh and other editors read."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from estampage.layout.grouping import group_regions
from estampage.layout.sign_order import compute_inset_intervals, get_region_boxes
from estampage.results import Region, Result

UNIDENTIFIED_SIGN = "//"  # a shaded quadrat


def encode_manuel_de_codage(result: Result) -> bytes:
    """Serialize each column or row that has a hieroglyph, as in `M17-G17-N35:X1*Z1-!`."""
    lines = [f"+l {_escape_comment(result.accession)}+s-!\n"] if result.accession else []
    for line in (line for block in group_regions(result) for line in block.lines):
        if any(region.code for region in line.regions):
            axis = int(line.direction == "top-to-bottom")
            groups = map(_format_group, _split_at_gaps(line.regions, axis))
            lines.append(f"{'-'.join(groups)}-!\n")
    return "".join(lines).encode()


def _escape_comment(text: str) -> str:
    """Return `text` on one line and without "+", which would end a `+l` comment."""
    return " ".join(text.replace("+", "\N{FULLWIDTH PLUS SIGN}").split())


def _format_group(regions: Sequence[Region], *, is_beside: bool = False) -> str:
    """Format a group. `*` precedes `:`, so a stack that `is_beside` a sign is parenthesized."""
    if len(regions) == 1:
        return regions[0].code or UNIDENTIFIED_SIGN
    if len(rows := _split_at_gaps(regions, axis=1)) > 1:
        stack = ":".join(map(_format_group, rows))
        return f"({stack})" if is_beside else stack
    columns = _split_at_gaps(regions, axis=0)
    if len(columns) == 1:  # the boxes overlap along both axes
        columns = [[region] for region in regions]
    return "*".join(_format_group(column, is_beside=True) for column in columns)


def _split_at_gaps(regions: Sequence[Region], axis: int) -> list[Sequence[Region]]:
    """Split wherever the earlier regions lie entirely on one side of the later ones."""
    boxes = get_region_boxes(regions)
    starts, ends = compute_inset_intervals(boxes, axis)
    has_gap = np.zeros(len(regions) - 1, bool)
    for lows, highs in ((starts, ends), (-ends, -starts)):
        has_gap |= np.maximum.accumulate(highs)[:-1] < np.minimum.accumulate(lows[::-1])[-2::-1]
    bounds = [0, *np.flatnonzero(has_gap) + 1, len(regions)]
    return [regions[start:stop] for start, stop in pairwise(bounds)]
