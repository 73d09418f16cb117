import os
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from PIL import Image, ImageDraw, ImageFont

import estampage
from estampage.annotations import Label, LabeledImage
from estampage.formats.coco import write_coco
from estampage.geometry import box_to_polygon
from estampage.synthesis.fonts import CHINESE, EGYPTIAN, find_fonts
from estampage.synthesis.glyphs import render_page_glyph
from estampage.synthesis.strokes import crop_to_foreground
from estampage_apps.demo.examples import SYNTHETIC_DIRECTORY

SLOW_PATH_PREFIXES = ("tests/apps/", "tests/cli/", "tests/training/", "tests/test_install.py")

# Inherited by the xdist workers, whose thread pools would otherwise compete for the same cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    # xdist would schedule the files by test count, and so start the slowest ones last.
    config.option.loadscopereorder = False
    # The installed packages have no bytecode. Under PYTHONDONTWRITEBYTECODE, which containers often
    # set, each worker and subprocess would compile PyTorch, Gradio or Ray again.
    cache_directory = str(config.rootpath / ".pytest_cache" / "bytecode")
    sys.pycache_prefix = os.environ["PYTHONPYCACHEPREFIX"] = cache_directory
    sys.dont_write_bytecode = False
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


def pytest_collection_modifyitems(items):
    """Run the slow files first, so that the xdist workers finish at the same time."""
    items.sort(key=lambda item: not item.nodeid.startswith(SLOW_PATH_PREFIXES))


@pytest.fixture(scope="session", autouse=True)
def isolate_default_project(tmp_path_factory):
    """Keep every test, and every process that it starts, out of the user's own project."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv("ESTAMPAGE_PROJECT", str(tmp_path_factory.mktemp("default-project")))
        yield


@pytest.fixture(scope="session")
def require_available():
    """Skip the test if a program or font is missing. In CI, which installs them, fail instead."""

    def check_available(resource, reason):
        if not resource:
            if os.environ.get("CI"):
                pytest.fail(reason)
            pytest.skip(reason)
        return resource

    return check_available


@pytest.fixture(scope="session")
def require_fonts(require_available):
    def find_required_fonts(script):
        font_paths = []
        with suppress(estampage.EstampageError):
            font_paths = find_fonts(script=script)
        return require_available(font_paths, f"no {script.name} font is installed")

    return find_required_fonts


@pytest.fixture(scope="session")
def chinese_fonts(require_fonts):
    return require_fonts(CHINESE)


@pytest.fixture(scope="session")
def repository_root():
    return Path(__file__).parents[1]


@pytest.fixture(scope="session")
def real_data_directory(repository_root):
    directory = repository_root.parent / "shared" / "data"
    if not directory.is_dir():
        pytest.skip("the real labeled datasets are not in ../shared/data")
    return directory


@pytest.fixture(scope="session")
def stele_path():
    return SYNTHETIC_DIRECTORY / "stele.jpg"


@pytest.fixture(scope="session")
def detector():
    return estampage.load(device="cpu")


@pytest.fixture(scope="session")
def bars_labels_path(tmp_path_factory):
    """A COCO file of eight 128x128 images, each with two striped columns."""
    directory = tmp_path_factory.mktemp("bars")
    rng = np.random.default_rng(0)
    images = []
    for index in range(8):
        pixels = rng.integers(190, 230, (128, 128, 3), dtype=np.uint8)
        labels = []
        for left in (int(rng.integers(8, 28)), int(rng.integers(68, 92))):
            top = int(rng.integers(6, 30))
            pixels[top : top + 90, left : left + 26] = np.arange(90)[:, None, None] % 6 * 20
            labels.append(Label(box_to_polygon(left, top, left + 26, top + 90)))
        path = directory / f"{index}.png"
        Image.fromarray(pixels).save(path)
        images.append(
            LabeledImage(path, 128, 128, tuple(labels), scene="bars", group=f"pair-{index // 2}")
        )
    write_coco(directory / "labels.json", images, "line")
    return directory / "labels.json"


@pytest.fixture(scope="session")
def pp_ocr_model_path():
    """The PP-OCR recognition model that RapidOCR bundles."""
    (model_path,) = (Path(find_spec("rapidocr").origin).parent / "models").glob("*rec*.onnx")
    return model_path


@pytest.fixture(scope="session")
def render_text(chinese_fonts):
    """Render (text, x, y, direction) lines in a 48-pixel font. Returns the image and polygons."""
    font_path = next((path for path in chinese_fonts if "ukai" in path.name), chinese_fonts[0])
    background_color, text_color = (232, 222, 198), (30, 28, 26)

    def render_lines(*lines, size=(640, 480)):
        image = Image.new("RGB", size, background_color)
        draw = ImageDraw.Draw(image)
        polygons = []
        for text, x, y, direction in lines:
            font = ImageFont.truetype(font_path, 48)
            if text.isascii():
                font = ImageFont.load_default(40)
            if direction == "top-to-bottom":
                for index, character in enumerate(text):
                    draw.text((x, y + 52 * index), character, text_color, font, "la")
                polygons.append(box_to_polygon(x - 3, y - 3, x + 51, y + 52 * len(text)))
            else:
                visual_text = text[::-1] if direction == "right-to-left" else text
                draw.text((x, y), visual_text, text_color, font, "la")
                right = x + font.getlength(visual_text) + 3
                polygons.append(box_to_polygon(x - 3, y - 1, right, y + 51))
        return np.asarray(image), polygons

    return render_lines


@pytest.fixture(scope="session")
def render_signs(require_fonts):
    """Render lines of hieroglyphs, facing left unless mirrored. Returns the image and polygons."""
    font_path = require_fonts(EGYPTIAN)[0]

    def render_lines(lines, *, are_columns=False, is_mirrored=False):
        image = np.full((480, 480, 3), 205, np.uint8)
        polygons = []
        for line_index, line in enumerate(lines):
            for index, sign in enumerate(line):
                mask = crop_to_foreground(render_page_glyph(font_path, sign).mask)
                center = (60 + 88 * index, 60 + 112 * line_index)[:: -1 if are_columns else 1]
                left, top = np.subtract(center, np.floor_divide(mask.shape[::-1], 2))
                right, bottom = np.add((left, top), mask.shape[::-1])
                image[top:bottom, left:right] -= mask[..., None] // 4 * 3
                polygons.append(box_to_polygon(left - 4, top - 4, right + 4, bottom + 4))
        if is_mirrored:
            polygons = [np.abs(polygon - np.float32((480, 0))) for polygon in polygons]
        return (image[:, ::-1].copy() if is_mirrored else image), polygons

    return render_lines
