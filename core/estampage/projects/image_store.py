"""The images of a project, with their thumbnails and other derived data."""

from collections.abc import Mapping
from itertools import count
from pathlib import Path

from estampage.errors import EstampageError
from estampage.files import normalize_file_name
from estampage.imaging.conversion import RGBImage
from estampage.imaging.encoding import encode_image
from estampage.imaging.loading import load_image
from estampage.imaging.resizing import shrink_to_fit
from estampage.projects.database import Database
from estampage.projects.image_files import IMAGES_DIRECTORY, StagedFile, stage_file
from estampage.projects.records import ProjectImage, UnknownImageError

THUMBNAIL_KEY = "thumbnail"
THUMBNAIL_MAX_SIDE = 256  # pixels
THUMBNAIL_JPEG_QUALITY = 80

_SELECT_IMAGES = f"SELECT {', '.join(ProjectImage.__struct_fields__)} FROM images"


class ImageStore:
    """The part of `Project` that stores images. An unknown ID raises `UnknownImageError`.

    Attributes:
        directory: The project's directory.
    """

    def __init__(self, directory: Path, database: Database) -> None:
        self.directory = directory
        self._database = database

    def add_images(
        self,
        path: Path,
        *,
        name: str | None = None,
        credit: str = "",
        max_page_count: int | None = None,
    ) -> list[ProjectImage]:
        """Copy a file into the project, and add those of its pages that the project lacks.

        Args:
            path: An image, a document, or one page of a document.
            name: The name to use instead of the file's. If another file has it, it gets a number.
            credit: The attribution.
            max_page_count: The maximum number of new pages.

        Returns:
            The image of each page, whether it is new or was already in the project.

        Raises:
            EstampageError: If the file is invalid or exceeds `max_page_count`. Nothing is added.
        """
        database = self._database
        with stage_file(path, name, self.directory) as staged, database.begin_write():
            query = "SELECT 1 FROM images WHERE id = ?"
            new_pages = [
                page for page in staged.pages if not database.execute(query, page.image_id)
            ]
            if max_page_count is not None and len(new_pages) > max(0, max_page_count):
                raise EstampageError(
                    f"{staged.name}: it has {len(new_pages)} new pages; "
                    f"the limit is {max_page_count}"
                )
            stored_path, file_name = self._install_file(staged)
            for page in new_pages:
                query = "DELETE FROM removed_images WHERE id = ? RETURNING revision + 1"
                revision = database.fetch_value(query, page.image_id) or 0
                database.execute(
                    "INSERT INTO images (id, sha256, name, original_name, file, width, height,"
                    " credit, revision) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    *(page.image_id, staged.sha256),
                    *(f"{text}{page.fragment}" for text in (file_name, staged.name, stored_path)),
                    *(*page.size, credit, revision),
                )
            return [self.get_image(page.image_id) for page in staged.pages]

    def list_images(self) -> list[ProjectImage]:
        """Return all images, in the order in which they were added."""
        rows = self._database.execute(f"{_SELECT_IMAGES} ORDER BY position")
        return [_parse_image_row(row) for row in rows]

    def get_image(self, image_id: str) -> ProjectImage:
        """Return the image with `image_id`."""
        rows = self._database.execute(f"{_SELECT_IMAGES} WHERE id = ?", image_id)
        if not rows:
            raise UnknownImageError(f"the project has no image with the ID {image_id!r}")
        return _parse_image_row(rows[0])

    def get_image_path(self, image: ProjectImage) -> Path:
        """Return the argument for `load_image` that loads `image`."""
        return self._resolve_stored_path(image.file)

    def get_stored_bytes(self) -> int:
        """Return the total size of the image files."""
        return self._database.fetch_value("SELECT sum(byte_count) FROM files") or 0

    def get_thumbnail(self, image_id: str) -> bytes:
        """Return a JPEG thumbnail, which is created and stored on first use.

        Raises:
            ImageError: If the image cannot be decoded.
        """
        if thumbnail := self.get_artifact(image_id, THUMBNAIL_KEY):
            return thumbnail
        image = self.get_image(image_id)
        pixels = load_image(self.get_image_path(image), name=image.name)
        return self.save_thumbnail(image_id, pixels)

    def save_thumbnail(self, image_id: str, pixels: RGBImage) -> bytes:
        """Store and return the JPEG thumbnail of the already decoded `pixels`."""
        small_pixels = shrink_to_fit(pixels, THUMBNAIL_MAX_SIDE)
        thumbnail = encode_image(small_pixels, "JPEG", quality=THUMBNAIL_JPEG_QUALITY)
        self.save_artifact(image_id, THUMBNAIL_KEY, thumbnail)
        return thumbnail

    def save_artifact(self, image_id: str, key: str, data: bytes) -> None:
        """Store opaque `data` that is derived from an image, such as a preview, under `key`."""
        self.save_artifacts(image_id, {key: data})

    def save_artifacts(self, image_id: str, data_by_key: Mapping[str, bytes]) -> None:
        """Store several artifacts of an image in one transaction."""
        statement = "REPLACE INTO artifacts VALUES (?, ?, ?)"
        with self._database.begin_write():
            self.get_image(image_id)
            for key, data in data_by_key.items():
                self._database.execute(statement, image_id, key, data)

    def list_artifacts(self, key: str) -> dict[str, bytes]:
        """Map the ID of each image that has an artifact under `key` to its data."""
        query = "SELECT image_id, data FROM artifacts WHERE key = ?"
        return dict(self._database.execute(query, key))

    def get_artifact(self, image_id: str, key: str) -> bytes | None:
        """Return the data that `save_artifact` stored under `key`, or None."""
        self.get_image(image_id)
        query = "SELECT data FROM artifacts WHERE image_id = ? AND key = ?"
        return self._database.fetch_value(query, image_id, key)

    def _install_file(self, staged: StagedFile) -> tuple[str, str]:
        """Register a file unless its content is known, and return its stored path and name."""
        query = "SELECT path, name FROM files WHERE sha256 = ?"
        if not self._database.execute(query, staged.sha256):
            name = self._choose_unique_name(staged.name)
            self._database.execute(
                "INSERT INTO files VALUES (?, ?, ?, ?, ?)",
                *(staged.sha256, staged.stored_path, name, normalize_file_name(name)),
                staged.temporary_path.stat().st_size,
            )
        [(stored_path, name)] = self._database.execute(query, staged.sha256)
        if not (path := self._resolve_stored_path(stored_path)).exists():
            staged.install(path)
        return stored_path, name

    def _choose_unique_name(self, name: str) -> str:
        """Return the first of `a.jpg`, `a-2.jpg`, `a-3.jpg`, ... that no file has."""
        path, copy_numbers = Path(name), count(2)
        query = "SELECT 1 FROM files WHERE name_key = ?"
        while self._database.execute(query, normalize_file_name(name)):
            name = f"{path.stem}-{next(copy_numbers)}{path.suffix}"
        return name

    def _delete_image(self, image: ProjectImage) -> None:
        self._database.execute(
            "REPLACE INTO removed_images VALUES (?, ?)", image.id, image.revision
        )
        self._database.execute("DELETE FROM images WHERE id = ?", image.id)

    def _delete_unused_file(self, sha256: str) -> None:
        with self._database.begin_write():
            if not self._database.execute("SELECT 1 FROM images WHERE sha256 = ?", sha256):
                query = "DELETE FROM files WHERE sha256 = ? RETURNING path"
                for (stored_path,) in self._database.execute(query, sha256):
                    self._resolve_stored_path(stored_path).unlink(missing_ok=True)

    def _resolve_stored_path(self, stored_path: str) -> Path:
        """Use only the last component, so that a received project cannot name other files."""
        return self.directory / IMAGES_DIRECTORY / Path(stored_path).name


def _parse_image_row(row: tuple) -> ProjectImage:
    *values, has_result, has_correction = row
    return ProjectImage(*values, bool(has_result), bool(has_correction))  # type: ignore[call-arg]
