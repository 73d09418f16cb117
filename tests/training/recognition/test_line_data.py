# ruff: noqa: RUF001

import numpy as np
import pytest
import torch
from msgspec.structs import replace
from PIL import Image

import estampage
from estampage.annotations import Label, LabeledImage
from estampage.formats.coco import write_coco
from estampage.geometry import box_to_polygon
from estampage.models.config import RecognitionModelConfig
from estampage.models.families import build_network
from estampage.models.recognition.alphabet import UNKNOWN, Alphabet
from estampage.models.recognition.config import AlphabetConfig, RecognitionNetworkConfig
from estampage.training.recipe import Recipe, ScheduleConfig, SourceConfig
from estampage.training.recognition.line_crops import extract_lines
from estampage.training.recognition.packing import PackedLineDataset
from estampage.training.recognition.transcriptions import normalize_transcription
from estampage.training.sources import DataSource, load_source
from estampage.training.tasks import create_training_task

ASCII = AlphabetConfig(("ascii",))
MODEL_CONFIG = RecognitionModelConfig(
    name="small",
    alphabet=ASCII,
    network=RecognitionNetworkConfig(backbone=None, widths=(4, 4, 8), line_width=16, embedding=8),
)


@pytest.fixture
def make_image(tmp_path):
    """Return a factory of a noise image with one label for each (text, width, height)."""
    pixels = np.random.default_rng(0).integers(256, size=(400, 400, 3), dtype=np.uint8)
    Image.fromarray(pixels).save(tmp_path / "page.png")

    def make_labeled_image(*lines, origin=None):
        labels = tuple(Label(box_to_polygon(0, 0, *size), text) for text, *size in lines)
        return LabeledImage(tmp_path / "page.png", 400, 400, labels, "a", "a", origin=origin)

    return make_labeled_image


def make_source(image, **settings):
    return DataSource(SourceConfig(labels_path="labels.json", **settings), "labels", [image], [])


def make_dataset(sources, **settings):
    schedule = ScheduleConfig(max_steps=1, batch_size=32, crop_size=512, **settings)
    recipe = Recipe(MODEL_CONFIG, [source.config for source in sources], schedule)
    return PackedLineDataset(recipe, MODEL_CONFIG, sources, exclude_validation=True)


def list_first_classes(dataset, indices):
    return np.concatenate([dataset[index][1][1:, 2] for index in indices])


def test_only_characters_outside_alphabet_are_normalized():
    text = " l’eſt  ⟦Mʳ⟧ con¬"
    assert normalize_transcription(text, Alphabet(ASCII)) == "l'est Mr con-"
    alphabet = Alphabet(replace(ASCII, extra_characters="ſ¬"))
    assert normalize_transcription(text, alphabet) == "l'eſt Mr con¬"


def test_filters_skip_unusable_lines(make_image):
    image = make_image(
        ("kept", 100, 20),
        ("a [gap]", 100, 20),
        ("Ωmega", 100, 20),
        ("thin", 100, 5),
        ("sideways", 20, 100),
        ("too many characters for this", 40, 20),
    )

    def list_texts(**settings):
        config = SourceConfig(labels_path="labels.json", **settings)
        return [line.text for line in extract_lines([image], config, Alphabet(ASCII))]

    assert list_texts() == ["kept", "a [gap]", "Ωmega"]
    assert list_texts(excluded_text_pattern=r"\[", skip_unknown_characters=True) == ["kept"]


def test_source_selects_images_by_origin(make_image, tmp_path):
    (tmp_path / "letter.png").write_bytes((tmp_path / "page.png").read_bytes())
    page = make_image(("a", 40, 20), origin="archive/registers")
    letter = LabeledImage(tmp_path / "letter.png", 400, 400, (), "a", "b", origin="archive/letters")
    write_coco(tmp_path / "labels.json", [page, letter], "line")
    config = SourceConfig(labels_path="$DATA/labels.json", origins=("registers",))
    assert [image.origin for image in load_source(config, tmp_path).training_images] == [
        page.origin
    ]
    with pytest.raises(estampage.EstampageError, match="origin contains 'maps'"):
        load_source(replace(config, origins=("registers", "maps")), tmp_path)


def test_packing_keeps_fraction_of_long_lines(make_image):
    dataset = make_dataset([make_source(make_image(("S", 40, 20), ("L", 200, 20)))])
    is_long = list_first_classes(dataset, range(192)) == dataset.alphabet.class_indices["L"]
    assert is_long.mean() == pytest.approx(0.5, abs=0.07)


def test_strip_does_not_depend_on_access_order(make_image):
    sources = [make_source(make_image(("S", 40, 20)))]
    dataset = make_dataset(sources)
    dataset[0]
    np.testing.assert_equal(dataset[40], make_dataset(sources)[40])


def test_lines_longer_than_strip_are_an_error(make_image):
    dataset = make_dataset([make_source(make_image(("L", 400, 8)))])
    with pytest.raises(estampage.EstampageError, match=r"schedule\.crop is 512"):
        dataset[0]


def test_flipped_lines_are_unknown_unless_short(make_image):
    image = make_image(("NO", 40, 20), ("Longer text", 100, 20))
    dataset = make_dataset([make_source(image)], flip_probability=1)
    classes = set(list_first_classes(dataset, range(8)))
    assert classes - {0} == {UNKNOWN, dataset.alphabet.class_indices["N"]}


def test_column_weight_factor_applies_to_columns_only(make_image):
    sources = [
        make_source(make_image(("a山", 40, 20), ("a山", 20, 40))),
        make_source(make_image(("b山", 40, 20), ("b山", 20, 40)), column_weight_factor=1e-9),
    ]
    dataset = make_dataset(sources, column_fraction=0.5)
    class_index = dataset.alphabet.class_indices["b"]
    assert class_index in list_first_classes(dataset, range(32))
    assert class_index not in list_first_classes(dataset, range(32, 64))


def test_dropout_applies_in_training_mode_only():
    network = build_network(MODEL_CONFIG)
    schedule = ScheduleConfig(max_steps=1, dropout_probability=0.5)
    create_training_task(MODEL_CONFIG, []).configure_network(network, schedule)
    images = torch.randint(256, (2, 32, 96, 1))
    assert not torch.equal(network.encoder(images)[2], network.encoder(images)[2])
    network.eval()
    assert torch.equal(network.encoder(images)[2], network.encoder(images)[2])
