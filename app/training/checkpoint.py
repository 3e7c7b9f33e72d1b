"""Checkpoints: weights and optimizer state as plain arrays in an .npz file, which, unlike a pickle, cannot run code.

| Key | Content |
|---|---|
| `format_version` | See `core.migrations`. A file without it is version 1 |
| `step` | The number of completed training steps |
| `network/<layer>.<tensor>` | One parameter or buffer |
| `optimiser/<index>/<name>` | AdamW's state for the parameter with that index. Only in resumable checkpoints |

A network's optional `STORED_LAYER_NAMES` maps its attributes to `<layer>`, so renaming one leaves the files valid.
"""

import hashlib
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np
import torch
from torch import nn

from ..core.arrays import Array
from ..core.errors import FoveateError
from ..core.files import wrap_read_errors, write_atomically
from ..core.migrations import CHECKPOINT_FORMAT

_VERSION_KEY = "format_version"
_STEP_KEY = "step"
_NETWORK_PREFIX = "network/"
_OPTIMIZER_PREFIX = "optimiser/"


def save_checkpoint(
    path: Path, network: nn.Module, optimizer: torch.optim.Optimizer | None = None, step: int = 0
) -> None:
    keys = _get_stored_keys(network)
    tensors = {keys[name]: tensor for name, tensor in network.state_dict().items()}
    for index, state in (optimizer.state_dict()["state"] if optimizer else {}).items():
        tensors |= {f"{_OPTIMIZER_PREFIX}{index}/{name}": tensor for name, tensor in state.items()}
    arrays = {key: tensor.cpu().numpy() for key, tensor in tensors.items()}
    arrays |= {_VERSION_KEY: np.array(CHECKPOINT_FORMAT.version), _STEP_KEY: np.array(step)}
    with write_atomically(path) as temporary_path:
        np.savez(temporary_path, allow_pickle=False, **arrays)


def read_checkpoint(path: Path) -> dict[str, Array]:
    """Return a checkpoint's arrays by key, upgraded to the current format version."""
    with wrap_read_errors(path), path.open("rb") as file:
        try:
            arrays = dict(np.lib.npyio.NpzFile(file))
            version = arrays.pop(_VERSION_KEY, np.array(1)).item()
            arrays[_STEP_KEY].item()
            return CHECKPOINT_FORMAT.upgrade(arrays, version)
        except FoveateError as error:
            raise FoveateError(f"{path}: {error}") from error
        except (ValueError, EOFError, KeyError, AttributeError, zlib.error, zipfile.BadZipFile) as error:
            raise FoveateError(f"{path}: is not a checkpoint, or is damaged") from error


def load_checkpoint(path: Path, network: nn.Module, optimizer: torch.optim.Optimizer | None = None) -> int:
    """Restore `network` and `optimizer` in place, and return the number of completed steps."""
    arrays = read_checkpoint(path)
    try:
        network.load_state_dict({name: torch.tensor(arrays[key]) for name, key in _get_stored_keys(network).items()})
    except (KeyError, TypeError, RuntimeError) as error:
        raise FoveateError(f"{path}: does not hold weights for this configuration of the network") from error
    if optimizer:
        _restore_optimizer(optimizer, arrays)
    return int(arrays[_STEP_KEY].item())


def read_layer_names(path: Path) -> set[str]:
    """Return the stored names of a checkpoint's top-level layers."""
    keys = [key for key in read_checkpoint(path) if key.startswith(_NETWORK_PREFIX)]
    return {key.removeprefix(_NETWORK_PREFIX).partition(".")[0] for key in keys}


def is_checkpoint(path: Path) -> bool:
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as file:
        return f"{_STEP_KEY}.npy" in file.namelist()
    return False


def compute_run_id(settings: object, start_from: Path | None) -> str:
    """Hash all inputs of a run. Its checkpoint is named after this, so a changed run never resumes another's."""
    return hashlib.sha256(repr(settings).encode() + (start_from.read_bytes() if start_from else b"")).hexdigest()[:12]


def _get_stored_keys(network: nn.Module) -> dict[str, str]:
    """Map each name in `network.state_dict()` to its key in the file."""
    layer_names: dict[str, str] = getattr(network, "STORED_LAYER_NAMES", {})
    keys = {}
    for name in network.state_dict():
        attribute, separator, tensor_name = name.partition(".")
        keys[name] = _NETWORK_PREFIX + layer_names.get(attribute, attribute) + separator + tensor_name
    return keys


def _restore_optimizer(optimizer: torch.optim.Optimizer, arrays: dict[str, Array]) -> None:
    parameters = [parameter for group in optimizer.param_groups for parameter in group["params"]]
    for index, parameter in enumerate(parameters):
        prefix = f"{_OPTIMIZER_PREFIX}{index}/"
        for key in (key for key in arrays if key.startswith(prefix)):
            value = torch.tensor(arrays[key], device=parameter.device)
            if value.ndim:  # the fused optimizer needs its moments in the parameter's memory layout
                value = torch.empty_like(parameter).copy_(value)
            optimizer.state[parameter][key.removeprefix(prefix)] = value
