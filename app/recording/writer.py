"""Converts clock times to session times, and writes a live session off the capture, tracking and GUI threads."""

import math
import threading
from collections import deque
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path

from ..calibration.profile import Profile, save_profile
from ..capture.source import Frame
from ..core.arrays import Array
from ..core.clock import Clock
from ..core.table_writing import DECIMAL_COUNT
from ..session.directory import Row, SessionDirectory
from ..session.file_names import GAZE, LSL_GAZE, VIDEO_INDEX
from ..session.schema import MAX_IDLE_S, TARGET_SCHEMA, TRACE_SCHEMA, Event, EventKind, SessionHeader, get_max_time_s
from ..tracking.sample import GazeSample
from .face_video import FaceVideoRecorder
from .write_queue import WriteQueue

type Target = tuple[float, float, bool]  # x, y, and whether the reaction time has passed

_MIN_FRAME_INTERVAL_S = 2 * 10**-DECIMAL_COUNT  # stored times must differ
_DISCARDED_HISTORY_LENGTH = 1000


def build_target_cells(target: Target | None) -> dict[str, object]:
    return dict(zip(TARGET_SCHEMA, target, strict=True)) if target else {}


def build_gaze_row(index: int, sample: GazeSample, dropped_count: int, target: Target | None) -> Row:
    return vars(sample) | {"frame": index, "dropped": dropped_count} | build_target_cells(target)


class SessionWriter:
    """Thread-safe. Times are on `clock`. The first frame is time zero; earlier writes are queued until then."""

    def __init__(self, path: Path, header: SessionHeader, stores_video: bool, clock: Clock) -> None:
        self._directory = SessionDirectory(path)
        self._stores_video = stores_video
        self._clock = clock
        self._queue = WriteQueue(path, self._directory, self._directory.flush)
        self._queue.submit(self._write_header)
        self._video: FaceVideoRecorder | None = None
        self._lock = threading.RLock()
        self._last_captured_s = -math.inf
        self._last_tracked_s = -math.inf
        self._discarded_times_s: deque[float] = deque(maxlen=_DISCARDED_HISTORY_LENGTH)
        self._unreported_drop_count = 0
        self._limit_message = ""
        self.header = header
        self.origin_s: float | None = None
        self.frame_count = 0
        self.valid_count = 0
        self.dropped_count = 0
        self.discarded_video_frame_count = 0

    @property
    def error_message(self) -> str:
        """The error that stopped writing; empty if there is none."""
        return self._queue.error_message or (self._video and self._video.queue.error_message) or self._limit_message

    def add_captured_frame(self, frame: Frame, target: Target | None) -> None:
        """Store `frame` in the face video, unless it or a later frame is already stored."""
        with self._lock:
            if not self._stores_video or frame.time_s < self._last_captured_s + _MIN_FRAME_INTERVAL_S:
                return
            self._last_captured_s = frame.time_s
            self._start_session(frame)
            if self._video is None:
                self._video = FaceVideoRecorder(self._directory.path, frame.image_bgr, not self._clock.is_realtime)
            time_s = self._to_session_time(frame.time_s)
            if self._video.add_frame(frame.image_bgr, time_s):
                row = {"time_s": time_s} | build_target_cells(target)
                self._queue.submit(lambda: self._directory.add_row(VIDEO_INDEX, row))
            else:
                self._discarded_times_s.append(frame.time_s)
                self.discarded_video_frame_count += 1

    def add_sample(self, frame: Frame, sample: GazeSample, target: Target | None) -> None:
        """Add a gaze row. With video on, every row has a video frame."""
        with self._lock:
            self.add_captured_frame(frame, target)
            self._start_session(frame)
            time_s = self._to_session_time(frame.time_s)
            if time_s < 0 or frame.time_s < self._last_tracked_s + _MIN_FRAME_INTERVAL_S:
                return
            if time_s > get_max_time_s(self.frame_count):
                self._limit_message = f"the source delivered no frames for over {MAX_IDLE_S / 3600:g} hours"
                return
            self._unreported_drop_count += frame.dropped if self.frame_count else 0
            if frame.time_s in self._discarded_times_s:
                self._unreported_drop_count += 1
                return
            row = {**build_gaze_row(self.frame_count, sample, self._unreported_drop_count, target), "time_s": time_s}
            self._queue.submit(lambda: self._directory.add_row(GAZE, row))
            self._last_tracked_s = frame.time_s
            self.valid_count += sample.valid
            self.dropped_count += self._unreported_drop_count
            self._unreported_drop_count = 0
            self.frame_count += 1

    def add_event(self, event: Event) -> None:
        def write_event() -> None:
            self._directory.add_event(event.model_copy(update={"time_s": self._to_session_time(event.time_s)}))

        self._queue.submit(write_event)

    def add_lsl_gaze(self, rows: Array) -> None:
        """`rows` is (n, 3): time, x and y."""

        def write_rows() -> None:
            for time_s, x, y in rows.tolist():
                row = dict(zip(TRACE_SCHEMA, (self._to_session_time(time_s), x, y), strict=True))
                self._directory.add_row(LSL_GAZE, row)

        self._queue.submit(write_rows)

    def add_stimulus(self, name: str, read_content: Callable[[], bytes]) -> None:
        self._queue.submit(lambda: self._directory.add_stimulus(name, read_content()))

    def add_profile(self, name: str, profile: Profile) -> None:
        self._queue.submit(lambda: save_profile(profile, self._directory.path / name))

    def update_header(self, **fields: object) -> None:
        with self._lock:
            self.header = self.header.model_copy(update=fields)
        self._queue.submit(self._write_header)

    def close(self, ending: str, end_s: float) -> None:
        """Call after the last frame. A session without frames is removed."""
        if self._video:
            self._video.queue.close()
        if self.origin_s is not None:
            self.add_event(Event(time_s=end_s, kind=EventKind.END, name=self.error_message or ending))
            self._queue.close()
        if not self._directory.has_frames():
            self.frame_count = 0
            self._directory.discard()

    def _start_session(self, frame: Frame) -> None:
        if self.origin_s is None:
            self.origin_s = frame.time_s
            start_time = datetime.now().astimezone() - timedelta(seconds=self._clock.now_s() - frame.time_s)
            self.header = self.header.model_copy(
                update={"started": start_time, "frame_px": frame.image_bgr.shape[1::-1]}
            )
            self._queue.start()

    def _to_session_time(self, time_s: float) -> float:
        assert self.origin_s is not None
        return round(time_s - self.origin_s, DECIMAL_COUNT)

    def _write_header(self) -> None:
        self._directory.write_header(self.header)
