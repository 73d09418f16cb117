"""Serialization of results as ALTO 4.4."""

from collections.abc import Set
from pathlib import Path
from xml.etree.ElementTree import Element

from estampage.formats.alto import ACCEPTED_FLAG, ERASED_FLAG, SHA256_LOCATION, UNREAD_FLAG
from estampage.formats.review import get_accepted_regions
from estampage.formats.serialization import (
    compute_baseline,
    format_creator,
    format_points,
    round_and_clip_points,
)
from estampage.formats.text_spans import get_word_spans
from estampage.formats.xml_utils import (
    DIRECTION_ABBREVIATIONS,
    add_element,
    create_root,
    format_rotation,
    serialize_xml,
)
from estampage.geometry import Polygon, box_to_polygon
from estampage.imaging.rectification import LineRectifier
from estampage.layout.grouping import TextLine, group_regions
from estampage.results import UNREADABLE, Region, Result

NAMESPACE = "http://www.loc.gov/standards/alto/ns-v4#"
SCHEMA_URL = "http://www.loc.gov/standards/alto/v4/alto-4-4.xsd"


def encode_alto(result: Result) -> bytes:
    """Serialize `result` as ALTO 4.4, with a `String` per word and a `Glyph` per character."""
    root = create_root("alto", NAMESPACE, SCHEMA_URL)
    root.set("SCHEMAVERSION", "4.4")
    _add_description(root, result)
    blocks = {f"block{number}": block for number, block in enumerate(group_regions(result), 1)}
    if blocks:
        order = add_element(add_element(root, "ReadingOrder"), "OrderedGroup", ID="order")
        for block_id in blocks:
            add_element(order, "ElementRef", ID=f"order_{block_id}", REF=block_id)
    layout = add_element(root, "Layout")
    page = add_element(
        layout, "Page", ID="page", PHYSICAL_IMG_NR=1, WIDTH=result.width, HEIGHT=result.height
    )
    page_polygon = box_to_polygon(0, 0, result.width, result.height)
    print_space = _add_shaped_element(page, "PrintSpace", page_polygon, result)
    accepted_regions = get_accepted_regions(result)
    for block_id, block in blocks.items():
        block_element = _add_shaped_element(
            print_space,
            "TextBlock",
            block.points,
            result,
            ID=block_id,
            BASEDIRECTION=DIRECTION_ABBREVIATIONS[block.direction],
            ROTATION=format_rotation(block.rotation),
        )
        for number, line in enumerate(block.lines, 1):
            _add_line(block_element, f"{block_id}_line{number}", line, result, accepted_regions)
    return serialize_xml(root)


def _add_description(root: Element, result: Result) -> None:
    description = add_element(root, "Description")
    add_element(description, "MeasurementUnit", "pixel")
    source = add_element(description, "sourceImageInformation")
    add_element(source, "fileName", Path(result.image).name)  # eScriptorium matches no directory
    if result.image_sha256:
        add_element(
            source, "fileIdentifier", result.image_sha256, fileIdentifierLocation=SHA256_LOCATION
        )
    if result.accession:
        add_element(source, "documentIdentifier", result.accession)
    processing = add_element(description, "Processing", ID="processing")
    settings = {
        "level": result.regions[0].level if result.regions else None,
        "status": result.status,
    }
    settings_text = "; ".join(f"{name}={value}" for name, value in settings.items() if value)
    add_element(processing, "processingStepSettings", settings_text)
    software = add_element(processing, "processingSoftware")
    add_element(software, "softwareName", format_creator(result))


def _add_line(
    parent: Element, line_id: str, line: TextLine, result: Result, accepted: Set[Region]
) -> None:
    line_element = _add_shaped_element(
        parent,
        "TextLine",
        line.points,
        result,
        ID=line_id,
        BASELINE=format_points(compute_baseline(line), result, separator=" "),
        BASEDIRECTION=DIRECTION_ABBREVIATIONS[line.direction],
    )
    match line.regions[0].level:
        case "line":
            _add_line_strings(line_element, line.regions[0], result)
            if line.regions[0] in accepted:
                line_element.set("CS", "true")
            if line.text == "":
                line_element[-1].set("ID", f"{line_id}_string{ERASED_FLAG}")
        case "word":
            _add_words(line_element, line_id, line, result, accepted)
        case "character":
            _add_glyphs(line_element, line_id, line, result, accepted)


def _add_line_strings(parent: Element, region: Region, result: Result) -> None:
    """Append a `String` for each word of a line region to `parent`, with `SP` between them.

    A line is one `String` without a `Shape` if it has no spaces, or has other whitespace than the
    single spaces that `SP` stands for.
    """
    spans = get_word_spans(region)
    if len(spans) < 2 or " ".join(span.text for span in spans) != region.text:
        box = _compute_box_attributes(region.points, result)
        add_element(parent, "String", CONTENT=region.text or "", WC=region.confidence, **box)
        return
    rectifier = LineRectifier.from_region(region)
    for index, span in enumerate(spans):
        if index > 0:
            add_element(parent, "SP")
        polygon = rectifier.get_segment(span.start, span.stop)
        _add_shaped_element(
            parent, "String", polygon, result, CONTENT=span.text, WC=region.confidence
        )


def _add_words(
    parent: Element, line_id: str, line: TextLine, result: Result, accepted: Set[Region]
) -> None:
    for index, region in enumerate(line.regions):
        if index > 0:
            add_element(parent, "SP")
        _add_shaped_element(
            parent,
            "String",
            region.points,
            result,
            ID=f"{line_id}_string{index + 1}{ERASED_FLAG}" if region.text == "" else None,
            CONTENT=region.text or "",
            WC=region.confidence,
            CS="true" if region in accepted else None,
        )


def _add_glyphs(
    parent: Element, line_id: str, line: TextLine, result: Result, accepted: Set[Region]
) -> None:
    """Append one `String` of glyphs, since eScriptorium puts a space between any two strings."""
    box = _compute_box_attributes(line.points, result)
    string = add_element(parent, "String", CONTENT=line.text or "", **box)
    for region in line.regions:
        flags = {None: UNREAD_FLAG, "": ERASED_FLAG}.get(region.text, "")
        flags += ACCEPTED_FLAG if region in accepted else ""
        for character in region.text or UNREADABLE:  # the schema requires exactly one character
            _add_shaped_element(
                string,
                "Glyph",
                region.points,
                result,
                ID=f"{line_id}_glyph{len(string) + 1}{flags}" if flags else None,
                CONTENT=character,
                GC=region.confidence,
            )


def _add_shaped_element(
    parent: Element, tag: str, polygon: Polygon, result: Result, **attributes: object
) -> Element:
    """Append an element with the bounding box attributes and `Shape` child of `polygon`."""
    element = add_element(parent, tag, **attributes, **_compute_box_attributes(polygon, result))
    shape = add_element(element, "Shape")
    add_element(shape, "Polygon", POINTS=format_points(polygon, result, separator=" "))
    return element


def _compute_box_attributes(polygon: Polygon, result: Result) -> dict[str, int]:
    points = round_and_clip_points(polygon, result)
    (left, top), (right, bottom) = points.min(axis=0), points.max(axis=0)
    return {"HPOS": left, "VPOS": top, "WIDTH": right - left, "HEIGHT": bottom - top}
