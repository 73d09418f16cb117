"""Makes an ONNX graph read its weights from the safetensors file, so that they are stored once."""

import json
from collections.abc import Mapping

import numpy as np
import onnx
import safetensors.numpy
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from estampage.models.config import WEIGHTS_FILE

HEADER_SIZE_BYTES = 8  # a safetensors file starts with the length of its JSON header


def share_weights(graph: onnx.GraphProto, weights_file: bytes) -> None:
    """Replace the graph's copies of stored tensors with ONNX external data references, in place.

    The exporter fuses batch normalization into the preceding convolution, which scales each output
    channel. The graph keeps those scales, and the runtime applies them once, on load. A tensor that
    the exporter has renamed or rearranged stays in the graph.

    Args:
        graph: A float32 graph, exported from the weights in `weights_file`.
        weights_file: The content of `WEIGHTS_FILE`.
    """
    weights = safetensors.numpy.load(weights_file)
    offsets = _read_tensor_offsets(weights_file)
    for initializer in list(graph.initializer):
        name = initializer.name
        stored = weights.get(name)
        if stored is None or stored.dtype != np.float16:
            continue
        scales = _fit_channel_scales(stored, numpy_helper.to_array(initializer))
        if scales is None:
            continue
        initializer.CopyFrom(_create_reference(f"{name}.stored", stored, offsets[name]))
        graph.initializer.append(numpy_helper.from_array(scales, f"{name}.scales"))
        cast = helper.make_node("Cast", [f"{name}.stored"], [f"{name}.cast"], to=TensorProto.FLOAT)
        graph.node.insert(0, cast)
        graph.node.insert(1, helper.make_node("Mul", [f"{name}.cast", f"{name}.scales"], [name]))


def _read_tensor_offsets(weights_file: bytes) -> Mapping[str, int]:
    """Return each tensor's offset in bytes from the start of the file."""
    data_offset = HEADER_SIZE_BYTES + int.from_bytes(weights_file[:HEADER_SIZE_BYTES], "little")
    header = json.loads(weights_file[HEADER_SIZE_BYTES:data_offset])
    return {name: data_offset + entry["data_offsets"][0] for name, entry in header.items()}


def _fit_channel_scales(stored: NDArray, exported: NDArray) -> NDArray[np.float32] | None:
    """Return the factors along axis 0 that turn `stored` into `exported`, or None if none do."""
    if stored.shape != exported.shape:
        return None
    stored = stored.astype(np.float64)
    axes = tuple(range(1, stored.ndim))
    squared_norms = np.square(stored).sum(axes, keepdims=True).clip(min=np.finfo(float).tiny)
    scales = (stored * exported).sum(axes, keepdims=True) / squared_norms
    return scales.astype(np.float32) if np.allclose(stored * scales, exported) else None


def _create_reference(name: str, stored: NDArray[np.float16], offset: int) -> TensorProto:
    entries = {"location": WEIGHTS_FILE, "offset": offset, "length": stored.nbytes}
    return TensorProto(
        name=name,
        dims=stored.shape,
        data_type=TensorProto.FLOAT16,
        data_location=TensorProto.EXTERNAL,
        external_data=[
            onnx.StringStringEntryProto(key=key, value=str(value)) for key, value in entries.items()
        ],
    )
