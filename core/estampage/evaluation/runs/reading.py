"""Analysis of a stored run's recognition errors: worst lines, confusions and confidence."""

from functools import lru_cache

import numpy as np
import pandas as pd

from estampage.evaluation.runs.image_cases import get_compared_truth
from estampage.evaluation.runs.label_lookup import DatasetLabels
from estampage.evaluation.runs.store import StoredRun
from estampage.metrics.text_alignment import align_text
from estampage.results import UNREADABLE

CONFIDENCE_CUTOFFS = np.arange(101) / 100


def rank_misread_lines(run: StoredRun, case_mask: pd.Series) -> pd.DataFrame:
    """Return the rows of `run.cases` in `case_mask` that have character errors, most first."""
    cases = run.cases[case_mask & run.cases.is_compared & (run.cases.errors > 0)]
    return cases.sort_values(["errors", "characters"], ascending=[False, True], kind="stable")


@lru_cache(maxsize=16)
def list_character_errors(run: StoredRun, labels: DatasetLabels) -> pd.DataFrame:
    """List the character errors on the lines whose label is available and unedited.

    A line that the reader marked as unreadable confuses no characters, so it is left out.

    Args:
        run: A run with recognized regions.
        labels: Its dataset. A run stores no ground truth, so the errors are computed from this.

    Returns:
        A row per error, with `case`, an index of `run.cases`, and the `confusion` and `edit_type`
        of its `Edit`.
    """
    lines = rank_misread_lines(run, run.cases.is_compared)
    image_files = run.images.file.to_numpy()[lines.image]
    predictions = run.get_predictions(lines.index.to_numpy())
    rows = []
    for case_index, image_file, label_index, error_count, prediction in zip(
        lines.index, image_files, lines.label, lines.errors, predictions, strict=True
    ):
        label_texts = labels.texts.get(image_file, ())
        if label_index < len(label_texts) and prediction["text"] != UNREADABLE:
            truth = get_compared_truth(label_texts[int(label_index)], prediction["text"]) or ""
            edits = align_text(truth, prediction["text"]).edits
            if len(edits) == error_count:
                rows += [(case_index, edit.confusion, edit.edit_type) for edit in edits]
    return pd.DataFrame(rows, columns=["case", "confusion", "edit_type"])


def rank_confusions(character_errors: pd.DataFrame) -> pd.DataFrame:
    """Return the `error_count` and `line_count` of each confusion, most frequent first.

    Args:
        character_errors: Rows of `list_character_errors`.
    """
    counts = character_errors.groupby("confusion").agg(
        error_count=("case", "size"), line_count=("case", "nunique")
    )
    return counts.sort_values("error_count", ascending=False, kind="stable")


def compute_confidence_curve(cases: pd.DataFrame) -> pd.DataFrame:
    """Compute the CER of the lines that each confidence cutoff accepts.

    Args:
        cases: Rows of `StoredRun.cases`. Those with compared text and a confidence are used.

    Returns:
        `line_count`, and `line_percent` and `cer` in percent, for the lines with a confidence from
        each of `CONFIDENCE_CUTOFFS`, which is the index. A cutoff that accepts none is omitted.
    """
    lines = cases[cases.is_compared & cases.confidence.notna()].sort_values("confidence")
    first_indices = np.searchsorted(lines.confidence, CONFIDENCE_CUTOFFS)
    accepts_lines = first_indices < len(lines)
    first_indices = first_indices[accepts_lines]
    totals = lines[["errors", "characters"]][::-1].cumsum()[::-1].to_numpy()[first_indices]
    line_counts = len(lines) - first_indices
    columns = {
        "line_count": line_counts,
        "line_percent": 100 * line_counts / max(len(lines), 1),
        "cer": 100 * totals[:, 0] / totals[:, 1].clip(1),
    }
    return pd.DataFrame(columns, index=CONFIDENCE_CUTOFFS[accepts_lines])
