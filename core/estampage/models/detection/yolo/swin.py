"""The Swin Transformer block that ends the manuscript paper's backbone (section 3.3.1)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

WINDOW_SIZE = 5  # cells
CHANNELS_PER_HEAD = 32
MLP_EXPANSION = 4
MASKED_LOGIT = -1e4  # finite in half precision


class WindowAttention(nn.Module):
    """Multi-head self-attention within square windows, with a relative position bias B.

        Y = softmax(Q K^T / sqrt(d) + B) V

    Padding, masked out of the keys, replaces Swin's cyclic shift and fits a map of any size.

    Args:
        channels: The number of input and output channels.
        shift: The grid of windows starts this many cells above and left of the map.
    """

    offsets: Tensor  # the index into `position_bias` for each pair of cells of a window

    def __init__(self, channels: int, shift: int) -> None:
        super().__init__()
        self.shift = shift
        self.head_count = max(1, channels // CHANNELS_PER_HEAD)
        self.query_key_value = nn.Linear(channels, 3 * channels)
        self.project = nn.Linear(channels, channels)
        table_size = 2 * WINDOW_SIZE - 1
        self.position_bias = nn.Parameter(torch.zeros(self.head_count, table_size**2))
        cells = torch.arange(WINDOW_SIZE**2)
        positions = cells // WINDOW_SIZE * table_size + cells % WINDOW_SIZE
        offsets = positions[:, None] - positions + positions[-1]
        self.register_buffer("offsets", offsets, persistent=False)

    def forward(self, tokens: Tensor) -> Tensor:
        """Map (N, H, W, C) to the same shape."""
        batch_size, height, width, channels = tokens.shape
        shift, size = self.shift, WINDOW_SIZE
        rows, columns = ((length + shift + size - 1) // size for length in (height, width))
        right, bottom = columns * size - width - shift, rows * size - height - shift

        def partition_windows(grid: Tensor) -> Tensor:
            grid = functional.pad(grid, (0, 0, shift, right, shift, bottom))
            grid = grid.reshape(batch_size, rows, size, columns, size, -1).transpose(2, 3)
            return grid.reshape(batch_size * rows * columns, size**2, -1)

        key_mask = partition_windows(torch.ones_like(tokens[..., :1])).mT[:, None]
        projected = self.query_key_value(partition_windows(tokens))
        query, key, value = projected.unflatten(2, (3, self.head_count, -1)).permute(2, 0, 3, 1, 4)
        logits = query @ key.mT * query.shape[-1] ** -0.5 + self.position_bias[:, self.offsets]
        attended = (logits + MASKED_LOGIT * (1 - key_mask)).softmax(dim=-1) @ value

        grid = attended.transpose(1, 2).reshape(batch_size, rows, columns, size, size, channels)
        grid = grid.transpose(2, 3).reshape(batch_size, rows * size, columns * size, channels)
        unpadded = functional.pad(grid, (0, 0, -shift, -right, -shift, -bottom))
        return self.project(unpadded)


class SwinTransformerBlock(nn.Module):
    """Window attention, an MLP, shifted window attention and an MLP, each a pre-norm residual.

    Args:
        channels: The number of input and output channels.
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.branches = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(channels), branch)
            for shift in (0, WINDOW_SIZE // 2)
            for branch in (WindowAttention(channels, shift), _build_mlp(channels))
        )

    def forward(self, features: Tensor) -> Tensor:
        """Map (N, C, H, W) to the same shape."""
        tokens = features.permute(0, 2, 3, 1)
        for branch in self.branches:
            tokens = tokens + branch(tokens)
        return tokens.permute(0, 3, 1, 2)


def _build_mlp(channels: int) -> nn.Sequential:
    hidden_channels = MLP_EXPANSION * channels
    return nn.Sequential(
        nn.Linear(channels, hidden_channels), nn.GELU(), nn.Linear(hidden_channels, channels)
    )
