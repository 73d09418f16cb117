"""Mixed precision on hardware that supports it. Emulated half precision is slower than float32."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn


def select_mixed_precision() -> str:
    """Return Accelerate's `mixed_precision` value for this machine: "bf16", "fp16" or "no"."""
    if torch.cuda.is_available():
        return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    return "bf16" if torch.cpu._is_avx512_bf16_supported() else "no"


def exclude_layers_from_autocast(network: nn.Module, device: torch.device) -> None:
    """Make the layers of `network` that half precision harms on `device` run in float32.

    On a CPU these are the grouped convolutions, whose backward pass is up to 40 times slower in
    half precision. On a GPU they are the LSTMs, whose rounding errors accumulate along a line.
    """
    for layer in network.modules():
        if device.type == "cpu":
            is_excluded = isinstance(layer, nn.Conv2d) and layer.groups > 1
        else:
            is_excluded = isinstance(layer, nn.LSTM)
        if is_excluded:
            layer.forward = partial(_run_in_float32, layer.forward)


def _run_in_float32(forward: Callable[[Tensor], Any], features: Tensor) -> Any:
    with torch.autocast(features.device.type, enabled=False):
        output = forward(features.float())
    return output.to(features.dtype) if isinstance(output, Tensor) else output
