import pytest

from estampage import UNREADABLE, Region, Result


@pytest.fixture(scope="session")
def make_region():
    def make_box_region(box, text=None, direction="left-to-right", level="line", **fields):
        left, top, right, bottom = box
        polygon = ((left, top), (right, top), (right, bottom), (left, bottom))
        return Region(polygon, 0.9, level, direction, text, **fields)

    return make_box_region


@pytest.fixture(scope="session")
def make_result():
    def make_page_result(*regions, image="=a<b>.jpg", **fields):
        return Result(
            image=image, width=200, height=300, model="dra-net", regions=regions, **fields
        )

    return make_page_result


@pytest.fixture(scope="session")
def sample_result(make_region, make_result):
    """Lines in every direction, with text that resembles code, and one beyond the image."""
    return make_result(
        make_region((150, 20, 190, 220), "永和九年", "top-to-bottom", confidence=0.8),
        make_region((10, 10, 130, 40), "正大光明", "right-to-left", confidence=0.7),
        make_region((10, 100, 90, 120), "=1+1", confidence=0.9),
        make_region((10, 130, 140, 150), '<b>été & "co"</b>', confidence=0.9),
        make_region((-20, 280, 230, 330), UNREADABLE, confidence=0.1),
    )


@pytest.fixture(scope="session")
def sample_texts(sample_result):
    return [region.text for region in sample_result.regions]
