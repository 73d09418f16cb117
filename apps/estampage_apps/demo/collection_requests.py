"""The requests of the collection and search views: thumbnails, hits and their snippets."""

from typing import Annotated

import msgspec

from estampage.errors import EstampageError
from estampage.imaging.encoding import encode_image, to_data_url
from estampage.search import SearchHit, render_snippet
from estampage_apps.demo.dispatch import RequestContext, register_handler
from estampage_apps.demo.messages import SessionRequest
from estampage_apps.demo.previews import PREVIEW_JPEG_QUALITY
from estampage_apps.demo.user_regions import MIN_VERTEX_COUNT

MAX_BATCH_SIZE = 32  # images per request
MAX_HIT_COUNT = 200


class ThumbnailsRequest(SessionRequest):
    """Get each image's thumbnail as a data URL, or null if it is removed or cannot be decoded."""

    image_ids: Annotated[list[str], msgspec.Meta(max_length=MAX_BATCH_SIZE)]


class SearchRequest(SessionRequest):
    """Search all images, as a `SearchResponse`. `is_exact` excludes possible misreadings."""

    query: str
    is_exact: bool = False


class SearchResponse(msgspec.Struct, rename="camel"):
    """The hits, best first, and whether more than those `MAX_HIT_COUNT` were found."""

    hits: list[SearchHit]
    is_truncated: bool


class SnippetsRequest(SessionRequest):
    """Get each hit's image snippet as a data URL, or null if its region no longer exists."""

    hits: Annotated[list[SearchHit], msgspec.Meta(max_length=MAX_BATCH_SIZE)]

    def __post_init__(self) -> None:
        """Validate the hits. msgspec reports the `ValueError` as a decoding error."""
        for hit in self.hits:
            has_polygons = all(len(polygon) >= MIN_VERTEX_COUNT for polygon in hit.polygons)
            if not (has_polygons and 0 < len(hit.regions) == len(hit.polygons)):
                raise ValueError(f"a hit in {hit.image} does not have one polygon per region")


@register_handler
def encode_thumbnails(context: RequestContext, request: ThumbnailsRequest) -> list[str | None]:
    """Handle a `ThumbnailsRequest`."""
    return [_encode_thumbnail(context, image_id) for image_id in request.image_ids]


@register_handler
def search_project(context: RequestContext, request: SearchRequest) -> SearchResponse:
    """Handle a `SearchRequest`."""
    searcher = context.session.searcher
    hits = searcher.search(request.query, limit=MAX_HIT_COUNT + 1, exact=request.is_exact)
    return SearchResponse(hits[:MAX_HIT_COUNT], is_truncated=len(hits) > MAX_HIT_COUNT)


@register_handler
def encode_snippets(context: RequestContext, request: SnippetsRequest) -> list[str | None]:
    """Handle a `SnippetsRequest`."""
    return [_encode_snippet(context, hit) for hit in request.hits]


def _encode_thumbnail(context: RequestContext, image_id: str) -> str | None:
    try:
        return to_data_url(context.session.project.get_thumbnail(image_id))
    except EstampageError:  # the other images of the batch still get theirs
        return None


def _encode_snippet(context: RequestContext, hit: SearchHit) -> str | None:
    """Render the snippet of `hit`, which the user may have outdated in another tab."""
    image = context.session.images.get(hit.key)
    stored = image and context.session.project.get_stored_result(hit.key)
    if not image or not stored:
        return None
    if not all(0 <= index < len(stored.result.regions) for index in hit.regions):
        return None
    snippet = render_snippet(image.load_pixels(), stored.result, hit)
    return to_data_url(encode_image(snippet, "JPEG", quality=PREVIEW_JPEG_QUALITY))
