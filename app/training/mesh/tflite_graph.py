"""A TensorFlow Lite file as a table of the operation that produces each tensor."""

import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import tflite
from flatbuffers import flexbuffers

from ...core.arrays import Array
from ...core.errors import FoveateError
from ...core.files import wrap_read_errors

MAX_FILE_BYTES = 100_000_000
_DTYPES = {tflite.TensorType.FLOAT32: "<f4", tflite.TensorType.FLOAT16: "<f2", tflite.TensorType.INT32: "<i4"}
_INDEX_VECTOR_TYPES = {1: tflite.Int32Vector, 2: tflite.Uint16Vector, 3: tflite.Uint8Vector}


@dataclass(frozen=True)
class Operation:
    kind: str
    inputs: list[int]
    custom_options: dict[str, Any]  # of MediaPipe's own operations
    builtin_options: Any  # an untyped FlatBuffers table, or None

    def read_options(self, options_type: Any) -> Any:
        return _read_table(options_type, self.builtin_options)


class TfliteGraph:
    """Tensors are identified by their indices. `producers` is in execution order."""

    def __init__(self, path: Path) -> None:
        with wrap_read_errors(path, MAX_FILE_BYTES):
            content = path.read_bytes()
        try:
            if not tflite.Model.ModelBufferHasIdentifier(content, 0):
                raise ValueError("the file identifier is missing")
            self._model = tflite.Model.GetRootAs(content)
            self._graph = graph = self._model.Subgraphs(0)
            self.input: int = graph.Inputs(0)
            self.outputs: dict[str, int] = {
                graph.Tensors(tensor).Name().decode(): tensor for tensor in graph.OutputsAsNumpy().tolist()
            }
            operators = map(graph.Operators, range(graph.OperatorsLength()))
            self.producers: dict[int, Operation] = {
                operator.Outputs(0): self._read_operation(operator) for operator in operators
            }
        except (ValueError, TypeError, IndexError, struct.error) as error:
            raise FoveateError(f"{path}: is not a TensorFlow Lite model, or is damaged") from error

    def get_shape(self, tensor: int) -> list[int]:
        return list(map(int, self._graph.Tensors(tensor).ShapeAsNumpy()))

    def read_constant(self, tensor: int) -> Array:
        """A constant's values. Those that the file stores in 16 bits or sparsely become dense float32."""
        if tensor in self.producers:  # by DEQUANTIZE or DENSIFY
            return self.read_constant(self.producers[tensor].inputs[0]).astype(np.float32)
        stored_tensor = self._graph.Tensors(tensor)
        shape = self.get_shape(tensor)
        values: Array = self._model.Buffers(stored_tensor.Buffer()).DataAsNumpy().view(_DTYPES[stored_tensor.Type()])
        if stored_tensor.Sparsity() is None:
            return values.reshape(shape)
        last_axis = stored_tensor.Sparsity().DimMetadata(len(shape) - 1)  # compressed sparse rows
        row_starts = _read_indices(last_axis.ArraySegmentsType(), last_axis.ArraySegments())
        columns = _read_indices(last_axis.ArrayIndicesType(), last_axis.ArrayIndices())
        dense_values = np.zeros((len(row_starts) - 1, shape[-1]), values.dtype)
        dense_values[np.repeat(np.arange(len(dense_values)), np.diff(row_starts)), columns] = values
        return dense_values.reshape(shape)

    def find_upstream(self, tensor: int, kind: str) -> int:
        """The nearest tensor that an operation of this `kind` produces, following first inputs backward."""
        operation = self.producers[tensor]
        return tensor if operation.kind == kind else self.find_upstream(operation.inputs[0], kind)

    def _read_operation(self, operator: Any) -> Operation:
        code = self._model.OperatorCodes(operator.OpcodeIndex())
        kind = code.CustomCode().decode() if code.CustomCode() else tflite.opcode2name(code.BuiltinCode())
        options = flexbuffers.Loads(operator.CustomOptionsAsNumpy().tobytes()) if operator.CustomOptionsLength() else {}
        return Operation(kind, operator.InputsAsNumpy().tolist(), options, operator.BuiltinOptions())


def compute_same_padding(input_side: int, output_side: int, kernel_size: int, stride: int) -> tuple[int, int]:
    """A convolution's leading and trailing padding. If the total is odd, the trailing padding is larger."""
    total_padding = max(0, (output_side - 1) * stride + kernel_size - input_side)
    return total_padding // 2, total_padding - total_padding // 2


def _read_table(table_type: Any, untyped_table: Any) -> Any:
    table = table_type()
    table.Init(untyped_table.Bytes, untyped_table.Pos)
    return table


def _read_indices(vector_type: int, untyped_table: Any) -> Array:
    return np.asarray(_read_table(_INDEX_VECTOR_TYPES[vector_type], untyped_table).ValuesAsNumpy(), int)
