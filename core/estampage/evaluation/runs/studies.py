"""Analysis of ablation studies: each variant's stored runs against its baseline's."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from estampage.evaluation.runs.bootstrap import Difference, estimate_difference
from estampage.evaluation.runs.queries import find_best_threshold, find_min_threshold
from estampage.evaluation.runs.record import (
    LOWER_IS_BETTER_METRICS,
    REFERENCE_VARIANT,
    AblationInfo,
    Metric,
)
from estampage.evaluation.runs.store import StoredRun, apply_threshold

MAX_CACHED_RUNS = 128


@dataclass(frozen=True)
class AblationResult:
    """A variant's difference from its baseline, with their runs at the compared thresholds."""

    ablation: AblationInfo
    runs: list[StoredRun]
    baseline_runs: list[StoredRun]
    difference: Difference

    @property
    def verdict(self) -> str:
        """The conclusion, as display text."""
        if self.difference.seed_noise is None:
            return "No seeds to judge by"
        if not self.difference.is_significant:
            return "Within noise"
        if self.ablation.metric in LOWER_IS_BETTER_METRICS:
            return "Better" if self.difference.value < 0 else "Worse"
        return "Better" if self.difference.value > 0 else "Worse"


def compare_ablations(runs: Iterable[StoredRun]) -> list[AblationResult]:
    """Compare each variant of a study with its baseline.

    A change to a network shifts its scores, so each run is taken at its own best threshold. The
    exception is a variant that sets another threshold than its baseline's.

    Args:
        runs: The runs of one study on one dataset.

    Returns:
        A result for each variant whose baseline is in `runs`, in the study's order.

    Raises:
        EstampageError: A variant and its baseline were evaluated on different images.
    """
    ablations = {run: run.record.ablation for run in runs if run.record.ablation}
    runs_by_variant = defaultdict(list)
    for run in sorted(ablations, key=lambda run: ablations[run].index):
        runs_by_variant[ablations[run].variant].append(run)
    results = []
    for variant_runs in runs_by_variant.values():
        ablation = ablations[variant_runs[0]]
        if ablation.baseline is None or ablation.baseline not in runs_by_variant:
            continue
        baseline_runs = runs_by_variant[ablation.baseline]
        seed_runs = runs_by_variant.get(REFERENCE_VARIANT, [])
        if variant_runs[0].threshold == baseline_runs[0].threshold:
            variant_runs, baseline_runs, seed_runs = (
                [apply_best_threshold(run, ablation.metric) for run in group]
                for group in (variant_runs, baseline_runs, seed_runs)
            )
        difference = estimate_difference(variant_runs, baseline_runs, seed_runs, ablation.metric)
        results.append(AblationResult(ablation, variant_runs, baseline_runs, difference))
    return results


@lru_cache(maxsize=MAX_CACHED_RUNS)
def apply_best_threshold(run: StoredRun, metric: Metric) -> StoredRun:
    """Return `run` with all of its regions for AP, and otherwise at its highest F1."""
    find_threshold = find_min_threshold if metric in ("ap", "ap50") else find_best_threshold
    return apply_threshold(run, find_threshold(run))
