"""An event file of any format, read as sorted chunks."""

import threading
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from ...core.format_errors import FileFormatError, TruncatedFileError, wrap_format_errors
from ..events import Events
from .sensor import require_inside_sensor, select_sensor_size
from .source import BLOCK_EVENT_COUNT, EventSource, SensorSize
from .stray_events import count_leading_strays, count_trailing_strays

_REORDER_EVENT_COUNT = 250_000  # buffered, so that out-of-order events can be sorted
_INITIAL_CHUNK_COUNT = 2  # read on opening, to infer the sensor size
_MAX_LATE_FRACTION = 0.01  # of a block; more events before those already yielded mean that the clock restarted


class EventRecording:
    """Keeps no file handle. `notes` are messages that follow the file's name; they are complete after a full pass."""

    def __init__(self, path: Path, source: EventSource, sensor_px: SensorSize | None = None) -> None:
        self.path = path
        self.format = source.format
        self.frame_times_us = source.frame_times_us  # the times of a SEET file's labels
        self.is_truncated = False  # known after a full pass
        self._source = source
        self._lock = threading.Lock()
        self._notes = dict.fromkeys(source.notes)
        self._stray_count = 0
        self._checkpoints: dict[int, Any] = {}  # by the latest timestamp before each
        self._last_us: int | None = None
        initial_events = Events.concatenate(list(islice(self._read_sorted(None), _INITIAL_CHUNK_COUNT)))
        if not len(initial_events):
            raise FileFormatError("has no events")
        self.first_us = int(initial_events.time_us[0])
        self.sensor_px = select_sensor_size(source, sensor_px, initial_events, self.add_note)
        require_inside_sensor(initial_events, self.sensor_px)

    @property
    def notes(self) -> list[str]:
        with self._lock:
            stray_notes = (
                [f"has events with stray timestamps; {self._stray_count} dropped"] if self._stray_count else []
            )
            return [*self._notes, *stray_notes]

    def add_note(self, text: str) -> None:
        with self._lock:
            self._notes[text] = None

    def chunks(self, from_us: int | None = None) -> Iterator[Events]:
        """Yield the events at or after `from_us`, sorted by time, in non-empty chunks.

        Passes are independent and may run on different threads. Each stores checkpoints, so a seek to a time that any
        pass has reached skips the preceding data. A binary search would fail on clock overflows and unsorted events.
        """
        with wrap_format_errors(self.path):
            for chunk in self._read_sorted(None if from_us is None or from_us <= self.first_us else from_us):
                require_inside_sensor(chunk, self.sensor_px)
                yield chunk

    def measure_duration_s(self) -> float:
        """The time from the first event to the last. This reads the file unless a full pass has ended."""
        last_us = self._last_us
        if last_us is None:
            last_us = max(int(chunk.time_us[-1]) for chunk in self.chunks())
        return (last_us - self.first_us) / 1e6

    def _read_sorted(self, from_us: int | None) -> Iterator[Events]:
        buffer = Events.concatenate([])
        file_indices = np.empty(0, np.int64)
        read_count = 0
        stray_count = 0
        yielded_until_us: int | None = None

        def keep_events(selection: Any, are_others_stray: bool = True) -> None:
            nonlocal buffer, file_indices, stray_count
            previous_count = len(buffer)
            buffer, file_indices = buffer[selection], file_indices[selection]
            if are_others_stray and from_us is None:
                stray_count += previous_count - len(buffer)
                self._stray_count = max(self._stray_count, stray_count)

        def drop_leading_strays() -> None:
            if from_us is None and yielded_until_us is None:
                keep_events(np.s_[count_leading_strays(buffer.time_us, file_indices) :])

        for block in self._read_blocks(from_us):
            buffer = Events.concatenate([buffer, block])
            file_indices = np.concatenate([file_indices, np.arange(read_count, read_count + len(block))])
            read_count += len(block)
            if (buffer.time_us[1:] < buffer.time_us[:-1]).any():
                keep_events(np.argsort(buffer.time_us, kind="stable"))
                if yielded_until_us is not None:
                    keep_events(np.s_[_count_late_events(buffer, yielded_until_us) :])
                self.add_note("has events out of order; they were sorted by time")
            while len(buffer) >= BLOCK_EVENT_COUNT + _REORDER_EVENT_COUNT:
                drop_leading_strays()
                yielded_until_us = int(buffer.time_us[BLOCK_EVENT_COUNT - 1])
                yield buffer[:BLOCK_EVENT_COUNT]
                keep_events(np.s_[BLOCK_EVENT_COUNT:], are_others_stray=False)
        if from_us is None and len(buffer):
            keep_events(np.s_[: len(buffer) - count_trailing_strays(buffer.time_us, file_indices)])
            drop_leading_strays()
            self._last_us = int(buffer.time_us[-1])
        elif self._last_us is not None:
            keep_events(buffer.time_us <= self._last_us)
        for start in range(0, len(buffer), BLOCK_EVENT_COUNT):
            yield buffer[start : start + BLOCK_EVENT_COUNT]

    def _read_blocks(self, from_us: int | None) -> Iterator[Events]:
        with self._lock:
            latest_us = max((us for us in self._checkpoints if from_us is not None and us < from_us), default=None)
            start_checkpoint = None if latest_us is None else self._checkpoints[latest_us]
        try:
            for block, checkpoint in self._source.read_blocks(start_checkpoint):
                if not len(block):
                    continue
                block_end_us = int(block.time_us.max())
                latest_us = block_end_us if latest_us is None else max(latest_us, block_end_us)
                if checkpoint is not None:
                    with self._lock:
                        self._checkpoints[latest_us] = checkpoint
                if from_us is None:
                    yield block
                elif block_end_us >= from_us:
                    yield block[block.time_us >= from_us]
        except TruncatedFileError as error:
            if latest_us is None:
                raise FileFormatError(f"{error}, and no event before that could be read") from error
            self.is_truncated = True
            self.add_note(f"{error}; the events before that were read")


def _count_late_events(buffer: Events, yielded_until_us: int) -> int:
    """The number of events in sorted `buffer` that precede events which were already yielded."""
    late_count = int(np.searchsorted(buffer.time_us, yielded_until_us))
    if late_count > max(1, _MAX_LATE_FRACTION * BLOCK_EVENT_COUNT):
        raise FileFormatError(
            f"is not in order of time: an event at {buffer.time_us[0]} us is stored long after one at "
            f"{yielded_until_us} us; sort the file by time, or split it where its clock restarts"
        )
    return late_count
