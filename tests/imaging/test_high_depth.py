"""Hot pixels, and the TIFF sample layouts for which Pillow has no mode."""

import io
import zlib

import cv2
import numpy as np
import pytest
import tifffile
from PIL import ExifTags, Image

from estampage import ImageError, load_image
from estampage.imaging.loading import list_pages, read_image_size
from estampage.imaging.resolution import read_image_resolution

COLORS = np.array([[(200, 40, 40), (40, 200, 40)], [(40, 40, 200), (240, 240, 240)]], np.uint8)
RGB_IMAGE = COLORS.repeat(32, axis=0).repeat(48, axis=1)
GRAY_IMAGE = RGB_IMAGE[..., [0, 0, 0]]


def assert_close(loaded, expected, tolerance=1):
    np.testing.assert_allclose(loaded.astype(int), expected, atol=tolerance)


def compress_lzw(content):
    file = io.BytesIO()
    Image.frombytes("L", (len(content), 1), content).save(file, "TIFF", compression="tiff_lzw")
    with Image.open(file) as image:
        (offset,), (length,) = image.tag_v2[273], image.tag_v2[279]
    return file.getvalue()[offset : offset + length]


def write_lzw_tiff(path, samples, **options):
    """Write a Deflate TIFF and recompress its segments, because tifffile has no LZW encoder."""
    tifffile.imwrite(path, samples, compression="zlib", **options)
    content = path.read_bytes()
    with tifffile.TiffFile(path) as tiff:
        page = tiff.pages[0]
        segments = list(zip(page.dataoffsets, page.databytecounts, strict=True))
    offsets, lengths = [], []
    for offset, length in segments:
        segment = compress_lzw(zlib.decompress(content[offset : offset + length]))
        offsets.append(len(content))
        lengths.append(len(segment))
        content += segment
    path.write_bytes(content)
    with tifffile.TiffFile(path, mode="r+") as tiff:
        tags = tiff.pages[0].tags
        prefix = "Tile" if "tile" in options else "Strip"
        tags[f"{prefix}Offsets"].overwrite(offsets, dtype="I")
        tags[f"{prefix}ByteCounts"].overwrite(lengths, dtype="I")
        tags["Compression"].overwrite(tifffile.COMPRESSION.LZW)


def create_layout(name):
    """Return the samples, the options of `tifffile.imwrite` and the expected RGB image."""
    if name in ("cielab", "icclab"):
        lab = cv2.cvtColor(RGB_IMAGE.astype(np.float32) / 255, cv2.COLOR_RGB2Lab)
        offset = (0, 32768, 32768) if name == "icclab" else 0
        samples = np.rint(lab * (655.35, 256, 256) + offset).astype(int).astype(np.uint16)
        return samples, {"photometric": name}, RGB_IMAGE
    if name == "gray_alpha":
        samples = np.dstack([GRAY_IMAGE[..., 0], np.full((64, 96), 255)]).astype(np.uint16) * 257
        samples[:8, :, 1] = 0
        expected = GRAY_IMAGE.copy()
        expected[:8] = 0 if expected[8:].mean() > 127 else 255
        return samples, {"photometric": "minisblack", "extrasamples": ["unassalpha"]}, expected
    return (RGB_IMAGE / 255).astype(name), {"photometric": "rgb"}, RGB_IMAGE


@pytest.mark.parametrize("suffix", ["tif", "png"])
@pytest.mark.parametrize("expected", [GRAY_IMAGE[..., 0], RGB_IMAGE], ids=["gray", "color"])
def test_hot_pixels_do_not_darken_twelve_bit_image(tmp_path, suffix, expected):
    samples = np.rint(expected / 255 * 4095).astype(np.uint16)
    samples[3::12, 3::12] = samples[20:22, 20:22] = 65535
    cv2.imwrite(str(tmp_path / f"a.{suffix}"), samples[..., ::-1] if samples.ndim == 3 else samples)
    expected = np.where(samples == 65535, 255, expected)
    assert_close(load_image(tmp_path / f"a.{suffix}"), np.atleast_3d(expected) + np.zeros(3))


def test_thin_bright_stroke_sets_white_level(tmp_path):
    samples = np.full((500, 500), 10 * 257, np.uint16)
    samples[100, 100:130] = 200 * 257
    tifffile.imwrite(tmp_path / "a.tif", samples)
    assert_close(load_image(tmp_path / "a.tif")[..., 0], samples // 257, 0)


def test_out_of_range_floats_are_clipped(tmp_path):
    samples = np.full((20, 20), 0.4, np.float32)
    samples[5, [2, 6, 10, 14]] = np.nan, np.inf, -0.5, 1000
    tifffile.imwrite(tmp_path / "a.tif", samples)
    assert load_image(tmp_path / "a.tif")[5, [0, 2, 6, 10, 14], 0].tolist() == [102, 0, 255, 0, 255]


@pytest.mark.parametrize("layout", ["cielab", "icclab", "gray_alpha", "float32", "float64"])
@pytest.mark.parametrize("write_tiff", [tifffile.imwrite, write_lzw_tiff])
@pytest.mark.parametrize("storage", [{"byteorder": ">", "rowsperstrip": 10}, {"tile": (32, 64)}])
def test_layout_is_decoded_upright(tmp_path, layout, write_tiff, storage):
    samples, options, expected = create_layout(layout)
    if write_tiff is write_lzw_tiff and samples.dtype == np.uint16:
        options["predictor"] = True
    path = tmp_path / "a.tif"
    tags = [(ExifTags.Base.Orientation, "H", 1, 6)]
    write_tiff(path, np.rot90(samples), extratags=tags, resolution=(200, 100), **options, **storage)
    assert_close(load_image(path), expected, 3)
    assert read_image_size(path) == (96, 64)
    assert read_image_resolution(path) == (100, 200)


def test_planar_pages_are_listed_without_thumbnails(tmp_path):
    samples = np.moveaxis(RGB_IMAGE / np.float32(255), 2, 0)
    with tifffile.TiffWriter(tmp_path / "a.tif") as writer:
        for page, subfile_type in [(samples, 0), (samples[:, ::4, ::4], 1), (samples[::-1], 0)]:
            writer.write(page, photometric="rgb", planarconfig="separate", subfiletype=subfile_type)
    first_page, second_page = map(load_image, list_pages(tmp_path / "a.tif"))
    assert_close(first_page, RGB_IMAGE)
    assert_close(second_page, RGB_IMAGE[..., ::-1])


def test_unsupported_layout_is_named(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.zeros((8, 8, 4), np.float32), photometric="separated")
    with pytest.raises(ImageError, match="32-bit SEPARATED samples is unsupported"):
        load_image(tmp_path / "a.tif")


@pytest.mark.parametrize("length", [8, 100, 5000])
def test_truncated_tiff_is_reported(tmp_path, length):
    path = tmp_path / "a.tif"
    tifffile.imwrite(path, RGB_IMAGE / np.float32(255), photometric="rgb")
    path.write_bytes(path.read_bytes()[:length])
    with pytest.raises(ImageError, match="damaged"):
        load_image(path)
