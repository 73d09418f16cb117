"""TEI P5 and its EpiDoc customization: a transcription linked to facsimile zones."""

import re
from urllib.parse import quote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from estampage.formats.page_groups import PageGroup
from estampage.formats.review import combine_statuses
from estampage.formats.serialization import format_creator, format_points, round_and_clip_points
from estampage.formats.xml_utils import add_element, replace_invalid_characters
from estampage.geometry import Polygon
from estampage.layout.grouping import TextBlock, TextLine, group_regions
from estampage.results import UNREADABLE, Result

NAMESPACE = "http://www.tei-c.org/ns/1.0"
TEI_SCHEMA_URL = "https://tei-c.org/release/xml/tei/custom/schema/relaxng/tei_all.rng"
EPIDOC_SCHEMA_URL = "https://epidoc.stoa.org/schema/latest/tei-epidoc.rng"
DIRECTION_STYLES = {
    "top-to-bottom": "writing-mode: vertical-rl",
    "right-to-left": "direction: rtl; unicode-bidi: bidi-override",
}

# An empty `ab` element, with the block that it transcribes and the ID of that block's zone.
_PendingBlock = tuple[Element, TextBlock, str]


def encode_tei(book: PageGroup) -> bytes:
    """Serialize `book` as TEI, with a `pb` per image, an `ab` per block and an `lb` per line."""
    root, body = _create_document(book)
    division = add_element(body, "div", type="transcription")
    pending_blocks = []
    for number, page in enumerate(book.pages, 1):
        add_element(division, "pb", n=number, facs=f"#page{number}")
        pending_blocks += _add_blocks(division, page.result, f"page{number}")
    return _serialize_document(root, pending_blocks, TEI_SCHEMA_URL)


def encode_epidoc(inscription: PageGroup) -> bytes:
    """Serialize `inscription` as an EpiDoc edition. Each of several images is a text part."""
    root, body = _create_document(inscription)
    edition = add_element(body, "div", type="edition", **{"xml:space": "preserve"})
    pending_blocks = []
    for number, page in enumerate(inscription.pages, 1):
        division = edition
        if len(inscription.pages) > 1:
            division = add_element(edition, "div", type="textpart", subtype="image", n=number)
        division.set("facs", f"#page{number}")
        pending_blocks += _add_blocks(division, page.result, f"page{number}")
    return _serialize_document(root, pending_blocks, EPIDOC_SCHEMA_URL)


def _create_document(group: PageGroup) -> tuple[Element, Element]:
    """Return the root element, with the header and the facsimile, and the empty `body`."""
    root = Element("TEI", xmlns=NAMESPACE)
    _add_header(root, group)
    facsimile = add_element(root, "facsimile")
    for number, page in enumerate(group.pages, 1):
        _add_surface(facsimile, page.result, f"page{number}")
    return root, add_element(add_element(root, "text"), "body")


def _add_header(root: Element, group: PageGroup) -> None:
    results = [page.result for page in group.pages]
    header = add_element(root, "teiHeader")
    description = add_element(header, "fileDesc")
    title_statement = add_element(description, "titleStmt")
    add_element(title_statement, "title", group.title)
    responsibility = add_element(title_statement, "respStmt")
    add_element(responsibility, "resp", "Text recognition")
    for creator in dict.fromkeys(map(format_creator, results)):
        add_element(responsibility, "name", creator)
    publication = add_element(description, "publicationStmt")
    add_element(publication, "authority")  # for the editor to fill in, like `repository`
    add_element(publication, "idno", group.title, type="filename")
    manuscript = add_element(add_element(description, "sourceDesc"), "msDesc")
    identifier = add_element(manuscript, "msIdentifier")
    add_element(identifier, "repository")
    add_element(identifier, "idno" if group.accession else "msName", group.title)
    status = combine_statuses(results)
    revision = add_element(header, "revisionDesc", status=status)
    add_element(revision, "change", f"Review status: {status}")


def _add_surface(facsimile: Element, result: Result, page_id: str) -> None:
    surface = add_element(
        facsimile,
        "surface",
        **{"xml:id": page_id},
        ulx=0,
        uly=0,
        lrx=result.width,
        lry=result.height,
    )
    url = re.sub(r"%23page%3D(\d+)$", r"#page=\1", quote(result.image or "image", errors="replace"))
    add_element(surface, "graphic", url=url, width=f"{result.width}px", height=f"{result.height}px")
    for block_number, block in enumerate(group_regions(result), 1):
        block_id = f"{page_id}_block{block_number}"
        block_zone = _add_zone(surface, block_id, "block", block.points, result)
        for line_number, line in enumerate(block.lines, 1):
            line_id = f"{block_id}_line{line_number}"
            line_zone = _add_zone(block_zone, line_id, "line", line.points, result)
            if line.rotation:
                line_zone.set("rotate", str(line.rotation))
            for number, region in enumerate(line.regions, 1):
                if region.level != "line":
                    _add_zone(line_zone, f"{line_id}_{number}", region.level, region.points, result)


def _add_zone(
    parent: Element, zone_id: str, zone_type: str, polygon: Polygon, result: Result
) -> Element:
    """Append a zone with both its polygon and its bounding box, since viewers read either."""
    points = round_and_clip_points(polygon, result)
    (left, top), (right, bottom) = np.min(points, axis=0), np.max(points, axis=0)
    return add_element(
        parent,
        "zone",
        **{"xml:id": zone_id},
        type=zone_type,
        ulx=left,
        uly=top,
        lrx=right,
        lry=bottom,
        points=format_points(polygon, result) if len(points) > 2 else None,
    )


def _add_blocks(division: Element, result: Result, page_id: str) -> list[_PendingBlock]:
    """Append an `ab` per block, with an `lb` per line, numbered through the page."""
    pending_blocks = []
    line_count = 0
    for block_number, block in enumerate(group_regions(result), 1):
        block_id = f"{page_id}_block{block_number}"
        style = DIRECTION_STYLES.get(block.direction)
        element = add_element(division, "ab", facs=f"#{block_id}", style=style)
        for number in range(1, len(block.lines) + 1):
            add_element(element, "lb", n=line_count + number, facs=f"#{block_id}_line{number}")
        line_count += len(block.lines)
        pending_blocks.append((element, block, block_id))
    if not pending_blocks:
        add_element(division, "ab")
    return pending_blocks


def _serialize_document(
    root: Element, pending_blocks: list[_PendingBlock], schema_url: str
) -> bytes:
    """Indent the document before adding its text, in which whitespace is significant."""
    ElementTree.indent(root)
    for element, block, block_id in pending_blocks:
        line_breaks = list(element)
        del element[:]
        for number, (line_break, line) in enumerate(zip(line_breaks, block.lines, strict=True), 1):
            indentation, line_break.tail = line_break.tail or "", None
            element.append(line_break)
            _append_line(element, line, f"{block_id}_line{number}")
            _append_characters(element, indentation)
    prolog = (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        f'<?xml-model href="{schema_url}" schematypens="http://relaxng.org/ns/structure/1.0"?>\n'
    )
    return f"{prolog}{ElementTree.tostring(root, 'unicode')}\n".encode()


def _append_line(parent: Element, line: TextLine, line_id: str) -> None:
    for number, region in enumerate(line.regions, 1):
        if region.level == "line" and region.text == UNREADABLE:
            add_element(parent, "gap", reason="illegible", extent="unknown", unit="character")
        elif region.level == "line":
            _append_text(parent, region.text or "")
        else:
            if region.level == "word" and number > 1:
                _append_characters(parent, " ")
            segment = add_element(parent, "seg", type=region.level, facs=f"#{line_id}_{number}")
            _append_text(segment, region.text or "")


def _append_text(parent: Element, text: str) -> None:
    """Append `text`, with a `gap` for each run of unreadable characters."""
    for part in re.split(f"({UNREADABLE}+)", replace_invalid_characters(text)):
        if part.startswith(UNREADABLE):
            add_element(parent, "gap", reason="illegible", quantity=len(part), unit="character")
        else:
            _append_characters(parent, part)


def _append_characters(parent: Element, characters: str) -> None:
    if len(parent):
        parent[-1].tail = (parent[-1].tail or "") + characters
    else:
        parent.text = (parent.text or "") + characters
