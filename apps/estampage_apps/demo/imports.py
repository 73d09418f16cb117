"""Uploaded result and label files, which become corrections unless they would replace some."""

from collections.abc import Iterable, Sequence

import msgspec

from estampage.errors import EstampageError
from estampage.projects import Correction, CorrectionExistsError, ProjectImage
from estampage.projects.reopening import (
    Annotation,
    ImageCandidate,
    ImageMatcher,
    convert_annotation,
)
from estampage.results import Level, Result
from estampage_apps.demo.sessions import Session


class UploadedImage(msgspec.Struct, frozen=True):
    """An image's ID, and its name in an upload. The project may know it by another name."""

    id: str
    name: str


class UploadReport(msgspec.Struct):
    """The images that an upload added or annotated, and a message per file that it refused."""

    images: list[UploadedImage] = []
    errors: list[str] = []


def attach_annotations(
    session: Session,
    annotations: Iterable[Annotation],
    level: Level,
    report: UploadReport,
    *,
    uploaded_images: Sequence[UploadedImage],
    search_project: bool = False,
) -> list[Annotation]:
    """Import each annotation whose image is found.

    One that differs from the user's work goes to `session.pending_imports` for confirmation.

    Args:
        session: The project.
        annotations: The uploaded annotations.
        level: The level of the regions in label files that do not state one.
        report: Receives the annotated images, and an error if an annotation has another size.
        uploaded_images: The images that came with the annotations.
        search_project: Whether the project's other images can match too.

    Returns:
        The annotations without an image.
    """
    records = {image_id: image.record for image_id, image in session.images.items()}
    matcher = ImageMatcher(
        [
            _make_candidate(records[new.id], new.name)
            for new in uploaded_images
            if new.id in records
        ],
        [
            _make_candidate(record, record.original_name)
            for record in records.values()
            if search_project
        ],
    )
    unmatched_annotations = []
    for annotation in annotations:
        try:
            if image := matcher.find_image(annotation):
                _offer_import(session, image.id, convert_annotation(annotation, image, level))
                report.images.append(UploadedImage(image.id, image.name))
            else:
                unmatched_annotations.append(annotation)
        except (EstampageError, ValueError) as error:
            report.errors.append(str(error))
    return unmatched_annotations


def apply_import(session: Session, image_id: str, result: Result, *, overwrite: bool) -> None:
    """Store `result` as an image's correction.

    Raises:
        CorrectionExistsError: If the image has another correction and `overwrite` is false.
    """
    session.project.import_correction(
        image_id,
        Correction(
            result.model, result.regions, tuple(result.accepted_indices or ()), result.reader
        ),
        accession=result.accession or msgspec.UNSET,
        status=result.status or "in-progress",
        overwrite=overwrite,
    )


def _offer_import(session: Session, image_id: str, result: Result) -> None:
    record, correction = session.project.get_work(image_id)
    session.pending_imports.pop(image_id, None)
    if record.accession and result.accession not in (None, "", record.accession):
        session.pending_imports[image_id] = result
    elif correction and correction.regions == result.regions:
        return  # the stored status and accepted lines are at least as recent as the file's
    else:
        try:
            apply_import(session, image_id, result, overwrite=False)
        except CorrectionExistsError:
            session.pending_imports[image_id] = result


def _make_candidate(record: ProjectImage, name: str) -> ImageCandidate:
    return ImageCandidate(record.id, name, record.sha256, (record.width, record.height))
