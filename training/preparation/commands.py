"""The steps that run `estampage` commands: pseudo-labeling and scene synthesis."""

from pathlib import Path

from add_transcriptions import add_transcriptions

from estampage.cli import main
from estampage.datasets.label_set import read_labels
from estampage.errors import EstampageError
from estampage.formats.coco import write_coco
from estampage.resources import CHECKPOINTS_DIRECTORY
from preparation.inputs import Inputs

SCENE_COUNTS = {"chinese": 2000, "wayside": 2000, "epitaph": 2000, "document": 2000, "sign": 1000}
FIRST_SEED = 11  # each script takes the next one


def build_inscriptions(inputs: Inputs, output_directory: Path) -> None:
    """Write `transcribed.json`: the inscriptions' training lines with model-labeled texts.

    The texts come from `transcriptions.tsv`, and then from the shipped Chinese recognizer.
    """
    input_path = output_directory / "input.json"
    add_transcriptions(inputs.labeled_sets_directory / "inscriptions/line-train.json", input_path)
    write_coco(input_path, inputs.apply_limit(read_labels(input_path)), "line")
    output_path = output_directory / "transcribed.json"
    reader_directory = CHECKPOINTS_DIRECTORY / "attention-reader-chinese"
    _run_command("label", input_path, read_with=reader_directory, out=output_path)
    input_path.unlink()


def build_synthetic_scenes(inputs: Inputs, output_directory: Path) -> None:
    """Write one dataset per script in `SCENE_COUNTS`."""
    font_directory = inputs.data_directory / "fonts/scenes"
    for seed, (script, count) in enumerate(SCENE_COUNTS.items(), FIRST_SEED):
        is_calligraphic = script in ("chinese", "wayside")
        _run_command(
            "synthesize",
            script=script,
            count=min(count, inputs.item_limit or count),
            seed=seed,
            fonts=font_directory / "calligraphy" if is_calligraphic else font_directory,
            backdrops=inputs.labeled_sets_directory / "unlabelled/backgrounds",
            out=output_directory / script,
        )


def _run_command(name: str, *arguments: object, **options: object) -> None:
    flags = [f"--{option.replace('_', '-')}={value}" for option, value in options.items()]
    if exit_code := main([name, *map(str, arguments), *flags]):
        raise EstampageError(f"`estampage {name}` failed with exit code {exit_code}")
