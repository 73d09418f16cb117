"""The requests that read and save the user's work on an image."""

from typing import Annotated

import msgspec

from estampage.errors import EstampageError
from estampage.projects import Correction, RevisionConflictError, Status
from estampage_apps.demo.dispatch import RequestContext, register_handler
from estampage_apps.demo.imports import apply_import
from estampage_apps.demo.messages import ImageRequest, RegionList, SessionRequest
from estampage_apps.demo.session_image import SessionImage
from estampage_apps.demo.user_regions import clip_regions


class CorrectionView(msgspec.Struct, rename="camel"):
    """The user's work on one image, as the browser holds it.

    Attributes:
        model: The model from which `regions` were copied.
        regions: The corrected regions, or None if there are none.
        accepted: The indices into `regions` that the user has accepted.
        accession: The accession number, or None.
        status: The review status. In a request, None lets the project derive it.
    """

    model: str | None = None
    regions: RegionList | None = None
    accepted: list[Annotated[int, msgspec.Meta(ge=0)]] | None = None
    accession: str | None = None
    status: Status | None = None


class StoredCorrection(msgspec.Struct, rename="camel"):
    """An image's stored work, and the revision that the next edit must expect."""

    correction: CorrectionView
    correction_revision: int


class CorrectionRequest(ImageRequest):
    """Get the image's `StoredCorrection`."""


class SaveCorrectionRequest(ImageRequest):
    """Store `correction` durably, if the image is still at `expected_revision`.

    The request is idempotent, so a browser can repeat it after a lost response.

    Attributes:
        project_id: The project that the browser has open. A restarted server may serve another.
        expected_revision: The revision on which the edit is based.
        correction: The new content.
        is_overwrite: Whether the user chose it over a conflicting version, which is then archived.
    """

    project_id: str
    expected_revision: int
    correction: CorrectionView
    is_overwrite: bool = False


class SaveResponse(msgspec.Struct, rename="camel"):
    """The image's state after a save. If `is_saved` is false, another edit conflicted with it."""

    is_saved: bool
    revision: int
    status: Status


class ResolveImportsRequest(SessionRequest):
    """Apply or drop the uploaded results that would replace the corrections of `image_ids`."""

    image_ids: list[str]
    should_replace: bool


def load_stored_correction(image: SessionImage) -> StoredCorrection:
    """Read the work on `image` and its revision as one snapshot."""
    record, correction = image.project.get_work(image.id)
    view = CorrectionView(accession=record.accession or None, status=record.status)
    if correction:
        view.model = correction.model
        view.regions = list(correction.regions)
        view.accepted = list(correction.accepted)
    return StoredCorrection(view, record.revision)


@register_handler
def get_correction(context: RequestContext, request: CorrectionRequest) -> StoredCorrection:
    """Handle a `CorrectionRequest`."""
    return load_stored_correction(context.get_image(request.image_id))


@register_handler
def save_correction(context: RequestContext, request: SaveCorrectionRequest) -> SaveResponse:
    """Handle a `SaveCorrectionRequest`."""
    if request.project_id != context.session.project_id:
        raise EstampageError("the server has opened another project")
    image = context.get_image(request.image_id)
    view = request.correction
    correction = _convert_to_correction(view, image)
    accession = (view.accession or "").strip()
    try:
        record = image.project.edit_image(
            image.id,
            request.expected_revision,
            correction=correction,
            accession=accession,
            status=view.status or msgspec.UNSET,
            archive=request.is_overwrite,
        )
    except RevisionConflictError:
        record, stored_correction = image.project.get_work(image.id)
        is_repeated = (
            stored_correction == correction
            and record.accession == accession
            and view.status in (None, record.status)
        )
        return SaveResponse(is_repeated, record.revision, record.status)
    return SaveResponse(True, record.revision, record.status)


@register_handler
def resolve_imports(context: RequestContext, request: ResolveImportsRequest) -> bool:
    """Handle a `ResolveImportsRequest`, and return whether corrections were replaced."""
    for image_id in request.image_ids:
        result = context.session.pending_imports.pop(image_id, None)
        if result and request.should_replace:
            apply_import(context.session, image_id, result, overwrite=True)
    return request.should_replace


def _convert_to_correction(view: CorrectionView, image: SessionImage) -> Correction | None:
    if view.regions is None:
        return None
    return Correction(
        model=view.model or "",
        regions=clip_regions(view.regions, image.size),
        accepted=tuple(index for index in view.accepted or () if index < len(view.regions)),
        reader=image.options.reader,
    )
