"""Video files as frame sources."""

import math
import threading
from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from ..core.clock import SYSTEM_CLOCK, Clock
from ..core.errors import FoveateError
from .source import Frame
from .video_decoding import VideoDecoder
from .video_geometry import DisplayTransform

MAX_REALTIME_GAP_S = 10.0  # real-time playback shortens a longer interval between two frames to this
MAX_REPORTED_INTERVALS = 5
_CONTROL_INTERVAL_S = 0.05  # the latency of `pause`, `resume` and `seek`


class VideoFile:
    """A local video file. `mirrored` states that its frames are mirrored, so they are flipped horizontally.

    `pause`, `resume` and `seek` control `stream_frames` from any thread. Raises FoveateError.
    """

    camera = ""

    def __init__(self, path: Path, loop: bool = True, clock: Clock = SYSTEM_CLOCK, *, mirrored: bool = False) -> None:
        self.path = path
        self.clock = clock
        self.mirrored = mirrored
        self.position_s = 0.0
        self.is_paused = False
        self._loop = loop
        self._seek_target_s: float | None = None
        self._seek_lock = threading.Lock()
        with closing(VideoDecoder(path)) as decoder:
            first_frame = next(decoder.decode_frames(), None)
            if first_frame is None:
                raise FoveateError(f"{path}: is damaged: no frame can be decoded")
            self._first_image = first_frame.image
            self.frame_px = DisplayTransform(first_frame.image, decoder.pixel_aspect_ratio, mirrored).frame_px
        self.duration_s = decoder.duration_s  # 0 if the file does not state it
        self.declared_frame_count = decoder.declared_frame_count  # an estimate in some formats; 0 if unknown
        self.frame_interval_s = decoder.frame_interval_s
        self.damage = decoder.damage  # of the latest read, up to its position

    def read_frames(self, start_s: float = 0.0) -> Generator[Frame]:
        """Yield every decodable frame from the one displayed at `start_s`, with the file's times, without delay."""
        with closing(VideoDecoder(self.path)) as decoder:
            transform = DisplayTransform(self._first_image, decoder.pixel_aspect_ratio, self.mirrored)
            self.damage = decoder.damage
            last_skipped_frame = None
            for decoded_frame in decoder.decode_frames(start_s):
                if decoded_frame.time_s < start_s - 1e-6:
                    last_skipped_frame = decoded_frame
                    continue
                if last_skipped_frame and decoded_frame.time_s > start_s + 1e-6:
                    yield transform.convert_frame(last_skipped_frame)
                last_skipped_frame = None
                yield transform.convert_frame(decoded_frame)
            if last_skipped_frame:
                yield transform.convert_frame(last_skipped_frame)

    def describe_damage(self) -> list[str]:
        """One line for each interval in `damage`."""
        lines = [
            f"{self.path}: is truncated or damaged: only {interval.start_s:.2f} of {interval.end_s:.2f} s could be read"
            if interval.is_truncation
            else f"{self.path}: is damaged from {interval.start_s:.2f} to {interval.end_s:.2f} s: "
            f"{interval.lost_frame_count} frames could not be read"
            for interval in self.damage
        ]
        if len(lines) > MAX_REPORTED_INTERVALS:
            lines[MAX_REPORTED_INTERVALS - 1 : -1] = [
                f"{self.path}: has {len(lines) - MAX_REPORTED_INTERVALS} more damaged intervals"
            ]
        return lines

    def pause(self) -> None:
        self.is_paused = True

    def resume(self) -> None:
        self.is_paused = False

    def seek(self, time_s: float) -> None:
        """Continue from the frame displayed at `time_s`. That frame is delivered even while playback is paused."""
        if not math.isfinite(time_s):
            raise FoveateError(f"{self.path}: cannot seek to {time_s} s")
        with self._seek_lock:
            self._seek_target_s = self.position_s = min(max(time_s, 0.0), self.duration_s or math.inf)

    def stream_frames(self) -> Generator[Frame]:
        while True:
            with self._seek_lock:
                start_s, self._seek_target_s = self._seek_target_s or 0.0, None
            yield from self._play_frames(start_s)
            if not self._loop and self._seek_target_s is None:
                return

    def _play_frames(self, start_s: float) -> Generator[Frame]:
        """Yield frames at their intervals in the file, until its end or the next seek."""
        delivered_frame: Frame | None = None
        previous_s = 0.0
        with closing(self.read_frames(start_s)) as frames:
            for frame in frames:
                if delivered_frame is None:
                    due_s = self.clock.now_s() + self.frame_interval_s
                else:
                    gap_s = frame.time_s - previous_s
                    due_s = delivered_frame.time_s + (
                        min(gap_s, MAX_REALTIME_GAP_S) if self.clock.is_realtime else gap_s
                    )
                self._wait_until(due_s)
                while delivered_frame and self.is_paused and self._seek_target_s is None:
                    yield replace(delivered_frame, is_keepalive=True)
                    self.clock.sleep(_CONTROL_INTERVAL_S)
                    due_s = self.clock.now_s()
                with self._seek_lock:
                    if self._seek_target_s is not None:
                        return
                    self.position_s = previous_s = frame.time_s
                delivered_frame = replace(frame, time_s=due_s)
                yield delivered_frame
        if delivered_frame is None:
            raise FoveateError(f"{self.path}: can no longer be decoded")
        while self.is_paused and self._seek_target_s is None:
            yield replace(delivered_frame, is_keepalive=True)
            self.clock.sleep(_CONTROL_INTERVAL_S)

    def _wait_until(self, due_s: float) -> None:
        """Return at `due_s`, or earlier after a seek."""
        while self.clock.is_realtime and due_s - self.clock.now_s() > _CONTROL_INTERVAL_S:
            if self._seek_target_s is not None:
                return
            self.clock.sleep(_CONTROL_INTERVAL_S)
        self.clock.sleep(due_s - self.clock.now_s())
