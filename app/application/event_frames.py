"""Builds the frames of an event replay: the events of the window that the network used, and its estimate."""

import math
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import Protocol

import numpy as np

from ..core.arrays import Array
from ..core.errors import FoveateError
from ..events.events import Events
from ..events.reading import EventRecording, PupilLabels
from ..events.sample import PupilSample
from ..events.windows import STEP_US

MAX_IMAGE_SIDE_PX = 360  # a larger sensor is binned, since single events would be lost in downscaling
TRAIL_SAMPLE_COUNT = 40
_MAX_READ_AHEAD_US = 1_000_000  # beyond this, seeking is faster than reading sequentially
_RETAINED_US = 200_000  # a longer window can start before the previous, shorter one
_MAX_LABEL_AGE_S = 0.25


class PupilTrack(Protocol):
    @property
    def labels(self) -> PupilLabels | None: ...

    def get_rows_until(self, time_s: float) -> Array:
        """The `PupilSample` rows up to and including the one nearest to `time_s`."""


class PixelState(IntEnum):
    NO_EVENT = 0
    DARKER = 1
    BRIGHTER = 2


@dataclass(frozen=True)
class ReplayFrame:
    """Points are normalized sensor coordinates, from 0 to 1."""

    sample: PupilSample
    sensor_px: tuple[int, int]
    image: Array  # the `PixelState` of each binned pixel
    window_event_count: int
    trail: Array  # (n, 2), ending with the estimate; NaN without an eye
    label: Array | None  # (2,)


class FrameBuilder:
    """Reads the file sequentially while times increase, and seeks otherwise. One thread at a time may use it."""

    def __init__(self, tracking: PupilTrack, recording: EventRecording) -> None:
        self._tracking = tracking
        self._recording = recording
        self._chunks: Iterator[Events] = iter(())
        self._buffer = Events.concatenate([])
        self._buffer_start_us = math.inf

    def build_frame(self, time_s: float) -> ReplayFrame:
        rows = self._tracking.get_rows_until(time_s)
        sample = PupilSample(*rows[-1].tolist())
        sensor_px = self._recording.sensor_px
        # A window is (start, end], and `slice_time` takes [start, end).
        bounds_s = sample.window_start_s, sample.window_end_s
        start_us, end_us = (self._recording.first_us + round(bound_s * 1e6) + 1 for bound_s in bounds_s)
        events = self._read_events(start_us, end_us)
        trail_samples = PupilSample(*rows[-TRAIL_SAMPLE_COUNT:].T)
        trail = np.column_stack([trail_samples.x, trail_samples.y]) / sensor_px
        label_px = _find_label_px(self._tracking.labels, sample.time_s)
        label = None if label_px is None else label_px / sensor_px
        return ReplayFrame(sample, sensor_px, _rasterize_events(events, sensor_px), len(events), trail, label)

    def _read_events(self, start_us: int, end_us: int) -> Events:
        retained_from_us = start_us - _RETAINED_US
        if not self._buffer_start_us <= start_us <= self._buffer_start_us + _MAX_READ_AHEAD_US:
            self._chunks = self._recording.chunks(retained_from_us)
            self._buffer = Events.concatenate([])
            self._buffer_start_us = retained_from_us
        self._buffer_start_us = max(self._buffer_start_us, retained_from_us)
        while (not len(self._buffer) or self._buffer.time_us[-1] < end_us) and (chunk := next(self._chunks, None)):
            self._buffer = Events.concatenate([self._buffer.slice_time(retained_from_us, end_us), chunk])
        return self._buffer.slice_time(start_us, end_us)


class BackgroundFrameBuilder:
    """Builds the most recently requested frame on a thread, and skips superseded requests."""

    def __init__(self, tracking: PupilTrack, recording: EventRecording) -> None:
        self.frame: ReplayFrame | None = None
        self._builder = FrameBuilder(tracking, recording)
        self._requested_s: float | None = None  # None stops the thread
        self._has_request = threading.Event()
        self._thread = threading.Thread(target=self._build_frames, daemon=True)
        self._thread.start()

    def request_frame(self, time_s: float) -> None:
        if time_s != self._requested_s:
            self._requested_s = time_s
            self._has_request.set()

    def cancel(self) -> None:
        self._requested_s = None
        self._has_request.set()

    def join(self) -> None:
        self._thread.join()

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive()

    def _build_frames(self) -> None:
        while self._has_request.wait():
            self._has_request.clear()
            if (time_s := self._requested_s) is None:
                return
            try:
                self.frame = self._builder.build_frame(time_s)
            except FoveateError:  # tracking reads the same file, and reports the error
                continue


def _rasterize_events(events: Events, sensor_px: tuple[int, int]) -> Array:
    bin_size = math.ceil(max(sensor_px) / MAX_IMAGE_SIDE_PX)
    width, height = (math.ceil(side / bin_size) for side in sensor_px)
    image = np.full((height, width), PixelState.NO_EVENT, np.uint8)
    image[events.y // bin_size, events.x // bin_size] = np.where(
        events.brighter, PixelState.BRIGHTER, PixelState.DARKER
    )
    return image


def _find_label_px(labels: PupilLabels | None, time_s: float) -> Array | None:
    if labels is None:
        return None
    index = int(np.searchsorted(labels.time_s, time_s + STEP_US / 2e6)) - 1
    return labels.points_px[index] if index >= 0 and time_s - labels.time_s[index] <= _MAX_LABEL_AGE_S else None
