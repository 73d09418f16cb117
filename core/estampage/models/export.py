"""Exports networks as ONNX graphs with dynamic input sizes."""

import io
import warnings
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn

from estampage.models.config import INPUT_MULTIPLE
from estampage.models.recognition.preprocessing import LINE_THICKNESS


class _TracedInput(NamedTuple):
    example: Tensor
    dynamic_axes: list[int]


def export_image_network(network: nn.Module) -> onnx.ModelProto:
    """Export a detector or a restorer.

    Args:
        network: Takes uint8 RGB images, (N, H, W, 3), and returns one tensor.

    Returns:
        A graph for any N, and any H and W that are multiples of `INPUT_MULTIPLE`.
    """
    example = torch.zeros((2, 256, 320, 3), dtype=torch.uint8)
    dynamic_shape = {
        0: torch.export.Dim("batch"),
        1: INPUT_MULTIPLE * torch.export.Dim("rows"),
        2: INPUT_MULTIPLE * torch.export.Dim("columns"),
    }
    return _export_with_dynamo(network, example, dynamic_shape, ["output"])


def export_sign_network(network: nn.Module, input_size: int) -> onnx.ModelProto:
    """Export a `SignNetwork`, for any number of inputs of `input_size` pixels."""
    example = torch.zeros((2, input_size, input_size, 1), dtype=torch.uint8)
    output_names = ["logits", "attribute_logits", "embeddings"]
    return _export_with_dynamo(network, example, {0: torch.export.Dim("batch")}, output_names)


def _export_with_dynamo(
    network: nn.Module,
    example: Tensor,
    dynamic_shape: Mapping[int, object],
    output_names: list[str],
) -> onnx.ModelProto:
    program = torch.onnx.export(
        network,
        (example,),
        input_names=["images"],
        output_names=output_names,
        dynamic_shapes=(dynamic_shape,),
        dynamo=True,
        verbose=False,
    )
    assert program is not None
    return program.model_proto


def export_recognition_network(
    encoder: nn.Module, decoder: nn.Module
) -> dict[str, onnx.ModelProto]:
    """Export a recognizer's encoder and decoder.

    The classifier is in neither graph, because both would hold a copy of its large matrix.

    Args:
        encoder: A `LineEncoder`.
        decoder: The `AttentionDecoder` of the same network.

    Returns:
        The graphs, under the keys `encoder` and `decoder`.
    """
    images = torch.zeros((1, LINE_THICKNESS, 96, 1), dtype=torch.uint8)
    features, steps, frames = encoder(images)
    encoder_inputs = {"images": _TracedInput(images, [1, 2])}
    decoder_inputs = {
        "features": _TracedInput(features, [0, 3]),
        "steps": _TracedInput(steps, [0, 1]),
        "mask": _TracedInput(torch.ones(steps.shape[:2]), [0, 1]),
        "previous": _TracedInput(frames[:, :3], [0, 1]),
    }
    return {
        "encoder": _export_by_tracing(encoder, encoder_inputs),
        "decoder": _export_by_tracing(decoder, decoder_inputs),
    }


def _export_by_tracing(module: nn.Module, inputs: dict[str, _TracedInput]) -> onnx.ModelProto:
    """Use the TorchScript exporter, since the dynamo one makes an LSTM's length constant."""
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            module,
            tuple(traced.example for traced in inputs.values()),
            buffer,  # type: ignore[arg-type]
            input_names=list(inputs),
            dynamic_axes={name: traced.dynamic_axes for name, traced in inputs.items()},
            dynamo=False,
        )
    return onnx.load_from_string(buffer.getvalue())


def serialize_graph(model: onnx.ModelProto) -> bytes:
    """Return the content of `model`'s file, without metadata and in half precision."""
    for element in (model.graph, *model.graph.node, *model.graph.value_info):
        del element.metadata_props[:]  # stack traces, which hold local file paths
    _convert_weights_to_float16(model.graph)
    return model.SerializeToString()


def _convert_weights_to_float16(graph: onnx.GraphProto) -> None:
    """Store tensors of rank 2 or more as float16. The runtime casts them back once, on load."""
    for tensor in graph.initializer:
        if tensor.data_type == onnx.TensorProto.FLOAT and len(tensor.dims) > 1:
            name, half_name = tensor.name, f"{tensor.name}.half"
            values = numpy_helper.to_array(tensor).astype(np.float16)
            tensor.CopyFrom(numpy_helper.from_array(values, half_name))
            cast = helper.make_node("Cast", [half_name], [name], to=onnx.TensorProto.FLOAT)
            graph.node.insert(0, cast)
