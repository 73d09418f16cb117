"""Post-training int8 quantization of a recognizer's encoder, for faster inference on a CPU."""

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
from numpy.typing import NDArray

from estampage.models.onnxruntime_import import import_onnxruntime

CONVOLUTION_SCOPES = ("/features", "/window")  # prefixes of the exported nodes' names


class _CalibrationInputs:
    """ONNX Runtime's `CalibrationDataReader` protocol, over single images."""

    def __init__(self, images: Iterable[NDArray[np.uint8]]) -> None:
        self.inputs = ({"images": image[None]} for image in images)

    def get_next(self) -> dict[str, NDArray[np.uint8]] | None:
        return next(self.inputs, None)


def quantize_encoder(
    encoder: onnx.ModelProto, calibration_images: Iterable[NDArray[np.uint8]]
) -> onnx.ModelProto:
    """Quantize the convolutions statically, and the LSTM and linear layers dynamically.

    Args:
        encoder: The float32 graph of a `LineEncoder`.
        calibration_images: Typical inputs, each (H, W, 1). They set the activations' ranges.

    Returns:
        The quantized graph, with the same inputs and outputs.
    """
    import_onnxruntime()
    from onnxruntime import quantization

    # Weights have 7 bits, because products of 8-bit values saturate on processors without VNNI.
    weight_options = {"per_channel": True, "reduce_range": True}
    with TemporaryDirectory() as directory:
        static_path, dynamic_path = Path(directory, "static.onnx"), Path(directory, "dynamic.onnx")
        quantization.quantize_static(
            encoder,
            static_path,
            _CalibrationInputs(calibration_images),
            quant_format=quantization.QuantFormat.QOperator,
            activation_type=quantization.QuantType.QUInt8,
            nodes_to_quantize=[
                node.name for node in encoder.graph.node if node.name.startswith(CONVOLUTION_SCOPES)
            ],
            extra_options={"CalibMovingAverage": True},  # so that no outlier sets a range
            **weight_options,
        )
        quantization.quantize_dynamic(
            static_path, dynamic_path, op_types_to_quantize=["LSTM", "MatMul"], **weight_options
        )
        return onnx.load(dynamic_path)
