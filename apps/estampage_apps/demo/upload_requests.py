"""The requests that add an example and that complete an upload. Both return an `UploadReport`."""

from estampage.errors import EstampageError
from estampage.results import Level
from estampage_apps.demo.dispatch import RequestContext, register_handler
from estampage_apps.demo.imports import UploadedImage, UploadReport
from estampage_apps.demo.messages import SessionRequest
from estampage_apps.demo.uploads import add_uploads, finish_upload


class AddExampleRequest(SessionRequest):
    """Add the example at `index`. `level` is as in `add_uploads`."""

    index: int
    level: Level


class FinishUploadRequest(SessionRequest):
    """Attach the pending annotations, once all files of a batch have given their `images`."""

    images: list[UploadedImage]
    level: Level


@register_handler
def add_example(context: RequestContext, request: AddExampleRequest) -> UploadReport:
    """Handle an `AddExampleRequest`."""
    if not 0 <= request.index < len(context.examples):
        raise EstampageError(f"there is no example with the index {request.index}")
    example = context.examples[request.index]
    return add_uploads(context.session, [example.path], request.level, example.credit)


@register_handler
def finish_batch(context: RequestContext, request: FinishUploadRequest) -> UploadReport:
    """Handle a `FinishUploadRequest`."""
    return finish_upload(context.session, request.images, request.level)
