import pytest
import torch
from torch import nn
from torchvision.ops import deform_conv2d

from estampage.models.deformable import DeformableConvolution
from estampage.training.recipe import ScheduleConfig
from estampage.training.state import TrainingState

pytestmark = pytest.mark.parametrize(
    ("kernel_size", "stride", "groups"), [(3, 1, 1), (3, 2, 1), (5, 2, 4)]
)


@pytest.fixture
def convolution(kernel_size, stride, groups):
    torch.manual_seed(0)
    return nn.Conv2d(4, 8, kernel_size, stride, kernel_size // 2, groups=groups)


def test_initial_output_equals_plain_convolution(convolution):
    features = torch.randn(2, 4, 10, 14)
    assert torch.allclose(
        DeformableConvolution(convolution)(features), convolution(features), atol=1e-4
    )


def test_output_matches_torchvision(convolution):
    layer = DeformableConvolution(convolution)
    nn.init.normal_(layer.offsets.weight, std=0.3)
    features = torch.randn(2, 4, 10, 14)
    offset_x, offset_y, modulation_logits = layer.offsets(features).chunk(3, dim=1)
    offsets = torch.stack([offset_y, offset_x], dim=2).flatten(1, 2)
    expected = deform_conv2d(
        features,
        offsets,
        convolution.weight,
        convolution.bias,
        convolution.stride,
        convolution.padding,
        mask=2 * modulation_logits.sigmoid(),
    )
    assert torch.allclose(layer(features), expected, atol=1e-4)


def test_offsets_train_at_a_tenth_of_the_learning_rate(convolution):
    network = nn.Sequential(DeformableConvolution(convolution), nn.Conv2d(8, 8, 1))
    state = TrainingState(network, ScheduleConfig(max_steps=1, learning_rate=1e-3))
    groups = state.optimizer.param_groups
    rates = {parameter: group["peak_rate"] for group in groups for parameter in group["params"]}
    weights = [network[0].weight, network[0].offsets.weight, network[1].weight]
    assert [rates[weight] for weight in weights] == pytest.approx([1e-3, 1e-4, 1e-3])
    # A saved optimizer state refers to parameters by their index in this order.
    assert list(map(id, rates))[:3] == list(map(id, weights))
