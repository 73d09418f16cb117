"""The requests that show, crop and remove an image."""

from typing import Annotated

import msgspec
import numpy as np

from estampage.formats.crops import encode_crop
from estampage.geometry import snap_to_pixel_bounds
from estampage.imaging.encoding import to_data_url
from estampage.layout.insertion import insert_regions
from estampage.results import Hit, Level, Region
from estampage_apps.demo.comparison import ModelPrediction
from estampage_apps.demo.correction_requests import StoredCorrection, load_stored_correction
from estampage_apps.demo.dispatch import RequestContext, register_handler
from estampage_apps.demo.messages import ImageRequest, RegionList, SessionRequest
from estampage_apps.demo.previews import PREVIEW_MAX_SIDE, encode_preview
from estampage_apps.demo.user_regions import build_user_result, clip_regions, complete_text


class ViewRequest(ImageRequest):
    """Get the image's `ImageView`."""


class DetailRequest(ImageRequest):
    """Get a part of the original, as a data URL. `box` is (left, top, right, bottom) in pixels."""

    box: tuple[int, int, int, int]


class CropRequest(ImageRequest):
    """Get a region's rectified crop, and its text if it has none yet, as a `RegionCrop`."""

    region: Region


class InsertRegionRequest(ImageRequest):
    """Get `regions` with `new_region` inserted at its position in the reading order."""

    regions: RegionList
    new_region: Region


class RemoveImageRequest(ImageRequest):
    """Remove the image and its corrections from the project. The response is its ID."""


class ThresholdRequest(SessionRequest):
    """Store a model's minimum score, which search and export then use. It is also the response."""

    model: str
    threshold: Annotated[float, msgspec.Meta(ge=0, le=1)]


class PredictionView(msgspec.Struct, rename="camel"):
    """The content of one model's pane. Most fields are those of `ModelPrediction`.

    Attributes:
        heatmap_url: The probability map, as a data URL.
        regions: All regions, low-score ones included, so the browser can apply any threshold.
        main_keywords: The main keywords of the text, or None if it has not been recognized.
        hits: The keyword hits, or None if no keywords were given.
    """

    model: str
    level: Level
    reader: str | None
    default_threshold: float
    milliseconds: int
    heatmap_url: str
    regions: tuple[Region, ...]
    main_keywords: tuple[str, ...] | None
    hits: tuple[Hit, ...] | None


class ImageView(StoredCorrection):
    """The data that the result viewer needs to show one image.

    Attributes:
        id: The image's ID.
        size: The original's (width, height) in pixels.
        credit: The attribution, or an empty string.
        is_enhanced: Whether the preview shows the enhanced image.
        preview_url: The preview, as a data URL.
        preview_max_side: The size in pixels above which an original is downscaled for its preview.
        predictions: One per selected model.
    """

    id: str
    size: tuple[int, int]
    credit: str
    is_enhanced: bool
    preview_url: str
    preview_max_side: int
    predictions: list[PredictionView]


class RegionCrop(msgspec.Struct, rename="camel"):
    """A region, with text if a reader is selected, and its rectified crop as a data URL."""

    region: Region
    crop_url: str


@register_handler
def build_image_view(context: RequestContext, request: ViewRequest) -> ImageView:
    """Handle a `ViewRequest`."""
    image = context.get_image(request.image_id)
    stored = load_stored_correction(image)
    return ImageView(
        correction=stored.correction,
        correction_revision=stored.correction_revision,
        id=image.id,
        size=image.size,
        credit=image.record.credit,
        is_enhanced=image.options.enhance,
        preview_url=to_data_url(image.preview_jpeg),
        preview_max_side=PREVIEW_MAX_SIDE,
        predictions=[_build_prediction_view(prediction) for prediction in image.predictions],
    )


@register_handler
def encode_detail(context: RequestContext, request: DetailRequest) -> str:
    """Handle a `DetailRequest`."""
    image = context.get_image(request.image_id)
    min_xy, max_xy = np.reshape(request.box, (2, 2))
    (left, top), (right, bottom) = snap_to_pixel_bounds(min_xy, max_xy, np.array(image.size))
    return to_data_url(encode_preview(image.load_pixels()[top:bottom, left:right]))


@register_handler
def crop_region(context: RequestContext, request: CropRequest) -> RegionCrop:
    """Handle a `CropRequest`."""
    image = context.get_image(request.image_id)
    result = build_user_result(image, [request.region], model="")
    (recognized_region,) = complete_text(context.comparison, image, result).regions
    crop_png = encode_crop(recognized_region, image.load_pixels(), max_side=PREVIEW_MAX_SIDE)
    return RegionCrop(recognized_region, to_data_url(crop_png, "png"))


@register_handler
def insert_region(context: RequestContext, request: InsertRegionRequest) -> list[Region]:
    """Handle an `InsertRegionRequest`."""
    image = context.get_image(request.image_id)
    *regions, new_region = clip_regions([*request.regions, request.new_region], image.size)
    return insert_regions(
        regions, [new_region], image.options.direction, layout=image.options.layout
    )


@register_handler
def remove_image(context: RequestContext, request: RemoveImageRequest) -> str:
    """Handle a `RemoveImageRequest`."""
    context.session.project.remove_image(request.image_id, discard_correction=True)
    context.session.pending_imports.pop(request.image_id, None)
    return request.image_id


@register_handler
def set_threshold(context: RequestContext, request: ThresholdRequest) -> float:
    """Handle a `ThresholdRequest`."""
    context.session.set_threshold(request.model, request.threshold)
    return request.threshold


def _build_prediction_view(prediction: ModelPrediction) -> PredictionView:
    return PredictionView(
        model=prediction.model,
        level=prediction.level,
        reader=prediction.reader,
        default_threshold=prediction.default_threshold,
        milliseconds=round(prediction.milliseconds),
        heatmap_url=to_data_url(prediction.heatmap_jpeg),
        regions=prediction.apply_threshold(0).regions,
        main_keywords=prediction.result.main_keywords,
        hits=prediction.result.hits,
    )
