"""Inference with PyTorch: for GPUs, and for validation during training."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from estampage.inference.runtimes.base import Runtime

GPU_BATCH_SIZE = 8


class TorchRuntime(Runtime):
    """Runs a PyTorch module, in half precision on a GPU.

    Args:
        network: The module. It is moved to `device` and put in evaluation mode, in place.
        device: A PyTorch device name, such as "cpu" or "cuda".
    """

    def __init__(self, network: nn.Module, device: str) -> None:
        self.device = torch.device(device)
        self.network = network.to(self.device).eval()
        self.uses_gpu = self.device.type != "cpu"
        self.batch_size = GPU_BATCH_SIZE if self.uses_gpu else 1

    def run(self, *inputs: NDArray) -> list[NDArray[np.float32]]:
        """Return the module's outputs for `inputs`, as float32 arrays in host memory."""
        autocast = torch.autocast(self.device.type, torch.float16, enabled=self.uses_gpu)
        with torch.inference_mode(), autocast:
            outputs = self.network(*(torch.from_numpy(array).to(self.device) for array in inputs))
        if not isinstance(outputs, tuple):
            outputs = (outputs,)
        return [output.float().cpu().numpy() for output in outputs]
