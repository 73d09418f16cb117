"""The lines whose correction helps fine-tuning most: those read with the least confidence."""

import heapq
from collections.abc import Iterator
from contextlib import suppress

import msgspec

from estampage.projects.project import Project
from estampage.projects.records import UnknownImageError
from estampage.text import contains_chinese

MIN_TEXT_LENGTH = 5  # characters; a shorter doubtful region is often a stain or a fragment


class SuggestedLine(msgspec.Struct, frozen=True, rename="camel"):
    """A line that nobody has accepted, at `region_index` of its image's current regions."""

    image_id: str
    image_name: str
    region_index: int
    text: str
    confidence: float


def suggest_lines(project: Project, limit: int) -> list[SuggestedLine]:
    """Return up to `limit` unaccepted lines or words of `project`, the least confident first.

    Chinese lines are omitted, since correcting them in page order trains a model at least as well.
    """
    return heapq.nsmallest(limit, _iterate_lines(project), key=lambda line: line.confidence)


def _iterate_lines(project: Project) -> Iterator[SuggestedLine]:
    for image in project.list_images():
        stored = None
        with suppress(UnknownImageError):  # another process removed it after the listing
            stored = None if image.status == "checked" else project.get_stored_result(image.id)
        if stored is None:
            continue
        accepted_indices = set(stored.accepted)
        for index, region in enumerate(stored.result.regions):
            text, confidence = region.text or "", region.confidence
            is_unverified = index not in accepted_indices and confidence is not None
            if is_unverified and len(text) >= MIN_TEXT_LENGTH and not contains_chinese(text):
                yield SuggestedLine(image.id, image.name, index, text, confidence or 0)
