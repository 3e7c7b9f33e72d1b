"""FAPNet's frequency-adaptive windows: one every 10 ms, extended until it contains `TARGET_EVENT_COUNT` events."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from .events import Events

STEP_US = 10_000
MAX_WINDOW_US = 100_000
TARGET_EVENT_COUNT = 2048  # a window with fewer events is extended by STEP_US at a time


@dataclass(frozen=True)
class Windowing:
    causal: bool = False  # a window ends at its time; otherwise it is centered on it
    adaptive: bool = True  # otherwise every window is STEP_US long


@dataclass(frozen=True)
class Window:
    """The events in the interval (`end_us` - `length_us`, `end_us`]."""

    index: int  # steps since the stream's first event
    time_us: int
    end_us: int
    length_us: int
    events: Events
    event_offset: int  # number of events in the stream before the window
    step_event_count: int  # number of events in the innermost STEP_US


class WindowCutter:
    """Removes hot pixels from a stream of events, and extracts one window per step, including empty windows.

    It buffers only the events that a future window can contain. Each returned iterator must be exhausted before the
    next call.
    """

    def __init__(self, sensor_px: tuple[int, int], first_us: int, windowing: Windowing) -> None:
        from .hot_pixels import HotPixelFilter  # loads Numba, which the GUI process must not

        self._hot_pixel_filter = HotPixelFilter(sensor_px)
        self._first_us = first_us
        self._lengths_us = np.arange(STEP_US, (MAX_WINDOW_US if windowing.adaptive else STEP_US) + 1, STEP_US)
        self._lookaheads_us = np.zeros_like(self._lengths_us) if windowing.causal else self._lengths_us // 2
        self._bounds_us = np.stack([self._lookaheads_us - self._lengths_us, self._lookaheads_us])
        self._buffer = Events.concatenate([])
        self._buffer_offset = 0
        self._next_index = 0
        self._latest_us = first_us - 1

    def push_events(self, events: Events) -> Iterator[Window]:
        """Append `events`, and return the windows that no later event can change."""
        if not len(events):
            return iter(())
        oldest_bound_us = self._first_us + self._next_index * STEP_US + self._bounds_us[0, -1]
        expired_count = int(np.searchsorted(self._buffer.time_us, oldest_bound_us, "right"))
        self._buffer = Events.concatenate([self._buffer[expired_count:], self._hot_pixel_filter.filter_events(events)])
        self._buffer_offset += expired_count
        self._latest_us = int(events.time_us[-1])
        return self.advance_to(self._latest_us - 1)

    def advance_to(self, time_us: int) -> Iterator[Window]:
        """Return the windows that are complete, given that all events up to and including `time_us` were pushed."""
        self._latest_us = max(self._latest_us, time_us)
        return self._cut_until(time_us - int(self._lookaheads_us[-1]))

    def finish(self) -> Iterator[Window]:
        """Return the remaining windows, up to the end of the stream."""
        return self._cut_until(self._latest_us)

    def _cut_until(self, last_us: int) -> Iterator[Window]:
        while (time_us := self._first_us + self._next_index * STEP_US) <= last_us:
            start_indices, end_indices = self._buffer.time_us.searchsorted(time_us + self._bounds_us, "right")
            event_counts = end_indices - start_indices
            length_index = min(int(event_counts.searchsorted(TARGET_EVENT_COUNT)), len(event_counts) - 1)
            self._next_index += 1
            yield Window(
                index=self._next_index - 1,
                time_us=time_us,
                end_us=time_us + int(self._lookaheads_us[length_index]),
                length_us=int(self._lengths_us[length_index]),
                events=self._buffer[start_indices[length_index] : end_indices[length_index]],
                event_offset=self._buffer_offset + int(start_indices[length_index]),
                step_event_count=int(event_counts[0]),
            )


def split_into_windows(
    chunks: Iterable[Events], sensor_px: tuple[int, int], first_us: int, windowing: Windowing
) -> Iterator[Window]:
    """Yield every window from `first_us` to the last event, without the events of hot pixels."""
    cutter = WindowCutter(sensor_px, first_us, windowing)
    for chunk in chunks:
        yield from cutter.push_events(chunk)
    yield from cutter.finish()
