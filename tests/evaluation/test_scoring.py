from dataclasses import astuple
from pathlib import Path

import numpy as np
import pytest
from faster_coco_eval import COCO, COCOeval_faster

from estampage.annotations import Label, LabeledImage
from estampage.evaluation.scoring import ImageEvaluation, SceneMetrics
from estampage.geometry import box_to_polygon
from estampage.metrics.detection import DetectionCounts
from estampage.metrics.text import TextCounts
from estampage.results import Region, Result


def test_text_and_order_metrics_cover_only_matched_lines():
    label_text_by_y = {0: "one", 20: "two", 40: None, 60: "missed"}
    predicted_text_by_y = {20: "too", 0: "one", 40: "any", 80: "false"}
    labels = tuple(
        Label(box_to_polygon(0, y, 90, y + 10), text) for y, text in label_text_by_y.items()
    )
    regions = tuple(
        Region(((0, y), (90, y), (90, y + 10), (0, y + 10)), 1, "line", "left-to-right", text)
        for y, text in predicted_text_by_y.items()
    )
    image = LabeledImage(Path(), 99, 99, labels, "", "")
    result = Result(image="", width=99, height=99, model="", regions=regions)
    metrics = SceneMetrics("all", [ImageEvaluation(image, result)])
    assert metrics.text_counts == TextCounts(
        error_count=1, character_count=6, correct_count=1, region_count=2
    )
    assert metrics.end_to_end_counts == DetectionCounts(
        match_count=1, ground_truth_count=3, detection_count=3
    )
    assert metrics.order_accuracy == 0.5


def make_coco_annotation(image_id, polygon, **fields):
    width, height = np.ptp(polygon, axis=0).tolist()
    bbox = [*polygon.min(axis=0).tolist(), width, height]
    return {"image_id": image_id, "category_id": 1, "bbox": bbox, "area": width * height, **fields}


def make_coco_dataset(image_count, annotations):
    return COCO(
        {
            "images": [{"id": image_id} for image_id in range(image_count)],
            "categories": [{"id": 1, "name": "text"}],
            "annotations": [
                annotation | {"id": annotation_id}
                for annotation_id, annotation in enumerate(annotations, 1)
            ],
        }
    )


@pytest.mark.parametrize("seed", range(12))
def test_box_metrics_agree_with_coco_library(generate_evaluations, seed):
    evaluations = generate_evaluations(seed)
    ground_truth = [
        make_coco_annotation(image_id, label.polygon, iscrowd=int(label.ignored))
        for image_id, evaluation in enumerate(evaluations)
        for label in evaluation.image.labels
    ]
    predictions = [
        make_coco_annotation(image_id, region.points, iscrowd=0, score=region.score)
        for image_id, evaluation in enumerate(evaluations)
        for region in evaluation.result.regions
    ]
    coco_evaluator = COCOeval_faster(
        make_coco_dataset(len(evaluations), ground_truth),
        make_coco_dataset(len(evaluations), predictions),
        "bbox",
    )
    coco_evaluator.params.maxDets = [1000]
    coco_evaluator.params.areaRng, coco_evaluator.params.areaRngLbl = [[0, 1e20]], ["all"]
    coco_evaluator.evaluate()
    coco_evaluator.accumulate()
    precision, recall = coco_evaluator.eval["precision"], coco_evaluator.eval["recall"]
    expected = precision.mean(), precision[0].mean(), recall.mean()
    assert astuple(SceneMetrics("", evaluations).box_metrics) == pytest.approx(expected)
