"""Training and evaluation of one trial of an ablation study."""

from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from estampage.datasets.label_set import LabelSet
from estampage.evaluation.report import ScoreRow
from estampage.evaluation.runner import EvaluationJob, describe_dataset
from estampage.evaluation.runs.provenance import describe_hardware, describe_network
from estampage.evaluation.runs.record import RunRecord
from estampage.evaluation.runs.store import StoredRun, get_run_name
from estampage.inference.detector import Detector
from estampage.inference.runtimes.torch import TorchRuntime
from estampage.training.ablation import StudyConfig, Trial
from estampage.training.recipe import SourceConfig
from estampage.training.sources import resolve_data_path
from estampage.training.tasks import create_training_task
from estampage.training.trainer import STATE_FILE, Trainer


@dataclass(frozen=True)
class _PlannedEvaluation:
    """The evaluation of a trial on the validation split of one source."""

    source_config: SourceConfig
    label_set: LabelSet
    record: RunRecord


def run_trial(
    study: StudyConfig,
    trial: Trial,
    *,
    data_directory: Path,
    training_directory: Path,
    store_directory: Path,
    overwrite: bool,
) -> list[ScoreRow]:
    """Train a trial and store an evaluation run for each of its validation splits.

    Args:
        study: The study that `trial` belongs to.
        trial: The trial to run.
        data_directory: The directory that `$DATA` stands for in the recipe.
        training_directory: The parent of the study's training runs, which resume if they exist.
        store_directory: The parent of the stored evaluation runs.
        overwrite: Whether to repeat evaluations that are already stored.

    Returns:
        One row of overall scores per validation split.
    """
    evaluations = {
        store_directory / get_run_name(evaluation.record): evaluation
        for evaluation in _plan_evaluations(study, trial, data_directory)
    }
    pending_evaluations = {
        run_directory: evaluation
        for run_directory, evaluation in evaluations.items()
        if overwrite or not run_directory.exists()
    }
    if pending_evaluations:
        _train_and_evaluate(trial, pending_evaluations, data_directory, training_directory)
    return [StoredRun.open(run_directory).record.scores[0] for run_directory in evaluations]


def _plan_evaluations(
    study: StudyConfig, trial: Trial, data_directory: Path
) -> list[_PlannedEvaluation]:
    config = trial.recipe.model
    assert config.is_detector
    evaluations = []
    for source_config in trial.recipe.sources:
        if not (source_config.labels_path and source_config.has_validation_split):
            continue
        labels_path = resolve_data_path(source_config.labels_path, data_directory)
        label_set = LabelSet(labels_path, source_config.label_format)
        dataset = describe_dataset(
            label_set,
            config.level,
            is_model_labeled=source_config.labels_path in study.model_labeled_paths,
            is_validation_split=True,
        )
        model_name = f"{trial.ablation.study}-{trial.name}"
        variant = study.variants.get(trial.name)
        claim = variant.get_claimed_difference(source_config.labels_path) if variant else None
        ablation = replace(trial.ablation, claimed_difference=claim)
        record = RunRecord(model=model_name, dataset=dataset, ablation=ablation)
        evaluations.append(_PlannedEvaluation(source_config, label_set, record))
    return evaluations


def _train_and_evaluate(
    trial: Trial,
    evaluations: dict[Path, _PlannedEvaluation],
    data_directory: Path,
    training_directory: Path,
) -> None:
    weights_trial = trial.weights_trial or trial
    trainer = Trainer(weights_trial.recipe, training_directory / weights_trial.name, data_directory)
    trainer.fit()
    config = create_training_task(trial.recipe.model, trainer.sources).fit_config()
    assert config.is_detector
    device = trainer.accelerator.device.type
    detector = Detector(config, TorchRuntime(trainer.state.ema_network, device))
    network_info = describe_network(config, trainer.run_directory / STATE_FILE)
    for run_directory, evaluation in evaluations.items():
        source = next(
            source for source in trainer.sources if source.config == evaluation.source_config
        )
        record = replace(
            evaluation.record, networks=[network_info], hardware=describe_hardware(device)
        )
        job = EvaluationJob(evaluation.label_set, source.validation_images, detector, record)
        job.evaluate(run_directory)
