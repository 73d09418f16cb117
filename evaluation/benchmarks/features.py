"""The features that `interfaces.py` times, most on a small input and one ten times as large."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

import estampage
from estampage.imaging.resizing import resize_image
from estampage.results import Level
from estampage_apps.demo.examples import SYNTHETIC_DIRECTORY

KEYWORD = "山"
PAGE_MEGAPIXELS = 1.2
JPEG_QUALITY = 92


@dataclass(frozen=True)
class Workload:
    """A type of input that scales.

    Attributes:
        unit: The unit of `sizes`.
        sizes: The sizes to measure, ascending.
        write_files: Takes a sample image's path, a size and an output directory, and returns the
            paths of the files that it wrote.
    """

    unit: str
    sizes: tuple[float, ...]
    write_files: Callable[[Path, float, Path], list[Path]]


@dataclass(frozen=True)
class Feature:
    """One benchmark case.

    Attributes:
        name: The title of its table rows, which also selects it on the command line.
        workload: The type of input.
        sample_name: The demo sample from which the inputs are generated.
        level: The level to detect.
        read: Whether to recognize text.
        enhance: Whether to run the restoration model first.
        format_name: The output format.
        is_search: Whether to time a search for `KEYWORD`. Python and the browser search results
            that exist; the command line has to read the images too.
    """

    name: str
    workload: Workload
    sample_name: str = "stele.jpg"
    level: Level = "line"
    read: bool = False
    enhance: bool = False
    format_name: str = "json"
    is_search: bool = False

    def write_inputs(self, size: float, output_directory: Path) -> list[Path]:
        """Write inputs of `size`, in `workload.unit`, to `output_directory`. Returns the paths."""
        sample_path = SYNTHETIC_DIRECTORY / self.sample_name
        return self.workload.write_files(sample_path, size, output_directory)


def _load_resized(sample_path: Path, megapixels: float) -> Image.Image:
    image = estampage.load_image(sample_path)
    height, width = image.shape[:2]
    scale = math.sqrt(megapixels * 1e6 / (width * height))
    return Image.fromarray(resize_image(image, int(width * scale), int(height * scale)))


def _write_photo(sample_path: Path, megapixels: float, output_directory: Path) -> list[Path]:
    path = output_directory / "photo.jpg"
    _load_resized(sample_path, megapixels).save(path, quality=JPEG_QUALITY)
    return [path]


def _write_photos(sample_path: Path, photo_count: float, output_directory: Path) -> list[Path]:
    """Each photo has a slightly different size, because the demo deduplicates uploads."""
    paths = [output_directory / f"{index}.jpg" for index in range(int(photo_count))]
    for index, path in enumerate(paths):
        _load_resized(sample_path, PAGE_MEGAPIXELS + index / 200).save(path, quality=JPEG_QUALITY)
    return paths


def _write_pdf(sample_path: Path, page_count: float, output_directory: Path) -> list[Path]:
    path = output_directory / "book.pdf"
    page = _load_resized(sample_path, PAGE_MEGAPIXELS)
    page.save(path, save_all=True, append_images=[page] * (int(page_count) - 1))
    return [path]


SINGLE_PHOTO = Workload("megapixels", (1.2, 12), _write_photo)
PHOTO_BATCH = Workload("photos", (3, 30), _write_photos)
THIRTY_PHOTOS = Workload("photos", (30,), _write_photos)
PDF_DOCUMENT = Workload("pages", (3, 30), _write_pdf)

FEATURES = (
    Feature("Lines", SINGLE_PHOTO),
    Feature("Words", SINGLE_PHOTO, "manuscript.jpg", level="word"),
    Feature("Characters", SINGLE_PHOTO, "hieroglyphs.jpg", level="character"),
    Feature("Reading", SINGLE_PHOTO, read=True),
    Feature("Sharpening", SINGLE_PHOTO, "manuscript.jpg", enhance=True),
    Feature("Searchable PDF", SINGLE_PHOTO, read=True, format_name="pdf"),
    Feature("A folder as PAGE", PHOTO_BATCH, "rubbing.jpg", format_name="page"),
    Feature("Thirty photos", THIRTY_PHOTOS, read=True),
    Feature("Lines of a PDF", PDF_DOCUMENT, "manuscript.jpg"),
    Feature("Keyword search", PHOTO_BATCH, "calligraphy.jpg", read=True, is_search=True),
)
