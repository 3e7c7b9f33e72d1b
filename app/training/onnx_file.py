"""Writes ONNX files, and recognizes those that a `foveate train` command wrote."""

import logging
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import onnx
import torch
from torch import Tensor, nn

from ..core.files import write_atomically
from ..session.outputs import OutputRecognizer

_IR_VERSION_FIELD_BYTES = 2  # the only field that precedes `producer_name` in a serialized model


def convert_to_onnx(
    module: nn.Module, example: dict[str, Tensor], output_names: Sequence[str], dynamic_shapes: Any = None
) -> onnx.ModelProto:
    """`example` maps each input name to a tensor. `dynamic_shapes` is passed to `torch.onnx.export`."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            module.eval(),
            tuple(example.values()),
            input_names=list(example),
            output_names=output_names,
            dynamic_shapes=dynamic_shapes,
            verbose=False,
        )
    assert program is not None
    model: onnx.ModelProto = program.model_proto
    for node in model.graph.node:
        del node.metadata_props[:]  # stack traces, which contain local paths
    return model


def save_onnx(model: onnx.ModelProto, path: Path, producer: str) -> None:
    """`producer` is the command's name, such as "foveate train gaze"."""
    model.producer_name = producer
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(model.SerializeToString())


def match_producer(producer: str) -> OutputRecognizer:
    """Recognize the files that `save_onnx` wrote with this `producer`."""
    expected_bytes: bytes = onnx.ModelProto(producer_name=producer).SerializeToString()

    def has_producer(path: Path) -> bool:
        with path.open("rb") as file:
            file.seek(_IR_VERSION_FIELD_BYTES)
            return file.read(len(expected_bytes)) == expected_bytes

    return has_producer
