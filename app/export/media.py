"""Random access to the image that a stimulus or a face video shows at a given time."""

from collections.abc import Iterator
from pathlib import Path

import cv2

from ..capture.source import Frame
from ..capture.video import VideoFile
from ..core.arrays import Array
from ..session.images import is_video_file, load_image
from .figure import DEFAULT_BACKGROUND

MAX_DECODE_AHEAD_S = 1.0  # for a later time, seeking is faster


class MediaReader:
    """Reads an image or a video, fastest at increasing times. Not thread-safe. Raises FoveateError."""

    def __init__(self, path: Path, max_side_px: int, background: str = DEFAULT_BACKGROUND) -> None:
        self._max_side_px = max_side_px
        self._video = VideoFile(path) if is_video_file(path) else None
        self._image = None if self._video else load_image(path, max_side_px, background)
        self._frames: Iterator[Frame] = iter(())
        self._frame: Frame | None = None
        self._next_frame: Frame | None = None
        self._time_s = 0.0

    def read_image(self, time_s: float = 0.0) -> Array:
        """(height, width, 3) RGB. The same array is returned for as long as the image is unchanged."""
        if self._video:
            self._advance(self._video, max(0.0, time_s))
        if self._image is None:
            assert self._frame is not None
            image_bgr = self._frame.image_bgr
            scale = min(1.0, self._max_side_px / max(image_bgr.shape[:2]))
            resized = cv2.resize(image_bgr, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            self._image = cv2.cvtColor(resized, cv2.COLOR_BGR2RGB)
        return self._image

    def _advance(self, video: VideoFile, time_s: float) -> None:
        if self._frame is None or not 0 <= time_s - self._time_s <= MAX_DECODE_AHEAD_S:
            self._frames = video.read_frames(time_s)
            self._frame = next(self._frames, None) or self._frame or next(video.read_frames())
            self._next_frame = next(self._frames, None)
            self._image = None
        while self._next_frame and self._next_frame.time_s <= time_s:
            self._frame = self._next_frame
            self._next_frame = next(self._frames, None)
            self._image = None
        self._time_s = time_s
