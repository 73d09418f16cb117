"""The interface that every backend implements."""

from typing import Literal, Protocol, get_args

import numpy as np
from numpy.typing import NDArray

Device = Literal["auto", "cpu", "cuda", "mps"]
DEVICES = get_args(Device)


class Runtime(Protocol):
    """A network that takes and returns NumPy arrays.

    Attributes:
        batch_size: The number of images of one shape to pass in a single call.
    """

    batch_size: int

    def run(self, *inputs: NDArray) -> list[NDArray[np.float32]]:
        """Run one forward pass.

        Args:
            *inputs: The network's inputs in order, each with a leading batch axis.

        Returns:
            All of the network's outputs.
        """
        ...

    def __call__(self, images: NDArray[np.uint8]) -> NDArray[np.float32]:
        """Return the first output for RGB `images` of shape (N, H, W, 3)."""
        return self.run(images)[0]
