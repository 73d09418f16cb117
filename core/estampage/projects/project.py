"""A project: images with their machine results, corrections, accession numbers and statuses."""

import os
import time
from pathlib import Path
from typing import Any, Self

import msgspec
from msgspec import UNSET, UnsetType
from platformdirs import user_data_path

from estampage.errors import EstampageError
from estampage.formats.review import compute_confidence
from estampage.projects.database import Database, create_database
from estampage.projects.image_files import delete_abandoned_copies
from estampage.projects.image_store import ImageStore
from estampage.projects.records import (
    STATUSES,
    ArchivedCorrection,
    Correction,
    CorrectionExistsError,
    ProjectImage,
    RevisionConflictError,
    Status,
    StoredResult,
)
from estampage.results import Result

DATABASE_FILE = "project.sqlite"
DIRECTORY_VARIABLE = "ESTAMPAGE_PROJECT"


class Project(ImageStore):
    """An open project. Create one with `open_project`.

    It is thread-safe, and several processes may have it open. Each write is one transaction,
    which is on disk when the method returns. An unknown image ID raises `UnknownImageError`.
    """

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the database."""
        self._database.close()

    def save_result(self, image_id: str, result: Result) -> None:
        """Store an image's machine result. Its correction, status and revision do not change."""
        json = msgspec.json.encode(result)
        with self._database.begin_write():
            if json != self._fetch_json("results", image_id):
                self._database.execute("REPLACE INTO results VALUES (?, ?)", image_id, json)
                self._update_summary(image_id)

    def get_result(self, image_id: str) -> Result | None:
        """Return an image's machine result, or None."""
        json = self._fetch_json("results", image_id)
        return json and self._decode_json(json, Result)

    def get_correction(self, image_id: str) -> Correction | None:
        """Return an image's correction, or None."""
        json = self._fetch_json("corrections", image_id)
        return json and self._decode_json(json, Correction)

    def get_work(self, image_id: str) -> tuple[ProjectImage, Correction | None]:
        """Return an image and its correction from one snapshot, so that the revision matches."""
        with self._database.begin_read():
            return self.get_image(image_id), self.get_correction(image_id)

    def get_stored_result(self, image_id: str) -> StoredResult | None:
        """Return an image's correction, or else its machine result, or None if it has neither."""
        with self._database.begin_read():
            image, correction = self.get_work(image_id)
            result = self.get_result(image_id)
        if correction:
            result = Result(
                image=image.name,
                width=image.width,
                height=image.height,
                model=correction.model,
                regions=correction.regions,
                reader=correction.reader,
                canvas=result.canvas if result else None,
            )
        if result is None:
            return None
        result = msgspec.structs.replace(
            result,
            image=image.name,
            accession=image.accession or None,
            status=image.status,
            image_sha256=image.sha256,
            accepted_indices=correction.accepted if correction else (),
        )
        return StoredResult(result, self.get_image_path(image), correction is not None, image_id)

    def edit_image(
        self,
        image_id: str,
        expected_revision: int,
        *,
        correction: Correction | UnsetType | None = UNSET,
        accession: str | UnsetType = UNSET,
        status: Status | UnsetType = UNSET,
        archive: bool = False,
    ) -> ProjectImage:
        """Apply a person's edit, and return the image with its new revision.

        Args:
            image_id: The image.
            expected_revision: The revision on which the edit is based.
            correction: The new correction, or None to discard the current one.
            accession: The new accession number.
            status: The new status. By default, a changed correction gives "checked" if all its
                regions are accepted, or else "in-progress"; discarding it gives "new".
            archive: Whether to archive the current correction. It is archived in any case if it
                is discarded, or replaced by one from another model.

        Raises:
            RevisionConflictError: If the revision is not `expected_revision`. Nothing is written.
            EstampageError: If `status` is invalid.
        """
        if status is not UNSET and status not in STATUSES:
            raise EstampageError(f"status={status!r}: expected one of {', '.join(STATUSES)}")
        with self._database.begin_write():
            image, old_correction = self.get_work(image_id)
            if image.revision != expected_revision:
                raise RevisionConflictError(image, expected_revision)
            default_status = image.status
            if correction is not UNSET and correction != old_correction:
                self._write_correction(image_id, old_correction, correction, archive=archive)
                default_status = _infer_status(correction)
            self._database.execute(
                "UPDATE images SET accession = ?, status = ?, revision = revision + 1 WHERE id = ?",
                image.accession if accession is UNSET else accession,
                default_status if status is UNSET else status,
                image_id,
            )
            self._update_summary(image_id)
            return self.get_image(image_id)

    def import_correction(
        self,
        image_id: str,
        correction: Correction,
        *,
        accession: str | UnsetType = UNSET,
        status: Status | UnsetType = UNSET,
        overwrite: bool = False,
    ) -> ProjectImage:
        """Store a correction that is based on no revision, such as one from an exported file.

        Without `overwrite`, importing the current correction again changes nothing. The other
        arguments and the return value are those of `edit_image`.

        Raises:
            CorrectionExistsError: If the image has another correction and `overwrite` is false.
        """
        with self._database.begin_write():
            image, old_correction = self.get_work(image_id)
            if old_correction and not overwrite:
                if old_correction != correction:
                    raise CorrectionExistsError(f"{image.name} already has other corrections")
                return image
            return self.edit_image(
                image_id,
                image.revision,
                correction=correction,
                accession=accession,
                status=status,
                archive=True,
            )

    def list_archived_corrections(self, image_id: str) -> list[ArchivedCorrection]:
        """Return an image's replaced and discarded corrections, the newest first."""
        self.get_image(image_id)
        rows = self._database.execute(
            "SELECT id, archived_at, json FROM archived_corrections WHERE image_id = ?"
            " ORDER BY id DESC",
            image_id,
        )
        return [
            ArchivedCorrection(archive_id, archived_at, self._decode_json(json, Correction))
            for archive_id, archived_at, json in rows
        ]

    def remove_image(self, image_id: str, *, discard_correction: bool = False) -> None:
        """Remove an image, and its file if no other page uses it. Its correction is archived.

        Raises:
            CorrectionExistsError: If it has a correction and `discard_correction` is false.
        """
        with self._database.begin_write():
            image, correction = self.get_work(image_id)
            if correction and not discard_correction:
                raise CorrectionExistsError(f"{image.name} has corrections")
            self._write_correction(image_id, correction, None)
            self._delete_image(image)
        self._delete_unused_file(image.sha256)  # after the commit, so no image ever lacks its file

    def get_change_count(self) -> int:
        """Return a counter that grows whenever any process changes an image or its results."""
        return self._database.fetch_value("SELECT change_count FROM changes")

    def list_versions(self) -> dict[str, str]:
        """Map the ID of each image that has a stored result, in order, to a token of its state."""
        return dict(
            self._database.execute(
                "SELECT id, content_version FROM images WHERE has_result OR has_correction"
                " ORDER BY position"
            )
        )

    def save_setting(self, key: str, value: object) -> None:
        """Store any `value` that msgspec can encode as JSON under `key`."""
        json = msgspec.json.encode(value)
        self._database.execute("REPLACE INTO settings VALUES (?, ?)", key, json)

    def get_setting(self, key: str, value_type: Any, default: Any = None) -> Any:
        """Return the setting `key` as an instance of `value_type`, or `default` if it is unset."""
        json = self._database.fetch_value("SELECT json FROM settings WHERE key = ?", key)
        return default if json is None else self._decode_json(json, value_type)

    def _fetch_json(self, table: str, image_id: str) -> Any:
        self.get_image(image_id)
        return self._database.fetch_value(f"SELECT json FROM {table} WHERE image_id = ?", image_id)

    def _decode_json[Content](self, json: bytes, content_type: type[Content]) -> Content:
        try:
            return msgspec.json.decode(json, type=content_type)
        except msgspec.DecodeError as error:
            raise EstampageError(f"{self.directory / DATABASE_FILE}: {error}") from error

    def _write_correction(
        self,
        image_id: str,
        old: Correction | None,
        new: Correction | None,
        *,
        archive: bool = False,
    ) -> None:
        if old and (archive or new is None or new.model != old.model):
            self._database.execute(
                "INSERT INTO archived_corrections (image_id, archived_at, json) VALUES (?, ?, ?)",
                *(image_id, time.time(), msgspec.json.encode(old)),
            )
        if new:
            json = msgspec.json.encode(new)
            self._database.execute("REPLACE INTO corrections VALUES (?, ?)", image_id, json)
        else:
            self._database.execute("DELETE FROM corrections WHERE image_id = ?", image_id)

    def _update_summary(self, image_id: str) -> None:
        """Recompute the derived columns. Decoding here also rolls back an undecodable write."""
        correction, result = self.get_correction(image_id), self.get_result(image_id)
        current = correction or result
        regions = current.regions if current else ()
        accepted = correction.accepted if correction else ()
        self._database.execute(
            "UPDATE images SET confidence = ?, region_count = ?, accepted_count = ?,"
            " has_result = ?, has_correction = ?, content_version = hex(randomblob(8))"
            " WHERE id = ?",
            *(compute_confidence(regions, accepted), len(regions), len(accepted)),
            *(result is not None, correction is not None, image_id),
        )


def open_project(
    directory: str | os.PathLike[str] | None = None, *, create: bool = True
) -> Project:
    """Open a project.

    Args:
        directory: The project's directory. Defaults to `get_default_project_directory()`.
        create: Whether to create the project, and its directory, if it does not exist.

    Raises:
        EstampageError: If the project is missing, damaged or of a newer format version, or if it
            cannot be created.

    Example:
        >>> with open_project("letters") as project:
        ...     names = [image.name for image in project.list_images()]
    """
    path = (get_default_project_directory() if directory is None else Path(directory)).absolute()
    if not is_project(path):
        if not create:
            raise EstampageError(f"{path}: not a project; it has no {DATABASE_FILE}")
        try:
            path.mkdir(mode=0o700 if directory is None else 0o777, parents=True, exist_ok=True)
            create_database(path / DATABASE_FILE)
        except OSError as error:
            raise EstampageError(f"{path}: cannot create a project ({error.strerror})") from error
    project = Project(path, Database(path / DATABASE_FILE))
    delete_abandoned_copies(path)
    return project


def get_default_project_directory() -> Path:
    """Return `$ESTAMPAGE_PROJECT`, or else a directory in the user's data directory."""
    default_directory = user_data_path("estampage", appauthor=False) / "project"
    return Path(os.environ.get(DIRECTORY_VARIABLE) or default_directory)


def is_project(directory: Path) -> bool:
    """Return whether `directory` holds a project."""
    return (directory / DATABASE_FILE).is_file()


def _infer_status(correction: Correction | None) -> Status:
    if correction is None:
        return "new"
    is_checked = correction.accepted and len(correction.accepted) == len(correction.regions)
    return "checked" if is_checked else "in-progress"
