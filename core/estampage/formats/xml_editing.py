"""Editing of the line texts of a PAGE or ALTO file, which keeps everything else in it.

This uses lxml, since ElementTree discards comments, namespace prefixes and the document type.
"""

from pathlib import Path

from lxml import etree

from estampage.errors import EstampageError
from estampage.formats.xml_utils import replace_invalid_characters

EDITABLE_FORMATS = ("page", "alto")
PAGE_TAGS_AFTER_TEXT = ("{*}TextStyle", "{*}UserDefined", "{*}Labels")  # in a `TextLine`
ALTO_BOX_ATTRIBUTES = ("HPOS", "VPOS", "WIDTH", "HEIGHT")

type Element = etree._Element


class LayoutDocument:
    """A parsed PAGE or ALTO file. External entities are neither fetched nor expanded.

    Args:
        path: The XML file.
        format_name: One of `EDITABLE_FORMATS`.

    Raises:
        EstampageError: If the file is malformed.
    """

    def __init__(self, path: Path, format_name: str) -> None:
        parser = etree.XMLParser(resolve_entities=False, no_network=True, strip_cdata=False)
        try:
            self._tree = etree.fromstring(path.read_bytes(), parser).getroottree()
        except etree.XMLSyntaxError as error:
            raise EstampageError(f"{path}: {error.msg}") from error
        self._is_alto = format_name == "alto"

    def list_page_lines(self) -> list[list[Element]]:
        """Return the `TextLine` elements of each page, in document order."""
        return [page.findall(".//{*}TextLine") for page in self._tree.iterfind(".//{*}Page")]

    def has_text(self, line: Element) -> bool:
        """Return whether `line`, or any of its words or glyphs, has a transcription."""
        if self._is_alto:
            return any(element.get("CONTENT", "").strip() for element in line.iterfind(".//*"))
        texts = line.iter("{*}Unicode", "{*}PlainText")
        return any("".join(element.itertext()).strip() for element in texts)

    def set_text(self, line: Element, text: str, confidence: float | None) -> None:
        """Store `text` and its `confidence` in `line`, reusing its empty text elements."""
        text = replace_invalid_characters(text)
        if self._is_alto:
            elements, attribute = _set_alto_text(line, text), "WC"
        else:
            elements, attribute = [_set_page_text(line, text)], "conf"
        for element in elements:
            if confidence is not None:
                element.set(attribute, str(confidence))

    def serialize(self) -> bytes:
        """Return the document in its original encoding."""
        information = self._tree.docinfo
        content = etree.tostring(
            self._tree,
            encoding=information.encoding,
            xml_declaration=True,
            standalone=information.standalone or None,
        )
        return bytes(content)


def _set_page_text(line: Element, text: str) -> Element:
    """Return the `TextEquiv` that received `text`."""
    transcription = _get_or_create_child(line, "TextEquiv")
    following_element = next(line.iterchildren(*PAGE_TAGS_AFTER_TEXT), None)
    if following_element is not None and line.index(following_element) < line.index(transcription):
        following_element.addprevious(transcription)
    _get_or_create_child(transcription, "Unicode").text = text
    return transcription


def _set_alto_text(line: Element, text: str) -> list[Element]:
    """Give each `String` a word if their counts agree, or else the first one all of `text`."""
    strings = line.findall("{*}String")
    if not strings:
        strings = [_get_or_create_child(line, "String")]
        for name in ALTO_BOX_ATTRIBUTES:
            if name in line.attrib:
                strings[0].set(name, line.get(name))
    contents = text.split() if len(text.split()) == len(strings) > 1 else [text]
    for string, content in zip(strings, contents, strict=False):
        string.set("CONTENT", content)
    return strings[: len(contents)]


def _get_or_create_child(parent: Element, tag: str) -> Element:
    child = parent.find(f"{{*}}{tag}")
    if child is None:
        child = etree.SubElement(parent, etree.QName(etree.QName(parent).namespace, tag))
    return child
