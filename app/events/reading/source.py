"""The interface of a format's reader, and the validation and record decoding common to all readers."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...core.arrays import Array
from ...core.format_errors import FileFormatError, TruncatedFileError
from ..events import Events

BLOCK_EVENT_COUNT = 250_000
MAX_SIDE_PX = 8192
_MAX_TIME_US = 2**53  # 285 years, and exactly representable as a float

type SensorSize = tuple[int, int]  # width and height in pixels
# Each block of events is paired with the checkpoint from which the reader can resume after it, or None if it cannot.
type Blocks = Iterator[tuple[Events, Any]]


class UnknownFormatError(FileFormatError):
    """The file is not an event recording."""


@dataclass(frozen=True)
class EventSource:
    """A file's metadata, and a function that decodes its events."""

    format: str
    read_blocks: Callable[[Any], Blocks]  # in file order, from a checkpoint or, given None, from the start
    declared_sensor_px: SensorSize | None = None
    default_sensor_px: SensorSize | None = None  # implied by the format
    frame_times_us: Array | None = None
    notes: tuple[str, ...] = ()


def are_pixel_coordinates(values: Array) -> bool:
    return _are_in_range(values, 0, MAX_SIDE_PX - 1) and are_integers(values)


def are_polarities(values: Array) -> bool:
    return _are_in_range(values, -1, 1) and are_integers(values)


def are_integers(values: Array) -> bool:
    return values.dtype.kind != "f" or bool((values == np.rint(values)).all())


def _are_in_range(values: Array, minimum: int, maximum: int) -> bool:
    return not len(values) or bool(minimum <= values.min() and values.max() <= maximum)


def build_events(time_us: Array, x: Array, y: Array, polarity: Array) -> Events:
    """Convert to `Events`, and reject values that the narrowing conversion would change."""
    if not (are_pixel_coordinates(x) and are_pixel_coordinates(y)):
        raise FileFormatError(f"has coordinates that are not integer pixels from 0 to {MAX_SIDE_PX - 1}")
    if not are_polarities(polarity):
        raise FileFormatError("has polarities other than 0 and 1, or -1 and 1")
    if not (_are_in_range(time_us, -_MAX_TIME_US, _MAX_TIME_US) and are_integers(time_us)):
        raise FileFormatError("has times that are not integer microseconds within 285 years of zero")
    return Events.from_arrays(time_us, x, y, polarity)


def unwrap_counter(counts: Array, bit_count: int, previous_count: int | None) -> Array:
    """Undo the overflows of a counter of `bit_count` bits. `previous_count` is the unwrapped value before `counts`."""
    counts = counts.astype(np.int64)
    if not len(counts):
        return counts
    period = 1 << bit_count
    overflow_count, previous_wrapped = divmod(int(counts[0]) if previous_count is None else previous_count, period)
    steps = np.diff(counts, prepend=previous_wrapped)
    # Only a step of nearly one period is an overflow; a shorter step is a pause or an event out of order.
    is_overflow = np.abs(steps) > period - period // 8
    overflow_counts = overflow_count - (np.cumsum(np.sign(steps) * is_overflow) if is_overflow.any() else 0)
    unwrapped: Array = counts + period * overflow_counts
    return unwrapped


def read_records(path: Path, offset: int, dtype: np.dtype[Any], batch_size: int) -> Iterator[tuple[Array, int]]:
    """Yield up to `batch_size` records at a time, with the byte offset that follows them."""
    with path.open("rb") as file:
        file.seek(offset)
        while content := file.read(batch_size * dtype.itemsize):
            record_count, remainder = divmod(len(content), dtype.itemsize)
            if record_count:
                yield np.frombuffer(content, dtype, record_count), file.tell() - remainder
            if remainder:
                raise TruncatedFileError("is truncated in the middle of an event")


def read_record_blocks(
    path: Path,
    start_offset: int,
    dtype: np.dtype[Any],
    unpack_records: Callable[[Array], tuple[Array, Array, Array]],
    checkpoint: tuple[int, int | None] | None,
) -> Blocks:
    """Read fixed-size records that have a 32-bit field `t`. `unpack_records` returns their x, y and polarity."""
    offset, last_us = checkpoint or (start_offset, None)
    for records, end_offset in read_records(path, offset, dtype, BLOCK_EVENT_COUNT):
        time_us = unwrap_counter(records["t"], 32, last_us)
        last_us = int(time_us[-1])
        yield build_events(time_us, *unpack_records(records)), (end_offset, last_us)
