"""Evaluation reports: a text table for the terminal, and a JSON file."""

from collections.abc import Sequence
from pathlib import Path
from typing import SupportsFloat

import msgspec
from tabulate import tabulate

from estampage.evaluation.scoring import SceneMetrics
from estampage.files import write_json


class ScoreRow(msgspec.Struct, frozen=True, omit_defaults=True):
    """The metrics of one model on one scene of a dataset. Every float is in percent.

    The fields from `reader` on are None unless text was compared. `character_count` is the
    denominator of `cer`. `top1` and `top5` are accuracies on single characters.
    """

    dataset: str = msgspec.field(name="data")
    model: str
    scene: str
    precision: float
    recall: float
    f1: float
    ap: float
    ap50: float
    ar: float
    match_count: int = msgspec.field(name="matches")
    ground_truth_count: int = msgspec.field(name="truths")
    detection_count: int = msgspec.field(name="detections")
    order_accuracy: float | None = msgspec.field(default=None, name="order")
    reader: str | None = None
    cer: float | None = None
    word_accuracy: float | None = None
    end_to_end_f1: float | None = None
    character_count: int | None = msgspec.field(default=None, name="characters")
    top1: float | None = None
    top5: float | None = None


class PageScoreRow(msgspec.Struct, frozen=True):
    """One model's page-level CER on one dataset, in percent of `character_count`."""

    dataset: str = msgspec.field(name="data")
    model: str
    reader: str
    page_count: int = msgspec.field(name="pages")
    character_count: int = msgspec.field(name="characters")
    page_cer: float


def build_score_row(dataset_name: str, model_name: str, metrics: SceneMetrics) -> ScoreRow:
    """Summarize the metrics of one scene.

    Args:
        dataset_name: The dataset's display name.
        model_name: The model's display name.
        metrics: The scene's metrics.

    Returns:
        A row with percentages rounded to one decimal.
    """
    counts, text_counts = metrics.detection_counts, metrics.text_counts
    row = ScoreRow(
        dataset=dataset_name,
        model=model_name,
        scene=metrics.scene,
        precision=_to_percent(counts.precision),
        recall=_to_percent(counts.recall),
        f1=_to_percent(counts.f1),
        ap=_to_percent(metrics.box_metrics.ap),
        ap50=_to_percent(metrics.box_metrics.ap50),
        ar=_to_percent(metrics.box_metrics.ar),
        match_count=counts.match_count,
        ground_truth_count=counts.ground_truth_count,
        detection_count=counts.detection_count,
        order_accuracy=_to_optional_percent(metrics.order_accuracy),
    )
    if not text_counts.region_count:
        return row
    return msgspec.structs.replace(
        row,
        reader=metrics.evaluations[0].result.reader,
        cer=_to_percent(text_counts.cer),
        word_accuracy=_to_percent(text_counts.word_accuracy),
        end_to_end_f1=_to_percent(metrics.end_to_end_counts.f1),
        character_count=text_counts.character_count,
        top1=_to_optional_percent(metrics.compute_top_k_accuracy(1)),
        top5=_to_optional_percent(metrics.compute_top_k_accuracy(5)),
    )


def format_table(rows: Sequence[msgspec.Struct], row_type: type[msgspec.Struct] = ScoreRow) -> str:
    """Format rows as a plain text table whose header has the keys of the JSON report.

    Args:
        rows: The rows, in display order.
        row_type: The class of the rows, whose fields are the columns.

    Returns:
        The table, without the optional columns that are None in every row.
    """
    fields = [
        field
        for field in msgspec.structs.fields(row_type)
        if field.required or any(getattr(row, field.name) is not None for row in rows)
    ]
    header = [field.encode_name for field in fields]
    body = [[getattr(row, field.name) for field in fields] for row in rows]
    return tabulate(
        [header, *body],  # `headers=` would widen each column by two characters
        tablefmt="plain",
        colalign=["left" if field.type is str else "right" for field in fields],
        missingval="-",
        disable_numparse=True,
    )


def write_report(path: Path, rows: Sequence[msgspec.Struct]) -> None:
    """Write rows to a JSON file, replacing it if it exists.

    Args:
        path: The output file.
        rows: The rows, stored under the key `scores`.
    """
    write_json(path, {"format_version": 1, "scores": rows})


def _to_optional_percent(fraction: float | None) -> float | None:
    return None if fraction is None else _to_percent(fraction)


def _to_percent(fraction: SupportsFloat) -> float:
    return round(100 * float(fraction), 1)
