"""Records markers and a reference tracker's gaze from Lab Streaming Layer inlets."""

import threading
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np
import pylsl

from ..core.arrays import Array
from ..core.clock import Clock, now_s
from ..core.errors import FoveateError
from ..session.schema import Event, EventKind, SessionHeader
from ..streaming.lsl import LslClockOffset
from .lsl_gaze import GazeChannels, GazeStreamDescription
from .options import RecordingOptions

if TYPE_CHECKING:
    from .session_recorder import SessionRecorder

CONNECT_TIMEOUT_S = 5.0
POLL_INTERVAL_S = 0.05
_MAX_CHUNK_LENGTH = 1024
_CONNECTION_ERRORS = (pylsl.util.LostError, pylsl.util.TimeoutError)


class _Inlet:
    """An open inlet whose timestamps are converted to `clock`."""

    def __init__(self, info: Any, clock: Clock) -> None:
        self._clock_offset = LslClockOffset(clock)
        self._time_correction_s = 0.0
        self.inlet = pylsl.StreamInlet(info, recover=True, as_numpy=True)
        self.is_regular = info.nominal_srate() != pylsl.IRREGULAR_RATE
        self.is_lost = False
        self.inlet.time_correction(CONNECT_TIMEOUT_S)
        self.inlet.open_stream(CONNECT_TIMEOUT_S)

    def pull_samples(self, timeout_s: float) -> tuple[Array, Array]:
        """Wait up to `timeout_s` for a sample, and return the (n, channels) values and (n,) times of all available."""
        # liblsl's own clock synchronization renews its offset only every 50 samples, which is too rare for markers.
        with suppress(*_CONNECTION_ERRORS):
            self._time_correction_s = self.inlet.time_correction(0.0)
        samples: list[Array] = []
        timestamps_s = []
        try:
            while len(samples) < _MAX_CHUNK_LENGTH:
                sample, timestamp_s = self.inlet.pull_sample(0.0 if samples else timeout_s)
                if sample is None:
                    break
                samples.append(sample)
                timestamps_s.append(timestamp_s)
        except pylsl.util.LostError:  # a stream without a source id cannot recover
            self.is_lost = True
        return np.array(samples), np.array(timestamps_s) + self._time_correction_s - self._clock_offset.get_offset_s()


def _find_streams(resolver: Any, name: str) -> list[Any]:
    """Names are compared here, because a resolver's query would interpret them as XPath."""
    return [info for info in resolver.results() if info.name() == name]


def _format_marker(values: Array) -> str:
    """Join the channels that are not empty."""
    texts = (value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value) for value in values)
    return " ".join(filter(None, texts))


class LslInlets:
    """The constructor waits for the reference stream. Marker streams may start and restart at any time."""

    def __init__(self, options: RecordingOptions, header: SessionHeader, clock: Clock) -> None:
        self._options = options
        self._clock = clock
        self._resolver = pylsl.ContinuousResolver()
        self._closing = threading.Event()
        self._threads: list[threading.Thread] = []
        self._active_names: set[str] = set()
        self._reference = self._connect_reference(header) if options.lsl_reference else None

    def start(self, recorder: SessionRecorder) -> None:
        self._recorder = recorder
        if self._reference:
            self._start_reader(self._options.lsl_reference, *self._reference)
        if self._options.lsl_markers:
            self._start_thread(threading.Thread(target=self._discover_marker_streams, daemon=True))

    def close(self) -> None:
        self._closing.set()
        for thread in self._threads:  # the discovery thread precedes the threads that it appends
            thread.join()
        self._reference = self._resolver = None
        for name in filter(None, (self._options.lsl_reference, self._options.lsl_markers)):
            if name not in self._active_names:
                self._recorder.add_note(f'No samples arrived from the LSL stream "{name}".')

    def _connect_reference(self, header: SessionHeader) -> tuple[_Inlet, GazeChannels]:
        name = self._options.lsl_reference
        deadline_s = now_s() + CONNECT_TIMEOUT_S
        while not (streams := _find_streams(self._resolver, name)):
            if now_s() > deadline_s:
                raise FoveateError(f'no LSL stream named "{name}" was found in {CONNECT_TIMEOUT_S:g} s')
            time.sleep(POLL_INTERVAL_S)
        try:
            inlet = _Inlet(streams[0], self._clock)
            info = inlet.inlet.info(CONNECT_TIMEOUT_S)
        except _CONNECTION_ERRORS as error:
            raise FoveateError(f'the LSL stream "{name}" does not respond') from error
        return inlet, GazeChannels(GazeStreamDescription.from_stream_info(info), header)

    def _discover_marker_streams(self) -> None:
        name = self._options.lsl_markers
        connected_keys = set()
        while not self._closing.wait(POLL_INTERVAL_S):
            for info in _find_streams(self._resolver, name):
                # An inlet reconnects to a restarted sender with the same source id, so no second inlet is opened.
                key = info.source_id() or info.uid(), info.type(), info.channel_count(), info.channel_format()
                if key not in connected_keys:
                    with suppress(*_CONNECTION_ERRORS):
                        self._start_reader(name, _Inlet(info, self._clock), None)
                        connected_keys.add(key)

    def _start_reader(self, name: str, inlet: _Inlet, channels: GazeChannels | None) -> None:
        self._start_thread(threading.Thread(target=self._read_stream, args=(name, inlet, channels), daemon=True))

    def _start_thread(self, thread: threading.Thread) -> None:
        self._threads.append(thread)
        thread.start()

    def _read_stream(self, name: str, inlet: _Inlet, channels: GazeChannels | None) -> None:
        try:
            is_drained = False
            previous_text = ""
            while not (is_drained or inlet.is_lost):
                is_closing = self._closing.is_set()
                values, times_s = inlet.pull_samples(0.0 if is_closing else POLL_INTERVAL_S)
                is_drained = is_closing and len(times_s) < _MAX_CHUNK_LENGTH
                if not len(times_s):
                    continue
                self._active_names.add(name)
                if not all(map(self._recorder.is_plausible_time, times_s)):
                    self._recorder.add_note(
                        f'The LSL stream "{name}" is not on LSL\'s clock; arrival times are stored.'
                    )
                    times_s = self._clock.now_s() + np.nan_to_num(times_s - times_s[-1]).clip(-POLL_INTERVAL_S, 0)
                if channels:
                    self._recorder.writer.add_lsl_gaze(np.column_stack([times_s, channels.compute_gaze(values)]))
                    time.sleep(POLL_INTERVAL_S)
                else:
                    previous_text = self._store_markers(inlet, values, times_s, previous_text)
        except Exception as error:  # the gaze recording continues
            self._recorder.add_note(f'The LSL stream "{name}" failed, and its later samples are missing: {error}')

    def _store_markers(self, inlet: _Inlet, values: Array, times_s: Array, previous_text: str) -> str:
        """A regular-rate stream is empty or zero between markers, and a trigger channel repeats its value."""
        is_trigger_channel = inlet.is_regular and values.dtype != object
        for sample, time_s in zip(values, times_s, strict=True):
            text = "" if is_trigger_channel and not sample.any() else _format_marker(sample)
            if (text or not inlet.is_regular) and not (is_trigger_channel and text == previous_text):
                self._recorder.writer.add_event(Event(time_s=time_s, kind=EventKind.MARKER, name=text, origin="lsl"))
            previous_text = text
        return previous_text
