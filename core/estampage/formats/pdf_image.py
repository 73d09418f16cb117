"""A PDF page that consists of one image."""

import zlib

import numpy as np
from numpy.typing import NDArray
from pikepdf import Dictionary, Name, Page, Pdf, Stream

from estampage.imaging.conversion import RGBImage
from estampage.imaging.encoding import encode_image
from estampage.imaging.resizing import shrink_to_fit
from estampage.imaging.resolution import Resolution

POINTS_PER_INCH = 72
MAX_PAGE_SIDE_POINTS = 14_400  # viewers reject larger pages
MAX_JPEG_SIDE_PIXELS = 65_500
JPEG_QUALITY = 90


def add_image_page(pdf: Pdf, image: RGBImage, resolution: Resolution) -> NDArray[np.float64]:
    """Append a page with the physical size of an image, scaled down if viewers would reject it.

    Args:
        pdf: The document.
        image: The upright image.
        resolution: The image's horizontal and vertical resolution.

    Returns:
        The image's (4, 2) corners in the page's user space, clockwise from its top left.
    """
    size = np.array([image.shape[1], image.shape[0]]) / resolution * POINTS_PER_INCH
    width, height = (size * min(1, MAX_PAGE_SIDE_POINTS / size.max())).round(4).tolist()
    page = Dictionary(
        Type=Name.Page,
        MediaBox=[0, 0, width, height],
        Contents=Stream(pdf, f"q {width:f} 0 0 {height:f} 0 0 cm /Image Do Q".encode()),
        Resources=Dictionary(XObject=Dictionary(Image=_build_image_stream(pdf, image))),
    )
    pdf.pages.append(Page(page))
    return np.array([(0, height), (width, height), (width, 0), (0, 0)], float)


def _build_image_stream(pdf: Pdf, image: RGBImage) -> Stream:
    """Encode a bilevel image losslessly at one bit per pixel, and any other image as a JPEG."""
    if _is_bilevel(image):
        content = zlib.compress(np.packbits(image[..., 0], axis=1).tobytes())
        filter_name, color_space, bit_depth = Name.FlateDecode, Name.DeviceGray, 1
    else:
        image = shrink_to_fit(image, MAX_JPEG_SIDE_PIXELS)
        content = encode_image(image, "JPEG", quality=JPEG_QUALITY)
        filter_name, color_space, bit_depth = Name.DCTDecode, Name.DeviceRGB, 8
    return Stream(
        pdf,
        content,
        Type=Name.XObject,
        Subtype=Name.Image,
        Filter=filter_name,
        Width=image.shape[1],
        Height=image.shape[0],
        ColorSpace=color_space,
        BitsPerComponent=bit_depth,
    )


def _is_bilevel(image: RGBImage) -> bool:
    """Return whether all pixels are black or white, stopping at the first row that has another."""
    return all(((row == 255 * (row[:, :1] > 0)).all()) for row in image)
