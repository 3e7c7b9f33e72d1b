"""Loads networks into ONNX Runtime."""

from collections.abc import Collection
from importlib.resources import files
from pathlib import Path
from typing import Any

import onnxruntime

from .errors import FoveateError
from .files import wrap_read_errors

MAX_MODEL_BYTES = 500_000_000


def get_bundled_model_path(name: str) -> Path:
    return Path(str(files("foveate.models") / f"{name}.onnx"))


def open_model(path: Path, output_names: Collection[str], export_command: str) -> tuple[Any, bytes]:
    """Return the inference session and the file's content. Models from `export_command` have these `output_names`."""
    with wrap_read_errors(path, MAX_MODEL_BYTES):
        content = path.read_bytes()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # on networks this small, synchronization costs more than a second thread saves
    options.log_severity_level = 4
    try:
        session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's exceptions have no narrower base class
        raise FoveateError(f"{path}: is not an ONNX model") from error
    if not {output.name for output in session.get_outputs()} >= set(output_names):
        raise FoveateError(f"{path}: is not a model made by `{export_command}`")
    return session, content
