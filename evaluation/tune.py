"""Score decoding settings on a run's validation split, with weights that never trained on it."""

import argparse
import hashlib
from collections.abc import Sequence
from pathlib import Path

import msgspec
from numpy.typing import NDArray

from estampage import Detector
from estampage.evaluation.baselines import GroundTruthDetector
from estampage.evaluation.report import build_score_row, format_table
from estampage.evaluation.scoring import SupportsDetect, evaluate_detector
from estampage.files import read_typed_file
from estampage.inference.recognition.reader import Reader
from estampage.inference.runtimes.base import Runtime
from estampage.inference.runtimes.torch import TorchRuntime
from estampage.models.config import ModelConfig
from estampage.models.families import build_network
from estampage.training.recipe import Recipe
from estampage.training.recognition.corpus import train_language_model
from estampage.training.recognition.recognizer import build_recognizer
from estampage.training.sources import DataSource, load_sources
from estampage.training.state import TrainingState
from estampage.training.tasks import create_training_task
from estampage.training.trainer import RECIPE_FILE, VALIDATION_STATE_FILE


class CachingRuntime(Runtime):
    """Memoizes a runtime by its first input, so that all settings share the forward passes."""

    batch_size = 1

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._outputs: dict[tuple[tuple[int, ...], bytes], list[NDArray]] = {}

    def run(self, *inputs: NDArray) -> list[NDArray]:
        """Return the wrapped runtime's outputs for `inputs`, computing them at most once."""
        key = (inputs[0].shape, hashlib.sha256(inputs[0].data).digest())
        if key not in self._outputs:
            self._outputs[key] = self._runtime.run(*inputs)
        return self._outputs[key]


def override_decoding(
    config: ModelConfig, overrides_yaml: str, sources: Sequence[DataSource]
) -> ModelConfig:
    """Return a copy of a configuration with other decoding settings.

    Args:
        config: The run's model configuration.
        overrides_yaml: A YAML mapping of keys in the `decoding` section of `config.json`.
        sources: The run's data, to which an SC-Score centroid is fitted if the settings use one.
    """
    settings = msgspec.to_builtins(config)
    settings["decoding"] |= msgspec.yaml.decode(overrides_yaml)
    return create_training_task(msgspec.convert(settings, type(config)), sources).fit_config()


def main() -> None:
    """Print a table of scores for each dataset, scene and set of overrides."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="the directory of a training run")
    parser.add_argument("changes", nargs="+", help="each in YAML, such as '{min_score: 0.4}'")
    parser.add_argument("--data", type=Path, default=Path(), help="the value of $DATA")
    options = parser.parse_args()

    recipe = read_typed_file(options.run / RECIPE_FILE, Recipe)
    state = TrainingState(build_network(recipe.model), recipe.schedule)
    state.restore(options.run / VALIDATION_STATE_FILE)
    runtime = CachingRuntime(TorchRuntime(state.ema_network, "cpu"))
    sources = load_sources(recipe, options.data)
    validation_images = [image for source in sources for image in source.validation_images]
    language_model = None
    if recipe.model.family == "reader":
        language_model = train_language_model(recipe.model, sources, exclude_validation=True)

    rows = []
    for overrides_yaml in options.changes:
        config = override_decoding(recipe.model, overrides_yaml, sources)
        detector: SupportsDetect
        if config.family == "reader":
            recognizer = build_recognizer(config, state.ema_network, "cpu", language_model)
            detector = GroundTruthDetector(validation_images, Reader(config.name, [recognizer]))
        else:
            assert config.is_detector  # a restoration model has no decoding settings
            detector = Detector(config, runtime)
        rows += [
            build_score_row(source.name, overrides_yaml, metrics)
            for source in sources
            if source.validation_images
            for metrics in evaluate_detector(detector, source.validation_images)
        ]
    print(format_table(sorted(rows, key=lambda row: (row.dataset, row.scene))))


if __name__ == "__main__":
    main()
