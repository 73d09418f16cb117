"""The request that exports images of the project."""

from tempfile import TemporaryFile
from typing import Annotated

import msgspec
from msgspec.structs import replace

from estampage.formats.registry import FORMATS_REQUIRING_TEXT, get_output_format
from estampage.results import PageResult
from estampage_apps.demo.dispatch import RequestContext, register_handler
from estampage_apps.demo.downloads import write_download
from estampage_apps.demo.messages import Attachment, SessionRequest
from estampage_apps.demo.session_image import SessionImage
from estampage_apps.demo.user_regions import complete_text


class DownloadRequest(SessionRequest):
    """Export the stored work on some images, as an `Attachment`.

    Attributes:
        image_ids: The images, in output order.
        format_name: The output format.
        include_images: Whether to add the images to the archive.
        model: The model whose regions are exported for an image without corrections. An image that
            this model has not processed gets its own first model's.
        threshold: The minimum score of the regions of `model`, or None for the stored one.
    """

    image_ids: Annotated[list[str], msgspec.Meta(min_length=1)]
    format_name: str
    include_images: bool
    model: str | None = None
    threshold: float | None = None


@register_handler
def build_download(context: RequestContext, request: DownloadRequest) -> Attachment:
    """Handle a `DownloadRequest`."""
    output_format = get_output_format(request.format_name)
    images = map(context.get_image, request.image_ids)
    pages = [page for image in images if (page := _build_page(context, image, request))]
    file = TemporaryFile()  # noqa: SIM115 (the response closes it after streaming)
    file_name = write_download(file, pages, output_format, include_images=request.include_images)
    file.seek(0)
    return Attachment(file_name, file)


def _build_page(
    context: RequestContext, image: SessionImage, request: DownloadRequest
) -> PageResult | None:
    """Return the corrections of `image`, else a model's result, else None if it has neither."""
    stored = image.project.get_stored_result(image.id)
    if stored is None:
        return None
    result = stored.result
    if not stored.is_corrected and request.model in image.options.models:
        prediction = image.predictions[image.options.models.index(request.model)]
        if request.threshold is None:
            result = context.session.select_result(prediction)
        else:
            result = prediction.apply_threshold(request.threshold)
    requires_text = request.format_name in FORMATS_REQUIRING_TEXT
    result = replace(
        complete_text(context.comparison, image, result, requires_text=requires_text),
        image=image.name,
        accession=stored.result.accession,
        status=stored.status,
        accepted_indices=stored.accepted,
        image_sha256=image.record.sha256,
    )
    return PageResult(result, image.path)
