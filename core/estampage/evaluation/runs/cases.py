"""Conversion of image evaluations to two Arrow tables: one row per image, and one per case.

A case is a matched label and region, an unmatched label, or an unmatched region. It contains
neither the polygon nor the text of a label, so a run can be shared where its labels cannot.
"""

from bisect import bisect
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from estampage.evaluation.failures import (
    classify_failures,
    classify_orientation,
    measure_rectangle_sides,
)
from estampage.evaluation.runs.record import GROUND_TRUTH_MODEL
from estampage.evaluation.scoring import ImageEvaluation
from estampage.files import get_relative_name
from estampage.geometry import Polygon
from estampage.layout.grouping import group_regions
from estampage.metrics.average_precision import IOU_THRESHOLDS, match_boxes
from estampage.metrics.detection import match_detections
from estampage.metrics.text import compare_text

THICKNESS_BIN_EDGES = (16, 32, 64)  # pixels
ASPECT_RATIO_BIN_EDGES = (2, 5, 10)
SHAPE_CATEGORIES = {  # by column name
    "size": ("under 16 px", "16 to 32 px", "32 to 64 px", "over 64 px"),
    "orientation": ("horizontal", "vertical", "squarish"),
    "aspect": ("under 2:1", "2:1 to 5:1", "5:1 to 10:1", "over 10:1"),
}
IOU_THRESHOLD_BITS = 1 << np.arange(len(IOU_THRESHOLDS))

IMAGES_SCHEMA = pa.schema(
    {
        "file": pa.string(),  # relative to the label file's directory
        "scene": pa.string(),
        "group": pa.string(),
        "width": pa.int32(),
        "height": pa.int32(),
        "seconds": pa.float32(),
    }
)
CASES_SCHEMA = pa.schema(
    {
        "image": pa.int32(),  # row index in the images table
        "label": pa.int32(),  # index in the image's labels
        "failure": pa.string(),  # at the run's threshold
        **dict.fromkeys(SHAPE_CATEGORIES, pa.string()),  # of the label, or else of the region
        "region": pa.int32(),  # index in the result; low-score regions follow the others
        "score": pa.float64(),
        "polygon": pa.list_(pa.int32()),  # x0, y0, x1, y1, ...
        "direction": pa.string(),
        "text": pa.string(),
        "confidence": pa.float64(),
        "dropped": pa.bool_(),  # the region lies in an ignored label
        "box_hits": pa.uint16(),  # `BoxMatches.true_positives`, one bit per IoU threshold
        "box_counted": pa.uint16(),  # `BoxMatches.counted`, likewise
        "errors": pa.int32(),  # `TextCounts.error_count`
        "characters": pa.int32(),  # `TextCounts.character_count`
        "right": pa.bool_(),  # `TextCounts.correct_count`
        "rank": pa.int32(),  # of a single character's label among the reader's candidates
    }
)
OPTIONAL_COLUMNS = ("rank",)  # a stored table may lack these

type TableRow = dict[str, object]


def build_images_table(evaluations: Sequence[ImageEvaluation], image_directory: Path) -> pa.Table:
    """Build the table with one row per image.

    Args:
        evaluations: One evaluation per image.
        image_directory: The directory that the `file` column is relative to.

    Returns:
        A table with `IMAGES_SCHEMA`.
    """
    rows = [
        {
            "file": get_relative_name(evaluation.image.path, image_directory),
            "scene": evaluation.image.scene,
            "group": evaluation.image.group,
            "width": evaluation.image.width,
            "height": evaluation.image.height,
            "seconds": evaluation.seconds,
        }
        for evaluation in evaluations
    ]
    return pa.Table.from_pylist(rows, IMAGES_SCHEMA)


def build_cases_table(evaluations: Sequence[ImageEvaluation]) -> pa.Table:
    """Build the table with one row per case. Ignored labels have no row.

    Args:
        evaluations: One evaluation per image, in the order of the images table.

    Returns:
        A table with `CASES_SCHEMA`. Columns that do not apply to a case are null.
    """
    rows = [
        {"image": image_index, **row}
        for image_index, evaluation in enumerate(evaluations)
        for row in _generate_case_rows(evaluation)
    ]
    return pa.Table.from_pylist(rows, CASES_SCHEMA)


def build_page_cases_table(evaluations: Sequence[ImageEvaluation]) -> pa.Table:
    """Build the cases table of a page-level run.

    Args:
        evaluations: One evaluation per page, in the order of the images table.

    Returns:
        A table with `CASES_SCHEMA`. Each page has a row for label 0, with the errors of its whole
        text, and then a row for each predicted line, in output order.
    """
    rows: list[TableRow] = []
    for image_index, evaluation in enumerate(evaluations):
        counts = evaluation.page_text_counts
        rows.append(
            {
                "image": image_index,
                "label": 0,
                "failure": "misread" if counts.error_count else None,
                "score": 1,
                "errors": counts.error_count,
                "characters": counts.character_count,
            }
        )
        lines = (line for block in group_regions(evaluation.result) for line in block.lines)
        rows += [
            {
                "image": image_index,
                "region": line_index,
                "score": min(region.score for region in line.regions),
                "polygon": np.rint(line.points).astype(int).ravel().tolist(),
                "direction": line.direction,
                "text": line.text,
                "confidence": min(region.confidence or 0 for region in line.regions),
                "dropped": False,
            }
            for line_index, line in enumerate(lines)
        ]
    return pa.Table.from_pylist(rows, CASES_SCHEMA)


def _generate_case_rows(evaluation: ImageEvaluation) -> Iterator[TableRow]:
    labels = evaluation.image.labels
    regions = evaluation.result.regions + evaluation.low_score_regions
    pairs, ignored_regions = _match_all_regions(evaluation)
    failures = classify_failures(evaluation)
    box_matches = match_boxes(labels, regions)
    is_ground_truth = evaluation.result.model == GROUND_TRUTH_MODEL

    def describe_region(region_index: int) -> TableRow:
        region = regions[region_index]
        return {
            "region": region_index,
            "score": region.score,
            "polygon": None if is_ground_truth else np.ravel(region.polygon).tolist(),
            "direction": region.direction,
            "text": region.text,
            "confidence": region.confidence,
            "dropped": region_index in ignored_regions,
            "box_hits": int(box_matches.true_positives[region_index] @ IOU_THRESHOLD_BITS),
            "box_counted": int(box_matches.counted[region_index] @ IOU_THRESHOLD_BITS),
        }

    for label_index, label in enumerate(labels):
        if label.ignored:
            continue
        row: TableRow = {"label": label_index, "failure": failures.by_label.get(label_index)}
        row |= categorize_shape(label.polygon)
        if label_index in pairs:
            row |= describe_region(pairs[label_index])
            if label_index in evaluation.compared_texts:
                ground_truth, prediction = evaluation.compared_texts[label_index]
                counts = compare_text(ground_truth, prediction)
                row["text"] = prediction
                row["rank"] = evaluation.character_ranks.get(label_index)
                row["errors"] = counts.error_count
                row["characters"] = counts.character_count
                row["right"] = bool(counts.correct_count)
            elif is_ground_truth:
                row["text"] = None  # not scored, and the labels may omit it for privacy
        yield row
    for region_index in sorted(set(range(len(regions))) - set(pairs.values())):
        yield {
            "failure": failures.by_region.get(region_index),
            **categorize_shape(regions[region_index].points),
            **describe_region(region_index),
        }


def _match_all_regions(evaluation: ImageEvaluation) -> tuple[dict[int, int], set[int]]:
    """Match low-score regions to the remaining labels; return all pairs and ignored regions."""
    matching, labels = evaluation.matching, evaluation.image.labels
    remaining_indices = [index for index in range(len(labels)) if index not in matching.pairs]
    low_score_matching = match_detections(
        [labels[index] for index in remaining_indices],
        [region.points for region in evaluation.low_score_regions],
    )
    offset = len(evaluation.result.regions)
    low_score_pairs = {
        remaining_indices[label_index]: offset + region_index
        for label_index, region_index in low_score_matching.pairs.items()
    }
    low_score_ignored = {offset + index for index in low_score_matching.ignored_detections}
    return matching.pairs | low_score_pairs, matching.ignored_detections | low_score_ignored


def categorize_shape(polygon: Polygon) -> dict[str, str]:
    """Return the value of each column in `SHAPE_CATEGORIES` for `polygon`."""
    length, thickness = measure_rectangle_sides(polygon)
    return {
        "size": SHAPE_CATEGORIES["size"][bisect(THICKNESS_BIN_EDGES, thickness)],
        "orientation": classify_orientation(polygon),
        "aspect": SHAPE_CATEGORIES["aspect"][bisect(ASPECT_RATIO_BIN_EDGES, length / thickness)],
    }
