from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from estampage.batch.jobs import plan_jobs
from estampage.formats.registry import HITS_FORMAT, OUTPUT_FORMATS, OVERLAY_FORMAT

OUTPUT_DIRECTORY = Path("out")


def plan_output_paths(inputs, formats=(OUTPUT_FORMATS["json"],)):
    plan = plan_jobs(list(map(Path, inputs)), OUTPUT_DIRECTORY, formats)
    return [path for job in plan.jobs for path, _ in job.outputs]


def test_output_names_are_extended_only_on_collision():
    paths = plan_output_paths(["a.jpg", "b.jpg", "b.tif", "x/c.jpg", "y/C.jpg", "a.jpg"])
    expected_names = ["a.json", "b.jpg.json", "b.tif.json", "c.jpg.json", "C.jpg-2.json"]
    assert [path.name for path in paths] == expected_names


def test_long_name_is_truncated_to_fit_suffix():
    (overlay_path,) = plan_output_paths(["碑" * 83 + ".jpg"], [OVERLAY_FORMAT])
    assert len(overlay_path.name.encode()) <= 255


def test_output_names_do_not_collide_across_formats():
    paths = plan_output_paths(
        ["a.jpg", "a.iiif.jpg", "label.jpg", "keyword-hits.jpg"],
        [*OUTPUT_FORMATS.values(), HITS_FORMAT],
    )
    names = [path.name.lower() for path in paths] + ["label.txt", "keyword-hits.csv", "coco.json"]
    assert len(set(names)) == len(names)


@given(st.sets(st.from_regex(r"\A[xy]/[aA.]{1,2}(\.jpg|\.tif){1,2}(-2)?\Z"), min_size=1))
def test_outputs_are_unique_and_inside_output_directory(inputs):
    paths = plan_output_paths(inputs)
    assert len({path.name.lower() for path in paths}) == len(inputs)
    assert {path.parent for path in paths} == {OUTPUT_DIRECTORY}
