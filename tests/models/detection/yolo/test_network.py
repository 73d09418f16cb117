import msgspec
import numpy as np
import pytest
import torch
from torch.nn import functional

from estampage import load_image
from estampage.datasets.label_set import read_labels
from estampage.geometry import box_to_polygon
from estampage.metrics.detection import match_detections
from estampage.models.detection.yolo.attention import HighFrequencyChannelAttention
from estampage.models.detection.yolo.config import YoloNetworkConfig
from estampage.models.detection.yolo.decoding import decode_boxes
from estampage.models.detection.yolo.neck import DynamicSampling
from estampage.models.detection.yolo.network import YoloNetwork
from estampage.models.detection.yolo.selective_kernel import DilatedDepthwiseConvolution
from estampage.models.detection.yolo.swin import WindowAttention
from estampage.models.detection.yolo.targets import build_box_targets
from estampage.models.families import build_network, get_family
from estampage.training.recipe import read_recipe

MODULE_FLAGS = [
    field.name for field in msgspec.structs.fields(YoloNetworkConfig) if field.default is False
]
MILLIONS_OF_PARAMETERS = {"yolov8": 11.1, "yolo-acd": 11.7, "yolo-manuscript": 18.3}


@pytest.fixture(params=MILLIONS_OF_PARAMETERS)
def paper_config(request, repository_root):
    return read_recipe(repository_root / "training" / "paper" / f"{request.param}.yaml").model


def test_paper_size_network_has_the_documented_parameter_count(paper_config):
    count = sum(parameter.numel() for parameter in build_network(paper_config).parameters())
    assert round(count / 1e6, 1) == MILLIONS_OF_PARAMETERS[paper_config.name.removesuffix("-paper")]


def test_paper_size_network_overfits_two_images(paper_config, bars_labels_path):
    torch.manual_seed(0)
    samples = read_labels(bars_labels_path)[:2]
    images = torch.from_numpy(np.stack([load_image(sample.path) for sample in samples]))
    targets = torch.from_numpy(
        np.stack([build_box_targets(sample.labels, 128, 128) for sample in samples])
    )
    family = get_family(paper_config)
    network = family.build_network().to(memory_format=torch.channels_last)
    optimizer = torch.optim.Adam(network.parameters(), 1e-3, fused=True)
    scheduler = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0.1, total_iters=70)
    for _ in range(70):
        optimizer.zero_grad()
        family.compute_loss(network, images, targets).backward()
        optimizer.step()
        scheduler.step()

    for sample, predictions in zip(samples, network(images).detach().numpy(), strict=True):
        boxes = decode_boxes(predictions[:, :5], 0.5)
        polygons = [box_to_polygon(*xyxy) for xyxy in boxes.xyxy[boxes.scores > 0.3]]
        assert match_detections(sample.labels, polygons).counts.f1 == 1


@pytest.mark.parametrize("flag", MODULE_FLAGS)
def test_module_flag_adds_parameters_that_all_get_gradients(flag):
    small = {"backbone": "mobilenetv4_conv_small_035", "widths": (16, 16, 16)}
    network = YoloNetwork(YoloNetworkConfig(**small, **{flag: True}))
    assert set(network.state_dict()) > set(YoloNetwork(YoloNetworkConfig(**small)).state_dict())
    images = torch.randint(0, 255, (2, 64, 96, 3), dtype=torch.uint8)
    network(images).sum().backward()
    assert [name for name, weight in network.named_parameters() if weight.grad is None] == []
    assert network.eval()(images).shape == (2, 8 * 12 + 4 * 6 + 2 * 3, 5)


def test_high_frequency_attention_equals_the_papers_quadratic_form():
    torch.manual_seed(0)
    module = HighFrequencyChannelAttention(16)
    features, high_frequency = torch.randn(2, 16, 5, 7), torch.randn(2, 3, 5, 7)
    tokens = features.flatten(2).mT
    similarity = module.query(tokens) @ module.key(high_frequency.flatten(2).mT).mT / 35
    attended = module.norm(tokens + module.widen(similarity @ module.value(tokens)))
    attended = attended.mT.reshape(features.shape)
    expected = attended + module.channel_attention(attended)
    torch.testing.assert_close(module(features, high_frequency), expected)


@pytest.mark.parametrize(("shift", "expected_indices"), [(0, range(5, 10)), (2, range(3, 8))])
def test_window_attention_depends_only_on_its_window(shift, expected_indices):
    tokens = torch.randn(1, 11, 13, 32, requires_grad=True)
    WindowAttention(32, shift)(tokens)[0, 6, 6].sum().backward()
    rows, columns = tokens.grad[0].abs().sum(dim=2).nonzero().T.tolist()
    assert set(rows) == set(columns) == set(expected_indices)


def test_dynamic_sampling_is_initialized_as_bilinear_upsampling():
    features = torch.randn(2, 8, 5, 7)
    expected = functional.interpolate(features, scale_factor=2, mode="bilinear")
    torch.testing.assert_close(DynamicSampling(8)(features), expected)


@pytest.mark.parametrize("size", [(1, 2), (9, 12), (10, 14)])
def test_space_to_batch_convolution_equals_dilated_convolution(size):
    convolution = DilatedDepthwiseConvolution(4, 7, dilation=3)
    features = torch.randn(2, 4, *size)
    torch.testing.assert_close(convolution.train()(features), convolution.eval()(features))
