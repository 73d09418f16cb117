"""Device selection, with a simulated NVIDIA GPU."""

from unittest.mock import Mock

import pytest
import torch

from estampage import EstampageError
from estampage.inference.runtimes import factory


@pytest.fixture(autouse=True)
def simulate_gpu(monkeypatch):
    """Report a CUDA device, whose tensors are allocated on the CPU."""
    create_ones = torch.ones
    monkeypatch.setattr(factory, "_has_nvidia_gpu", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", lambda size, dtype, device: create_ones(size, dtype=dtype))
    factory.get_gpu_error.cache_clear()
    yield
    factory.get_gpu_error.cache_clear()


def test_auto_selects_gpu_that_runs_kernels():
    assert factory.resolve_device("auto") == factory.resolve_device("cuda") == "cuda"


def test_gpu_without_kernels_is_skipped_by_auto_and_rejected_by_name(monkeypatch):
    error = RuntimeError("CUDA error: no kernel image is available\nDebugging advice")
    monkeypatch.setattr(torch.nn.functional, "conv2d", Mock(side_effect=error))
    assert factory.resolve_device("auto") == "cpu"
    with pytest.raises(EstampageError, match=r"cuda device: .* no kernel image is available$"):
        factory.resolve_device("cuda")
