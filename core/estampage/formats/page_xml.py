"""PAGE XML: writes the 2019-07-15 schema and reads any version."""

from collections.abc import Iterator, Set
from datetime import UTC, datetime
from pathlib import Path
from xml.etree.ElementTree import Element

from estampage.annotations import Label
from estampage.formats.label_parsing import add_error_context, parse_polygon
from estampage.formats.label_record import LabelRecord
from estampage.formats.review import get_accepted_regions, parse_status
from estampage.formats.serialization import (
    CREATOR_NAME,
    compute_baseline,
    format_creator,
    format_points,
)
from estampage.formats.xml_labels import AnnotatedLine, collect_labels, parse_baseline
from estampage.formats.xml_utils import (
    add_element,
    create_root,
    format_rotation,
    parse_direction,
    parse_probability,
    parse_rotation,
    parse_xml,
    serialize_xml,
    split_coordinates,
)
from estampage.geometry import Polygon
from estampage.layout.grouping import TextBlock, TextLine, group_regions
from estampage.results import LEVELS, Level, Region, Result

NAMESPACE = "http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15"
SCHEMA_URL = f"{NAMESPACE}/pagecontent.xsd"
TAGS_BY_LEVEL = {"line": "TextLine", "word": "Word", "character": "Glyph"}
ACCEPTED_TAG = "review {accepted:true;}"  # in the `custom` attribute, in Transkribus's syntax
STATUS_ITEM = "reviewStatus"  # the names of `MetadataItem` elements
SHA256_ITEM = "imageSha256"


def read_page_xml(path: Path, level: Level) -> list[LabelRecord]:
    """Read a PAGE file as labels.

    Args:
        path: The XML file.
        level: Selects `TextLine`, `Word` or `Glyph` elements; see `collect_labels` for a line
            that has none.

    Returns:
        One record per `Page` element.

    Raises:
        EstampageError: If the XML, a polygon or the image size is malformed, or if a page has no
            boxes at `level`.
    """
    root = parse_xml(path)
    metadata = root.find("{*}Metadata")
    group = None if metadata is None else metadata.get("externalRef")
    items = {item.get("name"): item.get("value") for item in root.iterfind(".//{*}MetadataItem")}
    records = []
    for page in root.iterfind("{*}Page"):
        lines = [
            _read_line(line, block, level, path, is_verbatim=_is_own_file(root))
            for block, line in _iterate_lines(page)
        ]
        labels, line_indices = collect_labels(lines, level, path)
        with add_error_context(path):
            width = round(float(page.get("imageWidth", 0)))
            height = round(float(page.get("imageHeight", 0)))
        records.append(
            LabelRecord(
                path,
                labels,
                image_name=page.get("imageFilename"),
                image_size=(width, height) if width and height else None,
                group=group,
                level=level,
                line_indices=line_indices,
                is_ordered=True,
                status=parse_status(items.get(STATUS_ITEM)),
                image_sha256=items.get(SHA256_ITEM),
            )
        )
    return records


def detect_page_level(path: Path) -> Level | None:
    """Return the level of the result that `encode_page_xml` wrote to `path`, or else None."""
    root = parse_xml(path)
    if not _is_own_file(root):
        return None
    levels = (level for level in LEVELS[::-1] if root.findall(f".//{{*}}{TAGS_BY_LEVEL[level]}"))
    return next(levels, "line")


def encode_page_xml(result: Result) -> bytes:
    """Serialize `result` as PAGE XML, with text regions, baselines and the reading order."""
    root = create_root("PcGts", NAMESPACE, SCHEMA_URL)
    metadata = add_element(root, "Metadata", externalRef=result.accession)
    add_element(metadata, "Creator", format_creator(result))
    for tag in ("Created", "LastChange"):
        add_element(metadata, tag, datetime.now(UTC).isoformat(timespec="seconds"))
    for name, value in ((STATUS_ITEM, result.status), (SHA256_ITEM, result.image_sha256)):
        if value:
            add_element(metadata, "MetadataItem", type="other", name=name, value=value)
    page = add_element(
        root,
        "Page",
        imageFilename=Path(result.image).name,
        imageWidth=result.width,
        imageHeight=result.height,
    )
    accepted_regions = get_accepted_regions(result)
    if blocks := group_regions(result):
        order = add_element(add_element(page, "ReadingOrder"), "OrderedGroup", id="order")
        for index, block in enumerate(blocks):
            block_id = f"block{index + 1}"
            add_element(order, "RegionRefIndexed", index=index, regionRef=block_id)
            _add_block(page, block_id, block, result, accepted_regions)
    return serialize_xml(root)


def _is_own_file(root: Element) -> bool:
    return root.findtext("{*}Metadata/{*}Creator", "").startswith(CREATOR_NAME)


def _iterate_lines(parent: Element) -> Iterator[tuple[Element, Element]]:
    """Yield the parent of each `TextLine` with that line, in document order."""
    for child in parent:
        if child.tag.rpartition("}")[2] == "TextLine":
            yield parent, child
        else:
            yield from _iterate_lines(child)


def _read_line(
    line: Element, block: Element, level: Level, path: Path, *, is_verbatim: bool
) -> AnnotatedLine:
    """Unless `is_verbatim`, text is stripped, and an empty one means that none was entered."""
    tag = TAGS_BY_LEVEL[level]
    line_direction = line.get("readingDirection", block.get("readingDirection"))
    labels = []
    for element in [line] if level == "line" else line.iterfind(f".//{{*}}{tag}"):
        with add_error_context(f"{path}: {tag} {element.get('id')}"):
            if (polygon := _read_polygon(element)) is None:
                continue
            verbatim_text = element.findtext("{*}TextEquiv/{*}Unicode") if is_verbatim else None
            labels.append(
                Label(
                    polygon,
                    _read_text(element) if verbatim_text is None else verbatim_text,
                    score=_read_confidence(element, "Coords"),
                    direction=parse_direction(element.get("readingDirection", line_direction)),
                    rotation=parse_rotation(block.get("orientation")),
                    confidence=_read_confidence(element, "TextEquiv"),
                    is_accepted=ACCEPTED_TAG in element.get("custom", ""),
                )
            )
    with add_error_context(f"{path}: TextLine {line.get('id')}"):
        baseline = parse_baseline(_read_coordinates(line, "Baseline"))
        return AnnotatedLine(labels, _read_polygon(line), baseline)


def _read_confidence(element: Element, tag: str) -> float | None:
    child = element.find(f"{{*}}{tag}")
    return None if child is None else parse_probability(child.get("conf"))


def _read_polygon(element: Element) -> Polygon | None:
    coordinates = _read_coordinates(element, "Coords")
    return parse_polygon(coordinates) if coordinates else None


def _read_coordinates(element: Element, tag: str) -> list[str]:
    """Return the alternating x and y of the child named `tag`, or an empty list."""
    child = element.find(f"{{*}}{tag}")
    if child is None:
        return []
    # Older schemas have Point children instead of the points attribute.
    coordinates = [point.get(axis, "nan") for point in child.iterfind("{*}Point") for axis in "xy"]
    return coordinates or split_coordinates(child.get("points", ""))


def _read_text(element: Element) -> str | None:
    """Return the transcription with the lowest index, or else the text of the child words."""
    transcriptions = element.findall("{*}TextEquiv")
    if transcriptions:
        preferred = min(transcriptions, key=lambda candidate: int(candidate.get("index", 0)))
        if text := preferred.findtext("{*}Unicode", "").strip():
            return text
    word_texts = filter(None, map(_read_text, element.iterfind("{*}Word")))
    return " ".join(word_texts) or None


def _add_block(
    page: Element, block_id: str, block: TextBlock, result: Result, accepted: Set[Region]
) -> None:
    block_element = add_element(
        page,
        "TextRegion",
        id=block_id,
        orientation=format_rotation(block.rotation),
        readingDirection=block.direction,
        textLineOrder="right-to-left" if block.direction == "top-to-bottom" else "top-to-bottom",
    )
    _add_coords(block_element, block.points, result)
    for number, line in enumerate(block.lines, 1):
        _add_line(block_element, f"{block_id}_line{number}", line, result, accepted)


def _add_line(
    parent: Element, line_id: str, line: TextLine, result: Result, accepted: Set[Region]
) -> None:
    first_region = line.regions[0]
    is_line_level = first_region.level == "line"
    custom = ACCEPTED_TAG if is_line_level and first_region in accepted else None
    line_element = add_element(
        parent, "TextLine", id=line_id, readingDirection=line.direction, custom=custom
    )
    _add_coords(line_element, line.points, result, first_region.score if is_line_level else None)
    add_element(line_element, "Baseline", points=format_points(compute_baseline(line), result))
    if not is_line_level:
        _add_words_or_glyphs(line_element, line_id, line, result, accepted)
    _add_text(line_element, line.text, first_region.confidence if is_line_level else None)


def _add_words_or_glyphs(
    parent: Element, line_id: str, line: TextLine, result: Result, accepted: Set[Region]
) -> None:
    level = line.regions[0].level
    if level == "character":  # the schema allows a Glyph only inside a Word
        parent = add_element(parent, "Word", id=f"{line_id}_word")
        _add_coords(parent, line.points, result)
    tag = TAGS_BY_LEVEL[level]
    for number, region in enumerate(line.regions, 1):
        custom = ACCEPTED_TAG if region in accepted else None
        element = add_element(parent, tag, id=f"{line_id}_{tag.lower()}{number}", custom=custom)
        _add_coords(element, region.points, result, region.score)
        _add_text(element, region.text, region.confidence)
    if level == "character":  # where a line has words, eScriptorium reads only their text
        _add_text(parent, line.text, None)


def _add_coords(
    parent: Element, polygon: Polygon, result: Result, score: float | None = None
) -> None:
    add_element(parent, "Coords", points=format_points(polygon, result), conf=score)


def _add_text(parent: Element, text: str | None, confidence: float | None) -> None:
    if text is not None:
        add_element(add_element(parent, "TextEquiv", conf=confidence), "Unicode", text)
