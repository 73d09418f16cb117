import pytest
from PIL import Image

from estampage.projects import open_project
from estampage.results import Region, Result


@pytest.fixture
def project(tmp_path):
    with open_project(tmp_path / "project") as opened_project:
        yield opened_project


@pytest.fixture
def write_image(tmp_path):
    """Write a 600 x 400 image with one page per gray level."""

    def write_pages(name, *gray_levels):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        first, *others = (Image.new("RGB", (600, 400), (level,) * 3) for level in gray_levels)
        first.save(path, **({"save_all": True, "append_images": others} if others else {}))
        return path

    return write_pages


@pytest.fixture(scope="session")
def make_result():
    """Build the result of a 600 x 400 image with one row per text."""

    def build_result(*texts, confidence=0.5, image="page.png"):
        regions = tuple(
            Region(
                ((0, top), (600, top), (600, top + 40), (0, top + 40)),
                *(0.9, "line", "left-to-right", text, confidence),
            )
            for top, text in zip(range(0, 400, 50), texts, strict=False)
        )
        return Result(image=image, width=600, height=400, model="dra-net", regions=regions)

    return build_result
