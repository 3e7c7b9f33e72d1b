"""Exports the pupil network as one ONNX graph, whose interface `events.model` describes.

The encoder processes all keyframes as a batch, and a Scan operator applies the sequence model to them one at a time.
"""

import copy
from pathlib import Path

import onnx
import torch
from onnx import compose, helper
from torch import Tensor, nn

from ...events.model import ADAPTIVE_WINDOWS_KEY, INPUT_NAMES, OUTPUT_NAMES, PRODUCER
from ...events.sampling import SUMMARY_SIZE
from ..onnx_file import convert_to_onnx, save_onnx
from .encoder import Estimate, WindowEncoder
from .network import PupilNetwork
from .sequence_model import STATE_SIZE, SequenceModel

_BATCH_AXIS = "keyframes"
_EXAMPLE_BATCH_SIZE = 3
_ESTIMATE_SIZE = 6


class _OnnxBidirectionalLstm(nn.Module):
    """Emits ONNX's LSTM operator directly, because PyTorch cannot export `nn.LSTM` with a dynamic batch size."""

    def __init__(self, lstm: nn.LSTM) -> None:
        super().__init__()
        self.hidden_size = lstm.hidden_size
        self.input_weight = _stack_directions(lstm, "weight_ih")
        self.hidden_weight = _stack_directions(lstm, "weight_hh")
        self.bias = torch.cat([_stack_directions(lstm, "bias_ih"), _stack_directions(lstm, "bias_hh")], 1)

    def forward(self, inputs: Tensor) -> tuple[Tensor]:
        batch_size, length, _ = inputs.shape
        outputs = torch.onnx.ops.symbolic(
            "LSTM",
            [inputs.transpose(0, 1), self.input_weight, self.hidden_weight, self.bias],
            {"direction": "bidirectional", "hidden_size": self.hidden_size},
            dtype=inputs.dtype,
            shape=[length, 2, batch_size, self.hidden_size],
        )
        return (outputs.permute(2, 0, 1, 3).flatten(2),)


def _stack_directions(lstm: nn.LSTM, name: str) -> Tensor:
    """Stack a parameter's two directions, and reorder its gates from PyTorch's order to ONNX's."""
    stacked = torch.stack([lstm.get_parameter(f"{name}_l0{suffix}").detach() for suffix in ("", "_reverse")])
    input_gate, forget_gate, cell_gate, output_gate = stacked.chunk(4, 1)
    return torch.cat([input_gate, output_gate, forget_gate, cell_gate], 1)


class _BatchEncoder(nn.Module):
    def __init__(self, encoder: WindowEncoder) -> None:
        super().__init__()
        self.encoder = copy.deepcopy(encoder)
        self.encoder.set_submodule("inter_group_lstm", _OnnxBidirectionalLstm(encoder.inter_group_lstm))

    def forward(self, points: Tensor, groups1: Tensor, groups2: Tensor, groups3: Tensor) -> tuple[Tensor, Tensor]:
        output = self.encoder(points, [groups1, groups2, groups3])
        return output.features, output.estimate.to_tensor()


class _SequenceStep(nn.Module):
    """The body of the Scan operator. Without a sequence model, it returns the window's estimate unchanged."""

    def __init__(self, model: SequenceModel | None) -> None:
        super().__init__()
        self.model = model

    def forward(
        self, state: Tensor, features: Tensor, window: Tensor, summary: Tensor, interval: Tensor
    ) -> tuple[Tensor, Tensor]:
        if self.model is None:
            return state.clone(), window.clone()
        window_estimate = Estimate.from_tensor(window[None, None])
        estimate, next_state = self.model(
            features[None, None], window_estimate, summary[None, None], interval[None, None], state[None]
        )
        return torch.where(interval < 0, state, next_state[0]), estimate.to_tensor()[0, 0]


def export_onnx(network: PupilNetwork, path: Path) -> None:
    *_, summary_name, interval_name, state_name = INPUT_NAMES
    estimates_name, next_state_name = OUTPUT_NAMES
    model = _convert_encoder(network)
    graph = model.graph
    scan_inputs = [*(output.name for output in graph.output), summary_name, interval_name]
    graph.node.append(
        helper.make_node(
            "Scan",
            [state_name, *scan_inputs],
            [next_state_name, estimates_name],
            body=_convert_sequence_step(network),
            num_scan_inputs=len(scan_inputs),
        )
    )
    graph.input.extend(
        [
            _describe_tensor(summary_name, _BATCH_AXIS, SUMMARY_SIZE),
            _describe_tensor(interval_name, _BATCH_AXIS, 1),
            _describe_tensor(state_name, STATE_SIZE),
        ]
    )
    del graph.output[:]
    graph.output.extend(
        [_describe_tensor(estimates_name, _BATCH_AXIS, _ESTIMATE_SIZE), _describe_tensor(next_state_name, STATE_SIZE)]
    )
    helper.set_model_props(model, {ADAPTIVE_WINDOWS_KEY: str(int(network.config.cloud.has_adaptive_windows))})
    save_onnx(model, path, PRODUCER)


def _convert_encoder(network: PupilNetwork) -> onnx.ModelProto:
    cloud = network.config.cloud
    tensors = [torch.zeros(_EXAMPLE_BATCH_SIZE, cloud.point_count, 4)]
    tensors += [torch.zeros(_EXAMPLE_BATCH_SIZE, *shape, dtype=torch.int16) for shape in cloud.stage_shapes]
    example_inputs = dict(zip(INPUT_NAMES, tensors, strict=False))
    dynamic_shapes = [{0: _BATCH_AXIS}] * len(example_inputs)
    return convert_to_onnx(
        _BatchEncoder(network.encoder), example_inputs, ["features", "window_estimates"], dynamic_shapes
    )


def _convert_sequence_step(network: PupilNetwork) -> onnx.GraphProto:
    input_sizes = {
        "state": STATE_SIZE,
        "features": network.config.widths[-1],
        "window": _ESTIMATE_SIZE,
        "summary": SUMMARY_SIZE,
        "interval": 1,
    }
    example_inputs = {name: torch.zeros(size) for name, size in input_sizes.items()}
    step_model = convert_to_onnx(_SequenceStep(network.sequence_model), example_inputs, ["next_state", "estimate"])
    return compose.add_prefix_graph(step_model.graph, "step/")


def _describe_tensor(name: str, *shape: int | str) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)
