"""The cases of one image, joined with their labels, with everything that is needed to draw them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from estampage.annotations import Label
from estampage.evaluation.failures import FailureType
from estampage.evaluation.runs.cases import categorize_shape
from estampage.evaluation.runs.label_lookup import DatasetLabels
from estampage.evaluation.runs.record import PAGES_TASK
from estampage.evaluation.runs.store import StoredRun
from estampage.gardiner import get_gardiner_code, get_hieroglyph
from estampage.geometry import Polygon
from estampage.metrics.detection import match_detections
from estampage.metrics.text import compare_page_text, compare_text
from estampage.metrics.text_alignment import split_page_truth
from estampage.results import UNREADABLE, Direction


@dataclass(frozen=True, eq=False)
class Case:
    """A label, a predicted region or a matched pair.

    Attributes:
        failure: The failure type, or None if there is no failure.
        label_index: The label's index in its image, if the case has a label.
        region_index: The region's index in the result, if the case has a detected region.
        label: The ground truth, if the labels are available and still contain it.
        truth: The label's text or, in a page-level run, the part of the page's text that aligns.
        polygon: The region's polygon. None without a region, or if it is the label's polygon.
        score: The region's detection score.
        direction: The region's reading direction.
        text: The region's recognized text.
        confidence: The recognition confidence.
        error_count: The character errors that count toward the CER. None if none was compared.
        is_label_edited: Whether the label on disk differs from the one that was evaluated.
    """

    failure: FailureType | None
    label_index: int | None = None
    region_index: int | None = None
    label: Label | None = None
    truth: str | None = None
    polygon: Polygon | None = None
    score: float | None = None
    direction: Direction | None = None
    text: str | None = None
    confidence: float | None = None
    error_count: int | None = None
    is_label_edited: bool = False

    @property
    def visible_polygon(self) -> Polygon | None:
        """The region's polygon, or else the label's."""
        return self.label.polygon if self.polygon is None and self.label else self.polygon


def list_image_cases(run: StoredRun, image_file: str, labels: DatasetLabels | None) -> list[Case]:
    """List the cases of one image, at the run's threshold.

    Args:
        run: The stored run.
        image_file: A value of `run.images.file`.
        labels: The run's dataset. If it is None or lacks the image, no case has a label.

    Returns:
        The cases with a label or a detected region. For a page-level run: the predicted lines and
        the missed lines, in order.

    Raises:
        EstampageError: The image is unreadable, or inconsistent with its labels.
    """
    image_indices = np.flatnonzero(run.images.file == image_file)
    row_indices = np.flatnonzero(np.isin(run.cases.image, image_indices))
    rows = run.cases.iloc[row_indices].to_dict("records")
    cases = [
        (_build_case(row | prediction), row)
        for row, prediction in zip(rows, run.get_predictions(row_indices), strict=True)
        if row["is_detected"] or row["has_label"]
    ]
    image = labels.load_image_labels(image_file) if labels else None
    if run.record.task == PAGES_TASK:
        lines = [case for case, _ in cases if case.label_index is None]
        return list(_split_page(lines, image.labels[0].text or "")) if image else lines
    if not (labels and image):
        return [case for case, _ in cases]
    label_indices = [index for index, label in enumerate(image.labels) if not label.ignored]
    is_renumbered = label_indices != [case.label_index for case, row in cases if row["has_label"]]
    return [
        _attach_edited_label(case, row, image.labels, is_renumbered=is_renumbered)
        if labels.is_edited
        else _attach_label(case, image.labels)
        for case, row in cases
    ]


def get_compared_truth(label_text: str | None, prediction: str | None) -> str | None:
    """Return `label_text`; for a Gardiner code, its hieroglyph if `prediction` is one."""
    if label_text and get_gardiner_code(prediction):
        return get_hieroglyph(label_text) or label_text
    return label_text


def _build_case(row: dict[Any, Any]) -> Case:
    case = Case(
        failure=None if pd.isna(row["failure"]) else row["failure"],
        label_index=int(row["label"]) if row["has_label"] else None,
    )
    if not row["is_detected"]:
        return case
    return replace(
        case,
        region_index=int(row["region"]),
        polygon=np.array(row["polygon"], np.float32).reshape(-1, 2) if row["polygon"] else None,
        score=row["score"],
        direction=row["direction"],
        text=row["text"],
        confidence=None if pd.isna(row["confidence"]) else row["confidence"],
        error_count=int(row["errors"]) if row["is_compared"] else None,
    )


def _attach_label(case: Case, labels: Sequence[Label]) -> Case:
    if case.label_index is None or case.label_index >= len(labels):
        return case
    label = labels[case.label_index]
    return replace(case, label=label, truth=get_compared_truth(label.text, case.text))


def _attach_edited_label(
    case: Case, row: dict[Any, Any], labels: Sequence[Label], *, is_renumbered: bool
) -> Case:
    """Attach the label at the case's index, unless the stored row shows that it is another one."""
    if case.label_index is None:
        return case
    labeled_case = _attach_label(case, labels)
    label = labeled_case.label
    if label is None or not _has_stored_geometry(label, case, row):
        return replace(case, is_label_edited=True)
    if case.error_count is None:
        return labeled_case
    counts = compare_text(labeled_case.truth or "", case.text or "")
    if (counts.error_count, counts.character_count) == (row["errors"], row["characters"]):
        return labeled_case
    is_unverifiable = is_renumbered and case.polygon is None
    return replace(case if is_unverifiable else labeled_case, is_label_edited=True)


def _has_stored_geometry(label: Label, case: Case, row: dict[Any, Any]) -> bool:
    if case.polygon is not None:
        return bool(match_detections([label], [case.polygon]).pairs)
    return not label.ignored and categorize_shape(label.polygon).items() <= row.items()


def _split_page(lines: Sequence[Case], page_truth: str) -> Iterator[Case]:
    """Give each predicted line its part of `page_truth`, and add a case for each missed line."""
    for line_index, truth in split_page_truth(page_truth, [line.text or "" for line in lines]):
        case = Case("missed") if line_index is None else lines[line_index]
        error_count = compare_page_text(truth, case.text or "").error_count
        failure = case.failure
        if case.text == UNREADABLE:  # it has no letters, so its errors are those of missed lines
            failure = "misread"
        elif error_count and not failure:
            failure = "misread" if truth else "false alarm"
        yield replace(case, failure=failure, truth=truth, error_count=error_count)
