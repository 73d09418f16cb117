"""The shipped models' outputs on the bundled samples match the recorded ones.

After a deliberate change of weights or decoding: python tests/test_recorded_outputs.py
"""

import json
from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest

import estampage

RECORDING_DIRECTORY = Path(__file__).parent / "fixtures" / "recorded-outputs"
SAMPLE_DIRECTORY = Path(str(files("estampage_apps") / "demo" / "synthetic"))
LOAD_ARGUMENTS = {
    **{name: {"model": name} for name in estampage.shipped_models()},
    "dra-net": {"model": "dra-net", "read": True},
    "restorer": {"model": "dra-net", "enhance": True},
}


def compute_outputs(recording_name):
    detector = estampage.load(**LOAD_ARGUMENTS[recording_name], device="cpu")
    return [
        {
            "sample": path.name,
            "box": np.round([*region.points.min(axis=0), *region.points.max(axis=0)])
            .astype(int)
            .tolist(),
            "score": region.score,
            "text": region.text,
        }
        for path in sorted(SAMPLE_DIRECTORY.glob("*.jpg"))
        for region in detector.detect(path).regions
    ]


@pytest.mark.parametrize("recording_name", LOAD_ARGUMENTS)
def test_outputs_match_recording(recording_name):
    recording = (RECORDING_DIRECTORY / f"{recording_name}.jsonl").read_text(encoding="utf-8")
    # The tolerances cover floating-point differences between processors.
    expected = [
        row
        | {"box": pytest.approx(row["box"], abs=1), "score": pytest.approx(row["score"], abs=0.01)}
        for row in map(json.loads, recording.splitlines())
    ]
    assert compute_outputs(recording_name) == expected


if __name__ == "__main__":
    RECORDING_DIRECTORY.mkdir(parents=True, exist_ok=True)
    for name in LOAD_ARGUMENTS:
        rows = (json.dumps(row, ensure_ascii=False) + "\n" for row in compute_outputs(name))
        (RECORDING_DIRECTORY / f"{name}.jsonl").write_text("".join(rows), encoding="utf-8")
