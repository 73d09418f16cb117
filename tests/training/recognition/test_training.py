from pathlib import Path

import msgspec
import numpy as np
import pytest
import torch
from msgspec.structs import replace
from PIL import Image

import estampage
from estampage.annotations import Label, LabeledImage
from estampage.datasets.label_set import read_labels
from estampage.evaluation.baselines import GroundTruthDetector
from estampage.evaluation.scoring import evaluate_detector
from estampage.files import write_json
from estampage.formats.coco import write_coco
from estampage.models.checkpoint import load_network
from estampage.models.config import read_config
from estampage.models.recognition.alphabet import UNKNOWN, Alphabet
from estampage.models.recognition.config import AlphabetConfig
from estampage.models.recognition.preprocessing import count_steps
from estampage.models.registry import locate_model
from estampage.synthesis.fonts import LATIN_PRINT
from estampage.training.initialization import build_initial_network
from estampage.training.recipe import Recipe, SourceConfig, SyntheticLinesConfig
from estampage.training.recognition import corpus
from estampage.training.recognition.classifier_transfer import transfer_classifier
from estampage.training.recognition.line_source import SCRIPTS_BY_STYLE
from estampage.training.recognition.packing import PackedLineDataset
from estampage.training.sources import load_source
from estampage.training.tasks import create_training_task
from estampage.training.trainer import Trainer, train_model

RECIPE_YAML = """
model:
  name: digits
  family: reader
  alphabet: {repertoires: [ascii]}
  network: {backbone: null, widths: [8, 16, 32], line_width: 48, embedding: 32,
            decoder_width: 32, decoder_layers: 1, attention_width: 16}
  loss: {ctc_weight: 1}
  decoding: {language_weight: 0.1, attention_weight: 0.2, min_confidence: 0}
data: [{labels: $DATA/labels.json}]
schedule: {steps: 220, crop: 256, batch_size: 4, optimizer: muon, learning_rate: 0.012}
"""


@pytest.fixture
def recipe():
    return msgspec.yaml.decode(RECIPE_YAML, type=Recipe, strict=False)


@pytest.fixture
def labels_path(tmp_path, render_text):
    texts = ["107", "71", "40", "174", "041", "47"]
    lines = [(text, 20, 10 + 70 * index, "left-to-right") for index, text in enumerate(texts)]
    image, polygons = render_text(*lines)
    Image.fromarray(image).save(tmp_path / "a.png")
    labels = tuple(map(Label, polygons, texts))
    labeled_image = LabeledImage(tmp_path / "a.png", 640, 480, labels, "a", "a")
    write_coco(tmp_path / "labels.json", [labeled_image], "word")
    return tmp_path / "labels.json"


def test_trained_recognizer_reads_with_ctc_and_with_attention_only(recipe, labels_path, tmp_path):
    model_directory = train_model(recipe, tmp_path / "run", labels_path.parent)
    images = read_labels(labels_path)

    def measure_cer():
        detector = GroundTruthDetector(images, estampage.load_reader(model_directory))
        return evaluate_detector(detector, images)[0].text_counts.cer

    assert measure_cer() < 0.15
    config_path = model_directory / "config.json"
    config_path.write_text(config_path.read_text().replace('"ctc_weight": 1.0', '"ctc_weight": 0'))
    assert measure_cer() < 0.3


def test_deeper_network_with_larger_alphabet_starts_with_same_logits(recipe):
    shipped_config = read_config(locate_model("attention-reader-latin"))
    shipped_network = load_network(locate_model(shipped_config.name))
    extra_characters = "ß" + shipped_config.alphabet.extra_characters
    config = replace(
        shipped_config,
        alphabet=replace(shipped_config.alphabet, extra_characters=extra_characters),
        network=replace(shipped_config.network, depth=2),
    )
    recipe = replace(recipe, model=config, initial_model=shipped_config.name)
    initial_network = build_initial_network(recipe, create_training_task(config, [])).eval()
    images = torch.randint(256, (1, 32, 96, 1), generator=torch.Generator().manual_seed(0))
    expected_logits, logits = (
        network.classifier(network.encoder(images)[2])
        for network in (shipped_network, initial_network)
    )
    class_indices = Alphabet(config.alphabet).class_indices
    shipped_characters = Alphabet(shipped_config.alphabet).characters
    shipped_classes = [class_indices[character] for character in shipped_characters]
    torch.testing.assert_close(logits[..., shipped_classes], expected_logits)


def test_column_batches_require_column_labels(recipe, labels_path, tmp_path):
    recipe = replace(recipe, schedule=replace(recipe.schedule, column_fraction=0.5))
    with pytest.raises(estampage.EstampageError, match="no transcribed columns"):
        train_model(recipe, tmp_path / "run", labels_path.parent)


def test_resumed_muon_run_takes_same_step(recipe, labels_path, tmp_path):
    recipe = replace(recipe, schedule=replace(recipe.schedule, dropout_probability=0.2))
    original = Trainer(recipe, tmp_path / "run", labels_path.parent)
    write_json(tmp_path / "run/recipe.json", recipe)
    batches = original.iterate_batches(exclude_validation=True)
    original.train_batch(*next(batches))
    original.state.save(tmp_path / "run/state.safetensors")
    resumed = Trainer(recipe, tmp_path / "run", labels_path.parent)
    batch = next(batches)
    original.train_batch(*batch)
    resumed.train_batch(*batch)
    torch.testing.assert_close(
        resumed.state.network.state_dict(), original.state.network.state_dict()
    )


@pytest.mark.parametrize("style", [*SCRIPTS_BY_STYLE, "running-text"])
def test_synthetic_lines_are_packed_without_overlap(recipe, require_fonts, tmp_path, style):
    script = SCRIPTS_BY_STYLE.get(style, LATIN_PRINT)
    (tmp_path / "font.ttf").symlink_to(require_fonts(script)[0])
    (tmp_path / "unknown.txt").write_text("國門", encoding="utf-8")
    is_chinese = script.name == "Chinese"
    schedule = replace(recipe.schedule, crop_size=512, column_fraction=0.5 if is_chinese else 0)
    recipe = replace(recipe, schedule=schedule)
    config = replace(recipe.model, alphabet=AlphabetConfig(("ascii", "french", "gb2312")))
    synthetic_lines = SyntheticLinesConfig(
        style,
        font_directory="$DATA/",
        characters_path="$DATA/unknown.txt" if style == "unknown-characters" else None,
        languages=("en",) if style == "running-text" else (),
    )
    source = load_source(SourceConfig(synthetic_lines=synthetic_lines), tmp_path)
    dataset = PackedLineDataset(recipe, config, [source], exclude_validation=True)
    for index in range(24):
        image, targets = dataset[index]
        is_column = is_chinese and (index // schedule.batch_size) % 2 == 1
        assert image.shape == ((512, 32, 1) if is_column else (32, 512, 1))
        first_steps, step_counts = targets[1:, :2].T
        assert (first_steps + step_counts <= [*first_steps[1:], count_steps(512)]).all()
        assert targets[1:, 2].any()
    assert np.array_equal(dataset[23][0], image)
    if style == "unknown-characters":
        assert sum(UNKNOWN in dataset[index][1][:, 2:] for index in range(8)) > 4


def test_calligraphy_is_unknown_in_latin_alphabet(recipe, require_fonts, tmp_path):
    (tmp_path / "font.ttf").symlink_to(require_fonts(SCRIPTS_BY_STYLE["calligraphy"])[0])
    synthetic_lines = SyntheticLinesConfig("calligraphy", font_directory="$DATA/")
    source = load_source(SourceConfig(synthetic_lines=synthetic_lines), tmp_path)
    dataset = PackedLineDataset(recipe, recipe.model, [source], exclude_validation=True)
    assert set(dataset[0][1][:, 2:].ravel()) == {0, UNKNOWN}


def test_running_text_adds_each_word_list_once(recipe, monkeypatch):
    loaded_languages = []

    def load_word_frequencies(language, _max_word_count):
        loaded_languages.append(language)
        return {"word": 1e-3}

    monkeypatch.setattr(corpus, "load_word_frequencies", load_word_frequencies)
    configs = [
        SyntheticLinesConfig("signs"),
        SyntheticLinesConfig("running-text", languages=("en", "de", "de")),
        SyntheticLinesConfig("running-text", languages=("ru",)),
    ]
    sources = [load_source(SourceConfig(synthetic_lines=config), Path()) for config in configs]
    corpus.train_language_model(recipe.model, sources, exclude_validation=True)
    assert loaded_languages == ["en", "de"]


def test_new_chinese_classes_are_predicted_from_initial_rows(recipe):
    source_config = replace(recipe.model, alphabet=AlphabetConfig(("gb2312",)))
    target_config = replace(recipe.model, alphabet=AlphabetConfig(("gb2312",), "國門"))
    torch.manual_seed(0)
    initial_rows = torch.randn(len(Alphabet(target_config.alphabet)), 32)
    expected_rows = initial_rows @ torch.randn(32, 32)
    source_weights, target_weights = (
        {"classifier.weight": rows, "classifier.bias": rows[:, 0]}
        for rows in (expected_rows[:-2], initial_rows)
    )
    classifier = transfer_classifier(source_weights, source_config, target_weights, target_config)
    torch.testing.assert_close(classifier["classifier.weight"], expected_rows, atol=1e-3, rtol=0)
