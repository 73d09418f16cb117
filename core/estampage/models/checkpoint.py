"""Saves and loads a model directory: its configuration, weights and ONNX graphs."""

import copy
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import safetensors.torch
from numpy.typing import NDArray
from safetensors import SafetensorError
from torch import Tensor, nn

from estampage.errors import EstampageError
from estampage.files import write_atomically, write_json
from estampage.models.config import (
    CONFIG_FILE,
    WEIGHTS_FILE,
    ModelConfig,
    get_graph_file_name,
    read_config,
)
from estampage.models.export import serialize_graph
from estampage.models.families import build_network, get_family
from estampage.models.quantization import quantize_encoder
from estampage.models.weight_sharing import share_weights


def save_model(
    directory: Path,
    config: ModelConfig,
    network: nn.Module,
    calibration_images: Sequence[NDArray[np.uint8]] = (),
) -> None:
    """Write a model's weights, ONNX graphs and configuration.

    Tensors of rank 2 or more are stored as float16. The configuration is written last, so its
    presence marks the directory as complete.

    Args:
        directory: The output directory.
        config: The configuration that `network` was built from.
        network: The network, on any device. It is not modified.
        calibration_images: Typical inputs of a recognizer. If there are any, the graph of its
            encoder is quantized to int8.
    """
    network = copy.deepcopy(network).cpu().eval()
    weights = {
        name: (tensor.half() if tensor.ndim > 1 else tensor).contiguous()
        for name, tensor in network.state_dict().items()
    }
    network.load_state_dict(weights)  # so that the graphs are exported from the rounded weights
    weights_file = safetensors.torch.save(weights)
    write_atomically(directory / WEIGHTS_FILE, weights_file)
    graphs = get_family(config).export_graphs(network)
    if calibration_images:
        graphs["encoder"] = quantize_encoder(graphs["encoder"], calibration_images)
    for part, graph in graphs.items():
        share_weights(graph.graph, weights_file)
        write_atomically(directory / get_graph_file_name(part), serialize_graph(graph))
    write_json(directory / CONFIG_FILE, config)


def read_weights(directory: Path) -> dict[str, Tensor]:
    """Read a model's state dict, in its stored precision.

    Args:
        directory: The model directory.

    Raises:
        EstampageError: If the weights file is missing or damaged.
    """
    weights_path = directory / WEIGHTS_FILE
    try:
        return safetensors.torch.load_file(weights_path)
    except (OSError, SafetensorError) as error:
        raise EstampageError(f"{weights_path}: {error}") from error


def load_network(directory: Path) -> nn.Module:
    """Build a model's network and load its weights strictly.

    Args:
        directory: The model directory.

    Returns:
        The network, on the CPU and in evaluation mode.

    Raises:
        EstampageError: If a file is unreadable, or a tensor is missing, extra or of another shape.
    """
    network = build_network(read_config(directory))
    try:
        network.load_state_dict(read_weights(directory), strict=True)
    except RuntimeError as error:
        raise EstampageError(
            f"{directory}: the weights don't fit {CONFIG_FILE}: {error}"
        ) from error
    return network.eval()
