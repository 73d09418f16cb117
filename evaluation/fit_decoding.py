"""Fit a reader's decoding settings and confidence calibration on a recipe's validation lines."""

import argparse
import sys
from pathlib import Path

from msgspec.structs import replace

from estampage.files import encode_json, write_json
from estampage.inference.recognition.attention import AttentionRecognizer
from estampage.metrics.calibration import compute_calibration_metrics
from estampage.models.config import CONFIG_FILE, read_config
from estampage.training.recipe import read_recipe
from estampage.training.recognition.decoding_tuner import ATTENTION_WEIGHT, DecodingTuner
from estampage.training.recognition.validation_lines import load_validation_sets


def main() -> None:
    """Print the score of each setting tried, then the fitted settings and their calibration."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="a reader's model directory")
    parser.add_argument("recipe", type=Path, help="names validation data that the model never saw")
    parser.add_argument("--data", type=Path, default=Path(), help="the value of $DATA")
    parser.add_argument("--lines", type=int, default=300, help="the limit for each source")
    parser.add_argument("--write", action="store_true", help=f"update the model's {CONFIG_FILE}")
    options = parser.parse_args()

    config = read_config(options.model)
    if config.family != "reader" or not config.loss.ctc_weight:
        sys.exit(f"{options.model} is not a reader with a CTC head")
    rescoring = replace(config.decoding, attention_weight=ATTENTION_WEIGHT)  # loads the decoder
    recognizer = AttentionRecognizer.from_directory(
        options.model, replace(config, decoding=rescoring), "cpu"
    )
    recipe = read_recipe(options.recipe)
    line_sets = load_validation_sets(recipe, config, options.data, options.lines)
    tuner = DecodingTuner(recognizer, line_sets)
    decoding = tuner.fit_decoding()

    print(encode_json(decoding).decode())
    for name, sample in tuner.collect_samples(decoding).items():
        confidences = sample.compute_confidences(decoding.calibration)
        print(f"{name}: {compute_calibration_metrics(confidences, sample.is_correct)}")
    if options.write:
        write_json(options.model / CONFIG_FILE, replace(config, decoding=decoding))


if __name__ == "__main__":
    main()
