"""Clocks. Each frame source has one, and all code that is driven by its frames reads the time from it."""

import time
from typing import Protocol

# Monotonic, and, unlike time.monotonic on Windows, finer than a frame interval.
now_s = time.perf_counter

# Frames with a longer interval are independent images: neither predicts the face or the gaze in the other.
MAX_FRAME_GAP_S = 0.22


class Clock(Protocol):
    @property
    def is_realtime(self) -> bool:
        """False if the clock advances only as frames are consumed, so that no frame is dropped."""

    def now_s(self) -> float: ...

    def sleep(self, duration_s: float) -> None: ...


class SystemClock:
    """The monotonic clock of `time.perf_counter`."""

    is_realtime = True

    def now_s(self) -> float:
        return now_s()

    def sleep(self, duration_s: float) -> None:
        time.sleep(max(0, duration_s))


class SimulatedClock:
    """A clock that advances only in `sleep`, which does not block. Only its frame source may call `sleep`."""

    is_realtime = False

    def __init__(self, start_s: float = 0.0) -> None:
        self._time_s = start_s

    def now_s(self) -> float:
        return self._time_s

    def sleep(self, duration_s: float) -> None:
        self._time_s += max(0, duration_s)


SYSTEM_CLOCK = SystemClock()
