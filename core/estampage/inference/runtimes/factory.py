"""Selection of the device and the backend. The CPU path never imports PyTorch."""

import ctypes
import sys
from functools import cache
from pathlib import Path

from estampage.errors import EstampageError
from estampage.extras import is_extra_installed, require_extra
from estampage.inference.runtimes.base import DEVICES, Device, Runtime
from estampage.inference.runtimes.onnx import OnnxRuntime
from estampage.models.config import get_graph_file_name


def resolve_device(device: Device) -> Device:
    """Check that a device is available, and resolve "auto".

    Args:
        device: One of `DEVICES`.

    Returns:
        For "auto", "cuda" if the installed PyTorch build can run on an NVIDIA GPU and otherwise
        "cpu". Any other `device` is returned unchanged.

    Raises:
        EstampageError: If `device` is unknown, or is a GPU that PyTorch cannot use.
    """
    if device not in DEVICES:
        raise EstampageError(f"unknown device {device!r}; choose from {', '.join(DEVICES)}")
    if device == "auto":
        has_cuda = _has_nvidia_gpu() and is_extra_installed("torch")
        return "cuda" if has_cuda and get_gpu_error("cuda") is None else "cpu"
    if device != "cpu":
        require_extra("torch", f"device {device!r}")
        if message := get_gpu_error(device):
            raise EstampageError(message)
    return device


@cache
def get_gpu_error(device: str) -> str | None:
    """Check that PyTorch can run on a GPU, with one half-precision convolution.

    `torch.cuda.is_available()` is also true for a GPU whose architecture the installed PyTorch
    or cuDNN build has no kernels for.

    Args:
        device: "cuda" or "mps".

    Returns:
        A message that says why `device` is unusable, or None if it is usable.
    """
    import torch

    backend = torch.cuda if device == "cuda" else torch.backends.mps
    if not backend.is_available():
        return f"PyTorch finds no {device} device on this machine"
    try:
        tensor = torch.ones((1, 8, 3, 3), dtype=torch.float16, device=device)
        torch.nn.functional.conv2d(tensor, tensor).item()  # `item` raises asynchronous errors
    except RuntimeError as error:
        cause = str(error).strip().partition("\n")[0]
        return f"PyTorch {torch.__version__} cannot run on this machine's {device} device: {cause}"
    return None


def load_runtime(model_directory: Path, device: Device, part: str = "") -> Runtime:
    """Load a model's network: on ONNX Runtime for the CPU, and on PyTorch for a GPU.

    Args:
        model_directory: The directory with the model's config, weights and ONNX graphs.
        device: One of `DEVICES`.
        part: The submodule to load, such as "encoder", or "" for the whole network.

    Returns:
        The runtime for that device.

    Raises:
        EstampageError: If `device` is unavailable or the model's files are invalid.
    """
    device = resolve_device(device)
    if device == "cpu":
        return OnnxRuntime(model_directory / get_graph_file_name(part))

    from estampage.inference.runtimes.torch import TorchRuntime
    from estampage.models.checkpoint import load_network

    return TorchRuntime(load_network(model_directory).get_submodule(part), device)


def _has_nvidia_gpu() -> bool:
    """Query the driver directly, because importing PyTorch takes seconds."""
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return bool(driver.cuInit(0) == 0)
