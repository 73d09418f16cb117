import json
import shutil
from typing import get_args

import msgspec
import pytest
import torch

import estampage
from estampage.cli import main
from estampage.datasets.label_set import read_labels
from estampage.evaluation.scoring import evaluate_detector
from estampage.models.config import FamilyName
from estampage.models.families import get_family
from estampage.training.recipe import Recipe, ScheduleConfig
from estampage.training.state import TrainingState
from estampage.training.tasks import TRAINING_TASKS
from estampage.training.trainer import Trainer, train_model

SEGMENTATION_RECIPE_YAML = """
pretrained: false
model:
  name: bars
  family: segmentation
  network: {backbone: mobilenetv4_conv_small_035, deformable: false, widths: [16, 16, 16, 16],
            merge: cascade, head: subpixel, shrink_ratio: 0.6, predicts_margin: true}
  decoding: {side: 148, min_score: 0.5}
  loss: {binary: dice, binary_weight: 0.2, threshold_weight: 1}
data:
  - {labels: $DATA/labels.json, validation_share: 0.25, thickness: [22, 30]}
schedule: {steps: 150, batch_size: 4, crop: 96, side: 128, learning_rate: 1e-2,
           validations: 2, hold_back_until: 0.8}
"""
YOLO_RECIPE_YAML = """
pretrained: false
model:
  name: bars
  family: boxes
  network: {backbone: mobilenetv4_conv_small_035, widths: [16, 16, 16], head_widths: [16, 16]}
  decoding: {side: 148, min_score: 0.3, sc_score: {boost: 0.02}}
data: [{labels: $DATA/labels.json, thickness: [22, 30]}]
schedule: {steps: 150, batch_size: 4, crop: 128, side: 128, learning_rate: 1e-2, mosaic: 0.1}
"""
RESTORATION_RECIPE_YAML = """
model: {name: sharper, family: restoration, network: {width: 16, depth: 2}}
data: [{labels: $DATA/labels.json, thickness: [40, 60]}]
schedule: {steps: 150, crop: 64, side: 256, learning_rate: 1e-2}
"""


def parse_recipe(recipe_yaml):
    return msgspec.yaml.decode(recipe_yaml, type=Recipe, strict=False)


def make_recipe(**limits):
    schedule = ScheduleConfig(crop_size=96, validation_count=1, **limits)
    return msgspec.structs.replace(parse_recipe(SEGMENTATION_RECIPE_YAML), schedule=schedule)


def measure_f1(detector, labels_path):
    return evaluate_detector(detector, read_labels(labels_path))[0].detection_counts.f1


def test_every_family_has_training_task():
    assert set(TRAINING_TASKS) == set(get_args(FamilyName))


def test_segmentation_recipe_trains_accurate_detector(tmp_path, bars_labels_path):
    (tmp_path / "bars.yaml").write_text(SEGMENTATION_RECIPE_YAML)
    options = f"--data={bars_labels_path.parent}", f"--out={tmp_path}/run"
    assert main(["train", str(tmp_path / "bars.yaml"), *options]) == 0
    log = [json.loads(line) for line in (tmp_path / "run/log.jsonl").read_text().splitlines()]
    assert [entry["steps"] for entry in log if entry["f1"]] == [60, 120]
    assert log[-1]["steps"] == 150
    assert measure_f1(estampage.load(tmp_path / "run/model"), bars_labels_path) > 0.8


def test_yolo_recipe_trains_accurate_detector_with_centroid(tmp_path, bars_labels_path):
    recipe = parse_recipe(YOLO_RECIPE_YAML)
    detector = estampage.load(train_model(recipe, tmp_path, bars_labels_path.parent))
    assert measure_f1(detector, bars_labels_path) > 0.8
    assert len(detector.config.decoding.sc_score.centroid) == 128


def test_restoration_training_reduces_error(tmp_path, bars_labels_path):
    trainer = Trainer(parse_recipe(RESTORATION_RECIPE_YAML), tmp_path, bars_labels_path.parent)
    degraded, clean = next(trainer.iterate_batches(exclude_validation=True))
    initial_error = (trainer.state.ema_network(degraded) - clean).abs().mean()
    trainer.fit()
    assert (trainer.state.ema_network(degraded) - clean).abs().mean() < 0.9 * initial_error


def test_resumed_run_matches_uninterrupted_run(tmp_path, bars_labels_path, monkeypatch):
    recipe = make_recipe(max_steps=6)
    uninterrupted = Trainer(recipe, tmp_path / "uninterrupted", bars_labels_path.parent)
    monkeypatch.setattr("estampage.training.trainer.SAVE_INTERVAL_SECONDS", 0)
    save_state = uninterrupted.state.save

    def save_and_copy_third_step(*paths):
        save_state(*paths)
        if uninterrupted.state.step_count == 3:
            shutil.copytree(uninterrupted.run_directory, tmp_path / "interrupted")

    monkeypatch.setattr(uninterrupted.state, "save", save_and_copy_third_step)
    uninterrupted.fit()

    resumed = Trainer(recipe, tmp_path / "interrupted", bars_labels_path.parent)
    assert resumed.state.step_count == 3
    resumed.fit()
    torch.testing.assert_close(
        resumed.state.ema_network.state_dict(), uninterrupted.state.ema_network.state_dict()
    )


@pytest.mark.parametrize("optimizer", ["adamw", "muon"])
def test_infinite_gradient_leaves_parameters_unchanged(tmp_path, bars_labels_path, optimizer):
    recipe = make_recipe(max_steps=2, batch_size=2, optimizer=optimizer)
    trainer = Trainer(recipe, tmp_path, bars_labels_path.parent)
    parameters = list(trainer.state.network.parameters())
    expected_parameters = [parameter.detach().clone() for parameter in parameters]
    parameters[0].register_hook(lambda gradient: gradient + torch.inf)
    trainer.train_batch(*next(trainer.iterate_batches(exclude_validation=True)))
    torch.testing.assert_close(parameters, expected_parameters, rtol=0, atol=0)


def test_diverged_state_is_not_saved(tmp_path, bars_labels_path):
    trainer = Trainer(make_recipe(max_steps=1, batch_size=2), tmp_path, bars_labels_path.parent)
    next(trainer.state.network.parameters()).detach().fill_(torch.nan)
    with pytest.raises(estampage.EstampageError, match="not finite at step 1"):
        trainer.fit()
    assert not (tmp_path / "state.safetensors").exists()


def test_segmentation_step_reads_no_device_value():
    """A tensor on the meta device has no values, so any synchronization raises an error."""
    recipe = make_recipe(max_steps=1, optimizer="muon")
    family = get_family(recipe.model)
    state = TrainingState(family.build_network().to("meta"), recipe.schedule)
    images = torch.empty(2, 96, 96, 3, dtype=torch.uint8, device="meta")
    family.compute_loss(state.network, images, torch.empty(2, 5, 48, 48, device="meta")).backward()
    groups = state.optimizer.param_groups
    state.optimizer.param_groups = [group for group in groups if group["orthogonal"]]
    state.optimizer.found_inf = torch.empty((), device="meta")
    state.optimizer.step()
    state.update_ema()


def test_run_with_sample_buffer_finishes(tmp_path, bars_labels_path):
    recipe = make_recipe(max_steps=6, batch_size=2, buffer_size=3, validation_end_progress=0.5)
    trainer = Trainer(recipe, tmp_path, bars_labels_path.parent)
    trainer.fit()
    assert trainer.state.step_count == 6


def test_time_limit_ends_run(tmp_path, bars_labels_path):
    recipe = make_recipe(max_steps=10**6, max_minutes=0.01)
    trainer = Trainer(recipe, tmp_path, bars_labels_path.parent)
    trainer.fit()
    assert trainer.state.elapsed_seconds >= 0.6
    assert trainer.state.step_count < 10**6


def test_run_directory_with_other_content_is_rejected(tmp_path, bars_labels_path):
    (tmp_path / "notes.txt").touch()
    with pytest.raises(estampage.EstampageError, match="not an empty directory"):
        train_model(make_recipe(max_steps=1), tmp_path, bars_labels_path.parent)
    (tmp_path / "recipe.json").write_bytes(msgspec.json.encode(make_recipe(max_steps=2)))
    with pytest.raises(estampage.EstampageError, match="another recipe"):
        train_model(make_recipe(max_steps=1), tmp_path, bars_labels_path.parent)
