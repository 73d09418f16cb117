"""The invisible text layer of a searchable PDF's page."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pikepdf import Dictionary, Name, Page, Pdf, Stream

from estampage.formats.pdf_font import WIDTH_STEPS_PER_EM, PlaceholderFont
from estampage.formats.text_spans import TextSpan, get_word_spans
from estampage.imaging.rectification import LineRectifier
from estampage.results import Region, Result

LAYER_NAME = Name.EstampageText
INVISIBLE_RENDERING_MODE = 3
MAX_CHORD_DEVIATION = 0.4  # of a line's thickness; a line that deviates more is placed word by word


class TextRun(NamedTuple):
    """Characters on a straight baseline. The vectors are in image pixels."""

    text: str
    advances: list[int]  # per character; `WIDTH_STEPS_PER_EM` of them make one `em`
    origin: NDArray  # the start of the baseline
    em: NDArray  # the mean advance, along the baseline
    ascent: NDArray  # from the baseline to the top of the characters


def has_text_layer(page: Page) -> bool:
    """Return whether `add_text_layer` has been applied to `page`, in this or an earlier run."""
    return LAYER_NAME in _get_dictionary(_get_dictionary(page.obj, Name.Resources), Name.XObject)


def add_text_layer(
    pdf: Pdf, page: Page, result: Result, page_corners: NDArray, font_descriptor: Dictionary
) -> None:
    """Add a result's text to a page, replacing the layer of an earlier call.

    Args:
        pdf: The page's document.
        page: The page. Its own content is not modified.
        result: The result. Each of its regions must have at least one word.
        page_corners: The (4, 2) corners of the result's image in the page's user space, clockwise
            from the image's top left.
        font_descriptor: The value of `add_font_descriptor(pdf)`.
    """
    font = PlaceholderFont()
    operations = [f"BT {INVISIBLE_RENDERING_MODE} Tr /Text 1 Tf"]
    for run in _list_text_runs(result.regions):
        points = run.origin + np.array([(0, 0), run.em, run.ascent])
        origin, em_end, ascent_end = map_to_user_space(points, result, page_corners)
        matrix = [*(em_end - origin), *(ascent_end - origin), *origin]
        operands = " ".join(f"{value:.3f}" for value in matrix)
        operations.append(f"{operands} Tm {font.encode_text(run.text, run.advances)} TJ")
    layer = Stream(
        pdf,
        "\n".join([*operations, "ET"]).encode(),
        Type=Name.XObject,
        Subtype=Name.Form,
        BBox=[*page_corners.min(axis=0).tolist(), *page_corners.max(axis=0).tolist()],
        Resources=Dictionary(Font=Dictionary(Text=font.build_dictionary(pdf, font_descriptor))),
    )
    if not has_text_layer(page):
        # Prepended, because a page's content may end with any transformation or clipping path.
        page.contents_add(Stream(pdf, f"{LAYER_NAME} Do\n".encode()), prepend=True)
    # Both dictionaries are copied, because pages may share them.
    resources = Dictionary(dict(_get_dictionary(page.obj, Name.Resources).items()))
    resources.XObject = Dictionary(dict(_get_dictionary(resources, Name.XObject).items()))
    resources.XObject[LAYER_NAME] = layer
    page.obj.Resources = resources


def map_to_user_space(points: NDArray, result: Result, page_corners: NDArray) -> NDArray:
    """Convert (N, 2) `points` from pixels of `result` to the user space of `page_corners`."""
    top_left, top_right, _, bottom_left = page_corners
    axes = np.array([top_right - top_left, bottom_left - top_left])
    return np.asarray(points / (result.width, result.height) @ axes + top_left)


def _get_dictionary(parent: Dictionary, key: Name) -> Dictionary:
    """Return `parent[key]`, or an empty dictionary if it is missing or has another type."""
    value = parent.get(key)
    return value if isinstance(value, Dictionary) else Dictionary()


def _list_text_runs(regions: Sequence[Region]) -> Iterator[TextRun]:
    """Yield the runs of `regions`, each rotated into its reading direction.

    PDFium sorts consecutive runs that start at a similar height from left to right. A line is
    therefore one run, unless it is curved and its words cannot be sorted into an adjacent line.
    """
    lines = [_build_line_runs(region) for region in regions]
    previous_run = None
    for index, (line_run, word_runs) in enumerate(lines):
        next_run = lines[index + 1][0] if index + 1 < len(lines) else None
        runs = [line_run]
        if word_runs and not (
            _start_at_same_height(word_runs[0], previous_run)
            or _start_at_same_height(word_runs[-1], next_run)
        ):
            runs = word_runs
        yield from map(_append_space, runs[:-1])
        yield (previous_run := runs[-1])
        if next_run and regions[index].direction == "top-to-bottom":
            # A run at the column's far end keeps the next column from being sorted before it.
            # PDFium infers a run's direction from two characters, or else breaks the line.
            end = runs[-1].origin + runs[-1].em * sum(runs[-1].advances) / WIDTH_STEPS_PER_EM
            yield (previous_run := runs[-1]._replace(text="  ", advances=[1, 1], origin=end))


def _build_line_runs(region: Region) -> tuple[TextRun, list[TextRun]]:
    """Return a region as one run, and also as a run per word if it is curved and not reversed."""
    spans = get_word_spans(region)
    rectifier = LineRectifier.from_region(region)
    is_reversed = region.direction == "right-to-left" or spans[0].start > spans[-1].start
    line_run = _build_text_run(spans, rectifier, is_reversed=is_reversed)
    if is_reversed or not _is_curved(rectifier):
        return line_run, []
    return line_run, [_build_text_run([span], rectifier, is_reversed=False) for span in spans]


def _start_at_same_height(run: TextRun, other_run: TextRun | None) -> bool:
    """Return whether the origins' heights differ by less than half a character's size."""
    if other_run is None:
        return False
    size = np.linalg.norm([run.em, run.ascent, other_run.em, other_run.ascent], axis=1).max()
    return bool(abs(run.origin[1] - other_run.origin[1]) < size / 2)


def _is_curved(rectifier: LineRectifier) -> bool:
    """Return whether a straight run from end to end would miss the text in between."""
    centerline = rectifier.edges.mean(axis=0)
    chord = np.linspace(centerline[0], centerline[-1], len(centerline))
    deviation = np.linalg.norm(centerline - chord, axis=1).max()
    return bool(deviation > MAX_CHORD_DEVIATION * rectifier.thickness)


def _build_text_run(
    spans: Sequence[TextSpan], rectifier: LineRectifier, *, is_reversed: bool
) -> TextRun:
    """Join words with spaces that fill their gaps, and space each word's characters equally."""
    text = " ".join(span.text for span in spans)
    boundaries = np.concatenate(
        [
            np.linspace(span.start, span.stop, len(span.text) + 1)[:: -1 if is_reversed else 1]
            for span in spans
        ]
    )
    start, stop = boundaries[0], boundaries[-1]
    steps = np.rint((boundaries - start) / (stop - start or 1) * len(text) * WIDTH_STEPS_PER_EM)
    corners = rectifier.get_segment(start, stop).astype(float)
    # The baseline is a row's bottom edge or a column's left edge, and the opposite one if reversed.
    origin, end, _, ascent_end = corners if rectifier.is_column != is_reversed else corners[::-1]
    advances = np.diff(steps).astype(int).tolist()
    return TextRun(text, advances, origin, (end - origin) / len(text), ascent_end - origin)


def _append_space(run: TextRun) -> TextRun:
    return run._replace(text=f"{run.text} ", advances=[*run.advances, 1])
