"""Writes a simulated eye as a labeled recording, such as the bundled sample."""

from pathlib import Path

import h5py
import numpy as np

from ...core.files import OutputTransaction
from ...events.reading import write_labels, write_recording
from ...session.outputs import refuse_overwriting
from .sensor import SENSOR_PX
from .simulator import simulate_eye

_SEED_STREAM = 2  # training uses the streams 0 and 1
_SEED_ATTRIBUTE = "foveate_simulation_seed"


def write_simulated_recording(path: Path, duration_s: float, seed: int, force: bool = False) -> None:
    label_path = path.with_name(f"{path.stem}_label.txt")
    refuse_overwriting([], [path, label_path], lambda _: _is_simulated_recording(path), force)
    recording = simulate_eye(duration_s, np.random.default_rng([seed, _SEED_STREAM, 0]))
    with OutputTransaction() as transaction:
        staged_path = transaction.stage(path)
        write_recording(staged_path, recording.events, SENSOR_PX)
        with h5py.File(staged_path, "r+") as file:
            file.attrs[_SEED_ATTRIBUTE] = str(seed)
        write_labels(transaction.stage(label_path), recording.pupil_px, recording.closed)


def _is_simulated_recording(path: Path) -> bool:
    if not h5py.is_hdf5(path):
        return False
    with h5py.File(path) as file:
        return _SEED_ATTRIBUTE in file.attrs
