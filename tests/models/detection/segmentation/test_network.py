import numpy as np
import pytest
import torch

from estampage import load_image
from estampage.datasets.label_set import read_labels
from estampage.models.deformable import DeformableConvolution
from estampage.models.detection.segmentation.config import (
    SegmentationLossConfig,
    SegmentationNetworkConfig,
)
from estampage.models.detection.segmentation.focus import AdaptiveTextRegionFocus
from estampage.models.detection.segmentation.loss import compute_segmentation_loss
from estampage.models.detection.segmentation.neck import DynamicFusionUpsampling
from estampage.models.detection.segmentation.network import SegmentationNetwork
from estampage.models.detection.segmentation.targets import TargetMap, build_segmentation_targets
from estampage.training.recipe import read_recipe

CONFIG_OVERRIDES = [
    {"text_region_focus": False},
    {"fusion": "sum"},
    {"dilation": "block"},
    {"dilation": "convolutions", "deformable": False},
    {"mixed_dilation": "plain"},
    {"mixed_dilation": "attention"},
    {"gate": "tanh"},
    {"strip_kernel": 15},
    {"deformable": False},
    {"merge": "adaptive"},
    {"backbone": "resnet34"},
    {"backbone": "resnet50"},
    {"backbone": "mobilenetv3_large_100"},
    {"backbone": "mobilenetv4_conv_small", "merge": "cascade", "head": "subpixel"},
]


@pytest.mark.parametrize(
    ("name", "expected_millions"), [("dra-net", 13.6), ("dbnet", 12.3), ("dbnet-plus", 12.7)]
)
def test_paper_size_network_has_the_documented_parameter_count(
    repository_root, name, expected_millions
):
    recipe = read_recipe(repository_root / "training" / "paper" / f"{name}.yaml")
    parameters = SegmentationNetwork(recipe.model.network).parameters()
    assert round(sum(parameter.numel() for parameter in parameters) / 1e6, 1) == expected_millions


def test_conv3_and_conv4_are_deformable():
    modules = SegmentationNetwork(SegmentationNetworkConfig()).backbone.body.named_modules()
    deformable = [name for name, module in modules if isinstance(module, DeformableConvolution)]
    assert deformable == [f"layer{stage}.{block}.conv2" for stage in (2, 3) for block in (0, 1)]


@pytest.mark.parametrize("overrides", CONFIG_OVERRIDES, ids=str)
def test_override_changes_the_network_and_all_parameters_get_gradients(overrides):
    narrow = {"widths": (16, 16, 16, 16)}
    config = SegmentationNetworkConfig(**narrow, **overrides)
    network = SegmentationNetwork(config)
    assert repr(network) != repr(SegmentationNetwork(SegmentationNetworkConfig(**narrow)))
    maps = network(torch.randint(0, 255, (2, 64, 96, 3), dtype=torch.uint8))
    assert maps.shape == (2, 2, 64 // config.stride, 96 // config.stride)
    maps.sum().backward()
    assert [name for name, weight in network.named_parameters() if weight.grad is None] == []


def test_gate_blends_the_two_levels():
    fusion = DynamicFusionUpsampling(3, "sigmoid")
    torch.nn.init.zeros_(fusion.gate[0].weight)
    torch.nn.init.constant_(fusion.gate[0].bias, np.log(3))  # a gate of 3/4
    fused = fusion(torch.full((1, 3, 2, 2), 8.0), torch.full((1, 3, 4, 4), 4.0))
    assert torch.allclose(fused, torch.full((1, 3, 4, 4), 0.75 * 8 + 0.25 * 4))


def test_text_region_focus_depends_on_the_whole_column():
    torch.manual_seed(0)
    features = torch.randn(1, 8, 40, 40, requires_grad=True)
    AdaptiveTextRegionFocus(8, 3).eval()(features)[0, :, 0, 20].sum().backward()
    gradient_magnitude = features.grad[0].abs().sum(dim=0)
    assert gradient_magnitude[39, 20] > 0
    assert gradient_magnitude[39, 0] == 0


def test_paper_size_network_overfits_two_images(bars_labels_path):
    torch.manual_seed(0)
    config = SegmentationNetworkConfig()
    samples = read_labels(bars_labels_path)[:2]
    images = torch.from_numpy(np.stack([load_image(sample.path) for sample in samples]))
    targets = torch.from_numpy(
        np.stack(
            [build_segmentation_targets(sample.labels, 128, 128, config) for sample in samples]
        )
    )
    network = SegmentationNetwork(config)
    optimizer = torch.optim.Adam(network.parameters(), 3e-3, fused=True)
    scheduler = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0.1, total_iters=90)
    losses = []
    for _ in range(90):
        optimizer.zero_grad()
        loss = compute_segmentation_loss(network(images), targets, SegmentationLossConfig())
        loss.backward()
        optimizer.step()
        scheduler.step()
        losses.append(loss.item())

    assert losses[-1] < losses[0] / 4
    probability, threshold = network(images).unbind(dim=1)
    predicted, expected = probability > threshold, targets[:, TargetMap.KERNEL] > 0
    assert (predicted & expected).sum() / (predicted | expected).sum() > 0.7
