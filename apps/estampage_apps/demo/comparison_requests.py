"""The requests of the comparison view, which depend on the regions that its thresholds show."""

from typing import Annotated

import msgspec

from estampage.metrics.agreement import RegionMatch, compare_regions
from estampage.results import Hit, Region
from estampage_apps.demo.controls import MAX_MODEL_COUNT
from estampage_apps.demo.dispatch import RequestContext, register_handler
from estampage_apps.demo.messages import ImageRequest, RegionList
from estampage_apps.demo.user_regions import build_user_result, clip_regions, complete_text

MAX_PANE_COUNT = MAX_MODEL_COUNT + 1  # the corrections have a pane too


class CompareRequest(ImageRequest):
    """Compare the visible regions of each pane with those of each other pane."""

    region_lists: Annotated[list[RegionList], msgspec.Meta(max_length=MAX_PANE_COUNT)]


class ReadVisibleRequest(ImageRequest):
    """Recognize those of a pane's visible regions that have no text, and search all of them."""

    regions: RegionList


class VisibleReading(msgspec.Struct, rename="camel"):
    """The request's regions, in the same order and with text, and the keywords in that text."""

    regions: tuple[Region, ...]
    main_keywords: tuple[str, ...] | None
    hits: tuple[Hit, ...] | None


@register_handler
def compare_panes(
    context: RequestContext, request: CompareRequest
) -> list[list[list[RegionMatch]]]:
    """Return `matches[pane][other_pane][region]`, which is empty where both panes are the same."""
    image_size = context.get_image(request.image_id).size
    region_lists = [clip_regions(regions, image_size) for regions in request.region_lists]
    return [
        [
            [] if index == other_index else compare_regions(regions, other_regions)
            for other_index, other_regions in enumerate(region_lists)
        ]
        for index, regions in enumerate(region_lists)
    ]


@register_handler
def read_visible_regions(context: RequestContext, request: ReadVisibleRequest) -> VisibleReading:
    """Complete the text of `request.regions` with the image's reader and keywords."""
    image = context.get_image(request.image_id)
    result = build_user_result(image, request.regions, model="")
    result = complete_text(context.comparison, image, result)
    return VisibleReading(result.regions, result.main_keywords, result.hits)
