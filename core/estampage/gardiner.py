"""Conversion between Gardiner codes and the characters of Unicode's Egyptian Hieroglyphs block."""

import re
import unicodedata
from functools import cache

HIEROGLYPH_CODE_POINTS = range(0x13000, 0x1342F)


def get_gardiner_code(text: str | None) -> str | None:
    """Return the code of `text`, such as "G17" or "Aa15", or None unless it is one hieroglyph."""
    if not text or len(text) != 1 or ord(text) not in HIEROGLYPH_CODE_POINTS:
        return None
    return _derive_code(text)


def get_hieroglyph(text: str | None) -> str | None:
    """Return the hieroglyph that `text` denotes, or None if Unicode has no such sign.

    Args:
        text: A hieroglyph, or a Gardiner code in any letter case, with or without leading zeros.
    """
    text = unicodedata.normalize("NFKC", text or "").strip()
    if get_gardiner_code(text):
        return text
    return _index_hieroglyphs().get(re.sub(r"(?<=[A-Z])0+", "", text.upper()))


@cache
def _derive_code(hieroglyph: str) -> str:
    category, number, variant = re.findall(r"([A-Z]+)0*(\d+)(\w*)", unicodedata.name(hieroglyph))[0]
    return f"{'Aa' if category == 'AA' else category}{number}{variant.lower()}"


@cache
def _index_hieroglyphs() -> dict[str, str]:
    hieroglyphs = map(chr, HIEROGLYPH_CODE_POINTS)
    return {_derive_code(hieroglyph).upper(): hieroglyph for hieroglyph in hieroglyphs}
