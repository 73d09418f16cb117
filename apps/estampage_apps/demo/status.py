"""The session status that the result viewer polls. See also frontend/types.js."""

import msgspec

from estampage.extras import is_extra_installed
from estampage.projects import Status
from estampage.projects.readers import find_newest_reader
from estampage.projects.reopening import get_image_name
from estampage.training.project_trainer import TrainingStatus
from estampage_apps.demo.session_image import SessionImage
from estampage_apps.demo.sessions import Session


class ImageSummary(msgspec.Struct, rename="camel"):
    """An entry of the image list. Most fields are those of `ProjectImage`.

    Attributes:
        revision: Changes with the image's predictions.
        correction_revision: Changes with the user's work on the image.
        model_confidence: `ProcessingState.confidence`, which needs no text.
        hit_scores: As in `ProcessingState`.
        has_pending_import: Whether an uploaded result awaits confirmation.
    """

    id: str
    name: str
    revision: int
    correction_revision: int
    confidence: float | None
    model_confidence: float
    hit_scores: tuple[float, ...]
    region_count: int
    accepted_count: int
    status: Status
    accession: str
    has_correction: bool
    has_pending_import: bool


class TrainingSummary(msgspec.Struct, rename="camel"):
    """The state of fine-tuning in a local project.

    Attributes:
        is_available: Whether PyTorch is installed.
        run: The latest run.
        reader_name: The project's newest reader, if any.
        unread_image_count: The number of unchecked images that this reader has not read.
    """

    is_available: bool
    run: TrainingStatus
    reader_name: str | None
    unread_image_count: int


class SessionStatus(msgspec.Struct, rename="camel"):
    """A snapshot of a session. The defaults describe a visitor who has added nothing.

    Attributes:
        project_id: Identifies the project, or None if there is none yet.
        project_directory: The directory of a local project, or None for a visitor's.
        images: The images that have predictions, in page order.
        thresholds: The user's minimum scores, by model name.
        errors: The distinct error messages of the latest run.
        missing_image_names: The images that the pending annotations need.
        finished_count: The number of images that the current run has finished.
        total_count: The number of images in the current run, or 0 if no run is in progress.
        outdated_count: The number of images whose predictions are not from the latest options.
        training: The state of fine-tuning, or None for a visitor.
    """

    project_id: str | None = None
    project_directory: str | None = None
    images: list[ImageSummary] = []
    thresholds: dict[str, float] = {}
    errors: list[str] = []
    missing_image_names: list[str] = []
    finished_count: int = 0
    total_count: int = 0
    outdated_count: int = 0
    training: TrainingSummary | None = None


def build_status(session: Session) -> SessionStatus:
    """Return the current status of `session`."""
    finished_count, total_count = session.progress  # read first, so it is not ahead of the images
    images = [image for image in session.images.values() if image.options.models]
    return SessionStatus(
        project_id=session.project_id,
        project_directory=None if session.quota else str(session.project.directory),
        images=[_summarize_image(session, image) for image in images],
        thresholds=session.thresholds,
        errors=list(dict.fromkeys(session.errors)),
        missing_image_names=list(dict.fromkeys(map(get_image_name, session.pending_annotations))),
        finished_count=finished_count,
        total_count=total_count,
        outdated_count=sum(session.options not in (None, image.options) for image in images),
        training=_summarize_training(session, images),
    )


def _summarize_training(session: Session, images: list[SessionImage]) -> TrainingSummary | None:
    if session.trainer is None:
        return None
    run = session.trainer.status  # read first, so that a finished run's reader is found
    reader_path = find_newest_reader(session.project.directory)
    reader_name = reader_path.name if reader_path else None
    unread_image_count = sum(
        image.record.status != "checked" and reader_name not in (None, image.options.reader)
        for image in images
    )
    return TrainingSummary(is_extra_installed("torch"), run, reader_name, unread_image_count)


def _summarize_image(session: Session, image: SessionImage) -> ImageSummary:
    record = image.record
    return ImageSummary(
        id=record.id,
        name=record.name,
        revision=image.state.revision,
        correction_revision=record.revision,
        confidence=record.confidence,
        model_confidence=image.state.confidence,
        hit_scores=image.state.hit_scores,
        region_count=record.region_count,
        accepted_count=record.accepted_count,
        status=record.status,
        accession=record.accession,
        has_correction=record.has_correction,
        has_pending_import=record.id in session.pending_imports,
    )
