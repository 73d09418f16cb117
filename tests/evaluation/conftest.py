from pathlib import Path

import numpy as np
import pytest

from estampage.annotations import Label, LabeledImage
from estampage.evaluation.runs.record import DatasetInfo, RunRecord
from estampage.evaluation.runs.store import StoredRun, write_run
from estampage.evaluation.scoring import ImageEvaluation, group_by_scene
from estampage.geometry import box_to_polygon
from estampage.results import Region, Result


@pytest.fixture(scope="session")
def generate_evaluations():
    """Overlapping labels, some ignored, each detected 0 to 2 times, with tied scores.

    The labels depend only on `seed`. Box edges are displaced by up to `max_jitter` pixels.
    """

    def generate(seed, image_count=12, max_jitter=4):
        label_rng = np.random.default_rng(seed)
        region_rng = np.random.default_rng([seed, max_jitter])
        evaluations = []
        for index in range(image_count):
            min_xy = label_rng.integers(0, 150, (label_rng.integers(0, 14), 2))
            boxes = np.hstack([min_xy, min_xy + label_rng.integers(30, 70, min_xy.shape)])
            labels = [
                Label(box_to_polygon(*box), "山水", ignored=label_rng.random() < 0.15)
                for box in boxes
            ]
            detected_boxes = boxes.repeat(region_rng.choice([0, 1, 1, 1, 2], len(boxes)), axis=0)
            detected_boxes += region_rng.integers(-max_jitter, max_jitter + 1, detected_boxes.shape)
            regions = [
                Region(
                    tuple(map(tuple, box_to_polygon(*box).astype(int).tolist())),
                    region_rng.integers(1, 20) / 20,
                    "line",
                    "top-to-bottom",
                    str(region_rng.choice(["山水", "山川"])),
                )
                for box in detected_boxes
            ]
            scene, group = "ab"[index % 2], str(index // 2)
            image = LabeledImage(Path(f"set/{index}.png"), 240, 240, tuple(labels), scene, group)
            result = Result(image="", width=240, height=240, model="m", regions=tuple(regions))
            evaluations.append(ImageEvaluation(image, result, seconds=0.01))
        return evaluations

    return generate


@pytest.fixture
def create_run(tmp_path):
    """Writes evaluations to `tmp_path / name`, and opens the run."""

    def create(evaluations, name="run", **record_fields):
        dataset = DatasetInfo("set/test.json", "0" * 64, "line")
        record = RunRecord(**{"model": name, "dataset": dataset} | record_fields)
        write_run(tmp_path / name, record, group_by_scene(evaluations), Path("set"))
        return StoredRun.open(tmp_path / name)

    return create
