"""Conversion of a Pillow image of any mode and EXIF orientation to upright 8-bit RGB."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

RGBImage = NDArray[np.uint8]  # (height, width, 3)

# Images are converted in horizontal bands, because one full copy of a scan can take gigabytes.
PIXELS_PER_BAND = 1 << 20
INTEGER_BIT_DEPTHS = (8, 10, 12, 14, 16)
FLOAT_BIT_DEPTHS = (1, *INTEGER_BIT_DEPTHS)  # depth 1 is the range from 0 to 1
MAX_OUTLIER_COUNT = 16  # samples in clusters of hot pixels; at most 1% of the image
NEIGHBOR_KERNEL = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]], np.uint8)
TIFF_WHITE_IS_ZERO = 0  # a value of the PhotometricInterpretation tag


class ExifOrientation(NamedTuple):
    """How to view the upright image as it is stored: transpose, then slice with these steps."""

    is_transposed: bool = False
    y_step: int = 1
    x_step: int = 1


EXIF_ORIENTATIONS = {
    2: ExifOrientation(False, 1, -1),
    3: ExifOrientation(False, -1, -1),
    4: ExifOrientation(False, -1, 1),
    5: ExifOrientation(True, 1, 1),
    6: ExifOrientation(True, -1, 1),
    7: ExifOrientation(True, -1, -1),
    8: ExifOrientation(True, 1, -1),
}


def convert_to_rgb(image: Image.Image) -> RGBImage:
    """Convert a Pillow image to an upright RGB array.

    Args:
        image: An image of any mode. High bit depths are scaled to 8 bits, and transparent areas
            become black or white, whichever contrasts with the visible content.

    Returns:
        A uint8 array of shape (H, W, 3), with the EXIF orientation applied.
    """
    image.load()  # Pillow applies a TIFF's orientation on loading
    orientation = get_exif_orientation(image)
    if orientation.is_transposed:
        upright = np.empty((image.width, image.height, 3), np.uint8)
        stored_view = upright.swapaxes(0, 1)
    else:
        upright = np.empty((image.height, image.width, 3), np.uint8)
        stored_view = upright
    stored_view = stored_view[:: orientation.y_step, :: orientation.x_step]
    convert_band = _select_band_converter(image)
    top = 0
    for band in _iterate_bands(image):
        stored_view[top : top + band.height] = np.asarray(convert_band(band))
        top += band.height
    return upright


def get_exif_orientation(image: Image.Image) -> ExifOrientation:
    """Return the EXIF orientation of `image`, without decoding its pixels."""
    tags = Image.Image.getexif(image)  # the PNG subclass's override would decode the pixels
    return EXIF_ORIENTATIONS.get(tags.get(ExifTags.Base.Orientation, 1), ExifOrientation())


def scale_to_uint8(samples: NDArray) -> NDArray[np.uint8]:
    """Scale the high-bit-depth samples of a whole image to 8 bits.

    Args:
        samples: An integer or floating-point array of shape (H, W) or (H, W, C). White is the top
            of the smallest common bit depth that holds them, hot pixels aside.

    Returns:
        A uint8 array with the shape of `samples`.
    """
    bands = split_into_bands(samples)
    white_level = _estimate_white_level(bands, is_float=samples.dtype.kind == "f")
    return np.concatenate([_scale_band(band, white_level) for band in bands])


def split_into_bands(samples: NDArray) -> list[NDArray]:
    """Split an image array into views of whole rows, of about `PIXELS_PER_BAND` pixels each."""
    row_count = max(1, PIXELS_PER_BAND // samples.shape[1])
    return [samples[top : top + row_count] for top in range(0, len(samples), row_count)]


def _estimate_white_level(bands: Iterable[NDArray], *, is_float: bool) -> float:
    """Return the top of the smallest bit depth that holds all samples but hot pixels.

    A sample counts only up to the value of its brightest neighbor, which removes isolated pixels
    and keeps thin strokes. The `MAX_OUTLIER_COUNT` highest remaining samples are ignored too.
    """
    highest_samples = []
    sample_count = 0
    for band in bands:
        samples = np.nan_to_num(band.astype(np.float32), copy=False, posinf=0)
        neighbor_maxima = cv2.dilate(samples, NEIGHBOR_KERNEL).reshape(samples.shape)
        if samples.shape[:2] != (1, 1):
            samples = np.minimum(samples, neighbor_maxima)
        first_index = max(0, samples.size - MAX_OUTLIER_COUNT - 1)
        highest_samples += np.partition(samples, first_index, axis=None)[first_index:].tolist()
        sample_count += samples.size
    outlier_count = min(MAX_OUTLIER_COUNT, sample_count // 100)
    max_value = float(sorted(highest_samples, reverse=True)[outlier_count])
    bit_depths = FLOAT_BIT_DEPTHS if is_float else INTEGER_BIT_DEPTHS
    return next((2.0**bits - 1 for bits in bit_depths if max_value < 2**bits), max_value)


def _scale_band(band: NDArray, white_level: float) -> NDArray[np.uint8]:
    samples = np.fmin(np.fmax(band.astype(np.float32), 0), white_level)  # NaN becomes 0
    return np.asarray(np.rint(samples * (255 / white_level)), np.uint8)


def _iterate_bands(image: Image.Image) -> Iterator[Image.Image]:
    row_count = max(1, PIXELS_PER_BAND // image.width)
    for top in range(0, image.height, row_count):
        yield image.crop((0, top, image.width, min(top + row_count, image.height)))


def _select_band_converter(image: Image.Image) -> Callable[[Image.Image], Image.Image | NDArray]:
    if image.mode == "F" or image.mode.startswith("I"):
        bands = map(np.asarray, _iterate_bands(image))
        interpretation = image.getexif().get(ExifTags.Base.PhotometricInterpretation)
        return partial(
            _convert_high_depth_gray,
            white_level=_estimate_white_level(bands, is_float=image.mode == "F"),
            invert=interpretation == TIFF_WHITE_IS_ZERO,
        )
    if image.has_transparency_data:
        background = "black" if _is_foreground_light(image) else "white"
        return partial(_composite_on_background, background=background)
    return lambda band: band if band.mode == "RGB" else band.convert("RGB")


def _convert_high_depth_gray(band: Image.Image, white_level: float, invert: bool) -> NDArray:
    gray = _scale_band(np.asarray(band), white_level)[..., None]
    return 255 - gray if invert else gray


def _is_foreground_light(image: Image.Image) -> bool:
    """Return whether the mean intensity of the non-transparent pixels is above mid-gray."""
    total_deviation = 0.0
    for band in _iterate_bands(image):
        gray, alpha = map(np.asarray, band.convert("RGBA").convert("LA").split())
        total_deviation += (cv2.mean(gray, mask=alpha)[0] - 127) * cv2.countNonZero(alpha)
    return total_deviation > 0


def _composite_on_background(band: Image.Image, background: str) -> Image.Image:
    foreground = band.convert("RGBA")
    composite = Image.new("RGB", band.size, background)
    composite.paste(foreground, mask=foreground)
    return composite
