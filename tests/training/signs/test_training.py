import numpy as np
import pytest
import torch
from PIL import Image

import estampage
from estampage.annotations import Label, LabeledImage
from estampage.cli import main
from estampage.datasets.label_set import LabelSet
from estampage.formats.coco import write_coco
from estampage.gardiner import get_gardiner_code
from estampage.models.checkpoint import read_weights
from estampage.models.config import SignModelConfig
from estampage.models.registry import locate_model
from estampage.models.signs.loss import build_sign_target, compute_sign_loss
from estampage.training.recipe import SourceConfig
from estampage.training.signs import fine_tuning
from estampage.training.signs.dataset import SignDataset, assign_prototypes
from estampage.training.sources import load_source

SIGNS = "𓅓𓋹𓆑𓁹"


@pytest.fixture
def write_labels(render_signs, tmp_path):
    """Return a function that labels `SIGNS` with its argument, on two objects."""

    def write_files(texts):
        images = []
        for index in range(2):
            pixels, polygons = render_signs([SIGNS], are_columns=bool(index))
            Image.fromarray(pixels).save(path := tmp_path / f"{index}.png")
            labels = tuple(
                Label(polygon, text, direction="left-to-right")
                for polygon, text in zip(polygons, texts, strict=True)
            )
            images.append(LabeledImage(path, 480, 480, labels, "wall", path.stem))
        write_coco(tmp_path / "labels.json", images, "character")
        return tmp_path / "labels.json"

    return write_files


@pytest.mark.parametrize("script", ["hieroglyphs", "oracle"])
def test_dataset_has_prototype_per_drawing_and_no_class_for_other_scripts(
    write_labels, tmp_path, script
):
    labels_path = str(write_labels([*SIGNS[:3], None]))
    sources = [
        load_source(SourceConfig(labels_path=labels_path, sign_role=role), tmp_path)
        for role in ("drawings", "other-script")
    ]
    config = SignModelConfig(name="m", script=script, has_prototype_per_drawing=True)
    characters = assign_prototypes(config, sources)
    assert characters == "".join(sorted(2 * SIGNS[:3]))
    config = SignModelConfig(name="m", script=script, characters=characters)
    dataset = SignDataset(config, sources, 0, exclude_validation=True)
    examples = [dataset[index] for index in range(240)]
    assert {image.shape for image, _ in examples} == {(48, 48, 1)}
    expected = {(row, row + 1, 1, facing) for row in range(6) for facing in (0, 1)}
    expected |= {(0, 0, 1, -1), (0, 0, 0, -1)}
    assert {tuple(target.tolist()) for _, target in examples} == expected
    assert np.array_equal(dataset[7][0], examples[7][0])


def test_loss_ignores_unknown_class_and_facing():
    logits, attribute_logits = (torch.zeros((2, size), requires_grad=True) for size in (3, 2))
    targets = [
        build_sign_target(range(1, 3), is_in_script=True, faces_left=False),
        build_sign_target(range(0), is_in_script=False, faces_left=None),
    ]
    compute_sign_loss((logits, attribute_logits, None), torch.tensor(np.array(targets))).backward()
    assert logits.grad.sign().tolist() == [[1, -1, -1], [0, 0, 0]]
    assert attribute_logits.grad.sign().tolist() == [[-1, 1], [1, 0]]


def test_fine_tuning_learns_labels_and_keeps_script_detection(
    write_labels, tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr(fine_tuning, "MIN_STEP_COUNT", 40)
    monkeypatch.setattr(fine_tuning, "BATCH_SIZE", 16)
    labels_path = write_labels(["G1", *map(get_gardiner_code, SIGNS[1:])])  # the owl is G17
    assert main(["train", str(labels_path), "--only=reader", f"--out={tmp_path}/run"]) == 0
    assert "held-back signs: 75.0 before, 100.0 after" in capsys.readouterr().out
    model_directory = tmp_path / "run/signs/model"
    result = estampage.load(level="character", read=model_directory).detect(tmp_path / "1.png")
    assert (result.reader, result.regions[0].code) == ("run-signs", "G1")
    weights, base_weights = map(read_weights, (model_directory, locate_model("signs-hieroglyphs")))
    changed_names = {name for name in weights if not weights[name].equal(base_weights[name])}
    assert changed_names == {"projection.weight", "projection.bias", "classifier.weight"}


def test_fine_tuning_appends_new_characters_and_needs_a_sign(write_labels):
    label_set = LabelSet(write_labels(["日", "電", None, "two words"]))
    plan = fine_tuning.plan_sign_fine_tuning(label_set, "signs-oracle", "tuned", 1)
    assert (plan.sign_count, plan.new_characters, plan.recipe.model.characters[-1]) == (
        2,
        "電",
        "電",
    )
    with pytest.raises(estampage.EstampageError, match="has a Gardiner code as its text"):
        fine_tuning.plan_sign_fine_tuning(label_set, "signs-hieroglyphs", "tuned", 1)
