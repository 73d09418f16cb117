"""Builds a processed demo project of any size from one generated page."""

from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image, ImageDraw, ImageFont

import estampage
from estampage.imaging.encoding import encode_image
from estampage.models.registry import DEFAULT_READER
from estampage.projects import open_project
from estampage_apps.demo.comparison import ModelComparison, PipelineOptions
from estampage_apps.demo.model_run import ModelRun
from estampage_apps.demo.session_image import SessionImage
from estampage_apps.demo.sessions import Session

MODELS = ("dra-net", "dbnet")
PAGE_WIDTH = 1400  # pixels
LINE_PITCH = 72  # pixels
LINE_TEXT = "the parish register records a baptism on the first day"


def build_demo_project(directory: Path, image_count: int, line_count: int) -> None:
    """Create a project whose images differ only in trailing bytes.

    The models process the first image, and the others get copies of its predictions and preview.
    """
    content = _render_page(line_count)
    comparison = ModelComparison({name: estampage.load(name) for name in MODELS}, "cpu")
    options = PipelineOptions(MODELS, DEFAULT_READER)
    with closing(Session(open_project(directory))) as session, TemporaryDirectory() as name:

        def add_image(index: int) -> SessionImage:
            path = Path(name, "page.jpg")
            path.write_bytes(content + str(index).encode())
            (record,) = session.project.add_images(path, name=f"page-{index + 1:04}.jpg")
            return SessionImage(session.project, record)

        first_id = add_image(0).id
        ModelRun(comparison, session, options).process_images()
        first_image = session.images[first_id]
        predictions, preview_jpeg = first_image.predictions, first_image.preview_jpeg
        for index in range(1, image_count):
            session.store_predictions(
                add_image(index), options, predictions, is_finished=True, preview_jpeg=preview_jpeg
            )


def _render_page(line_count: int) -> bytes:
    """Return a JPEG of printed lines on noisy paper, which gives it a scan's file size."""
    shape = (LINE_PITCH * (line_count + 2), PAGE_WIDTH)
    paper = np.random.default_rng(0).integers(218, 230, shape, dtype=np.uint8)
    page = Image.fromarray(paper).convert("RGB")
    draw, font = ImageDraw.Draw(page), ImageFont.load_default(44)
    for line_number in range(1, line_count + 1):
        draw.text((120, LINE_PITCH * line_number), f"{line_number} {LINE_TEXT}", "black", font)
    return encode_image(np.asarray(page), "JPEG", quality=85)
