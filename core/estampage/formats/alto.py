"""Reading of ALTO XML in any version. `alto_writer` writes it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, groupby
from pathlib import Path
from statistics import median_low
from xml.etree.ElementTree import Element

import numpy as np

from estampage.annotations import Label
from estampage.errors import EstampageError
from estampage.formats.label_parsing import add_error_context, parse_polygon
from estampage.formats.label_record import LabelRecord
from estampage.formats.review import parse_status
from estampage.formats.serialization import CREATOR_NAME
from estampage.formats.xml_labels import AnnotatedLine, collect_labels, parse_baseline
from estampage.formats.xml_utils import (
    parse_direction,
    parse_probability,
    parse_rotation,
    parse_xml,
    split_coordinates,
)
from estampage.geometry import Polygon
from estampage.results import LEVELS, UNREADABLE, Level

SHA256_LOCATION = "sha256"  # of the image's `fileIdentifier`
# Suffixes of an element's ID, for the states that ALTO has no attribute for.
ERASED_FLAG = "_erased"
UNREAD_FLAG = "_unread"
ACCEPTED_FLAG = "_accepted"


def read_alto(path: Path, level: Level) -> list[LabelRecord]:
    """Read a single-page ALTO file as labels.

    Args:
        path: The XML file, in any measurement unit.
        level: Selects `TextLine`, `String` or `Glyph` elements; see `collect_labels` for a line
            that has none. Without glyphs, strings are characters if most have a length of 1.

    Returns:
        A list of one record.

    Raises:
        EstampageError: If the file is malformed, does not have exactly one page, has no boxes at
            `level`, or has neither pixel coordinates nor a page size.
    """
    root = parse_xml(path)
    pages = root.findall(".//{*}Page")
    if len(pages) != 1:
        raise EstampageError(f"{path}: it has {len(pages)} pages; save each as a separate file")
    labels, line_indices = collect_labels(_read_lines(root, level, path), level, path)
    with add_error_context(path):
        width, height = float(pages[0].get("WIDTH", 0)), float(pages[0].get("HEIGHT", 0))
    has_size = bool(width and height)
    unit = root.findtext(".//{*}MeasurementUnit", "pixel").strip()
    if unit != "pixel" and not has_size:
        raise EstampageError(
            f"{path}: MeasurementUnit is {unit!r}, not 'pixel', and Page has no WIDTH and HEIGHT"
        )
    record = LabelRecord(
        path,
        labels,
        image_name=root.findtext(".//{*}sourceImageInformation/{*}fileName", "").strip() or None,
        image_size=(round(width), round(height)) if unit == "pixel" and has_size else None,
        coordinate_extent=None if unit == "pixel" else (width, height),
        group=root.findtext(".//{*}documentIdentifier"),
        level=level,
        line_indices=line_indices,
        is_ordered=True,
        status=parse_status(_read_own_settings(root).get("status")),
        image_sha256=root.findtext(
            f".//{{*}}fileIdentifier[@fileIdentifierLocation='{SHA256_LOCATION}']"
        ),
    )
    return [record]


def detect_alto_level(path: Path) -> Level | None:
    """Return the level of the result that `encode_alto` wrote to `path`, or else None."""
    stated_level = _read_own_settings(parse_xml(path)).get("level")
    return next((level for level in LEVELS if level == stated_level), None)


def _read_own_settings(root: Element) -> dict[str, str]:
    """Parse the "NAME=VALUE; ..." settings of Estampage's processing step, if there is one."""
    for processing in root.iterfind("{*}Description/{*}Processing"):
        if processing.findtext(".//{*}softwareName", "").startswith(CREATOR_NAME):
            settings = processing.findtext("{*}processingStepSettings", "")
            return dict(re.findall(r"(\w+)=([\w-]+)", settings))
    return {}


def _read_lines(root: Element, level: Level, path: Path) -> list[AnnotatedLine]:
    line_elements = root.findall(".//{*}TextLine")
    blocks = {line: block for block in root.iterfind(".//{*}TextLine/..") for line in block}
    if level == "word" and _read_own_settings(root).get("level") == level:
        selected_elements = [line.findall("{*}String") for line in line_elements]
    else:
        selected_elements = _select_elements(line_elements, level)
    lines = []
    for number, (line, elements) in enumerate(
        zip(line_elements, selected_elements, strict=True), 1
    ):
        with add_error_context(f"{path}: TextLine {line.get('ID', number)}"):
            labels = [
                label for element in elements if (label := _read_label(element, line, blocks[line]))
            ]
            if line.find("{*}String/{*}Glyph") is not None and level == "character":
                labels = _merge_coincident_labels(labels)
            baseline = parse_baseline(split_coordinates(line.get("BASELINE", "")))
            lines.append(AnnotatedLine(labels, _read_polygon(line), baseline))
    return lines


def _select_elements(lines: Sequence[Element], level: Level) -> list[list[Element]]:
    """Return the elements of each line that are labels at `level`."""
    if level == "line":
        return [[line] for line in lines]
    glyphs = [line.findall("{*}String/{*}Glyph") for line in lines]
    if level == "character" and any(glyphs):
        return glyphs
    is_segmented = any(len(line.findall("{*}String")) > 1 for line in lines)
    strings = [
        [] if _has_line_string(line, is_segmented) else line.findall("{*}String") for line in lines
    ]
    if level == "character":
        lengths = [len(string.get("CONTENT", "")) for string in chain.from_iterable(strings)]
        if lengths and median_low(lengths) > 1:  # the strings are words
            return [[] for _ in lines]
    return strings


def _has_line_string(line: Element, is_page_segmented: bool) -> bool:
    """Return whether the only `String` of `line` holds the line's text, instead of one word.

    eScriptorium writes such a string without a `Shape`. If its text has no space, it is taken for
    a word only if `is_page_segmented`: some line of the page has several strings.
    """
    strings = line.findall("{*}String")
    if len(strings) != 1:
        return False
    word_count = len(strings[0].get("CONTENT", "").split())
    if strings[0].find("{*}Shape") is not None:
        return word_count > 1 and not is_page_segmented
    has_outline = line.find("{*}Shape") is not None or "BASELINE" in line.attrib
    return word_count > 1 or (has_outline and not (word_count and is_page_segmented))


def _merge_coincident_labels(labels: Sequence[Label]) -> list[Label]:
    """Join consecutive labels that have one polygon, as `encode_alto` writes them."""
    merged_labels = []
    for _, (first, *others) in groupby(labels, key=lambda label: label.polygon.tobytes()):
        text = "".join(label.text or "" for label in (first, *others))
        merged_labels.append(replace(first, text=text or first.text))
    return merged_labels


def _read_label(element: Element, line: Element, block: Element) -> Label | None:
    """Read `line` itself, or one of its strings or glyphs."""
    polygon = _read_polygon(element)
    if polygon is None:
        return None
    strings = element.findall("{*}String")
    first_leaf = strings[0] if strings else element
    leaf_id = first_leaf.get("ID", "")
    text = None if UNREAD_FLAG in leaf_id else _read_text(element)
    if ERASED_FLAG in leaf_id and text in (None, UNREADABLE):
        text = ""
    return Label(
        polygon,
        text,
        direction=parse_direction(line.get("BASEDIRECTION", block.get("BASEDIRECTION"))),
        rotation=parse_rotation(block.get("ROTATION")),
        confidence=_read_confidence(strings or [element]),
        is_accepted=element.get("CS") in ("true", "1") or ACCEPTED_FLAG in leaf_id,
    )


def _read_confidence(elements: Sequence[Element]) -> float | None:
    """Return the median confidence of the strings or glyphs that have one."""
    values = (parse_probability(element.get("WC", element.get("GC"))) for element in elements)
    confidences = [value for value in values if value is not None]
    return median_low(confidences) if confidences else None


def _read_polygon(element: Element) -> Polygon | None:
    """Return the `Shape` or else the box, or None if the box is absent or only a baseline's."""
    shape = element.find("{*}Shape/{*}Polygon")
    if shape is not None and (coordinates := split_coordinates(shape.get("POINTS", ""))):
        return parse_polygon(coordinates)
    box = [element.get(name) for name in ("HPOS", "VPOS", "WIDTH", "HEIGHT")]
    if not any(box):
        return None
    left, top, width, height = (float(value or "nan") for value in box)
    polygon = parse_polygon([left, top, left + width, top + height])
    baseline = parse_baseline(split_coordinates(element.get("BASELINE", "")))
    is_baseline_box = len(baseline) > 1 and (np.ptp(baseline, axis=0) >= (width, height)).all()
    return None if is_baseline_box else polygon


def _read_text(element: Element) -> str | None:
    if content := element.get("CONTENT"):
        return content
    words = [string.get("CONTENT", "") for string in element.iterfind("{*}String")]
    # Some tools omit SP elements between Latin words, and Chinese has no spaces.
    has_spaces = element.find("{*}SP") is not None or re.search("[A-Za-z]", "".join(words))
    separator = " " if has_spaces else ""
    hyphens = "".join(hyphen.get("CONTENT", "") for hyphen in element.iterfind("{*}HYP"))
    return (separator.join(words) + hyphens) or None
