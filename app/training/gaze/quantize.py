"""Quantizes an exported FA-iTracker's inner convolutions to 8 bits."""

import logging
import tempfile
from pathlib import Path

import onnx
from onnxruntime.quantization import CalibrationDataReader, QuantFormat, QuantType, quantize_static

from ...core.arrays import Array
from .dataset import Examples

CALIBRATION_EXAMPLE_COUNT = 1000  # for the ranges of the activations


class _ExampleReader(CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, examples: Examples) -> None:
        stride = max(1, len(examples) // CALIBRATION_EXAMPLE_COUNT)
        self._inputs = zip(examples.crops[::stride].cpu().numpy(), examples.cues[::stride].cpu().numpy(), strict=True)

    def get_next(self) -> dict[str, Array] | None:
        return next(({"crops": crops, "cues": cues} for crops, cues in self._inputs), None)


def quantize_model(model: onnx.ModelProto, examples: Examples) -> onnx.ModelProto:
    """Each branch's first and last convolutions, which read the pixels and write the maps, stay in 32 bits."""
    weight_shapes = {weights.name: weights.dims for weights in model.graph.initializer}
    nodes = [node for node in model.graph.node if node.op_type == "Conv" and min(weight_shapes[node.input[1]][1:]) > 1]
    convolution_outputs = {node.output[0] for node in nodes}
    nodes += [node for node in model.graph.node if node.op_type == "Relu" and node.input[0] in convolution_outputs]
    logging.disable(logging.WARNING)  # the quantizer recommends preprocessing that the exporter has already done
    try:
        with tempfile.TemporaryDirectory() as directory:
            path = Path(directory) / "model.onnx"
            quantize_static(
                model,
                path,
                _ExampleReader(examples),
                QuantFormat.QOperator,
                per_channel=True,
                reduce_range=True,  # otherwise sums overflow on processors without VNNI
                activation_type=QuantType.QUInt8,
                nodes_to_quantize=[node.name for node in nodes],
                extra_options={"CalibMovingAverage": True},  # a rare outlier must not widen the quantization step
            )
            return onnx.load(path)
    finally:
        logging.disable(logging.NOTSET)
