"""Training targets for packed images, which hold several lines end to end to avoid padding."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

MAX_CHARACTERS = 160  # per line
HEADER_COLUMNS = 2  # a target row starts with the line's first step and its step count


def build_line_target(
    first_step: int, step_count: int, classes: Sequence[int]
) -> NDArray[np.int64]:
    """Return the target row of one line of a packed image.

    Args:
        first_step: The index of the encoder step at which the line starts.
        step_count: The number of encoder steps that the line spans.
        classes: The class indices of its text, at most `MAX_CHARACTERS`.

    Returns:
        `first_step`, `step_count` and `classes`, padded with blanks to a fixed length.
    """
    row = np.zeros(HEADER_COLUMNS + MAX_CHARACTERS, np.int64)
    row[: HEADER_COLUMNS + len(classes)] = first_step, step_count, *classes
    return row


@dataclass(frozen=True)
class PackedLines:
    """The lines of a batch of packed images.

    Attributes:
        image_indices: The image that holds each line, (lines,).
        first_steps: The first encoder step of each line, (lines,).
        step_counts: The number of encoder steps of each line, (lines,).
        classes: The class indices of each line, followed by blanks, (lines, L).
        max_step_count: The step count of the longest line, or 0.
    """

    image_indices: Tensor
    first_steps: Tensor
    step_counts: Tensor
    classes: Tensor
    max_step_count: int

    @classmethod
    def from_targets(cls, targets: Tensor, max_steps: int | None = None) -> Self:
        """Collect the lines of a batch.

        Args:
            targets: Rows from `build_line_target`, padded with rows of zeros, (N, rows, columns).
            max_steps: Leave out the lines with more steps than this; None keeps every line.
        """
        step_counts = targets[..., 1]
        is_selected = step_counts > 0
        if max_steps:
            is_selected &= step_counts <= max_steps
        rows = targets[is_selected]
        classes = rows[:, HEADER_COLUMNS:]
        max_length = max(classes.count_nonzero(dim=1).tolist(), default=0)
        return cls(
            image_indices=is_selected.nonzero()[:, 0],
            first_steps=rows[:, 0],
            step_counts=rows[:, 1],
            classes=classes[:, : max_length + 1],  # one more column, for the end token
            max_step_count=max(rows[:, 1].tolist(), default=0),
        )

    def gather(self, packed: Tensor, items_per_step: int = 1, extra_items: int = 0) -> Tensor:
        """Slice each line's items out of the sequences of the packed images.

        Args:
            packed: (N, sequence length, ...).
            items_per_step: The number of sequence items for each encoder step.
            extra_items: The number of items to take beyond the longest line's.

        Returns:
            (lines, item count of the longest line, ...). Items past a line's end are arbitrary.
        """
        sequence_length = packed.shape[1]
        item_count = self.max_step_count * items_per_step + extra_items
        offsets = torch.arange(item_count, device=packed.device)
        positions = items_per_step * self.first_steps[:, None] + offsets
        positions = positions.clamp(max=sequence_length - 1)
        flat_indices = (self.image_indices[:, None] * sequence_length + positions).flatten()
        return packed.flatten(0, 1).index_select(0, flat_indices).unflatten(0, positions.shape)

    @property
    def mask(self) -> Tensor:
        """1 at each line's steps and 0 past its end, (lines, step count of the longest line)."""
        positions = torch.arange(self.max_step_count, device=self.step_counts.device)
        return (positions < self.step_counts[:, None]).float()
