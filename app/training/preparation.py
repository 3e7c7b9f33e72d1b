"""Validates a training run's options before training starts."""

from collections.abc import Iterable
from pathlib import Path

import torch

from ..core.errors import FoveateError
from ..session.outputs import refuse_overwriting
from .checkpoint import is_checkpoint
from .onnx_file import match_producer


def get_config[Config](configs: dict[str, Config], name: str) -> Config:
    if name not in configs:
        raise FoveateError(f"--config: there is no configuration {name!r}; choose {' or '.join(configs)}")
    return configs[name]


def check_model_output(output: Path, producer: str, inputs: Iterable[Path | None], force: bool) -> None:
    """Raise FoveateError unless the model `output`, and its .npz weights file, may be written.

    `producer` is the command's name, as it is passed to `save_onnx`.
    """
    if output.suffix != ".onnx":
        raise FoveateError(f"{output}: the model's name must end in .onnx")
    is_own_model = match_producer(producer)
    refuse_overwriting(
        inputs,
        [output, output.with_suffix(".npz")],
        lambda path: is_own_model(path) if path == output else is_checkpoint(path),
        force,
    )


def initialize_torch(seed: int, thread_count: int, device_name: str = "cpu") -> torch.device:
    """Seed PyTorch, set its thread count, and return the device to train on."""
    if device_name == "cuda" and not torch.cuda.is_available():
        raise FoveateError("--device cuda: PyTorch finds no CUDA device")
    torch.set_num_threads(thread_count)
    torch.manual_seed(seed)
    return torch.device(device_name)
