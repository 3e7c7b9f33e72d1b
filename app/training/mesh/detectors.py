"""Converts a BlazeFace detector (Bazarevsky et al., 2019) to ONNX, operation by operation."""

from typing import Any

import numpy as np
import onnx
import tflite
from onnx import helper, numpy_helper

from ...core.arrays import Array
from ...face.detector import DETECTOR_OUTPUTS
from .tflite_graph import Operation, TfliteGraph, compute_same_padding

INPUT_NAME = "planes_rgb"
OPSET_VERSION = 18
IR_VERSION = 9
_NHWC_TO_NCHW = [0, 3, 1, 2]
_NCHW_TO_NHWC = [0, 2, 3, 1]
_CONSTANT_OPERATIONS = ("DEQUANTIZE", "DENSIFY")


def convert_detector(graph: TfliteGraph) -> onnx.ModelProto:
    return _DetectorConverter(graph).build_model()


class _DetectorConverter:
    """Image tensors are channels-last in TensorFlow Lite, and channels-first in ONNX."""

    def __init__(self, graph: TfliteGraph) -> None:
        self._graph = graph
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._names = {graph.input: INPUT_NAME}

    def build_model(self) -> onnx.ModelProto:
        graph = self._graph
        for tensor, operation in graph.producers.items():
            if operation.kind not in _CONSTANT_OPERATIONS:
                self._names[tensor] = self._convert_operation(operation, graph.get_shape(tensor))
        outputs = []
        for tensor, name in zip(graph.outputs.values(), DETECTOR_OUTPUTS, strict=True):
            self._nodes.append(helper.make_node("Identity", [self._names[tensor]], [name]))
            outputs.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, graph.get_shape(tensor)))
        input_shape = np.take(graph.get_shape(graph.input), _NHWC_TO_NCHW).tolist()
        inputs = [helper.make_tensor_value_info(INPUT_NAME, onnx.TensorProto.FLOAT, input_shape)]
        return helper.make_model(
            helper.make_graph(self._nodes, "blazeface", inputs, outputs, self._constants),
            opset_imports=[helper.make_opsetid("", OPSET_VERSION)],
            ir_version=IR_VERSION,
        )

    def _convert_operation(self, operation: Operation, output_shape: list[int]) -> str:
        """Add the equivalent nodes, and return the name of their output."""
        source = self._names[operation.inputs[0]]
        match operation.kind:
            case "CONV_2D" | "DEPTHWISE_CONV_2D":
                return self._convert_convolution(operation, output_shape)
            case "ADD":
                sum_name = self._add_node("Add", source, self._names[operation.inputs[1]])
                return self._add_fused_activation(sum_name, operation.read_options(tflite.AddOptions))
            case "RELU":
                return self._add_node("Relu", source)
            case "PAD":
                pads = self._graph.read_constant(operation.inputs[1])[_NHWC_TO_NCHW].T.ravel()
                return self._add_node("Pad", source, self._add_constant(pads.astype(np.int64)))
            case "MAX_POOL_2D":
                return self._add_node("MaxPool", source, kernel_shape=[2, 2], strides=[2, 2])
            case "RESIZE_BILINEAR":
                options = operation.read_options(tflite.ResizeBilinearOptions)
                mode = "align_corners" if options.AlignCorners() else "asymmetric"
                mode = "half_pixel" if options.HalfPixelCenters() else mode
                sizes = self._add_constant(np.array(output_shape, np.int64)[_NHWC_TO_NCHW])
                return self._add_node(
                    "Resize", source, "", "", sizes, mode="linear", coordinate_transformation_mode=mode
                )
            case "DEPTH_TO_SPACE":
                block_size = operation.read_options(tflite.DepthToSpaceOptions).BlockSize()
                return self._add_node("DepthToSpace", source, blocksize=block_size)
            case "RESHAPE":
                channels_last = self._add_node("Transpose", source, perm=_NCHW_TO_NHWC)
                return self._add_node("Reshape", channels_last, self._add_constant(np.array(output_shape, np.int64)))
            case "CONCATENATION":
                return self._add_node("Concat", *(self._names[tensor] for tensor in operation.inputs), axis=1)
        raise ValueError(f"unsupported operation {operation.kind}")

    def _convert_convolution(self, operation: Operation, output_shape: list[int]) -> str:
        source, weight_tensor, bias_tensor = operation.inputs
        is_depthwise = operation.kind == "DEPTHWISE_CONV_2D"
        options = operation.read_options(tflite.DepthwiseConv2DOptions if is_depthwise else tflite.Conv2DOptions)
        weight = self._graph.read_constant(weight_tensor).transpose((3, 0, 1, 2) if is_depthwise else _NHWC_TO_NCHW)
        stride = options.StrideH()
        leading_padding, trailing_padding = compute_same_padding(
            self._graph.get_shape(source)[1], output_shape[1], weight.shape[2], stride
        )
        output = self._add_node(
            "Conv",
            self._names[source],
            self._add_constant(weight),
            self._add_constant(self._graph.read_constant(bias_tensor)),
            strides=[stride, stride],
            group=len(weight) if is_depthwise else 1,
            pads=[leading_padding, leading_padding, trailing_padding, trailing_padding],
        )
        return self._add_fused_activation(output, options)

    def _add_fused_activation(self, source: str, options: Any) -> str:
        activation = options.FusedActivationFunction()
        if activation not in (tflite.ActivationFunctionType.NONE, tflite.ActivationFunctionType.RELU):
            raise ValueError(f"unsupported activation {activation}")
        return self._add_node("Relu", source) if activation else source

    def _add_node(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"n{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, inputs, [name], **attributes))
        return name

    def _add_constant(self, values: Array) -> str:
        name = f"c{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.ascontiguousarray(values), name))
        return name
