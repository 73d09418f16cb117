"""Import of uploaded files: images, documents, annotations, and ZIP archives of these."""

import os
import re
import shutil
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from estampage.errors import EstampageError
from estampage.imaging.paths import split_page_path
from estampage.projects.reopening import Annotation, read_annotations
from estampage.results import Level
from estampage_apps.demo.archives import SUPPORTED_COMPRESSION_METHODS, group_members, open_archive
from estampage_apps.demo.imports import UploadedImage, UploadReport, attach_annotations
from estampage_apps.demo.sessions import Session

MAX_FILE_BYTES = 200_000_000  # also for each member of an archive
MAX_ARCHIVE_BYTES = 2_000_000_000
MAX_VISITOR_ANNOTATION_BYTES = 50_000_000  # parsing can take 20 times the file's size
MAX_FILE_NAME_BYTES = 200
ANNOTATION_SUFFIXES = (".json", ".xml", ".txt")


def add_uploads(
    session: Session, paths: Iterable[Path], level: Level, credit: str = ""
) -> UploadReport:
    """Add a batch of files to a session's project. A refused file does not affect the others.

    Args:
        session: Receives the images and annotations.
        paths: Images, documents, result or label files, and ZIP archives of these.
        level: The level of the regions in label files that do not state one.
        credit: The attribution to show with each image.
    """
    importer = FileImporter(session, level, credit)
    for path in paths:
        importer.import_file(path)
    final_report = finish_upload(session, importer.report.images, level)
    return UploadReport(final_report.images, importer.report.errors + final_report.errors)


def finish_upload(session: Session, images: Sequence[UploadedImage], level: Level) -> UploadReport:
    """Match the session's pending annotations with a batch's `images`, then with the project's."""
    report = UploadReport(list(images))
    with session.lock:
        session.pending_annotations = attach_annotations(
            session,
            session.pending_annotations,
            level,
            report,
            uploaded_images=images,
            search_project=True,
        )
    return report


def check_file_size(file_name: str, byte_count: int, *, is_member: bool = False) -> None:
    """Raise `EstampageError` if `byte_count` is above the limit for an upload or a ZIP member."""
    max_bytes = MAX_ARCHIVE_BYTES if _is_archive(file_name) and not is_member else MAX_FILE_BYTES
    _check_size_limit(file_name, byte_count, max_bytes)


@contextmanager
def make_upload_path(file_name: str) -> Iterator[Path]:
    """Yield a path in a temporary directory, whose name is a portable form of `file_name`."""
    portable_name = re.sub(r'[\x00-\x1f/\\:*?"<>|]', "_", file_name).rstrip(". ") or "_"
    truncated_name = portable_name.encode()[-MAX_FILE_NAME_BYTES:].decode(errors="ignore")
    with TemporaryDirectory() as directory:
        yield Path(directory, truncated_name)


class FileImporter:
    """Adds files to a session. Annotations without an image in their archive become pending.

    The arguments are those of `add_uploads`.

    Attributes:
        report: The outcome of all calls of `import_file`.
    """

    def __init__(self, session: Session, level: Level, credit: str = "") -> None:
        self.report = UploadReport()
        self._session = session
        self._level: Level = level
        self._credit = credit

    def import_file(self, path: Path) -> None:
        """Add one file, or record in `report` why it is refused."""
        with self._report_errors(path):
            check_file_size(path.name, path.stat().st_size)
            annotations = (
                self._read_archive(path) if _is_archive(path.name) else self._read_file(path)
            )
            with self._session.lock:
                self._session.pending_annotations.extend(annotations)

    @contextmanager
    def _report_errors(self, path: Path) -> Iterator[None]:
        """Record an error's message, without the server's directory."""
        try:
            yield
        except (EstampageError, ValueError) as error:
            self.report.errors.append(str(error).replace(f"{path.parent}{os.sep}", ""))
        except OSError as error:
            self.report.errors.append(f"{path.name}: {error.strerror}")

    def _read_file(self, path: Path) -> Sequence[Annotation]:
        """Add the pages of an image or document, or return the content of an annotation file."""
        session, byte_count = self._session, path.stat().st_size
        max_page_count = None
        if quota := session.quota:
            used_bytes = session.project.get_stored_bytes() + session.annotation_bytes
            if used_bytes + byte_count > quota.byte_count:
                raise EstampageError(
                    f"{path.name}: the uploads would exceed the limit of "
                    f"{quota.byte_count // 10**9} GB"
                )
            max_page_count = quota.image_count - len(session.images)
        if path.suffix.lower() in ANNOTATION_SUFFIXES:
            if quota:
                _check_size_limit(path.name, byte_count, MAX_VISITOR_ANNOTATION_BYTES)
            session.annotation_bytes += byte_count
            return read_annotations(path, self._level)
        records = session.project.add_images(
            path, credit=self._credit, max_page_count=max_page_count
        )
        for record in records:
            _, page_number = split_page_path(Path(record.name))
            name = f"{path.name}#page={page_number}" if page_number else path.name
            self.report.images.append(UploadedImage(record.id, name))
        return []

    def _read_archive(self, path: Path) -> list[Annotation]:
        """Add an archive's files. An annotation prefers the images of its own directory."""
        archive_start = len(self.report.images)
        unmatched_annotations: list[Annotation] = []
        with open_archive(path) as archive:
            for members in group_members(archive):
                directory_start = len(self.report.images)
                annotations = [
                    annotation
                    for file_name, member in members
                    for annotation in self._read_member(archive, file_name, member)
                ]
                unmatched_annotations += self._attach(annotations, directory_start)
        return self._attach(unmatched_annotations, archive_start)

    def _read_member(
        self, archive: zipfile.ZipFile, file_name: str, member: zipfile.ZipInfo
    ) -> Sequence[Annotation]:
        with make_upload_path(file_name) as path, self._report_errors(path):
            # zipfile never reads past the declared size.
            check_file_size(file_name, member.file_size, is_member=True)
            if member.compress_type not in SUPPORTED_COMPRESSION_METHODS:
                raise EstampageError(f"{file_name}: save the ZIP file with Deflate compression")
            with archive.open(member) as source, path.open("wb") as target:
                shutil.copyfileobj(source, target)
            return self._read_file(path)
        return []

    def _attach(self, annotations: list[Annotation], start_index: int) -> list[Annotation]:
        """Attach `annotations` to `report.images[start_index:]`, and return the unmatched ones."""
        if not annotations:
            return []
        images = self.report.images[start_index:]
        return attach_annotations(
            self._session, annotations, self._level, self.report, uploaded_images=images
        )


def _check_size_limit(file_name: str, byte_count: int, max_bytes: int) -> None:
    if byte_count > max_bytes:
        raise EstampageError(f"{file_name}: the limit is {max_bytes // 10**6} MB per file")


def _is_archive(file_name: str) -> bool:
    return file_name.lower().endswith(".zip")
