"""The data types and exceptions of a project."""

from dataclasses import dataclass
from pathlib import Path

import msgspec

from estampage.errors import EstampageError
from estampage.formats.review import compute_confidence
from estampage.results import REVIEW_STATUSES, Region, Result, ReviewStatus

Status = ReviewStatus
STATUSES = REVIEW_STATUSES


class ProjectImage(msgspec.Struct, frozen=True, rename="camel"):
    """The summary of an image, or of one page of a document. Field names are database columns.

    Attributes:
        id: A hash of the file's content and the page number.
        name: The display name, unique in the project, with `#page=N` for a page.
        original_name: The name under which it was added, which may not be unique.
        sha256: The hexadecimal digest of the file.
        file: The stored copy, relative to the project directory, with `#page=N` for a page.
        width: Width of the upright original, in pixels.
        height: Height of the upright original, in pixels.
        credit: The attribution, or an empty string.
        accession: The accession number, or an empty string.
        status: The review status.
        revision: Incremented by each edit of the correction, accession number or status.
        confidence: See `compute_confidence`. Of the correction, or else of the machine result.
        region_count: The number of regions in the correction, or else in the machine result.
        accepted_count: The number of regions that a person accepted.
        has_result: Whether a machine result is stored.
        has_correction: Whether a correction is stored.
    """

    id: str
    name: str
    original_name: str
    sha256: str
    file: str
    width: int
    height: int
    credit: str
    accession: str
    status: Status
    revision: int
    confidence: float | None
    region_count: int
    accepted_count: int
    has_result: bool
    has_correction: bool


class Correction(msgspec.Struct, frozen=True, rename="camel"):
    """A person's version of an image's regions.

    Attributes:
        model: The detector from whose output the regions were copied.
        regions: The regions, in reading order.
        accepted: The indices into `regions` that the person accepted. Stored sorted and unique.
        reader: The reader that gave the initial text, if any.

    Raises:
        ValueError: If an index in `accepted` is out of range.
    """

    model: str
    regions: tuple[Region, ...]
    accepted: tuple[int, ...] = ()
    reader: str | None = None

    def __post_init__(self) -> None:
        region_count = len(self.regions)
        for index in self.accepted:
            if not 0 <= index < region_count:
                raise ValueError(
                    f"accepted has index {index}, but there are {region_count} regions"
                )
        msgspec.structs.force_setattr(self, "regions", tuple(self.regions))
        msgspec.structs.force_setattr(self, "accepted", tuple(sorted(set(self.accepted))))


class ArchivedCorrection(msgspec.Struct, frozen=True, rename="camel"):
    """A correction that was replaced or discarded at `archived_at`, a Unix time in seconds."""

    id: int
    archived_at: float
    correction: Correction


@dataclass(frozen=True)
class StoredResult:
    """An image's current result, from a project or from a result file.

    Attributes:
        result: The correction if there is one, or else the machine result.
        image_path: The argument for `load_image`, or None if the image was not found.
        is_corrected: Whether `result` is a project's correction.
        key: The image's ID, or the result file's path relative to the source directory.
    """

    result: Result
    image_path: Path | None = None
    is_corrected: bool = False
    key: str = ""

    @property
    def status(self) -> Status:
        """The review status. It is "new" if a result file states none."""
        return self.result.status or "new"

    @property
    def accepted(self) -> tuple[int, ...]:
        """The indices into `result.regions` that a person accepted."""
        return self.result.accepted_indices

    @property
    def confidence(self) -> float | None:
        """The mean confidence per character; see `compute_confidence`."""
        return compute_confidence(self.result.regions, self.accepted)


class UnknownImageError(EstampageError):
    """The project has no image with the given ID."""


class CorrectionExistsError(EstampageError):
    """An operation would replace or discard a correction, and the caller did not allow that."""


class RevisionConflictError(EstampageError):
    """An edit is based on an outdated revision. `image` is the current state."""

    def __init__(self, image: ProjectImage, expected_revision: int) -> None:
        super().__init__(
            f"{image.name} was edited elsewhere: its revision is {image.revision}, "
            f"not {expected_revision}"
        )
        self.image = image
