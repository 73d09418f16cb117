"""The placeholder fonts of a PDF's invisible text layer.

Every glyph is a rectangle, so no real font must cover the text. Glyph N is N width steps wide, and
a character has one code per width, so one string can place each of its characters exactly.
"""

import io
import struct
from collections.abc import Sequence
from functools import cache

from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from pikepdf import Dictionary, Name, Pdf, Stream

UNITS_PER_EM = 1000
WIDTH_STEPS_PER_EM = 8
UNITS_PER_WIDTH_STEP = UNITS_PER_EM // WIDTH_STEPS_PER_EM
MAX_GLYPH_WIDTH_STEPS = 32
MAX_CMAP_SECTION_SIZE = 100  # the CMap format's limit on entries per bfchar section


class PlaceholderFont:
    """A Type 0 font that assigns its codes as text is encoded."""

    def __init__(self) -> None:
        self._codes: dict[tuple[str, int], int] = {}  # by character and glyph; code 0 is reserved

    def encode_text(self, text: str, advances: Sequence[int]) -> str:
        """Return the array operand of a TJ operator.

        Args:
            text: The characters.
            advances: Each character's advance, of which `WIDTH_STEPS_PER_EM` make one em.
        """
        parts = []
        for character, advance in zip(text, advances, strict=True):
            width = min(max(1, advance), MAX_GLYPH_WIDTH_STEPS)
            code = self._codes.setdefault((character, width), len(self._codes) + 1)
            parts.append(f"{code:04x}")
            if width != advance:
                parts.append(f"> {(width - advance) * UNITS_PER_WIDTH_STEP} <")
        return f"[<{''.join(parts)}>]"

    def build_dictionary(self, pdf: Pdf, descriptor: Dictionary) -> Dictionary:
        """Add the font of all text encoded so far to `pdf`, given `add_font_descriptor(pdf)`."""
        widths = [width for _, width in self._codes]
        cid_font = Dictionary(
            Type=Name.Font,
            Subtype=Name.CIDFontType2,
            BaseFont=Name.Blank,
            W=[0, [width * UNITS_PER_WIDTH_STEP for width in (1, *widths)]],
            CIDSystemInfo=Dictionary(Registry="Adobe", Ordering="Identity", Supplement=0),
            CIDToGIDMap=Stream(pdf, struct.pack(f">{len(widths) + 1}H", 0, *widths)),
            FontDescriptor=descriptor,
        )
        font = Dictionary(
            Type=Name.Font,
            Subtype=Name.Type0,
            BaseFont=Name.Blank,
            Encoding=Name("/Identity-H"),
            DescendantFonts=[pdf.make_indirect(cid_font)],
            ToUnicode=Stream(pdf, self._build_unicode_cmap()),
        )
        return pdf.make_indirect(font)

    def _build_unicode_cmap(self) -> bytes:
        entries = [
            f"<{code:04x}> <{character.encode('utf-16-be', 'replace').hex()}>"
            for (character, _), code in self._codes.items()
        ]
        lines = [
            "/CIDInit /ProcSet findresource begin 12 dict begin begincmap",
            "/CMapName /Blank def /CMapType 2 def",
            "1 begincodespacerange <0000> <ffff> endcodespacerange",
        ]
        for start in range(0, len(entries), MAX_CMAP_SECTION_SIZE):
            section = entries[start : start + MAX_CMAP_SECTION_SIZE]
            lines += [f"{len(section)} beginbfchar", *section, "endbfchar"]
        lines.append("endcmap CMapName currentdict /CMap defineresource pop end end")
        return "\n".join(lines).encode()


def add_font_descriptor(pdf: Pdf) -> Dictionary:
    """Embed the glyphs in `pdf`, and return the descriptor that all its placeholder fonts share."""
    font_file = _build_font_file()
    descriptor = Dictionary(
        Type=Name.FontDescriptor,
        FontName=Name.Blank,
        Flags=4,
        FontBBox=[0, 0, MAX_GLYPH_WIDTH_STEPS * UNITS_PER_WIDTH_STEP, UNITS_PER_EM],
        ItalicAngle=0,
        Ascent=UNITS_PER_EM,
        Descent=-1,
        CapHeight=UNITS_PER_EM,
        StemV=80,
        FontFile2=Stream(pdf, font_file, Length1=len(font_file)),
    )
    return pdf.make_indirect(descriptor)


@cache
def _build_font_file() -> bytes:
    """Build the TrueType font of rectangles."""
    widths = {".notdef": UNITS_PER_WIDTH_STEP} | {
        f"width{steps}": steps * UNITS_PER_WIDTH_STEP
        for steps in range(1, MAX_GLYPH_WIDTH_STEPS + 1)
    }
    glyphs = {}
    for name, width in widths.items():
        pen = TTGlyphPen(None)
        pen.moveTo((0, 0))
        for corner in ((0, UNITS_PER_EM), (width, UNITS_PER_EM), (width, 0)):
            pen.lineTo(corner)
        pen.closePath()
        glyphs[name] = pen.glyph()
    builder = FontBuilder(UNITS_PER_EM)
    builder.updateHead(created=0, modified=0)  # timestamps would make the output irreproducible
    builder.setupGlyphOrder(list(widths))
    builder.setupCharacterMap({ord(" "): "width1"})
    builder.setupGlyf(glyphs)
    builder.setupHorizontalMetrics({name: (width, 0) for name, width in widths.items()})
    builder.setupHorizontalHeader(ascent=UNITS_PER_EM, descent=0)
    builder.setupNameTable({"familyName": "Blank", "styleName": "Regular"})
    builder.setupPost(keepGlyphNames=False)
    buffer = io.BytesIO()
    builder.save(buffer)
    return buffer.getvalue()
