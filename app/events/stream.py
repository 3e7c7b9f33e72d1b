"""Pupil tracking for events that arrive in chunks, such as from a live camera's SDK."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Array
from ..core.errors import FoveateError
from .events import Events
from .gaps import MAX_INACTIVITY_S
from .model import PupilModel
from .pipeline import PupilPipeline
from .sample import PupilSample
from .windows import Window, WindowCutter, Windowing

MAX_SENSOR_SIDE_PX = 8192


class PupilStream:
    """Returns one sample per 10 ms of events, counted from the first event. The chunk boundaries do not affect them.

    With `causal`, a sample is returned as soon as a later event arrives. Otherwise a backward pass improves it, and it
    is returned up to 12 s later. `model` is a file from `foveate train pupil`. An error leaves the state unchanged.
    """

    def __init__(
        self, sensor_px: tuple[int, int], causal: bool = True, model: str | PathLike[str] | None = None
    ) -> None:
        if len(sensor_px) != 2 or not all(1 <= side_px <= MAX_SENSOR_SIDE_PX for side_px in sensor_px):
            raise FoveateError(f"sensor_px must be (width, height) from 1 to {MAX_SENSOR_SIDE_PX}, not {sensor_px}")
        self._sensor_px = int(sensor_px[0]), int(sensor_px[1])
        pupil_model = PupilModel(Path(model) if model else None)
        self._windowing = pupil_model.restrict_windowing(Windowing(causal))
        self._pipeline = PupilPipeline(pupil_model, self._sensor_px, causal)
        self._cutter: WindowCutter | None = None
        self._min_next_us = 0  # valid once `_cutter` exists
        self._is_finished = False

    def push_events(self, time_us: ArrayLike, x: ArrayLike, y: ArrayLike, polarity: ArrayLike) -> list[PupilSample]:
        """Add events, sorted by `time_us`, and return the samples that became final. `polarity` > 0 is an ON event."""
        self._require_unfinished()
        events = self._validate_events(*map(np.asarray, (time_us, x, y, polarity)))
        if not len(events):
            return []
        self._cutter = self._cutter or WindowCutter(self._sensor_px, int(events.time_us[0]), self._windowing)
        self._min_next_us = int(events.time_us[-1])
        return self._track_windows(self._cutter.push_events(events))

    def advance_to(self, time_us: int) -> list[PupilSample]:
        """Declare that all events up to and including `time_us` were pushed, to get samples while no events arrive."""
        self._require_unfinished()
        if self._cutter is None or time_us < self._min_next_us:
            return []
        self._validate_times(np.array([time_us]))
        self._min_next_us = int(time_us) + 1
        return self._track_windows(self._cutter.advance_to(int(time_us)))

    def finish(self) -> list[PupilSample]:
        """End the stream, and return the remaining samples."""
        self._is_finished = True
        return [*self._track_windows(self._cutter.finish() if self._cutter else ()), *self._pipeline.finish()]

    def _track_windows(self, windows: Iterable[Window]) -> list[PupilSample]:
        return list(self._pipeline.push_windows(windows))

    def _require_unfinished(self) -> None:
        if self._is_finished:
            raise FoveateError("the stream is finished; create a new PupilStream")

    def _validate_events(self, time_us: Array, x: Array, y: Array, polarity: Array) -> Events:
        columns = {"time_us": time_us, "x": x, "y": y, "polarity": polarity}
        for name, column in columns.items():
            if column.ndim != 1 or column.shape != time_us.shape:
                raise FoveateError(f"{name} has shape {column.shape}; the four arrays must be 1-D and of equal length")
            if column.dtype.kind not in "biuf" or not np.isfinite(column).all():
                raise FoveateError(f"{name} must contain only finite numbers")
        for name, side_px in zip("xy", self._sensor_px, strict=True):
            if len(out_of_range_values := columns[name][(columns[name] < 0) | (columns[name] >= side_px)]):
                raise FoveateError(
                    f"{name}: {out_of_range_values[0]} is outside the range 0 to {side_px - 1} (sensor_px)"
                )
        events = Events.from_arrays(time_us, x, y, polarity)
        self._validate_times(events.time_us)
        return events

    def _validate_times(self, time_us: Array) -> None:
        gaps_us = np.diff(time_us, prepend=self._min_next_us if self._cutter else time_us[:1])
        if len(unsorted_times_us := time_us[gaps_us < 0]):
            raise FoveateError(
                f"time_us: {unsorted_times_us[0]} is earlier than a preceding time; events must be sorted"
            )
        if len(late_times_us := time_us[gaps_us > MAX_INACTIVITY_S * 1e6]):
            raise FoveateError(
                f"time_us: {late_times_us[0]} is more than {MAX_INACTIVITY_S} s after the preceding time"
            )
