"""The requests of the sign panel: the hieroglyph font, and the search for a sign by its shape."""

from contextlib import suppress
from functools import cache
from pathlib import Path

from estampage.errors import EstampageError
from estampage.results import Region
from estampage.search import SearchHit
from estampage.synthesis.fonts import EGYPTIAN, find_fonts
from estampage_apps.demo.dispatch import RequestContext, register_handler
from estampage_apps.demo.messages import Attachment, ImageRequest, SessionRequest
from estampage_apps.demo.user_regions import clip_regions


class HieroglyphFontRequest(SessionRequest):
    """Get the server's Noto Sans Egyptian Hieroglyphs, or null if it is not installed."""


class SimilarSignsRequest(ImageRequest):
    """Get the project's other characters that look like `region`, the most similar first."""

    region: Region


@register_handler
def send_hieroglyph_font(
    context: RequestContext, request: HieroglyphFontRequest
) -> Attachment | None:
    """Handle a `HieroglyphFontRequest`."""
    font_path = _find_hieroglyph_font()
    return Attachment(font_path.name, font_path.open("rb")) if font_path else None


@register_handler
def find_similar_signs(context: RequestContext, request: SimilarSignsRequest) -> list[SearchHit]:
    """Handle a `SimilarSignsRequest`."""
    image = context.get_image(request.image_id)
    (region,) = clip_regions([request.region], image.size)
    hits = context.session.sign_finder.find_similar(image.load_pixels(), region)
    return [hit for hit in hits if (hit.key, hit.polygons) != (image.id, (region.polygon,))]


@cache
def _find_hieroglyph_font() -> Path | None:
    """Return Noto's font, whose license allows serving it, unlike that of Segoe UI Historic."""
    with suppress(EstampageError):
        return next((path for path in find_fonts(script=EGYPTIAN) if "Noto" in path.name), None)
    return None
