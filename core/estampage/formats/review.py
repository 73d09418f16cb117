"""The review state of results, which exports report and reopened files restore."""

from collections.abc import Collection, Sequence

from estampage.results import REVIEW_STATUSES, Region, Result, ReviewStatus


def compute_confidence(regions: Sequence[Region], accepted: Collection[int] = ()) -> float | None:
    """Return the mean confidence per character, or None if `regions` have no text.

    A region has confidence 1 if its index is in `accepted`, or if it has text but no confidence,
    which means that a person typed it.
    """
    accepted_indices = set(accepted)
    character_count, confidence_sum = 0, 0.0
    for index, region in enumerate(regions):
        confidence = None if index in accepted_indices else region.confidence
        character_count += len(region.text or "")
        confidence_sum += len(region.text or "") * (1.0 if confidence is None else confidence)
    return confidence_sum / character_count if character_count else None


def combine_statuses(results: Sequence[Result]) -> ReviewStatus:
    """Return the status that all `results` have, or else "in-progress". None counts as "new"."""
    statuses: set[ReviewStatus] = {result.status or "new" for result in results}
    return statuses.pop() if len(statuses) == 1 else "in-progress"


def parse_status(value: object) -> ReviewStatus | None:
    """Return `value` if it is a review status, or else None."""
    return next((status for status in REVIEW_STATUSES if status == value), None)


def get_accepted_regions(result: Result) -> set[Region]:
    """Return the regions at `result.accepted_indices`."""
    indices = set(result.accepted_indices)
    return {region for index, region in enumerate(result.regions) if index in indices}
