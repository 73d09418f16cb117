import json
from pathlib import Path

import msgspec
import pytest

from estampage.models.config import CONFIG_FILE, get_graph_file_name, read_config
from estampage.models.recognition.language_model import LANGUAGE_FILE
from estampage.resources import CHECKPOINTS_DIRECTORY

# Written by version 0.4.1, with a value other than the default for every setting.
FIXTURE_DIRECTORY = Path(__file__).parents[1] / "fixtures" / "0.4.1" / "configs"
# The keys that 0.4.1 lacks. This calibration is the identity.
NEW_DECODING_DEFAULTS = {
    "pruning_ratio": 0.003,
    "min_character_confidence": 0,
    "calibration": {
        "peak_weight": 1,
        "non_blank_weight": 0,
        "neighbor_weight": 0,
        "line_weight": 0,
        "bias": 0,
    },
}


@pytest.mark.parametrize("family", ["segmentation", "boxes", "reader", "restoration"])
def test_config_from_0_4_1_keeps_every_key_and_value(family):
    stored = json.loads((FIXTURE_DIRECTORY / family / CONFIG_FILE).read_bytes())
    config = read_config(FIXTURE_DIRECTORY / family)
    assert config.family == family
    if family == "reader":
        stored["decoding"] |= NEW_DECODING_DEFAULTS
        stored["replaces"] = None
    if family == "segmentation":
        stored["decoding"]["merge_columns"] = True
    assert json.loads(msgspec.json.encode(config)) == stored


@pytest.mark.parametrize(
    ("family", "section", "field", "expected"),
    [
        ("segmentation", "network", "predicts_unclip_distance", True),
        ("segmentation", "network", "connected_kernels", True),
        ("segmentation", "loss", "unclip_distance_weight", 2.0),
        ("segmentation", "decoding", "input_size", 576),
        ("segmentation", "decoding", "target_thickness", 32.0),
        ("segmentation", "decoding", "kernel_threshold", 0.45),
        ("segmentation", "decoding", "merge_words", False),
        ("boxes", "decoding", "input_size", 640),
        ("boxes", "decoding", "target_thickness", 28.0),
        ("boxes", "decoding", "nms_iou_threshold", 0.6),
        ("reader", "alphabet", "extra_characters", "\N{LATIN SMALL LETTER LONG S}¬"),
        ("reader", "network", "length_scale", 0.85),
        ("reader", "network", "length_offset", 0.75),
        ("reader", "loss", "max_attention_length", 168),
        ("reader", "decoding", "tta_paddings", (0.05, -0.06)),
        ("reader", "decoding", "tta_confidence_threshold", 0.7),
    ],
)
def test_renamed_field_reads_its_stored_key(family, section, field, expected):
    config = read_config(FIXTURE_DIRECTORY / family)
    assert getattr(getattr(config, section), field) == expected


@pytest.mark.parametrize(
    ("family", "expected_level"),
    [("segmentation", "word"), ("boxes", "word"), ("reader", None), ("restoration", None)],
)
def test_only_detectors_have_a_detection_level(family, expected_level):
    config = read_config(FIXTURE_DIRECTORY / family)
    assert config.detection_level == expected_level
    assert config.is_detector == (expected_level is not None)


@pytest.mark.parametrize(
    "config_path",
    sorted(CHECKPOINTS_DIRECTORY.glob(f"*/{CONFIG_FILE}")),
    ids=lambda path: path.parent.name,
)
def test_config_describes_the_files_of_each_shipped_model(config_path):
    directory = config_path.parent
    config = read_config(directory)
    expected_graphs = {get_graph_file_name(part) for part in config.graph_parts}
    assert {path.name for path in directory.glob("*.onnx")} == expected_graphs
    assert (directory / LANGUAGE_FILE).exists() == config.uses_language_model
