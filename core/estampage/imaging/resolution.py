"""The physical resolution that an image file declares."""

import math
from pathlib import Path
from typing import Any, NamedTuple

from PIL import ExifTags, Image, UnidentifiedImageError

from estampage.errors import ImageError
from estampage.imaging.conversion import get_exif_orientation
from estampage.imaging.loading import PILLOW_FORMATS
from estampage.imaging.paths import split_page_path
from estampage.imaging.raster_document import RasterDocument

DEFAULT_DPI = 150
MIN_DPI, MAX_DPI = 10, 20_000  # values outside this range are placeholders, such as 1 dpi
MAX_PIXEL_ASPECT_RATIO = 10
INCH_UNIT = 2  # the default of the ResolutionUnit tag
UNITS_PER_INCH = {INCH_UNIT: 1, 3: 2.54}  # by ResolutionUnit; 3 is the centimeter


class Resolution(NamedTuple):
    """The horizontal and vertical resolution of an upright image, in pixels per inch."""

    x: float
    y: float


DEFAULT_RESOLUTION = Resolution(DEFAULT_DPI, DEFAULT_DPI)


def read_image_resolution(path: Path) -> Resolution:
    """Read an image's resolution, without decoding its pixels.

    Args:
        path: An image file, or a page of a TIFF as `fax.tif#page=2`.

    Returns:
        The upright image's resolution. If the file declares no plausible one, the finer axis has
        150 dpi, and a declared pixel aspect ratio is kept.

    Raises:
        ImageError: If the file cannot be opened.
    """
    file_path, page_number = split_page_path(path)
    try:
        with file_path.open("rb") as file, Image.open(file, formats=PILLOW_FORMATS) as image:
            # This seeks `image` to the page's frame, skipping thumbnails and pyramid levels.
            RasterDocument(image, file_path).get_page_size((page_number or 1) - 1)
            return _get_frame_resolution(image)
    except UnidentifiedImageError:
        return _read_tiff_resolution(path)
    except OSError as error:
        raise ImageError(f"{path}: its resolution cannot be read ({error})") from error


def _read_tiff_resolution(path: Path) -> Resolution:
    """Read the resolution of a TIFF page for which Pillow has no mode."""
    from estampage.imaging.tiff_document import open_tiff  # tifffile is slow to import

    file_path, page_number = split_page_path(path)
    tag_holder = Image.new("1", (1, 1))
    try:
        with open_tiff(file_path) as document:
            tag_holder.getexif().update(document.get_page_tags((page_number or 1) - 1))
    except (OSError, ValueError, IndexError) as error:
        raise ImageError(f"{path}: its resolution cannot be read ({error})") from error
    return _get_frame_resolution(tag_holder)


def _get_frame_resolution(image: Image.Image) -> Resolution:
    candidates = [
        (x, y, units_per_inch)
        for x, y, units_per_inch in _list_declared_densities(image)
        if x > 0 and y > 0 and max(x / y, y / x) <= MAX_PIXEL_ASPECT_RATIO
    ]
    scaled = [(x * units_per_inch, y * units_per_inch) for x, y, units_per_inch in candidates]
    absolute = [pair for pair in scaled if min(pair) >= MIN_DPI and max(pair) <= MAX_DPI]
    relative = [
        (x / max(x, y) * DEFAULT_DPI, y / max(x, y) * DEFAULT_DPI) for x, y, _ in candidates
    ]
    x, y = next(iter([*absolute, *relative]), DEFAULT_RESOLUTION)
    return Resolution(y, x) if get_exif_orientation(image).is_transposed else Resolution(x, y)


def _list_declared_densities(image: Image.Image) -> list[tuple[float, float, float]]:
    """List (x, y, units per inch) by precedence. Units per inch is 0 for a bare aspect ratio."""
    info = image.info
    densities = []
    if "jfif_density" in info:
        # JFIF numbers its units one lower than TIFF does.
        densities.append((*info["jfif_density"], UNITS_PER_INCH.get(info["jfif_unit"] + 1, 0)))
    elif image.format in ("PNG", "JPEG2000"):  # for other formats, Pillow may invent a "dpi"
        densities += [(*info.get("dpi", (0, 0)), 1), (*info.get("aspect", (0, 0)), 0)]
    tags = Image.Image.getexif(image)  # the PNG subclass's override would decode the pixels
    x = tags.get(ExifTags.Base.XResolution)
    unit = tags.get(ExifTags.Base.ResolutionUnit, INCH_UNIT)
    densities.append((x, tags.get(ExifTags.Base.YResolution, x), UNITS_PER_INCH.get(unit, 0)))
    return [(_to_float(x), _to_float(y), units_per_inch) for x, y, units_per_inch in densities]


def _to_float(tag_value: Any) -> float:
    """Return a tag's value as a float, or NaN if it is missing or malformed."""
    try:
        return float(tag_value)
    except (TypeError, ValueError, ZeroDivisionError):
        return math.nan
