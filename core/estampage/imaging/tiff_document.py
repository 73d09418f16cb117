"""Page access to TIFFs for which Pillow has no mode: 16-bit Lab or gray with alpha, float RGB."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import tifffile
from numpy.typing import NDArray
from PIL import ExifTags, Image
from tifffile import EXTRASAMPLE, PHOTOMETRIC, PLANARCONFIG, PREDICTOR

from estampage.errors import ImageError
from estampage.imaging.conversion import (
    EXIF_ORIENTATIONS,
    ExifOrientation,
    RGBImage,
    convert_to_rgb,
    scale_to_uint8,
    split_into_bands,
)

COLOR_CHANNEL_COUNTS = {
    PHOTOMETRIC.MINISWHITE: 1,
    PHOTOMETRIC.MINISBLACK: 1,
    PHOTOMETRIC.RGB: 3,
    PHOTOMETRIC.CIELAB: 3,
    PHOTOMETRIC.ICCLAB: 3,
}
ALPHA_TYPES = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)
METADATA_TAGS = ("Orientation", "XResolution", "YResolution", "ResolutionUnit")


class TiffDocument:
    """An open TIFF, with the same interface as `RasterDocument`.

    Args:
        tiff: The file as tifffile opened it.
        path: The file's path, for decompressing with OpenCV.
    """

    producer = ""  # only PDFs have this metadata

    def __init__(self, tiff: tifffile.TiffFile, path: Path) -> None:
        self._path = path
        pages = [page.aspage() for page in tiff.pages]
        self._pages = [page for page in pages if not page.is_reduced] or [pages[0]]

    def __len__(self) -> int:
        return len(self._pages)

    def get_page_size(self, page_index: int) -> tuple[int, int]:
        """Return the upright width and height in pixels of the zero-based `page_index`."""
        page = self._pages[page_index]
        orientation = EXIF_ORIENTATIONS.get(page.tags.valueof("Orientation"), ExifOrientation())
        if orientation.is_transposed:
            return page.imagelength, page.imagewidth
        return page.imagewidth, page.imagelength

    def get_page_tags(self, page_index: int) -> dict[int, Any]:
        """Return the orientation and resolution tags of the zero-based `page_index`, by code."""
        tags = {}
        for name in METADATA_TAGS:
            value = self._pages[page_index].tags.valueof(name)
            if isinstance(value, tuple):  # a rational number
                value = value[0] / value[1] if value[1] else None
            if value is not None:
                tags[ExifTags.Base[name].value] = value
        return tags

    def load_page(self, page_index: int) -> RGBImage:
        """Decode the zero-based `page_index` as an upright RGB array."""
        page = self._pages[page_index]
        if page.photometric not in COLOR_CHANNEL_COUNTS or page.bitspersample % 8:
            name = getattr(page.photometric, "name", page.photometric)
            raise ImageError(f"a TIFF with {page.bitspersample}-bit {name} samples is unsupported")
        image = _convert_samples(self._decode_samples(page), page)
        image.getexif()[ExifTags.Base.Orientation] = page.tags.valueof("Orientation", 1)
        return convert_to_rgb(image)

    def _decode_samples(self, page: tifffile.TiffPage) -> NDArray:
        """Return the stored samples, with shape (height, width, samples per pixel)."""
        codecs = tifffile.TIFF
        if page.compression in codecs.DECOMPRESSORS and page.predictor in codecs.UNPREDICTORS:
            # The axes are (separate samples, depth, height, width, contiguous samples).
            samples = np.moveaxis(page.asarray(squeeze=False)[:, 0], 0, -1)
            return samples.reshape(page.imagelength, page.imagewidth, page.samplesperpixel)
        return _decompress_with_opencv(self._path, page)


@contextmanager
def open_tiff(path: Path) -> Iterator[TiffDocument]:
    """Open the TIFF at `path`, and close it when the context exits."""
    with tifffile.TiffFile(path) as tiff:
        yield TiffDocument(tiff, path)


def _decompress_with_opencv(path: Path, page: tifffile.TiffPage) -> NDArray:
    """Decode LZW and the floating-point predictor, for which tifffile needs a large dependency.

    OpenCV keeps the stored samples only for gray and RGB, so it is given a copy of the file whose
    tags declare one of those. Two samples per pixel are declared as gray of twice the width.
    """
    is_widened = page.samplesperpixel == 2
    is_contiguous = page.planarconfig == PLANARCONFIG.CONTIG
    tag_values: dict[str, int] = {"Orientation": 1, "PhotometricInterpretation": PHOTOMETRIC.RGB}
    if page.samplesperpixel < 3:
        tag_values["PhotometricInterpretation"] = PHOTOMETRIC.MINISBLACK
    if is_widened:
        tag_values |= {"SamplesPerPixel": 1, "Predictor": PREDICTOR.NONE}
        tag_values |= {"ImageWidth": 2 * page.imagewidth, "TileWidth": 2 * page.tilewidth}
    file = BytesIO(path.read_bytes())
    with tifffile.TiffFile(file) as tiff:
        tags = tiff.pages[page.index].aspage().tags
        for name, value in tag_values.items():
            if name in tags:
                tags[name].overwrite(value, dtype="I" if name.endswith("Width") else None)
    content = np.frombuffer(file.getbuffer(), np.uint8)
    _, frames = cv2.imdecodemulti(content, cv2.IMREAD_UNCHANGED, None, (page.index, page.index + 1))
    is_supported = not is_widened or (is_contiguous and page.predictor <= PREDICTOR.HORIZONTAL)
    if not is_supported or not frames or frames[0].nbytes != page.nbytes:
        name = getattr(page.compression, "name", str(page.compression))
        raise ImageError(f"its {name} data is damaged or unsupported; save the TIFF uncompressed")
    samples = frames[0].reshape(page.imagelength, page.imagewidth, page.samplesperpixel)
    if page.samplesperpixel >= 3:
        samples[..., :3] = samples[..., 2::-1]  # OpenCV's channel order is BGR
    if is_widened and page.predictor == PREDICTOR.HORIZONTAL:
        segment_width = page.tilewidth or page.imagewidth
        for left in range(0, page.imagewidth, segment_width):
            segment = samples[:, left : left + segment_width]
            segment[:] = np.cumsum(segment, axis=1, dtype=samples.dtype)
    return samples


def _convert_samples(samples: NDArray, page: tifffile.TiffPage) -> Image.Image:
    """Convert stored samples to an 8-bit Pillow image, with alpha if `page` declares it."""
    channel_count = COLOR_CHANNEL_COUNTS[PHOTOMETRIC(page.photometric)]
    color = samples[..., :channel_count]
    if page.photometric in (PHOTOMETRIC.CIELAB, PHOTOMETRIC.ICCLAB):
        is_signed = page.photometric == PHOTOMETRIC.CIELAB
        bands = [_convert_lab_to_rgb(band, is_signed) for band in split_into_bands(color)]
        pixels = np.concatenate(bands)
    else:
        pixels = scale_to_uint8(color)
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        pixels = 255 - pixels
    mode = "L" if channel_count == 1 else "RGB"
    if page.extrasamples and page.extrasamples[0] in ALPHA_TYPES:
        pixels = np.dstack([pixels, scale_to_uint8(samples[..., channel_count])])
        mode += "a" if page.extrasamples[0] == EXTRASAMPLE.ASSOCALPHA else "A"
    image = Image.frombytes(mode, (page.imagewidth, page.imagelength), pixels.tobytes())
    return image.convert(mode.upper()) if mode.endswith("a") else image


def _convert_lab_to_rgb(samples: NDArray, is_signed: bool) -> NDArray[np.uint8]:
    """Convert Lab. Integer a* and b* are two's complement if `is_signed`, and else offset."""
    lab = samples.astype(np.float32)
    if samples.dtype.kind != "f":
        level_count = 256.0**samples.itemsize
        lab[..., 0] = lab[..., 0] % level_count * (100 / (level_count - 1))
        offset_chroma = (lab[..., 1:] + is_signed * level_count / 2) % level_count
        lab[..., 1:] = offset_chroma * (256 / level_count) - 128
    return np.asarray(np.rint(cv2.cvtColor(lab, cv2.COLOR_Lab2RGB).clip(0, 1) * 255), np.uint8)
