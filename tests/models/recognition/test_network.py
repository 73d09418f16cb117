import numpy as np
import pytest
import torch

from estampage.inference.runtimes.factory import load_runtime
from estampage.models.checkpoint import load_network, save_model
from estampage.models.config import RecognitionModelConfig
from estampage.models.families import build_network, get_family
from estampage.models.recognition.config import AlphabetConfig, RecognitionNetworkConfig
from estampage.models.recognition.loss import sample_classes
from estampage.models.recognition.preprocessing import transpose_to_rows
from estampage.models.recognition.targets import PackedLines, build_line_target
from estampage.training.recipe import read_recipe

SMALL_CONFIG = RecognitionModelConfig(
    name="small",
    alphabet=AlphabetConfig(repertoires=("ascii",)),
    network=RecognitionNetworkConfig(
        backbone=None,
        widths=(8, 8, 16),
        line_width=16,
        embedding=16,
        decoder_width=16,
        decoder_layers=1,
        attention_width=8,
    ),
)
LINE_TARGETS = [
    build_line_target(first_step=0, step_count=3, classes=[5, 6]),
    build_line_target(first_step=6, step_count=1, classes=[7]),
]
TARGETS = torch.tensor(np.array([LINE_TARGETS, LINE_TARGETS]))


def test_paper_size_network_is_a_resnet_50_that_gets_gradients_from_the_decoder(repository_root):
    family = get_family(read_recipe(repository_root / "training/paper/attention-reader.yaml").model)
    network = family.build_network()
    assert len(network.encoder.features.body.layer3) == 6
    assert network.decoder.lstm.num_layers == 2
    images = torch.randint(0, 255, (2, 32, 80, 1), dtype=torch.uint8)
    family.compute_loss(network, images, TARGETS).backward()
    assert network.encoder.features.body.conv1.weight.grad.any()


@pytest.mark.parametrize("shape", [(32, 48), (32, 400), (136, 32)])
def test_graphs_match_pytorch_on_rows_and_columns_of_any_length(tmp_path, shape):
    save_model(tmp_path, SMALL_CONFIG, build_network(SMALL_CONFIG))
    network = load_network(tmp_path)
    assert (network.decoder.lstm.hidden_size, network.decoder.lstm.num_layers) == (16, 1)

    images = np.random.default_rng(0).integers(0, 255, (1, *shape, 1), dtype=np.uint8)
    features, steps, frames = load_runtime(tmp_path, "cpu", "encoder").run(images)
    expected_frames = network.encoder(torch.tensor(images))[2].detach().numpy()
    assert frames == pytest.approx(expected_frames, abs=2e-3)

    mask = np.ones(steps.shape[:2], np.float32)
    inputs = [transpose_to_rows(features), steps, mask, frames[:, :2]]
    inputs = [array.repeat(3, axis=0) for array in inputs]
    characters = load_runtime(tmp_path, "cpu", "decoder").run(*inputs)[0]
    expected_characters = network.decoder(*map(torch.tensor, inputs)).detach().numpy()
    assert characters == pytest.approx(expected_characters, abs=2e-3)


def test_int8_encoder_approximates_pytorch_on_rows_and_columns(tmp_path):
    torch.manual_seed(0)
    network = build_network(SMALL_CONFIG).eval()
    for parameter in network.parameters():  # the exporter would merge equal biases
        parameter.data += 0.02 * torch.rand_like(parameter)
    images = np.random.default_rng(0).integers(0, 255, (5, 32, 96, 1), dtype=np.uint8)
    save_model(tmp_path, SMALL_CONFIG, network, calibration_images=list(images[1:]))
    assert b"QLinearConv" in (tmp_path / "encoder.onnx").read_bytes()

    runtime = load_runtime(tmp_path, "cpu", "encoder")
    for image in (images[:1], images[:1].transpose(0, 2, 1, 3)):
        expected = network.encoder(torch.tensor(image))[2].detach().numpy()
        assert runtime.run(image)[2] == pytest.approx(expected, abs=0.2 * float(expected.std()))


def test_packed_lines_gather_the_steps_of_each_line():
    lines = PackedLines.from_targets(TARGETS)
    gathered = lines.gather(torch.arange(14).view(2, 7)) * lines.mask
    assert gathered.tolist() == [[0, 1, 2], [6, 0, 0], [7, 8, 9], [13, 0, 0]]
    assert PackedLines.from_targets(TARGETS, max_steps=2).classes.tolist() == [[7, 0], [7, 0]]


def test_sampled_classes_include_the_positives_and_estimate_the_full_softmax():
    torch.manual_seed(0)
    classes, logit_correction = sample_classes(
        torch.tensor([[7, 900]]), class_count=9000, negative_count=1000
    )
    assert {0, 7, 900} <= set(classes.tolist())
    assert logit_correction.exp().sum() == pytest.approx(9000, rel=0.1)
