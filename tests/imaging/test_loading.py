import os

import cv2
import numpy as np
import pytest
import tifffile
from PIL import ExifTags, Image, ImageOps

from estampage import ImageError, load_image
from estampage.imaging import conversion
from estampage.imaging.loading import list_pages, read_image_size


@pytest.fixture
def rgb_image():
    """A different color in each quadrant, so that any rotation or channel swap is detectable."""
    corners = np.array([[(250, 20, 20), (20, 250, 20)], [(20, 20, 250), (240, 240, 240)]], np.uint8)
    return corners.repeat(32, axis=0).repeat(48, axis=1)


def assert_close(loaded, expected, tolerance=1):
    assert loaded.dtype == np.uint8
    assert loaded.shape == expected.shape
    assert np.abs(loaded.astype(int) - expected).mean() <= tolerance


def make_exif(orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    return exif


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif", "jp2", "heic"])
def test_supported_format_is_decoded(tmp_path, rgb_image, suffix):
    Image.fromarray(rgb_image).save(tmp_path / f"a.{suffix}")
    assert_close(load_image(tmp_path / f"a.{suffix}"), rgb_image, 5)


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif", "heic"])
@pytest.mark.parametrize(("orientation", "quarter_turns"), [(3, 2), (6, 1), (8, 3)])
def test_exif_rotation_is_applied(tmp_path, rgb_image, suffix, orientation, quarter_turns):
    stored = Image.fromarray(np.rot90(rgb_image, quarter_turns))
    stored.save(tmp_path / f"a.{suffix}", exif=make_exif(orientation).tobytes())
    assert_close(load_image(tmp_path / f"a.{suffix}"), rgb_image, 5)


@pytest.mark.parametrize("suffix", ["png", "tif", "jp2"])
@pytest.mark.parametrize("bits", [10, 12, 14, 16])
@pytest.mark.parametrize("is_gray", [False, True])
def test_high_bit_depth_is_scaled_to_uint8(tmp_path, rgb_image, suffix, bits, is_gray):
    expected = rgb_image[..., [0, 0, 0]] if is_gray else rgb_image
    samples = (expected / 255 * (2**bits - 1)).round().astype(np.uint16)
    cv2.imwrite(str(tmp_path / f"a.{suffix}"), samples[..., 0] if is_gray else samples[..., ::-1])
    assert_close(load_image(tmp_path / f"a.{suffix}"), expected, 2)


@pytest.mark.parametrize("is_gray", [False, True])
@pytest.mark.parametrize("byteorder", ["<", ">"])
def test_rotated_twelve_bit_tiff_is_loaded_upright(tmp_path, rgb_image, is_gray, byteorder):
    expected = rgb_image[..., [0, 0, 0]] if is_gray else rgb_image
    samples = np.rot90(expected).astype(np.uint16) * 16
    tifffile.imwrite(
        tmp_path / "a.tif",
        samples[..., 0] if is_gray else samples,
        byteorder=byteorder,
        extratags=[(ExifTags.Base.Orientation, "H", 1, 6)],
    )
    assert_close(load_image(tmp_path / "a.tif"), expected)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_white_is_zero_tiff_is_inverted(tmp_path, rgb_image, dtype):
    negative = (255 - rgb_image[..., 0]).astype(dtype) * (np.iinfo(dtype).max // 255)
    tifffile.imwrite(tmp_path / "a.tif", negative, photometric="miniswhite")
    assert_close(load_image(tmp_path / "a.tif"), rgb_image[..., [0, 0, 0]])


def test_floating_point_tiff_is_scaled_to_uint8(tmp_path, rgb_image):
    tifffile.imwrite(tmp_path / "a.tif", rgb_image[..., 0].astype(np.float32) / 255)
    assert_close(load_image(tmp_path / "a.tif"), rgb_image[..., [0, 0, 0]])


def test_dark_eight_bit_image_stays_dark(tmp_path, rgb_image):
    Image.fromarray(rgb_image // 8).save(tmp_path / "a.png")
    assert_close(load_image(tmp_path / "a.png"), rgb_image // 8, 0)


@pytest.mark.parametrize(
    ("mode", "suffix"), [("CMYK", "jpg"), ("CMYK", "tif"), ("P", "png"), ("LAB", "tif")]
)
def test_color_mode_is_converted_to_rgb(tmp_path, rgb_image, mode, suffix):
    Image.fromarray(rgb_image).convert(mode, palette=Image.Palette.ADAPTIVE).save(
        tmp_path / f"a.{suffix}"
    )
    assert_close(load_image(tmp_path / f"a.{suffix}"), rgb_image, 5)


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
@pytest.mark.parametrize("text_intensity", [0, 255])
def test_transparent_background_contrasts_with_text(tmp_path, mode, text_intensity):
    pixels = np.full((20, 20, 4), (text_intensity, text_intensity, text_intensity, 0), np.uint8)
    pixels[5:15, 5:15, 3] = 255
    Image.fromarray(pixels).convert(mode).save(tmp_path / "a.png")
    loaded = load_image(tmp_path / "a.png")
    assert (loaded[10, 10].tolist(), loaded[0, 0].tolist()) == (
        [text_intensity] * 3,
        [255 - text_intensity] * 3,
    )


@pytest.mark.parametrize("name", ["碑 文 é.jpg", "no-suffix", "really-a-png.tif", "%s {0} [1].png"])
def test_loading_does_not_depend_on_file_name(tmp_path, rgb_image, name):
    Image.fromarray(rgb_image).save(tmp_path / name, "PNG")
    assert_close(load_image(os.fspath(tmp_path / name)), rgb_image, 0)


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif", "jp2", "heic"])
def test_truncated_file_error_includes_file_name(tmp_path, suffix):
    path = tmp_path / f"truncated.{suffix}"
    Image.fromarray(np.random.default_rng(0).integers(0, 255, (96, 96, 3), np.uint8)).save(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(ImageError, match=rf"truncated\.{suffix}: .*(damaged|not a readable)"):
        load_image(path)


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [(b"", "empty"), (b"<html>", "not a readable"), (None, "No such file")],
)
def test_unreadable_file_error_includes_cause(tmp_path, content, expected_message):
    if content is not None:
        (tmp_path / "a.jpg").write_bytes(content)
    with pytest.raises(ImageError, match=rf"a\.jpg: .*{expected_message}"):
        load_image(tmp_path / "a.jpg")


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [22_500, 32_000])
def test_image_over_pixel_limit_is_rejected(tmp_path, side):
    Image.new("1", (side, side)).save(tmp_path / "a.tif", compression="group4")
    with pytest.raises(ImageError, match="more than 500 megapixels"):
        load_image(tmp_path / "a.tif")


def test_tiff_requires_page_number_unless_extra_frames_are_thumbnails(tmp_path, rgb_image):
    for name, subfiletype in (("pages.tif", 0), ("pyramid.tif", 1)):
        with tifffile.TiffWriter(tmp_path / name) as tiff:
            tiff.write(rgb_image)
            tiff.write(rgb_image[::2, ::2], subfiletype=subfiletype)
    assert_close(load_image(tmp_path / "pyramid.tif"), rgb_image, 0)
    with pytest.raises(ImageError, match="2 pages"):
        load_image(tmp_path / "pages.tif")


@pytest.mark.parametrize("orientation", range(1, 9))
def test_banded_conversion_matches_pillow_exif_transpose(tmp_path, monkeypatch, orientation):
    monkeypatch.setattr(conversion, "PIXELS_PER_BAND", 100)
    noise = np.random.default_rng(0).integers(0, 255, (23, 31, 3), np.uint8)
    Image.fromarray(noise).save(tmp_path / "a.png", exif=make_exif(orientation).tobytes())
    expected = ImageOps.exif_transpose(Image.open(tmp_path / "a.png"))
    assert_close(load_image(tmp_path / "a.png"), np.asarray(expected), 0)
    assert read_image_size(tmp_path / "a.png") == expected.size


@pytest.mark.parametrize("suffix", ["pdf", "tif"])
def test_each_page_is_loaded_at_native_size(tmp_path, rgb_image, suffix):
    pages = [rgb_image, rgb_image[:40, ::-1]]
    first, second = map(Image.fromarray, pages)
    document_path = tmp_path / f"document_path.{suffix}"
    first.save(document_path, save_all=True, append_images=[second], resolution=300)
    paths = list_pages(document_path)
    assert [path.name for path in paths] == [
        f"document_path.{suffix}#page={number}" for number in (1, 2)
    ]
    for path, expected in zip(paths, pages, strict=True):
        assert_close(load_image(path), expected, 5)
    with pytest.raises(ImageError, match="it has 2 pages"):
        load_image(f"{document_path}#page=3")


def test_damaged_pdf_error_includes_file_name(tmp_path):
    (tmp_path / "a.pdf").write_bytes(b"%PDF-1.7 and no more")
    with pytest.raises(ImageError, match=r"a\.pdf: the file is damaged"):
        load_image(tmp_path / "a.pdf")
