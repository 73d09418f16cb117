"""YOLOv8's anchor-free, decoupled head. An anchor is the center of a feature map cell."""

import torch
from torch import Tensor, nn

from estampage.models.detection.yolo.config import YoloNetworkConfig
from estampage.models.detection.yolo.selective_kernel import LargeSelectiveKernel
from estampage.models.layers import build_conv_norm_silu

BIN_COUNT = 16  # each side of a box lies 0 to 15 strides from its anchor
TRAINING_COLUMNS = (1, 4, 2, 1, 4 * BIN_COUNT)  # score logit, xyxy, anchor, stride, bin logits
INITIAL_SCORE_LOGIT = -4.0
INITIAL_BIN_SLOPE = 0.5  # initial boxes are three strides wide, so they overlap their targets


class DecoupledHead(nn.Module):
    """Predicts a score and a box at each cell of one level, in separate branches.

    The distance from the anchor to each side is the expectation of a distribution over bins.

    Args:
        channels: The level's channel count.
        stride: The level's stride, in input pixels.
        config: Provides `head_widths` and `selective_kernels`.
    """

    def __init__(self, channels: int, stride: int, config: YoloNetworkConfig) -> None:
        super().__init__()
        self.stride = stride
        self.select = LargeSelectiveKernel(channels) if config.selective_kernels else nn.Identity()
        box_width, score_width = config.head_widths
        initial_bin_logits = -INITIAL_BIN_SLOPE * torch.arange(BIN_COUNT).repeat(4)
        self.edges = _build_branch(channels, box_width, initial_bin_logits)
        self.score = _build_branch(channels, score_width, torch.tensor([INITIAL_SCORE_LOGIT]))

    def forward(self, features: Tensor) -> Tensor:
        """Predict a row for each cell.

        Args:
            features: (N, C, H, W).

        Returns:
            (N, H * W, 5): a score logit, then left, top, right and bottom in input pixels. In
            training mode, each row has the further columns of `TRAINING_COLUMNS`.
        """
        features = self.select(features)
        score_logits = self.score(features).flatten(2).mT.float()
        bin_logits = self.edges(features).flatten(2).mT.float()
        bin_distances = torch.arange(BIN_COUNT, device=features.device) * self.stride
        bin_probabilities = bin_logits.unflatten(2, (4, BIN_COUNT)).softmax(dim=3)
        distances = (bin_probabilities * bin_distances).sum(dim=3)
        anchors = self._compute_anchors(features).expand(features.shape[0], -1, -1)
        columns = [score_logits, anchors - distances[..., :2], anchors + distances[..., 2:]]
        if self.training:
            columns += [anchors, torch.full_like(score_logits, self.stride), bin_logits]
        return torch.cat(columns, dim=2)

    def _compute_anchors(self, features: Tensor) -> Tensor:
        """Return the x and y of each cell's center in input pixels, (H * W, 2)."""
        rows, columns = (torch.arange(size, device=features.device) for size in features.shape[2:])
        y, x = torch.meshgrid(rows, columns, indexing="ij")
        return (torch.stack([x, y], dim=2).flatten(0, 1) + 0.5) * self.stride


def _build_branch(in_channels: int, width: int, initial_bias: Tensor) -> nn.Sequential:
    output_convolution = nn.Conv2d(width, len(initial_bias), 1)
    output_convolution.bias = nn.Parameter(initial_bias)
    return nn.Sequential(
        build_conv_norm_silu(in_channels, width, 3),
        build_conv_norm_silu(width, width, 3),
        output_convolution,
    )
