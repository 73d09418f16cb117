import pytest
from msgspec.structs import replace

from estampage import EstampageError, export
from estampage.projects import Correction, iterate_results


def test_project_yields_corrections_and_skips_unprocessed_images(project, write_image, make_result):
    first, _, third = project.add_images(write_image("book.tif", 1, 2, 3))
    for image in (third, first):
        project.save_result(image.id, make_result("machine"))
    project.import_correction(third.id, Correction("dbnet", make_result("person").regions, (0,)))

    summaries = [
        (stored.result.image, stored.result.regions[0].text, stored.status, stored.image_path)
        for stored in iterate_results(project.directory)
    ]

    assert summaries == [
        ("book.tif#page=1", "machine", "new", project.get_image_path(first)),
        ("book.tif#page=3", "person", "checked", project.get_image_path(third)),
    ]


def test_directory_yields_results_in_page_order_with_images(tmp_path, write_image, make_result):
    directory = tmp_path / "results"
    expected_paths = [write_image("photos/box/p2.png", 1), write_image("results/p10.png", 1), None]
    write_image("photos/p11.png", 1)
    export(make_result("a", image="box/p2.png"), directory / "box/p2.json")
    export(make_result("b", image="p10.png"), directory / "box/p10.json")
    export(replace(make_result("c", image="p11.png"), width=601), directory / "box/p11.json")
    (directory / "coco.json").write_text('{"images": [], "annotations": []}')

    stored_results = list(iterate_results(directory, [tmp_path / "photos"]))

    assert [stored.key for stored in stored_results] == [f"box/p{n}.json" for n in (2, 10, 11)]
    assert [stored.image_path for stored in stored_results] == expected_paths


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        (None, "it is not a project and has no result files"),
        ("", r"a\.json: .*truncated"),
        ('{"format_version": 1, "image": "a.png", "wid', r"a\.json: .*truncated"),
        ('{"format_version": 2, "image": "a.png"}', r"a\.json: .*format_version"),
    ],
)
def test_unusable_directory_is_refused(tmp_path, content, expected_message):
    if content is not None:
        (tmp_path / "a.json").write_text(content)
    with pytest.raises(EstampageError, match=expected_message):
        list(iterate_results(tmp_path))
