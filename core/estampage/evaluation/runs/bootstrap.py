"""Metrics on any subset of a stored run, with bootstrap confidence intervals, in percent.

The resampling unit is a group of images, or an image if there are few groups. In every array of
samples, index 0 is the metric on the original data and the rest are the bootstrap replicates.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from statistics import fmean, stdev

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from estampage.errors import EstampageError
from estampage.evaluation.runs.cases import IOU_THRESHOLD_BITS
from estampage.evaluation.runs.record import Metric
from estampage.evaluation.runs.store import StoredRun
from estampage.evaluation.scoring import ALL_SCENES
from estampage.metrics.average_precision import BoxMatches, compute_box_metrics
from estampage.metrics.detection import DetectionCounts
from estampage.metrics.text import TextCounts

RESAMPLE_COUNT = 400
MIN_GROUP_COUNT = 10  # with fewer groups, images are resampled instead
MIN_UNIT_COUNT = 5  # with fewer resampling units, there is no interval
SCORE_QUANTILE_COUNT = 16  # resampled AP ranks detections by these quantiles of their scores
SEED_NOISE_DEVIATIONS = 2  # standard deviations
MAX_CACHED_SAMPLES = 1024  # results of `sample_scene_metric`


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% confidence interval, which is None if there are too few images."""

    value: float
    interval: tuple[float, float] | None

    @property
    def excludes_zero(self) -> bool:
        """Whether there is an interval, and 0 is outside it."""
        return self.interval is not None and not self.interval[0] <= 0 <= self.interval[1]


@dataclass(frozen=True)
class Difference(Estimate):
    """A variant's metric minus its baseline's, in percentage points.

    Attributes:
        baseline_value: The baseline's metric, averaged over its runs.
        seed_noise: The difference that the training seed alone could cause. None with one seed.
    """

    baseline_value: float
    seed_noise: float | None

    @property
    def is_significant(self) -> bool:
        """Whether neither the sampling of images nor the seed explains the difference."""
        if self.interval is not None and not self.excludes_zero:
            return False
        return self.seed_noise is not None and abs(self.value) > self.seed_noise


def estimate_metrics(
    run: StoredRun, case_mask: pd.Series | None = None, metrics: Sequence[Metric] = ()
) -> dict[Metric, Estimate]:
    """Estimate metrics on a subset of a run's cases.

    Args:
        run: The stored run.
        case_mask: A boolean mask over `run.cases`. None selects all.
        metrics: The metrics to estimate. By default, all that the run was scored on.

    Returns:
        The estimates. Text metrics are present only if text was compared in the subset.
    """
    cases, image_indices = run.cases, np.arange(len(run.images))
    if case_mask is not None and not case_mask.all():
        cases = cases[case_mask]
        image_indices = np.unique(cases.image)
    samples = _sample_metrics(run, cases, image_indices, metrics or run.record.metrics)
    return {metric: summarize_samples(values) for metric, values in samples.items()}


@lru_cache(maxsize=MAX_CACHED_SAMPLES)
def sample_scene_metric(run: StoredRun, metric: Metric, scene: str = ALL_SCENES) -> NDArray | None:
    """Return the samples of `metric` on the images of `scene`, or None if it was not measured.

    The samples of runs on the same images are paired, whatever the order of the images.
    """
    is_in_scene = (run.images.scene == scene).to_numpy() | (scene == ALL_SCENES)
    cases = run.cases if scene == ALL_SCENES else run.cases[is_in_scene[run.cases.image]]
    return _sample_metrics(run, cases, np.flatnonzero(is_in_scene), [metric]).get(metric)


def summarize_samples(samples: NDArray) -> Estimate:
    """Return the value at index 0 of `samples`, with the percentile interval of the others."""
    if len(samples) == 1:
        return Estimate(float(samples[0]), None)
    lower_bound, upper_bound = np.percentile(samples[1:], (2.5, 97.5)).tolist()
    return Estimate(float(samples[0]), (lower_bound, upper_bound))


def estimate_difference(
    variant_runs: Sequence[StoredRun],
    baseline_runs: Sequence[StoredRun],
    seed_runs: Sequence[StoredRun],
    metric: Metric,
) -> Difference:
    """Estimate the difference between two means of runs with a paired bootstrap.

    Args:
        variant_runs: The runs of the variant.
        baseline_runs: The runs that it is compared with.
        seed_runs: Runs that differ only in their training seed, for the seed noise.
        metric: The metric to compare.

    Returns:
        The variant's mean minus the baseline's.

    Raises:
        EstampageError: The variant and the baseline were evaluated on different images.
    """
    if len({tuple(run.images.file) for run in (*variant_runs, *baseline_runs)}) > 1:
        raise EstampageError(
            f"{variant_runs[0].directory} and its baseline {baseline_runs[0].directory} "
            "were evaluated on different images"
        )
    variant_samples, baseline_samples, seed_samples = (
        np.array([sample_scene_metric(run, metric) for run in runs])
        for runs in (variant_runs, baseline_runs, seed_runs)
    )
    seed_noise = None
    if len(seed_runs) > 1:
        seed_deviation = stdev(float(samples[0]) for samples in seed_samples)
        standard_error_factor = (1 / len(variant_runs) + 1 / len(baseline_runs)) ** 0.5
        seed_noise = SEED_NOISE_DEVIATIONS * seed_deviation * standard_error_factor
    differences = np.mean(variant_samples, axis=0) - np.mean(baseline_samples, axis=0)
    estimate = summarize_samples(differences)
    baseline_value = fmean(samples[0] for samples in baseline_samples)
    return Difference(estimate.value, estimate.interval, baseline_value, seed_noise)


def _sample_metrics(
    run: StoredRun, cases: pd.DataFrame, image_indices: NDArray, metrics: Sequence[Metric]
) -> dict[Metric, NDArray]:
    """Return the samples of each of `metrics` that `cases`, on `image_indices`, can have."""
    image_units = _assign_resampling_units(run.images, image_indices)
    unit_count = int(image_units.max(initial=0)) + 1
    weights = _draw_resampling_weights(unit_count)
    case_units = image_units[cases.image]

    def sum_columns(*columns: pd.Series) -> NDArray:
        """Return each column's total in each sample: (columns, samples)."""
        unit_sums = [np.bincount(case_units, column.fillna(0), unit_count) for column in columns]
        return np.asarray(np.array(unit_sums, np.float32) @ weights.T, float)

    is_match = cases.is_detected & cases.has_label
    counts = DetectionCounts(*sum_columns(is_match, cases.has_label, cases.is_detected))
    samples: dict[Metric, NDArray] = {
        "precision": counts.precision,
        "recall": counts.recall,
        "f1": counts.f1,
    }
    if "ap" in metrics or "ap50" in metrics:
        meets_threshold = cases.score >= run.threshold
        samples |= _sample_average_precision(
            cases[meets_threshold], case_units[meets_threshold], weights, counts.ground_truth_count
        )
    if cases.is_compared.any():
        text_totals = sum_columns(
            cases.errors.where(cases.is_compared),
            cases.characters.where(cases.is_compared),
            cases.right.eq(True) & cases.is_compared,
            cases.is_compared,
        )
        text_counts = TextCounts(*text_totals)
        samples |= {"cer": text_counts.cer, "word_accuracy": text_counts.word_accuracy}
    if "rank" in cases and (is_ranked := cases["rank"].notna() & cases.is_compared).any():
        ranks = cases["rank"].where(is_ranked)
        top1_counts, top5_counts, ranked_counts = sum_columns(ranks <= 1, ranks <= 5, is_ranked)
        ranked_counts = ranked_counts.clip(1)
        samples |= {"top1": top1_counts / ranked_counts, "top5": top5_counts / ranked_counts}
    return {metric: 100 * samples[metric] for metric in metrics if metric in samples}


def _assign_resampling_units(images: pd.DataFrame, image_indices: NDArray) -> NDArray[np.intp]:
    """Return the unit index of each image. It is 0 for those not in `image_indices`."""
    unit_indices, unit_names = pd.factorize(images.group.array.take(image_indices), sort=True)
    if len(unit_names) < MIN_GROUP_COUNT:
        unit_indices, _ = pd.factorize(images.file.array.take(image_indices), sort=True)
    image_units = np.zeros(len(images), np.intp)
    image_units[image_indices] = unit_indices
    return image_units


def _sample_average_precision(
    cases: pd.DataFrame, case_units: NDArray, weights: NDArray, ground_truth_counts: NDArray
) -> dict[Metric, NDArray]:
    """Resample AP on score quantiles, for speed, and center the samples on the exact value."""
    ranking = np.lexsort((cases.region, cases.image, -cases.score))
    true_positives = _unpack_threshold_bits(cases.box_hits)[ranking]
    counted = _unpack_threshold_bits(cases.box_counted)[ranking]
    exact = compute_box_metrics(BoxMatches(true_positives, counted), ground_truth_counts[0])

    # Each (case, IoU threshold) falls into one bin of a (unit, quantile, IoU threshold) histogram.
    unit_count, threshold_count = weights.shape[1], len(IOU_THRESHOLD_BITS)
    bins_per_unit = SCORE_QUANTILE_COUNT * threshold_count
    quantiles = np.arange(len(ranking)) * SCORE_QUANTILE_COUNT // max(len(ranking), 1)
    first_bins = case_units[ranking] * bins_per_unit + quantiles * threshold_count
    bins = first_bins[:, None] + np.arange(threshold_count)

    def count_by_quantile(mask: NDArray) -> NDArray:
        """Return counts of shape (samples, quantiles, IoU thresholds)."""
        histogram = np.bincount(bins[mask], minlength=unit_count * bins_per_unit)
        sample_counts = weights @ histogram.astype(np.float32).reshape(unit_count, bins_per_unit)
        return sample_counts.reshape(-1, SCORE_QUANTILE_COUNT, threshold_count)

    binned_matches = BoxMatches(count_by_quantile(true_positives), count_by_quantile(counted))
    approximate = compute_box_metrics(binned_matches, ground_truth_counts)
    return {
        "ap": (approximate.ap - approximate.ap[0] + exact.ap).clip(0, 1),
        "ap50": (approximate.ap50 - approximate.ap50[0] + exact.ap50).clip(0, 1),
    }


def _unpack_threshold_bits(bit_masks: pd.Series) -> NDArray[np.bool_]:
    """Return a boolean array of shape (cases, IoU thresholds)."""
    return (bit_masks.to_numpy(int)[:, None] & IOU_THRESHOLD_BITS) > 0


@lru_cache(maxsize=16)
def _draw_resampling_weights(unit_count: int) -> NDArray[np.float32]:
    """Return each unit's multiplicity, (samples, units). The fixed seed pairs different runs."""
    resample_count = RESAMPLE_COUNT if unit_count >= MIN_UNIT_COUNT else 0
    resamples = np.random.default_rng(0).integers(unit_count, size=(resample_count, unit_count))
    multiplicities = [np.bincount(resample, minlength=unit_count) for resample in resamples]
    return np.array([np.ones(unit_count), *multiplicities], np.float32)
