"""Let a model label words, characters or text, as training data for the next one."""

from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from tqdm import tqdm

from estampage.cli.options import add_device_option
from estampage.datasets.label_set import read_labels
from estampage.errors import EstampageError
from estampage.formats.coco import write_coco
from estampage.imaging.paths import find_images
from estampage.inference.detector import load
from estampage.inference.reader_loading import load_reader


def add_arguments(parser: ArgumentParser) -> None:
    """Add the arguments of `estampage label` to `parser`."""
    parser.add_argument(
        "input",
        type=Path,
        metavar="INPUT",
        help="a directory of images, or a label file of lines to split into words or to transcribe",
    )
    model_group = parser.add_mutually_exclusive_group(required=True)
    model_group.add_argument("--model", help="a shipped model or a model directory")
    model_group.add_argument(
        "--read-with", metavar="READER", help="or a reader, to transcribe a label file's regions"
    )
    parser.add_argument("--out", required=True, type=Path, metavar="FILE", help="a new COCO file")
    parser.add_argument(
        "--rubbings", action="store_true", help="drop boxes on blank paper, which are captions"
    )
    add_device_option(parser)


def run_command(options: Namespace) -> int:
    """Write pseudo-labels for `options.input` to the new file `options.out`. Returns 0."""
    if options.out.exists():
        raise EstampageError(f"{options.out} exists; choose another --out")
    if options.read_with:
        _label_texts(options)
    else:
        _label_boxes(options)
    return 0


def _label_texts(options: Namespace) -> None:
    from estampage.evaluation.baselines import GroundTruthDetector
    from estampage.training.pseudo_labels.transcription import add_predicted_texts

    input_images = read_labels(options.input)
    detector = GroundTruthDetector(input_images, load_reader(options.read_with, options.device))
    output_images = [
        add_predicted_texts(image, detector.detect(image.path))
        for image in tqdm(input_images, unit="image", disable=None)
    ]
    write_coco(options.out, output_images, input_images[0].level or "line")
    old_texts = [label.text for image in input_images for label in image.labels]
    new_texts = [label.text for image in output_images for label in image.labels]
    is_unchanged = [old == new for old, new in zip(old_texts, new_texts, strict=True) if new]
    print(
        f"Model-labelled texts: {is_unchanged.count(False)}. "
        f"Kept as they were: {is_unchanged.count(True)}."
    )


def _label_boxes(options: Namespace) -> None:
    from estampage.training.pseudo_labels.boxes import BoxLabeler

    is_directory = options.input.is_dir()
    inputs = find_images(options.input) if is_directory else read_labels(options.input)
    if not inputs:
        raise EstampageError(f"no images in {options.input}")
    detector = load(options.model, level=None if is_directory else "word", device=options.device)
    labeler = BoxLabeler(detector)
    label_image = partial(labeler.label_image, is_rubbing=options.rubbings)
    label_input = label_image if is_directory else labeler.label_words
    images = [label_input(image) for image in tqdm(inputs, unit="image", disable=None)]
    write_coco(options.out, images, labeler.level)
    is_ignored = [label.ignored for image in images for label in image.labels]
    print(
        f"Model-labelled {labeler.level}s: {is_ignored.count(False)}. "
        f"Ignored: {is_ignored.count(True)}."
    )
