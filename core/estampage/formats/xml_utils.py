"""Helpers shared by the XML formats."""

import re
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from estampage.errors import EstampageError
from estampage.results import DIRECTIONS, ROTATIONS, UNREADABLE, Direction, Rotation

INVALID_CHARACTER_PATTERN = "[^\t\n\r -\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]"  # in XML 1.0
DIRECTION_ABBREVIATIONS = {"top-to-bottom": "ttb", "left-to-right": "ltr", "right-to-left": "rtl"}
SCHEMA_INSTANCE_NAMESPACE = "http://www.w3.org/2001/XMLSchema-instance"
MAX_NESTING_DEPTH = 256  # elements; libxml2's default limit


def parse_xml(path: Path) -> Element:
    """Return the root element of the XML file at `path`.

    Raises:
        EstampageError: If the file is malformed, declares an unsupported encoding or is nested
            deeper than `MAX_NESTING_DEPTH`.
    """
    try:
        root = ElementTree.parse(path).getroot()
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise EstampageError(f"{path}: {error}") from error
    elements = [root]
    for _ in range(MAX_NESTING_DEPTH):
        elements = [child for element in elements for child in element]
    if elements:
        raise EstampageError(f"{path}: elements are nested more than {MAX_NESTING_DEPTH} deep")
    return root


def split_coordinates(attribute: str) -> list[str]:
    """Split an `attribute` of coordinates separated by spaces, commas or parentheses."""
    return re.findall(r"[^\s,()]+", attribute)


def parse_direction(attribute: str | None) -> Direction | None:
    """Parse a direction `attribute` in PAGE's or ALTO's spelling. Other values give None."""
    for direction in DIRECTIONS:
        if attribute in (direction, DIRECTION_ABBREVIATIONS[direction]):
            return direction
    return None


def parse_rotation(attribute: str | None) -> Rotation:
    """Convert counterclockwise degrees to the nearest clockwise quarter turn. Invalid gives 0."""
    with suppress(ValueError, OverflowError):
        return ROTATIONS[round(-float(attribute or 0) / 90) % len(ROTATIONS)]
    return 0


def format_rotation(rotation: Rotation) -> int | None:
    """Convert a clockwise `rotation` to counterclockwise degrees, from -90 to 180. 0 gives None."""
    return 180 - (180 + rotation) % 360 or None


def parse_probability(attribute: str | None) -> float | None:
    """Parse a confidence `attribute`. Anything but a number from 0 to 1 gives None."""
    with suppress(ValueError):
        if 0 <= (probability := float(attribute or "")) <= 1:
            return probability
    return None


def create_root(tag: str, namespace: str, schema_url: str) -> Element:
    """Create a root element with a default `namespace`, whose schema is at `schema_url`."""
    schema_location = f"{{{SCHEMA_INSTANCE_NAMESPACE}}}schemaLocation"
    return Element(tag, {"xmlns": namespace, schema_location: f"{namespace} {schema_url}"})


def add_element(
    parent: Element, tag: str, text: str | None = None, /, **attributes: object
) -> Element:
    """Append a child element, replacing characters that XML forbids with U+FFFD.

    Args:
        parent: The element to append to.
        tag: The child's tag.
        text: The child's text content.
        **attributes: The child's attributes, converted with `str`. None values are omitted.

    Returns:
        The new child.
    """
    attribute_texts = {
        name: replace_invalid_characters(str(value))
        for name, value in attributes.items()
        if value is not None
    }
    child = ElementTree.SubElement(parent, tag, attribute_texts)
    if text is not None:
        child.text = replace_invalid_characters(text)
    return child


def serialize_xml(root: Element) -> bytes:
    """Indent `root` in place and encode it as UTF-8, with an XML declaration."""
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True)) + b"\n"


def replace_invalid_characters(text: str) -> str:
    """Replace the characters of `text` that XML forbids with U+FFFD."""
    return re.sub(INVALID_CHARACTER_PATTERN, UNREADABLE, text)
