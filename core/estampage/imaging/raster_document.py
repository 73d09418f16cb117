"""Page access to the image files that Pillow decodes. Only a TIFF can have several pages."""

from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps, ImageSequence

from estampage.imaging.conversion import (
    RGBImage,
    convert_to_rgb,
    get_exif_orientation,
    scale_to_uint8,
)

TIFF_REDUCED_RESOLUTION_FLAG = 1  # a bit of the NewSubfileType tag
HIGH_DEPTH_FORMATS = ("PNG", "TIFF", "JPEG2000")
MAX_TRUNCATED_VALUE = 64  # the high byte of samples of up to 14 bits does not exceed this
MAX_HOT_PIXEL_FRACTION = 0.01


class RasterDocument:
    """An open image file, with the same interface as `PdfDocument`.

    Args:
        image: The file as Pillow opened it.
        path: The file's path, for decoding high-bit-depth color with OpenCV.
    """

    producer = ""  # only PDFs have this metadata

    def __init__(self, image: Image.Image, path: Path) -> None:
        self._image = image
        self._path = path
        self._frame_indices = [0]
        if image.format == "TIFF" and getattr(image, "is_animated", False):
            self._frame_indices = _list_tiff_page_frames(path.resolve(), path.stat().st_mtime_ns)

    def __len__(self) -> int:
        return len(self._frame_indices)

    def get_page_size(self, page_index: int) -> tuple[int, int]:
        """Return the upright width and height in pixels of the zero-based `page_index`."""
        image = self._seek_page(page_index)
        # Pillow reports a TIFF's size with the orientation already applied.
        if image.format != "TIFF" and get_exif_orientation(image).is_transposed:
            return image.height, image.width
        return image.size

    def load_page(self, page_index: int) -> RGBImage:
        """Decode the zero-based `page_index` as an upright RGB array."""
        image = self._seek_page(page_index)
        if _may_be_truncated_to_high_byte(image):
            image = self._decode_high_depth_color()
        return convert_to_rgb(image)

    def _seek_page(self, page_index: int) -> Image.Image:
        if self._image.format == "TIFF":
            self._image.seek(self._frame_indices[page_index])
        return self._image

    def _decode_high_depth_color(self) -> Image.Image:
        """Decode the current frame again with OpenCV, which keeps all 16 bits."""
        frame_index = self._image.tell()
        _, frames = cv2.imdecodemulti(
            np.fromfile(self._path, np.uint8),
            cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH,
            None,
            (frame_index, frame_index + 1),
        )
        if not frames or frames[0].dtype == np.uint8:
            return self._image
        bgr = scale_to_uint8(frames[0])
        color_image = Image.fromarray(bgr[..., ::-1])
        if self._image.mode == "RGBA":
            alpha = np.asarray(ImageOps.exif_transpose(self._image).getchannel("A"))
            color_image.putalpha(ImageOps.autocontrast(Image.fromarray(alpha)))
        return color_image


@lru_cache(maxsize=16)  # otherwise loading each page would read the tags of all pages
def _list_tiff_page_frames(path: Path, modified_ns: int) -> list[int]:
    """List the frames that are not thumbnails or pyramid levels. `modified_ns` is a cache key."""
    with Image.open(path, formats=["TIFF"]) as image:
        subfile_types = [
            frame.getexif().get(ExifTags.Base.NewSubfileType, 0)
            for frame in ImageSequence.Iterator(image)
        ]
    frame_indices = [
        index
        for index, subfile_type in enumerate(subfile_types)
        if not subfile_type & TIFF_REDUCED_RESOLUTION_FLAG
    ]
    return frame_indices or [0]


def _may_be_truncated_to_high_byte(image: Image.Image) -> bool:
    """Pillow keeps the high byte of 16-bit color, which leaves 12-bit scans nearly black."""
    if image.format not in HIGH_DEPTH_FORMATS or image.mode not in ("RGB", "RGBA"):
        return False
    histograms = np.reshape(image.histogram(), (-1, 256))[:3]
    bright_sample_count = histograms[:, MAX_TRUNCATED_VALUE + 1 :].sum()
    return bool(bright_sample_count <= MAX_HOT_PIXEL_FRACTION * histograms.sum())
