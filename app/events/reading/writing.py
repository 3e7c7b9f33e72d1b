"""Writes events and labels in the layout of 3ET+."""

from pathlib import Path

import numpy as np

from ...core.arrays import Array, Mask
from ...core.files import write_atomically
from ..events import Events
from .source import SensorSize

_RECORD_DTYPE = np.dtype([("t", "<i8"), ("x", "<i2"), ("y", "<i2"), ("p", "u1")])
_CHUNK_EVENT_COUNT = 50_000  # divides a block, so that no chunk is decompressed twice


def write_recording(path: Path, events: Events, sensor_px: SensorSize) -> None:
    import h5py

    from .hdf5 import SENSOR_ATTRIBUTE

    records = np.rec.fromarrays([events.time_us, events.x, events.y, events.brighter], dtype=_RECORD_DTYPE)
    with write_atomically(path) as temporary_path, h5py.File(temporary_path, "w") as file:
        file.attrs[SENSOR_ATTRIBUTE] = sensor_px
        file.create_dataset(
            "events", data=records, chunks=(_CHUNK_EVENT_COUNT,), maxshape=(None,), compression="gzip", shuffle=True
        )


def write_labels(path: Path, points_px: Array, closed: Mask) -> None:
    """`points_px` is (n, 2) and `closed` is (n,), at 100 Hz from the first event."""
    lines = (f"({x:.2f}, {y:.2f}, {int(is_closed)})\n" for (x, y), is_closed in zip(points_px, closed, strict=True))
    with write_atomically(path) as temporary_path:
        temporary_path.write_text("".join(lines), encoding="utf-8")
