import pytest
import torch

from estampage.annotations import Label
from estampage.geometry import box_to_polygon
from estampage.models.detection.segmentation.border_loss import (
    compute_laplacian_edge_loss,
    compute_smooth_dice_loss,
    compute_structural_similarity_loss,
)
from estampage.models.detection.segmentation.config import (
    SegmentationLossConfig,
    SegmentationNetworkConfig,
)
from estampage.models.detection.segmentation.loss import compute_segmentation_loss
from estampage.models.detection.segmentation.network import SegmentationNetwork
from estampage.models.detection.segmentation.shrinking import shrink_polygon
from estampage.models.detection.segmentation.targets import TargetMap, build_segmentation_targets
from estampage.training.recipe import read_recipe

PAPER_CONFIG = SegmentationNetworkConfig(second_map="border", corner_shrink=(0.15, 0.35))
TARGETS = torch.tensor(
    build_segmentation_targets([Label(box_to_polygon(8, 12, 56, 52))], 64, 64, PAPER_CONFIG)
)[None]


@pytest.mark.parametrize(("length", "distance"), [(100, 6), (300, 14)])
def test_long_line_shrinks_more_than_short_line(length, distance):
    (kernel,), _ = shrink_polygon(box_to_polygon(0, 0, length, 40), PAPER_CONFIG)
    assert kernel == pytest.approx(
        box_to_polygon(distance, distance, length - distance, 40 - distance)
    )


def test_border_target_lies_between_kernel_and_contour():
    row = TARGETS[0, :, 32]
    assert row[TargetMap.KERNEL, [4, 10, 32]].tolist() == [0, 0, 1]
    assert row[TargetMap.AUXILIARY, [4, 10, 32]].tolist() == [0, 1, 0]


def test_paper_size_network_dilates_its_third_stage(repository_root):
    config = read_recipe(repository_root / "training/paper/poster-net.yaml").model.network
    network = SegmentationNetwork(config)
    assert network.backbone.body.layer3[1].conv2.dilation == (2, 2)
    assert [branch[0].dilation[0] for branch in network.mixed.branches] == [1, 2, 3, 5]
    assert network(torch.zeros((2, 64, 96, 3), dtype=torch.uint8)).shape == (2, 2, 64, 96)


def test_fine_levels_get_no_gradient_without_fusion():
    network = SegmentationNetwork(
        SegmentationNetworkConfig(fusion="none", deformable=False, widths=(8,) * 4)
    )
    network(torch.zeros((2, 64, 64, 3), dtype=torch.uint8)).sum().backward()
    has_gradient = [lateral.weight.grad is not None for lateral in network.neck.laterals]
    assert has_gradient == [False, False, False, True]


@pytest.mark.parametrize(
    "compute_loss",
    [compute_smooth_dice_loss, compute_structural_similarity_loss, compute_laplacian_edge_loss],
)
def test_loss_is_zero_on_the_target_and_positive_on_a_shifted_map(compute_loss):
    target = TARGETS[:, :1]
    assert compute_loss(target, target) == pytest.approx(0, abs=1e-3)
    assert compute_loss(target.roll(3, dims=3), target) > 0.05


@pytest.mark.parametrize("term", ["dice", "cross_entropy", "ssim", "edge"])
def test_zero_weight_removes_the_term_from_the_loss(term):
    maps = torch.zeros(1, 2, 64, 64)
    ablated_loss = compute_segmentation_loss(
        maps, TARGETS, SegmentationLossConfig(**{f"{term}_weight": 0}), "border"
    )
    assert ablated_loss < compute_segmentation_loss(
        maps, TARGETS, SegmentationLossConfig(), "border"
    )
