import re
import shutil

import msgspec
import pytest

from estampage import EstampageError
from estampage.evaluation.runs.store import RECORD_FILE, StoredRun
from estampage.files import write_json
from estampage.publishing.card import build_model_repository, find_model_records
from estampage.publishing.markdown import read_card
from estampage.resources import CHECKPOINTS_DIRECTORY, RESULTS_DIRECTORY


@pytest.mark.parametrize(
    ("model_name", "expected_option"),
    [
        ("dra-net", "--model"),
        ("yolo-acd", "--model"),
        ("attention-reader-latin", "--read-with"),
        ("restorer", "--enhance-with"),
    ],
)
def test_card_shows_family_option_and_is_unchanged_by_republishing(
    tmp_path, model_name, expected_option
):
    first, second = tmp_path / "first", tmp_path / "second"
    build_model_repository(first, CHECKPOINTS_DIRECTORY / model_name, "a/b", [RESULTS_DIRECTORY])
    build_model_repository(second, first, "a/b", [RESULTS_DIRECTORY])
    card = (first / "README.md").read_text(encoding="utf-8")
    assert f"--out DIR {expected_option} a/b@main" in card
    assert (second / "README.md").read_text(encoding="utf-8") == card


@pytest.mark.parametrize(
    ("changes", "expected_count"),
    [({}, 1), ({"model": "dbnet, enhanced"}, 0), ({"reader": "pp-ocr"}, 0), ({"networks": []}, 0)],
)
def test_detector_scores_come_only_from_isolated_runs_of_its_weights(
    tmp_path, changes, expected_count
):
    run_directory = shutil.copytree(
        RESULTS_DIRECTORY / "runs/samples-line-test--dbnet", tmp_path / "run"
    )
    record = StoredRun.open(run_directory).record
    write_json(run_directory / RECORD_FILE, msgspec.structs.replace(record, **changes))
    assert len(find_model_records(CHECKPOINTS_DIRECTORY / "dbnet", [tmp_path])) == expected_count


@pytest.fixture
def model_directory(tmp_path):
    return shutil.copytree(CHECKPOINTS_DIRECTORY / "dbnet", tmp_path / "model")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_authored_sections_and_results_survive_republishing(tmp_path, model_directory, newline):
    authored_body = (
        "# Steles\n\n## Use\n\nOnly on rubbings.\n\n## Scores\n\nF1 is 90.\n\n## Credits\n\nAda\n"
    )
    authored_entry = {"name": "dbnet", "results": [{"dataset": {"name": "steles"}}]}
    front_matter = f"---\nmodel-index: [{authored_entry}]\n---\n"
    (model_directory / "README.md").write_text(front_matter + authored_body, newline=newline)
    first, second = tmp_path / "first", tmp_path / "second"
    build_model_repository(first, model_directory, "a/old", [RESULTS_DIRECTORY])
    metadata, body = read_card(first)
    assert body.lstrip().startswith(authored_body)
    assert len(metadata["model-index"]) == 2

    with (first / "README.md").open("a") as card_file:
        card_file.write("\n## Citation\n\nA paper.\n")
    build_model_repository(second, first, "a/new", [])
    metadata, body = read_card(second)
    assert metadata["model-index"] == [authored_entry]
    assert body.lstrip() == (
        f"{authored_body}\n## Citation\n\nA paper.\n\n## Use\n\n"
        "```sh\nestampage detect INPUT --out DIR --model a/new@main\n```\n\n"
        "## Scores\n\nNone has been measured.\n"
    )


@pytest.mark.parametrize("front_matter", ["license: [", "- item", "model-index: 1"])
def test_invalid_front_matter_is_reported(tmp_path, model_directory, front_matter):
    (model_directory / "README.md").write_text(f"---\n{front_matter}\n---\n# Title\n")
    with pytest.raises(EstampageError, match=r"README\.md"):
        build_model_repository(tmp_path / "built", model_directory, "a/b", [])


def test_dataset_ids_are_ascii_and_distinct(tmp_path, model_directory):
    files = ["steles/test.json", "stèles/test.json", "拓/本.json", "碑/本.json"]
    source_run = StoredRun.open(RESULTS_DIRECTORY / "runs/samples-line-test--dbnet")
    for index, file in enumerate(files):
        run_directory = shutil.copytree(source_run.directory, tmp_path / f"runs/{index}")
        dataset = msgspec.structs.replace(source_run.record.dataset, file=file)
        record = msgspec.structs.replace(source_run.record, dataset=dataset)
        write_json(run_directory / RECORD_FILE, record)
    build_model_repository(tmp_path / "built", model_directory, "a/b", [tmp_path / "runs"])
    results = read_card(tmp_path / "built")[0]["model-index"][0]["results"]
    dataset_ids = [result["dataset"]["type"] for result in results]
    assert len(set(dataset_ids)) == len(files)
    assert re.fullmatch(
        "steles-test steles-test-[0-9a-f]{8} [0-9a-f]{8} [0-9a-f]{8}", " ".join(dataset_ids)
    )
    assert results[1]["dataset"]["name"] == "stèles/test"
