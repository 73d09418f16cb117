from msgspec.structs import replace

from estampage.projects import Correction
from estampage.projects.line_suggestions import suggest_lines


def test_least_confident_unaccepted_lines_come_first(project, write_image, make_result):
    first, second, third = project.add_images(write_image("pages.tif", 10, 20, 30))
    project.save_result(
        first.id, make_result("le Roi", "~", "山高水長流", "la Reine", confidence=0.6)
    )
    accepted, doubtful = make_result("accepted", "doubtful", confidence=0.2).regions
    imported = replace(doubtful, text="imported", confidence=None)
    project.import_correction(second.id, Correction("m", (accepted, doubtful, imported), (0,)))
    project.import_correction(third.id, Correction("m", (doubtful,)), status="checked")
    assert [
        (line.image_id, line.region_index, line.text) for line in suggest_lines(project, 3)
    ] == [
        (second.id, 1, "doubtful"),
        (first.id, 0, "le Roi"),
        (first.id, 3, "la Reine"),
    ]
