import pytest

from estampage.cli import main
from estampage.evaluation.runs.store import StoredRun, find_runs
from estampage.evaluation.runs.studies import compare_ablations
from estampage.models.families import build_network
from estampage.training.ablation import read_study

STUDY_YAML = """
title: Bars
metric: f1
seeds: 2
recipe:
  pretrained: false
  model:
    name: bars
    family: segmentation
    network: {backbone: mobilenetv4_conv_small_035, deformable: false, widths: [16, 16, 16, 16]}
    decoding: {side: 148}
  data: [{labels: $DATA/labels.json, validation_share: 0.25}]
  schedule: {steps: 2, crop: 64, validations: 1}
changes:
  plain:
    title: Plain
    claimed: {$DATA/labels.json: 1.7}
    set: {model: {network: {text_region_focus: false}}}
  strict: {title: Strict, against: plain, set: {model: {decoding: {min_score: 0.9}}}}
"""


@pytest.fixture
def run_study(tmp_path, bars_labels_path):
    def run_ablate_command(study_yaml):
        (tmp_path / "bars.yaml").write_text(study_yaml)
        options = (
            f"--data={bars_labels_path.parent}",
            f"--store={tmp_path}/stored",
            f"--out={tmp_path}/trained",
        )
        return main(["ablate", str(tmp_path / "bars.yaml"), *options])

    return run_ablate_command


def test_study_is_trained_and_stored_only_once(run_study, tmp_path):
    assert run_study(STUDY_YAML) == 0
    runs = [StoredRun.open(directory) for directory in find_runs(tmp_path / "stored")]
    plain, strict = compare_ablations(runs)
    plain_network = plain.runs[0].record.networks[0]
    assert [len(run.images) for run in runs] == [2] * 4
    assert strict.runs[0].threshold == 0.9
    assert plain.ablation.claimed_difference == 1.7
    assert strict.runs[0].record.networks[0].sha256 == plain_network.sha256
    assert plain_network.parameter_count < plain.baseline_runs[0].record.networks[0].parameter_count
    assert plain_network.training_log[-1].steps == 2
    modification_times = [run.directory.stat().st_mtime_ns for run in runs]
    assert run_study(STUDY_YAML) == 0
    assert [run.directory.stat().st_mtime_ns for run in runs] == modification_times


@pytest.mark.parametrize(
    ("valid_text", "invalid_text", "expected_message"),
    [
        ("text_region_focus", "focus", "plain: Object contains unknown field `focus`"),
        ("against: plain", "against: later", "`against` is 'later'; expected an earlier variant"),
        ("strict:", "seed-9:", "the variant name 'seed-9' is reserved"),
        (", validation_share: 0.25", "", "has no validation split"),
        ("steps: 2", "minutes: 2", "gives a slower variant fewer steps"),
        ("json: 1.7", "xml: 1.7", "`claimed` names '$DATA/labels.xml'"),
    ],
)
def test_invalid_study_is_reported_before_training(
    run_study, tmp_path, capsys, valid_text, invalid_text, expected_message
):
    assert run_study(STUDY_YAML.replace(valid_text, invalid_text)) == 1
    assert expected_message in capsys.readouterr().err
    assert not (tmp_path / "trained").exists()


@pytest.mark.parametrize("study_name", ["dra-net", "yolo-acd", "manuscripts", "poster"])
def test_committed_study_gives_trials_equal_budgets(repository_root, study_name):
    study, trials = read_study(repository_root / f"training/ablations/{study_name}.yaml")
    assert study.seed_count == 3
    for trial in trials:
        assert trial.recipe.schedule == study.recipe.schedule
    assert study.recipe.schedule.max_steps * study.recipe.schedule.batch_size >= 15_000
    assert build_network(trials[-1].recipe.model)
