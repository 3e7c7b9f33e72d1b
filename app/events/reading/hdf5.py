"""HDF5 in the layouts of 3ET+ (`events` with fields t, x, y, p) and SEET (`events` of shape (N, 4))."""

import io
import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import h5py

from ...core.arrays import Array
from ...core.format_errors import FileFormatError, TruncatedFileError
from .source import BLOCK_EVENT_COUNT, Blocks, EventSource, SensorSize, are_integers, build_events, unwrap_counter

SENSOR_ATTRIBUTE = "sensor_px"
_MAX_FRAME_COUNT = 10_000_000
_H5PY_ERRORS = (OSError, KeyError, RuntimeError, TypeError, ValueError, OverflowError)


def open_source(path: Path) -> EventSource:
    with _open_file(path) as (file, is_truncated):
        events = _get_dataset(file, "events")
        if events is None:
            raise FileFormatError("has no dataset named events, as 3ET+ and SEET files do")
        read_blocks = partial(_read_blocks, path)
        declared_sensor_px = _parse_sensor_size(file)
        fields = events.dtype.names or ()
        if events.ndim == 1 and all(name in fields and events.dtype[name].kind in "biuf" for name in "txyp"):
            return EventSource("3ET+", read_blocks, declared_sensor_px, (640, 480))
        if events.ndim == 2 and events.shape[1] == 4 and events.dtype.kind in "iuf":
            return EventSource(
                "SEET", read_blocks, declared_sensor_px, (240, 180), _read_frame_times(file, is_truncated)
            )
        raise FileFormatError("has events that are neither records of t, x, y and p nor four columns of numbers")


class _TruncatedFileReader(io.FileIO):
    """Hides the file's size from HDF5, which rejects truncated files, and fails only on reading the missing part."""

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        return super().seek(1 << 40) if whence == io.SEEK_END else super().seek(offset, whence)

    def readinto(self, buffer: Any, /) -> int:
        if super().readinto(buffer) != len(buffer):
            raise OSError("it is truncated")
        return len(buffer)


@contextmanager
def _open_file(path: Path) -> Iterator[tuple[Any, bool]]:
    """Yield the HDF5 file, and whether it is truncated."""
    try:
        with ExitStack() as stack:
            try:
                file, is_truncated = h5py.File(path, "r"), False
            except OSError as error:
                if "truncated file" not in str(error):
                    raise
                file, is_truncated = h5py.File(stack.enter_context(_TruncatedFileReader(path)), "r"), True
            yield stack.enter_context(file), is_truncated
    except _H5PY_ERRORS as error:
        raise FileFormatError(f"cannot be read as HDF5: {' '.join(str(error).split())}") from error


def _get_dataset(file: Any, name: str) -> Any:
    """Return None if `name` is absent. Links are rejected, since even a soft link can resolve to another file."""
    link = file.get(name, getlink=True)
    if link is None:
        return None
    if not isinstance(link, h5py.HardLink):
        raise FileFormatError(f"has a link instead of {name}, and links are not followed")
    dataset = file[name]
    if not isinstance(dataset, h5py.Dataset):
        return None
    if dataset.is_virtual or dataset.external:
        raise FileFormatError(f"stores {name} in other files, which are not followed")
    return dataset


def _parse_sensor_size(file: Any) -> SensorSize | None:
    if SENSOR_ATTRIBUTE not in file.attrs:
        return None
    width, height = file.attrs[SENSOR_ATTRIBUTE]
    return int(width), int(height)


def _read_frame_times(file: Any, is_truncated: bool) -> Array | None:
    try:
        frames = _get_dataset(file, "frame_ts")
        if frames is None or not frames.size or frames.size > _MAX_FRAME_COUNT or frames.dtype.kind not in "iuf":
            return None
        times_us = _unwrap_times(frames[()].ravel(), None)
        return times_us if are_integers(times_us) else None
    except _H5PY_ERRORS:
        if is_truncated:
            return None
        raise


def _unwrap_times(times_us: Array, last_us: int | None) -> Array:
    return unwrap_counter(times_us, 32, last_us) if times_us.dtype.kind in "iu" and times_us.itemsize == 4 else times_us


def _count_written_rows(dataset: Any) -> int:
    """Rows that a recorder reserved but never wrote would read as events at time zero."""
    if not dataset.chunks:
        return len(dataset) if dataset.id.get_storage_size() else 0
    chunks_per_row = math.ceil(dataset.shape[1] / dataset.chunks[1]) if dataset.ndim == 2 else 1
    return int(min(len(dataset), dataset.id.get_num_chunks() // chunks_per_row * dataset.chunks[0]))


def _read_blocks(path: Path, checkpoint: tuple[int, int | None] | None) -> Blocks:
    row_index, last_us = checkpoint or (0, None)
    with _open_file(path) as (file, is_truncated):
        dataset = _get_dataset(file, "events")
        row_count = len(dataset) if is_truncated else _count_written_rows(dataset)
        batch_size = BLOCK_EVENT_COUNT
        while row_index < row_count:
            try:
                rows = dataset[row_index : min(row_index + batch_size, row_count)]
            except _H5PY_ERRORS as error:
                batch_size //= 2  # bisect to the last readable row
                if batch_size:
                    continue
                raise TruncatedFileError(
                    "is truncated" if is_truncated else "has a part that cannot be decompressed"
                ) from error
            time_us, x, y, polarity = rows.T if rows.ndim == 2 else (rows[name] for name in "txyp")
            events = build_events(_unwrap_times(time_us, last_us), x, y, polarity)
            row_index += len(events)
            last_us = int(events.time_us[-1])
            yield events, (row_index, last_us)
        if is_truncated or row_count < len(dataset):
            raise TruncatedFileError("is truncated")
