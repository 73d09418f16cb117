"""Files written by version 0.4.1: a run interrupted after 3 of 6 steps, and a reader's recipe."""

import json
import shutil

import msgspec
import pytest
import safetensors.torch
import torch

from estampage.cli import main
from estampage.models.families import build_network
from estampage.training.recipe import read_recipe
from estampage.training.state import TrainingState


@pytest.fixture
def fixture_directory(repository_root):
    return repository_root / "tests/fixtures/0.4.1/training"


def select_stored_keys(value, stored_value):
    """Return `value` without the keys that `stored_value` lacks, at any depth."""
    if isinstance(stored_value, dict):
        return {key: select_stored_keys(value[key], item) for key, item in stored_value.items()}
    if isinstance(stored_value, list):
        return [select_stored_keys(*pair) for pair in zip(value, stored_value, strict=True)]
    return value


@pytest.mark.parametrize("file_name", ["run/recipe.json", "reader-recipe.json"])
def test_stored_recipe_keeps_every_key_and_value(fixture_directory, file_name):
    path = fixture_directory / file_name
    expected = json.loads(path.read_bytes())
    encoded = json.loads(msgspec.json.encode(read_recipe(path)))
    assert select_stored_keys(encoded, expected) == expected


def test_stored_recipe_keys_map_to_renamed_fields(fixture_directory):
    recipe = read_recipe(fixture_directory / "reader-recipe.json")
    labels, backgrounds, lettering = recipe.sources
    assert recipe.initial_model == "attention-reader-chinese"
    assert labels.labels_path == "$DATA/labels.json"
    assert (labels.validation_fraction, labels.rearrange_probability) == (0.25, 0.3)
    assert (labels.thickness_range, labels.max_rotation_degrees) == ((14, 40), 7)
    assert backgrounds.background_directory == "$DATA/walls"
    synthetic_lines = lettering.synthetic_lines
    assert (synthetic_lines.font_directory, synthetic_lines.corpus_path) == ("fonts", "corpus.txt")
    assert synthetic_lines.background_directory == "$DATA/stones"
    schedule = recipe.schedule
    assert (schedule.max_steps, schedule.max_minutes) == (100, 5)
    assert (schedule.crop_size, schedule.full_image_size) == (256, 640)
    assert (schedule.mosaic_probability, schedule.column_fraction) == (0.1, 0.6)
    assert (schedule.warmup_fraction, schedule.validation_end_progress) == (0.05, 0.9)
    assert schedule.validation_count == 3


def test_stored_state_keeps_every_tensor(fixture_directory, tmp_path):
    recipe = read_recipe(fixture_directory / "run/recipe.json")
    state = TrainingState(build_network(recipe.model), recipe.schedule)
    state.restore(fixture_directory / "run/state.safetensors")
    assert state.step_count == 3
    state.save(tmp_path / "state.safetensors")
    torch.testing.assert_close(
        safetensors.torch.load_file(tmp_path / "state.safetensors"),
        safetensors.torch.load_file(fixture_directory / "run/state.safetensors"),
        rtol=0,
        atol=0,
    )


def test_stored_run_resumes_and_exports_model(fixture_directory, bars_labels_path, tmp_path):
    run_directory = shutil.copytree(fixture_directory / "run", tmp_path / "run")
    options = f"--data={bars_labels_path.parent}", f"--out={run_directory}"
    assert main(["train", str(run_directory / "recipe.json"), *options]) == 0
    log_lines = (run_directory / "model/log.jsonl").read_text().splitlines()
    assert [json.loads(line)["steps"] for line in log_lines] == [3, 6]
    assert (run_directory / "model/model.onnx").is_file()
