"""Provenance of a stored run: its weights and its hardware. This module requires PyTorch."""

import platform
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import msgspec
import torch
from torch.utils.flop_counter import FlopCounterMode

from estampage.evaluation.runs.record import (
    ENHANCED_SUFFIX,
    LogEntry,
    NetworkInfo,
    RunRecord,
)
from estampage.files import compute_sha256, read_text
from estampage.inference.runtimes.threads import count_usable_cpus
from estampage.models.config import LOG_FILE, WEIGHTS_FILE, ModelConfig, read_config
from estampage.models.families import build_network

FLOP_COUNT_INPUT_SHAPE = (1, 640, 640, 3)  # batch, height, width, channels


def add_provenance(
    record: RunRecord, weight_paths: Sequence[Path], device: str, *, is_enhanced: bool = False
) -> RunRecord:
    """Return a copy of a record that describes its networks and hardware.

    A stored run may be shared, so a model path is cut to its last two components.

    Args:
        record: The run's metadata.
        weight_paths: Model directories or third-party weight files, with the detector first.
        device: "cpu", "cuda" or "mps".
        is_enhanced: Whether images are enhanced before detection. It is added to the model name.

    Returns:
        The completed record.
    """
    model_name = "/".join(Path(record.model).parts[-2:]).lstrip("/") or record.model
    if is_enhanced:
        model_name += ENHANCED_SUFFIX
    return msgspec.structs.replace(
        record,
        model=model_name,
        networks=[_describe_weights(path) for path in weight_paths],
        hardware=describe_hardware(device),
    )


def describe_network(config: ModelConfig, weights_path: Path) -> NetworkInfo:
    """Describe one of Estampage's networks.

    Args:
        config: The model's configuration.
        weights_path: The weights file. A training log in the same directory is included.

    Returns:
        The network's entry for a `RunRecord`.
    """
    log_path = weights_path.with_name(LOG_FILE)
    training_log = []
    if log_path.exists():
        training_log = msgspec.json.Decoder(LogEntry).decode_lines(read_text(log_path))
    parameter_count, gigaflops = _measure_network_cost(config)
    return NetworkInfo(
        name=config.name,
        sha256=compute_sha256(weights_path),
        config=msgspec.to_builtins(config),
        parameter_count=parameter_count,
        gigaflops=gigaflops,
        training_log=training_log,
    )


def describe_hardware(device: str) -> str:
    """Describe a device of this machine.

    Args:
        device: "cpu", "cuda" or "mps".

    Returns:
        The GPU's name, or the usable CPU count, the architecture and instruction set.
    """
    if device == "cuda":
        return torch.cuda.get_device_name()
    if device == "mps":
        return "Apple GPU"
    cpu_details = filter(None, (platform.machine(), torch.backends.cpu.get_cpu_capability()))
    return f"{count_usable_cpus()} cores, {' '.join(cpu_details)}"


def _describe_weights(path: Path) -> NetworkInfo:
    if path.is_dir():
        return describe_network(read_config(path), path / WEIGHTS_FILE)
    return NetworkInfo(path.stem, compute_sha256(path))


@cache
def _measure_network_cost(config: ModelConfig) -> tuple[int, float | None]:
    """Return the parameter count and, for a detector, the gigaflops of one forward pass."""
    network = build_network(config).eval()
    parameter_count = sum(parameter.numel() for parameter in network.parameters())
    if not config.is_detector:
        return parameter_count, None
    with FlopCounterMode(display=False) as counter, torch.no_grad():
        network(torch.zeros(FLOP_COUNT_INPUT_SHAPE, dtype=torch.uint8))
    return parameter_count, round(counter.get_total_flops() / 1e9, 2)
