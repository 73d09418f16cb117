"""Downscaled images for the result viewer."""

from estampage.imaging.conversion import RGBImage
from estampage.imaging.encoding import encode_image
from estampage.imaging.resizing import shrink_to_fit

PREVIEW_MAX_SIDE = 1800  # pixels
PREVIEW_JPEG_QUALITY = 88


def encode_preview(image: RGBImage) -> bytes:
    """Encode `image`, of shape (H, W, 3), as a JPEG with no side above `PREVIEW_MAX_SIDE`."""
    preview = shrink_to_fit(image, PREVIEW_MAX_SIDE)
    return encode_image(preview, "JPEG", quality=PREVIEW_JPEG_QUALITY)
