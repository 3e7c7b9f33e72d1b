"""The duration of `foveate stream`, and the clock that it plays a video on."""

import math

from ..capture.video import MAX_REALTIME_GAP_S
from ..core.clock import SYSTEM_CLOCK
from ..tracking.sinks import FrameResult
from .signals import Signal
from .stream_controller import StreamController


class PlaybackClock:
    """Plays a video at its own speed, but waits for the tracker and the outputs, so that no frame is dropped."""

    is_realtime = False

    def __init__(self) -> None:
        self._skipped_s = 0.0

    def now_s(self) -> float:
        return SYSTEM_CLOCK.now_s() + self._skipped_s

    def sleep(self, duration_s: float) -> None:
        self._skipped_s += max(0.0, duration_s - MAX_REALTIME_GAP_S)
        SYSTEM_CLOCK.sleep(min(duration_s, MAX_REALTIME_GAP_S))


class StreamRun:
    """Finishes `duration_s` after the first frame, at the source's end, or when an output fails."""

    def __init__(self, streams: StreamController, duration_s: float | None) -> None:
        self.finished = Signal[()]()
        self.streams = streams
        self.is_finished = False
        self.error_message = ""
        self._duration_s = duration_s or math.inf
        self._first_frame_s = math.inf
        streams.tracking.frame_tracked.connect(self._check_duration)
        streams.tracking.stopping.connect(self._finish)
        streams.output_failed.connect(self._finish)

    def finish(self) -> None:
        """Any thread may call this."""
        self.streams.tracking.dispatcher.post(lambda: self._finish(""))

    def _check_duration(self, result: FrameResult) -> None:
        self._first_frame_s = min(self._first_frame_s, result.frame.time_s)
        if result.frame.time_s - self._first_frame_s >= self._duration_s:
            self._finish("")

    def _finish(self, error_message: str) -> None:
        if not self.is_finished:
            self.is_finished = True
            self.error_message = error_message
            self.finished.emit()
