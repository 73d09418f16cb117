"""Queries on a stored run's tables: filters, rankings, curves and dataset statistics."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd

from estampage.evaluation.failures import FAILURE_TYPES
from estampage.evaluation.runs.cases import SHAPE_CATEGORIES
from estampage.evaluation.runs.record import Metric
from estampage.evaluation.runs.store import StoredRun
from estampage.evaluation.scoring import ALL_SCENES
from estampage.metrics.detection import DetectionCounts
from estampage.metrics.text import TextCounts

BREAKDOWN_COLUMNS = ("scene", *SHAPE_CATEGORIES)
# These values appear in dashboard URLs.
FALSE_POSITIVES = "any wrong region"
FALSE_NEGATIVES = "any true region not found"
TEXT_ERRORS = "any wrong text"
FAILURE_GROUPS = FALSE_POSITIVES, FALSE_NEGATIVES, TEXT_ERRORS
FAILURE_GROUP_BY_METRIC: dict[Metric, str] = {  # the failures that worsen each metric
    "precision": FALSE_POSITIVES,
    "recall": FALSE_NEGATIVES,
}


def filter_cases(run: StoredRun, values: Mapping[str, str]) -> pd.Series:
    """Return a boolean mask of the cases that match `values` in each of `BREAKDOWN_COLUMNS`.

    Other keys of `values` are ignored.
    """
    case_mask = pd.Series(True, run.cases.index)
    for column in values.keys() & BREAKDOWN_COLUMNS:
        case_mask &= run.cases[column] == values[column]
    return case_mask


def list_failure_names(run: StoredRun) -> list[str]:
    """Return the failure types and groups that `run` can have, given what it was scored on."""
    names = [*FAILURE_TYPES, *FAILURE_GROUPS]
    if "cer" not in run.record.metrics:
        return [name for name in names if name not in ("misread", TEXT_ERRORS)]
    return names if "f1" in run.record.metrics else ["wrong direction", "misread", TEXT_ERRORS]


def select_failures(run: StoredRun, failure_name: str) -> pd.Series:
    """Select the cases of one failure type or failure group.

    Args:
        run: The stored run.
        failure_name: One of `FAILURE_TYPES` or `FAILURE_GROUPS`.

    Returns:
        A boolean mask over `run.cases`.
    """
    cases = run.cases
    if failure_name == FALSE_POSITIVES:
        return ~cases.has_label
    if failure_name == FALSE_NEGATIVES:
        return cases.has_label & ~cases.is_detected
    if failure_name == TEXT_ERRORS:
        return cases.is_compared & (cases.errors > 0)
    return cases.failure == failure_name


def select_correct_in_comparison(run: StoredRun, comparison_run: StoredRun) -> pd.Series:
    """Select the cases whose label another run was scored on, and got right.

    A label that `run` did not detect needs a detector's match. One that it misread needs text
    without errors. So a detector gets no credit for reading, and a reader none for detecting.

    Args:
        run: The run to select from.
        comparison_run: A run on the same labels, with its images in any order.

    Returns:
        A boolean mask over `run.cases`.
    """
    cases, comparison_cases = run.cases, comparison_run.cases
    image_indices = pd.Index(run.images.file).get_indexer(pd.Index(comparison_run.images.file))
    # One number per (image, label) pair is faster to look up than a MultiIndex.
    stride = max(cases.label.max(), comparison_cases.label.max()) + 1
    keys = cases.image * stride + cases.label
    comparison_keys = image_indices[comparison_cases.image] * stride + comparison_cases.label
    is_correct = comparison_cases.has_label & comparison_cases.failure.isna()
    is_found = comparison_cases.has_label & comparison_cases.is_detected
    is_found &= "f1" in comparison_run.record.metrics
    is_misread = select_failures(run, TEXT_ERRORS)
    return (
        (keys.isin(comparison_keys[is_found]) & ~cases.is_detected)
        | (keys.isin(comparison_keys[is_correct]) & cases.is_detected & ~is_misread)
        | (keys.isin(comparison_keys[is_correct & comparison_cases.is_compared]) & is_misread)
    )


def partition_cases(run: StoredRun, column: str) -> dict[str, pd.Series | None]:
    """Partition a run's cases by the values of a column.

    Args:
        run: The stored run.
        column: "scene", or a key of `SHAPE_CATEGORIES`.

    Returns:
        `ALL_SCENES` with None, for no mask; then, if the column has several values, each with its
        boolean mask over `run.cases`.
    """
    present_values = set(run.cases[column].unique())
    ordered_values = SHAPE_CATEGORIES.get(column) or sorted(present_values)
    case_masks: dict[str, pd.Series | None] = {ALL_SCENES: None}
    if len(present_values) > 1:
        for value in ordered_values:
            if value in present_values:
                case_masks[value] = run.cases[column] == value
    return case_masks


def rank_images_by_failures(run: StoredRun, case_mask: pd.Series) -> pd.DataFrame:
    """Rank the images that have failures, worst first.

    Args:
        run: The stored run. If it detects nothing, character errors are the primary sort key.
        case_mask: A boolean mask over `run.cases`.

    Returns:
        Rows of `run.images`, with their `failure_count` and character `error_count`.
    """
    failed_cases = run.cases[case_mask & run.cases.failure.notna()]
    counts = failed_cases.groupby("image").agg(
        failure_count=("failure", "size"), error_count=("errors", "sum")
    )
    sort_keys = ["failure_count", "error_count"]
    if "f1" not in run.record.metrics:
        sort_keys.reverse()
    return counts.sort_values(sort_keys, ascending=False, kind="stable").join(run.images)


def rank_pages_by_cer(run: StoredRun, case_mask: pd.Series) -> pd.DataFrame:
    """Rank the pages of a page-level run, highest CER first.

    Args:
        run: The stored run.
        case_mask: A boolean mask over `run.cases`.

    Returns:
        Rows of `run.images`, with their `errors`, `characters`, and `cer` in percent.
    """
    pages = run.cases[case_mask & run.cases.is_compared].set_index("image")
    counts = pages[["errors", "characters"]].astype(int)
    counts = counts.assign(cer=100 * TextCounts(counts.errors, counts.characters).cer)
    return counts.sort_values("cer", ascending=False, kind="stable").join(run.images)


def count_untranscribed_labels(cases: pd.DataFrame) -> int:
    """Count the matched labels in `cases`, rows of `StoredRun.cases`, whose text was not scored."""
    return int((cases.has_label & cases.is_detected & ~cases.is_compared).sum())


def compute_precision_recall_curve(cases: pd.DataFrame) -> pd.DataFrame:
    """Compute precision and recall with each distinct score as the threshold.

    Args:
        cases: Rows of `StoredRun.cases`.

    Returns:
        The columns `precision` and `recall`, in percent, indexed by descending score.
    """
    counts_by_score = cases[cases.has_prediction].groupby("score").has_label.agg(["sum", "size"])
    cumulative = counts_by_score[::-1].cumsum()
    counts = DetectionCounts(cumulative["sum"], int(cases.has_label.sum()), cumulative["size"])
    return 100 * pd.DataFrame({"precision": counts.precision, "recall": counts.recall})


def find_min_threshold(run: StoredRun) -> float:
    """Return a multiple of 0.01 that no stored region's score is below, nor the default."""
    return math.floor(100 * np.nanmin([run.record.threshold, run.cases.score.min()]) + 1e-6) / 100


def find_best_threshold(run: StoredRun) -> float:
    """Return the multiple of 0.01 at which `run` has its highest F1. Of ties, the lowest."""
    regions = run.cases[run.cases.has_prediction].sort_values("score")
    thresholds = np.arange(round(100 * find_min_threshold(run)), 101) / 100
    first_indices = np.searchsorted(regions.score, thresholds)
    cumulative_matches = np.append(0, regions.has_label.cumsum())
    counts = DetectionCounts(
        match_count=cumulative_matches[-1] - cumulative_matches[first_indices],
        ground_truth_count=run.cases.has_label.sum(),
        detection_count=len(regions) - first_indices,
    )
    return float(thresholds[counts.f1.argmax()])


def compute_dataset_statistics(run: StoredRun) -> pd.DataFrame:
    """Summarize the labels of a run's dataset.

    Args:
        run: The stored run.

    Returns:
        A row per scene with `image_count`, `group_count`, `label_count`, `mean_label_count` and
        `max_label_count` per image, and the fraction of labels in each orientation.
    """
    labels = run.cases[run.cases.has_label]
    images = run.images.assign(label_count=np.bincount(labels.image, minlength=len(run.images)))
    counts = images.groupby("scene").agg(
        image_count=("file", "size"),
        group_count=("group", "nunique"),
        label_count=("label_count", "sum"),
        mean_label_count=("label_count", "mean"),
        max_label_count=("label_count", "max"),
    )
    fractions = pd.crosstab(labels.scene.astype(str), labels.orientation, normalize="index")
    return counts.join(fractions.reindex(columns=SHAPE_CATEGORIES["orientation"])).fillna(0)
