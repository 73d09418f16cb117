"""The requests of the transcription view: line images, splitting, merging, reading and copying."""

from typing import Annotated

import msgspec

from estampage.formats.plain_text import format_plain_text
from estampage.imaging.conversion import RGBImage
from estampage.imaging.encoding import encode_image, to_data_url
from estampage.imaging.rectification import LineRectifier
from estampage.layout.editing import merge_regions, split_region
from estampage.results import Region
from estampage_apps.demo.dispatch import RequestContext, register_handler
from estampage_apps.demo.messages import ImageRequest, RegionList
from estampage_apps.demo.previews import PREVIEW_JPEG_QUALITY
from estampage_apps.demo.user_regions import build_user_result, clip_regions, complete_text

MAX_LINE_IMAGE_COUNT = 32  # per request
MAX_LINE_IMAGE_THICKNESS = 176  # pixels; twice the largest size on the screen
MAX_LINE_IMAGE_LENGTH = 4000  # pixels
# Context on every side, in line thicknesses, so that clipped ascenders and letters are seen.
LINE_IMAGE_PADDING = 0.2  # frontend/line-row.js has the same constant


class LineImagesRequest(ImageRequest):
    """Get each region's rectified image, as a data URL."""

    regions: Annotated[list[Region], msgspec.Meta(max_length=MAX_LINE_IMAGE_COUNT)]


class PreloadImageRequest(ImageRequest):
    """Decode the original into the cache. The response is null."""


class SplitRegionRequest(ImageRequest):
    """Get the two parts of `region`, the second of which starts at `text_index` of its text."""

    region: Region
    text_index: int


class MergeRegionsRequest(ImageRequest):
    """Get one region that covers `first` and `second`, with their texts in that order."""

    first: Region
    second: Region


class ReadMissingTextRequest(ImageRequest):
    """Get `regions` with the missing texts read, or null if a model run has yet to read them."""

    regions: RegionList


class PlainTextRequest(ImageRequest):
    """Get the text of `regions`, with words and characters joined into lines."""

    regions: RegionList


@register_handler
def encode_line_images(context: RequestContext, request: LineImagesRequest) -> list[str]:
    """Handle a `LineImagesRequest`."""
    image = context.get_image(request.image_id)
    pixels = image.load_pixels()
    regions = clip_regions(request.regions, image.size)
    return [_encode_line_image(pixels, region) for region in regions]


@register_handler
def preload_image(context: RequestContext, request: PreloadImageRequest) -> None:
    """Handle a `PreloadImageRequest`."""
    context.get_image(request.image_id).load_pixels()


@register_handler
def split_user_region(context: RequestContext, request: SplitRegionRequest) -> tuple[Region, ...]:
    """Handle a `SplitRegionRequest`."""
    (region,) = clip_regions([request.region], context.get_image(request.image_id).size)
    return split_region(region, request.text_index)


@register_handler
def merge_user_regions(context: RequestContext, request: MergeRegionsRequest) -> Region:
    """Handle a `MergeRegionsRequest`."""
    image_size = context.get_image(request.image_id).size
    return merge_regions(*clip_regions([request.first, request.second], image_size))


@register_handler
def read_missing_text(
    context: RequestContext, request: ReadMissingTextRequest
) -> tuple[Region, ...] | None:
    """Handle a `ReadMissingTextRequest`."""
    image = context.get_image(request.image_id)
    if not image.is_finished:
        return None
    result = build_user_result(image, request.regions, model="")
    return complete_text(context.comparison, image, result, requires_text=True).regions


@register_handler
def format_transcription(context: RequestContext, request: PlainTextRequest) -> str:
    """Handle a `PlainTextRequest`."""
    regions = [region for region in request.regions if region.text]
    result = build_user_result(context.get_image(request.image_id), regions, model="")
    return format_plain_text(result).removesuffix("\n")


def _encode_line_image(pixels: RGBImage, region: Region) -> str:
    rectifier = LineRectifier.from_region(region)
    margin = 2 * LINE_IMAGE_PADDING * rectifier.thickness
    thickness, length = rectifier.thickness + margin, rectifier.length + margin
    scale = min(1, MAX_LINE_IMAGE_THICKNESS / thickness, MAX_LINE_IMAGE_LENGTH / length)
    padding = (LINE_IMAGE_PADDING, LINE_IMAGE_PADDING)
    crop = rectifier.rectify_crop(pixels, scale * thickness, scale * length, padding)
    return to_data_url(encode_image(crop, "JPEG", quality=PREVIEW_JPEG_QUALITY))
