"""In-memory image encoding."""

import base64
import io

from PIL import Image

from estampage.imaging.conversion import RGBImage


def encode_image(image: RGBImage, format_name: str, **options: int) -> bytes:
    """Encode an image as the content of an image file.

    Args:
        image: A uint8 array of shape (H, W, 3).
        format_name: A Pillow format name, such as "JPEG" or "PNG".
        **options: Options of Pillow's encoder, such as `quality`.
    """
    buffer = io.BytesIO()
    Image.fromarray(image).save(buffer, format_name, **options)
    return buffer.getvalue()


def to_data_url(encoded: bytes, subtype: str = "jpeg") -> str:
    """Return an `encoded` image as a base64 data URL with the media type `image/{subtype}`."""
    return f"data:image/{subtype};base64,{base64.b64encode(encoded).decode()}"
