"""A TensorFlow Lite graph's layers, each in the form that ONNX Runtime runs fastest.

ONNX Runtime's own PReLU and Pad exit its optimized memory layout and triple the runtime, so convolutions replace them.
A PReLU needs one fewer if its input and output are negated, so every tensor but the image is stored negated.
Branches of equal shape are merged, with concatenated channels, because a layer's overhead exceeds a small
layer's arithmetic. `ParallelTensors` contains the index of the corresponding tensor in each such branch.
"""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .tflite_graph import TfliteGraph, compute_same_padding

type ParallelTensors = tuple[int, ...]


class Subgraph(nn.Module):
    """The subgraph from `start` to `ends`. It contains only the layers on which `ends` depend."""

    def __init__(self, graph: TfliteGraph, start: ParallelTensors, ends: Sequence[ParallelTensors]) -> None:
        super().__init__()
        self._start = start
        self._ends = ends
        self._steps: dict[ParallelTensors, tuple[Callable[..., Tensor], list[ParallelTensors]]] = {}
        for end in ends:
            self._add_producers(graph, end)

    def _add_producers(self, graph: TfliteGraph, tensor: ParallelTensors) -> None:
        if tensor == self._start or tensor in self._steps:
            return
        kind = graph.producers[tensor[0]].kind
        inputs = list(zip(*(graph.producers[index].inputs for index in tensor), strict=True))
        layer = _build_layer(graph, kind, inputs, tensor)
        if isinstance(layer, nn.Module):
            self.add_module(f"layer{tensor[0]}", layer)
        variable_inputs = inputs[: 2 if kind == "ADD" else 1]
        for source in variable_inputs:
            self._add_producers(graph, source)
        self._steps[tensor] = layer, variable_inputs

    def forward(self, start: Tensor) -> list[Tensor]:
        values = {self._start: start}
        for tensor, (layer, inputs) in self._steps.items():
            values[tensor] = layer(*(values[source] for source in inputs))
        return [values[end] for end in self._ends]


class _Convolution(nn.Module):
    def __init__(
        self, weight: Tensor, bias: Tensor | None = None, stride: int = 1, padding: tuple[int, int] = (0, 0)
    ) -> None:
        """`padding` is the leading and trailing pixel count, on both axes."""
        super().__init__()
        self.weight = nn.Parameter(weight.contiguous())
        self.bias = None if bias is None else nn.Parameter(bias)
        self._stride = stride
        self._padding = padding * 2

    def forward(self, values: Tensor) -> Tensor:
        padded = F.pad(values, self._padding) if any(self._padding) else values
        return F.conv2d(padded, self.weight, self.bias, self._stride, groups=values.shape[1] // self.weight.shape[1])


class _Prelu(nn.Module):
    def __init__(self, slopes: Tensor) -> None:
        super().__init__()
        self.positive_correction = _build_scaling(slopes - 1)

    def forward(self, values: Tensor) -> Tensor:
        return torch.add(self.positive_correction(values.relu()), values)


def _build_scaling(factors: Tensor) -> _Convolution:
    return _Convolution(factors.reshape(-1, 1, 1, 1))


def _build_layer(
    graph: TfliteGraph, kind: str, inputs: list[ParallelTensors], output: ParallelTensors
) -> Callable[..., Tensor]:
    _, side, _, channels = graph.get_shape(inputs[0][0])
    _, output_side, _, output_channels = graph.get_shape(output[0])

    def concatenate_weights(weights: ParallelTensors, axis: int = -1) -> Tensor:
        return torch.cat([torch.tensor(graph.read_constant(index)) for index in weights], axis)

    if kind == "ADD":
        return torch.add
    if kind == "MAX_POOL_2D":
        negation = _build_scaling(-torch.ones(channels * len(output)))
        return nn.Sequential(negation, nn.MaxPool2d(2), negation)
    if kind == "PRELU":
        return _Prelu(concatenate_weights(inputs[1]))
    if kind == "PAD":  # with channels of zeros
        return _Convolution(torch.eye(output_channels, channels).repeat(len(output), 1)[..., None, None])
    weight = (
        concatenate_weights(inputs[1], 0).permute(0, 3, 1, 2)
        if kind == "CONV_2D"
        else concatenate_weights(inputs[1]).permute(3, 0, 1, 2)
    )
    if inputs[0] == (graph.input,):  # the source model expects RGB from 0 to 1
        weight = -weight.flip(1) / 255
    stride = side // output_side
    return _Convolution(
        weight,
        -concatenate_weights(inputs[2]),
        stride,
        compute_same_padding(side, output_side, weight.shape[-1], stride),
    )
