import pytest
from msgspec.structs import replace
from PIL import Image

import estampage
from estampage.inference.result_builder import build_result
from estampage.projects.sign_finder import SignFinder
from estampage.results import Detection


@pytest.fixture
def write_page(render_signs, tmp_path):
    """Return a function that writes an image of one column, and its result file."""

    def write_files(name, signs, *, has_text, is_mirrored=False):
        image, polygons = render_signs([signs], are_columns=True, is_mirrored=is_mirrored)
        detections = [
            Detection(polygon, 1, sign if has_text else None)
            for polygon, sign in zip(polygons, signs, strict=True)
        ]
        result = build_result(
            detections, (480, 480), image=f"{name}.png", model="m", level="character"
        )
        Image.fromarray(image).save(tmp_path / result.image)
        estampage.export(result, tmp_path / f"{name}.json")
        return image, result.regions

    return write_files


@pytest.mark.parametrize("has_text", [True, False])
def test_same_sign_ranks_first_and_new_pages_are_searched(write_page, tmp_path, has_text):
    image, regions = write_page("a", "𓋹𓁹𓉐", has_text=has_text)
    finder = SignFinder(tmp_path)
    (hit,) = finder.find_similar(image, regions[0], limit=1)
    assert (hit.image, hit.regions, hit.score) == ("a.png", (0,), 1)

    write_page("b", "𓈖𓅓𓋹", has_text=has_text, is_mirrored=True)
    write_page("missing", "𓋹", has_text=has_text)
    (tmp_path / "missing.png").unlink()
    hits = finder.find_similar(image, regions[0], limit=2)
    assert [(hit.image, hit.regions) for hit in hits] == [("a.png", (0,)), ("b.png", (2,))]


def test_query_must_be_a_character(write_page, tmp_path):
    image, (region,) = write_page("a", "𓋹", has_text=True)
    with pytest.raises(estampage.EstampageError, match="expected 'character'"):
        SignFinder(tmp_path).find_similar(image, replace(region, level="line"))
