"""Leaderboards of stored runs, and the papers' published figures."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import msgspec

from estampage.evaluation.runs.bootstrap import Estimate, sample_scene_metric, summarize_samples
from estampage.evaluation.runs.record import LOWER_IS_BETTER_METRICS, TEXT_METRICS, Metric
from estampage.evaluation.runs.store import StoredRun
from estampage.files import read_typed_file
from estampage.resources import RESULTS_DIRECTORY

PUBLISHED_RESULTS_PATH = RESULTS_DIRECTORY / "published.yaml"


type Rank = Literal["best", "tie"]


class Standing(NamedTuple):
    """A run's score on one scene. `rank` is None unless the run is best or ties with the best."""

    estimate: Estimate
    rank: Rank | None


class PublishedResult(msgspec.Struct, frozen=True):
    """Figures quoted from a paper, as display text. They were not measured with Estampage."""

    task: str
    model: str
    dataset: str = msgspec.field(name="data")
    figures: str


def select_leaderboard_runs(
    runs: Iterable[StoredRun], task: str, metric: Metric
) -> list[StoredRun]:
    """Select the runs that a leaderboard lists. Ablations are excluded.

    A reader does not change the detected regions. So for a detection metric, a run with a reader
    is excluded if the same model has a run without one on the same dataset.

    Args:
        runs: The candidates.
        task: A value of `RunRecord.task`.
        metric: The metric that a run must have.

    Returns:
        The selected runs, in the order of `runs`.
    """
    selected_runs = [
        run
        for run in runs
        if run.record.task == task
        and not run.record.ablation
        and run.record.get_overall_score(metric) is not None
    ]
    if metric in TEXT_METRICS:
        return selected_runs
    detection_only = {
        (run.record.dataset, run.record.model) for run in selected_runs if not run.record.reader
    }
    return [
        run
        for run in selected_runs
        if not run.record.reader or (run.record.dataset, run.record.model) not in detection_only
    ]


def rank_runs(runs: Sequence[StoredRun], metric: Metric, scene: str) -> dict[StoredRun, Standing]:
    """Rank runs on one scene of a dataset with a paired bootstrap.

    Args:
        runs: Runs on the same labels.
        metric: The metric to compare.
        scene: A scene, or `ALL_SCENES`.

    Returns:
        The standing of each run that has `metric` on `scene`. A run ties with the best one if
        the interval of their difference includes 0, or if it outscores a run that ties. Runs on
        different images, or on too few for an interval, are not ranked.
    """
    samples = {
        run: run_samples
        for run in runs
        if (run_samples := sample_scene_metric(run, metric, scene)) is not None
    }
    standings = {run: Standing(summarize_samples(samples[run]), None) for run in samples}
    image_sets = {frozenset(run.images.file.to_numpy()) for run in samples}
    has_intervals = all(standing.estimate.interval for standing in standings.values())
    if len(samples) < 2 or len(image_sets) > 1 or not has_intervals:
        return standings
    sign = 1 if metric in LOWER_IS_BETTER_METRICS else -1
    leaders = sorted(samples, key=lambda run: sign * samples[run][0])
    while summarize_samples(samples[leaders[-1]] - samples[leaders[0]]).excludes_zero:
        leaders.pop()
    rank: Rank = "best" if len(leaders) == 1 else "tie"
    return standings | {run: standings[run]._replace(rank=rank) for run in leaders}


def read_published_results(task: str) -> list[PublishedResult]:
    """Return the papers' figures for `task`, a value of `RunRecord.task`."""
    results = read_typed_file(PUBLISHED_RESULTS_PATH, list[PublishedResult])
    return [result for result in results if result.task == task]
