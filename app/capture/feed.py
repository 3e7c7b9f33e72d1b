"""Reads a frame source on a background thread, with a buffer of one frame so that latency cannot accumulate."""

import threading
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

from .source import Frame, FrameSource

_CLOSE_TIMEOUT_S = 1.0  # a camera driver can block indefinitely


class Feed:
    """An iterator over a source's newest frames. On a clock that is not real-time, no frame is dropped."""

    def __init__(self, source: FrameSource) -> None:
        self._source = source
        self._condition = threading.Condition()
        self._newest_frame: Frame | None = None
        self._error: Exception | None = None
        self._is_closed = False
        self._has_ended = False
        self._thread = threading.Thread(target=self._buffer_frames, daemon=True)
        if source.clock.is_realtime:
            self._thread.start()

    def __iter__(self) -> Iterator[Frame]:
        """Yield each frame at most once, until `close` or the end of the source. Raises the source's error."""
        return self._take_newest_frames() if self._source.clock.is_realtime else self._read_frames()

    def close(self) -> None:
        with self._condition:
            self._is_closed = True
            self._condition.notify_all()
        if self._thread.is_alive():
            self._thread.join(_CLOSE_TIMEOUT_S)

    def _read_frames(self) -> Iterator[Frame]:
        with closing(self._source.stream_frames()) as frames:
            for frame in frames:
                if not frame.is_keepalive:
                    yield frame
                if self._is_closed:
                    return

    def _take_newest_frames(self) -> Iterator[Frame]:
        while True:
            with self._condition:
                self._condition.wait_for(lambda: self._newest_frame or self._has_ended or self._is_closed)
                frame, self._newest_frame = self._newest_frame, None
            if self._is_closed:
                return
            if frame:
                yield frame
            elif self._error:
                raise self._error
            else:
                return

    def _buffer_frames(self) -> None:
        try:
            for frame in self._read_frames():
                with self._condition:
                    unread_frame = self._newest_frame
                    self._newest_frame = replace(frame, dropped=unread_frame.dropped + 1) if unread_frame else frame
                    self._condition.notify_all()
        except Exception as error:
            self._error = error
        with self._condition:
            self._has_ended = True
            self._condition.notify_all()
